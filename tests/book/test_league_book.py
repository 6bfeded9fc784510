"""The league book's cells and sentences on small leagues of each kind."""

import contextlib
import html
import io
import re
import textwrap

import pandas as pd
import pytest

import analysis as an
from analysis import report, say
from analysis.project.scaffold import write_project
from tests.support.chapters import run_book
from tests.support.environment import ROOT

CASES = ROOT / "tests/cases"
HALF_SEASON = pd.read_csv(CASES / "half_season.csv")
HANGUL = dict(
    zip(HALF_SEASON.Home.unique(), ["두산", "삼성", "한화", "롯데", "키움", "기아", "엘지", "$x$ @y"], strict=True)
)


def extract_text(page):
    """Return the words of `page`, without markup."""
    text = re.sub(r"<script.*?</script>|<[^>]+>|:::[^\n]*", " ", page, flags=re.DOTALL)
    return " ".join(html.unescape(text).replace("\\", "").split())


@pytest.fixture
def build_book(tmp_path):
    """A function from a table of rows, or the name of a case, and settings to each page's text."""

    def build(rows, **settings):
        if isinstance(rows, str):
            settings["games"] = CASES / f"{rows}.csv"
        elif rows is not None:
            rows.to_csv(tmp_path / "results.csv", index=False)
            settings["games"] = tmp_path / "results.csv"
        write_project(tmp_path / "league", settings)
        pages = {name: extract_text(page) for name, page in run_book(tmp_path / "league").items()}
        for page in pages.values():
            assert not re.search(r"inline.error|Not true of|\bnan\b|\bNaT\b|(?i:major.league)", page)
        for name in pages.keys() - {"about"}:
            assert not re.search(r"(?i)\b(fits?|fitted|rows? \d+)\b", pages[name])
        return pages

    return build


@pytest.mark.slow
def test_next_season_fixtures_are_listed_before_first_result(build_book):
    played = HALF_SEASON.dropna(subset="Home Runs").assign(Season=2026)
    pages = build_book(pd.concat([played, HALF_SEASON.drop(played.index).assign(Season=2027)]))
    assert re.search(r"Next season .* \d+% \d+%", pages["index"]) and "under way" not in pages["index"]


def test_half_played_season_has_every_section(build_book, tmp_path):
    pages = build_book(HALF_SEASON, top=3)
    front = pages["index"]
    assert "under way, with 56 games to come" in front
    assert front.index("Eastfield Athletics 14 6–6–2") < front.index("Northgate Herons 14 6–7–1")
    for words in ("A forfeit counts", "Week is", "How it may end", "Top 3"):
        assert words in front
    assert "Offence and defence" in pages["closer"]
    assert "the ranking's favourite won" in pages["closer"]
    assert not re.search("(?i)pitcher|earlier season|simulated", " ".join(pages.values()))

    with contextlib.chdir(tmp_path / "league"):
        first = report.schedule().query("home_score.isna()").head(1)
        probabilities = an.forecast_fixtures(report.paired(), first).iloc[0]
    expected = f"Lakeview Lakers & Sons v Riverside Otters {' '.join(map(say.chance, probabilities))}"
    assert expected in front and expected in pages["games"]


@pytest.mark.slow
def test_sections_appear_as_results_are_added(build_book, tmp_path):
    early = HALF_SEASON.copy()
    early.loc[3:, ["Home Runs", "Away Runs", "Notes"]] = None
    pages = build_book(early)
    assert "How it may end" in pages["index"]
    assert "too few games yet" in pages["closer"]

    HALF_SEASON.to_csv(tmp_path / "league/data/results.csv", index=False)
    later = run_book(tmp_path / "league")
    assert "56 games in the table" in extract_text(later["index"])
    assert "Offence and defence" in extract_text(later["closer"])


@pytest.mark.slow
def test_short_season_is_backtested_on_previous_season(build_book):
    last_year = HALF_SEASON[:56].assign(Date=pd.to_datetime(HALF_SEASON.Date) - pd.Timedelta(weeks=104), Season=2024)
    closer = build_book(pd.concat([last_year.astype({"Date": str}), HALF_SEASON[:8].assign(Season=2026)]))["closer"]
    assert "so the test is of 2024" in closer
    assert "Earlier seasons" in closer


@pytest.mark.slow
def test_undated_neutral_games_with_hangul_names(build_book):
    rows = HALF_SEASON.replace(HANGUL).iloc[:, 1:5].set_axis(["team1", "team2", "score1", "score2"], axis=1)
    pages = build_book(rows)
    assert "Latest results" in pages["index"] and "Updated" not in pages["index"]
    for words in ("Next games", "두산", "$x$ @y"):
        assert words in pages["index"]
    assert not re.search(r"(?i)\bhome\b|\bweek\b", pages["index"] + pages["closer"])


@pytest.mark.slow
def test_file_without_scores_mentions_no_runs(build_book):
    pages = build_book(pd.read_csv(CASES / "wins_only.csv"))
    assert re.search(r"Otters 2 2–0 .* Herons 2 1–1 .* Foxes 2 0–2", pages["index"])
    assert "Only who won is used" in pages["about"]
    assert not re.search(r"(?i)\bruns\b|\btie\b(?!-)|under way", " ".join(pages.values()))


@pytest.mark.slow
def test_forfeit_only_team_has_no_rank(build_book):
    front = build_book(pd.read_csv(CASES / "only_forfeits.csv"))["index"]
    assert "C 2 0–2" in front
    assert "has no rank" in front


@pytest.mark.slow
def test_single_result_with_fixture_between_other_teams(build_book):
    front = build_book(pd.DataFrame({"home": ["A", "C"], "away": ["B", "D"], "score": ["3-3", None]}))["index"]
    assert "one game to come" in front


def test_demo_is_compared_with_true_parameters(build_book):
    pages = build_book(None, simulated=True)
    assert "The league is simulated" in pages["index"]
    for words in ("The model of wins finds most of the truth", "Starting pitchers", "Earlier seasons"):
        assert words in pages["closer"]
    assert "How the file was read" not in pages["about"]


def parse_rows(text):
    return pd.read_csv(io.StringIO(textwrap.dedent(text)), dtype=str)


@pytest.mark.slow
def test_points_league_is_ordered_by_points_and_names_goals(build_book):
    pages = build_book("football_points", points=[3, 1, 0])
    table = "1 Ashby 6 3–1–2 10 +4 8–4 2 Brook 6 2–4–0 10 +3 7–4 3 Dale 6 2–2–2 8 0 6–6 4 Croft 6 1–1–4 4 −7 1–8"
    assert f"Pts Diff Goals {table}" in pages["index"] and "final table: **Ashby**" in pages["index"]
    assert "Ashby v Croft 2–0" in pages["games"]
    assert not re.search(r"(?i)\bruns?\b", " ".join(pages.values()))


def test_divisions_have_separate_tables_and_races(build_book):
    front = build_book("two_divisions")["index"]
    assert "Cranes (East) and Ridges (West)" in front and "Top 4" not in front
    assert re.search(r"East 1 Cranes 4 3–1 0.750 0 .* 4 Dredgers 2 0–2 0.000 2 .* West 1 Ridges", front)
    assert re.search(r"First W–L East Cranes \d+% .* West Ridges \d+% .* Quarries ✕", front)


@pytest.mark.slow
def test_first_week_ranks_all_teams_together(build_book, tmp_path):
    assert "Otters 0 0–0" in build_book("first_week")["index"]
    with contextlib.chdir(tmp_path / "league"):
        teams, home_advantage = report.standings(), report.paired().home_advantage()
    assert teams.place.tolist() == [1, 2, 3, 4, 5, 6, 7] and teams.best.sum() == pytest.approx(1)
    assert teams.best.between(0.02, 0.35).all() and home_advantage.value == pytest.approx(0.5, abs=0.03)


def test_fixtures_without_results_give_site(build_book):
    pages = build_book(pd.read_csv(CASES / "first_week.csv")[3:])
    assert "18 games to come, between seven teams. It begins on January 10, 2027" in pages["index"]
    assert "Wrens v Badgers" in pages["games"] and "%" not in pages["index"]


def test_finished_playoffs_name_champion_and_about_lists_their_rows(build_book):
    pages = build_book("playoffs_in_week_column")
    assert "went to **Kites**, who beat Herons" in pages["index"] and "Herons v Kites 1–4 Final" in pages["index"]
    assert "Otters 3 3–0" in pages["index"] and "11 Herons v Kites postseason Final" in pages["about"]


@pytest.mark.slow
def test_unneeded_playoff_game_ends_season(build_book):
    rows = pd.read_csv(CASES / "playoffs_in_week_column.csv", dtype=str)
    rows.loc[10] = ["Final", "2024-05-05", "Kites", "Herons", "3", "2"]
    rows.loc[11] = ["Final (if necessary)", "2024-05-06", "Herons", "Kites", None, None]
    pages = build_book(rows)
    assert "went to **Kites**" in pages["index"] and "under way" not in pages["index"]
    assert "To come" not in pages["games"]


@pytest.mark.slow
def test_weekly_irregularities(build_book, monkeypatch):
    monkeypatch.setenv("MATCHUPS_TODAY", "2026-05-12")
    rows = parse_rows(
        """\
        date,time,field,home,away,score,notes
        2026-04-26,10:00,North,Otters,Kites,,
        2026-04-26,12:00,North,Foxes,Kites,2-2 (4-3 pens),
        2026-05-03,10:00,North,Otters,Foxes,1-1,
        2026-05-03,12:00,North,Herons,Kites,,Double forfeit
        2026-05-10,10:00,North,Kites,Otters,1-3,
        2026-05-10,12:00,North,Herons,Foxes,,Cancelled
        2026-05-17,18:30,South,Foxes,Otters,,
        2026-06-21,10:00,North,Kites,Herons,,Herons forfeit
        """
    )
    pages = build_book(rows, points=[3, 1, 0, 2])
    front, games = pages["index"], pages["games"]
    assert re.search(r"Next games .* May 17 Foxes v Otters \d+% \d+% \d+% 18:30 South", front)
    assert "no score yet for one earlier game" in front and "up to May 10, 2026" in front
    assert "Kites 4 1–2–0 1 5 " in front and "Herons 2 0–2–0 0 0 " in front
    assert re.search(r"No score yet.* April 26 Otters v Kites", games)
    for result in ("2–2, Foxes in a shoot-out", "Double forfeit", "Kites by forfeit"):
        assert result in games
    assert re.search(r"5 Herons v Kites forfeit Double forfeit .* 7 Herons v Foxes left out Cancelled", pages["about"])


@pytest.mark.slow
def test_clinched_first_place_is_marked(build_book, monkeypatch):
    monkeypatch.setenv("MATCHUPS_TODAY", "2024-10-08")
    rows = pd.read_csv(CASES / "football_points.csv", dtype=str)
    rows.loc[rows.Home == "Brook", ["Home Goals", "Away Goals"]] = ["9", "0"]
    rows.loc[rows.Away == "Brook", ["Home Goals", "Away Goals"]] = ["0", "9"]
    rows.loc[10:, ["Home Goals", "Away Goals"]] = None
    front = build_book(rows, points=[3, 1, 0])["index"]
    assert "Nobody can now catch Brook" in front and "Brook ✓" in front and ">99%" not in front
