"""The season whose teams and weights apply on a date."""

import contextlib

import pandas as pd

from analysis.errors import DataUnavailableError, InputError
from analysis.games.dates import get_current_season, get_day_after_last_result, get_season_of_date, get_today
from analysis.games.filters import select_played
from analysis.mlb import loading

# In a custom league, a season applies from this long before its first game, if the previous one has ended.
PRESEASON = pd.Timedelta(days=60)
MAX_HORIZON = pd.Timedelta(days=14)


def get_default_date(schedule: pd.DataFrame) -> pd.Timestamp:
    """Return the day after the last result of a major-league `schedule`.

    Without results it is opening day, or today if the season is overdue.
    """
    default_date = get_day_after_last_result(schedule)
    if select_played(schedule).empty:
        return max(default_date, min(pd.Timestamp(get_today()), schedule.date.max()))
    return default_date


def find_major_league_season(as_of_date: pd.Timestamp) -> int:
    """Return the major-league season that applies on `as_of_date`.

    Raise InputError if that is after both MAX_HORIZON from today and the opening day of a published schedule.
    """
    season = get_season_of_date(as_of_date)
    last_date = pd.Timestamp(get_today()) + MAX_HORIZON
    if as_of_date > last_date and season <= get_current_season() + 1:
        with contextlib.suppress(DataUnavailableError):
            last_date = max(last_date, loading.load_schedule(season).date.min())
    if as_of_date > last_date:
        raise InputError(
            f"{as_of_date:%Y-%m-%d} is too far in the future to forecast: the last date is {last_date:%Y-%m-%d}."
        )
    return season


def find_custom_season(as_of_date: pd.Timestamp, games: pd.DataFrame) -> int:
    """Return the season of `games` that applies on `as_of_date`."""
    spans = games.date.groupby(games.season).agg(["min", "max"])
    is_previous_active = spans["max"].shift() >= as_of_date
    is_preseason = (spans["min"] <= as_of_date + PRESEASON) & ~is_previous_active
    seasons = spans.index[(spans["min"] <= as_of_date) | is_preseason]
    if seasons.empty:
        raise InputError(
            f"as_of must be at most {PRESEASON.days} days before the games begin on {games.date.min():%Y-%m-%d}, "
            f"got {as_of_date:%Y-%m-%d}."
        )
    return int(seasons.max())
