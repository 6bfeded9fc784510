"""The directories that the package reads from and writes to."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from analysis.errors import InputError

PACKAGE_DIRECTORY = Path(__file__).parent
# A wheel has the book inside the package; a checkout has it in the parent directory.
BOOK_DIRECTORY = PACKAGE_DIRECTORY / "book" if (PACKAGE_DIRECTORY / "book").is_dir() else PACKAGE_DIRECTORY.parent


def find_project_root() -> Path | None:
    """Return the nearest directory, from the working directory upward, that contains `_quarto.yml`."""
    working_directory = Path.cwd()
    for directory in (working_directory, *working_directory.parents):
        if (directory / "_quarto.yml").is_file():
            return directory
    return None


def _get_storage_directory(project_root: Path | None) -> Path:
    if override := os.environ.get("MATCHUPS_CACHE"):
        return Path(override).expanduser().resolve()
    return project_root / "data" if project_root else user_cache_path("matchups")


def get_download_directory() -> Path:
    return _get_storage_directory(find_project_root()) / "downloads"


def get_result_directory() -> Path:
    """Return the directory of cached results. It is outside the project, which Quarto scans on every render."""
    # The last component names the package, because the parent may be the user's own ~/.cache.
    return _get_storage_directory(None) / ".cache" / "matchups-results"


def get_request_directory() -> Path:
    """Return the directory of the records that keep a download from being requested again the same day."""
    return get_result_directory() / "requests"


def get_program_directory() -> Path:
    """Return the directory of compiled Stan programs, which all projects share."""
    return _get_storage_directory(None) / "stan"


def ensure_directory(directory: Path) -> Path:
    """Create `directory` if necessary, check that it is writable, and return it."""
    hint = "Set MATCHUPS_CACHE to a writable directory."
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create the directory {directory}: {error.strerror}. {hint}") from error
    if not os.access(directory, os.W_OK):
        raise InputError(f"Cannot write to the directory {directory}. {hint}")
    return directory
