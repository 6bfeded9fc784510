"""Each small file in cases/ stands for a kind of fault in reading, and has one right answer."""

import numpy as np
import pandas as pd
import pytest

import analysis as an
from analysis.games.filters import select_played
from analysis.games.leagues import get_game_length
from analysis.games.results import get_home_results, get_winners
from analysis.games.sides import list_teams, stack_column
from analysis.results_file import reader
from tests.results_file.helpers import format_scorelines
from tests.support.environment import ROOT

CASES = ROOT / "tests/cases"


def read_case(name, **options):
    return an.read_games(CASES / f"{name}.csv", **options)


def parse_case(name, **options):
    return reader.parse_results(CASES / f"{name}.csv", **options)


@pytest.mark.parametrize(
    ("name", "game_count", "team_count", "tie_count"),
    [
        ("resumed_twice", 4, 3, 0),
        ("own_game_numbers", 2, 3, 0),
        ("listed_by_both", 3, 3, 0),
        ("unfinished", 3, 3, 0),
        ("mascots", 4, 4, 0),
        ("at_sign_in_home", 4, 3, 0),
        ("goal_columns", 3, 3, 1),
        ("half_season", 56, 8, 5),
        ("time_in_score_cell", 3, 3, 0),
        ("letter_case", 4, 3, 0),
        ("bye", 3, 3, 0),
        ("one_name_two_divisions", 6, 6, 0),
        ("hosts_swap_in_doubleheader", 4, 3, 0),
        ("placeholders", 3, 3, 0),
        ("status_post", 3, 3, 0),
    ],
)
@pytest.mark.parametrize("keep_repeats", [False, True])
def test_games_are_counted_once(name, game_count, team_count, tie_count, keep_repeats):
    schedule = read_case(name, keep_repeats=keep_repeats)
    assert (len(schedule), len(list_teams(schedule))) == (game_count, team_count)
    assert (get_home_results(schedule) == 0).sum() == tie_count


def test_resumed_game_is_completed_on_its_last_date():
    game = read_case("resumed_twice").iloc[0]
    assert (game.date, game.completed) == (pd.Timestamp("2024-05-01"), pd.Timestamp("2024-05-02"))


@pytest.mark.parametrize("with_status", [False, True])
@pytest.mark.parametrize("years_old", [1, 12])
def test_half_played_season_keeps_fixtures_in_later_years(with_status, years_old):
    rows = pd.read_csv(CASES / "half_season.csv", parse_dates=["Date"])
    rows["Date"] -= pd.Timedelta(weeks=52 * years_old)
    if with_status:
        rows["Status"] = rows["Home Runs"].notna().map({True: "Final", False: "Scheduled"})
    schedule = an.read_schedule(rows)
    games = select_played(schedule)
    assert (len(games), len(schedule) - len(games), games.forfeit.count(), schedule.season.nunique()) == (56, 56, 1, 1)
    assert get_game_length(games) == 7
    records = an.standings(games)[["wins", "losses", "ties"]]
    assert records.loc[["Eastfield Athletics", "Northgate Herons"]].to_numpy().tolist() == [[6, 6, 2], [6, 7, 1]]


def test_describe_lists_columns_seasons_and_counts():
    text = " ".join(reader.parse_results(CASES / "mascots.csv").describe().split())
    for line in ("home home_display_name", "not used home_location", "2024: 2024-01-06 to 2024-01-16", "left out 1"):
        assert line in text


def test_duplicate_starter_names_are_split_by_team():
    starts = stack_column(read_case("namesakes"), "starter").value_counts()
    assert starts.filter(like="Smith").to_dict() == {"J. Smith (T00)": 40, "J. Smith (T01)": 40}


def test_prefixed_headers_give_dates_seasons_and_stages():
    games = read_case("unseen_dates")
    assert games.date.notna().all()
    assert (games.season.nunique(), (games.stage == "postseason").sum()) == (2, 1)


def test_starters_and_parks_are_read():
    first = read_case("starters_dropped").iloc[0]
    assert (first.home_starter, first.away_starter, first.park) == ("Ada Reed", "Bo Marsh", "Mill Park")


def test_venue_column_is_not_the_park():
    games = read_case("neutral_beside_stadium")
    assert (games.neutral.tolist(), games.park[1]) == ([False, True, False], "County Ground")


@pytest.mark.parametrize("columns", [{}, {"at": "WLoc"}])
def test_winner_location_orients_the_sides(columns):
    games = read_case("winner_location", columns=columns)
    assert games.neutral.sum() == 1
    assert format_scorelines(games[~games.neutral]) == ["Otters 70-61 Herons", "Herons 60-66 Foxes"]


def test_stage_labels_are_classified():
    assert read_case("stage_codes").stage.tolist() == ["regular", "regular", "postseason", "postseason"]


def test_unknown_stage_codes_require_the_stages_option():
    with pytest.raises(an.MatchupsError, match="'game_kind_id' has the codes 1, 4, 5"):
        read_case("coded_stage")
    games = read_case("coded_stage", stages={4: "exhibition", "5": "exhibition"})
    assert format_scorelines(games) == ["Otters 5-3 Herons", "Otters 2-4 Herons"]


@pytest.mark.parametrize(
    ("file", "seasons"),
    [
        ("winter_break.csv", {2023: 72}),
        ("winter_by_month.xlsx", {2023: 240}),
        ("all_year.csv", {2023: 12, 2024: 12}),
        ("season_past_new_year.csv", {2019: 9, 2020: 9, 2021: 8, 2022: 9}),
    ],
)
def test_seasons_are_inferred_from_dates(file, seasons):
    assert an.read_games(CASES / file).season.value_counts().to_dict() == seasons


def test_scoreline_is_split():
    assert format_scorelines(read_case("one_cell_score")) == [
        "Otters 5-3 Herons",
        "Herons 2-2 Foxes",
        "Foxes 1-4 Otters",
    ]


def test_winners_are_read_without_scores():
    games = read_case("wins_only")
    assert games.home_score.isna().all()
    assert games.neutral.all()
    assert get_winners(games).tolist() == ["Otters", "Herons", "Otters"]


def test_two_rows_are_paired_into_one_game():
    games = read_case("two_rows_a_game")
    assert format_scorelines(games) == ["Otters 5-3 Herons", "Herons 2-4 Foxes"]
    assert (games.neutral.any(), games.away_starter.tolist()) == (False, ["Marsh", "Holt"])


def test_forfeit_with_level_scores_uses_the_winner_column():
    games = read_case("forfeit_at_a_tie")
    assert (len(games), get_winners(games[games.forfeit.notna()]).tolist()) == (3, ["Herons"])


@pytest.mark.parametrize("columns", [{}, {"home": "Otters", "away": "Herons", "home_score": "5", "away_score": "3"}])
def test_missing_header_is_reported(columns):
    with pytest.raises(an.MatchupsError, match="Add a header row"):
        read_case("no_header", columns=columns)


def test_compass_names_are_not_reported_as_typos():
    assert reader.parse_results(CASES / "compass_names.csv").notes == []


def build_two_games(**cells):
    rows = pd.DataFrame({"date": ["2026-05-02", "2026-05-09"], "home": ["Otters", "Hawks"], "away": "Bears"})
    first = {"status": "Final", "notes": "", "score": "7-3"}
    scores = {} if "score" in cells else {"home score": [7, 2], "away score": [3, 1]}
    return rows.assign(**scores, **{name: [first[name], cell] for name, cell in cells.items()})


@pytest.mark.parametrize(
    ("column", "cell", "is_counted"),
    [
        ("status", "Result pending", False),
        ("status", "After 3 innings", False),
        ("status", "Played 3 innings - suspended", False),
        ("status", "After extra time", True),
        ("notes", "Suspended in the 3rd; to be completed June 6", False),
        ("notes", "Game suspended in the 3rd", False),
        ("notes", "Rained out after 2 innings", False),
        ("notes", "Suspended in the 3rd, resumed June 6", True),
        ("notes", "Make-up of the game rained out on Monday", True),
        ("score", "2-1 (suspended)", False),
        ("score", "19:30", False),
    ],
)
def test_unfinished_games_are_left_out(column, cell, is_counted):
    assert len(an.read_games(build_two_games(**{column: cell}))) == 1 + is_counted


def test_forfeit_is_never_awarded_to_the_forfeiting_team():
    assert an.read_games(build_two_games(notes="Bears forfeited")).forfeit.iloc[1] == "home"
    with pytest.raises(an.MatchupsError, match="the winner forfeited"):
        an.read_games(build_two_games(notes="Hawks forfeit (ineligible player)"))


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("letter_case", "home", ["Otters", "Herons", "Foxes", "Herons"]),
        ("one_name_two_divisions", "away_division", ["Under 12", "Under 16"] * 3),
        ("forfeit_wordings", "forfeit", [None, "home", "away", "away", None]),
        ("not_forfeits", "forfeit", [None] * 3),
        ("make_up_games", "home_score", [5, 2, None, None, None]),
        ("shoot_out", "shootout_winner", ["away", None, "away"]),
        ("shoot_out", "away_score", [1, 0, 0]),
        ("overtime_mark", "overtime", [True, False, True]),
        ("playoffs_in_week_column", "stage", ["regular"] * 6 + ["postseason"] * 4),
        ("playoffs_in_week_column", "round", [None] * 6 + ["Semi-final", "Semi-final", "3rd place", "Final"]),
        ("attendance_thousands", "attendance", [1200, 430, 2050]),
        ("result_as_number", "winner", ["home", "tie", "away", "home", "away"]),
        ("time_in_score_cell", "time", [None, None, None, "11:00 AM", "2:30 PM"]),
        ("placeholders", "home_score", [5, 2, 1, None]),
    ],
)
def test_column_has_expected_values(name, column, expected):
    assert [None if pd.isna(value) else value for value in parse_case(name).schedule[column]] == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("scores_called_result", ["Otters 2-1 Herons", "Herons 4-1 Foxes", "Foxes 0-2 Otters"]),
        ("names_in_score_cell", ["Otters 17-14 Herons", "Herons 3-28 Foxes", "Foxes 21-20 Otters"]),
        ("overtime_mark", ["Otters 5-4 Herons", "Herons 3-1 Foxes", "Foxes 7-8 Otters"]),
    ],
)
def test_scores_are_read(name, expected):
    assert format_scorelines(read_case(name)) == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("utc_beside_local_date", ["01-05", "01-06", "01-12"]),
        ("date_once_a_day", ["04-06", "04-06", "04-13", "04-13"]),
    ],
)
def test_dates_are_read(name, expected):
    assert read_case(name).date.dt.strftime("%m-%d").tolist() == expected


def test_hosts_may_swap_in_a_doubleheader():
    np.testing.assert_array_equal(get_home_results(read_case("hosts_swap_in_doubleheader")), [1, -1, 1, -1])


def test_each_team_has_its_division():
    schedule = parse_case("two_divisions").schedule
    teams = stack_column(schedule).groupby(stack_column(schedule, "division")).nunique()
    assert teams.to_dict() == {"East": 4, "West": 4}


def test_numeric_status_requires_an_alias():
    with pytest.raises(an.MatchupsError, match=r"row 2: '2' in column 'game_state'.*--alias \"2=Final\""):
        read_case("numeric_status")
    assert len(read_case("numeric_status", aliases={2: "Final"})) == 3
    assert len(read_case("numeric_status", columns={"status": None})) == 4


def test_unknown_venue_requires_an_alias():
    with pytest.raises(an.MatchupsError, match=r"row 4: 'Semi-Home' in column 'location'.*--alias"):
        read_case("semi_home")
    assert read_case("semi_home", aliases={"Semi-Home": "home"}).neutral.sum() == 1


def test_one_id_with_two_pairs_of_teams_requires_aliases():
    with pytest.raises(an.MatchupsError, match=r"row 3: '101' in column 'game_id'.*--alias"):
        read_case("one_id_two_spellings")
    aliases = {"Heron Bay (Ore.)": "Heron Bay", "Otter Creek College": "Otter Creek", "Fox Hill Tech": "Fox Hill"}
    games = read_case("one_id_two_spellings", aliases=aliases)
    assert (len(games), len(list_teams(games))) == (3, 3)


def test_header_in_another_language_requires_the_columns_option():
    with pytest.raises(an.MatchupsError, match="--column home=NAME"):
        read_case("korean_header")
    columns = {"date": "날짜", "home": "홈팀", "away": "원정팀", "home_score": "홈점수", "away_score": "원정점수"}
    assert read_case("korean_header", columns=columns).date.tolist() == list(
        pd.date_range("2026-11-01", periods=3, freq="7D")
    )


def test_score_turned_into_a_date_is_reported():
    with pytest.raises(an.MatchupsError, match=r"row 2: '03-May' in column 'score' is a date: a spreadsheet"):
        read_case("scores_turned_to_dates")
