"""Figures that check a model."""

from collections.abc import Sequence
from typing import Any

import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from pandas import DataFrame

from analysis.display.theme import BLUE, GREY, apply_style, create_figure
from analysis.display.validation import validate_columns
from analysis.errors import InputError, validate_choice
from analysis.evaluation import scoring


@apply_style
def plot_calibration(games: DataFrame, model: str, bins: int | Sequence[float] = 8, intervals: bool = True) -> Figure:
    """Return a figure of observed frequency against forecast probability. Calibrated forecasts lie on the diagonal.

    Args:
        games, model: A table with `won`, and the name of its column of probabilities.
        bins: A number of equal-sized bins, or the edges between bins.
        intervals: Whether to draw 95% intervals, which take the games to be independent.

    Example:
        >>> games = pd.DataFrame({"won": [0, 1, 1, 1], "Forecast": [0.4, 0.5, 0.7, 0.8]})
        >>> an.plot_calibration(games, "Forecast", bins=2).get_suptitle()
        'Forecast'
    """
    games = validate_columns("games", games, [model, "won"])
    binned = scoring.calibration(games[model], games.won, bins)
    figure, ax = create_figure(3.2, model)
    ax.axline((0.5, 0.5), slope=1, color=GREY, linewidth=1, linestyle="--", label="Perfect calibration")
    if intervals:
        ax.vlines(binned.forecast, binned.low, binned.high, color=BLUE, linewidth=1.2)
    sns.scatterplot(binned, x="forecast", y="observed", color=BLUE, s=40, zorder=3, ax=ax)
    ax.set(xlabel="Forecast", ylabel="Came true")
    ax.legend(loc="upper left")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
        axis.get_major_locator().set_params(nbins=6, steps=[1, 2, 5, 10])  # type: ignore[call-arg]
    return figure


@apply_style
def plot_trace(idata: Any, name: str, **coords: object) -> Figure:
    """Return a trace plot of one parameter, with a line per chain. Chains that have mixed overlap in one band.

    Args:
        idata, name: What a fit's `to_arviz()` gives, and the parameter's name there.
        **coords: Labels that pick one element of a vector.

    Example:
        >>> idata = az.from_dict({"posterior": {"edge": np.random.default_rng(0).normal(size=(4, 50))}})
        >>> an.plot_trace(idata, "edge").get_suptitle()
        'edge'
    """
    if not hasattr(idata, "posterior"):
        raise InputError(f"idata must be the result of a fit's to_arviz(), got {type(idata).__name__}.")
    validate_choice("name", name, list(idata.posterior.data_vars))
    try:
        draws = idata.posterior[name].sel(coords)
    except KeyError as error:
        raise InputError(f"coords must select an element of {name!r}, got {coords!r}.") from error
    if extra := [dim for dim in draws.dims if dim not in ("chain", "draw") and draws.sizes[dim] > 1]:
        raise InputError(f"coords must select one element of {name!r} with {extra[0]}=..., got {coords!r}.")
    rows = draws.to_dataframe().reset_index()
    rows["chain"] = "Chain " + (rows.chain + 1).astype(str)
    figure, ax = create_figure(2.2, ", ".join([name, *map(str, coords.values())]))
    sns.lineplot(rows, x="draw", y=name, hue="chain", estimator=None, linewidth=0.4, ax=ax)
    sns.move_legend(ax, "lower right", bbox_to_anchor=(1, 1), ncols=4, title=None, handlelength=0.8, columnspacing=0.8)
    for line in ax.legend_.get_lines():  # type: ignore[union-attr]
        line.set_linewidth(2)
    ax.set(xlabel="Draw", ylabel=None)
    return figure
