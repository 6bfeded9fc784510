"""A league's table and its champions, on games with known answers."""

import numpy as np
import pandas as pd
import pytest

import analysis as an
from analysis.games.playoffs import drop_unneeded_games
from analysis.games.schema import validate_games
from tests.support.environment import ROOT

CASES = ROOT / "tests/cases"


def build_games(text, **columns):
    """Return a game a day from "AB 2-1, BC", in which BC is a fixture and "BC?" is played only if necessary."""
    rows = []
    for item in text.split(", "):
        scores = map(int, item[3:].split("-")) if " " in item else [None, None]
        rows.append([item[0], item[1], *scores, item.endswith("?")])
    games = pd.DataFrame(rows, columns=["home", "away", "home_score", "away_score", "if_necessary"])
    return validate_games(games.assign(date=pd.date_range("2024-05-01", periods=len(games)), **columns))


def test_shootout_counts_as_win_but_models_see_level_scores():
    games = an.read_games(CASES / "shoot_out.csv")
    assert an.standings(games).wins.to_dict() == {"Foxes": 0, "Herons": 2, "Otters": 1}
    assert len(an.decided(games)) == 1
    table = an.build_league_table(games, "2,1,0,1").set_index("team")
    assert table.points.to_dict() == {"Herons": 4, "Otters": 3, "Foxes": 1} and table.scored.sum() == 4


def test_double_forfeit_is_two_losses():
    games = build_games("AB, AB", forfeit="tie", double_forfeit=[True, False])
    assert an.standings(games)[["wins", "losses", "ties"]].to_numpy().tolist() == [[0, 1, 1]] * 2


@pytest.mark.parametrize(
    ("tiebreaks", "expected"),
    [("difference", "ABDC"), ("head_to_head", "BADC"), ("scored", "BADC"), ("allowed", "ABDC")],
)
def test_tiebreak_orders_level_teams(tiebreaks, expected):
    games = build_games("BA 1-0, AC 5-0, BC 9-8, AD 1-0, DB 1-0")
    assert "".join(an.build_league_table(games, [3, 1, 0], tiebreaks).team) == expected


def test_circular_head_to_head_falls_to_next_tiebreak():
    games = build_games("AB 1-0, BC 5-0, CA 2-0")
    assert an.build_league_table(games, tiebreaks="head_to_head").position.tolist() == [1, 1, 1]
    assert "".join(an.build_league_table(games, tiebreaks="head_to_head,difference").team) == "BAC"


def test_divisions_that_meet_are_ordered_separately_on_all_games():
    games = build_games("AC 1-0, BD 0-1, AD 1-0", home_division="East", away_division="West")
    rows = an.build_league_table(games)[["division", "position", "team", "games_behind"]].to_numpy().tolist()
    assert rows == [["East", 1, "A", 0], ["East", 2, "B", 1.5], ["West", 1, "D", 0], ["West", 2, "C", 0.5]]


@pytest.mark.parametrize("seed", range(3))
def test_table_matches_standings_in_any_row_order(seed):
    schedule = an.read_schedule(CASES / "half_season.csv")
    shuffled = schedule.sample(frac=1, random_state=seed).set_axis(["same"] * len(schedule))
    table = an.build_league_table(shuffled, [1, 0.5, 0], ["head_to_head", "wins"])
    pd.testing.assert_frame_equal(table, an.build_league_table(schedule, [1, 0.5, 0], ["head_to_head", "wins"]))
    expected = an.standings(schedule).loc[table.team].reset_index()
    expected = expected.rename(columns={"runs_for": "scored", "runs_against": "allowed"})
    columns = ["wins", "losses", "ties", "scored", "allowed"]
    pd.testing.assert_frame_equal(table[columns], expected[columns])
    assert np.allclose(table.points, expected.pct * table.played)


def test_table_rejects_several_seasons(league):
    with pytest.raises(an.MatchupsError, match="one regular season, got 4"):
        an.build_league_table(league.games)


@pytest.mark.parametrize(
    ("text", "champion", "fixture_count"),
    [
        ("AB 2-1, CD 2-1", None, 0),
        ("AB 2-1, CD 2-1, AC", None, 1),
        ("AB 2-1, CD 2-1, AC 0-1, BD 3-0", "C", 0),
        ("AB 2-1, BA 0-1, AB?", "A", 0),
        ("AB 2-1, BA 1-0, AB?", None, 1),
        ("AB 2-1, BA, AB?", None, 2),
        # Two legs, decided on aggregate.
        ("AB 3-0, BA 1-0", "A", 0),
        # Double elimination, in which B must beat A twice.
        ("AB 1-0, BC 1-0, AB 1-0, AB?", "A", 0),
        ("AB 1-0, BC 1-0, AB 0-1, AB?", None, 1),
        ("AB 1-0, BC 1-0, AB 0-9, AB 1-0", "A", 0),
    ],
)
def test_champion_and_unneeded_games(text, champion, fixture_count):
    games = drop_unneeded_games(build_games(text, stage="postseason"))
    assert len(an.fixtures(games)) == fixture_count
    reversed_games = games[::-1].set_axis([0] * len(games))
    assert an.find_champions(reversed_games).team.tolist() == ([champion] if champion else [])


def test_round_robin_decides_no_title(league):
    assert an.find_champions(league.games).empty


def test_semi_final_decides_no_title():
    assert an.find_champions(build_games("AB 2-1", stage="postseason", round="Semi-final")).empty


def test_divisions_with_separate_playoffs_have_separate_champions():
    divisions = ["East", "West"]
    games = build_games("AB 2-1, CD 0-1", stage="postseason", home_division=divisions, away_division=divisions)
    assert an.find_champions(games)[["division", "team"]].to_numpy().tolist() == [["East", "A"], ["West", "D"]]
