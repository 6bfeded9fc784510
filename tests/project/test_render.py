"""Real renders of small projects."""

import html
import shutil
from pathlib import Path

import pytest
import yaml

from analysis import paths
from analysis.project import scaffold
from tests.support.commands import run_command
from tests.support.environment import ROOT
from tests.support.names import NAMES
from tests.support.projects import copy_checkout, read_files, read_front_page_and_pdf, replace_text, run_quarto

TITLE = "Our {{< env HOME >}} league"
PAGE = """# Page

{{< include /chapters/_setup.qmd >}}

Games: `{python} len(report.games())`. Cutoff: `{python} report.poisson().cutoff`. Word: `{python} say.ordinal(1)`.

`{python} " / ".join(sorted(report.poisson().teams.team))`

```{python}
#| label: teams
report.poisson().teams[["team"]]
```

```{python}
#| label: scores
import matplotlib.pyplot as plt
plt.plot([1, 2]);
```

Nobody ties.

```{python}
#| label: verdict
an.verdict("Nobody ties.", (report.games().home_score != report.games().away_score).all())
```
"""


@pytest.fixture
def project(tmp_path):
    """One page on a league with awkward names, with a copy of the package to edit."""
    rows = "".join(f'"{home}","{away}",3,2\n' for home in NAMES for away in NAMES if home != away)
    (tmp_path / "games.csv").write_text("home,away,home score,away score\n" + rows)
    directory = tmp_path / "my report"
    scaffold.write_project(directory, {"games": tmp_path / "games.csv"}, title=TITLE)
    config = yaml.safe_load((directory / "_quarto.yml").read_text())
    config["book"] |= {"chapters": ["index.qmd"], "appendices": []}
    config["analysis"]["cutoff"] = None
    (directory / "_quarto.yml").write_text(yaml.safe_dump(config))
    (directory / "index.qmd").write_text(PAGE)
    shutil.copytree(ROOT / "analysis", directory / "analysis", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "data/published.yml", directory / "data")
    return directory


@pytest.mark.slow
def test_names_stay_text_and_no_change_leaves_an_old_number(project):
    first = run_quarto(project)
    assert "Computed: index" in first.stderr, first.stderr
    for text in read_front_page_and_pdf(project):
        assert "Games: 42. Cutoff: 2. Word: 1st." in text
        assert [name for name in NAMES if " ".join(text.split()).count(name) < 2] == []
        assert TITLE in text.replace("\N{WORD JOINER}", "") and str(Path.home()) + " league" not in text
    assert len(list((project / "_site/index_files/figure-html").glob("scores-*.svg"))) == 1
    moved = run_quarto(project, "--output-dir", "elsewhere")
    assert moved.returncode == 0 and "Replayed from _freeze: index" in moved.stderr, moved.stderr
    assert (project / "elsewhere/report.pdf").is_file()
    changes = {
        "Cutoff: 7": ("_quarto.yml", "cutoff: null", "cutoff: 7"),
        "Games: 43": ("data/games.csv", "score\n", "score\nx,y,1,1\n"),
        "Word: 1ST": ("analysis/display/say.py", '1: "st"', '1: "ST"'),
    }
    for expected, (name, old, new) in changes.items():
        replace_text(project / name, old, new)
        process = run_quarto(project)
        assert process.returncode == 0, process.stderr
        assert all(expected in text for text in read_front_page_and_pdf(project))
    assert "marked so on its page. index: “Nobody ties.”" in process.stderr
    assert all("Not true of these settings" in text for text in read_front_page_and_pdf(project))

    replace_text(project / "_quarto.yml", "cutoff: 7", "cutoff: 8")
    assert run_quarto(project / "index.qmd", "--to", "html").returncode == 0
    assert "Cutoff: 8" in html.unescape((project / "_site/index.html").read_text())
    assert not (project / "_site/report.pdf").exists()

    before = read_files(project / "_site"), read_files(project / "_freeze")
    replace_text(project / "_quarto.yml", "cutoff: 8", "cutof: 8")
    assert "Did you mean cutoff" in run_quarto(project).stderr
    assert (read_files(project / "_site"), read_files(project / "_freeze")) == before


@pytest.mark.slow
def test_an_edit_made_offline_destroys_nothing(tmp_path):
    directory = copy_checkout(tmp_path / "clone")
    before = read_files(directory / "_freeze")
    replace_text(directory / "_quarto.yml", "seed: 2016", "seed: 1")
    result = run_quarto(directory)
    assert result.returncode and "MATCHUPS_MIRROR" in result.stderr
    assert read_files(directory / "_freeze") == before != {}


@pytest.mark.site
def test_a_fresh_clone_builds_the_report_with_no_data(tmp_path):
    directory = copy_checkout(tmp_path / "clone")
    assert "Computed: none" in run_quarto(directory).stderr
    assert all("40 of the 40" in text for text in read_front_page_and_pdf(directory))


def test_a_quarto_project_without_the_hook_is_refused_and_unchanged(tmp_path):
    (tmp_path / "_quarto.yml").write_text("project: {type: website}")
    (tmp_path / "_freeze").mkdir()
    (tmp_path / "_freeze/theirs.json").write_text("{}")
    before = read_files(tmp_path)
    assert "not a matchups report" in run_command("render", "--fresh", "--project", tmp_path).stderr
    assert read_files(tmp_path) == before


def test_a_fresh_render_empties_only_our_own_part_of_a_cache(project, store):
    theirs, ours = store / ".cache/joblib/theirs", paths.get_result_directory() / "ours"
    for file in (theirs, ours):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    assert run_command("render", "--fresh", "--project", project, "--", "--help").exit_code == 0
    assert (theirs.exists(), ours.exists()) == (True, False)
