"""Each team's record."""

import numpy as np
import pandas as pd

from analysis.games.filters import select_played
from analysis.games.leagues import merge_franchises
from analysis.games.results import RESULT_SIGNS, get_home_results
from analysis.games.schema import validate_games
from analysis.games.side_table import build_side_table
from analysis.games.sides import list_teams, stack_column

_NO_DIVISION = "Other"


def compute_winning_percentage[T: (pd.Series, np.ndarray)](wins: T, losses: T, ties: T) -> T:
    """Return the proportion of games won, with a tie as half a win."""
    return (wins + ties / 2) / (wins + losses + ties)


def get_flag(games: pd.DataFrame, column: str) -> np.ndarray:
    """Return the optional boolean `column` of `games`, which is false wherever it is missing."""
    return games[column].isin([True]).to_numpy() if column in games else np.zeros(len(games), dtype=bool)


def get_shootout_results(games: pd.DataFrame) -> np.ndarray:
    """Return 1 where the home team won a level game's shoot-out, -1 where it lost one, and otherwise 0."""
    if "shootout_winner" not in games:
        return np.zeros(len(games))
    signs = np.nan_to_num(games.shootout_winner.map(RESULT_SIGNS).to_numpy(float))
    return np.where((get_home_results(games) == 0) & games.forfeit.isna(), signs, 0)


def stack_awarded_results(games: pd.DataFrame) -> np.ndarray:
    """Return the result that the standings credit to each home side and then each away side: 1, 0, -1 or NaN.

    A shoot-out is a win and a loss, and a double forfeit is two losses.
    """
    home_results = get_home_results(games) + get_shootout_results(games)
    is_double_forfeit = get_flag(games, "double_forfeit") & (games.forfeit == "tie").to_numpy()
    return np.where(np.tile(is_double_forfeit, 2), -1, np.concatenate([home_results, -home_results]))


def get_divisions(games: pd.DataFrame) -> pd.Series:
    """Return the division of each of the sorted teams in `games`, or "" for all if there are fewer than two."""
    teams = list_teams(games)
    if {"home_division", "away_division"} <= set(games):
        labels = stack_column(games, "division").astype("str").replace("", None)
        divisions = labels.groupby(stack_column(games)).max().reindex(teams)
        if divisions.nunique() > 1:
            return divisions.fillna(_NO_DIVISION).rename("division")
    return pd.Series("", teams, name="division")


def standings(games: pd.DataFrame) -> pd.DataFrame:
    """Return each team's record in the played `games`. A forfeit counts as it was awarded, and adds no runs.

    A level game is a win for its `shootout_winner`, and a `double_forfeit` is a loss for both teams.

    Args:
        games: A game table. Fixtures are ignored.

    Returns:
        By team: `wins`, `losses`, `ties`, `pct` (a tie is half a win), `wins_per_game` (Werner's winning percentage,
        in which a tie is a loss), `runs_for` and `runs_against`.

    Example:
        >>> an.standings(an.load_games(2016)).pct.idxmax()
        'CHC'
    """
    return compute_standings(validate_games(games))


def compute_standings(games: pd.DataFrame) -> pd.DataFrame:
    """Return `standings(games)` for a table that is already validated."""
    games = merge_franchises(select_played(games))
    sides = build_side_table(games[["home", "away", "home_score", "away_score", "neutral", "forfeit"]])
    results = stack_awarded_results(games)
    counts = pd.DataFrame({"wins": results > 0, "losses": results < 0, "ties": results == 0})
    record = counts.groupby(sides.team).sum()
    record["pct"] = compute_winning_percentage(record.wins, record.losses, record.ties)
    record["wins_per_game"] = record.wins / (record.wins + record.losses + record.ties)
    runs = sides[["runs", "opponent_runs"]].where(sides.forfeit.isna()).groupby(sides.team).sum().astype(int)
    return record.assign(runs_for=runs.runs, runs_against=runs.opponent_runs)
