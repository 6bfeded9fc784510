"""Progress bars, and parallel loops."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TextIO

from tqdm import tqdm
lazy import joblib

from analysis import audit, chapter_cache

# Delay before tqdm displays a progress bar.
PROGRESS_DELAY_SECONDS = 2.0
# Each worker process holds its own copy of the libraries, about 250 MB.
MAX_WORKERS = 4

# tqdm's default lock starts multiprocessing's resource tracker, for which a kernel waits 2.5 s as it shuts down.
tqdm.set_lock(threading.RLock())


def is_in_quarto() -> bool:
    return "QUARTO_EXECUTE_INFO" in os.environ


def _get_progress_stream() -> TextIO | None:
    """Return the process's own stderr under Quarto, which captures a cell's `sys.stderr` for the page."""
    return sys.__stderr__ if is_in_quarto() else sys.stderr


def track_progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Return `items`, with a progress bar after PROGRESS_DELAY_SECONDS."""
    stream = _get_progress_stream()
    return tqdm(items, label, total, file=stream, delay=PROGRESS_DELAY_SECONDS, mininterval=1, leave=False)


@contextlib.contextmanager
def show_timer(label: str) -> Iterator[None]:
    """Display `label` and the elapsed time while the block runs."""
    finished = threading.Event()
    stream = _get_progress_stream()
    with tqdm(
        desc=label, bar_format="{desc}: {elapsed}", file=stream, delay=PROGRESS_DELAY_SECONDS, leave=False
    ) as bar:

        def refresh_timer() -> None:
            while not finished.wait(1):
                bar.update()

        threading.Thread(target=refresh_timer, daemon=True).start()
        try:
            yield
        finally:
            finished.set()


def count_workers() -> int:
    return min(joblib.cpu_count(), MAX_WORKERS)


def _start_worker(working_directory: Path, variables: dict[str, str]) -> None:
    """Initialize a worker process. joblib reuses its workers only while these arguments are unchanged."""
    os.chdir(working_directory)
    os.environ.update(variables)
    audit.start_subprocess_audit()


def _map_in_parallel[T, R](function: Callable[[T], R], items: list[T], label: str, threads: bool) -> list[R]:
    if threads:
        # One more than the cores, so that none is idle while Python parses Stan's output.
        with ThreadPoolExecutor(count_workers() + 1) as thread_pool:
            return list(track_progress(thread_pool.map(function, items), label, len(items)))
    variables = {name: value for name, value in os.environ.items() if name.startswith("MATCHUPS_")}
    process_pool = joblib.Parallel(
        count_workers() if len(items) > 1 else 1,
        return_as="generator",
        initializer=_start_worker,
        initargs=(Path.cwd(), variables),
    )
    results = process_pool(joblib.delayed(function)(item) for item in items)
    return list(track_progress(results, label, len(items)))


def in_parallel[T, R](
    function: Callable[[T], R], items: Iterable[T], label: str = "Working", threads: bool = False
) -> list[R]:
    """Return `function(item)` for each of `items`, in order, computed on every core with a progress bar.

    Args:
        function: Takes one item. It may be defined in a cell, and may be `cached`.
        items: Such as seasons.
        label: The text of the progress bar.
        threads: Use threads instead of processes. That suits Stan fits, which run in processes of their own.

    Example:
        >>> an.in_parallel(lambda season: len(an.load_games(season)), [2019, 2020], threads=True)
        [2429, 898]
    """
    item_list = list(items)
    if not isinstance(function, chapter_cache.CachedFunction):
        return _map_in_parallel(function, item_list, label, threads)
    uncached = function.__wrapped__
    return chapter_cache.compute_missing(
        uncached,
        [((item,), {}) for item in item_list],
        lambda missing: _map_in_parallel(uncached, [item_list[index] for index in missing], label, threads),
    )
