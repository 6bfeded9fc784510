"""Subsets of a game table. The `select_*` functions require a validated table."""

import numpy as np
import pandas as pd

from analysis.games.dates import Day, parse_date
from analysis.games.results import get_home_results
from analysis.games.schema import RESULT_COLUMNS, validate_games


def select_played(games: pd.DataFrame) -> pd.DataFrame:
    """Return the games that count in the standings, forfeits included."""
    return games[~np.isnan(get_home_results(games))]


def select_fixtures(games: pd.DataFrame) -> pd.DataFrame:
    """Return the games that have no result."""
    return games[np.isnan(get_home_results(games))]


def select_with_result(games: pd.DataFrame) -> pd.DataFrame:
    """Return the played games that were not forfeited, with or without scores."""
    return select_played(games[games.forfeit.isna()])


def select_scored(games: pd.DataFrame) -> pd.DataFrame:
    """Return the games that have scores and were not forfeited."""
    return games[games.forfeit.isna() & games.home_score.notna()]


def select_decided(games: pd.DataFrame) -> pd.DataFrame:
    """Return the played games that were neither forfeited nor tied."""
    games = select_with_result(games)
    return games[get_home_results(games) != 0]


def mask_results_as_of(games: pd.DataFrame, as_of_date: Day | None) -> pd.DataFrame:
    """Return `games` with the results cleared where `completed >= as_of_date`. None clears nothing."""
    if as_of_date is None:
        return games
    is_later = games.completed >= parse_date(as_of_date)
    return games.assign(**{column: games[column].mask(is_later) for column in RESULT_COLUMNS})


def fixtures(games: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `games` that have no result yet.

    Example:
        >>> len(an.fixtures(an.load_schedule(2016)))
        0
    """
    return select_fixtures(validate_games(games))


def decided(games: pd.DataFrame) -> pd.DataFrame:
    """Return the played rows of `games` that were neither forfeited nor tied. Forecasts are scored on these.

    Example:
        >>> len(an.decided(an.load_games(2016)))
        2427
    """
    return select_decided(validate_games(games))
