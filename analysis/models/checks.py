"""Posterior predictions of a paired-comparison fit: replayed seasons, and every matchup."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.errors import InputError, validate_seed
from analysis.games.results import get_home_results
from analysis.games.schema import validate_games
from analysis.games.sides import SIDES, stack_column
from analysis.models import sampler
from analysis.models.design import get_team_indices, select_training_games
from analysis.models.paired_fit import PairedFit

REPLAY_COUNT = 400
# Replays times games in one batch, which bounds the memory.
_BATCH_CELLS = 200_000


def replayed_spread(fit: PairedFit, games: pd.DataFrame, seed: int = sampler.SEED) -> tuple[float, np.ndarray]:
    """Return a posterior predictive check of the sd of teams' winning percentages, with a tie as half a win.

    Args:
        fit: From `fit_paired`.
        games: The games to replay, usually those fitted.
        seed: The seed of the replays.

    Returns:
        The observed sd, and the sd in each of 400 replays.

    Example:
        >>> games = an.load_games(2016)
        >>> observed, replayed = an.replayed_spread(an.fit_paired(games, "home"), games)
        >>> round(observed, 3), len(replayed)
        (0.065, 400)
    """
    _validate_fit(fit)
    validate_seed(seed)
    rng = np.random.default_rng(seed)
    games = select_training_games(games, needs_scores=False)
    team_indices = pd.factorize(stack_column(games))[0]

    def compute_sd(results: np.ndarray) -> float:
        net_wins = np.bincount(team_indices, np.append(results, -results))
        return float(np.std(net_wins / np.bincount(team_indices) / 2))

    replayed: list[float] = []
    draw_indices = np.linspace(0, fit.draw_count - 1, REPLAY_COUNT).astype(int)
    batch_count = min(REPLAY_COUNT, REPLAY_COUNT * len(games) // _BATCH_CELLS + 1)
    for batch in np.array_split(draw_indices, batch_count):
        outcomes = rng.multinomial(1, fit.predict_outcomes(games, batch)).argmax(axis=-1)
        replayed += map(compute_sd, np.sign(fit.categories[outcomes]))
    return compute_sd(get_home_results(games)), np.array(replayed)


def head_to_head(fit: PairedFit, teams: Sequence[str]) -> pd.DataFrame:
    """Return each team's probability of beating each other team at a neutral site.

    Args:
        fit: From `fit_paired`. Each team has its average starter and lineup, and the covariates are equal.
        teams: The teams to compare, in the order of the rows and columns.

    Returns:
        The row team's probability against the column team. It is NaN on the diagonal and between unconnected groups.

    Example:
        >>> fit = an.fit_paired(an.load_games(2016), "home")
        >>> print(round(an.head_to_head(fit, ["CHC", "MIN"]).loc["CHC", "MIN"], 1))
        0.7
    """
    _validate_fit(fit)
    if not pd.api.types.is_list_like(teams) or pd.Index(teams).empty or pd.Index(teams).hasnans:
        raise InputError(f"teams must be a list of the fit's teams, got {teams!r}.")
    order = pd.Index(teams).unique()
    pairs = pd.MultiIndex.from_product([order, order], names=SIDES).to_frame(index=False)
    pairs = validate_games(pairs.assign(neutral=True))
    home_group, away_group = fit.ranks.group.to_numpy()[get_team_indices(fit.ranks.team, pairs)]
    is_comparable = (pairs.home != pairs.away) & (home_group == away_group)
    probabilities = np.where(is_comparable, fit.predict_wins(pairs, hypothetical=True), np.nan)
    return pd.DataFrame(probabilities.reshape(len(order), len(order)), order.rename("home"), order.rename("away"))


def _validate_fit(fit: object) -> None:
    if not isinstance(fit, PairedFit):
        raise InputError(f"fit must be the result of fit_paired, got a {type(fit).__name__}.")
