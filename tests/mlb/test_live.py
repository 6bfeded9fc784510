"""A season under way: the Stats API's game logs, against Retrosheet's records of the same games."""

import gzip
import json
import re

import numpy as np
import pandas as pd
import pytest

import analysis as an
from analysis.games.filters import select_played
from analysis.mlb import box_scores, download, live, loading, player_logs, statsapi
from analysis.mlb import store as download_store
from tests.support import fake_api, fake_league
from tests.support.environment import REAL_MIRROR, create_cache_directory

OPENING, MIDDLE, NEXT, WINTER = "1997-04-01", "1997-04-10", "1997-04-11", "1998-01-15"


@pytest.fixture(autouse=True)
def disable_retries(monkeypatch):
    monkeypatch.setattr(download, "RETRIES", download.RETRIES.new(total=0))
    download.warn_once.cache_clear()


@pytest.fixture
def api(fake_mirror):
    """The simulated league, with 1997 under way."""
    with fake_api.serving(fake_mirror, 1997) as server:
        yield server


def list_request_kinds(api):
    """Return the last path component of each request, sorted."""
    return sorted(re.sub(r".*/|\?.*", "", path) for path in api.asked)


def sort_by_matchup(rows, schedule):
    """Return `rows` sorted, with date and home team instead of a source's game ids."""
    names = schedule.date.astype(str) + schedule.home + schedule.number.astype(str)
    rows = rows.assign(game_id=rows.game_id.map(names.set_axis(schedule.game_id)))
    return rows.sort_values(list(rows.columns), ignore_index=True)


def test_season_fetched_day_by_day_has_retrosheets_games_and_lines(api, monkeypatch):
    games, expected = an.load_schedule(1997), loading.load_box_scores(1997)
    loading.locate_season(1997).unlink()
    for as_of_date in (OPENING, MIDDLE, NEXT, "1997-04-20", WINTER):
        api.go_to(as_of_date, monkeypatch)
        schedule, actual = an.load_schedule(1997), loading.load_box_scores(1997)
        assert actual.missing == ()
        assert set(actual.batting.game_id) == set(schedule.game_id[schedule.completed < as_of_date])
    columns = games.columns.drop(["source", "park", "start_time"])
    pd.testing.assert_frame_equal(sort_by_matchup(schedule[columns], schedule), sort_by_matchup(games[columns], games))
    for name in ("batting", "pitching"):
        api_value, retrosheet_value = getattr(actual, name), getattr(expected, name)
        pd.testing.assert_frame_equal(sort_by_matchup(api_value, schedule), sort_by_matchup(retrosheet_value, games))
    columns = ["game_id", "team", "errors", *box_scores.ORDER]
    pd.testing.assert_frame_equal(
        sort_by_matchup(actual.teams[columns], schedule), sort_by_matchup(expected.teams[columns], games)
    )


def test_daily_requests_are_made_once_and_cover_only_new_games(api, monkeypatch):
    api.go_to(MIDDLE, monkeypatch)
    loading.fetch_season_files(1997)
    api.go_to(NEXT, monkeypatch)
    for _ in range(3):
        (
            an.load_games(1997),
            loading.load_box_scores(1997),
            loading.find_latest_season(),
            loading.is_live(1997),
            loading.refresh_schedule(1997),
        )
    # The simulated league has 210 players, and no 1993 or 1994 to look them up in.
    bundles = ["1993csvs.zip", "1994csvs.zip", "1997csvs.zip"]
    assert list_request_kinds(api) == [*bundles, "people", "people", "people", "players", "schedule"]
    assert all(f"startDate={MIDDLE},endDate={MIDDLE}" in path for path in api.asked if "personIds" in path)
    assert (loading.is_live(1997), str(loading.get_fetch_date(1997)), loading.get_fetch_date(1996)) == (
        True,
        NEXT,
        None,
    )


def test_final_season_is_not_requested_again_and_retrosheet_replaces_it(api, fake_mirror, monkeypatch):
    games = api.season.games
    winner = games.iloc[0].home
    wins = games.index[(games.home == winner) & (games.home_score > games.away_score)][:4]
    games.loc[wins, "round"] = "worldseries"
    api.go_to(WINTER, monkeypatch)
    loading.fetch_season_files(1997)
    api.go_to("1998-01-16", monkeypatch)
    for _ in range(3):
        assert set(an.load_games(1997).source) == {"statsapi"}
    assert list_request_kinds(api) == ["1993csvs.zip", "1994csvs.zip", "1997csvs.zip"]
    assert not loading.is_live(1997)
    monkeypatch.setenv("MATCHUPS_MIRROR", str(fake_mirror))
    assert set(an.load_games(1997).source) == {"retrosheet"}


def test_batting_orders_are_used_once_posted(api, monkeypatch):
    api.go_to(MIDDLE, monkeypatch)
    schedule = an.load_schedule(1997)
    todays = schedule.game_id[schedule.date == MIDDLE]
    assert not loading.load_box_scores(1997).teams.game_id.isin(todays).any()
    api.orders_posted = True
    monkeypatch.setattr(download_store, "RETRY_INTERVAL", pd.Timedelta(0))
    loading.refresh_schedule(1997)
    actual = loading.load_box_scores(1997)
    posted = actual.teams[actual.teams.game_id.isin(todays)]
    assert len(posted) == 10
    assert posted[box_scores.ORDER].isin(set(actual.batting.player)).all(axis=None)
    assert posted.plate_appearances.eq(0).all()


def test_real_starter_replaces_the_announced_one(api, monkeypatch):
    game = api.season.games.iloc[0]
    announced = game.home_starter[:3] + "rp0"
    api.season.sides[game.game_id, fake_api.TEAM_IDS[game.home_starter[:3]]]["start_f1"] = announced
    for as_of_date, starter in ((OPENING, announced), (MIDDLE, game.home_starter)):
        api.go_to(as_of_date, monkeypatch)
        first = an.load_schedule(1997).query("home == @game.home").iloc[0]
        assert first.home_starter_name == f"Player {starter}"
    assert first.home_starter == game.home_starter


@pytest.mark.slow
@pytest.mark.parametrize("refused", ["people", "players"])
def test_forecast_runs_without_logs_and_they_are_fetched_later(api, monkeypatch, caplog, refused):
    monkeypatch.setattr(loading, "list_history_seasons", lambda first, last: range(1995, last + 1))
    api.refused = {refused: 406}
    api.go_to(MIDDLE, monkeypatch)
    assert loading.load_box_scores("1996-1997").missing == (1997,)
    assert an.forecast_games(1997).win_probability.between(0.2, 0.8).all()
    assert "no player lines for 1997" in caplog.text
    assert list_request_kinds(api).count(refused) == 1
    api.refused = {}
    api.go_to(NEXT, monkeypatch)
    assert loading.load_box_scores(1997).missing == ()


def test_stale_logs_are_used_when_request_fails(api, monkeypatch, caplog):
    api.go_to(MIDDLE, monkeypatch)
    before = loading.load_box_scores(1997)
    api.refused = {"people": 503}
    api.go_to(NEXT, monkeypatch)
    after = loading.load_box_scores(1997)
    pd.testing.assert_frame_equal(after.batting, before.batting)
    assert after.missing == (1997,)
    assert f"1997-logs.csv as it was on {MIDDLE}" in caplog.text


def test_game_with_a_player_missing_is_requested_again(api, monkeypatch):
    complete_logs = api.season.logs
    api.season.logs = complete_logs.iloc[1:]
    api.go_to(MIDDLE, monkeypatch)
    assert loading.load_box_scores(1997).missing == (1997,)
    api.season.logs = complete_logs
    api.go_to(NEXT, monkeypatch)
    assert loading.load_box_scores(1997).missing == ()


def test_downloads_directory_serves_a_live_season_as_a_mirror(api, store, tmp_path, monkeypatch):
    api.go_to(MIDDLE, monkeypatch)
    digests = [loading.hash_records(file) for file in loading.fetch_season_files(1997)]
    monkeypatch.setenv("MATCHUPS_MIRROR", str(store / "downloads"))
    monkeypatch.setenv("MATCHUPS_CACHE", str(tmp_path / "classroom"))
    assert [loading.hash_records(file) for file in loading.fetch_season_files(1997)] == digests
    assert len(set(digests)) == len(digests) == 7


@pytest.mark.slow
@pytest.mark.parametrize("evidence", ["batters", "lineups"])
def test_no_forecast_changes_once_its_day_and_later_ones_are_played(api, monkeypatch, evidence):
    # Current rosters apply only until a day is played, so both forecasts use the inferred ones.
    monkeypatch.setattr("analysis.forecast.leagues._load_current_rosters", lambda year: None)
    """The suspended game of 5 April is in the logs on the 10th, though it ends on the 15th."""
    monkeypatch.setattr(loading, "list_history_seasons", lambda first, last: range(1995, last + 1))
    api.orders_posted = True
    probabilities = []
    for as_of_date in (MIDDLE, WINTER):
        api.go_to(as_of_date, monkeypatch)
        games = an.forecast_games(1997, evidence).set_index("game_id")
        probabilities.append(games.win_probability[games.date <= MIDDLE])
    assert len(probabilities[0]) == 50
    np.testing.assert_allclose(probabilities[0], probabilities[1][probabilities[0].index], atol=1e-6)
    assert fake_league.SUSPENDED < MIDDLE.replace("-", "") < fake_league.RESUMED


@pytest.mark.parametrize(("name", "player", "kind"), [("660271", "ohtas001", 1), ("502671", "goldp001", 0)])
def test_recorded_logs_are_retrosheets_lines(real, samples, name, player, kind):
    reply = json.loads(gzip.decompress(next(samples.glob(f"statsapi/people_{name}*")).read_bytes()))
    logs = player_logs.parse_response(
        json.dumps(fake_api.filter_fields(reply, player_logs.FIELDS.split(","))).encode(), 2025
    )
    actual = box_scores.build_line_tables(logs, logs, logs.reindex(columns=[*logs, "e", *box_scores.ORDER]))[kind]
    expected = box_scores.read_bundle(loading.locate_season(2025), 2025)[kind].query("player == @player")
    expected = expected[expected.game_id.isin(an.load_games(2025).game_id)]
    assert len(actual) >= 14
    # Both are in order of date, and each source has its own ids.
    pd.testing.assert_frame_equal(
        actual.drop(columns=["game_id", "player"]).reset_index(drop=True),
        expected.sort_values("game_id", key=lambda ids: ids.str[3:])
        .drop(columns=["game_id", "player"])
        .reset_index(drop=True),
    )
    listed = json.dumps(fake_api.filter_fields(reply, statsapi.PLAYER_FIELDS.split(","))).encode()
    links = live.linking.link_by_birth_date(statsapi.parse_players(listed), loading.load_box_scores(2025).people)
    assert links == {f"mlb{name}": player}


@pytest.mark.slow
def test_2025_from_the_api_is_forecast_as_from_retrosheet(real, tmp_path, monkeypatch):
    # Four seasons of history are enough to compare the sources, and save minutes.
    monkeypatch.setattr(loading, "list_history_seasons", lambda first, last: range(2021, last + 1))
    keys = ["date", "home", "number"]
    expected = an.forecast_games(2025, "batters").set_index(keys).win_probability
    monkeypatch.setenv("MATCHUPS_CACHE", str(create_cache_directory(tmp_path / "live")))
    with fake_api.serving(REAL_MIRROR, 2025) as api:
        api.go_to("2025-09-26", monkeypatch)
        loading.fetch_season_files("2021-2025")
        api.go_to("2025-09-27", monkeypatch)
        games = an.forecast_games(2025, "batters").query("date <= '2025-09-27'")
        requests = len(api.asked)
        links = live.link_players(live.fetch_files(2025))
        assert loading.load_box_scores(2025).missing == ()
    differences = games.set_index(keys).win_probability - expected
    rms_difference = np.sqrt((differences**2).mean())
    print(f"RMS difference {rms_difference:.4f} over {differences.count()} games; {requests} requests")
    assert differences.count() == len(games) > 2_400
    assert len(games) - len(select_played(games)) == 15
    assert rms_difference < 0.01
    assert requests < 60
    assert len(links) > 1_200
    assert all(api_value == f"mlb{api.season.ids[retrosheet_value]}" for api_value, retrosheet_value in links.items())
