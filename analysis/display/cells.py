"""The text and the sort order of a table's cells."""

import re
import string
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.display import say
from analysis.display.validation import validate_columns
from analysis.errors import InputError

# A format specification, a strftime format or a template, none of which starts with text that has a "|".
_SPEC = re.compile(r"chance|(?:[^|]?[<>=^])?[-+ ]?z?#?\d*[,_]?(?:\.\d+)?[deEfFgGns%]?|[^|]*(?:\{|%[-a-zA-Z]).*")


class _CellFormatter(string.Formatter):
    """Python's formats, with a true minus sign, a dash for a missing value, and `chance` for a probability."""

    def format_field(self, value: Any, spec: str) -> str:
        if pd.api.types.is_scalar(value) and pd.isna(value):
            return "–"
        if spec == "chance":
            return say.chance(value)
        if isinstance(value, pd.Timestamp):
            return format(value, spec or "%Y-%m-%d")
        if not pd.api.types.is_number(value):
            return format(value, spec)
        text = format(value, spec or (".3f" if isinstance(value, float) else ""))
        text = text.replace("-", "−").replace("inf", "∞")
        is_zero = not text.strip("+−0.%")
        return text.lstrip("+−") if is_zero else text


_FORMATTER = _CellFormatter()
format_cell = _FORMATTER.format_field


@dataclass(frozen=True)
class Column:
    """A formatted column.

    Attributes:
        heading: The header cell's text.
        texts: Each row's text.
        sort_ranks: Each row's rank by the values behind its text, or NaN if they are missing.
        kind: "number", "date" or "text".
    """

    heading: str
    texts: list[str]
    sort_ranks: list[float]
    kind: str


def clip_open(probabilities: pd.Series, statuses: pd.Series) -> pd.Series:
    """Return `probabilities`, moved just inside 0 and 1 where the status is "open", so that none reads as certain."""
    return probabilities.mask(statuses == "open", probabilities.clip(1e-9, 1 - 1e-9))


def split_definition(definition: str) -> tuple[str, str]:
    """Return the heading and the format of "Heading|format". A "|" that no format follows is part of the heading."""
    for separator in re.finditer(r"\|", definition):
        heading, spec = definition[: separator.start()], definition[separator.end() :]
        if _SPEC.fullmatch(spec) and (spec or "|" not in heading):
            return heading, spec
    if re.search(r"\|[+,]?\.\d", definition):
        raise InputError(f"A column's format must be a Python format specification, got {definition!r}.")
    return definition, ""


def format_column(rows: pd.DataFrame, name: str, heading: str, spec: str) -> Column:
    """Return the column `name` of `rows` formatted by `spec`, which may be a template of other columns."""
    fields = [field for _, field, _, _ in _FORMATTER.parse(spec) if field] or [name]
    validate_columns("rows", rows, fields, allow_empty=True)
    try:
        if "{" in spec:
            records = rows[list(dict.fromkeys(fields))].to_dict("records")
            texts = [
                "–" if all(map(pd.isna, record.values())) else _FORMATTER.format(spec, **record) for record in records
            ]
        else:
            texts = [format_cell(value, spec) for value in rows[name]]
    except (TypeError, ValueError) as error:
        raise InputError(f"The column {name!r} cannot take the format {spec!r}: {error}") from error

    sort_fields = [name] if name in rows else fields
    values = rows[sort_fields[0]].infer_objects()
    if pd.api.types.is_numeric_dtype(values):
        kind = "number"
    else:
        kind = "date" if pd.api.types.infer_dtype(values) in ("datetime64", "datetime", "date", "time") else "text"
    return Column(heading, texts, rows.groupby(sort_fields).ngroup().tolist(), kind)
