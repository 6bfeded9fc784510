"""The settings and the publishing workflow that `matchups init` writes."""

import os
import subprocess

import pytest
import yaml

from analysis.forecast.archive import ARCHIVE_FILE
from analysis.project import records, scaffold
from tests.support.projects import write_file


@pytest.fixture
def project_directory(tmp_path):
    scaffold.write_project(tmp_path / "book", {})
    return tmp_path / "book"


def list_steps(project_directory):
    workflow = yaml.safe_load((project_directory / ".github/workflows/publish.yml").read_text())
    return workflow["jobs"]["publish"]["steps"]


def test_new_project_follows_and_requires_current_season(project_directory):
    settings = yaml.safe_load((project_directory / "_quarto.yml").read_text())["analysis"]
    assert settings["seasons"].endswith("-current") and settings["test_seasons"].endswith("-current")
    [render_step] = [step for step in list_steps(project_directory) if step.get("run") == "matchups render"]
    assert render_step["env"][records.REQUIRE_CURRENT_VARIABLE]


def test_workflow_commits_archive_and_keeps_schedule_enabled(project_directory, tmp_path):
    [commit_step] = [step for step in list_steps(project_directory) if "git commit" in step.get("run", "")]
    assert "if" in commit_step

    def run_script(script, **variables):
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull} | variables
        command = ["bash", "-ec", script]
        return subprocess.check_output(command, cwd=project_directory, env=environment, text=True)

    def run_step():
        run_script(commit_step["run"])
        return run_script("git -C ../remote log --format=%s main").splitlines()

    run_script(
        "git init -q --bare ../remote; git init -q -b main; git add .; git remote add origin ../remote; "
        "git -c user.name=A -c user.email=a@example.com commit -qm Start; git push -qu origin main",
        GIT_COMMITTER_DATE="2020-01-01T00:00:00Z",
    )
    assert run_step() == run_step() == ["Keep the publishing schedule enabled", "Start"]
    write_file(project_directory / ARCHIVE_FILE, "date\n")
    write_file(project_directory / "index.qmd", "An edit that the workflow must not commit")
    assert run_step()[0] == "Record the day's forecasts"
    assert run_script("git show --name-only --format=").split() == [ARCHIVE_FILE]
