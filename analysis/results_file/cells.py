"""Cells and columns of text, which is how the reader holds a sheet until it has parsed it."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator

import pandas as pd

from analysis import progress

_BATCH_ROWS = 20_000
# Terminal colour codes, control characters, zero-width spaces and byte-order marks.
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff]")


def normalize_cell(cell: object) -> str:
    """Return `cell` as NFC text, without repeated spaces and invisible characters."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", str(cell)).split()))


def get_column(cells: pd.DataFrame, field: str) -> pd.Series:
    """Return `cells[field]`, or empty strings if there is no such column."""
    return cells[field] if field in cells else pd.Series("", cells.index, dtype="str")


def map_unique(column: pd.Series, convert: Callable, dtype: str | None = None) -> pd.Series:
    """Return `column.map(convert)` as `dtype`, calling `convert` once for each distinct value."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    converted = pd.Series([convert(value) for value in values], dtype=dtype)
    return converted.take(codes).set_axis(column.index)


def match_cells(column: pd.Series, pattern: str) -> pd.Series:
    """Return a mask of the cells that match `pattern` whole, in any letter case."""
    compiled = re.compile(pattern, re.IGNORECASE)
    return map_unique(column, lambda cell: compiled.fullmatch(cell) is not None, "bool")


def read_columns(rows: Iterator[list], positions: Iterable[int], first_label: int) -> pd.DataFrame:
    """Return the columns of `rows` at `positions` as normalized text, indexed from `first_label`."""
    positions = list(positions)
    batches = [pd.DataFrame(columns=positions, dtype="str")]
    for batch in itertools.batched(progress.track_progress(rows, "Rows"), _BATCH_ROWS, strict=False):
        columns = {}
        for position in positions:
            values = [row[position] if position < len(row) else "" for row in batch]
            columns[position] = map_unique(pd.Series(values, dtype=object), normalize_cell)
        batches.append(pd.DataFrame(columns, dtype="str"))
    cells = pd.concat(batches, ignore_index=True)
    return cells.set_axis(cells.index + first_label)
