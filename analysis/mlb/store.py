"""Downloaded files on disk, and the records that keep a request from being repeated."""

import contextlib
import json
import os
import tempfile
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path

from analysis import cache, paths
from analysis.errors import DataUnavailableError, SourceNotFoundError
from analysis.games.dates import get_now, get_today
from analysis.mlb import download
from analysis.mlb.download import SourceConnectionError, Validator

# The minimum time between requests for one file after a transient failure.
RETRY_INTERVAL = timedelta(minutes=15)
UPDATE_INTERVAL = timedelta(days=30)
MAX_UPDATE_CHECKS_PER_DAY = 5
_ERROR_TYPES = {
    error_type.__name__: error_type for error_type in (DataUnavailableError, SourceNotFoundError, SourceConnectionError)
}


def get_path(source: str, name: str) -> Path:
    return paths.get_download_directory() / source / name


def get_fetch_time(path: Path) -> datetime:
    """Return the modification time of `path`, or `datetime.min` if it does not exist."""
    return datetime.fromtimestamp(path.stat().st_mtime) if path.is_file() else datetime.min


def is_from_today(path: Path) -> bool:
    return get_fetch_time(path).date() == get_today()


def _touch_file(path: Path) -> None:
    timestamp = get_now().timestamp()
    os.utime(path, (timestamp, timestamp))


def _write_file(path: Path, content: bytes) -> None:
    """Write `path` atomically, because another process may be reading it."""
    with tempfile.TemporaryDirectory(dir=paths.ensure_directory(path.parent)) as temporary_directory:
        temporary_file = Path(temporary_directory, path.name)
        temporary_file.write_bytes(content)
        _touch_file(temporary_file)
        temporary_file.replace(path)


def _get_record_path(*key: object) -> Path:
    scope = (download.get_mirror(), str(paths.get_download_directory()))
    return paths.get_request_directory() / cache.hash_content((*scope, *map(str, key)))


def was_requested_today(*key: object) -> bool:
    """Return whether `record_request(*key)` has been called today."""
    return is_from_today(_get_record_path("request", *key))


def record_request(*key: object) -> None:
    _write_file(_get_record_path("request", *key), b"")


def _raise_cached_failure(record: Path, optional: bool) -> None:
    """Re-raise today's failure in `record`.

    HTTP 404 is cached until midnight. For an `optional` file so is a refusal, and a transient failure
    is cached for RETRY_INTERVAL.
    """
    if not is_from_today(record):
        return
    type_name, message = json.loads(record.read_bytes())
    error = _ERROR_TYPES[type_name](message)
    is_expired = isinstance(error, SourceConnectionError) and get_now() - get_fetch_time(record) >= RETRY_INTERVAL
    if isinstance(error, SourceNotFoundError) or (optional and not is_expired):
        raise error


@contextlib.contextmanager
def _cache_failure(path: Path, optional: bool) -> Iterator[None]:
    record = _get_record_path("failure", path)
    _raise_cached_failure(record, optional)
    try:
        yield
    except DataUnavailableError as error:
        if not download.is_directory_mirror():
            _write_file(record, json.dumps([type(error).__name__, str(error)]).encode())
        raise


def fetch_file(source: str, name: str, validate: Validator, optional: bool = False) -> Path:
    """Return the stored file `name`, downloading it if it is absent. See `_raise_cached_failure` for `optional`."""
    path = get_path(source, name)
    if not path.is_file():
        paths.ensure_directory(paths.get_download_directory())
        with _cache_failure(path, optional):
            _write_file(path, download.download_content(source, name, validate))
    return path


def refresh_file(path: Path, get_content: Callable[[], bytes]) -> bool:
    """Replace `path` with `get_content()`, and return whether that succeeded.

    A failure is logged if `path` exists, and raised otherwise.
    """
    paths.ensure_directory(paths.get_download_directory())
    try:
        with _cache_failure(path, optional=True):
            _write_file(path, get_content())
    except DataUnavailableError as error:
        if not path.is_file():
            raise
        download.warn_once(f"Using {path.name} as it was on {get_fetch_time(path):%Y-%m-%d}. {error}")
        return False
    return True


def update_file(source: str, name: str, validate: Validator) -> None:
    """Replace the stored file `name` if its source has changed it, checking once per UPDATE_INTERVAL.

    The stored file is usable either way, so a failure is not reported. It ends the day's checks.
    """
    path = get_path(source, name)
    fetch_time = get_fetch_time(path)
    if get_now() - fetch_time < UPDATE_INTERVAL or not os.access(path.parent, os.W_OK):
        return
    check_count = sum(was_requested_today("update", index) for index in range(MAX_UPDATE_CHECKS_PER_DAY))
    if check_count == MAX_UPDATE_CHECKS_PER_DAY or was_requested_today("failed update"):
        return
    record_request("update", check_count)
    try:
        content = download.download_if_modified(source, name, validate, fetch_time)
    except SourceNotFoundError:
        content = None
    except DataUnavailableError:
        record_request("failed update")
        return
    if content is None:
        _touch_file(path)
    else:
        _write_file(path, content)
