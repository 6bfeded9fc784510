"""The locations of the checkout, the real records and the caches."""

import contextlib
import os
from pathlib import Path

import pytest

from analysis import paths

ROOT = Path(__file__).parents[2]
PROGRAM_DIRECTORY = paths.get_program_directory()
RESULT_DIRECTORY = paths.get_result_directory()
# Real records are used only if they are already on this machine.
_CANDIDATE_MIRRORS = [Path(os.environ.get("MATCHUPS_MIRROR") or "/nonexistent"), paths.get_download_directory()]
REAL_MIRROR = next((path.resolve() for path in _CANDIDATE_MIRRORS if path.is_dir()), ROOT)
SAMPLE_DIRECTORY = Path(os.environ.get("MATCHUPS_SAMPLES", REAL_MIRROR.parent / "samples"))


def create_cache_directory(directory):
    """Create a directory for MATCHUPS_CACHE that shares the machine's compiled Stan programs."""
    PROGRAM_DIRECTORY.mkdir(parents=True, exist_ok=True)
    directory.mkdir(exist_ok=True)
    with contextlib.suppress(FileExistsError):
        (directory / "stan").symlink_to(PROGRAM_DIRECTORY, target_is_directory=True)
    return directory


def require_path(path, description, required=True):
    """Skip the test if `path` is missing, or fail it under MATCHUPS_REQUIRE_DATA."""
    if not path.exists():
        stop_test = pytest.fail if required and os.environ.get("MATCHUPS_REQUIRE_DATA") else pytest.skip
        stop_test(f"{description} not available")
