"""One run of a compiled Stan program: its chains, or its generated quantities for existing draws."""

import contextlib
import itertools
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
lazy import cmdstanpy
lazy import stanio

from analysis import progress
from analysis.errors import FitError
from analysis.models.compiler import compile_program

CHAINS = 4
# Below this much free space, a failed run is attributed to a full disk.
_MIN_FREE_BYTES = 2**20

# Each variable's draws along the first axis, one chain after another.
type Draws = dict[str, np.ndarray]


def run_chains(
    program: Path, data: Mapping[str, Any], draws: int, seed: int, thin: int = 1, **options: Any
) -> tuple[Draws, int]:
    """Return every `thin`th draw of each variable, and the number of divergences among all the transitions.

    `options` go to CmdStanPy. Stan's own `thin` is not used, because it discards divergences with the draws.
    """
    model = compile_program(program)
    options = {"inits": 0.3, "sig_figs": 6, **options}
    with _create_output_directory(program) as output_directory, progress.show_timer(f"Sampling {program.name}"):
        fit = model.sample(
            data,
            chains=CHAINS,
            iter_sampling=draws // CHAINS * thin,
            seed=int(seed),
            output_dir=output_directory,
            show_progress=False,
            **options,
        )
        chains, divergences = [], 0
        for file in map(Path, fit.csv_files):
            divergences += _count_divergences(file)
            chains.append(_read_draws(file, thin))
        return {name: np.concatenate([chain[name] for chain in chains]) for name in chains[0]}, divergences


def generate_quantities(program: Path, data: Mapping[str, Any], posterior: Draws, seed: int) -> Draws:
    """Return the generated quantities of `program` with `data`, for each draw of `posterior`."""
    model = compile_program(program)
    with _create_output_directory(program) as directory:
        data_file, draws_file, output_file = (directory / name for name in ("data.json", "draws.csv", "output.csv"))
        cmdstanpy.write_stan_json(str(data_file), data)
        _write_draws(draws_file, posterior)
        # CmdStanPy's own call needs the sampler's output files, which a cached fit does not have.
        command = [str(model.exe_file), "generate_quantities", f"fitted_params={draws_file}"]
        command += ["data", f"file={data_file}", "output", f"file={output_file}", "random", f"seed={seed}"]
        with (directory / "stdout.txt").open("w") as log:
            subprocess.run(command, stdout=log, stderr=log, check=True)
        return _read_draws(output_file)


@contextlib.contextmanager
def _create_output_directory(program: Path) -> Iterator[Path]:
    """Yield a temporary directory, and convert a failure in the block to a FitError with Stan's message."""
    try:
        with tempfile.TemporaryDirectory() as temporary_directory:
            try:
                yield Path(temporary_directory)
            except (RuntimeError, ValueError, subprocess.CalledProcessError) as error:
                # Stan ignores failed writes, so a full disk appears as truncated output.
                if shutil.disk_usage(temporary_directory).free < _MIN_FREE_BYTES:
                    raise OSError("No space left on device") from error
                error_message = _read_error_message(Path(temporary_directory)) or str(error)
                # Stan names the temporary copy that was compiled.
                error_message = re.sub(r"in '[^']*\.stan', ", "", error_message)
                raise FitError(f"Stan could not run {program.name}:\n{error_message}") from None
    except OSError as error:
        raise FitError(
            f"Stan could not run {program.name} in {tempfile.gettempdir()}: {error.strerror or error}. "
            "Free some space, or set TMPDIR."
        ) from error


def _read_error_message(output_directory: Path) -> str:
    """Return the last lines of the first chain's log, without Stan's list of its configuration."""
    logs = sorted(output_directory.glob("*stdout*.txt"))
    lines = logs[0].read_text(errors="replace").splitlines() if logs else []
    messages = [line for line in lines if line.strip() and not re.fullmatch(r"\s*\w+( = .*)?", line)]
    return "\n".join(list(dict.fromkeys(messages))[-10:])


def _iterate_rows(file: Path) -> Iterator[str]:
    """Yield the header of a Stan CSV file, and then a line per transition."""
    with file.open() as lines:
        yield from (line for line in lines if not line.startswith("#"))


def _count_divergences(file: Path) -> int:
    rows = _iterate_rows(file)
    column = next(rows).split(",").index("divergent__")
    return sum(int(float(row.split(",", column + 1)[column])) for row in rows)


def _read_draws(file: Path, thin: int = 1) -> Draws:
    """Return every `thin`th draw in `file`. The other lines are not parsed, which bounds the memory."""
    rows = _iterate_rows(file)
    variables = stanio.parse_header(next(rows).strip())
    values = np.loadtxt(itertools.islice(rows, 0, None, thin), delimiter=",", ndmin=2)
    return {name: variable.extract_reshape(values) for name, variable in variables.items() if not name.endswith("__")}


def _write_draws(file: Path, posterior: Draws) -> None:
    """Write `posterior` as a Stan CSV file, in which an array's first index varies fastest."""
    header = [
        ".".join([name, *(str(position + 1) for position in reversed(index))])
        for name, values in posterior.items()
        for index in np.ndindex(values.shape[:0:-1])
    ]
    columns = np.hstack([values.reshape(len(values), -1, order="F") for values in posterior.values()])
    np.savetxt(file, columns, fmt="%.17g", delimiter=",", header=",".join(header), comments="")
