"""Results of package calls on disk, keyed by their arguments, the package's source and library versions."""

import contextlib
import dataclasses
import functools
import hashlib
import inspect
import os
import pickle
import sys
import uuid
import zipfile
from collections.abc import Callable
from datetime import date
from importlib.metadata import version
from numbers import Number
from pathlib import Path
from typing import Any

lazy import numpy as np
lazy import pandas as pd
lazy from filelock import FileLock

from analysis import paths
from analysis.errors import InputError

MAX_CACHE_BYTES = 2 * 2**30
# The layers that have cached calls, lowest first. pyproject.toml has import-linter enforce this order.
LAYERS = ("games", "models", "evaluation", "mlb", "results_file", "forecast", "odds")
SHARED_MODULES = ("cache.py", "errors.py", "paths.py", "progress.py")
SOURCE_SUFFIXES = (".py", ".stan", ".json")
LIBRARIES = (
    "numpy",
    "pandas",
    "scipy",
    "pyarrow",
    "statsmodels",
    "patsy",
    "cmdstanpy",
    "arviz-stats",
    "python-calamine",
    "python-dateutil",
    "rapidfuzz",
)
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def hash_content(value: Any) -> str:
    """Return a hash of `value` that does not depend on its memory layout. A Path is hashed by its file's content."""
    return hashlib.sha256(_serialize(value)).hexdigest()


def _serialize(value: Any) -> bytes:
    if isinstance(value, bytes):
        return value
    if isinstance(value, Path):
        return _serialize_path(value)
    if isinstance(value, str | Number | date | None):
        return repr(value).encode()
    if isinstance(value, list | tuple):
        return b"[" + b"".join(hashlib.sha256(_serialize(item)).digest() for item in value)
    if isinstance(value, dict):
        return _serialize(list(value.items()))
    if isinstance(value, set | frozenset):
        return _serialize(sorted(map(hash_content, value)))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
        return _serialize([type(value).__qualname__, *fields])
    if isinstance(value, pd.DataFrame):
        return _serialize([value.index, *((name, _serialize_column(column)) for name, column in value.items())])
    if isinstance(value, pd.Series):
        return _serialize([value.index, value.name, _serialize_column(value)])
    if isinstance(value, pd.Index):
        return _serialize([list(value.names), _serialize_column(value)])
    if isinstance(value, np.ndarray):
        return _serialize([value.shape, _serialize_column(pd.Series(value.ravel()))])
    return pickle.dumps(value)


def _serialize_path(path: Path) -> bytes:
    if path.suffix == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return repr([(entry.filename, entry.CRC, entry.file_size) for entry in archive.filelist]).encode()
    return path.name.encode() + path.read_bytes() if path.is_file() else repr(path).encode()


def _serialize_column(column: pd.Series | pd.Index) -> bytes:
    if isinstance(column.dtype, pd.StringDtype):
        return "\0".join(column.fillna("\1").tolist()).encode()
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _serialize([column.dtype.categories, column.dtype.ordered, column.array.codes])
    if column.dtype == object:
        return _serialize(column.tolist())
    if not isinstance(column.dtype, np.dtype):
        return repr(column.dtype).encode() + pd.util.hash_pandas_object(column, index=False).to_numpy().tobytes()
    return repr(column.dtype).encode() + column.to_numpy().tobytes()


def _get_entry_path(key: str) -> Path:
    return paths.ensure_directory(paths.get_result_directory()) / f"{key}.pickle"


def read_entry(key: str) -> bytes | None:
    """Return the bytes stored under `key`, or None if the entry is missing or fails its checksum."""
    path = _get_entry_path(key)
    try:
        stored = path.read_bytes()
        # trim_cache evicts by modification time.
        os.utime(path)
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if hashlib.sha256(content).digest() == checksum else None


def write_entry(key: str, content: bytes) -> None:
    """Store `content` under `key` atomically."""
    path = _get_entry_path(key)
    temporary_file = path.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        temporary_file.write_bytes(hashlib.sha256(content).digest() + content)
        temporary_file.replace(path)
    except OSError as error:
        temporary_file.unlink(missing_ok=True)
        raise InputError(
            f"Cannot write to {path.parent}: {error.strerror}. Free some space, or set MATCHUPS_CACHE."
        ) from error


def trim_cache() -> None:
    """Delete the least recently used entries until the rest fit in MAX_CACHE_BYTES. Request records are kept."""
    entries, request_directory = [], paths.get_request_directory()
    for path in paths.get_result_directory().rglob("*"):
        # Another process may be replacing or trimming entries.
        with contextlib.suppress(FileNotFoundError):
            if path.is_file() and path.parent != request_directory:
                entries.append((path.stat().st_mtime, path.stat().st_size, path))
    total_bytes = 0
    for _, size, path in sorted(entries, reverse=True):
        total_bytes += size
        if total_bytes > MAX_CACHE_BYTES:
            path.unlink(missing_ok=True)


def list_source_files(layer: str) -> list[Path]:
    """Return the source files of `layer`, of the layers below it and of the shared modules."""
    files = [paths.PACKAGE_DIRECTORY / name for name in SHARED_MODULES]
    for name in LAYERS[: LAYERS.index(layer) + 1]:
        files += [file for file in (paths.PACKAGE_DIRECTORY / name).rglob("*") if file.suffix in SOURCE_SUFFIXES]
    return sorted(files)


@functools.cache
def _hash_source(layer: str) -> str:
    return hash_content(list_source_files(layer))


@functools.cache
def _list_versions() -> list[str]:
    return [sys.version, os.environ.get("CMDSTAN", ""), *map(version, LIBRARIES)]


def cached[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Cache a function of one of LAYERS. Its result must depend only on its arguments, none of which is code."""
    # Hashed on import, so that the key describes the code that was loaded and not a later edit.
    source_hash = _hash_source(function.__module__.split(".")[1])

    @functools.wraps(function)
    def call_cached(*args: P.args, **kwargs: P.kwargs) -> T:
        call = inspect.signature(function).bind(*args, **kwargs)
        call.apply_defaults()
        key = hash_content((function.__module__, function.__qualname__, source_hash, _list_versions(), call.arguments))
        content = read_entry(key)
        if content is None:
            # Chapters run concurrently and share fits: one process computes the result, and the others wait for it.
            with FileLock(_get_entry_path(key).with_suffix(".lock")):
                content = read_entry(key)
                if content is None:
                    content = pickle.dumps(function(*args, **kwargs), protocol=4)
                    write_entry(key, content)
        return pickle.loads(content)

    return call_cached
