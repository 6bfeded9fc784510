"""Parallel loops."""

import os
import subprocess
import sys
from pathlib import Path

import analysis as an
from analysis import paths


def test_worker_processes_follow_the_working_directory_and_the_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("analysis.progress.count_workers", lambda: 2)
    for name in ["first", "second"]:
        directory = tmp_path / name
        directory.mkdir()
        monkeypatch.chdir(directory)
        monkeypatch.setenv("MATCHUPS_CACHE", name)
        results = an.in_parallel(lambda _: (os.getpid(), Path.cwd(), paths.get_download_directory()), range(2))
        for process_id, working_directory, download_directory in results:
            assert process_id != os.getpid()
            assert (working_directory, download_directory) == (directory, directory / name / "downloads")


def test_threads_and_their_progress_bar_leave_no_child_process():
    code = (
        "import analysis as an, psutil; print(an.in_parallel(abs, [-1, -2], threads=True), psutil.Process().children())"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[1, 2] []"
