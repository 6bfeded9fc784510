"""Figures of ratings and ranks."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from analysis.display import say
from analysis.display.theme import (
    BLUE,
    FAINT,
    GREY,
    INK,
    ORANGE,
    annotate_truncation,
    apply_style,
    create_figure,
    get_row_labels,
    truncate_label,
)
from analysis.display.validation import validate_columns, validate_probabilities
from analysis.errors import InputError

ROW_HEIGHT = 0.165
# The most rows that stay legible. A figure shows the first, and a table can hold the rest.
MAX_ROWS = 32
MAX_GRID_SIZE = 12


def _draw_intervals(ax: Axes, rows: pd.DataFrame) -> None:
    """Draw at each `y` its `label`, and in its `color` a bar from `low` to `high` with a dot at `value`."""
    ax.hlines(rows.y, rows.low, rows.high, colors=rows.color, linewidth=6.5, capstyle="round")
    sns.scatterplot(rows, x="value", y="y", color="white", edgecolor=rows.color, linewidth=1.2, s=38, zorder=3, ax=ax)
    for y in rows.y[::2]:
        ax.axhspan(y - 0.5, y + 0.5, color=FAINT, alpha=0.6, linewidth=0, zorder=0)
    ax.set_yticks(rows.y, rows.label)
    ax.set(ylim=(rows.y.max() + 0.6, -0.6), xlabel=None, ylabel=None)
    ax.grid(False, axis="y")


def _add_color_legend(figure: Figure, legend_labels: dict[str, str]) -> None:
    lines = [Line2D([], [], color=color, linewidth=6) for color in legend_labels]
    figure.legend(lines, legend_labels.values(), loc="outside lower center", ncols=2, handlelength=0.8, columnspacing=1)


@apply_style
def plot_intervals(
    rows: pd.DataFrame,
    name: str,
    value: str,
    axis: str,
    reference: float | None = None,
    percent: bool = False,
    highlight: Collection[object] = (),
) -> Figure:
    """Return a figure with a dot and a bar per row, from `low` to `high`, or `<value>_low` to `<value>_high`.

    Args:
        rows, name, value: A table, and its columns of labels and of estimates.
        axis, percent: The axis's title, and whether it shows proportions as percentages.
        reference: Where to draw a line, such as the average.
        highlight: Labels or teams to draw in blue and bold, with the rest in grey.

    Example:
        >>> rows = pd.DataFrame({"team": ["COL", "SEA"], "runs": [5.2, 4.7], "low": [4.7, 4.2], "high": [5.7, 5.2]})
        >>> an.plot_intervals(rows, "team", "runs", "Runs a game", highlight=["COL"]).axes[0].get_xlabel()
        'Runs a game'
    """
    rows = validate_columns("rows", rows)
    bounds = {end: f"{value}_{end}" if f"{value}_{end}" in rows else end for end in ("low", "high")}
    label_column = "name" if name == "team" and "name" in rows else name
    shown = validate_columns("rows", rows, [label_column, value, *bounds.values()])[:MAX_ROWS]
    labels = [highlight] if isinstance(highlight, str) else list(highlight)
    highlighted = shown.filter([name, "team", "name"]).isin(labels).any(axis=1)
    ends = {end: shown[column].astype(float) for end, column in bounds.items()}
    color = np.where(highlighted | (not highlighted.any()), BLUE, GREY)
    figure, ax = create_figure(0.7 + ROW_HEIGHT * max(len(shown), min(1.5 * len(shown), 12)))
    _draw_intervals(
        ax, shown.assign(y=shown.index, label=get_row_labels(shown, name), value=shown[value], color=color, **ends)
    )
    for tick, bold in zip(ax.get_yticklabels(), highlighted, strict=True):
        tick.set_fontweight("bold" if bold else "normal")
    if reference is not None:
        ax.axvline(reference, color=INK, linewidth=0.8, zorder=1)
    ax.locator_params(axis="x", nbins=5)
    if percent:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel(axis, loc="right")
    annotate_truncation(figure, len(shown), len(rows))
    return figure


@apply_style
def plot_ranks(fit: Any, title: str = "") -> Figure:
    """Return a figure of each team's median rank, its 95% interval, and its probability of being the best.

    Args:
        fit: A paired fit, or its `ranks` table. Unrated teams are left out, and `group_name` heads groups.
        title: By default, the fit's model.

    Example:
        >>> ranks = pd.DataFrame({"team": ["CHC", "CIN"], "median": [1, 2], "low": 1, "high": 2, "best": [0.9, 0.1]})
        >>> an.plot_ranks(ranks, title="Who played best").get_suptitle()
        'Who played best'
    """
    ranks = validate_columns("fit", getattr(fit, "ranks", fit), ["team", "median", "low", "high", "best"])
    validate_probabilities("best", ranks.best)
    ranks = validate_columns("fit", ranks.assign(group=ranks.get("group", 1)).dropna(subset="median"))
    ranks = ranks.astype(dict.fromkeys(["median", "low", "high", "group"], int))
    if not title and not isinstance(fit, pd.DataFrame):
        title = f"{fit.model.capitalize()} model"
    last_rank = ranks.groupby("group").team.transform("size")
    ranks["color"] = np.select([ranks.low == 1, ranks.high == last_rank], [BLUE, ORANGE], GREY)
    shown = ranks.nsmallest(MAX_ROWS, "median").sort_index().sort_values("group", kind="stable")
    # Groups that never met each have a row for their heading.
    grouped = ranks.group.nunique() > 1
    shown["y"] = np.arange(len(shown)) + (1.3 * pd.factorize(shown.group)[0] + 1 if grouped else 0)

    figure, ax = create_figure(1.2 + ROW_HEIGHT * max(shown.y.max() + 1, min(1.5 * len(shown), 12)), str(title))
    _draw_intervals(ax, shown.assign(label=get_row_labels(shown), value=shown["median"]))
    max_rank = shown.high.max()
    ticks = MaxNLocator(3, integer=True, steps=[1, 2, 5, 10]).tick_values(0, max_rank)
    rank_ticks = [1, *(int(tick) for tick in ticks if 1 < tick <= max_rank)]
    ax.set_xticks(rank_ticks, map(say.ordinal, rank_ticks))
    ax.set_xlim(1 - max_rank / 20, max_rank * 1.05)
    ax.tick_params(axis="x", labeltop=True, labelbottom=False)
    row_transform = ax.get_yaxis_transform()
    ax.set_title("Median rank, 95% range", size=9, weight="normal", loc="right")
    ax.annotate("Best\nteam", (1, 1), (36, 7), "axes fraction", "offset points", ha="right", weight="bold")
    for row in shown[shown.best > 0.005].itertuples():
        ax.annotate(say.chance(row.best), (1, row.y), (36, 0), row_transform, "offset points", ha="right", va="center")
    for row in shown.drop_duplicates("group").itertuples() if grouped else ():
        ax.text(
            0,
            row.y - 1,
            getattr(row, "group_name", f"Group {row.group}"),
            va="center",
            weight="bold",
            transform=row_transform,
        )
    legend_labels = {BLUE: "Could be first", ORANGE: "Could be last"}
    _add_color_legend(figure, {color: legend_labels[color] for color in legend_labels if color in set(shown.color)})
    if len(shown) < len(ranks):
        ax.set_xlabel(f"The first {len(shown)} of {len(ranks):,}", loc="right", style="italic")
    return figure


@apply_style
def plot_rank_shift(rows: pd.DataFrame, left: str, right: str, titles: tuple[str, str]) -> Figure:
    """Return a figure with a line per team from its `left` rank to its `right` rank, the largest changes in color.

    Args:
        rows, left, right: A table with `team`, and its two columns of ranks. Teams that lack either are omitted.
        titles: The headings of the two sides.

    Example:
        >>> ranks = pd.DataFrame({"team": ["CHC", "CIN"], "record": [1, 2], "model": [2, 1]})
        >>> len(an.plot_rank_shift(ranks, "record", "model", ("By record", "By model")).axes[0].lines)
        2
    """
    rows = validate_columns("rows", rows, [left, right]).dropna(subset=[left, right])
    rows = validate_columns("rows", rows, ["name" if "name" in rows else "team"])
    if isinstance(titles, str) or len(titles) != 2:
        raise InputError(f"titles must be two strings, got {titles!r}.")
    shown = rows.assign(group=rows.get("group", 1)).nsmallest(MAX_ROWS, right)
    figure, ax = create_figure(0.7 + ROW_HEIGHT * max(len(shown), 6))
    # Rows are evenly spaced and the labels give the true ranks, so that a truncated list stays readable.
    y = [shown.sort_values(["group", side]).assign(y=range(len(shown))).y[shown.index] for side in (left, right)]
    threshold = max(1, int((shown[left] - shown[right]).abs().quantile(0.8)))
    for name, before, after, start, end in zip(get_row_labels(shown), shown[left], shown[right], *y, strict=True):
        color = GREY if abs(after - before) < threshold else BLUE if after < before else ORANGE
        ax.plot([0, 1], [start, end], color=color, marker="o", markersize=3, linewidth=0.7 if color == GREY else 1.8)
        text: Any = {"color": INK if color == GREY else color, "va": "center", "textcoords": "offset points"}
        ax.annotate(f"{name} {before:2.0f}", (0, start), (-6, 0), ha="right", **text)
        ax.annotate(f"{after:.0f} {name}", (1, end), (6, 0), **text)
    ax.text(0, -1, titles[0], ha="right", weight="bold")
    ax.text(1, -1, titles[1], ha="left", weight="bold")
    ax.set_ylim(len(shown) - 0.5, -1.5)
    ax.axis("off")
    _add_color_legend(figure, {BLUE: f"Up {threshold} or more", ORANGE: f"Down {threshold} or more"})
    if len(shown) < len(rows):
        ax.set_title(f"The first {len(shown)} of {len(rows):,}", loc="center", size=9, weight="normal", style="italic")
    return figure


@apply_style
def plot_head_to_head(chances: pd.DataFrame) -> Figure:
    """Return a heatmap of the row team's win probability against the column team, blue where it is favoured.

    Args:
        chances: A square table of probabilities, labelled by team. The first twelve teams are shown.

    Example:
        >>> grid = pd.DataFrame([[np.nan, 0.6], [0.4, np.nan]], index=["CHC", "CIN"], columns=["CHC", "CIN"])
        >>> [text.get_text() for text in an.plot_head_to_head(grid).axes[0].texts]
        ['60', '40']
    """
    validate_columns("chances", chances)
    validate_probabilities("chances", chances)
    shown = 100 * chances.iloc[:MAX_GRID_SIZE, :MAX_GRID_SIZE].astype(float).rename(
        index=truncate_label, columns=truncate_label
    )
    figure, ax = create_figure(0.5 + 0.24 * max(len(shown), 7) + 0.07 * max(map(len, shown.columns)))
    # The color scale extends beyond the data, so that every annotation keeps its contrast.
    half_range = 1.8 * max(5, *(shown - 50).abs().max().dropna(), 0)
    shades = sns.blend_palette([ORANGE, "white", BLUE], as_cmap=True)
    annotations = {"annot": True, "fmt": ".0f", "annot_kws": {"color": INK}, "xticklabels": True, "yticklabels": True}
    sns.heatmap(
        shown, cmap=shades, vmin=50 - half_range, vmax=50 + half_range, cbar=False, linewidths=0.5, ax=ax, **annotations
    )
    ax.tick_params(axis="x", labeltop=True, labelbottom=False, rotation=90)
    ax.tick_params(axis="y", rotation=0)
    ax.set(xlabel=None, ylabel=None)
    ax.set_xlabel("Row’s chance (%); blue if favoured", loc="right")
    ax.grid(False)
    annotate_truncation(figure, len(shown), len(chances))
    return figure
