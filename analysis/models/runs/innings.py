"""Exposure: the innings that each side batted, as a proportion of a regulation game."""

import numpy as np
import pandas as pd

from analysis.games.results import get_margins
from analysis.models.runs.last_inning import compute_skip_probability

# An inning that starts with a runner on second base yields about twice the runs.
FREE_RUNNER_RUN_FACTOR = 2.0
# The mean part of its last inning that a winning home team does not bat, walk-offs included.
WINNER_UNUSED_INNINGS = 0.9


def compute_exposure(games: pd.DataFrame, length: float = 9, winner_skips: bool = True) -> np.ndarray:
    """Return each side's innings at bat divided by `length`, home sides first.

    With `winner_skips`, a winning home team with no `home_innings` bats WINNER_UNUSED_INNINGS
    fewer innings than its opponent.
    """
    scheduled = games.innings_scheduled.fillna(length).to_numpy()
    away = np.where(games.innings_played.isna(), scheduled, games.innings_played)
    # At a neutral site, the side that batted last is unknown.
    skipped = winner_skips & (get_margins(games) > 0) & ~games.neutral.to_numpy()
    imputed_home = np.where(skipped, away - WINNER_UNUSED_INNINGS, away)
    home = np.where(games.home_innings.isna(), imputed_home, games.home_innings)
    # A walk-off with no outs adds runs but no outs, so it counts as a third of an inning.
    home = home + (home == away - 1) * (away > scheduled) / 3

    innings = np.array([home, away])
    free_runner_innings = np.maximum(innings - scheduled, 0) * games.free_runner.to_numpy()
    innings = innings + (FREE_RUNNER_RUN_FACTOR - 1) * free_runner_innings
    return np.maximum(innings, 1).ravel() / length


def find_unrecorded_innings(games: pd.DataFrame) -> np.ndarray:
    """Return a mask of the games with no record of the innings that were batted."""
    return (games.innings_played.isna() & games.home_innings.isna()).to_numpy()


def estimate_exposure(games: pd.DataFrame, length: float, winner_skips: bool) -> np.ndarray:
    """Return `compute_exposure`, with an estimate from the scores for games with no innings batted.

    Such a game's home side loses its last inning with the probability that it led before it.
    Extra innings cannot be seen in a score, so these games are then rescaled to average their
    scheduled length: what is skipped in some is made up in others.
    """
    exposure = compute_exposure(games, length, winner_skips).reshape(2, -1)
    is_unrecorded = find_unrecorded_innings(games)
    if winner_skips and is_unrecorded.any():
        unrecorded = games[is_unrecorded]
        scheduled = unrecorded.innings_scheduled.fillna(length).clip(lower=1).to_numpy()
        innings = np.array([scheduled - compute_skip_probability(unrecorded, scheduled), scheduled])
        exposure[:, is_unrecorded] = innings * scheduled.mean() / innings.mean() / length
    return exposure.ravel()
