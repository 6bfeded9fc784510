"""Compiling and running Stan programs."""

import errno
import shutil

import numpy as np
import pytest

from analysis import paths
from analysis.errors import FitError, MatchupsError
from analysis.models import compiler, paired, sampler, stan_runner

PROGRAM = paired.PROGRAMS["home"]
DATA = {
    "teams": 2,
    "pairings": 2,
    "home": [1, 2],
    "away": [2, 1],
    "at_home": [1, 1],
    "games": [50, 50],
    "home_wins": [30, 20],
    "ability_sd": 1,
    "home_sd": 1,
    "learn_spread": 0,
}


@pytest.fixture
def builds(tmp_path, monkeypatch):
    """The builds into an empty cache. In place of make, each copies an executable that is already compiled."""
    compiled, targets = compiler.compile_program(PROGRAM).exe_file, []
    monkeypatch.setenv("MATCHUPS_CACHE", str(tmp_path))
    monkeypatch.setattr(compiler, "_run_make", lambda _, target, __: targets.append(shutil.copy(compiled, target)))
    return targets


def test_thinning_keeps_every_divergence_and_every_nth_draw():
    # Without adaptation, this step size diverges on many transitions.
    options = {"iter_warmup": 0, "adapt_engaged": False, "step_size": 0.6}
    unthinned, expected = stan_runner.run_chains(PROGRAM, DATA, 2_000, 1, thin=1, **options)
    thinned, divergences = stan_runner.run_chains(PROGRAM, DATA, 200, 1, thin=10, **options)
    assert divergences == expected > 20
    assert np.array_equal(thinned["ability"], unthinned["ability"][::10])


@pytest.mark.parametrize(("divergences", "expected_thins"), [(0, [1, 2, 4, 10]), (1, [1, 4, 10])])
def test_unconverged_fit_is_retried_and_then_refused(divergences, expected_thins, monkeypatch):
    thins = []

    def run_chains(*_, thin=1, **__):
        thins.append(thin)
        noise = np.random.default_rng(0).normal(size=2_000)
        return {"x": noise if divergences else noise.cumsum()}, divergences

    monkeypatch.setattr(sampler, "run_chains", run_chains)
    with pytest.raises(FitError, match="did not converge"):
        sampler.sample(PROGRAM, DATA, 2_000, 1, sampler.DEFAULT_SAMPLER_OPTIONS, ())
    assert thins == expected_thins


def overwrite_middle(executable):
    with executable.open("r+b") as file:
        file.seek(100_000)
        file.write(b"damaged")


@pytest.mark.parametrize(
    "damage",
    [lambda file: file.write_bytes(file.read_bytes()[:1_000]), overwrite_middle, lambda file: file.chmod(0o644)],
    ids=["truncated", "overwritten", "not executable"],
)
def test_damaged_executable_is_compiled_again(builds, damage):
    compiler.compile_program(PROGRAM)
    compiler.compile_program(PROGRAM)
    assert len(builds) == 1
    damage(paths.get_program_directory() / builds[0].name)
    posterior, _ = stan_runner.run_chains(PROGRAM, DATA, 400, 1, iter_warmup=100)
    assert len(builds) == 2
    assert posterior["ability"].shape == (400, 2)


def raise_disk_full(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_full_disk_during_compilation_is_reported(builds, monkeypatch):
    monkeypatch.setattr(compiler, "_compute_checksum", raise_disk_full)
    with pytest.raises(FitError, match=r"No space left on device.*Free some space"):
        compiler.compile_program(PROGRAM)
    assert not list(paths.get_program_directory().glob("program-*"))


def test_full_disk_during_sampling_is_reported(monkeypatch):
    monkeypatch.setattr("cmdstanpy.CmdStanModel.sample", raise_disk_full)
    with pytest.raises(FitError, match=r"No space left on device.*Free some space"):
        stan_runner.run_chains(PROGRAM, DATA, 400, 1)


@pytest.mark.parametrize(("variable", "message"), [("CMDSTAN", "CmdStan was not found"), ("CXX", r"C\+\+ compiler")])
def test_missing_tool_is_reported_with_install_command(variable, message, tmp_path, monkeypatch):
    monkeypatch.setenv("MATCHUPS_CACHE", str(tmp_path))
    monkeypatch.setenv(variable, str(tmp_path / "absent"))
    with pytest.raises(FitError, match=f"{message}.*micromamba install"):
        compiler.compile_program(PROGRAM)


def test_uncreatable_program_directory_is_reported(tmp_path, monkeypatch):
    (tmp_path / "stan").write_text("A file of the user's.")
    monkeypatch.setenv("MATCHUPS_CACHE", str(tmp_path))
    with pytest.raises(MatchupsError, match="Cannot create the directory"):
        compiler.compile_program(PROGRAM)
