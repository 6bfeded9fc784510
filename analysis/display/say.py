"""Numbers and names as text, for a chapter's prose. A missing number is a dash."""

import datetime
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import InputError, validate_integer
from analysis.models.estimates import Estimate

_NUMBER_WORDS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def _convert_number(name: str, value: Any) -> float:
    """Return `value` as a float, which is NaN if it is missing."""
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return np.nan
    if not isinstance(value, Real):
        raise InputError(f"{name} must be a number, got {value!r}.")
    return float(value)


def _convert_integer(name: str, value: Any, minimum: int) -> int:
    """Return `value` as an int. A whole float is accepted, since a row of a DataFrame converts integers to floats."""
    if _convert_number(name, value).is_integer():
        value = int(value)
    validate_integer(name, value, minimum)
    return value


def number(value: float, digits: int = 0, sign: bool = False) -> str:
    """Return `value` with `digits` decimals and a true minus sign, and with a plus sign if `sign`.

    Example:
        >>> an.say.number(-1234.56, 1)
        '−1,234.6'
    """
    validate_integer("digits", digits, 0)
    value = _convert_number("value", value)
    if np.isnan(value):
        return "–"
    return f"{value:{'+' if sign else ''}z,.{digits}f}".replace("-", "−").replace("inf", "∞")


def percent(share: float, digits: int = 0) -> str:
    """Return the proportion `share` as a percentage with `digits` decimals.

    Example:
        >>> an.say.percent(0.537, 1)
        '53.7%'
    """
    share = _convert_number("share", share)
    return "–" if np.isnan(share) else number(100 * share, digits) + "%"


def chance(share: float) -> str:
    """Return the probability `share` as a percentage that is never rounded to 0% or 100%.

    Example:
        >>> an.say.chance(0.999)
        '>99%'
    """
    share = _convert_number("share", share)
    if share < -1e-9 or share > 1 + 1e-9:
        raise InputError(f"share must be a probability from 0 to 1, got {share!r}.")
    if 0 < share <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else percent(share)


def brier(score: float) -> str:
    """Return a Brier `score`, or a difference of two, with four decimals.

    Example:
        >>> an.say.brier(0.25)
        '0.2500'
    """
    return number(score, 4)


def count(n: int, noun: str) -> str:
    """Return `n`, as a word below ten, and `noun` with its regular plural.

    Example:
        >>> an.say.count(3, "game")
        'three games'
    """
    n = _convert_integer("n", n, 0)
    quantity = _NUMBER_WORDS[n] if n < len(_NUMBER_WORDS) else f"{n:,}"
    return f"{quantity} {noun}{'' if n == 1 else 's'}"


def ordinal(place: int) -> str:
    """Return the rank `place` with its suffix.

    Example:
        >>> an.say.ordinal(22)
        '22nd'
    """
    rank = _convert_integer("place", place, 1)
    suffix = "th" if 10 < rank % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(rank % 10, "th")
    return f"{rank}{suffix}"


def listing(items: Iterable[Any]) -> str:
    """Return `items` joined by commas and "and", or "none" if there are none.

    Example:
        >>> an.say.listing(["Cubs", "Mets", "Reds"])
        'Cubs, Mets and Reds'
    """
    if isinstance(items, str) or not isinstance(items, Iterable):
        raise InputError(f"items must be a collection, got {items!r}.")
    *others, last = [*map(str, items)] or ["none"]
    return f"{', '.join(others)} and {last}" if others else last


def seasons(years: Iterable[int] | int) -> str:
    """Return the distinct `years`, as a range if they are consecutive. Numbers below 1000 read "season 1".

    Example:
        >>> an.say.seasons([2021, 2019, 2020])
        '2019–2021'
    """
    distinct = set(years) if isinstance(years, Iterable) and not isinstance(years, str) else {years}
    values = sorted(_convert_integer("years", year, 0) for year in distinct)
    is_consecutive = len(values) > 1 and values[-1] - values[0] == len(values) - 1
    text = f"{values[0]}–{values[-1]}" if is_consecutive else listing(values)
    return f"season{'s' * (len(values) > 1)} {text}" if values and values[0] < 1000 else text


def day(date: datetime.date) -> str:
    """Return `date` with its month's name.

    Example:
        >>> an.say.day(pd.Timestamp("2016-11-02"))
        'November 2, 2016'
    """
    if not isinstance(date, datetime.date) or pd.isna(date):
        raise InputError(f"date must be a date or a Timestamp, got {date!r}.")
    return f"{date:%B} {date.day}, {date.year}"


def opening(text: str) -> str:
    """Return `text` for the start of a sentence. Only a leading "the" is capitalised, so names are unchanged.

    Example:
        >>> an.say.opening("the Cubs")
        'The Cubs'
    """
    if not isinstance(text, str):
        raise InputError(f"text must be a string, got {text!r}.")
    return "The" + text[3:] if text.startswith("the ") else text


def _convert_estimate(name: str, estimate: Any) -> Estimate:
    values = [_convert_number(name, value) for value in estimate] if isinstance(estimate, Iterable) else []
    if len(values) != 3 or values[1] > values[2]:
        raise InputError(f"{name} must be (value, low, high) with low <= high, got {estimate!r}.")
    return Estimate(*values)


def interval(estimate: Estimate, digits: int = 2) -> str:
    """Return the value of `estimate` and its 95% interval, with `digits` decimals.

    Example:
        >>> an.say.interval((0.53, 0.51, 0.55))
        '0.53 (95% interval 0.51 to 0.55)'
    """
    value, low, high = (number(part, digits) for part in _convert_estimate("estimate", estimate))
    return f"{value} (95% interval {low} to {high})"


def comparison(difference: Estimate, other: str) -> str:
    """Return a `difference` in Brier score from the model `other` as "better than" or "worse than", with its interval.

    Example:
        >>> an.say.comparison((-0.002, -0.003, -0.001), "Elo")
        'better than Elo by 0.0020 (95% interval 0.0010 to 0.0030)'
    """
    value, low, high = difference = _convert_estimate("difference", difference)
    if np.isnan(value):
        return f"not comparable with {other}"
    if value == low == high == 0:
        return f"the same as {other}"
    is_better = value < 0
    magnitude = Estimate(-value, -high, -low) if is_better else difference
    digits = 5 if min(map(abs, magnitude)) < 0.00005 else 4
    return f"{'better' if is_better else 'worse'} than {other} by {interval(magnitude, digits)}"
