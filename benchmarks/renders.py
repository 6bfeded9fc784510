"""Renders of the whole report, beside the same chapters without hooks and beside a bare book."""

import contextlib
import itertools
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pytest
import yaml

from analysis import paths
from analysis.models import compiler, paired
from analysis.project import scaffold
from analysis.project.book import open_book
from benchmarks.measure import (
    Row,
    build_ceiling_row,
    build_memory_row,
    build_speedup_row,
    measure_command,
    run_quietly,
    time_alternately,
    time_call,
    use_empty_cache,
)
from tests.support import fake_api

RENDER = ["quarto", "render"]
SLOWEST_CHAPTER = "chapters/rankings.qmd"
_edit_numbers = itertools.count()


def _write_bare_book(report: Path, directory: Path) -> None:
    """Write a book with the chapter names of `report`, in which each chapter only imports pandas and seaborn."""
    with contextlib.chdir(report):
        names = [chapter.relative_to(report).as_posix() for chapter in open_book().chapters]
    config = {
        "project": {"type": "book", "execute-dir": "project", "output-dir": "_site"},
        "book": {"title": "Bare", "author": "Nobody", "chapters": names},
        "execute": {"freeze": "auto", "daemon": False},
        "format": {"html": "default", "typst": "default"},
    }
    (directory / "chapters").mkdir(parents=True)
    (directory / "_quarto.yml").write_text(yaml.safe_dump(config))
    for name in names:
        (directory / name).write_text(f"# {Path(name).stem}\n\n```{{python}}\nimport pandas, seaborn\n```\n")


def _write_report_without_hooks(directory: Path) -> None:
    scaffold.write_project(directory, {})
    config = yaml.safe_load((directory / "_quarto.yml").read_text())
    del config["project"]["pre-render"], config["project"]["post-render"]
    (directory / "_quarto.yml").write_text(yaml.safe_dump(config, sort_keys=False))


def _write_report_without_players(directory: Path) -> None:
    scaffold.write_project(directory, {})
    (directory / "chapters/players.qmd").write_text("# Players {#sec-players}\n")


def _edit_and_render(pattern: str, arguments: list[str], directory: Path) -> None:
    """Append a cell to each chapter that matches `pattern`, and render."""
    for chapter in directory.glob(pattern):
        if not chapter.name.startswith("_"):
            chapter.write_text(chapter.read_text() + f"\n```{{python}}\nprint({next(_edit_numbers)})\n```\n")
    run_quietly([*RENDER, *arguments], directory)


def _edit_first_cell_and_render_page(directory: Path) -> None:
    """Edit the first cell of SLOWEST_CHAPTER, after which no result of `an.cached` is reused, and render the page."""
    chapter = directory / SLOWEST_CHAPTER
    chapter.write_text(chapter.read_text().replace("\n```\n", f"\nedit_number = {next(_edit_numbers)}\n```\n", 1))
    run_quietly([*RENDER, SLOWEST_CHAPTER, "--to", "html"], directory)


def _compare_with_no_hooks(work: str, duration: float, baseline: float, target: float) -> Row:
    return build_speedup_row(work, f"{duration:.0f} s", f"no hooks: {baseline:.0f} s", baseline / duration, target)


def _time_render_from_nothing(write_report: Callable[[Path], None]) -> float:
    with use_empty_cache(keep_programs=False) as directory:
        write_report(directory / "report")
        return measure_command(RENDER, directory / "report")[0]


def renders() -> Iterator[Row]:
    with use_empty_cache(keep_programs=False) as directory:
        report, no_hooks, bare = directory / "report", directory / "no hooks", directory / "bare"
        scaffold.write_project(report, {})
        _write_report_without_hooks(no_hooks)
        _write_bare_book(report, bare)
        from_nothing, peak = measure_command(RENDER, report)
        yield build_memory_row(f"Everything from nothing, in {from_nothing:.0f} s", peak, 3)

        duration, baseline = time_alternately(partial(_edit_and_render, "**/*.qmd", []), report, no_hooks, 1)
        yield _compare_with_no_hooks("Every chapter, fits cached", duration, baseline, 2)

        render_page = partial(_edit_and_render, SLOWEST_CHAPTER, [SLOWEST_CHAPTER, "--to", "html"])
        duration, baseline = time_alternately(render_page, report, bare, 3)
        yield build_ceiling_row("Append a cell, and render that page", duration, "the bare page", baseline, 2)
        duration, baseline = time_alternately(_edit_first_cell_and_render_page, report, bare, 1)
        yield build_ceiling_row("Edit its first cell, and render it", duration, "the bare page", baseline, 2)

    baseline = _time_render_from_nothing(_write_report_without_hooks)
    yield _compare_with_no_hooks("Everything from nothing", from_nothing, baseline, 1.5)
    baseline = _time_render_from_nothing(_write_report_without_players)
    yield build_ceiling_row("Everything from nothing", from_nothing, "without the players chapter", baseline, 1.2)


def small_league() -> Iterator[Row]:
    with use_empty_cache() as directory:
        league, bare = directory / "league", directory / "bare"
        scaffold.write_project(league, {"games": paths.BOOK_DIRECTORY / "tests/cases/half_season.csv"})
        _write_bare_book(league, bare)
        compiler.compile_program(paired.PROGRAMS["margin"])
        duration, baseline = time_alternately(partial(run_quietly, RENDER), league, bare, 1)
        yield build_ceiling_row("A small league's first site", duration, "the bare book", baseline, 2)


def new_day() -> Iterator[Row]:
    """Render two July mornings of 2025, with that season served by a loopback Stats API."""
    downloads, results = paths.get_download_directory(), paths.get_result_directory()
    with (
        use_empty_cache() as directory,
        pytest.MonkeyPatch.context() as patch,
        fake_api.serving(downloads, 2025) as api,
    ):
        paths.get_download_directory().unlink()
        report = directory / "report"
        scaffold.write_project(report, {})
        # The first morning is not timed, so it may use this machine's cached fits.
        shutil.copytree(paths.ensure_directory(results), paths.get_result_directory(), dirs_exist_ok=True)
        api.go_to("2025-07-09", patch)
        run_quietly(RENDER, report)
        baseline = time_call(partial(_edit_and_render, "**/*.qmd", [], report), 1)
        api.go_to("2025-07-10", patch)
        duration, peak = measure_command(RENDER, report)
        yield build_ceiling_row("A new day's render", duration, "every chapter, fits cached", baseline, 1.5)
        yield build_memory_row("A new day's render", peak, 2)
