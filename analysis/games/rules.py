"""The rules by which a league orders its table: points and tiebreaks."""

import math
import re
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from analysis.errors import InputError, validate_choice

TIEBREAKS = ("head_to_head", "wins", "difference", "scored", "allowed")
DEFAULT_TIEBREAKS = ("difference", "scored")
DEFAULT_SCORE_NAME = "run"
_SCORE_NAME_PATTERNS = {"goal": r"goal|^(ft)?[ha]g$|^g[fa]$", "point": r"point|pts"}


class Points(NamedTuple):
    """The points for each result."""

    win: float
    tie: float
    loss: float
    overtime_loss: float


# The mean of these over a team's games is its winning percentage.
PERCENTAGE_POINTS = Points(1, 0.5, 0, 0)


def _split_list(values: object) -> list:
    """Return the items of a sequence, or of a comma-separated string. Any other value is a single item."""
    if isinstance(values, str):
        return [item.strip() for item in values.split(",")] if values.strip() else []
    return list(values) if isinstance(values, Sequence | np.ndarray) else [values]


def _convert_number(value: object) -> float:
    """Return `value` as an int if it is whole, and as NaN if it is not a finite number."""
    if isinstance(value, str) and re.fullmatch(r"-?\d*\.?\d+", value):
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        return math.nan
    return int(float(value)) if float(value).is_integer() else float(value)


def parse_points(points: str | Sequence[float]) -> Points:
    """Return `points`, three or four numbers, as Points. A loss in overtime defaults to the points for a loss."""
    values = [_convert_number(value) for value in _split_list(points)]
    if len(values) not in (3, 4) or any(map(math.isnan, values)):
        raise InputError(
            "points must be the points for a win, a tie, a loss and optionally a loss in overtime, "
            f"such as 3,1,0, got {points!r}."
        )
    parsed = Points(values[0], values[1], values[2], values[-1])
    if parsed.win == parsed.loss or parsed.win < max(parsed) or parsed.loss > min(parsed):
        raise InputError(
            f"points must be highest for a win and lowest for a loss, in the order win, tie, loss, got {points!r}."
        )
    return parsed


def parse_tiebreaks(tiebreaks: str | Sequence[str]) -> tuple[str, ...]:
    """Return the names in `tiebreaks`, which must be distinct members of TIEBREAKS."""
    names = tuple(_split_list(tiebreaks))
    for name in names:
        validate_choice("tiebreaks", name, TIEBREAKS)
    if len(set(names)) < len(names):
        raise InputError(f"tiebreaks must name each tiebreak once, got {tiebreaks!r}.")
    return names


def infer_score_name(columns: Iterable[tuple[str, str]]) -> str:
    """Return the unit that the score headers in `columns`, pairs of field and header, name, or DEFAULT_SCORE_NAME."""
    headers = [header for field, header in columns if "score" in field]
    for name, pattern in _SCORE_NAME_PATTERNS.items():
        if any(re.search(pattern, header, re.IGNORECASE) for header in headers):
            return name
    return DEFAULT_SCORE_NAME
