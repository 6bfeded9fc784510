"""The style of every figure, and its rendering as SVG."""

import io
import logging
from typing import Any

import matplotlib as mpl
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from analysis.display import fonts

# A phone shows a figure this many inches wide with its 9-point text at 11 pixels.
WIDTH = 4.0
HEIGHT = 2.8
# Every color but FAINT, which is for backgrounds, has 3:1 contrast with the light page and the dark one.
INK = "#22262b"
GREY = "#838b96"
FAINT = "#eef0f2"
BLUE = "#1f6fb2"
ORANGE = "#c4540a"
PALETTE = [BLUE, ORANGE, "#23804f", "#8a4fb0", "#b8336a", "#7a6a1f"]
MAX_LABEL_LENGTH = 22

STYLE: Any = {
    **sns.axes_style("whitegrid"),
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], INK),
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
    "font.family": fonts.list_font_families(),
    "font.size": 9,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "figure.figsize": (WIDTH, HEIGHT),
    "figure.labelsize": 9,
    "figure.constrained_layout.use": True,
    "figure.constrained_layout.h_pad": 0.06,
    "grid.color": "#e3e6ea",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "lines.markersize": 5,
    "text.parse_math": False,
    "savefig.bbox": None,
    "svg.hashsalt": "matchups",
}
# A fallback font that lacks the requested weight is not an error.
logging.getLogger("matplotlib.font_manager").addFilter(lambda record: "font weight" not in record.getMessage())
# A decorator, so that a plot leaves a notebook's own style unchanged.
apply_style = mpl.rc_context(STYLE)


@apply_style
def render_svg(figure: Figure, width: float | None = None) -> str:
    """Return `figure` as reproducible SVG, uncropped, at its own width or at `width` inches."""
    fonts.apply_regular_weight(figure)
    output = io.StringIO()
    original_width = figure.get_figwidth()
    figure.set_figwidth(width or original_width, forward=False)
    figure.savefig(output, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    figure.set_figwidth(original_width, forward=False)
    return output.getvalue()


class SvgFigure(Figure):
    """A figure that a notebook displays without pyplot."""

    _repr_svg_ = render_svg


def create_figure(height: float, title: str = "") -> tuple[Figure, Axes]:
    """Return a figure of the chapter's width and `height` inches, and its axes."""
    figure = SvgFigure(figsize=(mpl.rcParams["figure.figsize"][0], height))
    if title:
        figure.suptitle(title, x=0.01, ha="left", size=12, weight="bold", wrap=True)
    return figure, figure.subplots()


def truncate_label(name: object) -> str:
    """Return `name` in at most MAX_LABEL_LENGTH characters, with an ellipsis in the middle."""
    text = str(name)
    return text if len(text) <= MAX_LABEL_LENGTH else f"{text[: MAX_LABEL_LENGTH - 9]}…{text[-8:]}"


def get_row_labels(rows: pd.DataFrame, column: str = "team") -> pd.Series:
    """Return `column` as labels. `name` replaces `team` where `rows` has it."""
    return rows["name" if column == "team" and "name" in rows else column].map(truncate_label)


def annotate_truncation(figure: Figure, shown_count: int, total_count: int) -> None:
    if shown_count < total_count:
        figure.supxlabel(f"The first {shown_count} of {total_count:,}", x=0.99, ha="right", style="italic")
