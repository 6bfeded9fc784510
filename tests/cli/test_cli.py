import errno
import io
import re
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from click.testing import CliRunner

import analysis as an
from analysis import report
from analysis.cli.main import main
from tests.support.commands import run_command
from tests.support.environment import ROOT

CASES = ROOT / "tests/cases"


@pytest.fixture
def file(league, tmp_path):
    columns = ["date", "home", "away", "home_score", "away_score", "home_starter", "away_starter"]
    league.games.query("season < 2003 and stage == 'regular'")[columns].to_csv(tmp_path / "our games.csv", index=False)
    return tmp_path / "our games.csv"


def test_help_imports_no_large_library():
    code = (
        "import sys; from analysis.cli.main import main; main(['--help'], standalone_mode=False);"
        "print({'pandas', 'numpy', 'pydantic'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "predict" in result.stdout and result.stdout.endswith("set()\n")


def test_os_error_is_reported_in_one_line(tmp_path, monkeypatch):
    def raise_disk_full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device", "index.qmd")

    monkeypatch.setattr("analysis.cli.main.write_project", raise_disk_full)
    result = run_command("init", tmp_path, "--demo")
    assert (result.exit_code, result.stderr) == (1, "Error: No space left on device: index.qmd\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--year", "0"], "Invalid year"), (["--alias", "A="], "Invalid aliases.A"), (["--column", "home"], "KEY=VALUE")],
)
def test_invalid_read_option_is_usage_error(file, arguments, message):
    result = run_command("check", file, *arguments)
    assert result.exit_code == 2 and message in result.stderr


def test_read_options_reach_project_settings(file, tmp_path):
    run_command("init", tmp_path / "book", "--games", file, "--year", "2001", "--month-first")
    settings = read_settings(tmp_path / "book")
    assert (settings["year"], settings["day_first"], settings.get("keep_repeats")) == (2001, False, None)


def read_settings(directory):
    return yaml.safe_load((directory / "_quarto.yml").read_text())["analysis"]


def test_init_writes_league_rules(tmp_path):
    options = ["--points", "2,1,0,1", "--tiebreaks", "wins, head_to_head", "--score-name", "Goals"]
    result = run_command("init", tmp_path, "--games", CASES / "football_points.csv", *options)
    expected = {"points": [2, 1, 0, 1], "tiebreaks": ["wins", "head_to_head"], "score_name": "goal"}
    assert expected.items() <= read_settings(tmp_path).items() and "Ties are common" not in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--demo", "--points", "3,1"], "got '3,1'"),
        (["--demo", "--points", "3,nan,0"], "got '3,nan,0'"),
        (["--demo", "--tiebreaks", "wins,wins"], "each tiebreak once"),
        (["--points", "3,1,0"], "needs --games or --demo"),
    ],
)
def test_init_rejects_invalid_rules_and_writes_nothing(tmp_path, arguments, message):
    result = run_command("init", tmp_path, *arguments)
    assert result.exit_code == 2 and message in result.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize(("case", "has_hint"), [("football_points", True), ("two_divisions", False)])
def test_init_without_terminal_prints_points_option_when_ties_are_common(tmp_path, case, has_hint):
    result = run_command("init", tmp_path, "--games", CASES / f"{case}.csv")
    assert (result.exit_code, "--points 3,1,0" in result.stdout) == (0, has_hint)
    assert "points" not in read_settings(tmp_path)


@pytest.mark.parametrize(("answers", "expected"), [("three\n3,1,0\n", [3, 1, 0]), ("\n", None)])
def test_init_on_terminal_prompts_for_points(tmp_path, monkeypatch, answers, expected):
    monkeypatch.setattr("analysis.cli.league_rules.is_interactive", lambda: True)
    result = CliRunner().invoke(main, ["init", str(tmp_path), "--games", str(CASES / "football_points.csv")], answers)
    assert (result.exit_code, read_settings(tmp_path).get("points")) == (0, expected)


def test_rank_matches_fit_paired(file):
    printed = pd.read_csv(io.StringIO(run_command("rank", file, "--season", 2001, "--model", "home", "--csv").stdout))
    expected = an.fit_paired(an.read_games(file).query("season == 2001"), "home", home_sd=0.2, learn_spread=True).ranks
    assert printed[["team", "low", "high"]].equals(expected[["team", "low", "high"]])


def test_rank_rejects_two_seasons():
    assert "not both 2024 and 2023" in run_command("rank", "2024", "--season", "2023").stderr


def run_predict(*arguments):
    """Return the away runs, the home runs and the home win probability that `matchups predict` prints."""
    (away, _), (home, probability) = re.findall(r"([\d.]+) +([\d.]+)%", run_command("predict", *arguments).stdout)
    return float(away), float(home), float(probability) / 100


@pytest.fixture
def write_settings(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda text: (tmp_path / "_quarto.yml").write_text(f"analysis: {{{text}}}")


def test_predict_matches_report_for_featured_season(write_settings):
    write_settings("games: our games.csv, featured: 2001")
    away, home, probability = run_predict("otters", "FOXES")
    expected = report.paired(2001).win_probability({"home": ["Foxes"], "away": ["Otters"]})[0]
    assert probability == pytest.approx(expected, abs=6e-4)
    assert (home > away) == (probability > 0.5)


def test_project_settings_do_not_apply_to_other_file(write_settings, file):
    outside_project = run_predict("Otters", "Foxes", "--games", file)
    write_settings("simulated: true, as_of: 2001-05-01")
    assert run_predict("Otters", "Foxes", "--games", file) == outside_project != run_predict("Otters", "Foxes")


def test_options_merge_with_settings_and_conflicting_date_is_rejected(write_settings, file):
    write_settings("games: our games.csv, aliases: {Otters: Beavers}")
    assert re.search(r"(?s)(?=.*Beavers)(?=.*Hares)", run_command("rank", file, "--alias", "Foxes=Hares").stdout)
    assert "falls in the 2001 season" in run_command("rank", file, "--season", 2002, "--as-of", "2001-06-01").stderr


def test_starter_and_date_options_change_output(file):
    pitchers = an.fit_runs(an.read_games(file).query("season == 2002"), "laplace").pitchers.query("team == 'Foxes'")
    best, worst = (
        run_predict("Otters", "Foxes", "--games", file, "--home-starter", name.removeprefix("Foxes "))
        for name in pitchers.pitcher.iloc[[0, -1]]
    )
    assert best[2] > worst[2] + 0.005 and best[0] < worst[0]
    assert (
        "morning of June 1, 2001"
        in run_command("predict", "Otters", "Foxes", "--games", file, "--date", "2001-06-01").stdout
    )
    assert "366 games of 2001" in run_command("rank", file, "--as-of", "2001-06-01").stderr


def test_predict_uses_league_scoring_level():
    assert run_predict("Voles", "Otters", "--games", CASES / "slow_pitch.csv") == pytest.approx((15, 15, 0.5), rel=0.1)
    assert run_predict("Voles", "Otters", "--games", CASES / "low_scores.csv")[2] > 0.88
    assert run_predict("T00", "T01", "--games", CASES / "two_lopsided.csv")[2] < 0.15


def test_rank_lists_forfeit_only_team_without_rank():
    assert re.search(r"\n +2 +[AB] +2 +1 .*\n +– +C +0 +2 ", run_command("rank", CASES / "only_forfeits.csv").stdout)


def test_check_and_init_print_parse_result(tmp_path):
    description = run_command("check", CASES / "half_season.csv").stdout
    init_output = run_command(
        "init", tmp_path, "--games", CASES / "half_season.csv", "--title", "Sunday *League*"
    ).stdout
    assert (
        "Home Runs" in description
        and description in init_output
        and f"copied to {tmp_path / 'data/half_season.csv'}" in init_output
    )
    assert r"Sunday \*League\*" in (tmp_path / "_quarto.yml").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["Oters", "Foxes"], "Did you mean Otters"),
        (["Foxes", "foxes"], "cannot play itself"),
        (["Foxes", "Otters", "--date", "June"], "year-month-day"),
    ],
)
def test_predict_reports_invalid_argument(file, arguments, message):
    result = run_command("predict", *arguments, "--games", file)
    assert (result.exit_code, message in result.stderr) == (1, True)


def test_init_copies_league_template_without_major_league_text(file, tmp_path):
    assert run_command("init", tmp_path / "book", "--games", file).exit_code == 0
    pages = {path.relative_to(tmp_path / "book"): path.read_text() for path in (tmp_path / "book").rglob("*.qmd")}
    template = ROOT / "analysis/project/league"
    assert all(pages[path.relative_to(template)] == path.read_text() for path in template.rglob("*.qmd"))
    assert not re.search("MLB|Retrosheet|FiveThirtyEight|major.league", "".join(pages.values()))
    assert (tmp_path / "book/data/our games.csv").read_bytes() == file.read_bytes()
    assert list((tmp_path / "book/stan").glob("*.stan"))


def test_init_does_not_overwrite_files(tmp_path):
    (tmp_path / "index.qmd").write_text("Mine")
    assert "overwrites nothing" in run_command("init", tmp_path).stderr
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("index.qmd", "Mine")]


def test_render_reports_missing_quarto(tmp_path, monkeypatch):
    run_command("init", tmp_path, "--demo")
    monkeypatch.setenv("PATH", "")
    assert re.search("Quarto was not found.*micromamba install", run_command("render", "--project", tmp_path).stderr)


@pytest.mark.slow
def test_predict_resolves_club_and_pitcher_names(real):
    printed = run_command("predict", "red sox", "NY Yankees", "--home-starter", "cole", "--date", "2024-09-16").stdout
    assert re.search(r"away +Red Sox +usual starters.*\n.*home +Yankees +Gerrit Cole", printed)
    assert "Boston Red Sox or Chicago White Sox" in run_command("predict", "Sox", "Cubs", "--date", "2024-09-14").stderr


@pytest.mark.slow
def test_predict_matches_today_for_scheduled_game(real):
    game = run_command("predict", "Red Sox", "Yankees", "--date", "2024-09-14").stdout
    day = run_command("today", "--date", "2024-09-14").stdout
    line = r"home +Yankees +Gerrit Cole +([\d.]+) +([\d.]+%)"
    assert re.search(line, game).groups() == re.search(line, day).groups()
    assert re.search(r"favourites won \d+ of 15", day)


def test_rank_merges_relocated_franchise(real):
    teams = pd.read_csv(io.StringIO(run_command("rank", "2024-2025", "--csv").stdout)).set_index("team")
    assert (len(teams), teams.wins["ATH"]) == (30, 69 + 76)


@pytest.mark.slow
def test_export_matches_forecast_games(real):
    games = pd.read_csv(io.StringIO(run_command("export", "2024").stdout))
    assert games.win_probability.to_numpy() == pytest.approx(
        an.forecast_games(2024, "batters").win_probability, abs=1e-4
    )
