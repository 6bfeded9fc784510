"""Scores of forecasts: accuracy, Brier score, log loss, paired intervals and calibration.

A win probability is conditional on the game not being tied, so the public calls leave out ties (`won` = 0.5).
They also leave out rows that lack a forecast or a result.
"""

from collections.abc import Sequence
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special
lazy from statsmodels.genmod.families import Binomial
lazy from statsmodels.genmod.generalized_linear_model import GLM
lazy from statsmodels.stats.proportion import proportion_confint

from analysis.errors import InputError, validate_integer
from analysis.evaluation.inputs import (
    align_columns,
    convert_to_vector,
    select_scorable,
    validate_columns,
    validate_probabilities,
)
from analysis.models.estimates import Estimate

# A pseudo-observation that keeps the calibration slope's MLE finite under perfect separation.
_PSEUDO_OBSERVATION = {"logit": 1.0, "won": 0.5, "weight": 0.04, "offset": 0.0}


def _pair_forecasts(chance: ArrayLike, won: ArrayLike, **other_columns: ArrayLike) -> pd.DataFrame:
    return select_scorable(align_columns({"chance": chance, "won": won, **other_columns}), ["chance"])


def brier(chance: ArrayLike, won: ArrayLike) -> float:
    """Return the Brier score, the mean of `(chance - won) ** 2`. Lower is better, and a coin scores 0.25.

    Rows with a missing value are left out, as are ties. Two Series are aligned by index.

    Args:
        chance: Each game's forecast probability, from 0 to 1.
        won: 1 if the forecast event happened, 0 if not, and 0.5 for a tie.

    Example:
        >>> round(an.brier([0.6, 0.3, None], [1, 0, 1]), 3)
        0.125
    """
    forecasts = _pair_forecasts(chance, won)
    return float(np.mean((forecasts.chance - forecasts.won) ** 2))


def compute_log_loss(probability: ArrayLike, won: ArrayLike) -> float:
    """Return the mean negative log likelihood of `won`. Both arguments must be complete and in the same order."""
    clipped = np.clip(np.asarray(probability), 1e-12, 1 - 1e-12)
    outcome = np.asarray(won)
    return float(-np.mean(outcome * np.log(clipped) + (1 - outcome) * np.log1p(-clipped)))


def count_correct_picks(probability: ArrayLike, won: ArrayLike) -> int:
    """Return the number of winners picked. The pick is the home team where `probability` exceeds 0.5."""
    return int(np.sum((np.asarray(probability) > 0.5) == np.asarray(won)))


def compute_expected_correct_picks(probability: ArrayLike) -> float:
    """Return the expected number of winners picked, if `probability` is calibrated."""
    home_probability = np.asarray(probability)
    return float(np.maximum(home_probability, 1 - home_probability).sum())


def estimate_mean(values: pd.Series, clusters: pd.Series | None = None) -> Estimate:
    """Return the mean of `values` with a 95% t interval, which is cluster-robust (CR1) given `clusters`."""
    mean = float(values.mean())
    residuals = values - mean
    cluster_sums = residuals if clusters is None else residuals.groupby(clusters).sum()
    cluster_count = len(cluster_sums)
    if cluster_count < 2:
        return Estimate(mean, -np.inf, np.inf)
    variance = cluster_count / (cluster_count - 1) * (cluster_sums**2).sum() / len(values) ** 2
    half_width = float(special.stdtrit(cluster_count - 1, 0.975) * np.sqrt(variance))
    return Estimate(mean, mean - half_width, mean + half_width)


def _select_common_games(
    games: pd.DataFrame, models: Sequence[str], cluster: str | None
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Return the rows of `games` on which all `models` can be scored, and the cluster of each."""
    validate_columns("games", games, ["won", *models, *([] if cluster is None else [cluster])])
    forecasts = select_scorable(align_columns({name: games[name] for name in ["won", *models]}), models)
    if cluster is None:
        return forecasts, None
    clusters = games[cluster].reset_index(drop=True).loc[forecasts.index]
    if clusters.isna().any():
        raise InputError(f"cluster is {cluster!r}, which is missing in {clusters.isna().sum()} of the games.")
    return forecasts, clusters


def _estimate_difference(forecasts: pd.DataFrame, model: str, baseline: str, clusters: pd.Series | None) -> Estimate:
    differences = (forecasts[model] - forecasts.won) ** 2 - (forecasts[baseline] - forecasts.won) ** 2
    return estimate_mean(differences, clusters)


def brier_difference(games: pd.DataFrame, model: str, baseline: str, cluster: str | None = None) -> Estimate:
    """Return the Brier score of `model` minus that of `baseline`, on the untied games that both forecast.

    Args:
        games: A table with `won` and a column of probabilities for each model.
        model: The column to score.
        baseline: The column to compare it with.
        cluster: A column, such as "season", within whose values the games may be correlated. The interval is then
            cluster-robust, with one degree of freedom fewer than there are clusters. One cluster makes it infinite.

    Returns:
        Its `value`, `low` and `high` (a paired 95% t interval). Below zero, `model` is better.

    Example:
        >>> games = pd.DataFrame({"won": [1, 0, 1], "Model": [0.7, 0.4, 0.6], "Coin": 0.5})
        >>> round(an.brier_difference(games, "Model", "Coin").value, 3)
        -0.113
    """
    forecasts, clusters = _select_common_games(games, [model, baseline], cluster)
    return _estimate_difference(forecasts, model, baseline, clusters)


def scoreboard(games: pd.DataFrame, models: Sequence[str], baseline: str, cluster: str | None = None) -> pd.DataFrame:
    """Return the scores of `models` on the same games: the untied ones that all of them and `baseline` forecast.

    Args:
        games: A table with `won` and a column of probabilities for each model.
        models: The columns to score.
        baseline: The column to compare them with.
        cluster: A column, such as "season", that makes the intervals cluster-robust, as in `brier_difference`.

    Returns:
        By model: the number of `games` scored, `correct`, `accuracy`, `brier`, `log_loss`, and the Brier
        `difference` with its 95% interval, `low` to `high`. The pick is the home team above a probability of 0.5.

    Example:
        >>> games = pd.DataFrame({"won": [1, 0, 1], "Model": [0.7, 0.4, None], "Coin": 0.5})
        >>> an.scoreboard(games, ["Model", "Coin"], baseline="Coin")[["games", "correct", "brier"]]
               games  correct  brier
        model
        Model      2        2  0.125
        Coin       2        1  0.250
    """
    names = [models] if isinstance(models, str) else list(models)
    forecasts, clusters = _select_common_games(games, [*names, baseline], cluster)
    rows = {
        model: (
            len(forecasts),
            count_correct_picks(forecasts[model], forecasts.won),
            brier(forecasts[model], forecasts.won),
            compute_log_loss(forecasts[model], forecasts.won),
            *_estimate_difference(forecasts, model, baseline, clusters),
        )
        for model in names
    }
    columns = ["games", "correct", "brier", "log_loss", "difference", "low", "high"]
    scores = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("model")
    return scores.assign(accuracy=scores.correct / scores.games)


def _compute_bin_edges(probability: pd.Series, bins: int | Sequence[float]) -> np.ndarray:
    if isinstance(bins, Integral | float):
        validate_integer("bins", bins, 1)
        return np.quantile(probability, np.linspace(0, 1, int(bins) + 1)[1:-1])
    edges = convert_to_vector("bins", bins)
    validate_probabilities("bins", edges)
    if np.isnan(edges).any() or (np.diff(edges) < 0).any():
        raise InputError(f"bins must be a number of bins or ascending edges, got {bins!r}.")
    return edges


def calibration(chance: ArrayLike, won: ArrayLike, bins: int | Sequence[float] = 8) -> pd.DataFrame:
    """Return the observed frequency of `won` in each bin of `chance`. Rows are paired as in `brier`.

    Args:
        chance: Each game's forecast probability, from 0 to 1.
        won: 1 if the forecast event happened, 0 if not, and 0.5 for a tie.
        bins: A number of bins with equally many games, or the edges between bins.

    Returns:
        By bin: the mean `forecast`, the proportion `observed`, its `games`, and Wilson's 95% interval, `low` to `high`.

    Example:
        >>> an.calibration([0.2, 0.4, 0.6, 0.8], [0, 1, 1, 1], bins=[0.5]).observed.tolist()
        [0.5, 1.0]
    """
    forecasts = _pair_forecasts(chance, won).rename(columns={"chance": "forecast", "won": "observed"})
    edges = _compute_bin_edges(forecasts.forecast, bins)
    groups = forecasts.groupby(np.searchsorted(edges, forecasts.forecast))
    table = groups.mean().assign(games=groups.size())
    low, high = proportion_confint(groups["observed"].sum(), table.games, method="wilson")
    return table.assign(low=low, high=high)


def compute_logits(probability: ArrayLike) -> np.ndarray:
    """Return the log odds of `probability`, clipped so that they are finite."""
    return special.logit(np.clip(np.asarray(probability), 1e-6, 1 - 1e-6))


def calibration_slope(chance: ArrayLike, won: ArrayLike, offset: ArrayLike = 0.0) -> Estimate:
    """Return the slope of a logistic regression of `won` on the log odds of `chance`. Rows are paired as in `brier`.

    Args:
        chance: Each game's forecast probability, from 0 to 1.
        won: 1 if the forecast event happened, 0 if not, and 0.5 for a tie.
        offset: Log odds to add to every game, or to each, which the slope does not multiply.

    Returns:
        Its `value`, `low` and `high`. Below 1 the forecasts are overconfident, and above 1, underconfident.

    Example:
        >>> round(an.calibration_slope([0.9] * 400, [1, 1, 1, 0] * 100).value, 2)
        0.5
    """
    offsets = convert_to_vector("offset", offset)
    if np.isinf(offsets).any():
        raise InputError(f"offset must be finite, got {offsets[np.isinf(offsets)][0]}.")
    if np.ndim(offset) == 0:
        offset = np.repeat(offsets, len(convert_to_vector("won", won)))
    forecasts = _pair_forecasts(chance, won, offset=offset)
    rows = forecasts.assign(logit=compute_logits(forecasts.chance), weight=1.0)
    rows = pd.concat([rows, pd.DataFrame([_PSEUDO_OBSERVATION])], ignore_index=True)
    result = GLM(rows.won, rows.logit, Binomial(), offset=rows.offset, var_weights=rows.weight).fit()
    return Estimate(float(result.params["logit"]), *result.conf_int().loc["logit"].tolist())
