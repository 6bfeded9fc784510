"""The manual's examples, run as written."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest
import yaml

import analysis as an
from analysis import settings
from analysis.project import scaffold
from tests.support.chapters import run_chapter
from tests.support.commands import run_command
from tests.support.environment import ROOT

MANUAL = "\n".join(page.read_text() for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))))


def find_examples(language, text=MANUAL):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run_examples(page):
    """Return the variables that a page's Python examples define."""
    variables = {"__name__": "__main__", "an": an}
    for code in find_examples("python", (ROOT / f"docs/{page}.md").read_text().rpartition("````")[2]):
        exec(code, variables)
    return variables


@pytest.mark.slow
def test_the_overview_prints_werners_best_pitcher_and_the_best_team(real, capsys):
    run_examples("python")
    output = capsys.readouterr().out
    assert re.search(r"0 +Clayton Kershaw +LAD", output) and re.search(r"0 +CHC +[1-3] +1 ", output)


def test_the_loop_example_prints_each_seasons_home_edge(real, capsys):
    run_examples("chapters")
    expected = [an.fit_runs(an.load_games(season), "laplace").home_edge for season in (2023, 2024)]
    assert json.loads(capsys.readouterr().out) == pytest.approx(expected, abs=0.0005)
    assert all(0.02 < home_edge < 0.1 for home_edge in expected)


def test_the_backtest_example_beats_a_coin(real):
    variables = run_examples("backtests")
    board = an.scoreboard(variables["forecasts"], list(variables["models"]), "Record + home")
    assert board.games.between(1_400, 1_500).all() and board.brier.between(0.235, 0.249).all()


def test_the_player_data_example_prints_the_era_leader(real, capsys):
    run_examples("player-data")
    assert re.search(r"Kyle Hendricks +2\.13", capsys.readouterr().out)


def test_the_run_model_examples_fit_plausible_values(real):
    variables = run_examples("run-models")
    assert 2.5 < variables["recent"].shape < 6
    assert variables["fit"].teams.team.iloc[-1] == "CHW"


def test_the_data_frame_example_reads_both_games():
    games = run_examples("your-data")["games"]
    assert (games.home.tolist(), games.home_score.tolist()) == (["Otters", "Herons"], [5, 2])


def test_the_reference_is_current():
    generator = runpy.run_path(str(ROOT / "docs/generate_reference.py"))
    assert generator["format_reference"]() + "\n" == (ROOT / "docs/reference.md").read_text(), "Run make reference."


def test_the_example_chapter_reports_home_field(real, tmp_path, monkeypatch):
    scaffold.write_project(tmp_path, {})
    monkeypatch.chdir(tmp_path)
    chapter = re.search(r"````markdown\n(.*?)````", (ROOT / "docs/chapters.md").read_text(), re.DOTALL)[1]
    (tmp_path / "chapters/wins.qmd").write_text(chapter)
    text = run_chapter(tmp_path / "chapters/wins.qmd")
    assert re.search(r"hosts win 5\d", text) and "verdict-failed" not in text


# What each command in the manual must print. A new one fails until it has an entry here.
EXPECTED_OUTPUT = {
    "rank 2024": (
        r"\n +1 +NYY +Yankees +94 +68 (?s:.*)\n +[2-4] +LAD +Dodgers +98 +64 (?s:.*)\n +30 +CHW +White Sox +41 +121 "
    ),
    "rank 2024 --model home --csv": r"\n1,LAD,Dodgers,98,64,(?s:.*)\n30,CHW,White Sox,41,121,",
    'predict "red sox" NYY --home-starter cole --date 2024-09-14': r"Yankees +Gerrit Cole +\d\.\d\d +[56]\d\.\d%",
    "predict Yankees Dodgers": r"away +Yankees .*\n.*home +Dodgers .* [56]\d\.\d%",
    "today": r"No games are scheduled(?s:.*)away +Dodgers +Shohei Ohtani",
    "today --date 2024-10-08": r"October 8, 2024: two games(?s:.*)Yankees",
    "export 2024": r"2024-03-20,regular,LAD,SDP,Tyler Glasnow,Yu Darvish,",
    "odds 2023 --as-of 2023-07-01": r"title\n +ATL +Braves +54 +27 (?s:.*)OAK +Athletics +22 +62 ",
    "odds 2024 --as-of 2024-09-01": r"CHW +White Sox +31 +106 +[34]\d\.\d +0% ",
}
COMMANDS = re.findall(r"`matchups ((?:predict \"|predict Y|(?:odds|rank|export) 2|today)[^`\n]*)`", MANUAL)


@pytest.mark.slow
@pytest.mark.parametrize("command", sorted(set(COMMANDS)))
def test_a_command_in_the_manual_prints_its_expected_output(real, command):
    result = run_command(*shlex.split(command))
    assert re.search(EXPECTED_OUTPUT[command], result.stdout), result.output


def test_every_name_that_a_chapter_uses_is_in_the_reference():
    pages = [ROOT / "index.qmd", *ROOT.glob("chapters/*.qmd"), *ROOT.glob("analysis/project/league/**/*.qmd")]
    text = "".join(map(Path.read_text, pages))
    assert re.findall(r"(?:from|import) analysis\..*", text) == []
    used = re.findall(r"\b(?:an\.|(?=report\.|say\.|backtest\.))([\w.]*?\w)(?=[(,)\s\]])", text)
    reference = (ROOT / "docs/reference.md").read_text()
    assert len(set(used)) > 50
    assert {name for name in used if not re.search(rf"`{re.escape(name)}\b", reference)} == set()


def test_the_example_results_file_is_read(tmp_path):
    (tmp_path / "results.csv").write_text(*find_examples("csv"))
    assert an.standings(an.read_games(tmp_path / "results.csv")).wins["Otters"] == 2


def test_the_settings_examples_are_valid_and_every_setting_is_described():
    assert all(settings.build_settings(yaml.safe_load(text)).seasons for text in find_examples("yaml"))
    assert [name for name in settings.Settings.model_fields if f"`{name}`" not in MANUAL] == []
