"""Recalibration of a backtest's forecasts by a slope fitted on its earlier rows."""

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.errors import InputError, validate_positive
from analysis.evaluation.inputs import TIE, align_columns, validate_columns, validate_probabilities
from analysis.evaluation.scoring import calibration_slope, compute_logits


def shrunk(forecasts: pd.DataFrame, model: str, home_odds: float) -> pd.Series:
    """Return the probabilities of `model` with their log odds multiplied by a slope, and then given `home_odds`.

    The slope is fitted on the regular-season rows of earlier seasons and, for a postseason, of its own season.
    It is clipped to the range 0 to 1, and is 1 where there are no such rows.

    Args:
        forecasts: A backtest's table, with `season`, `stage`, `neutral` and `won`.
        model: The column of a model that has no home term.
        home_odds: The factor on the home team's odds.

    Example:
        >>> forecasts = pd.DataFrame({"season": 1, "stage": ["regular"] * 400 + ["postseason"], "neutral": True})
        >>> forecasts = forecasts.assign(Model=0.9, won=[1, 1, 1, 0] * 100 + [1])
        >>> an.backtest.shrunk(forecasts, "Model", 1.17).round(2).tolist()[-2:]
        [0.9, 0.75]
    """
    validate_columns("forecasts", forecasts, ["season", "stage", "neutral", "won", model])
    validate_positive("home_odds", home_odds)
    for column in ("season", "stage", "neutral"):
        if forecasts[column].isna().any():
            raise InputError(f"forecasts has {forecasts[column].isna().sum()} missing values in the column {column!r}.")
    rows = align_columns({"probability": forecasts[model], "won": forecasts.won, "neutral": forecasts.neutral})
    validate_probabilities(model, rows.probability.to_numpy())
    rows = rows.assign(season=forecasts.season.to_numpy(), stage=forecasts.stage.to_numpy())
    rows["offset"] = np.log(home_odds) * (1 - rows.neutral)
    regular = rows[(rows.stage == "regular") & (rows.won != TIE)].dropna()

    slopes = np.ones(len(rows))
    for (season, stage), group in rows.groupby(["season", "stage"]):
        earlier = regular[regular.season <= season if stage == "postseason" else regular.season < season]
        if len(earlier):
            slope = calibration_slope(earlier.probability, earlier.won, earlier.offset)
            slopes[group.index] = np.clip(slope.value, 0, 1)
    log_odds = slopes * compute_logits(rows.probability) + rows.offset.to_numpy()
    return pd.Series(expit(log_odds), index=forecasts.index)
