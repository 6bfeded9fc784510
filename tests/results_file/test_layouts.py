"""Columns are found by their headers and values, and an ambiguous file is rejected with a question."""

import pandas as pd
import pytest

import analysis as an
from analysis.games.dates import get_today
from analysis.games.schema import COLUMNS
from analysis.results_file import reader
from tests.results_file.helpers import format_scorelines


@pytest.mark.parametrize(
    ("header", "row", "columns"),
    [
        ("Date,HomeTeam,AwayTeam,FTHG,FTAG,FTR,HTHG,HTAG,HS,AS,HR,AR", "Ox,Elk,5,3,H,1,2,9,8,0,1", {}),
        ("Date,home,visitor,FT,hgoal,vgoal,result", "Ox,Elk,5-3,5,3,H", {}),
        ("Date,Time,Home,xG,Score,xG,Away", "19:30,Ox,1.2,5–3,0.4,Elk", {}),
        ("Date,Visitor/Neutral,PTS,Home/Neutral,PTS.1", "Elk,3,Ox,5", {}),
        ("Date,Winner/tie,Site,Loser/tie,PtsW,PtsL", "Ox,H,Elk,5,3", {}),
        (
            "Date,home_id,away_id,home_name,away_name,home_score,away_score,home_runs,away_runs",
            "7,9,Ox,Elk,5,3,1,0",
            {},
        ),
        ("Date,Away,Home,Score", "Elk,Ox,5-3", {"home_score": "Score"}),
        ("Date,Away,Home,Score", "Elk,Ox,3-5", {"away_score": "Score"}),
        ("Date,Us,Them,F,A,H/A", "Elk,Ox,3,5,A", {"home": "Us", "away": "Them", "home_score": "F", "away_score": "A"}),
        ("Date,Team,Opponent,Result", "Elk,at Ox,L 5-3", {}),
        ("Date,Team,Opp,W/L,Score,Home", "Elk,Ox,L,3-5,no", {}),
        ("Date,Winner,Loser,Winner Score,Loser Score,Home Team", "Ox,Elk,5,3,Ox", {}),
        ("Date,Team 1,Team 2,Score 1,Score 2", "Elk,Ox,3,5", {"home": "Team 2"}),
        ("Date,Home,Away,Home Score,Away Score", "Elk,Ox,3,5", {"home": "Away"}),
        ("Date,Heim,Gast,Heim score,Gast score", "Ox,Elk,5,3", {"home": "Heim", "away": "Gast"}),
        ("Date,Local,R,Away,R", "Ox,5,Elk,3", {"home": "Local"}),
        ("Date,Team,Opponent,R,RA", "Ox,Elk,5,3", {"home": "Team"}),
        (
            "Date,Home,Away,Home Goals,Away Goals,Home Points,Away Points",
            "Ox,Elk,5,3,3,0",
            {"home_score": "Home Goals"},
        ),
    ],
)
def test_columns_are_found_by_headers_and_values(parse_lines, header, row, columns):
    assert format_scorelines(parse_lines(header, f"2024-04-06,{row}", columns=columns).schedule) == ["Ox 5-3 Elk"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["home,away,home goals,away goals,home pts,away pts", "A,B,2,1,3,0"], "could both be home_score"),
        (["made,held,home,away,score", "2024-01-05,2024-04-06,A,B,2-1"], "could both be date"),
        (["home_name,home_id,away_name,away_id,score", "Ox,1,Elk,2,2-1", "Ox,3,Elk,2,4-1"], "could both be home,"),
        (["away,home,score", "A,B,2-1"], "either side's number could come first"),
        (["id,home,away,score", "7,A,B,2-1", "7,A,B,3-1"], "this id and another score"),
        (["date,team,runs", "2024-04-06,A,2", "2024-04-13,B,1"], "no row for the other team"),
        (["home,away,score", *[f"A,B,{runs}-0" for runs in range(1, 14)]], "higher score always comes first"),
        (["home,away,winner", "A,B,A", "A,B,B", "A,B,C"], "'C' in column 'winner' is neither of the teams"),
        (["home,away,score,status", "A,B,2-1,Beendet"], 'alias "Beendet=Final"'),
    ],
)
def test_ambiguous_file_is_rejected(parse_lines, lines, message):
    with pytest.raises(an.MatchupsError, match=message):
        parse_lines(*lines)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"team_score": "crowd"}}, "found no column for team, opponent"),
        ({"columns": {"home": "Hosts"}}, "no column 'Hosts'"),
        ({"columns": {"park": "crowd", "stage": "crowd"}}, "named twice"),
        ({"year": "soon"}, "year: .* got 'soon'"),
        ({"dayfirst": True}, "Did you mean day_first"),
        ({"year": 2020}, "dates have other years"),
        ({"stages": {"9": "postseason"}}, "no game is marked '9'"),
        ({"stages": {"9": "cup"}}, "cannot mean 'cup'"),
    ],
)
def test_invalid_option_is_rejected(parse_lines, options, message):
    with pytest.raises(an.MatchupsError, match=message):
        parse_lines("date,home,away,home score,away score,crowd", "2024-04-06,A,B,2,1,50", **options)


@pytest.mark.parametrize(
    ("remark", "game_count", "forfeit_count"),
    [
        ("Elk forfeited (six players)", 2, 1),
        ("No forfeit after all", 2, 0),
        ("Postponed from April 6", 2, 0),
        ("Suspended in the 4th", 1, 0),
        ("Suspended; completed on Monday", 2, 0),
    ],
)
def test_remarks_set_forfeits_and_stoppages(parse_lines, remark, game_count, forfeit_count):
    games = parse_lines("home,away,score,comments", "Ox,Elk,7-0," + remark, "Elk,Ox,2-1,").schedule
    assert (len(games), games.forfeit.count()) == (game_count, forfeit_count)


def test_alias_applies_to_a_status(parse_lines):
    lines = ["home,away,score,status", "A,B,2-1,Beendet", "B,A,1-1,Läuft"]
    assert format_scorelines(parse_lines(*lines, aliases={"Beendet": "Final"}).schedule) == ["A 2-1 B"]


def test_only_pending_rows_are_fixtures(parse_lines):
    def count_fixtures(*rows):
        lines = [f"{pd.Timestamp(get_today()) + pd.Timedelta(days=days):%Y-%m-%d},{rest}" for days, rest in rows]
        return parse_lines("date,home,away,score,notes", *lines).seasons().fixtures.sum()

    assert count_fixtures((-9, "A,B,"), (-2, "A,B,2-1"), (5, "A,B,"), (5, "A,B,"), (6, "A,B,,Cancelled")) == 2
    assert count_fixtures((-2, "A,B,2-1"), (5, "A,BYE,"), (9, "TBD,TBD,"), (9, "Winner of semi 1,A,")) == 0
    assert count_fixtures((-2, "A,B,2-1"), (5, "A,B,0-0")) == 1
    assert count_fixtures((-60, "A,B,2-1"), (-59, "A,B,")) == 0
    assert parse_lines("home,away,score", "A,B,", "A,B,2-1", "B,A,").seasons().fixtures.sum() == 1


def test_workbook_combines_fixture_and_result_sheets(tmp_path):
    days = pd.date_range("2024-04-06", periods=4, freq="7D")
    with pd.ExcelWriter(tmp_path / "book.xlsx") as workbook:
        fixtures = pd.DataFrame({"Date": days, "Home": "Ox", "Away": "Elk"})
        fixtures.to_excel(workbook, sheet_name="Fixtures", index=False)
        fixtures[:2].assign(Neutral=True, Score=["1-0", "0-1"]).to_excel(workbook, sheet_name="Results", index=False)
        pd.DataFrame({"Year": [2020], "Winner": "Ox", "Loser": "Elk"}).to_excel(
            workbook, sheet_name="Cups", index=False
        )
        pd.DataFrame({"Team": ["Ox", "Elk"], "Runs": [1, 1]}).to_excel(workbook, sheet_name="Table", index=False)
    assert reader.parse_results(tmp_path / "book.xlsx").seasons()[["games", "fixtures"]].to_numpy().tolist() == [[2, 2]]


def test_late_season_is_not_split():
    spans = [(f"{year}-08-15", f"{year + 1}-05-15") for year in (2015, 2016, 2017, 2018)]
    spans += [("2019-08-15", "2020-03-08"), ("2020-06-17", "2020-07-26"), ("2020-09-12", "2021-05-15")]
    seasons = [2015, 2016, 2017, 2018, 2019, 2019, 2020]
    parts = [
        pd.DataFrame({"date": pd.date_range(*span, freq="7D"), "expected": s})
        for span, s in zip(spans, seasons, strict=True)
    ]
    games = an.read_games(pd.concat(parts).assign(home="A", away="B", score="1-2", winner="B"))
    assert games.season.tolist() == games.expected.tolist()


def test_other_columns_are_kept_with_numbers_as_numbers(parse_lines):
    lines = ["home,away,score,Wind,Umpire,source,Lights", 'A,B,2-1,"1,200",Kim,web,TRUE', "B,A,1-3,n/a,,web,FALSE"]
    games = parse_lines(*lines).schedule
    assert list(games.columns[len(COLUMNS) :]) == ["Wind", "Umpire", "source_in_file", "Lights"]
    assert (games.Wind.sum(), games.Umpire[0], games.source[0], games.Lights.sum()) == (1200, "Kim", "file", 1)


def test_game_table_round_trips(parse_lines):
    games = parse_lines("date,home,away,score,notes", "2024-04-06,A,B,7-0,forfeit", "2024-04-07,B,A,2-3,").schedule
    pd.testing.assert_frame_equal(an.read_games(games), games)


def test_short_form_of_a_name_is_noted(parse_lines):
    notes = parse_lines("home,away,score", "Otters,Elk,2-1", "Elk,Riverside Otters,1-3", "Elk B,Ox,1-1").notes
    assert [note for note in notes if "look alike" in note] == [
        "These names look alike but are kept apart: Otters / Riverside Otters. An alias joins them."
    ]
