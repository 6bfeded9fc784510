"""The Laplace approximation to runs.stan: the mode of the effects, and the marginal mode of their sds."""

from dataclasses import dataclass

import numpy as np
lazy from scipy import linalg, optimize, sparse, special

from analysis.errors import FitError
from analysis.models.runs.data import EFFECTS, RunModelData, RunModelPriors

# The order of the design matrix's columns. `_compute_variances` requires the starters last.
TERMS = ("level", "home_edge", "offence", "defence", "park", "starter")
MAX_ITERATIONS = 200


@dataclass(frozen=True)
class LaplaceApproximation:
    """A normal approximation to the posterior.

    Attributes:
        means: The mode of each of TERMS.
        sds: The posterior sd of each of TERMS.
        effect_sds: The population sd of each of EFFECTS.
        shape: The negative binomial's shape.
        curvature: Minus the second derivative of each observation's log likelihood in its log mean.
    """

    means: dict[str, np.ndarray]
    sds: dict[str, np.ndarray]
    effect_sds: dict[str, float]
    shape: float
    curvature: np.ndarray


def find_mode(data: RunModelData, priors: RunModelPriors) -> LaplaceApproximation:
    """Return the approximation, by coordinate ascent on the coefficients, the shape and the effects' sds."""
    design = _build_design_matrix(data)
    unique_pairs = data.count_unique_pairs()
    column_terms = np.repeat(TERMS, [1, 1, *map(data.count_levels, TERMS[2:])])
    columns = {name: np.flatnonzero(column_terms == name) for name in TERMS}
    prior_mean, prior_sd = np.zeros((2, len(column_terms)))
    prior_mean[:2], prior_sd[:2] = zip(priors.level_prior, priors.home_prior, strict=True)

    coefficients = prior_mean
    shape = float(np.exp(priors.shape_prior[0]))
    effect_sds = np.full(len(EFFECTS), np.exp(priors.spread_prior[0]))
    for iteration in range(1, MAX_ITERATIONS):
        for name, effect_sd in zip(EFFECTS, effect_sds, strict=True):
            prior_sd[columns[name]] = effect_sd
        coefficients = _optimize_coefficients(data, design, shape, prior_mean, prior_sd, coefficients)
        mean = np.exp(design @ coefficients)
        curvature = _compute_curvature(data, mean, shape)
        variances = _compute_variances(design, curvature, prior_sd, data.count_levels("starter"))
        previous = np.append(effect_sds, 1 + mean.mean() / shape)

        effective_parameter_count = np.sum(1 - variances / prior_sd**2)
        shape = _optimize_shape(data, unique_pairs, mean, effective_parameter_count, priors)
        optimal_sds = [
            _optimize_effect_sd(coefficients[index], variances[index], prior_sd[index], priors)
            for index in (columns[name] for name in EFFECTS)
        ]
        # Damping stops the sds from oscillating where offence and defence are confounded.
        effect_sds = effect_sds * (optimal_sds / effect_sds) ** min(1, 5 / iteration)

        if np.allclose(np.append(effect_sds, 1 + mean.mean() / shape), previous, rtol=0.01):
            return LaplaceApproximation(
                means={name: coefficients[index] for name, index in columns.items()},
                sds={name: np.sqrt(variances[index]) for name, index in columns.items()},
                effect_sds=dict(zip(EFFECTS, effect_sds.tolist(), strict=True)),
                shape=shape,
                curvature=curvature,
            )
    raise FitError(f"The run model's Laplace approximation did not converge in {MAX_ITERATIONS} iterations.")


def _build_design_matrix(data: RunModelData) -> sparse.csr_array:
    blocks = [sparse.csr_array(np.column_stack([np.ones(len(data.runs)), data.at_home]))]
    for name in TERMS[2:]:
        # An unknown level has the code -1, which selects the extra row of zeros.
        level_count = data.count_levels(name)
        indicators = sparse.eye_array(level_count + 1, level_count, format="csr")
        blocks.append(indicators[data.levels[name].codes.astype(int)])
    return sparse.hstack(blocks, format="csr")


def _compute_curvature(data: RunModelData, mean: np.ndarray, shape: float) -> np.ndarray:
    return (data.runs + shape * data.exposure) * shape * mean / (shape + mean) ** 2


def _optimize_coefficients(
    data: RunModelData,
    design: sparse.csr_array,
    shape: float,
    prior_mean: np.ndarray,
    prior_sd: np.ndarray,
    initial: np.ndarray,
) -> np.ndarray:
    """Return the posterior mode of a negative binomial regression with normal priors."""
    trials = data.runs + shape * data.exposure
    # A diagonal preconditioner: each step is in units of about one posterior sd.
    curvature = _compute_curvature(data, np.exp(design @ initial), shape)
    scale = (design.T.power(2) @ curvature + prior_sd**-2) ** -0.5

    def compute_objective(step: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients = initial + scale * step
        log_odds = design @ coefficients - np.log(shape)
        odds = np.exp(log_odds)
        z = (coefficients - prior_mean) / prior_sd
        value = trials @ np.log1p(odds) - data.runs @ log_odds + z @ z / 2
        gradient = (trials * odds / (1 + odds) - data.runs) @ design + z / prior_sd
        return value, scale * gradient

    solution = optimize.minimize(
        compute_objective, np.zeros(len(initial)), jac=True, method="L-BFGS-B", options={"ftol": 0, "gtol": 3e-3}
    )
    return initial + scale * solution.x


def _compute_variances(
    design: sparse.csr_array, curvature: np.ndarray, prior_sd: np.ndarray, starter_count: int
) -> np.ndarray:
    """Return the diagonal of the inverse information, by the Schur complement of the starters' diagonal block."""
    information = design.T @ design.multiply(curvature[:, None]) + sparse.diags_array(prior_sd**-2)
    information = information.tocsr()
    split = len(prior_sd) - starter_count
    starter_precision = information.diagonal()[split:]
    cross = information[:split, split:].multiply(1 / starter_precision).tocsr()
    complement = information[:split, :split] - cross @ information[split:, :split]
    covariance = linalg.inv(complement.toarray(), assume_a="pos")
    starter_variances = 1 / starter_precision + cross.T.multiply(cross.T @ covariance).sum(axis=1)
    return np.append(covariance.diagonal(), starter_variances)


def _optimize_shape(
    data: RunModelData,
    unique_pairs: np.ndarray,
    mean: np.ndarray,
    effective_parameter_count: float,
    priors: RunModelPriors,
) -> float:
    """Return the shape at the mode of its log, with a REML adjustment for `effective_parameter_count`."""
    runs, exposure, count = unique_pairs.T
    prior_mean, prior_sd = priors.shape_prior

    def compute_objective(log_shape: float) -> float:
        # The gamma functions are evaluated once per unique pair, as in runs.stan.
        shape = np.exp(log_shape)
        log_likelihood = count @ (special.gammaln(runs + shape * exposure) - special.gammaln(shape * exposure))
        log_likelihood -= data.runs.sum() * log_shape
        log_likelihood -= (data.runs + shape * data.exposure) @ np.log1p(mean / shape)
        adjustment = effective_parameter_count / 2 * np.log1p(mean.mean() / shape)
        log_prior = -(((log_shape - prior_mean) / prior_sd) ** 2) / 2
        return -float(log_likelihood + adjustment + log_prior)

    bounds = (prior_mean - 6, prior_mean + 8)
    return float(np.exp(optimize.minimize_scalar(compute_objective, bounds=bounds, options={"xatol": 1e-3}).x))


def _optimize_effect_sd(
    effects: np.ndarray, variances: np.ndarray, current_sd: np.ndarray, priors: RunModelPriors
) -> float:
    """Return the sd at the mode of its log, with `effects` integrated out as if they were independent."""
    # The natural parameters of each effect's likelihood: its posterior's, less the current prior's.
    shift = effects / variances
    precision = np.maximum(1 / variances - current_sd**-2, 0)
    prior_mean, prior_sd = priors.spread_prior

    def compute_objective(log_sd: float) -> float:
        variance = np.exp(2 * log_sd)
        deviance = np.log1p(variance * precision) - shift**2 * variance / (1 + variance * precision)
        return float(deviance.sum() / 2 + ((log_sd - prior_mean) / prior_sd) ** 2 / 2)

    bounds = (prior_mean - 4, prior_mean + 5)
    return float(np.exp(optimize.minimize_scalar(compute_objective, bounds=bounds, options={"xatol": 1e-3}).x))
