"""Calendar queries on a major-league schedule."""

from datetime import date, timedelta

import pandas as pd

from analysis.games.dates import Day, parse_date
from analysis.games.filters import select_decided, select_fixtures, select_played
from analysis.games.results import get_winners

WORLD_SERIES_WINS = 4
# Yesterday's games may still be in progress, in the park's time zone.
RESULT_GRACE_PERIOD = timedelta(days=1)


def select_games_on_date(schedule: pd.DataFrame, day: Day) -> pd.DataFrame:
    """Return the games of `schedule` that start or resume on `day`, without those that are `postponed`."""
    day = parse_date(day, "day")
    games = schedule[(schedule.date == day) | (schedule.completed == day)]
    # A user's own table has no such column.
    return games[~games.postponed.eq(True)] if "postponed" in games else games


def has_champion(schedule: pd.DataFrame) -> bool:
    """Return whether a team has won the World Series in one season's `schedule`."""
    winners = get_winners(select_decided(schedule[schedule["round"] == "worldseries"]))
    return bool((winners.value_counts() >= WORLD_SERIES_WINS).any())


def find_overdue_date(schedule: pd.DataFrame, today: date) -> date | None:
    """Return the first game day after the last result in `schedule`, if its results were due before `today`."""
    fixtures = select_fixtures(schedule)
    dates = fixtures.completed[~fixtures.postponed & ~fixtures.if_necessary]
    played = select_played(schedule)
    if len(played):
        dates = dates[dates > played.completed.max()]
    overdue = dates[dates < pd.Timestamp(today - RESULT_GRACE_PERIOD)]
    return overdue.min().date() if len(overdue) else None
