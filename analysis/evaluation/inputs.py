"""Validation of the forecasts and results that scoring calls receive."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.games.names import format_suggestion

# The value of `won` for a tied game.
TIE = 0.5


def align_columns(columns: Mapping[str, Any]) -> pd.DataFrame:
    """Return the named `columns` as one table of floats. Series are aligned by index, and the rest by position."""
    aligned: dict[str, np.ndarray] = {}
    first_name, first_index = "", None
    for name, values in columns.items():
        if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
            values = values.iloc[:, 0]
        if isinstance(values, pd.Series) and first_index is None:
            first_name, first_index = name, values.index
        elif isinstance(values, pd.Series):
            values = align_series(name, values, first_name, first_index)
        aligned[name] = convert_to_vector(name, values)
    lengths = {name: len(values) for name, values in aligned.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"{' and '.join(lengths)} must have the same length, got {lengths}.")
    return pd.DataFrame(aligned)


def align_series(name: str, values: pd.Series, index_name: str, index: pd.Index) -> pd.Series:
    """Return `values` in the order of `index`, which must have the same labels."""
    if values.index.equals(index):
        return values
    if not (index.is_unique and len(values) == len(index) and index.isin(values.index).all()):
        raise InputError(
            f"{name} and {index_name} must have the same index, or the same unique labels in any order, "
            f"got {values.index[:3].tolist()}... ({len(values)}) and {index[:3].tolist()}... ({len(index)}). "
            "To pair them by position, pass .to_numpy()."
        )
    return values.reindex(index)


def convert_to_vector(name: str, values: Any) -> np.ndarray:
    """Return one number, or one column of numbers, as a one-dimensional array with NaN for missing values."""
    try:
        array = np.atleast_1d(np.asarray(values))
        array = np.where(pd.isna(array), np.nan, array).astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must contain numbers, got {str(values)[:60]!r}.") from error
    if array.shape[1:] not in ((), (1,)):
        raise InputError(f"{name} must be one column, got the shape {array.shape}.")
    return array.ravel()


def validate_probabilities(name: str, values: np.ndarray) -> None:
    """Raise InputError if any of `values` is outside 0 to 1. NaN is allowed."""
    invalid = values[(values < 0) | (values > 1)]
    if len(invalid):
        raise InputError(f"{name} must contain probabilities from 0 to 1, got {invalid[0]}.")


def select_scorable(forecasts: pd.DataFrame, models: Iterable[str]) -> pd.DataFrame:
    """Return the rows of `forecasts`, a table of floats, that are complete and not tied."""
    for model in models:
        validate_probabilities(model, forecasts[model].to_numpy())
    invalid = forecasts.won[forecasts.won.notna() & ~forecasts.won.isin([0, TIE, 1])]
    if len(invalid):
        raise InputError(f"won must contain 1, 0, or {TIE} for a tie, got {invalid.iloc[0]}.")
    scorable = forecasts[forecasts.won != TIE].dropna()
    if scorable.empty:
        raise InputError(
            f"There are no games to score: of {len(forecasts)} rows, "
            f"none is untied and has a value for each of {list(forecasts)}."
        )
    return scorable


def validate_columns(name: str, table: pd.DataFrame, columns: Iterable[str]) -> None:
    """Raise InputError unless the argument `name` is a DataFrame with all of `columns`."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"{name} must be a DataFrame, got {type(table).__name__}.")
    for column in columns:
        if not pd.api.types.is_hashable(column) or column not in table:
            suggestion = format_suggestion(str(column), map(str, table))
            raise InputError(f"{name} needs the column {column!r}.{suggestion}")
