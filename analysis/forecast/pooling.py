"""State updates for a custom league, by empirical Bayes and with no tuned constants.

After each day, runs = level x offence x defence x starter x park x home is fitted to the games so far. Each effect
has a gamma prior with mean 1, whose concentration is averaged over its posterior on a grid.
"""

import numpy as np
import pandas as pd
from scipy.special import gammaln, softmax

from analysis import progress
from analysis.forecast.decay import DecayConfig, configure_moving_average
from analysis.forecast.state import ForecastState, PlayedSides
from analysis.forecast.teams import BASELINE_RUNS
from analysis.games.sides import get_opposite

DECAY = DecayConfig(half_life=200, offseason_decay=0.6)
# Games older than this are excluded from a fit.
MAX_HALF_LIVES = 6
# The grid of prior concentrations, in equivalent games.
PRIOR_GAMES = np.geomspace(0.25, 4096, 15)
# The log-normal hyperprior on PRIOR_GAMES for each group of effects: its median, and the sd of its log.
HYPERPRIORS = {"team": (30, 2.0), "starter": (60, 1.2), "park": (120, 1.2), "home": (150, 1.5)}
# The terms of one group share a concentration.
TERM_GROUPS = {"home": "home", "scoring": "team", "allowing": "team", "game_runs": "starter", "park": "park"}
# The prior ratio of a score's variance to its mean, and the prior's weight in games.
PRIOR_DISPERSION = 2.0
PRIOR_DISPERSION_GAMES = 3
ITERATIONS_PER_DAY = 2


def compute_log_prior(group: str) -> np.ndarray:
    """Return the unnormalized log hyperprior of `group` at each of PRIOR_GAMES."""
    median, sd = HYPERPRIORS[group]
    return -0.5 * (np.log(PRIOR_GAMES / median) / sd) ** 2


def estimate_dispersion(runs: np.ndarray, expected: np.ndarray, weights: np.ndarray) -> float:
    """Return the ratio of a score's variance to its mean. `runs` and `expected` have a home row and an away row.

    It is estimated from margins, which cancel what both sides share, such as pace.
    """
    home_residuals, away_residuals = runs - expected
    pearson = (home_residuals - away_residuals) ** 2 / expected.sum(axis=0)
    prior_total = PRIOR_DISPERSION_GAMES * PRIOR_DISPERSION
    return (weights @ pearson + prior_total) / (weights.sum() + PRIOR_DISPERSION_GAMES)


def _compute_log_marginal_likelihood(observed: np.ndarray, expected: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Return the gamma-Poisson log likelihood of the `observed` totals under each of `priors`."""
    shape = observed[:, None] + priors
    rate = expected[:, None] + priors
    return (gammaln(shape) - shape * np.log(rate) - gammaln(priors) + priors * np.log(priors)).sum(axis=0)


def _refit_effects(
    effects: dict[str, np.ndarray],
    indices: dict[str, np.ndarray],
    runs: np.ndarray,
    exposure: np.ndarray,
    weights: np.ndarray,
) -> tuple[float, float]:
    """Update `effects` in place by coordinate ascent, and return the level and the dispersion.

    Index 0 of each term stands for a missing key, and its effect stays 1.
    """
    fitted = exposure * np.prod([effects[term][indices[term]] for term in TERM_GROUPS], axis=0)
    log_likelihoods = dict.fromkeys(TERM_GROUPS, np.zeros(len(PRIOR_GAMES)))
    for _ in range(ITERATIONS_PER_DAY):
        level = (weights @ runs + 0.01) / (weights @ fitted)
        dispersion = estimate_dispersion(runs.reshape(-1, 2).T, level * fitted.reshape(-1, 2).T, weights[::2])
        priors = PRIOR_GAMES * level / dispersion
        for term, group in TERM_GROUPS.items():
            index, size = indices[term], len(effects[term])
            other_effects = fitted / effects[term][index]
            observed = np.bincount(index, weights * runs, size)[1:] / dispersion
            expected = np.bincount(index, weights * level * other_effects, size)[1:] / dispersion
            variance = np.bincount(index, weights**2 * level * other_effects, size)[1:] / dispersion
            # A weighted sum has less variance than a count of the same mean, so it is scaled to its effective size.
            scale = np.divide(expected, variance, out=np.ones(size - 1), where=variance > 0)
            log_likelihoods[term] = _compute_log_marginal_likelihood(observed * scale, expected * scale, priors)
            group_total = sum(log_likelihoods[name] for name in TERM_GROUPS if TERM_GROUPS[name] == group)
            posterior = softmax(compute_log_prior(group) + group_total)
            effects[term][1:] = (observed[:, None] + priors) / (expected[:, None] + priors) @ posterior
            fitted = other_effects * effects[term][index]
    return (weights @ runs + 0.01) / (weights @ fitted), dispersion


def add_effect_keys(sides: pd.DataFrame) -> pd.DataFrame:
    """Return `sides` with a column per term of TERM_GROUPS, which holds the key of the effect on that side's runs."""
    return sides.assign(
        home=np.sign(sides.at_home).map({1: "home", -1: "away"}),
        scoring=sides.team,
        allowing=get_opposite(sides.team),
        game_runs=get_opposite(sides.starter),
    )


def update_effects(state: ForecastState, played: PlayedSides) -> None:
    """Refit after each day, and store the log effects of the keys that played on it."""
    game_index = np.tile(np.arange(len(played.end) // 2), 2)
    sides = add_effect_keys(played.end).assign(exposure=played.exposure, game_index=game_index)
    sides = sides.sort_values(["day", "game_index"])
    runs, exposure = sides.runs.to_numpy(), sides.exposure.to_numpy()
    half_lives = DECAY.count_half_lives(sides)
    indices = {term: pd.factorize(sides[term])[0] + 1 for term in TERM_GROUPS}
    effects = {term: np.ones(indices[term].max(initial=0) + 1) for term in TERM_GROUPS}

    estimates = {term: np.ones(len(sides)) for term in ["level", "dispersion", *TERM_GROUPS]}
    for rows in progress.track_progress(sides.groupby("day").indices.values(), "Rating each day"):
        now = half_lives[rows[0]]
        window = slice(np.searchsorted(half_lives, now - MAX_HALF_LIVES), rows[-1] + 1)
        window_indices = {term: indices[term][window] for term in TERM_GROUPS}
        weights = np.exp2(half_lives[window] - now)
        level, dispersion = _refit_effects(effects, window_indices, runs[window], exposure[window], weights)
        estimates["level"][rows] = level / BASELINE_RUNS
        estimates["dispersion"][rows] = dispersion
        for term in TERM_GROUPS:
            estimates[term][rows] = effects[term][indices[term][rows]]

    logs = np.log(pd.DataFrame(estimates, sides.index))
    for term in TERM_GROUPS:
        state.set_values(term, sides, term, logs[[term]])
    state.set_values("level", sides, "all_teams", logs[["level", "dispersion"]])
    has_starter = sides.game_runs.notna()
    state.update_sums("rotation", sides, "allowing", logs[["game_runs"]], has_starter, configure_moving_average(15))
