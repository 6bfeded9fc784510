"""Timing, peak memory, and the rows of the table."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil

from analysis import paths


class Row(NamedTuple):
    work: str
    measured: str
    beside: str
    ratio: str
    target: str
    met: bool | None


def build_ceiling_row(work: str, measured: float, beside: str, baseline: float, limit: float) -> Row:
    return Row(
        work=work,
        measured=f"{measured:.3g} s",
        beside=f"{beside}: {baseline:.3g} s",
        ratio=f"{measured / baseline:.2f}x",
        target=f"at most {limit:g}x",
        met=measured <= limit * baseline,
    )


def build_speedup_row(work: str, measured: str, beside: str, gain: float, floor: float) -> Row:
    return Row(work, measured, beside, f"{gain:.1f}x", f"{floor:g}x or better", gain >= floor)


def build_memory_row(work: str, gigabytes: float, limit: float) -> Row:
    return Row(work, f"{gigabytes:.2f} GB", "", "", f"under {limit:g} GB", gigabytes < limit)


def time_call(work: Callable[[], object], repeats: int = 5) -> float:
    """Return the median seconds of `repeats` runs of `work`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times)[repeats // 2]


def time_alternately[T](work: Callable[[T], object], measured: T, baseline: T, repeats: int) -> tuple[float, float]:
    """Return the median seconds of `work` on each argument. Runs alternate, so that machine noise affects both."""
    times = [[time_call(partial(work, which), 1) for which in (measured, baseline)] for _ in range(repeats)]
    here, beside = map(statistics.median, zip(*times, strict=True))
    return here, beside


def run_quietly(command: Sequence[object], directory: Path | None = None) -> str:
    process = subprocess.run([*map(str, command)], cwd=directory, capture_output=True, text=True, check=False)
    if process.returncode:
        raise RuntimeError(process.stderr[-3_000:])
    return process.stdout


def _get_resident_bytes(process: psutil.Process) -> int:
    """A process's resident bytes. Until it has loaded its own program, a child is in its parent's memory."""
    try:
        parent = process.parent()
        return 0 if parent and parent.cmdline() == process.cmdline() else process.memory_info().rss
    except psutil.Error:
        return 0


def measure_command(command: Sequence[object], directory: Path | None = None) -> tuple[float, float]:
    """Return the seconds that `command` takes, and the peak gigabytes of all its processes together."""
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen([*map(str, command)], cwd=directory, stdout=log, stderr=log)
        processes = {process}
        while process.poll() is None:
            processes = {member for member in processes if member.is_running()}
            parents = {member.pid for member in processes}
            processes |= {other for other in psutil.process_iter(["ppid"]) if other.info["ppid"] in parents}
            peak = max(peak, sum(map(_get_resident_bytes, processes)))
            time.sleep(0.1)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(log.read()[-3_000:].decode(errors="replace"))
    return time.perf_counter() - start, peak / 2**30


def build_python_command(code: str) -> list[str]:
    return [sys.executable, "-c", code]


@contextlib.contextmanager
def use_empty_cache(keep_programs: bool = True) -> Iterator[Path]:
    """Yield a temporary directory, with nothing cached but the downloads and the compiled Stan programs."""
    before, programs, downloads = (
        os.environ.get("MATCHUPS_CACHE"),
        paths.get_program_directory(),
        paths.get_download_directory(),
    )
    with tempfile.TemporaryDirectory() as temporary_directory:
        store = Path(temporary_directory, "store")
        store.mkdir()
        (store / "downloads").symlink_to(downloads)
        if keep_programs:
            programs.mkdir(parents=True, exist_ok=True)
            (store / "stan").symlink_to(programs)
        os.environ["MATCHUPS_CACHE"] = str(store)
        try:
            yield Path(temporary_directory)
        finally:
            os.environ["MATCHUPS_CACHE"] = before or ""
