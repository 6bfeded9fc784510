"""The dates for which a season has odds, and its schedule as of one of them."""

from collections.abc import Iterable

import pandas as pd

from analysis.errors import InputError
from analysis.forecast.seasons import get_default_date
from analysis.games.dates import Day, get_day_after_last_result, get_today, parse_dates
from analysis.games.filters import mask_results_as_of, select_fixtures

# Dates from this month of the previous year belong to a season's offseason.
FIRST_OFFSEASON_MONTH = 11


def parse_as_of(as_of: Day | Iterable[Day] | None, schedule: pd.DataFrame, season: int) -> list[pd.Timestamp]:
    """Return the sorted dates in `as_of`, or the default date. Raise InputError for one outside `season`."""
    default_date = get_default_date(schedule)
    if as_of is None:
        return [default_date]
    first_date = pd.Timestamp(season - 1, FIRST_OFFSEASON_MONTH, 1)
    # The default date can be tomorrow, or a future opening day.
    last_date = min(max(pd.Timestamp(get_today()), default_date), pd.Timestamp(season + 1, 3, 1) - pd.Timedelta(days=1))
    dates = parse_dates(as_of, "as_of")
    for as_of_date in dates:
        if not first_date <= as_of_date <= last_date:
            raise InputError(
                f"as_of must be a day in {season} or its offseasons, from {first_date:%Y-%m-%d} to "
                f"{last_date:%Y-%m-%d}, got {as_of_date:%Y-%m-%d}."
            )
    return dates


def get_schedule_as_of(schedule: pd.DataFrame, as_of_date: pd.Timestamp) -> pd.DataFrame:
    """Return `schedule` without the results and the starters that were unknown on the morning of `as_of_date`."""
    games = mask_results_as_of(schedule, as_of_date)
    if as_of_date < get_day_after_last_result(schedule):
        # For a past date, only that day's starters are known to have been announced.
        starter_columns = games.filter(regex="_starter(_name)?$")
        games = games.assign(**starter_columns.mask(games.date > as_of_date, axis=0))
    is_regular = games.stage == "regular"
    if not is_regular.all() and (games.completed[is_regular] < as_of_date).all():
        # A regular-season game that is still unplayed when the postseason is scheduled will not be made up.
        games = games.drop(select_fixtures(games[is_regular]).index)
    return games
