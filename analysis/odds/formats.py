"""The major-league postseason's format, and the check that a schedule follows it."""

from typing import NoReturn

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.games.filters import select_decided
from analysis.games.results import get_winners
from analysis.odds.series import home_pattern

# The first season with twelve teams.
FIRST_SEASON = 2022
# The rounds in order, with the length and the number of their series.
BEST_OF = {"wildcard": 3, "divisionseries": 5, "lcs": 7, "worldseries": 7}
SERIES_COUNTS = {"wildcard": 4, "divisionseries": 4, "lcs": 2, "worldseries": 1}
TEAM_COUNT = 12


def get_home_pattern(season: int, round_name: str) -> np.ndarray:
    """Return a mask of the games of a series in which the host of game one is at home."""
    if round_name == "wildcard" and season < FIRST_SEASON and season != 2020:
        return home_pattern(1)
    if (round_name, season) == ("divisionseries", 2012):
        # The lower seed hosted two games, and then the higher seed three.
        return np.arange(5) < 2
    return home_pattern(BEST_OF.get(round_name, 7))


def split_series(games: pd.DataFrame) -> list[pd.DataFrame]:
    """Return the postseason rows of `games` as one table per series, in order of their first dates."""
    games = games[games.stage == "postseason"].sort_values(["date", "number"], kind="stable")
    pairs = np.sort(games[["home", "away"]].to_numpy(), axis=1)
    return [rows for _, rows in games.groupby(["season", "round", *pairs.T], sort=False, dropna=False)]


def count_wins(games: pd.DataFrame, first: str, second: str) -> tuple[int, int]:
    """Return the wins of `first` and of `second` in the `games` between them."""
    winners = get_winners(select_decided(games))
    return int((winners == first).sum()), int((winners == second).sum())


def reject_format(season: int, reason: str) -> NoReturn:
    raise InputError(f"Odds need the twelve-team postseason format, and {season} has another format: {reason}.")


def validate_format(schedule: pd.DataFrame, season: int) -> None:
    """Raise InputError if the postseason games of `schedule` contradict the twelve-team format."""
    postseason = schedule[schedule.stage == "postseason"]
    unknown_rounds = postseason["round"][~postseason["round"].isin(BEST_OF)]
    if len(unknown_rounds):
        reject_format(season, f"it has the round {unknown_rounds.iloc[0]!r}")
    team_count = len({*postseason.home, *postseason.away})
    if team_count > TEAM_COUNT:
        reject_format(season, f"it has {team_count} teams")

    all_series = split_series(postseason)
    rounds = [games["round"].iloc[0] for games in all_series]
    for round_name, series_count in SERIES_COUNTS.items():
        if rounds.count(round_name) > series_count:
            reject_format(season, f"it has {rounds.count(round_name)} {round_name} series")

    decided = select_decided(postseason)
    for round_name, games in zip(rounds, all_series, strict=True):
        teams = [games.home.iloc[0], games.away.iloc[0]]
        best_of = BEST_OF[round_name]
        most_wins = max(count_wins(games, *teams))
        later = decided[decided["round"].isin(list(BEST_OF)[list(BEST_OF).index(round_name) + 1 :])]
        has_advanced = later[["home", "away"]].isin(teams).any(axis=None)
        is_longer = len(games) > best_of or most_wins > best_of // 2 + 1
        if is_longer or (has_advanced and most_wins <= best_of // 2):
            reject_format(season, f"the {round_name} series of {' and '.join(teams)} is not a best of {best_of}")
