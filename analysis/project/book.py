"""A report project: its root, its resolved configuration and its chapters."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis import paths, quarto_yml
from analysis.errors import InputError

PRE_RENDER_COMMAND = "before-render"
_INCLUDE = re.compile(r"""\{\{<\s*include\s+["']?([^>"']+?)["']?\s*>\}\}""")


@dataclass(frozen=True)
class Book:
    root: Path
    config: dict[str, Any]

    @property
    def site(self) -> Path:
        # Quarto sets the variable for its hooks, where --output-dir may have moved the site.
        configured = self.config["project"].get("output-dir", "_book")
        return self.root / os.environ.get("QUARTO_PROJECT_OUTPUT_DIR", configured)

    @property
    def pdf(self) -> Path:
        return self.site / f"{self.config.get('book', {}).get('output-file', 'report')}.pdf"

    @property
    def chapters(self) -> list[Path]:
        return [self.root / name for name in dict.fromkeys(_list_documents(self.config.get("book")))]

    def get_name(self, chapter: Path) -> str:
        """Return the chapter's path without a suffix, such as "chapters/odds". That is its directory in `_freeze`."""
        return chapter.relative_to(self.root).with_suffix("").as_posix()

    def list_sources(self, chapter: Path) -> list[Path]:
        """Return `chapter`, followed by the files that it includes, directly or not."""
        sources = [chapter]
        for source in sources:
            for name in _INCLUDE.findall(read_text(source)):
                # Quarto resolves a nested include against the chapter, not against the including file.
                candidates = (
                    [self.root / name[1:]] if name.startswith("/") else [chapter.parent / name, source.parent / name]
                )
                included = [Path(os.path.normpath(path)) for path in candidates if path.is_file()]
                sources += [path for path in dict.fromkeys(included) if path not in sources]
        return sources

    def read_source(self, chapter: Path) -> str:
        """Return the text of `chapter` and of the files that it includes."""
        return "\n".join(map(read_text, self.list_sources(chapter)))

    def list_python_chapters(self) -> list[Path]:
        """Return the chapters that have Python cells."""
        return [
            chapter for chapter in self.chapters if chapter.suffix == ".qmd" and "{python" in self.read_source(chapter)
        ]


def read_text(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace")


def _list_documents(entries: Any) -> list[str]:
    if isinstance(entries, dict):
        return _list_documents([entries.get(key) for key in ("part", "href", "file", "chapters", "appendices")])
    if isinstance(entries, list):
        return [name for entry in entries for name in _list_documents(entry)]
    return [entries] if str(entries).endswith((".qmd", ".md", ".ipynb")) else []


def open_book() -> Book:
    """Return the project that contains the working directory. A Quarto project without our hook is refused."""
    root = paths.find_project_root()
    if root is None:
        raise InputError("There is no report here (no _quarto.yml). Go to one, or start one with: matchups init DIR")
    book = Book(root, quarto_yml.load_config(root))
    if PRE_RENDER_COMMAND not in str(book.config.get("project")):
        raise InputError(
            f"{root} is not a matchups report: its _quarto.yml lacks "
            f"'pre-render: python -m analysis {PRE_RENDER_COMMAND}'. Start one with: matchups init DIR"
        )
    for chapter in book.chapters:
        if not chapter.is_file():
            raise InputError(f"_quarto.yml lists {chapter.relative_to(root)}, which does not exist.")
    return book
