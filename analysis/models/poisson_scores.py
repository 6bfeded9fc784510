"""The GLM's coefficients as Werner's scores, whose product for a team and a pitcher is expected runs."""

import numpy as np
import pandas as pd
lazy import patsy

from analysis.models.design import label_components
from analysis.models.poisson_formula import RATED_FACTORS


def build_level_table(sides: pd.DataFrame) -> pd.DataFrame:
    """Return the `games` and the connected `component` of each team and then each pitcher in `sides`."""
    games = pd.concat({factor: sides[factor].astype("str").value_counts().sort_index() for factor in RATED_FACTORS})
    team = games["team"].index.get_indexer(sides.team)
    pitcher = games["pitcher"].index.get_indexer(sides.pitcher) + len(games["team"])
    return pd.DataFrame({"games": games, "component": label_components(len(games), np.array([team, pitcher]))})


def compute_scores(
    params: pd.Series,
    covariance: np.ndarray,
    design_info: patsy.DesignInfo,
    covariate_means: pd.Series,
    levels: pd.DataFrame,
    critical_value: float,
) -> pd.DataFrame:
    """Return the `score` of each of `levels` at `covariate_means`, with its Wald interval on the log scale."""
    contrasts = _build_contrast_matrix(design_info, params.index, covariate_means)
    log_scores, variances = _normalize_effects(contrasts @ params, contrasts @ covariance @ contrasts.T, levels)
    half_width = critical_value * np.sqrt(variances)
    scores = {"score": log_scores, "low": log_scores - half_width, "high": log_scores + half_width}
    return np.exp(pd.DataFrame(scores, index=levels.index))


def _build_contrast_matrix(design_info: patsy.DesignInfo, names: pd.Index, covariate_means: pd.Series) -> np.ndarray:
    """Return the matrix that maps the coefficients `names` to each team's and each pitcher's effect on log runs."""
    selector = pd.DataFrame(
        np.equal.outer(design_info.column_names, names.tolist()), design_info.column_names, dtype=float
    )
    # The first team and the first pitcher are the reference levels, which have no coefficient.
    teams, pitchers = (
        np.insert(selector[design_info.slice(factor)].to_numpy(), 0, 0, axis=0) for factor in RATED_FACTORS
    )
    baseline = selector.loc["Intercept"] + covariate_means @ selector.loc[covariate_means.index]
    return np.vstack([teams + baseline.to_numpy(), pitchers])


def _normalize_effects(
    effects: np.ndarray, covariance: np.ndarray, levels: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Return the log scores and their delta-method variances, under the article's constraint.

    Within each component, team scores and pitcher scores have the same mean, weighted by games.
    """
    sign = np.where(levels.index.get_level_values(0) == "team", 1, -1)
    component = levels.component.to_numpy()
    weighted = levels.games * np.exp(effects)
    total, games = (values.groupby([component, sign]).transform("sum") for values in (weighted, levels.games))
    proportion = (weighted / total).to_numpy()
    # Each effect moves by half the difference between its own factor's log mean and the other factor's.
    shift = np.equal.outer(component, component) * np.outer(sign, sign * proportion) / 2
    log_scores = effects - shift @ np.log(total / games).to_numpy()
    jacobian = np.eye(len(effects)) - shift
    return log_scores, np.sum((jacobian @ covariance) * jacobian, axis=1)
