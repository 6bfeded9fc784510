"""Figures of ratings and odds over a season."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.optimize import isotonic_regression

from analysis.display import say
from analysis.display.cells import clip_open
from analysis.display.theme import BLUE, GREY, INK, PALETTE, apply_style, create_figure, get_row_labels
from analysis.display.validation import validate_columns, validate_probabilities
from analysis.errors import InputError

BRACKET_ORDER = [1, 4, 5, 2, 3, 6]
ROUNDS = {
    "division_series": "Division\nseries",
    "championship_series": "League\nseries",
    "pennant": "World\nSeries",
    "title": "Title",
}


def separate_positions(positions: np.ndarray, gap: float) -> np.ndarray:
    """Return the values from 0 to 1 nearest to `positions`, in the same order and at least `gap` apart."""
    order = np.argsort(positions)
    steps = gap * np.arange(len(order))
    lowest = isotonic_regression(positions[order] - steps).x.clip(0, 1 - steps[-1])
    return (lowest + steps)[order.argsort()]


@apply_style
def plot_paths(
    rows: pd.DataFrame,
    value: str,
    axis: str,
    percent: bool = False,
    title: str = "",
    highlight: Collection[str] | None = None,
) -> Figure:
    """Return a figure with a line per team over time, labelled at its end.

    Args:
        rows, value: A table with `team` and `date` (or `season`), and its column to draw.
        axis, percent, title: The axis's title, whether it shows probabilities, and the figure's title.
        highlight: Up to six teams to color and name, with the rest in grey. By default, those that end highest.

    Example:
        >>> odds = pd.DataFrame({"team": "CHC", "season": [2015, 2016], "title": [0.1, 0.3]})
        >>> an.plot_paths(odds, "title", "Chance of the title", percent=True).axes[0].texts[0].get_text()
        'CHC'
    """
    rows = validate_columns("rows", rows, ["team", value])
    time = "date" if "date" in rows else "season"
    rows = validate_columns("rows", rows, [time]).dropna(subset=[time, value])
    if percent:
        validate_probabilities(value, rows[value])
    ends = rows.sort_values(time).drop_duplicates("team", keep="last").sort_values(value, ascending=False)
    if highlight is not None:
        labels = [highlight] if isinstance(highlight, str) else list(highlight)
        ends = ends[ends.filter(["team", "name"]).isin(labels).any(axis=1)]
    ends = ends[: len(PALETTE)]
    colors = dict(zip(ends.team, PALETTE, strict=False))
    named = rows.team.isin(ends.team)
    if not named.any():
        raise InputError(f"rows must have a value of {value!r} for a team in highlight, got highlight={highlight!r}.")

    figure, ax = create_figure(2.5 if named.all() else 3.2, title)
    if not named.all():
        sns.lineplot(rows[~named], x=time, y=value, units="team", estimator=None, color=GREY, linewidth=0.3, ax=ax)
    lines = {"hue": "team", "palette": colors, "estimator": None, "legend": False}
    sns.lineplot(rows[named], x=time, y=value, linewidth=1.7, ax=ax, **lines)
    sns.scatterplot(ends, x=time, y=value, hue="team", palette=colors, legend=False, zorder=3, ax=ax)
    if percent:
        ax.set_ylim(-0.04, 1.04)
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    low, high = ax.get_ylim()
    heights = separate_positions((ends[value].to_numpy() - low) / (high - low), gap=0.21 / figure.get_figheight())
    for name, height, color in zip(get_row_labels(ends), heights, colors.values(), strict=True):
        ax.text(1, height, name, color=color, va="center", transform=ax.transAxes)
    if time == "date":
        dates = AutoDateLocator(minticks=2, maxticks=5)
        ax.xaxis.set(major_locator=dates, major_formatter=ConciseDateFormatter(dates, show_offset=False))
    else:
        ax.locator_params(axis="x", integer=True, nbins=4)
    ax.set(xlabel=None, ylabel=axis)
    return figure


def index_by_seed(odds: pd.DataFrame) -> pd.DataFrame:
    """Return one league's teams indexed by seed: the actual seeds, or until those are known, projected ones."""
    if odds.seed.isna().all():
        leader = odds.division.groupby(odds.group).rank(method="first", ascending=False) == 1
        odds = odds.assign(leader=leader).sort_values(["leader", "wins"], ascending=False)
        odds["seed"] = range(1, len(odds) + 1)
    return odds.dropna(subset="seed").set_index("seed")


@apply_style
def plot_bracket(odds: pd.DataFrame) -> Figure:
    """Return a figure of one league's postseason bracket, with each team's probability of reaching each round.

    Args:
        odds: One league's rows of `season_odds`.

    Example:
        >>> odds = pd.DataFrame({"team": list("ABCDEF"), "group": "AL East", "seed": range(1, 7), "bye": 0})
        >>> odds[["division_series", "championship_series", "pennant", "title"]] = 0.5
        >>> an.plot_bracket(odds).get_suptitle()
        'American League'
    """
    odds = validate_columns("odds", odds, ["team", "group", "seed", "bye", *ROUNDS])
    league, *other_leagues = odds.group.str[:2].unique()
    if other_leagues or league not in ("AL", "NL"):
        raise InputError(f"odds must hold the rows of the AL or of the NL, got {[league, *other_leagues]}.")
    teams = index_by_seed(odds)
    if teams.index.has_duplicates or not set(BRACKET_ORDER) <= set(teams.index):
        raise InputError(f"odds must have each seed from 1 to 6 once, got {teams.index.tolist()}.")
    teams = teams.loc[BRACKET_ORDER]
    probabilities = teams[list(ROUNDS)].astype(float)
    for stage in ROUNDS:
        if f"{stage}_status" in teams:
            probabilities[stage] = clip_open(probabilities[stage], teams[f"{stage}_status"])
    probabilities = probabilities.rename(columns=ROUNDS)
    text = probabilities.map(say.chance)
    text.iloc[(teams.bye == 1).to_numpy(), 0] = "bye"
    figure, ax = create_figure(2.5, {"AL": "American League", "NL": "National League"}[league])
    # The color scale extends beyond 1, so that every annotation keeps its contrast.
    shades = {"cmap": sns.light_palette(BLUE, as_cmap=True), "vmin": 0, "vmax": 1.8, "cbar": False}
    sns.heatmap(probabilities, annot=text, fmt="", annot_kws={"color": INK}, linewidths=2, ax=ax, **shades)
    for row, (seed, name) in enumerate(get_row_labels(teams).items()):
        ax.text(-2.3, row + 0.5, f"{seed:.0f} {name}", va="center")
    # Lines join the wild-card pairs, then each pair with the seed that waits for it, then the two halves.
    for x, top, bottom in [(-2.55, 1.5, 2.5), (-2.55, 4.5, 5.5), (-2.7, 0.5, 2), (-2.7, 3.5, 5), (-2.85, 1.25, 4.25)]:
        ax.plot([x + 0.15, x, x, x + 0.15], [top, top, bottom, bottom], color=GREY, linewidth=1)
    ax.tick_params(labeltop=True, labelbottom=False, rotation=0)
    ax.set(xlim=(-2.9, 4), yticks=[], ylabel=None)
    ax.grid(False)
    return figure
