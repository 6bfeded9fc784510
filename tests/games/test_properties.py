"""The public calls on a game table, under changes of row order, index, missing values and width."""

import numpy as np
import pandas as pd
import pytest

import analysis as an
from analysis.games.schema import validate_games

GAME_COUNT = 80
INDEXES = {
    "reversed": np.arange(GAME_COUNT)[::-1],
    "duplicate": np.arange(GAME_COUNT) // 4,
    "string": [f"game {number}" for number in range(GAME_COUNT)],
}


@pytest.fixture(params=[(seed, index) for seed in range(2) for index in INDEXES], ids=str)
def games(request):
    """Unordered games, among them ties, fixtures, forfeits, neutral sites and missing dates."""
    seed, index = request.param
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame([rng.choice([*"ABCDE"], 2, replace=False) for _ in range(GAME_COUNT)], columns=["home", "away"])
    rows[["home_score", "away_score"]] = rng.integers(4, size=(GAME_COUNT, 2)).astype(float)
    rows.loc[rng.random(GAME_COUNT) < 0.1, ["home_score", "away_score"]] = np.nan
    rows["date"] = pd.Timestamp("2024-05-01") + pd.to_timedelta(rng.choice([*range(9), np.nan], GAME_COUNT), "D")
    rows["forfeit"] = rng.choice(np.array([None, "home", "away"]), GAME_COUNT, p=[0.9, 0.05, 0.05])
    rows["neutral"] = rng.random(GAME_COUNT) < 0.2
    rows[["home_travel", "away_travel"]] = rng.random((GAME_COUNT, 2))
    return rows.set_axis(INDEXES[index])


def test_validate_games_keeps_rows_and_is_idempotent(games):
    original = games.copy()
    validated = validate_games(games)
    pd.testing.assert_frame_equal(games, original)
    pd.testing.assert_frame_equal(validated[list(games)].astype(games.dtypes), games)
    pd.testing.assert_frame_equal(validate_games(validated), validated)
    pd.testing.assert_frame_equal(validate_games(games[::-1]), validated[::-1])


def test_standings_match_loop_over_games(games):
    expected = pd.DataFrame(0, index=[*"ABCDE"], columns=["wins", "losses", "ties", "runs_for"])
    for game in games.itertuples():
        margin = {"home": 1, "away": -1}.get(game.forfeit, game.home_score - game.away_score)
        if np.isnan(margin):
            continue
        for team, lead, runs in ((game.home, margin, game.home_score), (game.away, -margin, game.away_score)):
            expected.loc[team, "wins" if lead > 0 else "losses" if lead < 0 else "ties"] += 1
            expected.loc[team, "runs_for"] += int(runs) if pd.isna(game.forfeit) else 0
    actual = an.standings(games)
    assert actual[list(expected)].to_dict() == expected.to_dict()
    assert np.average(actual.pct, weights=actual.wins + actual.losses + actual.ties) == pytest.approx(0.5)


def test_stack_sides_pairs_each_side_with_its_opponent(games):
    sides = an.stack_sides(games)
    assert sides.team.tolist() == [*games.home, *games.away]
    assert sides.opponent.tolist() == [*games.away, *games.home]
    assert sides.opponent_travel.tolist() == [*games.away_travel, *games.home_travel]
    assert sides.at_home.tolist() == [*~games.neutral, *[0] * GAME_COUNT]
    np.testing.assert_array_equal(sides.runs, [*games.home_score, *games.away_score])


def test_filters_select_expected_rows(games):
    has_no_forfeit = games.forfeit.isna()
    is_decided = has_no_forfeit & ((games.home_score - games.away_score).abs() > 0)
    assert an.decided(games).home_travel.equals(games.home_travel[is_decided])
    assert an.fixtures(games).home_travel.equals(games.home_travel[has_no_forfeit & games.home_score.isna()])


@pytest.mark.filterwarnings("error")
def test_wide_table_emits_no_warning(season):
    wide = season.join(pd.DataFrame(np.zeros((len(season), 150))).add_prefix("extra"))
    for call in (validate_games, an.stack_sides, an.decided):
        assert "extra149" in call(wide).assign(added=1.0)
    assert an.standings(wide).equals(an.standings(season))


@pytest.mark.parametrize("call", [an.standings, an.stack_sides, an.decided, an.fit_pythagorean])
@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("home_score", -99, "Game 4 .* negative"),
        ("away_score", None, "only one team has a score"),
        ("home", "", "a team is missing"),
        ("stage", "final", "got 'final'"),
    ],
)
def test_edited_table_is_validated(season, call, column, value, message):
    edited = season.copy()
    edited.loc[3, column] = value
    with pytest.raises(an.MatchupsError, match=message):
        call(edited)


def test_fractional_season_is_rejected(season):
    with pytest.raises(an.MatchupsError, match=r"'season'.*got 2001\.5"):
        validate_games(season.assign(season=2001.5))


def test_time_of_day_is_dropped(season):
    evening = season.assign(date=(season.date + pd.Timedelta(hours=19)).astype("datetime64[s]"))
    assert validate_games(evening).date.equals(season.date)


def test_numeric_ids_match_across_integer_and_float_columns():
    games = validate_games({"home": [1, 2], "away": [2.0, 1.0], "home_starter": [7, None]})
    assert (games.away.tolist(), games.home_starter[0]) == (["2", "1"], "7")
