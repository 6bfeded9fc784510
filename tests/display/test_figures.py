import re

import matplotlib as mpl
import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import analysis as an
from analysis.display import club_colors, fonts, ratings, seasons, theme
from analysis.games import clubs
from tests.display.rendering import parse_html, select_texts
from tests.support.environment import ROOT
from tests.support.names import NAMES


def create_ranks(teams=30, name="Diamondbacks {}"):
    rank = np.arange(1, teams + 1)
    rows = pd.DataFrame({"team": [f"T{n}" for n in rank], "name": [name.format(n) for n in rank], "median": rank})
    return rows.assign(low=(rank - 4).clip(1), high=(rank + 4).clip(max=teams), best=0.5**rank, group=1)


def create_paths(rows):
    return pd.concat(rows.assign(date=day) for day in pd.date_range("2025-04-01", periods=6, freq="MS"))


def create_bracket(rows):
    seeded = rows[:6].assign(group="AL East", seed=range(1, 7), bye=[1, 1, 0, 0, 0, 0])
    return seeded.assign(**dict.fromkeys(seasons.ROUNDS, 0.5))


PLOTS = {
    "ranks": lambda rows: an.plot_ranks(rows, "Power rankings of the whole league, in the season of 2025"),
    "groups": lambda rows: an.plot_ranks(rows.assign(group=1 + rows.index // 10)),
    "intervals": lambda rows: an.plot_intervals(rows, "team", "median", "Runs a game better than average"),
    "shift": lambda rows: an.plot_rank_shift(rows, "low", "median", ("By record", "By model")),
    "paths": lambda rows: an.plot_paths(
        create_paths(rows), "best", "Chance of the playoffs", percent=True, title="AL East"
    ),
    "grid": lambda rows: an.plot_head_to_head(pd.DataFrame(0.55, index=rows.name, columns=rows.name)),
    "calibration": lambda rows: an.plot_calibration(rows.assign(won=rows.index % 2), "best", bins=2),
}


def assert_readable(figure):
    figure.draw_without_rendering()
    ticks = {tick for ax in figure.axes for tick in ax.get_xticklabels()}
    if not (figure.axes[0].axison and figure.axes[0].yaxis_inverted()):
        ticks |= set(figure.axes[0].get_yticklabels())
    words = [text for text in figure.findobj(Text) if text.get_text() and text.get_visible()]
    assert figure.get_figwidth() == theme.WIDTH and min(text.get_fontsize() for text in words) >= 9
    # Ticks beyond an axis's ends exist but are never drawn.
    frame = figure.bbox.padded(2)
    corners = {text.get_text(): text.get_window_extent().corners() for text in words if text not in ticks}
    assert [text for text, points in corners.items() if frame.count_contains(points) < 4] == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows", [create_ranks(), create_ranks(2), create_ranks(300, "University of North Carolina at Wilmington {}")]
)
@pytest.mark.parametrize("plot", PLOTS)
def test_figure_text_is_legible_and_inside_bounds(plot, rows):
    assert_readable(PLOTS[plot](rows))


def test_bracket_orders_seeds():
    figure = an.plot_bracket(create_bracket(create_ranks(name="N{}")))
    assert_readable(figure)
    words = [text.get_text() for text in figure.axes[0].texts]
    assert [word for word in words if "N" in word] == ["1 N1", "4 N4", "5 N5", "2 N2", "3 N3", "6 N6"]
    assert words.count("bye") == 2


def test_plot_ranks_colors_intervals_that_include_first_or_last():
    bars = an.plot_ranks(create_ranks()).axes[0].collections[0]
    assert list(map(mpl.colors.to_hex, bars.get_colors())) == [an.BLUE] * 5 + [an.GREY] * 20 + [an.ORANGE] * 5


def test_plot_ranks_omits_unrated_team():
    rows = create_ranks(3, "N{}").convert_dtypes()
    rows.loc[2, ["median", "low", "high", "best", "group"]] = pd.NA
    assert [tick.get_text() for tick in an.plot_ranks(rows).axes[0].get_yticklabels()] == ["N1", "N2"]


def test_plot_paths_labels_match_lines():
    ax = an.plot_paths(create_paths(create_ranks(name="N{}")), "median", "Rank", highlight=["T3", "N9"]).axes[0]
    ends = {mpl.colors.to_hex(line.get_color()): line.get_ydata()[-1] for line in ax.lines}
    assert {text.get_text(): ends[text.get_color()] for text in ax.texts} == {"N3": 3, "N9": 9}


def compute_luminance(color):
    return np.where(color <= 0.04045, color / 12.92, ((color + 0.055) / 1.055) ** 2.4) @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("color", [an.GREY, *theme.PALETTE])
def test_palette_has_contrast_in_both_themes(color):
    style = (ROOT / "assets/dark.scss").read_text()
    page = np.array(mpl.colors.to_rgb(re.search(r"body-bg: (#\w+)", style)[1]))
    amount = float(re.search(r"invert\((.*?)\) hue-rotate\(180deg\)", style)[1])
    light = np.array(mpl.colors.to_rgb(color))
    inverted = amount * (1 - light) + (1 - amount) * light
    dark = (2 * inverted @ [0.213, 0.715, 0.072] - inverted).clip(0, 1)
    assert 1.05 / (compute_luminance(light) + 0.05) >= 3
    assert (compute_luminance(dark) + 0.05) / (compute_luminance(page) + 0.05) >= 3


def test_figure_labels_are_literal_and_svg_is_reproducible():
    rows = pd.DataFrame({"team": NAMES, "x": 1.0, "low": 0.0, "high": 2.0})
    figure = an.plot_intervals(rows, "team", "x", "X")
    ticks = figure.axes[0].get_yticklabels()
    assert [(tick.get_text(), tick.get_parse_math()) for tick in ticks] == [(name, False) for name in NAMES]
    assert theme.render_svg(figure) == theme.render_svg(an.plot_intervals(rows, "team", "x", "X"))


def test_plot_intervals_truncates_rows():
    assert (
        an.plot_intervals(create_ranks(300), "team", "median", "X").get_supxlabel()
        == f"The first {ratings.MAX_ROWS} of 300"
    )


def test_separate_positions_keeps_order_and_bounds():
    assert seasons.separate_positions(np.array([0.5, 0.48, 1, 0.99]), 0.1).round(2).tolist() == [0.54, 0.44, 1, 0.9]


def test_render_svg_has_no_side_effects():
    style = dict(mpl.rcParams)
    figure = an.plot_ranks(create_ranks())
    before = figure.canvas, figure.dpi
    assert 'width="288pt"' in theme.render_svg(figure)
    assert (figure.canvas, figure.dpi) == before
    assert {**mpl.rcParams, "backend": None} == {**style, "backend": None}


def test_notebook_displays_plot_once_and_table(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    cells = [
        "import analysis as an, pandas as pd\nrows = pd.DataFrame({'team': ['A'], 'x': 1, 'low': 0, 'high': 2})",
        "an.plot_intervals(rows, 'team', 'x', 'X')",
        "an.table(rows)",
        "%matplotlib inline\nan.plot_intervals(rows, 'team', 'x', 'X')",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    _, (plot,), (table,), (after_pyplot,) = (cell.outputs for cell in nbclient.execute(notebook).cells)
    assert "<svg" in plot.data["image/svg+xml"] and "<svg" in after_pyplot.data["image/svg+xml"]
    assert select_texts(parse_html(table.data["text/html"]), "td") == ["A", "1", "0", "2"]


@pytest.mark.parametrize("background", ["#ffffff", "#f4f6f8", "#1a1a1a", "#24272b"])
def test_club_colors_have_contrast_in_both_themes(background):
    for code in clubs.CLUBS:
        colors = [club_colors.get_club_color(code), background]
        darker, lighter = sorted(compute_luminance(np.array(mpl.colors.to_rgb(color))) for color in colors)
        assert (lighter + 0.05) / (darker + 0.05) >= 3, code


def test_missing_characters_are_reported(monkeypatch):
    monkeypatch.setattr(fonts, "list_font_families", lambda: [fonts.FAMILY])
    assert fonts.find_missing_characters(["Żółć", "東大"]) == "大東"
    assert "font-ttf-noto-cjk" in fonts.format_font_hint("大東")


def test_picture_equals_rendered_figure_and_can_be_resized():
    picture = an.picture(an.plot_ranks, create_ranks(3), title="Ranks")
    assert picture.svg == theme.render_svg(an.plot_ranks(create_ranks(3), title="Ranks"))
    assert 'width="540pt"' in picture.render(7.5)


@pytest.mark.parametrize("plot", ["ranks", "intervals", "shift", "paths"])
def test_plot_is_independent_of_index_and_rejects_empty_table(plot):
    rows = create_ranks(4)
    assert theme.render_svg(PLOTS[plot](rows.set_axis(list("aabb")))) == theme.render_svg(PLOTS[plot](rows))
    with pytest.raises(an.MatchupsError, match="at least one row"):
        PLOTS[plot](rows[:0])


def test_plot_paths_ignores_row_order_and_missing_values():
    rows = create_paths(create_ranks(3, "N{}"))
    missing = rows[:1].assign(date=pd.Timestamp("2025-10-01"), best=np.nan)
    shuffled = pd.concat([rows, missing]).sample(frac=1, random_state=0)
    assert [text.get_text() for text in an.plot_paths(shuffled, "best", "P").axes[0].texts] == ["N1", "N2", "N3"]


def test_plot_rejects_percentages_as_probabilities():
    with pytest.raises(an.MatchupsError, match="got 60"):
        an.plot_head_to_head(pd.DataFrame(60, index=["A"], columns=["B"]))
