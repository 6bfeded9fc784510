"""The columns that major-league games have in addition to the game table's."""

import numpy as np
import pandas as pd

from analysis.games.sides import SIDES, stack_column

# Longer breaks, and the offseason before opening day, count as this many days.
MAX_REST_DAYS = 5
LINEUP_SIZE = 9
THROWING_HANDS = ("L", "R")
START_TIME_DTYPE = "datetime64[s, UTC]"
SCHEDULE_COLUMNS = ["start_time", "if_necessary", "postponed"]
SIDE_COLUMNS = [f"{side}_{name}" for name in ("starter_throws", "lineup") for side in SIDES]
# The columns that each source supplies. Rest days are derived.
SOURCE_COLUMNS = [*SCHEDULE_COLUMNS, *SIDE_COLUMNS]


def add_rest_days(schedule: pd.DataFrame) -> pd.DataFrame:
    """Return one season's `schedule` with each side's days off since its previous game."""
    sides = pd.DataFrame(
        {
            "team": stack_column(schedule),
            "date": np.tile(schedule.date, len(SIDES)),
            "number": np.tile(schedule.number, len(SIDES)),
        }
    )
    intervals = sides.sort_values(["date", "number"]).groupby("team").date.diff()
    rest_days = (intervals.dt.days - 1).clip(0, MAX_REST_DAYS).fillna(MAX_REST_DAYS)
    home, away = np.split(rest_days.sort_index().to_numpy("int64"), len(SIDES))
    return schedule.assign(home_rest_days=home, away_rest_days=away)


def join_lineup(batters: pd.DataFrame) -> pd.Series:
    """Return each row's ids joined by spaces, or a missing value if any of them is missing."""
    first, *others = (batters[column].astype("str") for column in batters)
    return sum((" " + column for column in others), start=first)


def split_lineup(lineups: pd.Series) -> pd.DataFrame:
    """Return the ids in `lineups`, with a column for each batting order from 1 to LINEUP_SIZE."""
    batters = lineups.str.split(" ", expand=True).reindex(columns=range(LINEUP_SIZE))
    return batters.set_axis(range(1, LINEUP_SIZE + 1), axis="columns").astype("str")


def normalize_hands(hands: pd.Series) -> pd.Series:
    """Return `hands` with any value other than "L" or "R" missing."""
    return hands.where(hands.isin(THROWING_HANDS)).astype("str")
