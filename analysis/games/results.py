"""The result of each game in a validated game table."""

import numpy as np
import pandas as pd

RESULT_SIGNS = {"home": 1, "away": -1, "tie": 0}


def get_margins(games: pd.DataFrame) -> np.ndarray:
    """Return `home_score - away_score`, or NaN for a game without scores."""
    return games.home_score.to_numpy(float) - games.away_score.to_numpy(float)


def get_home_results(games: pd.DataFrame) -> np.ndarray:
    """Return 1 for a home win, -1 for a loss, 0 for a tie and NaN for no result.

    `forfeit` overrides the scores, which override `winner`.
    """
    by_forfeit = games.forfeit.map(RESULT_SIGNS).to_numpy(float)
    by_score = np.sign(get_margins(games))
    by_winner = games.winner.map(RESULT_SIGNS).to_numpy(float)
    return np.select([~np.isnan(by_forfeit), ~np.isnan(by_score)], [by_forfeit, by_score], by_winner)


def get_winners(games: pd.DataFrame) -> pd.Series:
    """Return the winning team of each game. `games` must have no tie and no fixture."""
    return games.home.where(get_home_results(games) > 0, games.away)
