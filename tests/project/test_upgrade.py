"""What users of version 1 stored still opens, and the changelog's upgrade step works."""

import re
import shlex
import shutil
import zipfile

import pytest

from analysis import report
from tests.support.chapters import run_book
from tests.support.commands import run_command
from tests.support.environment import ROOT
from tests.support.projects import read_front_page_and_pdf, replace_text, run_quarto

# As version 1's `init --games` wrote them, with a user's changes.
OLD_SETTINGS = """analysis:
  games: data/results.csv
  aliases:
    Wasps: Hornets
  seasons:           # to rank; blank for the latest seven
  test_seasons:      # blank for all
  featured:          # the season to lead with; blank for the last one ranked
  as_of:             # a date, to show its season as it stood that morning
  cutoff: 3
  home_odds: 1.17    # the Poisson article's factor on the home team's odds
  ability_sd: 1      # the prior on abilities
  home_sd: 1         # the prior on the home advantage
  margin_bins: [1, 2, 5]  # the smallest margin of each size of win
  draws: 2000
  seed: 7

"""
# Every name that version 1's manual offered to a chapter.
OWN_CHAPTER = """# Wins alone {#sec-wins}

{{< include /chapters/_setup.qmd >}}

```{python}
#| label: ranks
fit = report.paired(season=2001, model="home")
an.plot_ranks(fit)
```

`{python} say.opening(report.name(fit.ranks.team[0]))` came first,
with a `{python} say.chance(fit.ranks.best[0])` chance of being the best.

```{python}
#| label: others
gap = an.brier_difference(report.test_games(), "Poisson + home", backtest.HOME_ONLY)
print(say.comparison(gap, "it"), say.interval(gap), say.number(1), say.percent(0.5))
print(say.count(len(report.games()), "game"))
print(report.poisson().cutoff, len(report.runs().teams), len(report.forecast().teams))
an.captioned("tbl-teams", an.table(fit.ranks, team="Team", best="Best|chance"), "Ranks.")
```
"""


@pytest.fixture
def old_project(tmp_path, monkeypatch, season):
    monkeypatch.chdir(tmp_path)
    for directory in ("data", "chapters"):
        (tmp_path / "old" / directory).mkdir(parents=True)
    season[:240][["date", "home", "away", "home_score", "away_score"]].to_csv("old/data/results.csv", index=False)
    (tmp_path / "old/_quarto.yml").write_text(OLD_SETTINGS + "project: {type: book}")
    (tmp_path / "old/chapters/wins.qmd").write_text(OWN_CHAPTER)
    return tmp_path / "old"


def test_released_settings_are_loaded(old_project, monkeypatch):
    monkeypatch.chdir(old_project)
    assert (report.settings().seed, report.poisson().cutoff, "Hornets" in set(report.games().home)) == (7, 3, True)


@pytest.mark.slow
def test_changelog_upgrade_command_gives_working_project(old_project):
    command = re.search(r"`matchups (init new --games [^`]*)`", (ROOT / "CHANGELOG.md").read_text())[1]
    assert run_command(*shlex.split(command)).exit_code == 0
    new = old_project.with_name("new")
    config = (new / "_quarto.yml").read_text()
    (new / "_quarto.yml").write_text(OLD_SETTINGS + config.partition("\n\n")[2])
    shutil.copy(old_project / "chapters/wins.qmd", new / "chapters")
    replace_text(new / "_quarto.yml", "    - index.qmd\n", "    - index.qmd\n    - chapters/wins.qmd\n")
    pages = run_book(new)
    assert "Hornets" in pages["index"]
    assert re.search(r"\w+ came first,\nwith a \d+\\% chance", pages["wins"]) and "3 12 12" in pages["wins"]


def extract_released_league(directory, case):
    """Write the configuration, chapters and assets that version 0.2.0's `init --games` wrote, with `case` as data."""
    with zipfile.ZipFile(ROOT / "tests/project/league_0.2.0.zip") as archive:
        archive.extractall(directory)
    (directory / "data").mkdir()
    shutil.copy(ROOT / f"tests/cases/{case}.csv", directory / "data/half_season.csv")
    return directory


@pytest.mark.slow
@pytest.mark.parametrize("case", ["first_week", "two_divisions"])
def test_released_league_chapters_run(tmp_path, case):
    pages = run_book(extract_released_league(tmp_path / "league", case))
    assert "How it may end" in pages["index"] and "inline-error" not in "".join(pages.values())


@pytest.mark.slow
def test_released_league_project_renders(tmp_path):
    directory = extract_released_league(tmp_path / "league", "half_season")
    result = run_quarto(directory)
    assert result.returncode == 0, result.stderr
    for text in read_front_page_and_pdf(directory):
        text = " ".join(text.split())
        assert "with 56 games to come" in text
        assert len(re.findall(r"Eastfield Athletics\s*6–6–2", text)) == 1
