"""One game's forecast in a custom league, consistent with the league's power rankings."""

import numpy as np
import pandas as pd
from scipy.special import expit, logit
lazy from scipy.optimize import brentq

from analysis.models.paired import PairedFit
from analysis.models.run_distribution import compute_win_probability
from analysis.models.runs.fit import RunsFit


def _solve_home_proportion(total_runs: float, probability: float, shape: float) -> float:
    """Return the home team's proportion of `total_runs` at which it wins with `probability`."""

    def compute_residual(proportion: float) -> float:
        expected_runs = total_runs * np.array([proportion, 1 - proportion])
        return compute_win_probability(expected_runs, shape)[0] - probability

    return brentq(compute_residual, 0, 1)


def predict_league_game(game: pd.DataFrame, paired_fit: PairedFit, runs_fit: RunsFit | None) -> pd.DataFrame:
    """Return `game`, one validated row, with the `win_probability` of `paired_fit`.

    If `runs_fit` rates both teams, it adds the named starters' effect to the log odds, and gives the total of
    `home_runs` and `away_runs`. That total is divided so as to agree with the probability.
    """
    probability = paired_fit.win_probability(game)[0]
    if runs_fit is None or not {*game.home, *game.away} <= set(runs_fit.teams.team):
        return game.assign(win_probability=probability)
    without_starters = game.assign(home_starter=None, away_starter=None)
    starter_effect = logit(runs_fit.win_probability(game)[0]) - logit(runs_fit.win_probability(without_starters)[0])
    probability = expit(logit(probability) + starter_effect)
    total_runs = runs_fit.expected_runs(game).sum(axis=None)
    home_runs = total_runs * _solve_home_proportion(total_runs, probability, runs_fit.shape)
    return game.assign(win_probability=probability, home_runs=home_runs, away_runs=total_runs - home_runs)
