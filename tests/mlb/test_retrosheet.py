import time
import zipfile

import pandas as pd
import pytest

import analysis as an
from analysis.games import clubs
from analysis.games.dates import get_current_season, parse_seasons
from analysis.games.results import get_home_results, get_margins
from analysis.games.sides import get_opposite, stack_column
from analysis.mlb import download, loading, retrosheet_files
from analysis.mlb import store as download_store
from tests.support import fake_league


@pytest.fixture(autouse=True)
def reset_warnings():
    download.warn_once.cache_clear()


@pytest.fixture
def bundle(tmp_path):
    fake_league.write(tmp_path, fake_league.tables())
    return (tmp_path / "retrosheet" / retrosheet_files.get_bundle_name(1996)).read_bytes()


def test_only_requested_season_is_downloaded_once(server, bundle):
    server.replies["1996csvs.zip"] = bundle
    assert (len(an.load_games(1996)), len(an.load_games([1996], "postseason"))) == (120, 24)
    assert server.asked == ["/retrosheet/downloads/1996/1996csvs.zip"]


def test_download_retries_http_503(server, bundle):
    server.replies["1996"] = lambda handler: handler.send(bundle) if len(server.asked) > 1 else handler.send_error(503)
    assert len(an.load_games(1996)) == 120


@pytest.mark.parametrize(
    ("reply", "pattern"),
    [
        (lambda handler: handler.send(b"PK" * 50, length=5_000), "truncated.*try again"),
        (b"<html>Down for repairs</html>", "not a valid zip.*Try again"),
        (404, "There is no http.*MATCHUPS_MIRROR"),
        (500, "500.*try again"),
        (lambda handler: time.sleep(0.7), "timed out.*try again"),
    ],
)
def test_failed_download_is_reported_and_stores_nothing(server, store, reply, pattern):
    server.replies["1996"] = reply
    with pytest.raises(an.MatchupsError, match=pattern):
        an.load_games(1996, source="retrosheet")
    assert not [file for file in (store / "downloads").rglob("*") if file.is_file()]


def test_download_reports_unreachable_server(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(an.MatchupsError, match=r"could not be reached.*MATCHUPS_MIRROR"):
        an.load_games(1996)


def test_failed_download_is_not_cached_for_required_file(server, bundle):
    server.replies["1996"] = 503
    with pytest.raises(an.MatchupsError, match="503"):
        an.load_games(1996)
    server.replies["1996"] = bundle
    assert len(an.load_games(1996)) == 120


def test_download_directory_creation_failure_is_reported(fake_mirror, store):
    (store / "downloads").write_text("a file in the way")
    with pytest.raises(an.MatchupsError, match=r"Cannot create the directory.*MATCHUPS_CACHE"):
        an.load_games(1996)


def test_people_are_fetched_again_when_a_new_season_brings_rookies(fake_mirror, store, caplog):
    assert "rookie" not in loading.load_box_scores(1996).people.index
    people = fake_mirror / "retrosheet/downloads/biodata.zip"
    with zipfile.ZipFile(people) as archive:
        text = archive.read("biofile0.csv").decode()
    with zipfile.ZipFile(fake_mirror / "retrosheet" / retrosheet_files.get_bundle_name(1997)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["1997allplayers.csv"] += b"rookie,BAL,New,Comer,1,0,L\n"
    write_zip(fake_mirror / "retrosheet" / retrosheet_files.get_bundle_name(1997), members)
    people.write_text("cut off")
    assert len(loading.load_box_scores(1997).people) == 210
    assert "Using biodata.zip as it was" in caplog.text
    write_zip(people, {"biofile0.csv": text + "rookie,BAL,New,Comer,19750101,L,L\n"})
    assert loading.load_box_scores(1997).people.name["rookie"] == "New Comer"


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_data_is_identified_by_its_records(fake_mirror, tmp_path):
    for file in loading.fetch_season_files(1996):
        with zipfile.ZipFile(file) as archive:
            tables = {name: pd.read_csv(archive.open(name), dtype=str) for name in archive.namelist()}
        repacked = {name: rows[::-1].assign(extra=1).to_csv(index=False) for name, rows in tables.items()}
        copy = write_zip(tmp_path / file.name, repacked | {"1996plays.csv": "a,b"})
        assert loading.hash_records(copy) == loading.hash_records(file)
        for name, column in [("1996gameinfo.csv", "hruns"), ("1996batting.csv", "b_k"), ("biofile0.csv", "bats")]:
            if name in tables:
                corrected = tables[name].copy()
                corrected.loc[0, column] = "25"
                write_zip(copy, repacked | {name: corrected.to_csv(index=False)})
                assert loading.hash_records(copy) != loading.hash_records(file)


def test_unknown_conditions_are_missing(fake_mirror):
    info = fake_league.tables()["gameinfo"].astype({"temp": str, "attendance": str})
    info.loc[0, ["daynight", "temp", "attendance"]] = ["unknown", "0", "0"]
    info.loc[1, ["daynight", "temp", "attendance"]] = ["", "unknown", "-1"]
    info.loc[2, ["daynight", "temp", "attendance"]] = ["Day", "70", "20000"]
    fake_league.write(fake_mirror, fake_league.tables() | {"gameinfo": info})
    conditions = an.load_games(1995).set_index("game_id").loc[info.gid[:3], ["day_night", "temperature", "attendance"]]
    assert conditions[:2].isna().all(axis=None)
    assert conditions.iloc[2].tolist() == ["day", 70, 20_000]


def write_early_season(mirror, year, pairs):
    members = {name: rows.assign(date=f"{year}0601") for name, rows in fake_league.tables().items()}
    homes, visitors = zip(*pairs, strict=True)
    members["gameinfo"] = members["gameinfo"][: len(pairs)].assign(hometeam=homes, visteam=visitors)
    fake_league.write(mirror, members)


def test_early_leagues_are_separated(fake_mirror, caplog):
    write_early_season(fake_mirror, 1915, [("NY1", "SLN"), ("CHF", "SLF"), ("CAG", "IN9"), ("ATL", "CAG")])
    assert an.load_games(1915).home.tolist() == ["NYG"]
    assert "Loaded the American and National Leagues, and left out 2 games of the Negro Leagues" in caplog.text
    assert an.load_games(1915, league="federal").home.tolist() == ["CHF"]
    assert set(an.load_games(1915, league="negro").home) == {"CAG", "ATL1"}
    assert len(an.load_games(1915, league="all")) == 4
    for season, league, pattern in [
        (1995, "negro", "no games of the Negro Leagues"),
        (1915, "AL", "must be one of 'al-nl'"),
    ]:
        with pytest.raises(an.MatchupsError, match=pattern):
            an.load_games(season, league=league)


def test_defunct_club_code_is_distinct_from_later_club(fake_mirror):
    write_early_season(fake_mirror, 1899, [("WSN", "BLN")])
    assert clubs.get_nickname(an.load_games(1899).home[0], 1899) == "WSN1"


def test_missing_fivethirtyeight_file_gives_nan(fake_mirror, caplog):
    games = an.load_games(1996)[5:]
    probabilities = an.fivethirtyeight_chances(games)
    assert probabilities.isna().all()
    assert probabilities.index.equals(games.index)
    assert "FiveThirtyEight's forecasts are left out" in caplog.text


def test_fivethirtyeights_games_are_matched(real):
    games = an.load_games("2016-2022", "all")
    probabilities = an.fivethirtyeight_chances(games)
    errors = (probabilities - (get_home_results(games) > 0))[get_home_results(games) != 0]
    assert probabilities.count() == 15_746
    games["expected"] = probabilities
    second_games = games[games.number == 2]
    for subset in (second_games, games[::-1], games.sample(500, random_state=1), games[:0]):
        for index in (["duplicate"] * len(subset), subset.game_id):
            table = subset.set_axis(index)
            pd.testing.assert_series_equal(an.fivethirtyeight_chances(table), table.expected, check_names=False)
    with pytest.raises(an.MatchupsError, match=r"number must be 1 or 2.*got 0"):
        an.fivethirtyeight_chances(second_games.drop(columns="number"))
    with pytest.raises(an.MatchupsError, match="needs a date"):
        an.fivethirtyeight_chances(second_games.assign(date=pd.NaT))
    assert (errors**2).mean() == pytest.approx(0.23987, abs=2e-5)


def test_downloads_directory_serves_as_a_mirror(fake_mirror, store, tmp_path, monkeypatch):
    first = an.load_games(1996)
    monkeypatch.setenv("MATCHUPS_MIRROR", str(store / "downloads"))
    monkeypatch.setenv("MATCHUPS_CACHE", str(tmp_path / "classroom"))
    pd.testing.assert_frame_equal(an.load_games(1996), first)
    assert download_store.get_path("retrosheet", retrosheet_files.get_bundle_name(1996)).is_relative_to(
        tmp_path / "classroom"
    )


def test_bundle_handles_game_types_swapped_sides_and_estimates(fake_mirror):
    members = {name: rows.copy() for name, rows in fake_league.tables().items()}
    info, stats = members["gameinfo"], members["teamstats"]
    info.loc[:3, "gametype"] = ["Playoff", "allstar", "EXHIBITION", "championship"]
    info.loc[4, "htbf"] = "TRUE"
    members["teamstats"] = pd.concat([stats.assign(stattype="lower", start_f1="wrong"), stats])
    fake_league.write(fake_mirror, members)
    games = an.load_games([1995, 1997], "all").set_index("game_id")
    assert games.stage.reindex(info.gid[:4]).fillna("dropped").tolist() == [
        "regular",
        "dropped",
        "dropped",
        "postseason",
    ]
    swapped = games.loc[info.gid[4]]
    assert (swapped.home_score, swapped.home_starter[:3], swapped.neutral) == (info.vruns[4], info.visteam[4], True)
    assert games.completed[games.completed != games.date].tolist() == [pd.Timestamp(fake_league.RESUMED)]
    assert "wrong" not in set(games.home_starter)


@pytest.mark.parametrize("seasons", ["soon", "2025-2019", 2019.5, 1500, []])
def test_impossible_seasons_are_rejected(seasons):
    with pytest.raises(an.MatchupsError, match="season"):
        an.load_games(seasons)


def test_parse_seasons_accepts_mixed_forms():
    assert parse_seasons(["2019 - 2021", 2016, "current"]) == [2016, 2019, 2020, 2021, get_current_season()]


def test_real_seasons(real):
    games, short = an.load_games(2016), an.load_games(2020, "all")
    assert (len(games), (get_margins(games) == 0).sum(), (short.stage == "regular").sum()) == (2_428, 1, 898)
    shields = stack_column(games, "starter_name").eq("James Shields") & stack_column(games).eq("CHW")
    assert (shields.sum(), round(get_opposite(stack_column(games, "score"))[shields].mean(), 1)) == (22, 6.0)
    assert short.groupby("round").neutral.mean().to_dict() == {
        "wildcard": 0,
        "divisionseries": 1,
        "lcs": 1,
        "worldseries": 1,
    }
    assert not short.query("park == 'BUF05' and home == 'TOR'").neutral.any()
