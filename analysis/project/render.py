"""`matchups render`: Quarto, run with this environment's Python."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from analysis import paths
from analysis.project import execution, freeze, outputs
from analysis.project.book import Book
lazy from analysis.project import records


def render_book(book: Book, fresh: bool, arguments: Sequence[str]) -> int:
    """Run `quarto render` with `arguments`, and return its exit status. `fresh` first invalidates every result."""
    quarto = execution.find_quarto()
    if fresh:
        # Nothing is invalidated unless the games are available to compute it again.
        records.fetch_downloads()
        shutil.rmtree(paths.get_result_directory(), ignore_errors=True)
        for chapter in book.list_python_chapters():
            freeze.set_fingerprint(book, book.get_name(chapter), None)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    environment = os.environ | {"QUARTO_PYTHON": sys.executable, "PATH": path}
    status = subprocess.run([quarto, "render", *arguments], cwd=book.root, env=environment).returncode
    if status:
        outputs.restore_site(book)
    return status
