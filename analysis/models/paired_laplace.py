"""A Laplace approximation to the paired programs' posteriors, computed from the same Stan data.

Given the sds, the log posterior is concave in one vector: abilities, coefficients, effects, and the likelihood's own
parameters. Newton steps on that vector alternate with updates of the sds, which have the vector integrated out.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.special import expit, log_expit, log_softmax, logit

from analysis.cache import cached
from analysis.errors import FitError
from analysis.models.stan_runner import Draws

_MAX_ITERATIONS = 100
# Iteration stops when no log sd changes by more than this, and a Newton step gains less than this in log density.
_TOLERANCE = 0.02
# davidson.stan's prior on log_tie.
_LOG_TIE_MEAN, _LOG_TIE_SD = -1, 2


class Derivatives(NamedTuple):
    """A log likelihood, and its derivatives in each linear predictor of each row."""

    value: float
    gradient: list[np.ndarray]
    negative_hessian: list[list[np.ndarray]]


class Likelihood(NamedTuple):
    """A likelihood whose own parameters follow the abilities, coefficients and effects in the parameter vector."""

    predictors: sparse.csr_array  # maps the parameter vector to each linear predictor of each row, stacked
    differentiate: Callable[[np.ndarray], Derivatives]
    initial_values: np.ndarray  # of its own parameters, which are also their prior means
    prior_precision: np.ndarray
    name_draws: Callable[[np.ndarray], Draws]


@cached
def approximate_posterior(data: dict[str, Any], model: str, draws: int, seed: int) -> Draws:
    """Return `draws` from a normal approximation to the posterior of `model`, with each learned sd at its mode."""
    team_count, covariate_count = data["teams"], data["n_covariates"]
    builders = {"margin": _build_margin_likelihood, "davidson": _build_davidson_likelihood}
    edge = _build_edge_matrix(data)
    likelihood = builders.get(model, _build_win_likelihood)(data, edge)

    # Group 0 is the abilities, and -1 the coefficients, whose sds are fixed.
    groups = np.concatenate([np.zeros(team_count, dtype=int), np.full(covariate_count, -1), data["level_group"]])
    prior_scales = np.append(data["ability_sd"], np.full(data["n_groups"], data["effect_scale"]))
    learned_groups = range(1 - data["learn_spread"], len(prior_scales))
    sds = prior_scales.copy()
    sds[learned_groups] /= 4

    mode = np.append(np.zeros(len(groups)), likelihood.initial_values)
    prior_mean = mode.copy()
    for iteration in range(1, _MAX_ITERATIONS):
        prior_sd = sds[groups]
        prior_sd[groups < 0] = data["coefficient_sd"]
        prior_precision = sparse.block_diag([sparse.diags_array(prior_sd**-2), likelihood.prior_precision], "csr")
        # Released first, so that only one dense matrix is in memory.
        covariance_factor = None
        mode, covariance_factor, gain = _take_newton_step(likelihood, mode, prior_mean, prior_precision)

        variances = np.einsum("ij,ij->i", covariance_factor, covariance_factor)
        log_change = np.zeros(len(sds))
        for group in learned_groups:
            members = np.flatnonzero(groups == group)
            best_sd = _maximize_sd(mode[members], variances[members], sds[group], prior_scales[group])
            # Correlated groups make the updates oscillate, so later ones are damped.
            log_change[group] = np.log(best_sd / sds[group]) * min(1, 5 / iteration)
        if gain < _TOLERANCE and np.abs(log_change).max() < _TOLERANCE:
            break
        sds *= np.exp(log_change)
    else:
        raise FitError(
            f"The Laplace approximation did not converge in {_MAX_ITERATIONS} iterations. Use method='sample'."
        )

    noise = np.random.default_rng(seed).standard_normal((len(mode), draws))
    values = mode + linalg.blas.dtrmm(1.0, covariance_factor, noise).T
    ability, coefficient, effect, own = np.split(
        values, [team_count, team_count + covariate_count, len(groups)], axis=1
    )
    posterior = {
        "spread": np.tile(sds[: data["learn_spread"]], (draws, 1)),
        "coefficient": coefficient,
        "effect_sd": np.tile(sds[1:], (draws, 1)),
        "effect": effect,
        "ability": ability - ability.mean(axis=1, keepdims=True),
    }
    return {name: values for name, values in posterior.items() if values.size} | likelihood.name_draws(own)


def _take_newton_step(
    likelihood: Likelihood, start: np.ndarray, prior_mean: np.ndarray, prior_precision: sparse.csr_array
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return the next iterate, an upper triangular F with covariance F @ F.T, and the predicted gain in log density."""

    def evaluate(parameters: np.ndarray) -> tuple[float, Derivatives]:
        with np.errstate(all="ignore"):
            derivatives = likelihood.differentiate(likelihood.predictors @ parameters)
        deviation = parameters - prior_mean
        return derivatives.value - deviation @ prior_precision @ deviation / 2, derivatives

    log_density, derivatives = evaluate(start)
    gradient = np.concatenate(derivatives.gradient) @ likelihood.predictors - prior_precision @ (start - prior_mean)
    weights = sparse.block_array([list(map(sparse.diags_array, row)) for row in derivatives.negative_hessian])
    precision = likelihood.predictors.T @ (weights.tocsr() @ likelihood.predictors) + prior_precision
    try:
        cholesky_factor = linalg.cholesky(precision.toarray(order="F"), overwrite_a=True)
    except ValueError as error:
        raise FitError("The Laplace approximation is singular. Use narrower priors, or method='sample'.") from error
    covariance_factor, _ = linalg.lapack.dtrtri(cholesky_factor, overwrite_c=True)

    step = covariance_factor @ (gradient @ covariance_factor)
    gain = float(gradient @ step / 2)
    # Step halving. Unordered cutpoints give NaN, which fails the comparison.
    while not evaluate(start + step)[0] >= log_density and np.abs(step).max() > 1e-12:
        step /= 2
    return start + step, covariance_factor, gain


def _maximize_sd(means: np.ndarray, variances: np.ndarray, current_sd: float, prior_scale: float) -> float:
    """Return the sd at the mode of its log, under a half-normal prior, with the effects treated as independent."""
    # The natural parameters of each effect's likelihood: its posterior with the current prior divided out.
    shift = means / variances
    precision = np.maximum(1 / variances - current_sd**-2, 0)

    def compute_objective(log_sd: float) -> float:
        variance = np.exp(2 * log_sd)
        deviance = np.log1p(variance * precision) - shift**2 * variance / (1 + variance * precision)
        return float(deviance.sum() / 2 + variance / prior_scale**2 / 2 - log_sd)

    bounds = np.log(current_sd) + np.array([-2, 2])
    return float(np.exp(optimize.minimize_scalar(compute_objective, bounds=bounds, options={"xatol": 1e-3}).x))


def _build_edge_matrix(data: dict[str, Any]) -> sparse.csr_array:
    """Return the matrix that maps abilities, coefficients and effects to each row's `edge`."""
    identity = sparse.eye_array(data["teams"], format="csr")
    entries = (data["entry_weight"], data["entry_level"] - 1, data["entry_start"] - 1)
    blocks = [
        identity[data["home"] - 1] - identity[data["away"] - 1],
        sparse.csr_array(data["covariates"]),
        sparse.csr_array(entries, shape=(data["pairings"], data["n_levels"])),
    ]
    return sparse.hstack(blocks, format="csr")


def _build_win_likelihood(data: dict[str, Any], edge: sparse.csr_array) -> Likelihood:
    games, wins = data["games"], data["home_wins"]

    def differentiate(log_odds: np.ndarray) -> Derivatives:
        probability = expit(log_odds)
        value = games @ log_expit(-log_odds) + wins @ log_odds
        return Derivatives(value, [wins - games * probability], [[games * probability * (1 - probability)]])

    predictors = sparse.hstack([edge, sparse.csr_array(data["at_home"][:, None])], format="csr")
    prior_precision = np.array([[data["home_sd"] ** -2]])
    return Likelihood(predictors, differentiate, np.zeros(1), prior_precision, lambda own: {"home_edge": own[:, 0]})


def _build_davidson_likelihood(data: dict[str, Any], edge: sparse.csr_array) -> Likelihood:
    games, counts = data["games"], np.stack([data["away_wins"], data["ties"], data["home_wins"]])

    def differentiate(stacked: np.ndarray) -> Derivatives:
        log_odds, log_tie = stacked.reshape(2, -1)
        log_probabilities = log_softmax(np.stack([-log_odds / 2, log_tie, log_odds / 2]), axis=0)
        loss, tie, win = np.exp(log_probabilities)
        mean = (win - loss) / 2
        gradient = [(counts[2] - counts[0]) / 2 - games * mean, counts[1] - games * tie]
        cross = -games * mean * tie
        negative_hessian = [[games * ((win + loss) / 4 - mean**2), cross], [cross, games * tie * (1 - tie)]]
        return Derivatives(np.sum(counts * log_probabilities), gradient, negative_hessian)

    at_home, ones = sparse.csr_array(data["at_home"][:, None]), sparse.csr_array(np.ones((len(games), 1)))
    return Likelihood(
        predictors=sparse.block_array([[edge, at_home, None], [None, None, ones]], format="csr"),
        differentiate=differentiate,
        initial_values=np.array([0, _LOG_TIE_MEAN]),
        prior_precision=np.diag([data["home_sd"] ** -2, _LOG_TIE_SD**-2]),
        name_draws=lambda own: {"home_edge": own[:, 0], "log_tie": own[:, 1]},
    )


def _build_margin_likelihood(data: dict[str, Any], edge: sparse.csr_array) -> Likelihood:
    """Return the ordered logit. Its own parameters are the home cutpoints, and the lower half of the neutral ones."""
    category_count = data["categories"]
    cut_count, free_count = category_count - 1, (category_count - 1) // 2
    identity = np.eye(cut_count)
    # margin.stan's `ends` are ends_matrix @ own + ends_offset.
    ends_matrix = linalg.block_diag(identity, (identity - identity[::-1])[:, :free_count], np.zeros((2, 0)))
    ends_offset = np.append(np.zeros(2 * cut_count), [-np.inf, np.inf])
    home_edge_weights = -(ends_matrix[category_count // 2 - 1] + ends_matrix[(category_count - 1) // 2]) / 2

    # On the scale of log shares, a flat prior on a simplex is one pseudo-observation per share between equal teams.
    boundaries = np.array([[-2, *range(start, start + cut_count), -1] for start in (0, cut_count)])
    low = np.append(data["low"] - 1, boundaries[:, :-1])
    high = np.append(data["high"] - 1, boundaries[:, 1:])
    games = np.concatenate([data["games"], np.ones(category_count), data["evenly"].sum(axis=1)])
    edge = sparse.vstack([edge, sparse.csr_array((2 * category_count, edge.shape[1]))], format="csr")

    def differentiate(stacked: np.ndarray) -> Derivatives:
        lower, upper = stacked.reshape(2, -1) + ends_offset[[low, high]]
        below, above = expit(lower), expit(-upper)
        probability = (1 - above) * expit(-lower) * -np.expm1(lower - upper)
        lower_slope, upper_slope = -below * expit(-lower) / probability, above * expit(upper) / probability
        cross = games * lower_slope * upper_slope
        negative_hessian = [
            [games * lower_slope * (lower_slope - 1 + 2 * below), cross],
            [cross, games * upper_slope * (upper_slope + 1 - 2 * above)],
        ]
        return Derivatives(games @ np.log(probability), [games * lower_slope, games * upper_slope], negative_hessian)

    def name_draws(own: np.ndarray) -> Draws:
        # A normal draw can reverse two cutpoints around a rare outcome.
        cut, neutral_cut = np.sort((own @ ends_matrix[:-2].T).reshape(len(own), 2, cut_count)).swapaxes(0, 1)
        return {"cut": cut, "neutral_cut": neutral_cut, "home_edge": own @ home_edge_weights}

    ends = sparse.csr_array(ends_matrix)
    equal_cuts = logit(np.arange(1, category_count) / category_count)
    return Likelihood(
        predictors=sparse.block_array([[-edge, ends[low]], [-edge, ends[high]]], format="csr"),
        differentiate=differentiate,
        initial_values=np.append(equal_cuts, equal_cuts[:free_count]),
        prior_precision=np.outer(home_edge_weights, home_edge_weights) / data["home_sd"] ** 2,
        name_draws=name_draws,
    )
