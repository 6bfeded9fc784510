import base64
import io
import itertools
import json
import re

import numpy as np
import pandas as pd
import pytest

import analysis as an
from analysis.display import layout
from tests.display.rendering import parse_html, select_texts
from tests.support.names import NAMES


def test_table_formats_numbers_and_escapes_text():
    rows = pd.DataFrame({"team": ["<b>", "`c`"], "x": [-0.001, -1.5], "p": [0.999, np.nan]})
    result = an.table(rows, team="Team", x="X|+.2f", p="P|chance", gone="Gone", optional=["gone"])
    assert select_texts(parse_html(result.html), "th, td") == [
        "Team",
        "X",
        "P",
        "<b>",
        "0.00",
        ">99%",
        "`c`",
        "−1.50",
        "–",
    ]
    assert result.text.replace("\\`", "").count("`") == 6


def test_table_sort_order_uses_unformatted_values():
    rows = pd.DataFrame({"best": [0.002, 0.001, np.nan], "low": [10, 1, 1], "high": [12, 16, 9]})
    page = parse_html(an.table(rows, best="Best|chance", range="Range|{low} to {high}").html)
    assert select_texts(page, "td") == ["<1%", "10 to 12", "<1%", "1 to 16", "–", "1 to 9"]
    assert [cell["data-order"] for cell in page.select("td")] == ["1", "2", "0", "1", "nan", "0"]


def test_table_marks_name_and_key_columns_and_aliases():
    rows = pd.DataFrame({"rank": [1], "team": "COL", "name": "Rockies", "club": "Colorado Rockies", "a": 1, "b": 2})
    columns = {"rank": "Rank", "name": "Team", "a": "A", "b": "B"}
    page = parse_html(an.table(rows, **columns).html)
    assert (select_texts(page, "th.name"), select_texts(page, "th.key")) == (["Team"], ["A"])
    assert page.tbody.tr["data-names"] == "Colorado Rockies COL"
    assert select_texts(parse_html(an.table(rows, key="b", **columns).html), "th.key") == ["B"]
    starters = parse_html(an.table(rows.assign(pitcher="Gray"), pitcher="Starter", name="Team", a="A").html)
    assert select_texts(starters, "th.name") == ["Starter"]


@pytest.mark.parametrize("options", [{"wins": "Wins"}, {"x": "X|{wins}"}, {"x": "X", "key": "wins"}])
def test_table_reports_missing_column(options):
    with pytest.raises(an.MatchupsError, match="wins"):
        an.table(pd.DataFrame({"x": [1]}), **options)


def test_empty_table_has_header():
    rows = pd.DataFrame({"team": ["a"], "x": [1.0]})[:0]
    assert select_texts(parse_html(an.table(rows, team="Team", range="Range|{x}").html), "th, td") == ["Team", "Range"]


def test_chooser_has_a_print_table_for_its_first_key_only(monkeypatch):
    displayed = []
    monkeypatch.setattr(layout, "display", lambda *items: displayed.extend(item._repr_markdown_() for item in items))
    an.chooser(["Reds", "Mets"], lambda team: an.table(pd.DataFrame({"team": [team]})), "Club")
    markdown = "".join(displayed)
    assert re.findall(r">(\w+)</td>", markdown) == ["Reds", "Mets"]
    assert re.findall(r"\| (Reds|Mets) \|", markdown) == ["Reds"]


def test_download_escapes_formulas():
    link = an.download(pd.DataFrame({"team": NAMES, "x": -1.0}), "a b").text
    rows = pd.read_csv(io.BytesIO(base64.b64decode(re.search(r'base64,([^"]*)', link)[1])))
    assert rows.team.tolist() == [f"'{name}" if name[0] in "=+" else name for name in NAMES]
    assert rows.x.tolist() == [-1] * len(NAMES)


def get_matchup_json(games, **options):
    return parse_html(an.matchup(games, **options).html).script.string


def test_matchup_embeds_probabilities_as_escaped_json():
    pairs = pd.DataFrame(itertools.permutations(NAMES, 2), columns=["home", "away"])
    pairs["chance"] = np.arange(len(pairs)) / 100
    text = get_matchup_json(pairs[1:])
    data = json.loads(text)
    found = [data["chances"][data["teams"].index(home)][data["teams"].index(away)] for home, away, _ in pairs.values]
    assert found == [None, *pairs.chance[1:]]
    assert "<" not in text and "{{" not in text


def test_matchup_embeds_runs_by_starter():
    games = pd.DataFrame(
        [
            ("A", "B", None, None, 1, 2),
            ("B", "A", None, None, 3, 4),
            ("A", "B", "Ace", None, 1, 5),
            ("B", "A", None, "Ace", 6, 4),
        ],
        columns=["home", "away", "home_starter", "away_starter", "home_runs", "away_runs"],
    )
    assert json.loads(get_matchup_json(games))["against"] == {
        "home": [{"": [None, 2], "Ace": [None, 5]}, {"": [4, None]}],
        "away": [{"": [None, 3], "Ace": [None, 6]}, {"": [1, None]}],
    }


def test_matchup_rejects_duplicate_pairings():
    with pytest.raises(an.MatchupsError, match="twice"):
        an.matchup(pd.DataFrame({"home": "A", "away": "B", "chance": [0.4, 0.6]}))


def test_listing_selects_block(tmp_path):
    (program := tmp_path / "a.stan").write_text("data {\n  int n;\n}\nmodel {\n  if (n) {\n  }\n}\nother {\n}\n")
    assert an.listing(program, block="model").text == "````stan\nmodel {\n  if (n) {\n  }\n}\n````\n"
    with pytest.raises(an.MatchupsError, match="got 'parameters'"):
        an.listing(program, block="parameters")


@pytest.mark.parametrize(
    ("definition", "expected"),
    [
        ("P>|z|", ["P>|z|", "0.500"]),
        ("P>|z||.1f", ["P>|z|", "0.5"]),
        ("|x|", ["|x|", "0.500"]),
        ("A|{x}|", ["A", "0.500|"]),
    ],
)
def test_table_heading_may_contain_pipe(definition, expected):
    assert select_texts(parse_html(an.table(pd.DataFrame({"x": [0.5]}), x=definition).html), "th, td") == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x": "X|.2q"}, "2q"),
        ({"team": "Team|.2f"}, "team"),
        ({"in_pdf": -1}, "in_pdf"),
        ({"shade_columns": "x"}, "got 60"),
        ({"status_columns": {"x": "team"}}, "got 'COL'"),
        ({"club_columns": "name"}, "got 'name'"),
        ({"group_by": "gap"}, "missing"),
    ],
)
def test_table_reports_invalid_option(options, message):
    with pytest.raises(an.MatchupsError, match=message):
        an.table(pd.DataFrame({"team": ["COL"], "x": 60, "gap": np.nan}), **options)


@pytest.mark.parametrize("index", [[3, 3, 0, 0], list("wxyz"), [9, 2, 7, 4]])
@pytest.mark.parametrize("seed", range(3))
def test_table_groups_are_independent_of_row_order_and_index(index, seed):
    rows = pd.DataFrame({"team": ["MON", "COL", "ATL", "X"], "division": list("EWEW"), "p": [0.25, 1, np.nan, 0]})
    rows = rows.assign(status=[None, "clinched", None, None]).set_axis(index).sample(frac=1, random_state=seed)
    options = {"club_columns": "team", "shade_columns": "p", "status_columns": {"p": "status"}}
    page = parse_html(an.table(rows, group_by="division", team="Team", p="P|chance", **options).html)
    groups = {body.th.text: sorted(select_texts(body, "tr:has(td)")) for body in page.select("tbody")}
    assert groups == {"E": ["ATL–", "MON25%"], "W": ["COL✓", "X0%"]}
    link = page.find("a", string="MON")
    assert link["href"] == "/chapters/club.html?club=Washington+Nationals"
    assert "Expos" in link.find_parent("tr")["data-names"]
    assert link.parent.find_next("td")["style"] == "--shade:0.25"


def test_download_puts_name_first_and_describes_columns():
    page = parse_html(an.download(pd.DataFrame({"x": [1], "name": "Reds"}), "a", {"x": "<Runs>"}).html)
    assert base64.b64decode(page.a["href"].split(",")[1]).decode("utf-8-sig") == "name,x\nReds,1\n"
    assert select_texts(page, "dt, dd") == ["x", "<Runs>"]
