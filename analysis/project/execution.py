"""Executes chapters side by side, each by a Quarto process of its own in a minimal copy of the project.

The copy keeps the processes' working files apart. The cells still run in the real project's directory.
"""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from analysis import audit
from analysis.errors import MatchupsError
from analysis.project import freeze
from analysis.project.book import Book

# Options that only affect the page, and may name files that the copy lacks.
_PAGE_OPTIONS = (
    "bibliography",
    "brand",
    "csl",
    "css",
    "filters",
    "include-after-body",
    "include-before-body",
    "include-in-header",
    "metadata-files",
    "profile",
    "shortcodes",
    "template",
    "template-partials",
    "theme",
    "website",
)
# Only the stored result is used, so Pandoc is given an empty page.
_EMPTY_PAGE_FILTER = "function Pandoc(document) return pandoc.Pandoc({}, document.meta) end\n"
_KERNEL_STARTUP = "import analysis.audit\nanalysis.audit.start_kernel_audit(get_ipython())\ndel analysis\n"
# What Quarto tells a hook about its render, which must not reach another Quarto process.
_RENDER_VARIABLES = ("QUARTO_PROJECT_", "QUARTO_PROFILE", "QUARTO_USE_FILE_FOR_")
_ERROR_LINE_COUNT = 60


def find_quarto() -> str:
    quarto = shutil.which("quarto", path=os.pathsep.join([os.environ.get("QUARTO_BIN_PATH", ""), os.environ["PATH"]]))
    if quarto is None:
        raise MatchupsError(
            "Quarto was not found. Activate the project's environment, or run: micromamba install -c conda-forge quarto"
        )
    return quarto


def _omit_page_options(options: Any) -> dict[str, Any]:
    return (
        {key: value for key, value in options.items() if key not in _PAGE_OPTIONS} if isinstance(options, dict) else {}
    )


def _build_worker_config(book: Book, chapter: Path) -> dict[str, Any]:
    formats = book.config.get("format")
    html_options = _omit_page_options(formats.get("html") if isinstance(formats, dict) else None)
    chapters = dict.fromkeys(["index.qmd", chapter.relative_to(book.root).as_posix()])
    return _omit_page_options(book.config) | {
        "project": {"type": "book"},
        "book": {"title": "Worker", "chapters": list(chapters), "search": False},
        "execute": book.config.get("execute", {}) | {"freeze": "auto", "daemon": False},
        "format": {"html": html_options | {"minimal": True, "theme": "none"}},
        "filters": [{"at": "pre-ast", "path": "_empty.lua"}],
    }


def _write_worker_project(book: Book, chapter: Path, directory: Path) -> None:
    directory.mkdir(parents=True)
    (directory / "index.qmd").write_text("# Index\n")
    metadata_files = [parent / "_metadata.yml" for parent in chapter.parents if parent.is_relative_to(book.root)]
    for file in [*book.list_sources(chapter), *metadata_files, book.root / "_variables.yml"]:
        if file.is_file():
            target = directory / file.relative_to(book.root)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
    (directory / "_empty.lua").write_text(_EMPTY_PAGE_FILTER)
    (directory / "_startup.py").write_text(_KERNEL_STARTUP)
    (directory / "_quarto.yml").write_text(yaml.safe_dump(_build_worker_config(book, chapter), sort_keys=False))


def can_execute_in_worker(book: Book, chapter: Path) -> bool:
    """Return whether `chapter` can be copied: it includes nothing from outside the project, and embeds no notebook."""
    is_contained = all(file.is_relative_to(book.root) for file in book.list_sources(chapter))
    return is_contained and "{{< embed" not in book.read_source(chapter)


@dataclass
class Executor:
    """Executes chapters of `book`. Each result is left in the project `get_worker_root(chapter)`."""

    book: Book
    temporary_directory: Path
    options: Sequence[str | Path]
    print_message: Callable[[str], None]
    errors: dict[Path, str] = field(default_factory=dict)

    def get_worker_root(self, chapter: Path) -> Path:
        return self.temporary_directory / str(self.book.chapters.index(chapter))

    def execute(self, chapters: list[Path], worker_count: int, first_commands: Sequence[list[str]] = ()) -> None:
        """Run `first_commands` and then `chapters`, in order, `worker_count` at a time. Failures go to `errors`."""
        self.errors.clear()
        environment = {name: value for name, value in os.environ.items() if not name.startswith(_RENDER_VARIABLES)}
        environment.setdefault("QUARTO_PYTHON", sys.executable)
        environment[audit.PROFILE_VARIABLE] = os.environ.get("QUARTO_PROFILE", "")
        if min(worker_count, len(chapters)) > 1:
            # The chapters share the cores. More BLAS threads or joblib processes would only contend and use memory.
            cores_per_worker = str(max(1, (os.process_cpu_count() or 1) // worker_count))
            environment.setdefault("OMP_NUM_THREADS", cores_per_worker)
            environment.setdefault("LOKY_MAX_CPU_COUNT", cores_per_worker)
        with ThreadPoolExecutor(worker_count) as pool:
            for command in first_commands:
                # These only fill the cache. A chapter that needs the result reports any error.
                pool.submit(subprocess.run, command, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
            futures = [pool.submit(self._execute_chapter, chapter, chapters, environment) for chapter in chapters]
            try:
                for future in futures:
                    future.result()
            finally:
                pool.shutdown(cancel_futures=True)

    def _execute_chapter(self, chapter: Path, chapters: list[Path], environment: dict[str, str]) -> None:
        if self.errors:
            return
        book, name, worker_root = self.book, self.book.get_name(chapter), self.get_worker_root(chapter)
        relative_path = chapter.relative_to(book.root).as_posix()
        shutil.rmtree(worker_root, ignore_errors=True)
        _write_worker_project(book, chapter, worker_root)
        audit.get_log_path(book.root, name).unlink(missing_ok=True)
        working_directory = book.root if book.config["project"].get("execute-dir") == "project" else chapter.parent
        command = [find_quarto(), "render", relative_path, "--to", "html", "--execute-dir", str(working_directory)]
        variables = {
            audit.ROOT_VARIABLE: str(book.root),
            audit.CHAPTER_VARIABLE: name,
            "PYTHONSTARTUP": str(worker_root / "_startup.py"),
        }

        label = f"[{chapters.index(chapter) + 1}/{len(chapters)}] {relative_path}"
        self.print_message(f"{label}: executing")
        start_time = time.monotonic()
        process = subprocess.run(
            [*command, *self.options],
            cwd=worker_root,
            env=environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        # Quarto stores the result before it builds the page, which the real render does again.
        if freeze.read_json(freeze.get_result_path(worker_root, name)):
            self.print_message(f"{label}: done in {time.monotonic() - start_time:.0f} s")
        else:
            self.errors[chapter] = _format_error(
                relative_path, process.stdout.replace(str(worker_root), str(book.root))
            )


def _format_error(relative_path: str, log: str) -> str:
    """Return Quarto's `log` from the last cell that it began, which is the one that failed."""
    lines = log.strip().splitlines()
    cell_indices = [index for index, line in enumerate(lines) if line.lstrip().startswith("Cell ") and "/" in line[:14]]
    start = cell_indices[-1] if cell_indices else max(0, len(lines) - _ERROR_LINE_COUNT)
    return "\n".join([f"{relative_path} failed:", *lines[start:]])
