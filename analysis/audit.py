"""Detects, in a chapter's kernel, any read of an input that the chapter's fingerprint does not cover.

The pre-render hook writes a RenderState. Each audited kernel creates a log for its chapter and appends every
untracked input to it. A result is reusable only if its log exists and is empty.
"""

import json
import os
import re
import sys
import sysconfig
import threading
from dataclasses import dataclass, field
from pathlib import Path
from types import FrameType
from typing import Any

lazy import psutil

from analysis import paths

STATE_FILE = ".quarto/matchups/render.json"
LOG_DIRECTORY = ".quarto/matchups/reads"
# Set for a chapter's subprocesses, and for a kernel that runs from a copy of the project.
ROOT_VARIABLE, CHAPTER_VARIABLE = "MATCHUPS_PROJECT_ROOT", "MATCHUPS_CHAPTER"
PROFILE_VARIABLE = "MATCHUPS_PROFILE"

_SYSTEM_DIRECTORIES = ("/dev", "/etc", "/proc", "/sys", "/usr/lib", "/usr/local/etc", "/usr/share/zoneinfo")
# Libraries keep their fonts, caches and metadata in directories with these names.
_LIBRARY_DIRECTORY_NAMES = {"fonts", "Fonts", ".fonts", "matplotlib", ".matplotlib", ".ipython", "site-packages"}
# The package copies a file from these directories of a mirror to the downloads, which the records cover.
_MIRROR_SOURCES = ("retrosheet", "fivethirtyeight", "statsapi")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


@dataclass(frozen=True)
class RenderState:
    """What the pre-render hook knew when a render began."""

    process_id: int  # of Quarto
    inputs_hash: str  # of all that a chapter depends on but its text
    fingerprints: dict[str, str]  # by chapter
    tracked_files: dict[str, int]  # the modification time of each file that inputs_hash covers, by real path
    tracked_directories: list[str]
    untracked_literals: dict[str, str]  # by chapter or module, an untracked file that a string literal names
    records: dict[str, str]  # a hash of each source of games
    page_fingerprints: dict[str, str]  # `fingerprints` without the command's options, such as -P


def read_render_state(root: Path) -> RenderState | None:
    """Return the state of the render that started this process, or None outside one."""
    try:
        state = RenderState(**json.loads((root / STATE_FILE).read_bytes()))
    except OSError, ValueError, TypeError:
        return None
    return state if state.process_id in [parent.pid for parent in psutil.Process().parents()] else None


def get_log_path(root: Path, chapter_name: str) -> Path:
    return root / LOG_DIRECTORY / f"{chapter_name}.log"


def read_log(root: Path, chapter_name: str) -> list[str] | None:
    """Return the untracked inputs that a chapter has read, or None if it was not audited."""
    path = get_log_path(root, chapter_name)
    return path.read_text(encoding="utf-8").splitlines() if path.is_file() else None


def _is_called_by_user(frame: FrameType | None) -> bool:
    """Return whether the nearest caller outside the standard library and IPython's `!` is the user's code."""
    while frame:
        filename = frame.f_code.co_filename
        if filename.startswith("<frozen importlib"):
            return False
        if "site-packages" in filename:
            if not frame.f_globals.get("__name__", "").startswith(("pexpect", "ptyprocess", "IPython.utils._process")):
                return frame.f_code.co_name in ("system_piped", "getoutput")
        elif not filename.startswith((_STANDARD_LIBRARY, "<frozen")):
            return not filename.startswith(f"{paths.PACKAGE_DIRECTORY}{os.sep}")
        frame = frame.f_back
    return False


@dataclass
class Audit:
    """The audit of one chapter in this process."""

    root: Path
    state: RenderState
    log_path: Path
    executed_code: list[str] = field(default_factory=list)
    _import_directories: set[str] = field(default_factory=set)
    _trusted_paths: list[Path] = field(default_factory=list)
    _thread_state: threading.local = field(default_factory=threading.local)

    def install_hooks(self) -> None:
        trusted: list[str | Path] = [
            sys.prefix,
            sys.base_prefix,
            os.environ.get("CMDSTAN", sys.prefix),
            paths.PACKAGE_DIRECTORY,
            paths.BOOK_DIRECTORY / "data/published.yml",
            paths.get_result_directory(),
            paths.get_program_directory(),
            os.environ.get("QUARTO_EXECUTE_INFO", sys.prefix),
            self.root / ".quarto/matchups",
            # Every season that is stored here is among the records.
            paths.get_download_directory() / "retrosheet",
            paths.get_download_directory() / "fivethirtyeight",
            *(Path(os.environ.get("MATCHUPS_MIRROR", ""), source).expanduser() for source in _MIRROR_SOURCES),
            *_SYSTEM_DIRECTORIES,
        ]
        self._trusted_paths = [Path(directory).resolve() for directory in trusted]
        self._import_directories = set(map(os.path.realpath, sys.path))
        sys.addaudithook(self._handle_event)
        self._watch_environment()

    def trust_path(self, path: Path) -> None:
        self._trusted_paths.append(path)

    def has_untracked_input(self) -> bool:
        return not self.log_path.is_file() or self.log_path.stat().st_size > 0

    def log_input(self, description: str) -> None:
        with self.log_path.open("a", encoding="utf-8", errors="replace") as log:
            log.write(f"{description}\n")

    def _watch_environment(self) -> None:
        """Log the environment variables that the user's code reads. Python has no audit event for them."""
        environ_type: Any = type(os.environ)
        get_variable = environ_type.__getitem__

        def get_logged_variable(environ: Any, name: str) -> str:
            if _is_called_by_user(sys._getframe(1)):
                self.log_input(f"the environment variable {name}")
            return get_variable(environ, name)

        environ_type.__getitem__ = get_logged_variable

    def _handle_event(self, event: str, arguments: tuple) -> None:
        if event not in _AUDITED_EVENTS or getattr(self._thread_state, "is_handling", False):
            return
        self._thread_state.is_handling = True
        try:
            if description := self._describe_untracked_input(event, arguments):
                self.log_input(description)
        finally:
            self._thread_state.is_handling = False

    def _describe_untracked_input(self, event: str, arguments: tuple) -> str | None:
        if event == "socket.connect":
            return "the network"
        if event in ("subprocess.Popen", "os.system", "os.forkpty"):
            return "a subprocess" if _is_called_by_user(sys._getframe(2)) else None
        if isinstance(arguments[0], int) or arguments[0] == ":memory:":
            return None
        path = os.path.realpath(os.fsdecode(arguments[0] or "."))
        if event in ("tempfile.mkdtemp", "tempfile.mkstemp"):
            self.trust_path(Path(path))
            return None
        if event == "open" and arguments[2] & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            return None
        if event in ("os.listdir", "os.scandir") and path in self._import_directories:
            return None
        if path == str(self.root / "_quarto.yml") and not _is_called_by_user(sys._getframe(2)):
            # The fingerprint covers the keys that the package reads, but not the whole file.
            return None
        return None if self._is_tracked(path) else path

    def _is_tracked(self, real_path: str) -> bool:
        path = Path(real_path)
        if real_path in self.state.tracked_files:
            if literal := self.state.untracked_literals.get(real_path):
                self.log_input(literal)
            return path.is_file() and path.stat().st_mtime_ns == self.state.tracked_files[real_path]
        if real_path in self.state.tracked_directories:
            return True
        if any(map(path.is_relative_to, self._trusted_paths)):
            return True
        if path.parent.name == "__pycache__":
            return self._is_tracked(str(path.parents[1] / f"{path.name.partition('.')[0]}.py"))
        if str(path.parent) in self.state.tracked_directories and not path.exists():
            # Creating the file would change the fingerprint.
            return True
        is_metadata = path.parent.suffix == ".dist-info"
        return is_metadata or not _LIBRARY_DIRECTORY_NAMES.isdisjoint(path.parts)


_AUDITED_EVENTS = {
    "open",
    "os.listdir",
    "os.scandir",
    "sqlite3.connect",
    "socket.connect",
    "subprocess.Popen",
    "os.system",
    "os.forkpty",
    "tempfile.mkdtemp",
    "tempfile.mkstemp",
}
_audit: Audit | None = None


def get_audit() -> Audit | None:
    """Return the audit of the chapter that this process is executing, if any."""
    return _audit


def _create_audit(root: Path, chapter_name: str) -> Audit | None:
    global _audit
    state = read_render_state(root)
    if state and chapter_name in state.fingerprints:
        _audit = Audit(root, state, get_log_path(root, chapter_name))
        _audit.install_hooks()
    return _audit


def start_subprocess_audit() -> None:
    """Audit a worker process of `in_parallel`, if its parent is audited."""
    if _audit is None and CHAPTER_VARIABLE in os.environ:
        _create_audit(Path(os.environ[ROOT_VARIABLE]), os.environ[CHAPTER_VARIABLE])


def start_kernel_audit(shell: Any) -> None:
    """Audit the chapter that the IPython `shell` is executing for Quarto, unless a cell has already run unaudited."""
    if _audit or "QUARTO_EXECUTE_INFO" not in os.environ:
        return
    execute_info = json.loads(Path(os.environ["QUARTO_EXECUTE_INFO"]).read_bytes())
    document = Path(execute_info["document-path"]).resolve()
    if CHAPTER_VARIABLE in os.environ:
        root, chapter_name = Path(os.environ[ROOT_VARIABLE]), os.environ[CHAPTER_VARIABLE]
    else:
        root = Path(os.environ.get("QUARTO_PROJECT_ROOT", ".")).resolve()
        chapter_name = document.relative_to(root, walk_up=True).with_suffix("").as_posix()
    cells = [cell for cell in shell.history_manager.input_hist_raw if cell]
    if len(cells) > 1:
        return
    audit = _create_audit(root, chapter_name)
    if audit is None:
        return
    os.environ.update({ROOT_VARIABLE: str(root), CHAPTER_VARIABLE: chapter_name})
    # A kernel that was started from a copy of the project sees the real project's values.
    os.environ.update(dict.fromkeys(["QUARTO_PROJECT_DIR", "QUARTO_PROJECT_ROOT"], str(root)))
    if profile := os.environ.get(PROFILE_VARIABLE):
        os.environ["QUARTO_PROFILE"] = profile
    audit.log_path.parent.mkdir(parents=True, exist_ok=True)
    audit.log_path.touch()
    if literal := audit.state.untracked_literals.get(chapter_name):
        audit.log_input(literal)
    # The package reads the chapter's own options, so those count as code that has run.
    audit.trust_path(document)
    audit.trust_path(document.with_name("_metadata.yml"))
    front_matter = re.match(r"---\n.*?\n---", document.read_text(encoding="utf-8-sig"), re.DOTALL)
    settings = execute_info["format"]["metadata"].get("analysis")
    audit.executed_code += [front_matter[0] if front_matter else "", json.dumps(settings, sort_keys=True)]
    evaluate = shell.user_expressions

    def evaluate_recorded(expressions: dict[str, str]) -> dict[str, Any]:
        audit.executed_code += expressions.values()
        return evaluate(expressions)

    shell.user_expressions = evaluate_recorded
