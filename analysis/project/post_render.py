"""Quarto's post-render hook. It imports no heavy library, because every edit waits for it."""

import os
from collections.abc import Callable
from pathlib import Path

from analysis import audit, cache
from analysis.project import freeze, inputs, outputs, site
from analysis.project.book import Book, read_text


def _list_new_outputs(book: Book) -> set[Path]:
    list_file = os.environ.get("QUARTO_USE_FILE_FOR_PROJECT_OUTPUT_FILES")
    names = read_text(Path(list_file)) if list_file else os.environ.get("QUARTO_PROJECT_OUTPUT_FILES", "")
    return {Path(os.path.normpath(book.root / name)) for name in names.splitlines()}


def _fingerprint_new_results(book: Book, state: audit.RenderState) -> None:
    """Mark as current each result that Quarto itself executed, if it read only inputs that have not changed since."""
    snapshot = inputs.take_snapshot(book, state.records)
    start_time = (book.root / audit.STATE_FILE).stat().st_mtime_ns
    # Modification times also reveal an edit that was undone.
    is_unchanged = snapshot.files.items() <= state.tracked_files.items()
    is_unchanged &= (book.root / "_quarto.yml").stat().st_mtime_ns <= start_time
    for chapter in book.list_python_chapters():
        name = book.get_name(chapter)
        result = freeze.read_json(freeze.get_result_path(book.root, name))
        is_new = result and "fingerprint" not in result and len(result["hash"].split()) == 1
        if is_new and is_unchanged and snapshot.fingerprints[name] == state.page_fingerprints.get(name):
            is_reusable = audit.read_log(book.root, name) == []
            freeze.set_fingerprint(book, name, state.fingerprints[name] if is_reusable else None)


def _get_page_fingerprints(book: Book, state: audit.RenderState) -> dict[str, str | None]:
    """Return what each page must have been built from, or None if it has inputs that cannot be checked."""
    fingerprints: dict[str, str | None] = {}
    python_chapters = book.list_python_chapters()
    for chapter in book.chapters:
        name = book.get_name(chapter)
        if chapter not in python_chapters:
            fingerprints[name] = cache.hash_content(book.read_source(chapter))[:20]
        elif freeze.read_json(freeze.get_result_path(book.root, name)).get("fingerprint"):
            fingerprints[name] = state.page_fingerprints.get(name)
        else:
            fingerprints[name] = None
    return fingerprints


def run_post_render(book: Book, print_message: Callable[[str], None]) -> None:
    new_outputs = _list_new_outputs(book)
    if "QUARTO_PROJECT_RENDER_ALL" in os.environ:
        outputs.remove_restored_files(book)
    if state := audit.read_render_state(book.root):
        _fingerprint_new_results(book, state)
        outputs.invalidate_outputs(book, new_outputs, _get_page_fingerprints(book, state))
    site.finish_site(book.site, {file for file in new_outputs if file.suffix == ".html"})
    outputs.back_up_site(book)
    for verdict in outputs.list_false_verdicts(book):
        print_message(f"Not true of these settings and games, and marked so on its page. {verdict}")
