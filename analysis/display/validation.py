"""Validation of the tables that figures and tables receive."""

from collections.abc import Iterable

import pandas as pd

from analysis.errors import InputError


def validate_columns(name: str, rows: object, columns: Iterable[str] = (), allow_empty: bool = False) -> pd.DataFrame:
    """Return `rows` with a default index and named index levels as columns. Raise InputError if it lacks `columns`."""
    if not isinstance(rows, pd.DataFrame):
        raise InputError(f"{name} must be a DataFrame, got {type(rows).__name__}.")
    levels = [level for level in rows.index.names if level and level not in rows]
    flat = (rows.reset_index(levels) if levels else rows).reset_index(drop=True)
    if flat.columns.has_duplicates:
        raise InputError(f"{name} must have distinct column names, got {list(flat.columns)}.")
    if missing := [column for column in columns if column not in flat]:
        raise InputError(f"{name} must have the column {missing[0]!r}, got the columns {list(flat.columns)}.")
    if len(flat) == 0 and not allow_empty:
        raise InputError(f"{name} must have at least one row, got none.")
    return flat


def validate_probabilities(name: str, values: pd.Series | pd.DataFrame) -> None:
    """Raise InputError unless each of `values` is missing or from 0 to 1, allowing for rounding error."""
    present = pd.Series(values.to_numpy().ravel()).dropna()
    invalid = present[~pd.to_numeric(present, errors="coerce").between(-1e-9, 1 + 1e-9)]
    if len(invalid):
        raise InputError(f"{name} must hold probabilities from 0 to 1, got {invalid.tolist()[0]!r}.")
