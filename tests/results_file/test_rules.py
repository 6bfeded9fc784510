"""The rules for cells, remarks, divisions, fixtures and seasons, on variants of the files in cases/."""

import warnings

import pandas as pd
import pytest

import analysis as an
from analysis.games.filters import select_fixtures
from analysis.games.sides import list_teams
from tests.results_file.helpers import format_scorelines

HEADER = "date,home,away,home score,away score,notes"
FIRST_GAME = "2026-12-20,Otters,Foxes,5,3,"


@pytest.mark.parametrize(
    ("scores", "remark", "expected"),
    [
        (",", "Herons forfeit", "away"),
        (",", "Herons will forfeit", "away"),
        (",", "Forfeited by the visitors", "home"),
        (",", "Kites did not show", "home"),
        (",", "Awarded to Kites", "away"),
        ("0,0", "Kites win by default", "away"),
        (",", "Double forfeit", "tie"),
        ("0,0", "Both teams forfeited", "tie"),
        ("7,0", "Game forfeited due to lack of players", "home"),
    ],
)
def test_forfeit_may_be_entered_in_advance(parse_lines, scores, remark, expected):
    forfeit = f"2027-01-24,Mill Herons,Kites,{scores},{remark}"
    schedule = parse_lines(HEADER, FIRST_GAME, "2027-01-03,Foxes,Kites,,,", forfeit).schedule
    assert (schedule.forfeit.iloc[-1], len(select_fixtures(schedule))) == (expected, 1)
    assert ("double_forfeit" in schedule) == (expected == "tie")


@pytest.mark.parametrize(
    ("row", "message", "options"),
    [
        (
            "7,0,Forfeit fee unpaid",
            "'Forfeit fee unpaid' in column 'notes' may or may not",
            {"aliases": {"Forfeit fee unpaid": "Played"}},
        ),
        (",,Forfeit", "not who got the win", {"aliases": {"Forfeit": "Forfeited by Kites"}}),
        ("1,1,Decided on penalties", "not who won it", {"aliases": {"Decided on penalties": "Kites won on penalties"}}),
        ("2,1,Final", "could be a round or a status", {"stages": {"Final": "postseason"}}),
    ],
)
def test_ambiguous_remark_is_resolved_by_an_option(parse_lines, row, message, options):
    lines = [HEADER, FIRST_GAME, f"2026-12-27,Herons,Kites,{row}"]
    with pytest.raises(an.MatchupsError, match=f"row 3: .*{message}"):
        parse_lines(*lines)
    assert parse_lines(*lines, **options).seasons().games.sum() == 2


def test_team_in_forfeit_column_requires_forfeited_by(parse_lines):
    lines = ["home,away,score,Forfeit", "Ox,Elk,2-1,", "Ox,Elk,,Ox"]
    with pytest.raises(an.MatchupsError, match="forfeited_by=Forfeit"):
        parse_lines(*lines)
    assert parse_lines(*lines, columns={"forfeited_by": "Forfeit"}).schedule.forfeit[1] == "away"


@pytest.mark.parametrize(
    "lines",
    [
        ["home,away,score", "Ox,Elk,(3) 1-1 (4)"],
        ["home,away,score", "Ox,Elk,1-1 aet (pens 3-4)"],
        ["home,away,score", "Ox,Elk,1-1 (Elk won 4-3 on penalties)"],
        ["home,away,home score,away score", "Ox,Elk,1 (3),1 (4)"],
        ["home,away,home score,away score,home pens,away pens", "Ox,Elk,1,1,3,4"],
        ["home,away,home score,away score,winner,OT", "Ox,Elk,1,1,Elk,SO"],
        ["team,opponent,result", "Elk,@ Ox,W 1-1 (SO)"],
    ],
)
def test_shootout_keeps_level_scores(parse_lines, lines):
    games = parse_lines(*lines).schedule
    assert format_scorelines(games) == ["Ox 1-1 Elk"]
    assert (games.shootout_winner[0], games.overtime[0]) == ("away", True)


@pytest.mark.parametrize("cell", ["7pm", "7.30 pm", "10:00", "09:15", "19:30", "vs", "TBD"])
def test_start_time_is_not_a_score(parse_lines, cell):
    seasons = parse_lines("home,away,score", "Ox,Elk,2-1", f"Elk,Ox,{cell}").seasons()
    assert (seasons.games.sum(), seasons.fixtures.sum()) == (1, 1)


@pytest.mark.parametrize(
    "cell", ["2-1 or 3-1", "2-1 Field 4", "1-1 (4-3)", "2024-05-03", "May-03", "19:30", "12", "Elk won"]
)
def test_partly_understood_score_is_rejected(parse_lines, cell):
    with pytest.raises(an.MatchupsError, match=r"row 4: '.*' in column 'score'"):
        parse_lines("home,away,score", "Ox,Elk,2:1", "Ox,Elk,3:1", f"Elk,Ox,{cell}")


def test_period_scores_follow_the_final_score(parse_lines):
    assert format_scorelines(parse_lines("home,away,score", "Ox,Elk,3-2 (1-0 1-1 1-1)").schedule) == ["Ox 3-2 Elk"]


@pytest.mark.parametrize(
    "lines",
    [
        ["home,away,score", "Ox,Elk,7-0 forfeit claimed"],
        ["home,away,home score,away score", "Ox,Elk,7,0 forfeit claimed"],
    ],
)
def test_alias_applies_to_a_remark_in_a_score_cell(parse_lines, lines):
    with pytest.raises(an.MatchupsError, match="forfeit claimed=Forfeit"):
        parse_lines(*lines)
    assert parse_lines(*lines, aliases={"forfeit claimed": "Forfeit"}).schedule.forfeit[0] == "home"


def test_unknown_round_among_weeks_requires_a_stage(parse_lines):
    lines = ["week,home,away,score", "1,Ox,Elk,2-1", "2,Elk,Ox,3-1", "Endspiel,Ox,Elk,0-1"]
    with pytest.raises(an.MatchupsError, match="row 4: 'Endspiel' in column 'week'"):
        parse_lines(*lines)
    assert parse_lines(*lines, stages={"Endspiel": "postseason"}).schedule["round"][2] == "Endspiel"


def test_division_of_the_host_is_not_a_second_team(parse_lines):
    lines = ["division,home,away,score", "East,Ox,Elk,2-1", "East,Elk,Yak,3-1", "West,Yak,Ox,0-1"]
    with pytest.raises(an.MatchupsError, match="home_division=division"):
        parse_lines(*lines)
    games = parse_lines(*lines, columns={"home_division": "division"}).schedule
    assert games.away_division.tolist() == ["East", "West", "East"]
    assert len(list_teams(parse_lines(*lines, columns={"division": "division"}).schedule)) == 5
    assert "home_division" not in parse_lines(*lines, columns={"division": None}).schedule


def test_unreported_score_leaves_later_fixtures(parse_lines):
    lines = ["2026-12-13,Otters,Kites,,,", FIRST_GAME, "2026-12-27,Foxes,Kites,,,", "2027-01-10,Kites,Otters,,,"]
    result = parse_lines(HEADER, *lines)
    assert select_fixtures(result.schedule).date.dt.day.tolist() == [27, 10]
    assert result.changes[["row", "reason"]].to_numpy().tolist() == [[2, "having no score"]]


def test_blank_conditional_game_is_marked(parse_lines):
    lines = ["2026-12-27,Otters,Foxes,1,2,If necessary", "2027-01-10,Foxes,Otters,,,Game 3 (if needed)"]
    assert parse_lines(HEADER, FIRST_GAME, *lines).schedule.if_necessary.tolist() == [False, False, True]


@pytest.mark.parametrize("result_columns", [[], ["score"], ["home score", "away score"]])
def test_file_of_fixtures_gives_a_schedule_and_no_games(result_columns):
    rows = pd.DataFrame(
        {"date": ["2027-01-10", "2027-01-17"], "time": "7 pm", "field": "Mill", "home": "Ox", "away": "Elk"}
    )
    rows = rows.assign(**dict.fromkeys(result_columns))
    schedule = an.read_schedule(rows)
    assert select_fixtures(schedule)[["time", "park"]].to_numpy().tolist() == [["7 pm", "Mill"]] * 2
    with pytest.raises(an.MatchupsError, match="only fixtures"):
        an.read_games(rows)


def test_unrecognized_scores_are_not_read_as_fixtures(parse_lines):
    with pytest.raises(an.MatchupsError, match="--column home_score=NAME"):
        parse_lines("date,home,away,x,y", "2024-04-06,Ox,Elk,2,1")
    with pytest.raises(an.MatchupsError, match="agree with every winner"):
        parse_lines("home,away,home tally,away tally,winner", "Ox,Elk,2,1,Ox", "Elk,Ox,0,1,Ox", "Elk,Ox,4,1,Elk")


def test_two_date_columns_that_differ_by_a_day_are_rejected(parse_lines):
    with pytest.raises(an.MatchupsError, match="could both be date"):
        parse_lines("date,game date,home,away,score", "2024-01-06,2024-01-05,Ox,Elk,2-1")


@pytest.mark.parametrize(("index", "date"), [(9, "2026-01-03"), (3, "2025-11-22"), (0, "2025-11-01")])
def test_mistyped_year_is_rejected(parse_lines, index, date):
    dates = list(pd.date_range("2026-11-01", periods=10, freq="7D").strftime("%Y-%m-%d"))
    dates[index] = date
    with pytest.raises(an.MatchupsError, match=f"row {index + 2}: '{date}' in column 'date' is about a year"):
        parse_lines("date,home,away,score", *(f"{day},Ox,Elk,1-2" for day in dates))


def test_first_game_of_a_new_season_is_accepted(parse_lines):
    dates = [*pd.date_range("2025-04-05", periods=10, freq="7D"), pd.Timestamp("2026-04-04")]
    result = parse_lines("date,home,away,score", *(f"{day:%Y-%m-%d},Ox,Elk,1-2" for day in dates))
    assert result.seasons().games.tolist() == [10, 1]


def test_cached_result_depends_on_today(parse_lines, monkeypatch):
    lines = [HEADER, FIRST_GAME, "2026-12-27,Foxes,Otters,,,"]
    assert len(parse_lines(*lines).schedule) == 2
    monkeypatch.setenv("MATCHUPS_TODAY", "2027-03-01")
    assert len(parse_lines(*lines).schedule) == 1


def test_wide_table_raises_no_warning():
    rows = pd.DataFrame({"home": ["Ox"], "away": "Elk", "score": "2-1"} | {f"stat{n}x": n for n in range(120)})
    with warnings.catch_warnings(action="error"):
        games = an.read_games(rows.rename_axis("key"))
        assert an.read_games(games).stat119x[0] == 119


def test_full_width_letters_are_the_same_team(parse_lines):
    full_width = "\uff2f\uff58"
    games = parse_lines("home,away,score", f"{full_width},Elk,2-1", "Ox,Elk,1-3", "Elk,Ox,1-3").schedule
    assert list(list_teams(games)) == ["Elk", "Ox"]
