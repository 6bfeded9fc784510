"""The distribution of runs given their mean, and the win probability that two such distributions imply."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from scipy import stats

from analysis.errors import InputError, validate_integer, validate_positive

# The probability mass that a truncated distribution may omit.
TAIL_PROBABILITY = 1e-12
MAX_RUNS = 5_000
# The floor on a mean, so that two sides that cannot score have a win probability of 0.5.
MIN_MEAN = 1e-9
# The number of games whose distributions are held in memory at once.
BATCH_SIZE = 5_000


def run_chances(mean: ArrayLike, shape: float | None, most: int) -> np.ndarray:
    """Return the probabilities of 0 to `most` runs, along a new last axis of `mean`.

    Args:
        mean: Expected runs: a number or an array.
        shape: The shape of the negative binomial, whose variance is mean + mean² / shape.
            None gives the Poisson.
        most: The largest number of runs.

    Example:
        >>> an.run_chances(4, shape=4, most=2).round(4).tolist()
        [0.0625, 0.125, 0.1562]
    """
    validate_integer("most", most, 0)
    return _compute_pmf(_validate_means("mean", mean), shape, most)


def score_grid(home: float, away: float, shape: float | None = None) -> np.ndarray:
    """Return the probability of each score, given that the two sides' runs are independent.

    Args:
        home: The home side's expected runs.
        away: The away side's expected runs.
        shape: The shape of the negative binomial. None gives the Poisson.

    Returns:
        A square matrix, indexed by home runs and then by away runs, each from 0.

    Example:
        >>> print(f"{an.score_grid(4.8, 4.1)[3, 2]:.4f}")  # a 3-2 home win
        0.0211
    """
    means = np.append(_validate_means("home", home), _validate_means("away", away))
    if len(means) != 2:
        raise InputError(f"home and away must each be one number, got {home!r} and {away!r}.")
    return np.outer(*_compute_pmf(means, shape, _find_max_runs(means, shape)))


def adjust_odds(chance: ArrayLike, odds: float, neutral: ArrayLike = False) -> np.ndarray:
    """Return the probabilities `chance` with their odds multiplied by `odds`, except where `neutral`.

    Args:
        chance: The home team's win probabilities. A missing value stays missing.
        odds: The home advantage as an odds ratio; 1 is none.
        neutral: Whether the site is neutral: one value, or one for each probability.
            Two Series are aligned by index.

    Example:
        >>> an.adjust_odds([0.5, 0.5], 1.5, neutral=[False, True]).tolist()
        [0.6, 0.5]
    """
    validate_positive("odds (home_odds)", odds)
    probability = _convert_to_floats("chance", chance)
    out_of_range = probability[(probability < 0) | (probability > 1 + 1e-9)]
    if out_of_range.size:
        raise InputError(f"chance must be a probability from 0 to 1, got {out_of_range[0]:g}.")

    if isinstance(chance, pd.Series) and isinstance(neutral, pd.Series):
        if neutral.index.is_unique:
            neutral = neutral.reindex(chance.index)
        elif not neutral.index.equals(chance.index):
            raise InputError("neutral has duplicate labels and an index that differs from that of chance.")
    is_neutral = _convert_to_floats("neutral", neutral)
    invalid = is_neutral[~np.isin(is_neutral, [0, 1])]
    if invalid.size:
        raise InputError(f"neutral must be True or False for each probability, got {invalid[0]:g}.")
    if probability.ndim and is_neutral.ndim and is_neutral.shape != probability.shape[-is_neutral.ndim :]:
        raise InputError(f"neutral must have the shape of chance, {probability.shape}, got {is_neutral.shape}.")

    odds_ratio = np.where(is_neutral, 1.0, odds)
    return odds_ratio * probability / (1 + (odds_ratio - 1) * probability)


def compute_win_probability(expected: ArrayLike, shape: float | None = None) -> np.ndarray:
    """Return P(home win | no tie) for each row of (home, away) runs in `expected`."""
    home, away = _compute_outcome_probabilities(expected, shape)
    return home / (home + away)


def compute_extra_innings_win_probability(expected: ArrayLike, shape: float, innings: float) -> np.ndarray:
    """Return P(home win) when a tie after `innings` innings is resolved one inning at a time."""
    home, away = _compute_outcome_probabilities(expected, shape)
    extra_inning = compute_win_probability(np.asarray(expected) / innings, shape / innings)
    return home + (1 - home - away) * extra_inning


def compute_expected_extra_innings(mean: float, shape: float, innings: float) -> float:
    """Return the mean number of extra innings per game, for equal sides with `mean` runs in `innings` innings."""
    tied_game = 1 - _compute_outcome_probabilities([mean, mean], shape).sum()
    decisive_inning = _compute_outcome_probabilities([mean / innings] * 2, shape / innings).sum()
    return float(tied_game / decisive_inning)


def _convert_to_floats(name: str, values: ArrayLike) -> np.ndarray:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be numeric, got {str(values)[:60]!r}.") from error


def _validate_means(name: str, values: ArrayLike) -> np.ndarray:
    """Return `values` as floats of at least MIN_MEAN, or raise InputError."""
    means = _convert_to_floats(name, values)
    invalid = means[~np.isfinite(means) | (means < 0)]
    if invalid.size:
        raise InputError(f"{name} must be finite and at least 0, got {invalid[0]:g}.")
    return np.maximum(means, MIN_MEAN)


def _get_distribution(mean: np.ndarray, shape: float | None) -> tuple[stats.rv_discrete, tuple]:
    """Return SciPy's distribution with this `mean` and `shape`, and its parameters."""
    if shape is None:
        return stats.poisson, (mean,)
    validate_positive("shape", shape)
    # A success probability that rounds to 1 would give no runs at all.
    return stats.nbinom, (shape, np.minimum(shape / (shape + mean), np.nextafter(1, 0)))


def _compute_pmf(means: np.ndarray, shape: float | None, max_runs: int) -> np.ndarray:
    distribution, parameters = _get_distribution(means[..., None], shape)
    return distribution.pmf(np.arange(max_runs + 1), *parameters)


def _find_max_runs(means: np.ndarray, shape: float | None) -> int:
    """Return the number of runs beyond which every one of `means` has under TAIL_PROBABILITY."""
    distribution, parameters = _get_distribution(means.max(initial=1.0), shape)
    return int(min(distribution.isf(TAIL_PROBABILITY, *parameters), MAX_RUNS)) + 1


def _compute_outcome_probabilities(expected: ArrayLike, shape: float | None) -> np.ndarray:
    """Return P(home runs > away runs) in the first row and P(away runs > home runs) in the second."""
    means = _validate_means("Expected runs", expected).reshape(-1, 2).T
    probabilities = np.empty(means.shape)
    for start in range(0, means.shape[1], BATCH_SIZE):
        batch = np.s_[:, start : start + BATCH_SIZE]
        pmf = _compute_pmf(means[batch], shape, _find_max_runs(means[batch], shape))
        opponent_cdf = pmf[::-1].cumsum(axis=-1)
        probabilities[batch] = np.sum(pmf[..., 1:] * opponent_cdf[..., :-1], axis=-1)
    return probabilities
