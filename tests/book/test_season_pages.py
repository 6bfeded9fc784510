"""The season's pages and the commands, through a year that only the loopback Stats API has."""

import datetime
import io
import json
import re
import shutil
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import analysis as an
from analysis import paths, report, say
from analysis.cli.major_league import ODDS_STAGES
from analysis.errors import DataUnavailableError
from analysis.forecast import archive
from analysis.games import clubs
from analysis.games.dates import get_today
from analysis.mlb import statsapi_files
from analysis.project import publishing, records
from analysis.project.book import open_book
from analysis.settings import load_settings, override_settings
from tests.support import fake_api, fake_majors
from tests.support.chapters import run_chapter
from tests.support.commands import run_command
from tests.support.environment import ROOT, create_cache_directory
from tests.support.projects import replace_text

YEAR = 2026
CONFIG = """
analysis: {seasons: current, test_seasons: 2025-current, simulations: 200, draws: 800}
project: {type: book, pre-render: python -m analysis before-render}
book: {chapters: []}
"""
PAGES = ["today", "odds", "matchup", "club", "front"]
STAGES = ["Playoffs", "Division", "Title"]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    directory = tmp_path_factory.mktemp("season")
    fake_majors.write(directory / "mirror")
    fake_majors.write_long_season(directory / "mirror", YEAR)
    (directory / "_quarto.yml").write_text(CONFIG)
    chapters = shutil.copytree(ROOT / "chapters", directory / "chapters")
    # This section is about past seasons, and test_article.py runs it.
    (chapters / "_odds-record.qmd").write_text("")
    replace_text(chapters / "club.qmd", 'an.published()["first_test_season"]', str(YEAR - 1))
    front_page = (chapters / "_front-season.qmd").read_text()
    (chapters / "front.qmd").write_text("{{< include /chapters/_setup.qmd >}}\n" + front_page)
    with pytest.MonkeyPatch.context() as patch, fake_api.serving(directory / "mirror", YEAR, awkward=True) as server:
        patch.setenv("MATCHUPS_CACHE", str(create_cache_directory(directory / "store")))
        patch.chdir(directory)
        patch.setattr("analysis.mlb.loading.FIRST_HISTORY_SEASON", YEAR - 4)
        # Drawing is most of the club page's time.
        patch.setattr(an, "picture", lambda *_, **__: None)
        server.directory = directory
        yield server


@pytest.fixture
def go_to(api, monkeypatch):
    """A function that moves to a date and records its forecasts, as a render does. Each test starts with no data."""
    shutil.rmtree(api.directory / "store/downloads/statsapi", ignore_errors=True)
    shutil.rmtree(paths.get_request_directory(), ignore_errors=True)
    (api.directory / archive.ARCHIVE_FILE).unlink(missing_ok=True)

    def get_morning():
        return datetime.datetime.combine(get_today(), datetime.time(11), datetime.UTC)

    for module in ("project.publishing", "cli.major_league"):
        monkeypatch.setattr(f"analysis.{module}.get_now", get_morning)

    def move(day):
        api.go_to(day, monkeypatch)
        publishing.record_forecasts(api.directory, print)

    return move


class Page:
    """An executed chapter: its `text` on one line, and its tables."""

    def __init__(self, name):
        self.document = BeautifulSoup(run_chapter(f"chapters/{name}.qmd"), "html.parser")
        self.text = " ".join(self.document.get_text(" ").replace("\\", "").split())
        assert re.findall(r"\{python\}|inline-error|verdict-failed|\bnan\b|\bNaT\b", self.text) == [], name

    def list_tables(self, *headings):
        """Return the text of each table that has all of `headings`."""
        tables = []
        for table in self.document.select("table"):
            columns = [cell.text for cell in table.select("thead th")]
            if set(headings) <= set(columns):
                rows = [[cell.text for cell in row.select("td")] for row in table.select("tr:has(td)")]
                tables.append(pd.DataFrame(rows, columns=columns))
        return tables


def get_output(*arguments):
    result = run_command(*arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def assert_odds_agree(pages):
    """The odds page, the club page, the front page and the command give the same odds."""
    odds = pages["odds"].list_tables("Team", "Bye")[0].set_index("Team")
    printed = pd.read_csv(io.StringIO(get_output("odds", "--csv"))).set_index("name")
    computed = report.named(report.odds()).set_index("name")
    for stage in STAGES:
        assert printed[stage.lower()].to_dict() == pytest.approx(computed[stage.lower()].to_dict(), abs=1e-4)
        statuses, expected = computed[f"{stage.lower()}_status"], an.format_odds(computed, stage.lower())
        assert odds[stage].replace({"✓": "100%", "✕": "0%"}).to_dict() == expected.to_dict()
        assert odds[stage].isin(["✓", "✕"]).to_dict() == (statuses != "open").to_dict()
    assert odds["Final wins"].astype(int).to_dict() == pytest.approx(printed.wins.to_dict(), abs=0.501)

    names = [clubs.get_nickname(code) for code in sorted(clubs.CLUBS, key=clubs.get_full_name)]
    club_tables = pages["club"].list_tables("On", *STAGES)
    assert [table[STAGES].iloc[0].tolist() for table in club_tables] == odds.loc[names, STAGES].to_numpy().tolist()
    if histories := pages["odds"].list_tables("Morning"):
        for club_table, history in zip(club_tables, histories, strict=True):
            assert club_table[STAGES].iloc[-1].tolist() == history[STAGES].iloc[-1].tolist()
    for table in pages["front"].list_tables("Title"):
        assert table.Title.tolist() == odds.Title[table.Team].tolist()


def assert_games_agree(pages):
    """The today page, the front page and the command give the same forecasts, and the form has every starter."""
    games = pages["today"].list_tables("Team", "Win")[0]
    day = report.game_dates()[0]
    if day == report.progress().morning:
        printed = re.findall(r"(?m)^ *(?:away|home|neutral) .* ([\d.]+)%$", get_output("today"))
        shown = games.Win.str.rstrip("%").astype(float)
        assert sorted(map(float, printed)) == pytest.approx(sorted(shown), abs=0.56)
    for table in pages["front"].list_tables("Hosts"):
        assert sorted(table.Win.to_numpy().ravel()) == sorted(games.Win)

    form = json.loads(pages["matchup"].document.select_one("#matchup-data").string)
    offered = dict(zip(form["teams"], form["against"]["home"], strict=True))
    links = pages["today"].document.select("a[href*='matchup.html']")[: len(games) // 2]
    choices = [parse_qs(urlsplit(link["href"]).query) for link in links]
    starters = [(choice[side][0], choice.get(f"{side}Starter")) for choice in choices for side in ("away", "home")]
    assert all(starter[0] in offered[club] for club, starter in starters if starter)
    if day >= report.progress().morning:
        assert [bool(starter) for _, starter in starters] == (games.Starter != "Not named").tolist()


def assert_series_agree(pages):
    """A series in progress has the same probability on both pages, and in the odds of the next round."""
    odds = report.named(report.odds()).set_index("name")
    rounds = {"Wild card": "division_series", "Division series": "championship_series"}
    for heading, stage in (rounds | {"League series": "pennant", "World Series": "title"}).items():
        for table in pages["today"].list_tables(heading) if report.progress().under_way else []:
            assert table.equals(pages["odds"].list_tables(heading)[0])
            expected = an.format_odds(odds, stage)[table[heading]].tolist()
            assert table.Series.replace({"✓": "100%", "✕": "0%"}).tolist() == expected


@pytest.mark.slow
def test_published_forecasts_are_scored_unchanged(api, go_to):
    go_to(f"{YEAR}-07-10")
    file = api.directory / archive.ARCHIVE_FILE
    content = file.read_bytes()
    [published] = Page("today").list_tables("Team", "Win")[:1]
    assert (published.Starter == "Not named").any()
    go_to(f"{YEAR}-07-10")
    assert file.read_bytes() == content

    go_to(f"{YEAR}-07-11")
    page = Page("today")
    scored = page.list_tables("Score", "Chance")[0]
    assert sorted(scored[["Team", "Chance"]].to_numpy().tolist()) == sorted(
        published[["Team", "Win"]].to_numpy().tolist()
    )
    assert re.search(r"Published That day.* Reconstruction .*The season", page.text)
    assert "(as published)" in get_output("today")
    recomputed = report.forecasts(report.games_on(f"{YEAR}-07-10"), archived=False)
    assert not archive.apply_archive(recomputed, file).win_probability.equals(recomputed.win_probability.round(4))


def test_nothing_is_recorded_under_as_of(api, monkeypatch, go_to):
    api.go_to(f"{YEAR}-07-10", monkeypatch)
    with override_settings(load_settings(), as_of=f"{YEAR}-07-10"):
        go_to(f"{YEAR}-07-10")
    assert not (api.directory / archive.ARCHIVE_FILE).exists()


def test_unavailable_current_season_fails_only_in_workflow(api, monkeypatch, go_to):
    api.go_to(f"{YEAR}-06-01", monkeypatch)
    monkeypatch.setattr(api, "refused", {"statsapi": 406})
    records.require_current_season(open_book())
    assert report.featured() == YEAR - 1
    monkeypatch.setenv(records.REQUIRE_CURRENT_VARIABLE, "1")
    with pytest.raises(DataUnavailableError, match=f"the {YEAR} season"):
        records.require_current_season(open_book())


@pytest.mark.slow
def test_pages_and_commands_report_missing_and_stale_data(api, monkeypatch, go_to):
    monkeypatch.setattr(api, "refused", {"people": 406})
    go_to(f"{YEAR}-07-19")
    api.refused = {"statsapi": 406}
    go_to(f"{YEAR}-07-20")
    assert not (api.directory / archive.ARCHIVE_FILE).exists()
    outputs = [Page(name).text for name in PAGES]
    outputs += [run_command(*command).stderr for command in (["today"], ["odds"], ["predict", "Cubs", "Mets"])]
    for output in outputs:
        assert f"it shows what was known on July 19, {YEAR}" in output and "Box scores are missing" in output


@pytest.mark.slow
def test_posted_lineups_revise_published_forecasts(api, monkeypatch, go_to):
    go_to(f"{YEAR}-07-30")
    file = api.directory / archive.ARCHIVE_FILE
    content = file.read_bytes()
    monkeypatch.setattr(api, "orders_posted", True)
    statsapi_files.request_schedule(YEAR)
    go_to(f"{YEAR}-07-30")
    assert "also use the batting orders" in Page("today").text
    assert file.read_bytes().startswith(content) and file.read_bytes() != content


# The sentences that each of these mornings must have, by page.
MILESTONES = {
    f"{YEAR}-03-02": {"odds": "Whose winter helped most?", "today": f"On April 1, {YEAR} the clearest"},
    f"{YEAR}-04-01": {"club": "These are last season's records", "front": f"The games of April 1, {YEAR}"},
    f"{YEAR}-04-02": {"today": f"Nobody plays on April 2, {YEAR}"},
    f"{YEAR}-07-10": {"odds": f"On July 10, {YEAR} the best chance", "club": f"In {YEAR} the luckiest club"},
    f"{YEAR}-09-30": {"odds": "Title, in a week"},
    f"{YEAR}-10-02": {"today": "Who goes through?"},
    f"{YEAR}-10-08": {"today": "If needed"},
    f"{YEAR}-10-15": {"odds": f"On October 15, {YEAR} the best chance"},
    f"{YEAR}-10-18": {"odds": f"On October 18, {YEAR} the best chance"},
    f"{YEAR}-10-20": {"today": f"The latest day of play was October 19, {YEAR}", "club": "Champions"},
    f"{YEAR + 1}-01-15": {"odds": f"In {YEAR}", "front": f"The race for the {YEAR + 1} title"},
    f"{YEAR + 1}-02-28": {"odds": "Looking ahead to opening day"},
}


def check_morning(go_to, morning):
    print(morning, flush=True)
    go_to(morning)
    pages = {name: Page(name) for name in PAGES}
    assert_odds_agree(pages)
    assert_games_agree(pages)
    assert_series_agree(pages)
    for name, sentence in MILESTONES.get(morning, {}).items():
        assert sentence in pages[name].text, (morning, name)
    assert "out of date" not in pages["today"].text
    printed = get_output("odds")
    assert ("winter" in printed) == ("Whose winter helped most?" in pages["odds"].text)
    statuses = report.odds()[[f"{stage}_status" for stage in ODDS_STAGES]]
    assert len(re.findall(r" (?:0|100)%", printed)) == (statuses != "open").sum(axis=None)


@pytest.mark.slow
@pytest.mark.parametrize("morning", [f"{YEAR}-10-08", f"{YEAR + 1}-01-15"])
def test_pages_agree_in_october_and_winter(go_to, morning):
    check_morning(go_to, morning)


@pytest.mark.slow
def test_pages_and_commands_agree_through_a_year(api, go_to):
    rng = np.random.default_rng(29)
    game_dates = api.season.games.date.unique()
    # A game day, the day after one, or any day.
    sampled = [*rng.choice(game_dates, 8, replace=False), *rng.choice(game_dates + pd.Timedelta(days=1), 5, False)]
    sampled += list(rng.choice(pd.date_range(f"{YEAR}-03-01", f"{YEAR + 1}-02-28"), 7, replace=False))
    mornings = sorted({*MILESTONES, *(f"{pd.Timestamp(day):%Y-%m-%d}" for day in sampled)})
    file, content = api.directory / archive.ARCHIVE_FILE, b""
    for morning in mornings:
        check_morning(go_to, morning)
        assert say.day(report.forecast().as_of) in get_output("predict", "Cubs", "Mets")
        assert len(get_output("export", "current").splitlines()) > 200
        assert "files are in" in get_output("fetch")
        assert "Cubs" in get_output("rank")
        assert sum("statsapi" in path for path in api.asked) < 60
        if file.exists():
            assert file.read_bytes().startswith(content)
            content = file.read_bytes()
    assert len(archive.read_archive(file)) > 50
