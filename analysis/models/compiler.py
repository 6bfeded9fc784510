"""Compilation of Stan programs, cached by content for every project on the machine."""

import contextlib
import hashlib
import logging
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

lazy import cmdstanpy
lazy import filelock

from analysis import paths, progress
from analysis.cache import hash_content
from analysis.errors import FitError

INSTALL_HINT = "Activate the project's environment, or run: micromamba install -c conda-forge"
# The parameters make GCC collect garbage often enough to stay near 1.6 GB. Clang ignores them.
_MAKE_FLAGS = ["STANCFLAGS+=--O1", "CXXFLAGS_OPTIM=--param=ggc-min-expand=10 --param=ggc-min-heapsize=1050000"]
_LOCK_POLL_SECONDS = 0.2


def compile_program(program: Path) -> cmdstanpy.CmdStanModel:
    """Return the model of `program`, which is compiled unless the cache has an intact executable."""
    logging.getLogger("cmdstanpy").disabled = True
    try:
        cmdstan_directory = cmdstanpy.cmdstan_path()
    except ValueError as error:
        raise FitError(f"CmdStan was not found. {INSTALL_HINT} cmdstan") from error
    key = hash_content((program.read_bytes(), _MAKE_FLAGS, cmdstan_directory, cmdstanpy.cmdstan_version()))
    executable = paths.get_program_directory() / f"program-{key[:16]}{cmdstanpy.utils.EXTENSION}"

    # One compiler runs at a time, to limit memory. The lock is polled, because its holder may build this
    # program and then start on another.
    while not _is_intact(executable):
        lock_file = paths.ensure_directory(executable.parent) / "compiler.lock"
        try:
            with contextlib.suppress(filelock.Timeout), filelock.FileLock(lock_file, timeout=_LOCK_POLL_SECONDS):
                if not _is_intact(executable):
                    _build_executable(program, executable, cmdstan_directory)
                break
        except OSError as error:
            raise FitError(
                f"Cannot compile {program.name} into {executable.parent}: {error.strerror}. "
                "Free some space, or set MATCHUPS_CACHE."
            ) from error
    if not os.access(executable, os.X_OK):
        raise FitError(f"Programs in {executable.parent} cannot be executed. Set MATCHUPS_CACHE to another directory.")
    return cmdstanpy.CmdStanModel(exe_file=executable)


def _compute_checksum(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).hexdigest().encode()


def _is_intact(executable: Path) -> bool:
    """Return whether `executable` has execute permission and the checksum recorded when it was built."""
    try:
        expected = executable.with_suffix(".sha256").read_bytes()
        return os.access(executable, os.X_OK) and _compute_checksum(executable) == expected
    except OSError:
        return False


def _build_executable(program: Path, executable: Path, cmdstan_directory: str) -> None:
    with tempfile.TemporaryDirectory() as temporary_directory, progress.show_timer(f"Compiling {program.name}"):
        target = Path(temporary_directory, executable.name)
        _run_make(program, target, cmdstan_directory)
        # The rename is atomic, so a killed build leaves no incomplete executable.
        temporary_file = executable.with_suffix(".partial")
        try:
            shutil.copy(target, temporary_file)
            executable.with_suffix(".sha256").write_bytes(_compute_checksum(target))
            temporary_file.replace(executable)
        finally:
            temporary_file.unlink(missing_ok=True)


def _run_make(program: Path, target: Path, cmdstan_directory: str) -> None:
    """Build `target` from `program`. CmdStanPy's own build changes the working directory of every thread."""
    make = os.environ.get("MAKE", "make")
    for tool in (make, os.environ.get("CXX", "c++")):
        if not shutil.which(tool.split()[0]):
            raise FitError(
                f"Stan needs make and a C++ compiler; '{tool}' was not found. {INSTALL_HINT} make cxx-compiler"
            )
    source = shutil.copy(program, target.with_suffix(".stan"))
    command = [make, "-s", *_MAKE_FLAGS, target.as_posix()]
    process = subprocess.run(command, cwd=cmdstan_directory, capture_output=True, text=True)
    if process.returncode and "No space left on device" in process.stderr:
        raise FitError(
            f"Cannot compile {program.name}: {tempfile.gettempdir()} is full. Free some space, or set TMPDIR."
        )
    if process.returncode:
        raise FitError(f"{program.name} did not compile:\n{process.stderr.replace(str(source), program.name)}")
