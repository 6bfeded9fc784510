"""The output directory: kept whole when a render fails, and free of stale pages when one succeeds."""

import html
import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from analysis import cache
from analysis.project import freeze
from analysis.project.book import Book, read_text

# In the output directory: the fingerprint that each page or document was built from.
_MANIFEST = ".matchups.json"
# Restored files get this modification time. Quarto overwrites any of them that it still builds.
_RESTORED_MTIME = 1_000_000_000
_OUT_OF_DATE_PAGE = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>Out of date</title>'
    "<p>The settings, data or code have changed. Run <code>quarto render</code> to bring this page up to date."
)


def _get_backup_directory(book: Book) -> Path:
    return book.root / ".quarto/matchups/sites" / cache.hash_content(os.path.relpath(book.site, book.root))[:12]


def _list_files(directory: Path) -> list[Path]:
    return [path for path in directory.rglob("*") if path.is_file()]


def back_up_site(book: Book) -> None:
    """Keep a copy of the site for `restore_site`."""
    backup = _get_backup_directory(book)
    temporary_directory = backup.with_suffix(".partial")
    shutil.rmtree(temporary_directory, ignore_errors=True)
    shutil.copytree(book.site, temporary_directory)
    shutil.rmtree(backup, ignore_errors=True)
    temporary_directory.rename(backup)


def restore_site(book: Book) -> None:
    """Put back the last site, which Quarto deletes as a full render begins."""
    backup = _get_backup_directory(book)
    if backup.is_dir() and not _list_files(book.site):
        shutil.copytree(backup, book.site, dirs_exist_ok=True)
        for file in _list_files(book.site):
            os.utime(file, (_RESTORED_MTIME, _RESTORED_MTIME))


def remove_restored_files(book: Book) -> None:
    """Delete what `restore_site` wrote and the full render did not write again."""
    for file in _list_files(book.site):
        if file.stat().st_mtime == _RESTORED_MTIME:
            file.unlink()
    for directory, _, _ in book.site.walk(top_down=False):
        if directory != book.site and not any(directory.iterdir()):
            directory.rmdir()


def invalidate_outputs(book: Book, new_outputs: set[Path], fingerprints: Mapping[str, str | None]) -> None:
    """Replace or delete each earlier output whose chapters now have other `fingerprints`, or None.

    A stale page becomes a notice. A stale PDF is deleted, as is the page of a chapter that has left the book.
    """
    current = {f"{name}.html": fingerprint for name, fingerprint in fingerprints.items()}
    book_fingerprint = cache.hash_content(dict(fingerprints))[:20] if all(fingerprints.values()) else None
    manifest = freeze.read_json(book.site / _MANIFEST)
    new_names = {file.relative_to(book.site).as_posix() for file in new_outputs if file.is_relative_to(book.site)}
    for name in {*manifest, *current, book.pdf.name, *new_names}:
        file = book.site / name
        expected = current.get(name) if name.endswith(".html") else book_fingerprint
        if name in new_names:
            manifest[name] = expected
        elif ".." not in file.parts and file.is_file() and (expected is None or manifest.get(name) != expected):
            manifest[name] = None
            if name in current:
                file.write_text(_OUT_OF_DATE_PAGE, encoding="utf-8")
                # `quarto preview` renders a page that is older than its chapter.
                os.utime(file, (0, 0))
            else:
                file.unlink()
            if name.endswith(".html"):
                shutil.rmtree(file.with_name(f"{file.stem}_files") / "figure-html", ignore_errors=True)
    existing = {name: manifest[name] for name in sorted(manifest) if (book.site / name).is_file()}
    freeze.write_json(book.site / _MANIFEST, existing)


def list_false_verdicts(book: Book) -> list[str]:
    """Return each sentence that a built page marks as false, after its page's name."""
    pages = (book.site / f"{book.get_name(chapter)}.html" for chapter in book.chapters)
    return [
        f"{page.stem}: “{html.unescape(sentence)}”"
        for page in pages
        if page.is_file()
        for sentence in re.findall(r'class="verdict-words">(.*?)</span>', read_text(page), re.DOTALL)
    ]
