"""The Quarto command that is running a hook. Quarto gives a hook none of its options, so they are read from it."""

import argparse
import os
from dataclasses import dataclass, field
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Invocation:
    process_id: int
    renders_all: bool = False
    formats: list[str] = field(default_factory=list)  # those named by --to
    execution_options: list[str | Path] = field(default_factory=list)  # those that can change a cell's output
    overrides_freeze: bool = False  # --execute or --no-execute


def parse_invocation(process_id: int, arguments: list[str], working_directory: Path) -> Invocation:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("-t", "--to", default="")
    parser.add_argument("-P", "--execute-param", action="append", default=[])
    parser.add_argument("-M", "--metadata", action="append", default=[])
    path_options = ("execute-params", "metadata-file", "execute-dir")
    for name in path_options:
        parser.add_argument(f"--{name}", dest=name, action="append", default=[])
    parser.add_argument("--execute", "--no-execute", action="store_true")
    options, _ = parser.parse_known_args(arguments)

    execution_options: list[str | Path] = []
    for flag, values in (("-P", options.execute_param), ("-M", options.metadata)):
        for value in values:
            execution_options += [flag, value]
    for name in path_options:
        for value in getattr(options, name):
            execution_options += [f"--{name}", working_directory / value]
    return Invocation(
        process_id=process_id,
        renders_all="QUARTO_PROJECT_RENDER_ALL" in os.environ,
        formats=[name for name in options.to.split(",") if name not in ("", "all")],
        execution_options=execution_options,
        overrides_freeze=options.execute,
    )


def find_invocation() -> Invocation:
    """Return the nearest ancestor of this process that is Quarto."""
    for parent in psutil.Process().parents():
        arguments = parent.cmdline()
        for index, argument in enumerate(arguments):
            if Path(argument).name in ("quarto.js", "quarto.ts"):
                return parse_invocation(parent.pid, arguments[index + 1 :], Path(parent.cwd()))
    return parse_invocation(os.getppid(), [], Path.cwd())
