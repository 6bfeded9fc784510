"""The GLM of `fit_poisson`, fitted by statsmodels, with the Poisson or the negative binomial family."""

import contextlib
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
lazy import patsy
lazy from scipy import linalg, optimize, special, stats
lazy from statsmodels.genmod import families
lazy from statsmodels.genmod.generalized_linear_model import GLM

from analysis import progress
from analysis.errors import FitError, InputError
from analysis.models import poisson_scores
from analysis.models.poisson_formula import RATED_FACTORS, Formula
from analysis.models.separation import compute_pseudo_counts

# The largest design matrix that can be fitted in 2 GB.
MAX_CELLS = 50_000_000
# A negative binomial with MAX_SHAPE is practically a Poisson.
MIN_SHAPE, MAX_SHAPE = 0.01, 10_000.0
MAX_SHAPE_ITERATIONS = 50


@dataclass(frozen=True)
class Observations:
    """A row for each side of each game, home sides first.

    Attributes:
        sides: `runs`, `team`, `pitcher` (the opposing one) and the columns that the formula names.
        offset: The addition to each row's log mean.
        weights: The factor on each row's log likelihood.
    """

    sides: pd.DataFrame
    offset: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class GlmEstimates:
    """The estimates from which predictions and statsmodels' much larger results are computed.

    Attributes:
        formula: The model's formula.
        observations: The fitted rows, with any pseudo-counts added to `runs`.
        reference_columns: Columns of the design matrix that are fixed at 0, one per extra connected component.
        params: The coefficients.
        covariate_means: The mean of each covariate's column over the fitted rows.
        dispersion: The Pearson estimate of the variance of runs divided by their mean.
        shape: The negative binomial's shape; None for the Poisson family.
    """

    formula: Formula
    observations: Observations
    reference_columns: list[str]
    params: pd.Series
    covariate_means: pd.Series
    dispersion: float
    shape: float | None

    def build_result(self) -> Any:
        """Return statsmodels' results with a row per side, or on aggregated rows above MAX_CELLS / 2."""
        observations = self.observations
        if len(observations.sides) * len(self.params) > MAX_CELLS / 2:
            design_info = self.formula.build_design_info(observations.sides)
            covariates = self.formula.evaluate_covariates(design_info, observations.sides)
            design, group = _aggregate_design(design_info, covariates, observations)
            model = _build_model(design.drop(columns=self.reference_columns), group, observations, self.shape)
        else:
            model = GLM.from_formula(
                str(self.formula),
                observations.sides,
                drop_cols=self.reference_columns or None,
                family=_build_family(self.shape),
                offset=observations.offset if observations.offset.any() else None,
                var_weights=observations.weights,
                missing="raise",
                eval_env=self.formula.build_namespace(),
            )
        # The likelihood gives valid standard errors only for unweighted negative binomial runs.
        is_likelihood_valid = self.shape is not None and (observations.weights == 1).all()
        with progress.show_timer("Fitting the Poisson model"):
            return _fit_model(model, self.params.to_numpy(), cov_type="nonrobust" if is_likelihood_valid else "HC0")

    def compute_covariate_effects(self, sides: pd.DataFrame) -> np.ndarray:
        """Return the log runs that the covariates of `sides` add, relative to `covariate_means`."""
        training = self.observations.sides
        design_info = self.formula.build_design_info(training)
        # The training rows are evaluated too, to detect a term that is no longer the one that was fitted.
        combined = pd.concat([training[self.formula.columns], sides], ignore_index=True)
        combined = combined.astype(dict.fromkeys(combined.select_dtypes("category"), object))
        centred = self.formula.evaluate_covariates(design_info, combined) - self.covariate_means
        if not np.allclose(centred[: len(training)].mean(), 0, atol=1e-9 * (1 + self.covariate_means.abs())):
            raise InputError(
                f"covariates {self.formula.covariates!r} depends on the other rows or on state that has changed "
                "since the fit. Use center(x), standardize(x) or a variable in place of a statistic such as x.mean()."
            )
        return (centred[len(training) :] @ self.params[centred.columns]).to_numpy()


def fit_glm(formula: Formula, observations: Observations, family: str) -> tuple[GlmEstimates, pd.DataFrame]:
    """Return the estimates, and the `score`, `low` and `high` of each level, indexed by factor and level."""
    sides, weights = observations.sides, observations.weights
    if not sides.runs.any():
        raise InputError("games has no runs, so there are no scores to fit.")
    levels = poisson_scores.build_level_table(sides)
    # Each connected component after the first needs its own reference team.
    reference_columns = [f"team[T.{team}]" for team in levels.component["team"].drop_duplicates().index[1:]]
    design_info = formula.build_design_info(sides)
    covariates = formula.evaluate_covariates(design_info, sides)

    with progress.show_timer("Fitting the Poisson model"):
        design, group = _aggregate_design(design_info, covariates, observations)
        design = design.drop(columns=reference_columns)
        group_sizes = np.bincount(group)
        pseudo_counts = compute_pseudo_counts(design.to_numpy(), np.bincount(group, sides.runs), group_sizes)
        sides = sides.assign(runs=sides.runs + (pseudo_counts / group_sizes)[group])
        observations = replace(observations, sides=sides)

        model = _build_model(design, group, observations, shape=None)
        if model.df_model + 1 < design.shape[1]:
            columns = [column for column in _list_collinear_columns(design) if column in covariates]
            raise InputError(
                f"covariates {formula.covariates!r} has columns that are collinear with each other, "
                f"or with the teams and pitchers: {columns[:5]}."
            )
        result = _fit_model(model, _compute_initial_params(design_info, observations)[design.columns].to_numpy())
        shape = None
        if family == "negative_binomial":
            result, shape = _fit_negative_binomial(result, group, observations)

        covariance, effective_parameter_count = _compute_covariance(result, group, weights)
        means = np.asarray(result.mu)[group]
        residual_weight = weights.sum() - effective_parameter_count
        degrees_of_freedom = len(sides) - design.shape[1]
        dispersion = 1.0
        if degrees_of_freedom > 0:
            dispersion = float(weights @ ((sides.runs - means) ** 2 / means) / residual_weight)
        # The Poisson's intervals are quasi-Poisson. The negative binomial's variance is already in its likelihood.
        scores = poisson_scores.compute_scores(
            params=result.params,
            covariance=covariance * (dispersion if shape is None else 1),
            design_info=design_info,
            covariate_means=covariates.mean(),
            levels=levels,
            critical_value=stats.t.ppf(0.975, degrees_of_freedom or np.inf),
        )
    estimates = GlmEstimates(
        formula, observations, reference_columns, result.params, covariates.mean(), dispersion, shape
    )
    return estimates, scores


def _aggregate_design(
    design_info: patsy.DesignInfo, covariates: pd.DataFrame, observations: Observations
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the design matrix with a row per group of identical sides, and each side's group.

    A GLM of each group's mean, weighted by its size, has the same coefficients. For ten seasons,
    that is a fraction of the rows, the time and the memory.
    """
    sides = observations.sides
    keys = pd.concat([sides[list(RATED_FACTORS)], covariates, pd.Series(observations.offset)], axis=1)
    group = keys.groupby([column for _, column in keys.items()]).ngroup().to_numpy()
    first_rows = np.unique(group, return_index=True)[1]
    if len(first_rows) * len(design_info.column_names) > MAX_CELLS:
        raise InputError(
            f"The design matrix has {len(first_rows):,} rows and {len(design_info.column_names):,} columns; "
            f"the limit is {MAX_CELLS:,} for their product. Raise cutoff, or fit fewer games or covariates."
        )
    rated_terms = design_info.subset(["Intercept", *RATED_FACTORS])
    indicators = patsy.dmatrix(rated_terms, sides.iloc[first_rows], return_type="dataframe")
    design = pd.concat([indicators, covariates.iloc[first_rows]], axis=1)
    return design[design_info.column_names].reset_index(drop=True), group


def _list_collinear_columns(design: pd.DataFrame) -> pd.Index:
    """Return the columns of `design` that are part of a linear dependence."""
    null_space = linalg.null_space(design.T @ design)
    return design.columns[np.abs(null_space).sum(axis=1) > 1e-6]


def _build_family(shape: float | None) -> Any:
    return families.Poisson() if shape is None else families.NegativeBinomial(alpha=1 / shape)


def _build_model(design: pd.DataFrame, group: np.ndarray, observations: Observations, shape: float | None) -> Any:
    """Return the GLM of each group's weighted mean runs."""
    weights = np.bincount(group, observations.weights)
    mean_runs = np.bincount(group, observations.weights * observations.sides.runs) / weights
    offset = np.bincount(group, observations.offset) / np.bincount(group)
    return GLM(pd.Series(mean_runs, name="runs"), design, _build_family(shape), offset=offset, var_weights=weights)


def _fit_model(model: Any, initial_params: np.ndarray, **options: Any) -> Any:
    """Return the fit by Newton's method or, if that diverges, by IRLS, which is slower and more robust."""
    with warnings.catch_warnings(action="ignore"):  # convergence is checked below
        with contextlib.suppress(np.linalg.LinAlgError):
            result = model.fit(initial_params, method="newton", maxiter=15, **options)
            if result.mle_retvals["converged"] and np.isfinite(result.params).all():
                return result
        result = model.fit(**options)
    if not result.converged:
        raise FitError("The GLM did not converge.")
    return result


def _compute_initial_params(design_info: patsy.DesignInfo, observations: Observations) -> pd.Series:
    """Return coefficients from each pitcher's mean runs, and each team's runs relative to its opposing pitchers'."""
    sides = observations.sides
    pitcher_means = sides.groupby("pitcher").runs.transform("mean")
    team = np.log(sides.groupby("team").runs.sum() / pitcher_means.groupby(sides.team).sum()).to_numpy()
    pitcher = np.log(sides.groupby("pitcher").runs.mean()).to_numpy()
    params = np.zeros(len(design_info.column_names))
    params[design_info.slice("Intercept")] = team[0] + pitcher[0] - observations.offset.mean()
    params[design_info.slice("team")] = team[1:] - team[0]
    params[design_info.slice("pitcher")] = pitcher[1:] - pitcher[0]
    return pd.Series(params, design_info.column_names)


def _fit_negative_binomial(result: Any, group: np.ndarray, observations: Observations) -> tuple[Any, float]:
    """Return the joint MLE and its shape, by alternating between the two from the Poisson's `result`."""
    model, previous_shape = result.model, np.inf
    for _ in range(MAX_SHAPE_ITERATIONS):
        shape = _estimate_shape(observations, np.asarray(result.mu)[group])
        if np.isclose(1 / shape, 1 / previous_shape, rtol=0, atol=1e-6):
            return result, previous_shape
        model.family, previous_shape = _build_family(shape), shape
        result = _fit_model(model, result.params.to_numpy())
    raise FitError(f"The negative binomial's shape did not converge in {MAX_SHAPE_ITERATIONS} iterations.")


def _estimate_shape(observations: Observations, means: np.ndarray) -> float:
    """Return the shape that maximizes the likelihood at fixed `means`."""
    runs = observations.sides.runs.to_numpy()

    def compute_score(log_shape: float) -> float:
        shape = np.exp(log_shape)
        scores = special.digamma(runs + shape) - special.digamma(shape) - np.log1p(means / shape)
        return float(observations.weights @ (scores + (means - runs) / (means + shape)))

    if compute_score(np.log(MAX_SHAPE)) >= 0:
        return MAX_SHAPE
    if compute_score(np.log(MIN_SHAPE)) <= 0:
        return MIN_SHAPE
    return float(np.exp(optimize.brentq(compute_score, np.log(MIN_SHAPE), np.log(MAX_SHAPE))))


def _compute_covariance(result: Any, group: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the coefficients' covariance under the family's variance, and the sum of weight times leverage.

    A weight is a row's importance and not its precision, so neither depends on the weights' unit
    beyond a factor on the sum.
    """
    inverse_information = np.asarray(result.normalized_cov_params)
    if (weights == 1).all():
        return inverse_information, len(inverse_information)
    design, means = result.model.exog, np.asarray(result.mu)
    score_variances = np.bincount(group, weights**2) * result.model.family.weights(means)
    product = inverse_information @ (design.T * score_variances) @ design
    return product @ inverse_information, float(np.trace(product))
