"""Dates and seasons: today's, and those that callers pass as arguments."""

import os
from collections.abc import Iterable
from datetime import date, datetime
from numbers import Integral

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.games.results import get_home_results

type Day = str | date | pd.Timestamp
type Seasons = int | str | Iterable[int | str]

# A major-league date before this month belongs to the previous year's season.
FIRST_MONTH_OF_SEASON = 3


def parse_date(value: Day, name: str = "date") -> pd.Timestamp:
    """Return midnight of a date or of its ISO 8601 text. `name` is the parameter that an error names."""
    try:
        if pd.isna(value):
            raise ValueError(value)
        parsed = value if isinstance(value, date | np.datetime64) else date.fromisoformat(str(value))
        return pd.Timestamp(parsed).tz_localize(None).normalize()
    except ValueError as error:
        raise InputError(f"{name} must be written as year-month-day, like 2024-07-01, got {value!r}.") from error


def parse_dates(days: Day | Iterable[Day], name: str = "days") -> list[pd.Timestamp]:
    """Return the distinct dates in `days`, sorted. `days` is one date or several."""
    values = days if isinstance(days, Iterable) and not isinstance(days, str) else [days]
    dates = sorted({parse_date(value, name) for value in values})
    if not dates:
        raise InputError(f"{name} must contain at least one date, got {days!r}.")
    return dates


def get_today() -> date:
    """Return the date in MATCHUPS_TODAY, or else the system's."""
    override = os.environ.get("MATCHUPS_TODAY")
    return parse_date(override, "MATCHUPS_TODAY").date() if override else date.today()


def get_now() -> datetime:
    """Return the system's time of day on `get_today()`."""
    return datetime.combine(get_today(), datetime.now().time())


def get_season_of_date(day: Day) -> int:
    """Return the major-league season that contains `day`."""
    day = parse_date(day)
    return day.year if day.month >= FIRST_MONTH_OF_SEASON else day.year - 1


def get_current_season() -> int:
    return get_season_of_date(get_today())


def get_day_after_last_result(schedule: pd.DataFrame) -> pd.Timestamp:
    """Return the day after the last result of the last season in `schedule`, or its opening day if it has none."""
    last_season = schedule[schedule.season == schedule.season.max()]
    # A forfeit can be entered before its date.
    completed = last_season.completed[~np.isnan(get_home_results(last_season)) & last_season.forfeit.isna()]
    if completed.empty:
        return last_season.date.min()
    return completed.max() + pd.Timedelta(days=1)


def _parse_year(text: str) -> int:
    """Return the year that `text` names, or 0 if it names none."""
    if text == "current":
        return get_current_season()
    return int(text) if text.isdecimal() else 0


def parse_seasons(seasons: Seasons) -> list[int]:
    """Return the sorted years in `seasons`: a year, "current", a range like "2019-2025", or several of those."""
    if isinstance(seasons, Iterable) and not isinstance(seasons, str):
        return sorted({year for part in seasons for year in parse_seasons(part)})
    bounds = [_parse_year(part.strip()) for part in str(seasons).lower().replace("–", "-").split("-")]
    if not isinstance(seasons, Integral | str) or len(bounds) > 2 or not 0 < bounds[0] <= bounds[-1] < 10_000:
        raise InputError(f"'{seasons}' is not a season. Give a year, a range like 2019-2025, or 'current'.")
    return list(range(bounds[0], bounds[-1] + 1))


def parse_season(season: int | str) -> int:
    """Return the one year that `season` names."""
    years = parse_seasons(season)
    if len(years) != 1:
        raise InputError(f"season must name one season, got {season!r}.")
    return years[0]
