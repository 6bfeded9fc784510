"""The stored results in `_freeze`, and which of them Quarto may replay.

A chapter is executed once, as HTML. Its `html.json` gains a `fingerprint`, and is copied for the other formats.
Quarto replays a result while its `hash` is that of the chapter's text, so a result is invalidated by prefixing that
hash. Nothing is deleted, and undoing an edit makes the result current again.
"""

import json
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from analysis.display.markup import remove_web_only_html
from analysis.project.book import Book

_RECORDS_FILE = "_freeze/inputs.json"
_INVALID_PREFIX = "invalid "
# Quarto names a stored result after the suffix of Pandoc's output.
_RESULT_NAMES = {"typst": "typ", "pdf": "tex", "latex": "tex"}
_PRINT_RESULT_NAMES = ("typ", "tex", "docx")


def read_json(file: Path) -> dict[str, Any]:
    """Return the object in `file`, or an empty one if the file is missing or damaged."""
    try:
        content = json.loads(file.read_bytes())
    except OSError, ValueError:
        return {}
    return content if isinstance(content, dict) else {}


def write_json(file: Path, content: Mapping[str, Any]) -> None:
    """Replace `file` atomically, unless it already has `content`."""
    if file.is_file() and read_json(file) == content:
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    temporary_file = file.with_name(f".{file.name}.partial")
    temporary_file.write_text(json.dumps(content, indent=2, ensure_ascii=False), encoding="utf-8", newline="\n")
    temporary_file.replace(file)


def get_result_path(root: Path, chapter_name: str) -> Path:
    return root / "_freeze" / chapter_name / "execute-results/html.json"


def read_records(book: Book) -> dict[str, str]:
    """Return the hashes of the games that the stored results were computed from."""
    return read_json(book.root / _RECORDS_FILE).get("records", {})


def write_records(book: Book, records: Mapping[str, str]) -> None:
    write_json(book.root / _RECORDS_FILE, {"records": dict(sorted(records.items()))})


def list_stale_chapters(book: Book, fingerprints: Mapping[str, str]) -> list[Path]:
    """Return the chapters with Python cells whose stored result has another fingerprint, or lacks a figure."""
    stale = []
    for chapter in book.list_python_chapters():
        name = book.get_name(chapter)
        result = read_json(get_result_path(book.root, name))
        has_figures = all((book.root / "_freeze" / name / figure).is_file() for figure in result.get("figures", []))
        if result.get("fingerprint") != fingerprints[name] or not has_figures:
            stale.append(chapter)
    return stale


def set_fingerprint(book: Book, chapter_name: str, fingerprint: str | None) -> None:
    """Record what a stored result was computed from. With None it is never current again."""
    file = get_result_path(book.root, chapter_name)
    if result := read_json(file):
        directory = file.parents[1]
        figures = sorted(path.relative_to(directory).as_posix() for path in directory.glob("figure-html/*"))
        write_json(file, result | {"fingerprint": fingerprint, "figures": figures})


def import_result(book: Book, chapter_name: str, source_root: Path) -> None:
    """Replace a chapter's stored result with the one in the project at `source_root`."""
    source, target = (root / "_freeze" / chapter_name for root in (source_root, book.root))
    # Until the last line, the old result has no fingerprint, so that an interruption leaves nothing inconsistent.
    set_fingerprint(book, chapter_name, None)
    for figure_directory in target.glob("figure-*"):
        shutil.rmtree(figure_directory)
    shutil.copytree(source, target, dirs_exist_ok=True)


def prepare_replay(book: Book, chapter_name: str, formats: Collection[str], is_replayable: bool) -> None:
    """Let Quarto replay a chapter's result in each of `formats`, or make it execute the chapter in every format."""
    html_file = get_result_path(book.root, chapter_name)
    # Quarto's working copy, which a preview would replay.
    shutil.rmtree(book.root / ".quarto/_freeze" / chapter_name, ignore_errors=True)
    files = set(html_file.parent.glob("*.json"))
    if not is_replayable:
        for file in files:
            if result := read_json(file):
                write_json(file, result | {"hash": _INVALID_PREFIX + result["hash"].split()[-1]})
        return
    result = read_json(html_file)
    files.update(html_file.with_stem(_RESULT_NAMES.get(name, name)) for name in formats)
    result["hash"] = result["hash"].split()[-1]
    write_json(html_file, result)
    if "html" in formats:
        # Quarto deletes a PDF's supporting files, which here are the figures that the site still needs.
        result["result"] = result["result"] | {"supporting": []}
    print_content = result["result"] | {"markdown": remove_web_only_html(result["result"]["markdown"])}
    for file in files - {html_file}:
        write_json(file, (result | {"result": print_content}) if file.stem in _PRINT_RESULT_NAMES else result)
