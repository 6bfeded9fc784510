"""Quarto's pre-render hook: executes the stale chapters, and leaves Quarto only current results to replay."""

import dataclasses
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from analysis import audit, cache, paths, progress
from analysis.errors import InputError, MatchupsError
from analysis.project import execution, freeze, inputs, outputs
from analysis.project.book import Book
from analysis.project.invocation import Invocation, find_invocation
lazy from analysis import report
lazy from analysis.display import fonts
lazy from analysis.games.sides import get_starter_names, list_teams
lazy from analysis.project import publishing, records

type PrintMessage = Callable[[str], None]


def _list_formats(book: Book, invocation: Invocation) -> list[str]:
    configured = book.config.get("format", "html")
    configured = [configured] if isinstance(configured, str) else list(configured)
    if "pdf" in invocation.formats and "pdf" not in configured:
        raise InputError(
            "--to pdf needs LaTeX. This book makes its PDF with Typst: run quarto render --to typst. "
            "To use LaTeX, add pdf under format in _quarto.yml."
        )
    return invocation.formats or configured


def _find_missing_characters(book: Book) -> str:
    """Return the characters of the title and of a results file's names that no installed font has."""
    texts = [str(book.config.get("book", {}).get("title", ""))]
    if parsed := report.reading():
        games = parsed.schedule
        texts += [*list_teams(games), *get_starter_names(games), *games.park.dropna().unique(), parsed.describe()]
    return "" if "".join(texts).isascii() else fonts.find_missing_characters(texts)


def _hash_games(book: Book, print_message: PrintMessage) -> dict[str, str]:
    """Return the records of the games. Nothing is downloaded if the stored results can be replayed without them."""
    stored_records = freeze.read_records(book)
    if report.settings().major_league and not (records.DAY_RECORD in stored_records or records.follows_calendar(book)):
        local_records = records.hash_local_games(stored_records)
        if not freeze.list_stale_chapters(book, inputs.take_snapshot(book, local_records).fingerprints):
            return local_records
    game_records = records.hash_games()
    if parsed := report.reading():
        for note in parsed.notes:
            print_message(note)
    if missing_characters := _find_missing_characters(book):
        print_message(fonts.format_font_hint(missing_characters))
        # Installing the font then draws the figures again.
        game_records["missing characters"] = missing_characters
    return game_records


def publish_state(book: Book, invocation: Invocation, game_records: dict[str, str]) -> audit.RenderState:
    """Take a snapshot of the inputs, and write it where the kernels and the post-render hook read it."""
    snapshot = inputs.take_snapshot(book, game_records)
    # The records cover these files, which may be outside the project.
    game_files = [paths.get_download_directory() / name for name in game_records]
    if results_file := report.settings().games:
        game_files.append(book.root / results_file.expanduser())
    game_file_times = {os.path.realpath(file): file.stat().st_mtime_ns for file in game_files if file.is_file()}
    snapshot = dataclasses.replace(snapshot, files=snapshot.files | game_file_times)

    options_hash = cache.hash_content(invocation.execution_options)[:8] if invocation.execution_options else ""
    state = audit.RenderState(
        process_id=invocation.process_id,
        inputs_hash=snapshot.inputs_hash + options_hash,
        fingerprints={name: fingerprint + options_hash for name, fingerprint in snapshot.fingerprints.items()},
        tracked_files=snapshot.files,
        tracked_directories=snapshot.directories,
        untracked_literals=inputs.find_untracked_literals(book, snapshot),
        records=game_records,
        page_fingerprints=snapshot.fingerprints,
    )
    freeze.write_json(book.root / audit.STATE_FILE, dataclasses.asdict(state))
    # The post-render hook takes this as the time when the inputs were read.
    (book.root / audit.STATE_FILE).touch()
    return state


def _list_stale_chapters(book: Book, state: audit.RenderState) -> list[Path]:
    stale = freeze.list_stale_chapters(book, state.fingerprints)
    return [
        chapter
        for chapter in book.list_python_chapters()
        if chapter in stale or book.get_name(chapter) in state.untracked_literals
    ]


def _list_warm_up_commands() -> list[list[str]]:
    """Return the work that most chapters would otherwise wait for on a new machine: compiling, and the forecast."""
    if not report.settings().major_league or any(paths.get_program_directory().glob("program-*")):
        return []
    fit_forecast = "from analysis import report; report.forecast()"
    return [[sys.executable, "-m", "analysis", "compile"], [sys.executable, "-c", fit_forecast]]


def _execute_chapters(
    book: Book, invocation: Invocation, state: audit.RenderState, print_message: PrintMessage
) -> tuple[list[Path], audit.RenderState]:
    """Execute the stale chapters and store their results. Return those chapters, and the state afterwards."""

    def list_pending(chapters: list[Path]) -> list[Path]:
        return [chapter for chapter in chapters if execution.can_execute_in_worker(book, chapter)]

    chapters = list_pending(_list_stale_chapters(book, state))
    replayed = [chapter for chapter in book.chapters if chapter not in chapters]
    for label, group in (("Replayed from _freeze", replayed), ("Computed", chapters)):
        print_message(f"{label}: {', '.join(chapter.stem for chapter in group) or 'none'}")
    if not chapters:
        return [], state

    cache.trim_cache()
    with tempfile.TemporaryDirectory(prefix="matchups-") as temporary_directory:
        executor = execution.Executor(book, Path(temporary_directory), invocation.execution_options, print_message)
        executor.execute(chapters, progress.count_workers(), _list_warm_up_commands())
        before, state = state, publish_state(book, invocation, state.records)
        has_new_content = state.inputs_hash != before.inputs_hash
        # A file that was rewritten unchanged matters only to a chapter that may have read it half written.
        has_race = state.tracked_files != before.tracked_files and (
            executor.errors or any(audit.read_log(book.root, book.get_name(chapter)) for chapter in chapters)
        )
        if (has_new_content or has_race) and len(book.list_python_chapters()) > 1:
            print_message("A file in the project changed during execution, so the chapters now run in order.")
            chapters = list_pending(book.list_python_chapters() if has_new_content else chapters)
            executor.execute(chapters, worker_count=1)
            before, state = state, publish_state(book, invocation, state.records)
        if executor.errors:
            raise MatchupsError("\n\n".join(executor.errors.values()))

        for chapter in chapters:
            name = book.get_name(chapter)
            untracked_inputs = audit.read_log(book.root, name)
            if untracked_inputs:
                print_message(f"{name} reads {untracked_inputs[0]}, so it is executed on every render.")
            is_reusable = untracked_inputs == [] and state.fingerprints[name] == before.fingerprints[name]
            freeze.import_result(book, name, executor.get_worker_root(chapter))
            freeze.set_fingerprint(book, name, state.fingerprints[name] if is_reusable else None)
    return chapters, state


def run_pre_render(book: Book, print_message: PrintMessage) -> None:
    invocation = find_invocation()
    if invocation.renders_all:
        outputs.restore_site(book)
    formats = _list_formats(book, invocation)
    shutil.rmtree(book.root / audit.LOG_DIRECTORY, ignore_errors=True)
    records.require_current_season(book)
    game_records = _hash_games(book, print_message)
    if records.DAY_RECORD in game_records:
        # The archive is an input of the chapters, so it is written before the snapshot is taken.
        publishing.record_forecasts(book.root, print_message)
    state = publish_state(book, invocation, game_records)

    executed: list[Path] = []
    # Quarto itself executes a page that is rendered alone, whatever is stored.
    if invocation.renders_all and book.config.get("execute", {}).get("freeze") and not invocation.overrides_freeze:
        executed, state = _execute_chapters(book, invocation, state, print_message)
    stale = _list_stale_chapters(book, state)
    for chapter in book.list_python_chapters():
        freeze.prepare_replay(book, book.get_name(chapter), formats, chapter in executed or chapter not in stale)
    freeze.write_records(book, state.records)
