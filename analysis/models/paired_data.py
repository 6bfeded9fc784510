"""A game table as the data of the paired-comparison Stan programs."""

import itertools
import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.games.filters import select_scored
from analysis.games.leagues import is_major_league
from analysis.games.results import get_home_results, get_margins
from analysis.games.schema import validate_games
from analysis.games.sides import stack_column
from analysis.models.design import get_team_indices

ARTICLE_BINS = (1, 2, 5)
# The mean margin and score of a major-league game, for which the article chose its bins.
_MAJOR_LEAGUE_MARGIN = 3.5
_MAJOR_LEAGUE_RUNS = 4.5


def margin_bins(games: pd.DataFrame) -> tuple[int, ...]:
    """Return the article's margin bins, scaled to the scoring in `games`.

    Args:
        games: A game table.

    Returns:
        The smallest margin of a close win, a clear win and a blowout, for the `margin_bins` of `fit_paired`.
        They are (1, 2, 5) for the major leagues, and for games without scores.

    Example:
        >>> an.margin_bins(an.load_games(2016))
        (1, 2, 5)
    """
    games = select_scored(validate_games(games))
    margins = np.abs(get_margins(games))
    if is_major_league(games) or not margins.any():
        return ARTICLE_BINS
    margin_scale = margins[margins > 0].mean() / _MAJOR_LEAGUE_MARGIN
    # Very unequal teams inflate the mean margin, so the scale is capped by that of Poisson scores.
    score_scale = math.sqrt(stack_column(games, "score").mean() / _MAJOR_LEAGUE_RUNS)
    scale = min(margin_scale, score_scale)
    clear_margin = max(2, math.ceil(1.5 * scale))
    return 1, clear_margin, max(clear_margin + 1, math.ceil(4.5 * scale))


def validate_margin_bins(bins: Sequence[int]) -> None:
    values = list(bins) if isinstance(bins, Sequence | np.ndarray | pd.Series) else []
    is_numeric = all(isinstance(value, Real) for value in values)
    if not is_numeric or values[:1] != [1] or not all(low < high for low, high in itertools.pairwise(values)):
        raise InputError(f"margin_bins must start at 1 and increase, such as [1, 2, 5], got {bins!r}.")


def classify_outcomes(games: pd.DataFrame, model: str, bins: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Return each game's outcome, and the categories of `model`: 0 is a tie, 1 the narrowest home win, -1 a loss."""
    results = get_home_results(games).astype(int)
    if model != "margin":
        return results, np.array([-1, 0, 1] if model == "davidson" else [-1, 1])
    bin_numbers = np.searchsorted(bins, np.abs(get_margins(games)), side="right")
    # An empty bin gets no cutpoints, except the first.
    observed_bins = np.union1d(bin_numbers, [1])
    return results * bin_numbers, np.union1d(-observed_bins, observed_bins)


def encode_games(games: pd.DataFrame, teams: pd.Index, model: str) -> pd.DataFrame:
    """Return each game's `home` and `away` as 1-based indices into `teams`, and `at_home` as 0 or 1."""
    home, away = get_team_indices(teams, games) + 1
    at_home = ~games.neutral.to_numpy() & (model != "plain")
    return pd.DataFrame({"home": home, "away": away, "at_home": at_home}, dtype=int)


def build_stan_data(
    games: pd.DataFrame, teams: pd.Index, model: str, categories: np.ndarray, aggregate: bool = True
) -> dict[str, Any]:
    """Return the data for `games`, which have an `outcome`: a row per pairing, or without `aggregate` per game."""
    outcome = games.outcome.to_numpy()
    rows = encode_games(games, teams, model)
    rows = rows.assign(games=1, home_wins=outcome > 0, ties=outcome == 0, away_wins=outcome < 0).astype(int)
    keys = ["home", "away", "at_home"]
    if model == "margin":
        rows["outcome"] = np.searchsorted(categories, outcome) + 1
        keys.append("outcome")
    if aggregate:
        rows = rows.groupby(keys, as_index=False).sum()

    data: dict[str, Any] = {"teams": len(teams), "categories": len(categories), "pairings": len(rows)}
    data |= {str(name): column.to_numpy() for name, column in rows.items()}
    return data | _build_cutpoint_data(rows, categories) if model == "margin" else data


def _build_cutpoint_data(rows: pd.DataFrame, categories: np.ndarray) -> dict[str, np.ndarray]:
    """Return indices into margin.stan's `ends`: the home cutpoints, the neutral ones, minus infinity and infinity."""
    category_count = len(categories)
    upper_index = rows.outcome + (category_count - 1) * (1 - rows.at_home)
    is_in_bin = np.abs(categories)[:, None] == np.unique(np.abs(categories))
    return {
        "low": np.where(rows.outcome == 1, 2 * category_count - 1, upper_index - 1),
        "high": np.where(rows.outcome == category_count, 2 * category_count, upper_index),
        "evenly": is_in_bin / is_in_bin.sum(axis=0),
    }


def count_results(data: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """Return each team's wins and losses in Stan `data`."""
    team_indices = np.append(data["home"], data["away"]) - 1
    wins = np.bincount(team_indices, np.append(data["home_wins"], data["away_wins"]), data["teams"])
    losses = np.bincount(team_indices, np.append(data["away_wins"], data["home_wins"]), data["teams"])
    return wins, losses


def is_spread_well_identified(data: dict[str, Any]) -> bool:
    """Return whether the teams' records rule out a spread near 0, where the centred parameterisation has a funnel."""
    wins, losses = count_results(data)
    # Between equal teams this has about a chi-squared distribution, with a degree of freedom per team.
    statistic = np.sum((wins - losses) ** 2 / np.maximum(wins + losses, 1))
    return bool(statistic > 2 * data["teams"] + 30 and np.median(wins + losses) >= 50)
