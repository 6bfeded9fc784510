"""Inference from final scores about the last inning, which a home team that leads does not bat."""

import numpy as np
import pandas as pd
lazy from scipy import optimize, stats

from analysis.games.leagues import DEFAULT_INNINGS
from analysis.games.results import get_margins
from analysis.games.sides import get_opposite, stack_column

# The prior log odds that a league is baseball if its scoring is typical of baseball; minus this if not.
PRIOR_LOG_ODDS = 3
MIN_DECIDED_GAMES = 20
MIN_DISPERSION = 1.01
# The scoring rate and the skipped innings are estimated in turn, and converge quickly.
EM_ITERATIONS = 3


def is_baseball_like(games: pd.DataFrame) -> bool:
    """Return whether a home team that leads skips its last inning in `games`.

    A table with innings is baseball. Otherwise the prior odds, from the mean and dispersion of
    the scores, are multiplied by the likelihood ratio of the margins.
    """
    if games[["innings_scheduled", "innings_played"]].notna().any(axis=None):
        return True
    runs = stack_column(games, "score").to_numpy(float)
    is_typical = 2.5 < runs.mean() < 20 and _estimate_residual_dispersion(games) > 1.5
    log_odds: float = PRIOR_LOG_ODDS if is_typical else -PRIOR_LOG_ODDS

    margins = get_margins(games[~games.neutral]).astype(int)
    margins = margins[margins != 0]
    if len(margins) >= MIN_DECIDED_GAMES and margins.std() > 0:
        shape, success_probability = _estimate_negative_binomial(runs)
        last_inning = stats.nbinom.pmf(np.arange(runs.max() + 1), shape / DEFAULT_INNINGS, success_probability)
        log_odds += _maximize_margin_likelihood(margins, last_inning, leader_skips=True)
        # The alternative is a last inning that is always batted or, in a timed sport, none.
        log_odds -= max(
            _maximize_margin_likelihood(margins, pmf, leader_skips=False)
            for pmf in (last_inning, np.eye(1, len(last_inning))[0])
        )
    return bool(log_odds > 0)


def compute_skip_probability(games: pd.DataFrame, scheduled: np.ndarray) -> np.ndarray:
    """Return the probability, given each score, that the home team led before the last of `scheduled` innings.

    Innings are independent negative binomials at the home teams' mean rate. The probability is 0
    at a neutral site, where the side that batted last is unknown.
    """
    home, away = stack_column(games, "score").to_numpy(int).reshape(2, -1)
    _, success_probability = _estimate_negative_binomial(np.append(home, away))
    can_skip = (home > away) & ~games.neutral.to_numpy() & (scheduled > 1)
    # Cases are the unique pairs of home runs and innings before the last.
    cases, case_index = np.unique(np.column_stack([home, np.maximum(scheduled - 1, 1)]), axis=0, return_inverse=True)
    total_runs, earlier_innings = np.hsplit(cases, 2)

    probability = can_skip * 0.8
    for _ in range(EM_ITERATIONS):
        inning_mean = max(home.mean(), 0.1) / np.mean(scheduled - probability)
        inning_shape = inning_mean * success_probability / (1 - success_probability)
        earlier_shape = earlier_innings * inning_shape
        log_skipped = stats.nbinom.logpmf(total_runs, earlier_shape, success_probability)
        log_batted = stats.nbinom.logpmf(total_runs, earlier_shape + inning_shape, success_probability)
        # A side that batted did not lead. Given its total, its runs before the last inning are beta-binomial.
        pmf = stats.betabinom.pmf(np.arange(away.max() + 1), total_runs, earlier_shape, inning_shape)
        batted_odds = np.exp(log_batted - log_skipped) * pmf.cumsum(axis=1)
        probability = can_skip / (1 + batted_odds[case_index, away])
    return probability


def _estimate_residual_dispersion(games: pd.DataFrame) -> float:
    """Return the variance of runs over their mean, net of each team's mean runs scored and allowed."""
    runs, team = stack_column(games, "score").astype(float), stack_column(games)
    scored, allowed = (runs.groupby(key).transform("mean") for key in (team, get_opposite(team)))
    degrees_of_freedom = len(runs) - 2 * team.nunique() + 1
    if degrees_of_freedom < MIN_DECIDED_GAMES:
        return float(runs.var(ddof=0) / runs.mean())
    residuals = runs - scored * allowed / runs.mean()
    return float(residuals @ residuals / degrees_of_freedom / runs.mean())


def _estimate_negative_binomial(runs: np.ndarray) -> tuple[float, float]:
    """Return SciPy's `n` and `p` for the negative binomial with the mean and variance of `runs`."""
    mean = max(runs.mean(), 0.1)
    dispersion = max(runs.var() / mean, MIN_DISPERSION)
    return mean / (dispersion - 1), 1 / dispersion


def _maximize_margin_likelihood(margins: np.ndarray, last_inning: np.ndarray, leader_skips: bool) -> float:
    """Return the maximum log likelihood of the nonzero `margins`.

    The margin before the home team's last inning is normal, with a fitted mean and sd. That
    inning adds runs with the pmf `last_inning`, unless `leader_skips` and the home team leads.
    """
    limit = np.abs(margins).max() + len(last_inning)
    support = np.arange(-limit, limit + 1)
    counts = np.bincount(margins + limit, minlength=len(support))
    skips = leader_skips & (support > 0)

    def compute_negative_log_likelihood(parameters: np.ndarray) -> float:
        mean, sd = margins.mean() + margins.std() * parameters[0], margins.std() * np.exp(parameters[1])
        before = stats.norm.pdf(support, mean, sd)
        after = before * skips + np.convolve(before * ~skips, last_inning)[: len(support)]
        after = np.maximum(after, 1e-300)
        return float(-counts @ np.log(after / after[support != 0].sum()))

    bounds = [(-3, 3), (-2, 1)]
    return -optimize.minimize(compute_negative_log_likelihood, [0, 0], bounds=bounds, tol=1e-6).fun
