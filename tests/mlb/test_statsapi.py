import gzip
import json
import time

import pandas as pd
import pytest

import analysis as an
from analysis.games import clubs
from analysis.mlb import download, linking, loading, retrosheet_files, statsapi
from analysis.mlb import store as download_store
from tests.support import fake_api, fake_league
from tests.support.environment import REAL_MIRROR, require_path
from tests.support.fake_league import listing, reply

YEAR = 1998
DAY, NEXT = f"{YEAR}-04-01", f"{YEAR}-04-09"
ONE_GAME = reply(listing(1, DAY, "NYY", "BOS", (3, 2)))
FAILURES = [500, 406, 404, b"", b"{}", b'{"dates": []}', b"<html>", ONE_GAME[:50], lambda _: time.sleep(0.7)]


@pytest.fixture(autouse=True)
def disable_retries(monkeypatch):
    monkeypatch.setattr(download, "RETRIES", download.RETRIES.new(total=0))
    download.warn_once.cache_clear()


def count_schedule_requests(server):
    return sum("schedule" in path for path in server.asked)


def test_schedule_handles_each_game_state(server):
    server.replies["statsapi"] = reply(
        listing(1, DAY, "NYY", "BOS", state="D"),
        listing(1, NEXT, "NYY", "BOS", (3, 2)),
        listing(2, DAY, "LAD", "SFG", (5, 4), resumeGameDate=NEXT),
        listing(2, DAY, "LAD", "SFG", (5, 4), resumedFrom=DAY, listed=NEXT),
        listing(3, DAY, "CHC", "STL", (1, 0), state="I"),
        listing(4, DAY, "SEA", "TEX", state="C"),
        listing(5, DAY, "SEA", "TEX", (1, 0), gameType="S"),
        listing(6, DAY, 940, 843, (1, 0), gameType="D"),
        listing(7, DAY, "MIA", "ATL", (2, 2), state="U"),
    )
    games = loading.load_schedule(YEAR).set_index("game_id")
    assert games.home_score.fillna(-1).to_dict() == {"1": 3, "2": 5, "3": -1, "7": -1}
    assert (games.date["1"], games.date["2"], games.completed["2"]) == tuple(map(pd.Timestamp, (NEXT, DAY, NEXT)))


@pytest.mark.parametrize("state", ["Q", "R"])
def test_forfeit_counts_for_the_side_that_was_awarded_it(server, state):
    awarded = listing(1, DAY, "NYY", "BOS", (5, 1), state=state)
    awarded["teams"]["away"]["isWinner"] = True
    server.replies["schedule"] = reply(awarded, listing(2, NEXT, "NYY", "BOS", (9, 0), state=state))
    assert an.load_games(YEAR).forfeit.tolist() == ["away", "home"]


def test_conditions_are_kept_where_they_are_known(server):
    known = {"dayNight": "day", "weather": {"temp": "58"}, "gameInfo": {"attendance": 41_000}}
    server.replies["schedule"] = reply(
        listing(1, DAY, "NYY", "BOS", (3, 2), **known), listing(2, NEXT, "NYY", "BOS", (3, 2), weather={"temp": "0"})
    )
    conditions = an.load_games(YEAR)[["day_night", "temperature", "attendance"]]
    assert conditions.loc[0].tolist() == ["day", 58, 41_000]
    assert conditions.loc[1].isna().all()


@pytest.mark.parametrize("failure", FAILURES)
def test_failure_leaves_the_last_good_schedule_in_use_with_its_date(server, monkeypatch, caplog, failure):
    monkeypatch.setenv("MATCHUPS_TODAY", "1998-04-10")
    server.replies["schedule"] = ONE_GAME
    an.load_games(YEAR)
    monkeypatch.setenv("MATCHUPS_TODAY", "1998-04-11")
    server.replies["schedule"] = failure
    assert len(an.load_games(YEAR)) == len(an.load_games(YEAR)) == 1
    assert str(loading.get_fetch_date(YEAR)) == "1998-04-10"
    assert caplog.text.count("1998.json as it was on 1998-04-10") == 1
    assert count_schedule_requests(server) == 2
    monkeypatch.setenv("MATCHUPS_TODAY", "1998-04-12")
    server.replies["schedule"] = reply(listing(1, DAY, "NYY", "BOS", (3, 2)), listing(2, NEXT, "NYY", "BOS", (0, 2)))
    assert len(an.load_games(YEAR)) == 2


@pytest.mark.parametrize("failure", FAILURES)
def test_latest_season_falls_back_unless_current_is_required(server, tmp_path, monkeypatch, caplog, failure):
    fake_league.write(tmp_path, fake_league.tables())
    monkeypatch.setenv("MATCHUPS_TODAY", NEXT)
    server.replies = {
        "schedule": failure,
        "1997csvs": (tmp_path / "retrosheet" / retrosheet_files.get_bundle_name(1997)).read_bytes(),
    }
    assert loading.find_latest_season() == loading.find_latest_season() == 1997
    with pytest.raises(an.MatchupsError, match="1998 season"):
        loading.find_latest_season(require_current=True)
    assert "Using 1997, the newest season available" in caplog.text
    assert count_schedule_requests(server) == 1
    with pytest.raises(an.MatchupsError, match="Stats API gave the 1998 season"):
        an.load_games(YEAR)


def test_latest_season_falls_back_to_stored_season_offline(server, tmp_path, monkeypatch):
    fake_league.write(tmp_path, fake_league.tables())
    monkeypatch.setenv("MATCHUPS_TODAY", NEXT)
    server.replies["1995csvs"] = (tmp_path / "retrosheet" / retrosheet_files.get_bundle_name(1995)).read_bytes()
    stored = loading.locate_season(1995)
    server.shutdown()
    server.server_close()
    assert loading.find_latest_season() == 1995
    stored.unlink()
    with pytest.raises(an.MatchupsError, match=r"No source has any recent season.*could not be reached"):
        loading.find_latest_season()


def test_transient_failure_is_retried_after_retry_interval(server, monkeypatch):
    server.replies["schedule"] = 503
    with pytest.raises(an.MatchupsError, match="503"):
        an.load_games(YEAR)
    server.replies["schedule"] = ONE_GAME
    monkeypatch.setattr(download_store, "RETRY_INTERVAL", pd.Timedelta(0))
    assert len(an.load_games(YEAR)) == 1


def test_players_are_linked_by_birth_date_and_name():
    def build_people(*rows):
        return (
            pd.DataFrame(rows, columns=["id", "name", "born"])
            .astype({"born": "datetime64[s]"})
            .assign(throws="R")
            .set_index("id")
        )

    known = build_people(
        ("twin1", "Al Twin", "1990-12-17"),
        ("elder", "Max Same", "1990-08-25"),
        ("mike", "Mike Short", "1995-05-25"),
        ("jose", "Jose Tilde", "1992-09-17"),
        ("typo", "Ty Po", "1996-12-01"),
    )
    listed = build_people(
        (1, "Al Twin", "1990-12-17"),
        (2, "Bo Twin", "1990-12-17"),
        (3, "Max Same", "2002-08-25"),
        (4, "Michael Short", "1995-05-25"),
        (5, "José Tilde Jr.", "1992-09-17"),
        (6, "Someone Else", "1990-08-25"),
        (7, "Ty Po", "1996-12-10"),
    )
    assert linking.link_by_birth_date(listed, known) == {1: "twin1", 4: "mike", 5: "jose", 7: "typo"}


def test_shared_name_is_linked_only_by_its_club():
    known = pd.DataFrame(
        [
            ("a1", "Starter Uno", "NYY"),
            ("b1", "Starter Two", "CLE"),
            ("b2", "Starter Two", "ARI"),
            ("c1", "Starter Three", "SEA"),
        ],
        columns=["id", "name", "team"],
    ).assign(season=2025)
    new = pd.DataFrame(
        [
            (1, "Stárter Uno Jr.", "BOS"),
            (2, "Starter Two", "CLE"),
            (3, "Starter Two", "TEX"),
            (4, "Starter Three", "SDP"),
            (5, "Starter Three", "MIA"),
        ],
        columns=["id", "name", "team"],
    )
    assert linking.link_by_name(new, known) == {1: "a1", 2: "b1"}


def read_recording(samples, name):
    """Return a recorded response, filtered to SCHEDULE_FIELDS."""
    response = json.loads(gzip.decompress(next(samples.glob(f"statsapi/schedule_{name}*")).read_bytes()))
    return json.dumps(fake_api.filter_fields(response, statsapi.SCHEDULE_FIELDS.split(","))).encode()


def test_recorded_line_score_gives_innings_and_errors(samples, tmp_path):
    (file := tmp_path / "2026.json").write_bytes(read_recording(samples, "2026-04-20"))
    boston = statsapi.read_schedule(file).query("home == 'BOS'").iloc[0]
    errors = statsapi.read_sides(file).set_index("team").e
    assert (boston.innings_played, boston.home_innings, errors["BOS"], errors["DET"]) == (9, 8, 0, 1)


def test_spring_2022_is_retrosheets(server, samples):
    require_path(bundle := REAL_MIRROR / "retrosheet/downloads/2022/2022csvs.zip", "Retrosheet's 2022 season is")
    server.replies = {"statsapi": read_recording(samples, "2022"), "2022csvs": bundle.read_bytes()}
    columns = ["date", "completed", "home", "away", "number", "home_score", "away_score", "park"]
    api, records = (an.load_games(2022, source=source)[columns] for source in ("statsapi", "retrosheet"))
    assert len(api) == 856
    pd.testing.assert_frame_equal(
        *(games.sort_values(columns, ignore_index=True) for games in (api, records[records.date <= "2022-06-09"]))
    )


@pytest.mark.parametrize(
    ("name", "scheduled", "played", "starters"),
    [
        ("2021-07-13", 0, 0, 0), ("2024-07-02", 15, 8, 0), ("2024-08-13", 652, 6, 0), ("2025_preseason", 2_430, 0, 0),
        ("2025_team134", 162, 162, 0), ("2026-03-14", 0, 0, 0), ("2026-04-20", 10, 10, 10),
    ],
)  # fmt: skip
def test_other_recordings(server, samples, name, scheduled, played, starters):
    server.replies["statsapi"] = read_recording(samples, name)
    if not scheduled:
        with pytest.raises(an.MatchupsError, match="lists no games"):
            loading.load_schedule(name[:4])
        return
    games = loading.load_schedule(name[:4])
    assert (len(games), games.home_score.count(), games.home_starter.count()) == (scheduled, played, starters)


def test_starters_of_2026_are_linked_and_none_wrongly(real, samples):
    answers = pd.read_csv(samples / "statsapi/starters_2026.csv").rename(columns={"mlb_id": "id"})
    answers["team"] = answers.team_id.map({club.statsapi: code for code, club in clubs.CLUBS.items()})
    pitchers = linking.read_pitchers([retrosheet_files.fetch_bundle(season) for season in range(2022, 2026)])
    linked_ids = answers.id.map(linking.link_by_name(answers, pitchers))
    assert (linked_ids == answers.retrosheet_id)[linked_ids.notna()].all()
    assert linked_ids.count() >= 0.97 * answers.retrosheet_id.count()
