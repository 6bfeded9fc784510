"""Dates as people write them."""

import contextlib
import re
import unicodedata
from datetime import date, datetime, timedelta

import pandas as pd
from dateutil import parser

from analysis.results_file.context import ParseContext

# The year of a date that has none: a leap year, so that February 29 parses, in which no game was played.
NO_YEAR = 1604
GAME_NUMBER = r"\s*\(\d\)$"
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
# A date in a column with any header.
UNAMBIGUOUS_DATE = (
    r"(?:\w+\.?,? )?(?:\d{4}[-/.年년] ?\d\d?[-/.月월] ?\d|\d\d?[-/.]\d\d?[-/.]\d\d"
    rf"|{MONTH} \d|\d\d?(?:st|nd|rd|th)?[- ]{MONTH}\b).*|(?:19|20)\d\d(?:0\d|1[012])[0-3]\d"
)
# A date in a column whose header says so.
POSSIBLE_DATE = UNAMBIGUOUS_DATE + r"|\d\d?[-/.]\d\d?\b.*|\d{5}(?:[.,]\d+)?"
UTC_TIMESTAMP = r".*\d:\d\d.*(?:z|utc|gmt|\+00:?(?:00)?)"
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})(?:[-/. ]+(\d{4}|\d\d)(?![\d:]))?(?!\d)")
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_ORDER_HINT = "day_first to true or false (--day-first or --month-first)."
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def _normalize_date(cell: str) -> str:
    """Return `cell` without its weekday and game number, and with hyphens for East Asian date markers."""
    text = re.sub(GAME_NUMBER, "", unicodedata.normalize("NFKC", cell))
    text = re.sub(r"\s*\(\D+\)", "", text)
    text = re.sub(rf"(?i)^(?:{'|'.join(_WEEKDAYS)})[a-z]*\.?,? ", "", text)
    # In any language, a word beside a complete numeric date is its weekday.
    text = re.sub(r"^[^\W\d]+\.?,? (?=\d+[-/.]\d+[-/.]\d+)", "", text)
    text = re.sub(r"(?<=\d)[年月년월] ?(?=\d)", "-", text)
    if match := re.match(r"(\d{4})[-/.] ?(\d\d?)[-/.] ?(\d\d?)\.?(?: ?[^\W\d]+)?$", text):
        return "-".join(match.groups())
    return re.sub(r"[日일].*", "", text)


def _parse_date(text: str, day_first: bool) -> date:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(int(text[:5]))
    if re.fullmatch(r"\d{3,4}", text):
        # 401 is April 1.
        return date(NO_YEAR, int(text[:-2]), int(text[-2:]))
    day_first = day_first and _DAY_AND_MONTH.match(text) is not None
    # Against two defaults, a missing day or month gives two different dates.
    first, second = (
        parser.parse(text, default=datetime(NO_YEAR, number, number), dayfirst=day_first, ignoretz=True).date()
        for number in (1, 3)
    )
    if first != second or not (first.year == NO_YEAR or 1800 < first.year < 2200):
        raise ValueError(text)
    return first


def _parse_column(column: pd.Series, day_first: bool) -> pd.Series:
    """Return `column` as dates, with NaT for a cell that is not one."""
    parsed = {}
    for cell in column[column != ""].unique():
        with contextlib.suppress(ValueError, OverflowError):
            parsed[cell] = _parse_date(_normalize_date(cell), day_first)
    return pd.Series(parsed, dtype="datetime64[s]").reindex(column).set_axis(column.index)


def _infer_day_first(column: pd.Series, context: ParseContext) -> bool:
    """Return whether the day precedes the month, or raise InputError unless exactly one order fits."""
    day_first = context.options.day_first
    texts = {cell: _normalize_date(cell) for cell in column.unique()}
    if day_first is None:
        context.reject_cells(
            column.isin([cell for cell, text in texts.items() if re.fullmatch(r"\d\d-\d\d-\d\d", text)]),
            column,
            f"is ambiguous: the year could be first or last. If first, write it in full; if last, set {_ORDER_HINT}",
        )
    pairs = {cell: (int(m[1]), int(m[2])) for cell, text in texts.items() if (m := _DAY_AND_MONTH.match(text))}
    # For each value of day_first, the cells whose month would be above 12.
    conflicts = {order: [cell for cell, pair in pairs.items() if pair[order] > 12] for order in (False, True)}
    orders = [order for order, cells in conflicts.items() if not cells and day_first in (None, order)]
    if not orders:
        cells = min(conflicts.values(), key=len) if day_first is None else conflicts[day_first]
        authority = "other rows have" if day_first is None else "day_first says"
        context.reject_cells(
            column.isin(cells), column, f"does not have day and month in the order that {authority}. Correct it."
        )
    if len(orders) == 2:
        context.reject_cells(
            column.isin([cell for cell, pair in pairs.items() if pair[0] != pair[1]]),
            column,
            f"could have the day or the month first. Set {_ORDER_HINT}",
        )
    return orders[0]


def compute_max_difference(first: pd.Series, second: pd.Series) -> int:
    """Return the most days between two columns' dates in their first 1,000 rows, in the order that agrees best."""
    differences = []
    for day_first in (False, True):
        one, other = (_parse_column(column.iloc[:1000], day_first) for column in (first, second))
        has_years = (one.dt.year != NO_YEAR) & (other.dt.year != NO_YEAR)
        differences.append(max((one - other)[has_years].dropna().dt.days.abs(), default=0))
    return min(differences)


def parse_dates(column: pd.Series, is_required: pd.Series, context: ParseContext) -> pd.Series:
    """Return `column` as dates, in NO_YEAR where they have none. Only `is_required` rows must be valid."""
    dates = _parse_column(column, _infer_day_first(column, context))
    context.reject_cells(is_required & dates.isna() & (column != ""), column, "is not a date. Write it as 2024-04-06.")
    return dates


def fill_years(dates: pd.Series, years: pd.Series, column: pd.Series, context: ParseContext) -> pd.Series:
    """Return `dates` with NO_YEAR replaced by `years`. `column` is their text, whose weekdays are checked."""
    has_no_year = dates.dt.year == NO_YEAR
    if not has_no_year.any():
        return dates
    context.reject_cells(has_no_year & years.isna(), column, "has no year. Set year (--year).")
    parts = pd.DataFrame({"year": years, "month": dates.dt.month, "day": dates.dt.day})
    dates = dates.mask(has_no_year, pd.to_datetime(parts[has_no_year], errors="coerce").astype(dates.dtype))
    weekday = column.str[:3].str.lower().map({name: index for index, name in enumerate(_WEEKDAYS)})
    is_invalid = has_no_year & (dates.isna() | (weekday.notna() & (weekday != dates.dt.day_of_week)))
    if is_invalid.any():
        year = years[is_invalid.idxmax()]
        context.reject_cells(is_invalid, column, f"was not a date in {year:.0f}. Check the year.")
    return dates
