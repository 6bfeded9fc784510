"""Sampling with convergence diagnostics: a fit that fails them is run for longer, and then refused."""

from collections.abc import Collection, Mapping
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy import arviz as az
lazy from arviz_stats.base import array_stats

from analysis.errors import FitError, InputError, validate_seed
from analysis.models.stan_runner import CHAINS, Draws, run_chains

DRAWS = 2_000
SEED = 2016
MAX_DRAWS = 40_000
MAX_RHAT = 1.01
MIN_ESS = 400

# Most posteriors here are nearly normal, and need little warm-up.
DEFAULT_SAMPLER_OPTIONS = {
    "iter_warmup": 75,
    "adapt_init_phase": 10,
    "adapt_metric_window": 40,
    "adapt_step_size": 25,
    "adapt_delta": 0.7,
}
# With hundreds of teams or years of games, a shorter warm-up adapts the metric badly and takes four times as long.
LARGE_MODEL_SAMPLER_OPTIONS = DEFAULT_SAMPLER_OPTIONS | {
    "iter_warmup": 150,
    "adapt_init_phase": 50,
    "adapt_metric_window": 25,
}
HIERARCHICAL_SAMPLER_OPTIONS = {"iter_warmup": 300, "adapt_delta": 0.9, "thin": 2}
RETRY_SAMPLER_OPTIONS = (
    {"iter_warmup": 500, "adapt_delta": 0.95, "thin": 4},
    {"iter_warmup": 1_000, "adapt_delta": 0.995, "thin": 10},
)
# These are functions of a program's parameters, so they are not diagnosed.
GENERATED_QUANTITIES = ("log_lik", "home_chance", "neutral_chance")
# Only the product of these is identified, so chains may disagree about their sign.
SIGN_AMBIGUOUS_PARAMETERS = ("signed_sd", "effect_z")


class Diagnostics(NamedTuple):
    """The worst convergence diagnostics over a fit's parameters.

    Attributes:
        chains: The number of chains.
        draws: The number of draws kept from all chains.
        rhat: The largest rank-normalised R-hat.
        ess_bulk: The smallest bulk effective sample size.
        ess_tail: The smallest tail effective sample size.
        divergences: The number of divergent transitions after warm-up, including those thinned out.
        thinned: The number of transitions per kept draw.
    """

    chains: int
    draws: int
    rhat: float
    ess_bulk: float
    ess_tail: float
    divergences: int
    thinned: int

    @property
    def passed(self) -> bool:
        return self.rhat < MAX_RHAT and min(self.ess_bulk, self.ess_tail) > MIN_ESS and not self.divergences

    def __str__(self) -> str:
        ess = min(self.ess_bulk, self.ess_tail)
        return f"R-hat {self.rhat:.3f}, {ess:,.0f} effective draws of {self.draws:,}, {self.divergences} divergences"


def validate_draws(draws: int) -> None:
    if not isinstance(draws, Integral) or draws % CHAINS or not MIN_ESS < draws <= MAX_DRAWS:
        raise InputError(
            f"draws must be a multiple of {CHAINS} above {MIN_ESS} and at most {MAX_DRAWS:,}, got {draws!r}."
        )


def sample(
    program: Path,
    data: Mapping[str, Any],
    draws: int,
    seed: int,
    options: Mapping[str, Any],
    unreported: Collection[str],
) -> tuple[Draws, Diagnostics]:
    """Return the draws of all but the `unreported` variables, from the first run that passes the diagnostics.

    The first run uses `options`, the second is longer, and the rest also take RETRY_SAMPLER_OPTIONS.
    """
    validate_draws(draws)
    validate_seed(seed)
    longer_options = {**options, "thin": options.get("thin", 1) + 1}
    output_options = {name: value for name, value in options.items() if name == "sig_figs"}
    divergences = 0
    for attempt in (options, longer_options, *RETRY_SAMPLER_OPTIONS):
        if attempt is longer_options and divergences:
            # Only a smaller step size removes divergences.
            continue
        posterior, divergences = run_chains(program, data, draws, seed, **{**attempt, **output_options})
        posterior = {name: values for name, values in posterior.items() if name not in unreported}
        diagnostics = compute_diagnostics(posterior, divergences, int(attempt.get("thin", 1)))
        if diagnostics.passed:
            return posterior, diagnostics
    raise FitError(
        f"{program.name} did not converge, even when run ten times as long: {diagnostics}. "
        "Try more draws or a narrower prior."
    )


def split_by_chain(values: np.ndarray) -> np.ndarray:
    """Return `values` with its first axis split into chain and draw."""
    return values.reshape(CHAINS, -1, *values.shape[1:])


def _select_parameters(posterior: Draws) -> Draws:
    excluded = (*GENERATED_QUANTITIES, *SIGN_AMBIGUOUS_PARAMETERS)
    return {name: values for name, values in posterior.items() if name not in excluded}


def compute_diagnostics(posterior: Draws, divergences: int, thin: int) -> Diagnostics:
    """Return rank-normalised R-hat and effective sample sizes (Vehtari and others 2021), ignoring constants."""
    values = np.hstack([draws.reshape(len(draws), -1) for draws in _select_parameters(posterior).values()])
    values = values[:, np.ptp(values, axis=0) > 1e-9]
    chains = np.ascontiguousarray(np.moveaxis(split_by_chain(values), -1, 0))
    return Diagnostics(
        chains=CHAINS,
        draws=len(values),
        rhat=float(array_stats.rhat(chains).max()),
        ess_bulk=float(array_stats.ess(chains, method="bulk").min()),
        ess_tail=float(array_stats.ess(chains, method="tail", prob=(0.05, 0.95)).min()),
        divergences=divergences,
        thinned=thin,
    )


def to_arviz(posterior: Draws, log_likelihood: np.ndarray | None, coords: dict, dims: dict[str, list[str]]) -> Any:
    """Return `posterior` as a DataTree. `log_likelihood` has a column for each of `coords["game"]`."""
    draw_count = len(next(iter(posterior.values())))
    groups = {
        "posterior": {name: split_by_chain(values) for name, values in _select_parameters(posterior).items()},
        # `sample` refuses a fit with any divergence.
        "sample_stats": {"diverging": split_by_chain(np.zeros(draw_count, dtype=bool))},
    }
    if log_likelihood is not None:
        groups["log_likelihood"] = {"outcome": split_by_chain(log_likelihood)}
    return az.from_dict(groups, coords=coords, dims=dims | {"outcome": ["game"]})
