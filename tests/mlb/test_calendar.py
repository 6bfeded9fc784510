"""Postponements, stale stores, retries, corrections, rosters and winter."""

import os
import sys

import pandas as pd
import pytest

import analysis as an
from analysis.mlb import download, fivethirtyeight, game_days, loading, retrosheet_files, statsapi
from tests.support import fake_api, fake_league
from tests.support.environment import REAL_MIRROR
from tests.support.fake_league import listing, reply

FIRST, SECOND, LAST = "1998-04-01", "1998-04-09", "1998-09-27"
PLAYED = listing(1, FIRST, "NYY", "BOS", (3, 2))


@pytest.fixture(autouse=True)
def reset_warnings():
    download.warn_once.cache_clear()


def test_day_includes_resumed_game_and_excludes_postponed_game(server):
    server.replies["schedule"] = reply(
        listing(1, SECOND, "NYY", "BOS", state="D"),
        listing(2, FIRST, "LAD", "SFG", (1, 0), resumeGameDate=SECOND),
        listing(2, FIRST, "LAD", "SFG", (1, 0), state="U", resumedFrom=f"{FIRST}T20:00:00Z", listed=SECOND),
        listing(3, LAST, "SEA", "TEX", gameDate=f"{LAST}T19:10:00Z", ifNecessary="Y"),
    )
    schedule = an.load_schedule(1998)
    assert game_days.select_games_on_date(schedule, SECOND).game_id.tolist() == ["2"]
    assert schedule.home_score.isna().all()
    games = schedule.set_index("game_id")
    assert (games.postponed["1"], games.date["1"]) == (True, pd.Timestamp("1998-09-28"))
    assert (games.if_necessary["3"], games.start_time["3"]) == (True, pd.Timestamp(f"{LAST} 19:10", tz="UTC"))


def test_copied_partial_season_is_stale_and_requested_again(server, monkeypatch):
    monkeypatch.setenv("MATCHUPS_TODAY", SECOND)
    server.replies["schedule"] = reply(PLAYED, listing(2, SECOND, "NYY", "BOS"))
    path = loading.locate_season(1998)
    monkeypatch.setenv("MATCHUPS_TODAY", "1999-01-15")
    os.utime(path, (pd.Timestamp("1999-01-15 12:00").to_pydatetime().timestamp(),) * 2)
    server.replies["schedule"] = 406
    assert loading.get_data_status(1998).messages == [
        "The 1998 data is out of date: it shows what was known on April 9, 1998.",
        "Box scores are missing or incomplete for 1 game of 1998, so players are rated without them.",
    ]
    monkeypatch.setenv("MATCHUPS_TODAY", "1999-01-16")
    server.replies["schedule"] = reply(PLAYED, listing(2, SECOND, "NYY", "BOS", (1, 0)))
    assert len(an.load_games(1998)) == 2


def test_schedule_without_stored_results_is_rejected(server, monkeypatch, caplog):
    for day, game in ((SECOND, PLAYED), (LAST, listing(1, FIRST, "NYY", "BOS"))):
        monkeypatch.setenv("MATCHUPS_TODAY", day)
        server.replies["schedule"] = reply(game)
        assert len(an.load_games(1998)) == 1
    assert "lacks 1 of the 1 stored results" in caplog.text


@pytest.mark.parametrize("length", [5_000, None])
def test_truncated_download_is_retried(server, length):
    def respond(handler):
        if len(server.asked) > 1:
            handler.send(b"12")
        elif length:
            handler.send(b"x", length)
        else:
            handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\nx")

    server.replies["file"] = respond
    assert download.download_content("statsapi", "file", int) == b"12"


@pytest.mark.parametrize(("retry_after", "expected_delays"), [(7, [7, 7]), (3_600, [])])
def test_http_429_wait_is_logged_and_bounded(server, monkeypatch, caplog, retry_after, expected_delays):
    delays = []
    monkeypatch.setattr(download.time, "sleep", delays.append)
    response = f"HTTP/1.0 429 Too Many Requests\r\nRetry-After: {retry_after}\r\n\r\n".encode()
    server.replies["file"] = lambda handler: handler.wfile.write(response)
    with pytest.raises(an.MatchupsError, match="HTTP 429"):
        download.download_content("statsapi", "file", int)
    assert delays == expected_delays
    assert caplog.text.count("Retrying in 7 s") == len(expected_delays)


def test_retrosheet_correction_is_fetched_after_update_interval(server, tmp_path, monkeypatch):
    def count_runs(day, response=None, home_runs=None):
        if home_runs:
            members = fake_league.tables()
            fake_league.write(tmp_path, members | {"gameinfo": members["gameinfo"].assign(hruns=home_runs)})
            response = (tmp_path / "retrosheet" / retrosheet_files.get_bundle_name(1996)).read_bytes()
        server.replies["1996"] = response
        monkeypatch.setenv("MATCHUPS_TODAY", day)
        return an.load_games(1996).home_score.max(), len(server.asked)

    assert count_runs("2020-01-01", home_runs=20) == (20, 1)
    assert count_runs("2020-01-20", home_runs=21) == (20, 1)
    assert count_runs("2020-03-01", 503) == count_runs("2020-03-01", 503) == (20, 2)
    assert count_runs("2020-03-02", 304) == count_runs("2020-03-20", 304) == (20, 3)
    assert count_runs("2020-06-01", home_runs=21) == (21, 4)


def test_truncated_fivethirtyeight_file_is_replaced(real, store):
    content = fivethirtyeight.fetch_forecasts().read_bytes()
    fivethirtyeight.fetch_forecasts().write_bytes(content[:100_000])
    assert fivethirtyeight.fetch_forecasts().read_bytes() == content


def test_irregular_season_lists_every_download_that_it_opens(fake_mirror, store, monkeypatch):
    opened = set()
    sys.addaudithook(lambda event, arguments: event == "open" and opened.add(str(arguments[0])))
    with fake_api.serving(fake_mirror, 1997, awkward=True) as api:
        api.go_to("1997-04-15", monkeypatch)
        listed = set(map(str, loading.fetch_season_files(1997)))
        opened.clear()
        today = game_days.select_games_on_date(an.load_schedule(1997), "1997-04-15")
        batters, rosters = an.load_batting(1997), loading.load_rosters(1997)
        assert loading.get_data_status(1997).messages == []
        assert {path for path in opened if path.startswith(str(store / "downloads"))} <= listed
        assert len(api.asked) < 60
        assert today.away_starter.isna().any()
        assert (today.date < today.completed).sum() == 1
        assert set(batters.player) <= set(rosters.player)
        assert loading.find_next_season() is None


def test_next_season_loads_in_winter_with_40_man_rosters(fake_mirror, monkeypatch):
    with fake_api.serving(fake_mirror, 1997, awkward=True) as api:
        api.go_to("1998-01-15", monkeypatch)
        schedule = an.load_schedule(1998)
        assert (len(schedule), schedule.home_score.count()) == (120, 0)
        assert loading.load_box_scores(1998).batting.empty
        assert loading.get_data_status(1998).messages == []
        assert loading.load_rosters(1998).player.isin(an.load_pitching(1997).player).sum() == 90
        assert sum("rosterType=40Man" in path for path in api.asked) == 30
        assert loading.load_rosters(1997).empty


def test_2026_sample_links_veterans_and_reports_missing_box_scores(real, samples, store, tmp_path, monkeypatch):
    (tmp_path / "retrosheet").symlink_to(REAL_MIRROR / "retrosheet")
    (tmp_path / "statsapi").symlink_to(samples / "season2026/statsapi")
    monkeypatch.setenv("MATCHUPS_MIRROR", str(tmp_path))
    monkeypatch.setenv("MATCHUPS_TODAY", "2026-08-22")
    assert (len(an.load_schedule(2026)), len(an.load_games(2026))) == (2_430, 1_934)
    players = {*an.load_batting(2026).player, *an.load_pitching(2026).player}
    assert {"walkj003", "gurrl001", "brieb001", "misnk001", "dejee001"} <= players
    assert not {"alfoe002", "britj002", "fernj003", "lombg001"} & players
    assert loading.get_data_status(2026).missing_box_score_count == 21


@pytest.mark.slow
def test_irregular_2025_season_from_july_to_winter(real, store, monkeypatch):
    with fake_api.serving(REAL_MIRROR, 2025, awkward=True) as api:
        api.go_to("2025-07-06", monkeypatch)
        loading.fetch_season_files(2025)
        print(f"{len(api.asked)} requests on the first day")
        assert len(api.asked) < 60
        schedule = an.load_schedule(2025)
        assert schedule.postponed.any()
        assert len(schedule) == 2_430
        rosters = loading.load_rosters(2025)
        assert rosters.groupby("team").size().tolist() == [26] * 30
        assert rosters.set_index("player").team["judga001"] == "NYY"

        api.go_to("2025-10-28", monkeypatch)
        assert loading.is_live(2025)
        series = statsapi.read_schedule(loading.locate_season(2025)).query("home_score.isna()")
        # The Dodgers led the World Series by two games to one.
        assert series.if_necessary.tolist() == [False, False, True, True]

        api.go_to("2025-12-01", monkeypatch)
        assert (loading.is_live(2025), loading.find_next_season()) == (False, 2026)
