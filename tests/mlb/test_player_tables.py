"""The player tables, and the game table's rest days, throwing hands and lineups."""

import pandas as pd
import pytest

import analysis as an
from analysis.mlb import extra_columns, loading
from tests.support import fake_api, fake_league


def test_rest_days_do_not_depend_on_row_order_or_index():
    schedule = fake_league.games(
        ("A", "B", 1, 0),
        ("A", "B", 1, 0),
        ("C", "A", 1, 0),
        ("C", "A", 1, 0),
        ("B", "C", 1, 0),
        date=["2024-04-01", "2024-04-02", "2024-04-04", "2024-04-04", "2024-04-30"],
        number=[0, 0, 1, 2, 0],
    ).assign(expected_home=[5, 0, 5, 0, 5], expected_away=[5, 0, 1, 0, 5])
    for seed in range(5):
        shuffled = schedule.sample(frac=1, random_state=seed).set_axis(list("aabbc"))
        games = extra_columns.add_rest_days(shuffled)
        assert games.home_rest_days.tolist() == games.expected_home.tolist()
        assert games.away_rest_days.tolist() == games.expected_away.tolist()


def test_incomplete_lineup_is_missing(fake_mirror):
    members = {name: rows.copy() for name, rows in fake_league.tables().items()}
    members["teamstats"].loc[0, "start_l5"] = None
    fake_league.write(fake_mirror, members)
    games = an.load_games(1995)
    assert games.game_id[games.home_lineup.isna()].tolist() == [members["teamstats"].gid[0]]
    assert len(an.load_lineups(1995)) == 9 * (2 * len(games) - 1)


def test_both_sources_give_the_same_player_tables(fake_mirror, monkeypatch):
    def load_tables():
        tables = [load(1997, "all") for load in (an.load_batting, an.load_pitching, an.load_lineups)]
        tables = [table.drop(columns="game_id") for table in tables]
        return [table.sort_values(["date", "player"], ignore_index=True) for table in tables]

    expected_tables = load_tables()
    loading.locate_season(1997).unlink()
    with fake_api.serving(fake_mirror, 1997) as api:
        api.go_to("1998-01-15", monkeypatch)
        assert set(an.load_games(1997).source) == {"statsapi"}
        for table, expected in zip(load_tables(), expected_tables, strict=True):
            pd.testing.assert_frame_equal(table, expected)
        assert an.load_batting(1997).player.isin(an.load_players().player).all()


def test_opening_day_has_empty_player_tables(fake_mirror, monkeypatch):
    with fake_api.serving(fake_mirror, 1997) as api:
        api.go_to("1997-04-01", monkeypatch)
        for load in (an.load_batting, an.load_pitching, an.load_lineups):
            table = load(1997)
            assert table.empty
            assert list(table) == list(load(1996))


@pytest.mark.parametrize("load", [an.load_batting, an.load_pitching, an.load_lineups])
@pytest.mark.parametrize("name", ["stage", "source", "league"])
def test_invalid_argument_is_named(load, name):
    with pytest.raises(an.MatchupsError, match=f"{name}.*'other'"):
        load(2016, **{name: "other"})


def test_2016_totals_match_the_official_statistics(real):
    games, batting, pitching = an.load_games(2016), an.load_batting(2016), an.load_pitching(2016)
    assert batting.home_runs.sum() == pitching.home_runs.sum() == 5_610
    assert batting.runs.sum() == pitching.runs.sum() == (games.home_score + games.away_score).sum() == 21_744
    assert batting.strikeouts.sum() == pitching.strikeouts.sum() == 38_982
    assert pitching.started.sum() == 2 * len(games)
    trout = batting[batting.player == "troum001"]
    assert trout[["at_bats", "runs", "hits", "runs_batted_in", "walks"]].sum().tolist() == [549, 123, 173, 100, 116]
    kershaw = pitching[pitching.player == "kersc001"]
    assert kershaw[["started", "outs", "earned_runs", "strikeouts"]].sum().tolist() == [21, 447, 28, 172]
    sides = an.stack_sides(games)
    assert set(sides.starter_throws[sides.starter == "kersc001"]) == {"L"}
    assert sides[["rest_days", "starter_throws", "lineup"]].notna().all(axis=None)


def test_two_way_player_has_one_batting_row_per_game(real):
    ohtani = an.load_batting(2023).query("player == 'ohtas001'")
    assert (len(ohtani), ohtani.game_id.nunique(), ohtani.home_runs.sum()) == (135, 135, 44)
