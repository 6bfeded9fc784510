"""Rendered figures in the chapter's cache. Drawing is most of the run time of a chapter with dozens of figures."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from analysis.chapter_cache import cached
from analysis.display import fonts, theme
from analysis.errors import InputError


@dataclass(frozen=True, repr=False)
class Picture:
    """A rendered figure.

    Attributes:
        svg: The figure as SVG.
        render: Returns the SVG at another width, in inches.
    """

    svg: str
    render: Callable[[float], str]

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return "A figure"


def resize_picture(figure: Figure | Picture, width: float) -> Picture:
    """Return `figure` laid out again `width` inches wide, at the same height."""
    if isinstance(figure, Picture):
        return Picture(figure.render(width), figure.render)
    return Picture(theme.render_svg(figure, width), lambda other_width: theme.render_svg(figure, other_width))


def picture(plot: Callable[..., Figure], *args: Any, **kwargs: Any) -> Picture:
    """Return the figure `plot(*args, **kwargs)`, which a render reuses under the same conditions as `cached`.

    Args:
        plot: Returns a Matplotlib figure.
        *args, **kwargs: Its arguments.

    Example:
        >>> rows = pd.DataFrame({"team": ["A"], "x": 1.0, "low": 0.0, "high": 2.0})
        >>> "<svg" in an.picture(an.plot_intervals, rows, "team", "x", "Runs").svg
        True
    """
    if not callable(plot):
        raise InputError(f"plot must be a function that returns a figure, got {plot!r}.")

    @cached
    def render_plot(args: tuple, kwargs: dict, width: float | None, font_families: list[str]) -> str:
        # font_families is only part of the cache key: installing a font changes the result.
        figure = plot(*args, **kwargs)
        if not isinstance(figure, Figure):
            raise InputError(f"plot must return a Matplotlib figure, got {figure!r}.")
        plt.close(figure)
        return theme.render_svg(figure, width)

    def render(width: float | None) -> str:
        return render_plot(args, kwargs, width, fonts.list_font_families())

    return Picture(render(None), render)
