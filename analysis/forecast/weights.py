"""The GLM's weights, fitted jointly to the runs and the winners of earlier games."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logit
lazy from scipy.optimize import minimize
lazy from threadpoolctl import threadpool_limits

from analysis.errors import FitError
from analysis.forecast import pooling, terms
from analysis.forecast.teams import BASELINE_RUNS
from analysis.models import run_distribution

# For the major leagues: the prior negative binomial shape, and the ratio of a score's variance to its mean.
PRIOR_SHAPE = 4.0
DISPERSION = 2.2
# The excess variance, in squared runs, at which the data and PRIOR_SHAPE have equal weight.
PRIOR_SHAPE_WEIGHT = 1_000
POOLED_LAST_BAT_SD = 0.5


@dataclass(frozen=True)
class Weights:
    """The fitted GLM.

    Attributes:
        terms: Each term's weight on log runs.
        term_sds: Each term's sd in the training games.
        last_bat: The home advantage in log odds that expected runs do not explain.
        shape: The negative binomial shape of a side's runs.
        logit_per_log_run: The derivative of the log odds of a win by the log ratio of expected runs.
        negative_log_likelihood: Of the training games, without the prior.
        logit_scale: A factor on the log odds, above 1 where margins are underdispersed relative to Poisson.
    """

    terms: pd.Series
    term_sds: pd.Series
    last_bat: float
    shape: float
    logit_per_log_run: float
    negative_log_likelihood: float
    logit_scale: float = 1

    def __repr__(self) -> str:
        return f"Weights on log runs, with shape {self.shape:.2f}:\n{self.terms.round(3).to_string()}"

    def predict_runs(self, features: pd.DataFrame) -> np.ndarray:
        """Return the expected runs in a full game for each row of `features`."""
        return np.exp(features.level + features[self.terms.index] @ self.terms).to_numpy()

    def predict_win_probability(self, features: pd.DataFrame) -> np.ndarray:
        """Return each game's home win probability, given no tie. `features` has the home sides first."""
        runs = self.predict_runs(features).reshape(2, -1).T
        log_odds = logit(run_distribution.compute_win_probability(runs, self.shape))
        has_host = features.at_home.to_numpy()[: len(runs)] > 0
        return expit(self.logit_scale * log_odds + self.last_bat * has_host)


def _compute_logit_per_log_run(mean_runs: float, shape: float) -> float:
    """Return `Weights.logit_per_log_run` by a finite difference on the score grid."""
    step = 0.1
    probability = run_distribution.compute_win_probability([mean_runs, mean_runs * np.exp(step)], shape)[0]
    return float(-logit(probability) / step)


def _subtract_away_from_home(values: np.ndarray) -> np.ndarray:
    home, away = np.split(values, 2)
    return home - away


def _fit_weights(
    sides: pd.DataFrame,
    priors: dict[str, tuple[float, float]],
    dispersion: float,
    logit_per_log_run: float,
    shape: float,
) -> Weights:
    """Return the posterior mode of a quasi-Poisson GLM for runs and a logistic GLM for winners, with shared weights.

    The last of `priors` is that of `last_bat`.
    """
    prior_mean, prior_sd = np.array(list(priors.values())).T
    design = sides.assign(last_bat=0.0)[list(priors)].to_numpy(float)
    runs = sides.runs.to_numpy()
    offset = (sides.level + np.log(sides.exposure)).to_numpy()
    # The logistic design has a row per decided game, signed so that its outcome is 1.
    contrast = logit_per_log_run * _subtract_away_from_home(design)
    contrast[:, -1] = _subtract_away_from_home(sides.at_home.to_numpy())
    results = np.sign(_subtract_away_from_home(runs))
    contrast = (contrast * results[:, None])[results != 0]

    def compute_negative_log_likelihood(weights: np.ndarray) -> float:
        log_mean = offset + design @ weights
        return (np.exp(log_mean) - runs * log_mean).sum() / dispersion - log_expit(contrast @ weights).sum()

    def compute_objective(weights: np.ndarray) -> float:
        return compute_negative_log_likelihood(weights) + (((weights - prior_mean) / prior_sd) ** 2).sum() / 2

    def compute_gradient(weights: np.ndarray) -> np.ndarray:
        from_runs = design.T @ (np.exp(offset + design @ weights) - runs) / dispersion
        from_winners = -contrast.T @ expit(-contrast @ weights)
        return from_runs + from_winners + (weights - prior_mean) / prior_sd**2

    def compute_hessian(weights: np.ndarray) -> np.ndarray:
        probability = expit(contrast @ weights)
        from_runs = (design.T * np.exp(offset + design @ weights)) @ design / dispersion
        from_winners = (contrast.T * probability * (1 - probability)) @ contrast
        return from_runs + from_winners + np.diag(prior_sd**-2)

    # With so few columns BLAS threads gain nothing, and under CPU contention they cost minutes.
    with threadpool_limits(1):
        result = minimize(
            compute_objective, prior_mean, jac=compute_gradient, hess=compute_hessian, method="trust-exact", tol=0.01
        )
    # Rounding can stop the optimizer on a very large league, so convergence is judged by the Newton decrement.
    if not result.jac @ np.linalg.solve(result.hess, result.jac) < 1e-3:
        raise FitError(f"The forecast's weights did not converge: {result.message}")
    weights = pd.Series(result.x[:-1], list(priors)[:-1])
    return Weights(
        terms=weights,
        term_sds=sides[weights.index].std(),
        last_bat=float(result.x[-1]),
        shape=shape,
        logit_per_log_run=logit_per_log_run,
        negative_log_likelihood=float(compute_negative_log_likelihood(result.x)),
    )


def fit_major_league_weights(sides: pd.DataFrame, evidence: str) -> Weights:
    """Return the weights of the terms of `evidence`, or their prior means if `sides` is empty.

    `sides` has features, `runs` and `exposure`, with the home sides first.
    """
    priors = terms.get_priors(evidence) | {"last_bat": (0, 0.05)}
    slope = _compute_logit_per_log_run(BASELINE_RUNS, PRIOR_SHAPE)
    weights = _fit_weights(sides, priors, DISPERSION, slope, PRIOR_SHAPE)
    # The method of moments, shrunk to PRIOR_SHAPE.
    mean = weights.predict_runs(sides) * sides.exposure
    excess_variance = max(((sides.runs - mean) ** 2 - mean).sum(), 0)
    squared_means = (mean**2 / sides.exposure).sum()
    shape = (squared_means + PRIOR_SHAPE_WEIGHT * PRIOR_SHAPE) / (excess_variance + PRIOR_SHAPE_WEIGHT)
    return replace(weights, shape=float(shape))


def fit_pooled_weights(sides: pd.DataFrame) -> Weights:
    """Return a custom league's weights. Its dispersion is estimated from the errors of past forecast margins."""
    mean = (np.exp(sides[["level", *pooling.TERM_GROUPS]].sum(axis=1)) * sides.exposure).to_numpy()
    mean_runs = mean.mean() if len(sides) else BASELINE_RUNS
    # Forecasts in the first third of the days had little data, and would inflate the dispersion.
    is_late = (sides.game_day_index > sides.game_day_index.max() / 3).to_numpy()[: len(sides) // 2]
    dispersion = pooling.estimate_dispersion(sides.runs.to_numpy().reshape(2, -1), mean.reshape(2, -1), is_late)
    if len(sides):
        # Errors are still falling, so the latest in-sample log dispersion has weight 1/3.
        dispersion = dispersion ** (2 / 3) * np.exp(sides.dispersion[sides.game_day_index.idxmax()] / 3)
    shape = mean_runs / max(dispersion - 1, 0.01)
    logit_scale = min(dispersion, 1) ** -0.5

    priors = terms.POOLED_PRIORS | {"last_bat": (0, POOLED_LAST_BAT_SD)}
    slope = logit_scale * _compute_logit_per_log_run(mean_runs, shape)
    weights = _fit_weights(sides, priors, dispersion, slope, shape)
    # In most sports `last_bat` is 0, so it gets positive-part James-Stein shrinkage.
    variance = 4 / ((sides.at_home > 0).sum() + 4 / POOLED_LAST_BAT_SD**2)
    last_bat = weights.last_bat * (1 - variance / max(weights.last_bat**2, variance))
    return replace(weights, last_bat=last_bat, logit_scale=logit_scale)
