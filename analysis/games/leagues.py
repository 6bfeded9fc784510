"""Properties of the league in a validated game table."""

import numpy as np
import pandas as pd

from analysis.games import clubs
from analysis.games.sides import stack_column

MAJOR_LEAGUE_SOURCES = ("retrosheet", "statsapi")
DEFAULT_INNINGS = 9.0
MIN_HOME_PARK_GAMES = 10


def is_major_league(games: pd.DataFrame) -> bool:
    return bool(games.source.isin(MAJOR_LEAGUE_SOURCES).any())


def merge_franchises(games: pd.DataFrame) -> pd.DataFrame:
    """Return `games` with each major-league franchise under the latest of its codes in the table."""
    if games.season.nunique() < 2 or not is_major_league(games):
        return games
    last_season = pd.Series(np.tile(games.season, 2)).groupby(stack_column(games)).max()
    codes = last_season.sort_values().index.to_series()
    latest_code = codes.groupby(clubs.franchises(codes)).transform("last")
    return games.assign(home=games.home.map(latest_code), away=games.away.map(latest_code))


def get_game_length(games: pd.DataFrame) -> float:
    """Return the mode of `innings_scheduled`, or else of `innings_played`, or else DEFAULT_INNINGS."""
    modes = games.innings_scheduled.fillna(games.innings_played).mode()
    return float(modes.max()) if len(modes) else DEFAULT_INNINGS


def find_neutral_sites(schedule: pd.DataFrame) -> pd.Series:
    """Return a mask of games in a park that is not the home team's own.

    That is a park where it hosts fewer than MIN_HOME_PARK_GAMES regular-season games, and fewer than in another.
    """
    is_regular = schedule.stage == "regular"
    game_count = is_regular.groupby([schedule.season, schedule.home, schedule.park]).transform("sum")
    main_park_count = game_count.groupby([schedule.season, schedule.home]).transform("max")
    return (game_count < MIN_HOME_PARK_GAMES) & (game_count < main_park_count)
