"""Several outputs from one cell, which needs `output: asis`. The Markdown is the same for every format."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from IPython.display import display
from matplotlib.figure import Figure

from analysis.display.markup import PRINT_ONLY, WEB_ONLY, Markup, escape, open_divs
from analysis.display.pictures import Picture, resize_picture
from analysis.display.table_html import list_club_aliases
from analysis.errors import InputError
from analysis.games import clubs

# Widths in inches. Scaled to a third of the PDF's column, and to all of it, 9-point text stays above 7 points.
THIRD_WIDTH = 2.85
FULL_WIDTH = 7.5


def _display_content(content: object) -> None:
    """Display an object or each of a list of objects, skipping None."""
    for item in content if isinstance(content, list | tuple) else [content]:
        if item is not None:
            display(item, Markup("\n\n"))


def _write_markdown(markdown: str) -> None:
    display(Markup(f"\n\n{markdown}\n\n"))


@contextlib.contextmanager
def _open_div(attributes: str) -> Iterator[None]:
    _write_markdown(f"::: {{{attributes}}}")
    open_divs.append(attributes)
    try:
        yield
    finally:
        open_divs.pop()
        _write_markdown(":::")


def _display_grid(figures: Iterable[Any]) -> None:
    with _open_div(".panels"):
        _display_content(list(figures))


def panels(*figures: Any, wide: bool = False) -> None:
    """Display figures side by side, or stacked on a phone. The cell needs `output: asis`.

    Args:
        *figures: Matplotlib figures, or results of `picture`.
        wide: Display each figure across the whole column instead. It is drawn twice: at its own width for a phone,
            and 7.5 inches wide for a desktop and the PDF.

    Example:
        >>> rows = pd.DataFrame({"team": ["A"], "x": 1.0, "low": 0.0, "high": 2.0})
        >>> an.panels(an.picture(an.plot_intervals, rows, "team", "x", "Runs"))
        Markup(...)
        A figure ...
    """
    is_resizable = all(isinstance(figure, Figure | Picture) for figure in figures)
    if wide and not is_resizable:
        type_names = [type(figure).__name__ for figure in figures]
        raise InputError(f"figures must be figures or pictures when wide=True, got {type_names}.")

    if wide:
        for figure in figures:
            with _open_div(WEB_ONLY), _open_div(".narrow-screen"):
                _display_content(figure)
            with _open_div(".wide-screen"):
                _display_content(resize_picture(figure, FULL_WIDTH))
    elif len(figures) == 3 and is_resizable and WEB_ONLY not in open_divs:
        with _open_div(WEB_ONLY):
            _display_grid(figures)
        with _open_div(PRINT_ONLY):
            _display_grid(resize_picture(figure, THIRD_WIDTH) for figure in figures)
    else:
        _display_grid(figures)


def captioned(label: str, content: object, caption: str) -> None:
    """Display a numbered figure or table from inside a loop. The cell needs `output: asis`.

    Args:
        label: The cross-reference identifier, which starts with "fig-" or "tbl-".
        content: A figure or a table. A list of figures becomes `panels`.
        caption: Displayed literally.

    Example:
        >>> an.captioned("tbl-wins", an.table(pd.DataFrame({"wins": [103]})), "Wins.")
        Markup(...#tbl-wins...103...Wins...)
    """
    if not isinstance(label, str) or len(label.split()) != 1:
        raise InputError(f"label must be an identifier without spaces, such as 'fig-ranks', got {label!r}.")
    with _open_div(f"#{label}"):
        if isinstance(content, list):
            panels(*content)
        else:
            _display_content(content)
        _write_markdown(escape(caption))


def _list_keys(keys: Iterable[Any]) -> list[Any]:
    if isinstance(keys, str):
        raise InputError(f"keys must be a collection, got the string {keys!r}.")
    return list(keys)


def _write_print_heading(key: object) -> None:
    with _open_div(PRINT_ONLY):
        _write_markdown(f"#### {escape(key)} {{.unnumbered}}")


def _format_choice_name(key: object) -> str:
    """Return the span that names a choice. A major-league club's has its aliases, for the site's search."""
    code = next((code for code in clubs.CLUBS if clubs.get_full_name(code) == str(key)), "")
    aliases = " · ".join(dict.fromkeys(list_club_aliases(code)))
    return f'[{escape(key)}]{{.choice-name data-names="{aliases}"}}'


def tabs(keys: Iterable[Any], draw: Callable[[Any], Any], headed: bool = False) -> None:
    """Display `draw(key)` for each key: in tabs on the site, and in sequence in print. The cell needs `output: asis`.

    Args:
        keys: The tabs' titles.
        draw: Returns an object or a list of objects, or displays them itself. It is called once per key.
        headed: Whether print has each key as a heading.

    Example:
        >>> an.tabs(["Reds", "Mets"], str.upper)
        Markup(...REDS...METS...)
    """
    key_list = _list_keys(keys)
    if not key_list:
        return
    with _open_div(".panel-tabset" if headed else ".panel-tabset .untitled-in-print"):
        for key in key_list:
            _write_markdown(f"#### {escape(key)} {{.unnumbered}}")
            _display_content(draw(key))


def chooser(keys: Iterable[Any], draw: Callable[[Any], Any], label: str) -> None:
    """Display a drop-down list that selects one `draw(key)`. The cell needs `output: asis`.

    The selection is kept in the page's URL, and between pages. Lists with the same `label` share it. Print has the
    first key alone.

    Args:
        keys: The list's options, which must be distinct.
        draw: As for `tabs`.
        label: The list's label. In lower case it is the URL parameter, as in `?club=Colorado Rockies`.

    Example:
        >>> an.chooser(["Reds", "Mets"], str.upper, "Club")
        Markup(...REDS...METS...)
    """
    key_list = _list_keys(keys)
    if len(set(map(str, key_list))) < len(key_list):
        raise InputError(f"keys must be distinct, got {key_list!r}.")
    if not key_list:
        return
    with _open_div(".chooser"):
        with _open_div(WEB_ONLY):
            _write_markdown(f"[{escape(label)}]{{.chooser-label}}")
        for index, key in enumerate(key_list):
            with _open_div(WEB_ONLY) if index else contextlib.nullcontext(), _open_div(".choice"):
                with _open_div(WEB_ONLY):
                    _write_markdown(_format_choice_name(key))
                if index == 0:
                    _write_print_heading(key)
                _display_content(draw(key))
