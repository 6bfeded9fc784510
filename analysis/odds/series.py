"""Exact probabilities of a best-of-n series."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.errors import InputError, validate_choice, validate_integer

# By series length: whether the host of game one is at home (H) or away (A) in each game.
HOME_PATTERNS = {1: "H", 3: "HHH", 5: "HHAAH", 7: "HHAAAHH"}


def home_pattern(best_of: int) -> np.ndarray:
    """Return a mask of the games in which the host of game one is at home."""
    validate_choice("best_of", best_of, HOME_PATTERNS)
    return np.array([venue == "H" for venue in HOME_PATTERNS[best_of]])


def _parse_probabilities(chances: ArrayLike) -> np.ndarray:
    message = f"chances must be an odd number of probabilities, each from 0 to 1, got {chances!r}."
    try:
        probabilities = np.asarray(chances, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(message) from error
    if probabilities.ndim != 1 or len(probabilities) % 2 == 0:
        raise InputError(message)
    if not ((probabilities >= 0) & (probabilities <= 1)).all():
        raise InputError(message)
    return probabilities


def series_lengths(chances: ArrayLike, wins: int = 0, losses: int = 0) -> pd.DataFrame:
    """Return the distribution of a best-of-n series' length and winner.

    Args:
        chances: As for `series_probability`.
        wins: The team's wins so far.
        losses: Its losses so far.

    Returns:
        By number of `games`, the probability of a `win` and of a `loss`.

    Example:
        >>> an.series_lengths([0.5] * 3).win.tolist()
        [0.25, 0.25]
    """
    probabilities = _parse_probabilities(chances)
    best_of = len(probabilities)
    wins_needed = best_of // 2 + 1
    validate_integer("wins", wins, 0, wins_needed)
    validate_integer("losses", losses, 0, wins_needed)
    if wins + losses > best_of:
        raise InputError(f"wins + losses must be at most {best_of}, got {wins} + {losses}.")

    outcomes = np.zeros((best_of + 1, 2))
    # The probability of each count of wins, jointly with the series being undecided.
    undecided = np.eye(best_of + 1)[wins]
    for game_count in range(wins + losses, best_of + 1):
        if game_count >= wins_needed:
            deciding_counts = [wins_needed, game_count - wins_needed]
            outcomes[game_count] = undecided[deciding_counts]
            undecided[deciding_counts] = 0
        if game_count < best_of:
            probability = probabilities[game_count]
            undecided = undecided * (1 - probability) + np.roll(undecided, 1) * probability
    return pd.DataFrame(outcomes, columns=["win", "loss"]).rename_axis("games")[wins_needed:]


def series_probability(chances: ArrayLike, wins: int = 0, losses: int = 0) -> float:
    """Return a team's probability of winning a best-of-n series.

    Args:
        chances: Its win probability in each of the n games, in order. Those of games already played are ignored.
        wins: Its wins so far.
        losses: Its losses so far.

    Example:
        >>> round(an.series_probability([0.6, 0.6, 0.6]), 3)
        0.648
    """
    return float(series_lengths(chances, wins, losses).win.sum())


def series_games(first: str, second: str, at_home: ArrayLike) -> pd.DataFrame:
    """Return `home` and `away` for the games of a series, with `first` at home where `at_home` is true."""
    return pd.DataFrame({"home": np.where(at_home, first, second), "away": np.where(at_home, second, first)})
