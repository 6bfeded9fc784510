"""Fingerprints: a hash of all that a chapter could depend on. No code is read to find out what it does depend on."""

import glob
import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from analysis import cache, paths
from analysis.project.book import Book, read_text

# Glob patterns, one a line and relative to the root, of files that no chapter reads.
IGNORE_FILE = ".matchupsignore"
# A directory that contains one of these is a built site, a nested project or an environment.
_UNTRACKED_DIRECTORY_MARKERS = ("site_libs", "_quarto.yml", "pyvenv.cfg", "conda-meta")
_UNTRACKED_NAMES = ("__pycache__", "node_modules", "site_libs", "_freeze", "_quarto.yml")
# The intermediate files that Quarto writes beside a document.
_INTERMEDIATE = re.compile(r"(.+?)(\.(html|typ|tex|html\.md|typ\.md|quarto_ipynb.*)|_files)")
_CODE = re.compile(r"^\s*```+\s*\{python.*?^\s*```|`\{python\}[^`]*`", re.DOTALL | re.MULTILINE)
_STRING_LITERAL = re.compile(r"""(?=(["'])([^\n\0]{1,255}?)\1)""")


@dataclass(frozen=True)
class Snapshot:
    """A project's inputs at one moment."""

    inputs_hash: str  # of all but the chapters' text
    fingerprints: dict[str, str]  # by chapter
    files: dict[str, int]  # the modification time of each tracked file, by real path
    directories: list[str]


def _is_tracked(path: Path, book: Book, excluded: set[Path]) -> bool:
    if path.name.startswith((".", "~$")) or path.name in _UNTRACKED_NAMES or path in excluded:
        return False
    # An included file is part of the text of each chapter that includes it.
    if path.suffix == ".qmd":
        return False
    intermediate = _INTERMEDIATE.fullmatch(path.name)
    if intermediate and any(path.with_name(intermediate[1] + suffix).is_file() for suffix in (".qmd", ".md", ".ipynb")):
        return False
    if path.parent == book.root and path.stem == book.pdf.stem and path.suffix in (".pdf", ".typ", ".docx", ".tex"):
        return False
    if path.is_dir():
        return not path.is_symlink() and not any((path / marker).exists() for marker in _UNTRACKED_DIRECTORY_MARKERS)
    return path.is_file()


def _list_excluded_paths(book: Book) -> set[Path]:
    excluded = {
        *book.chapters,
        book.site,
        book.root / book.config["project"].get("output-dir", "_book"),
        book.root / "data/downloads",
        paths.PACKAGE_DIRECTORY,
        paths.get_download_directory(),
        paths.get_program_directory(),
    }
    if (book.root / IGNORE_FILE).is_file():
        lines = map(str.strip, read_text(book.root / IGNORE_FILE).splitlines())
        patterns = [line.strip("/") for line in lines if line.strip("/") and not line.startswith("#")]
        excluded.update(path for pattern in patterns for path in book.root.glob(pattern))
    return excluded


def list_tracked_paths(book: Book) -> list[Path]:
    """Return the root and every file and directory below it but outputs, chapters and ignored or hidden ones."""
    excluded = _list_excluded_paths(book)
    tracked = [book.root]
    for path in tracked:
        if path.is_dir():
            tracked += [entry for entry in sorted(path.iterdir()) if _is_tracked(entry, book, excluded)]
    return tracked


def _hash_file(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _hash_files(files: list[Path], base: Path) -> list[tuple[str, str]]:
    """Return each file's hash beside its path relative to `base`, so that every machine gets the same list."""
    return sorted((file.relative_to(base).as_posix(), _hash_file(file)) for file in files)


def take_snapshot(book: Book, records: Mapping[str, str]) -> Snapshot:
    """Hash the project's inputs. `records` identifies its games."""
    tracked = list_tracked_paths(book)
    project_files = [path for path in tracked if path.is_file()]
    package_files = [file for file in paths.PACKAGE_DIRECTORY.rglob("*") if file.suffix in cache.SOURCE_SUFFIXES]
    modification_times = {os.path.realpath(file): file.stat().st_mtime_ns for file in [*project_files, *package_files]}
    # The title and the list of chapters change no result.
    config = {key: value for key, value in book.config.items() if key not in ("book", "project", "website")}
    inputs_hash = cache.hash_content(
        [
            config,
            book.config["project"].get("execute-dir"),
            os.environ.get("QUARTO_PROFILE", ""),
            sorted(records.items()),
            _hash_files(project_files, book.root),
            _hash_files(package_files, paths.PACKAGE_DIRECTORY),
            _hash_file(paths.BOOK_DIRECTORY / "data/published.yml"),
        ]
    )
    fingerprints = {
        book.get_name(chapter): cache.hash_content([inputs_hash, book.read_source(chapter)])[:20]
        for chapter in book.chapters
    }
    directories = [os.path.realpath(path) for path in tracked if path.is_dir()]
    return Snapshot(inputs_hash, fingerprints, modification_times, directories)


def _find_untracked_literal(code: str, directories: list[Path], snapshot: Snapshot) -> str | None:
    """Return an untracked file or directory that a string literal in `code` names, relative to `directories`."""
    for _, literal in set(_STRING_LITERAL.findall(code)):
        # A placeholder in an f-string stands for any text.
        pattern = re.sub(r"\{[^}]*\}", "*", glob.escape(os.path.expanduser(literal)))  # noqa: PTH111
        is_path = bool(re.search(r"[\w.]/[\w*]", pattern))
        if "*" in pattern and not is_path:
            continue
        for directory in directories:
            for match in glob.glob(pattern, root_dir=directory):  # noqa: PTH207
                path = (directory / match).resolve()
                if path.is_file() and str(path) not in snapshot.files:
                    return str(path)
                if path.is_dir() and is_path and str(path) not in snapshot.directories:
                    return str(path)
    return None


def find_untracked_literals(book: Book, snapshot: Snapshot) -> dict[str, str]:
    """Return, by chapter name or by module path, an untracked file that its code names.

    The audit misses a library that opens a path in C, such as pyarrow.
    """
    found = {}
    for chapter in book.list_python_chapters():
        code = "\n".join(_CODE.findall(book.read_source(chapter)))
        found[book.get_name(chapter)] = _find_untracked_literal(code, [book.root, chapter.parent], snapshot)
    for module in map(Path, snapshot.files):
        if module.suffix == ".py" and not module.is_relative_to(paths.PACKAGE_DIRECTORY.resolve()):
            found[str(module)] = _find_untracked_literal(read_text(module), [book.root], snapshot)
    return {name: path for name, path in found.items() if path}
