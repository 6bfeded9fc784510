"""The baselines against which a model is tested, each a function from games to a fit."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from analysis.errors import InputError, validate_positive
from analysis.games.leagues import is_major_league
from analysis.games.schema import validate_games
from analysis.models.baselines import fit_bradley_terry, fit_record
from analysis.models.poisson import ARTICLE_HOME_ODDS, fit_poisson
from analysis.models.pythagorean import fit_pythagorean
from analysis.models.run_distribution import adjust_odds
from analysis.models.runs.fit import fit_runs

# The four models of Werner's article.
ARTICLE_MODELS = ["Poisson", "Poisson + home", "Record", "Record + home"]
BRADLEY_TERRY = "Bradley-Terry + home"
HOME_ONLY = "Always the home team"
REPAIRED = "Repaired run model"
PYTHAGOREAN = "Pythagorean + home"


class Fit(Protocol):
    def win_probability(self, games: pd.DataFrame) -> np.ndarray: ...


type Model = Callable[[pd.DataFrame], Fit]


class EqualTeamsFit:
    """A fit that gives every game a probability of 0.5."""

    def win_probability(self, games: pd.DataFrame) -> np.ndarray:
        return np.full(len(games), 0.5)


@dataclass(frozen=True)
class HomeOddsFit:
    """`fit`, with the home team's odds multiplied by `home_odds` unless the site is neutral."""

    fit: Fit
    home_odds: float

    def win_probability(self, games: pd.DataFrame) -> np.ndarray:
        games = validate_games(games)
        probability = self.fit.win_probability(games)
        if isinstance(probability, pd.Series):
            probability = probability.reindex(games.index)
        return adjust_odds(probability, self.home_odds, games.neutral)


def add_home_odds(model: Model, home_odds: float = ARTICLE_HOME_ODDS) -> Model:
    """Return a model like `model` whose fits multiply the home team's odds by `home_odds`, except at neutral sites.

    Args:
        model: A function from games to a fit that has no home term.
        home_odds: The factor on the odds. 1.17 turns a probability of 0.5 into 0.539.

    Example:
        >>> model = an.backtest.add_home_odds(an.fit_record, 1.5)
        >>> model(an.simulate_league().games).win_probability({"home": ["Otters"], "away": ["Otters"]})
        array([0.6])
    """
    if not callable(model):
        raise InputError(f"model must be a function from games to a fit, got {type(model).__name__}.")
    validate_positive("home_odds", home_odds)
    return lambda games: HomeOddsFit(model(games), home_odds)


def _fit_league_record(games: pd.DataFrame) -> Fit:
    """Fit Werner's wins per game in the major leagues, and elsewhere the `pct` of the league's own standings."""
    return fit_record(games, column="wins_per_game" if is_major_league(validate_games(games)) else "pct")


def build_baseline_models(cutoff: int | None = None, home_odds: float = ARTICLE_HOME_ODDS) -> dict[str, Model]:
    """Return the usual baselines by name, as `run_backtest` takes them.

    They are `ARTICLE_MODELS` (Werner's four), `BRADLEY_TERRY`, `HOME_ONLY`, `REPAIRED` (the run model, by Laplace's
    method) and `PYTHAGOREAN`. "Record" counts a tie as a loss in the major leagues, as Werner does, and elsewhere as
    half a win, as the standings do.

    Args:
        cutoff: The `cutoff` of `fit_poisson`.
        home_odds: The factor on the home team's odds, for the models that have no home term.

    Example:
        >>> list(an.backtest.build_baseline_models())[:4]
        ['Poisson', 'Poisson + home', 'Record', 'Record + home']
    """
    poisson_model = functools.partial(fit_poisson, cutoff=cutoff)
    return {
        "Poisson": poisson_model,
        "Poisson + home": add_home_odds(poisson_model, home_odds),
        "Record": _fit_league_record,
        "Record + home": add_home_odds(_fit_league_record, home_odds),
        BRADLEY_TERRY: add_home_odds(fit_bradley_terry, home_odds),
        HOME_ONLY: add_home_odds(lambda games: EqualTeamsFit(), home_odds),
        REPAIRED: functools.partial(fit_runs, method="laplace"),
        PYTHAGOREAN: add_home_odds(fit_pythagorean, home_odds),
    }


def home_only(games: pd.DataFrame, home_odds: float) -> np.ndarray:
    """Return the home team's probability in each of `games` from `home_odds` alone: 0.5 at a neutral site.

    Example:
        >>> an.backtest.home_only({"home": ["A", "A"], "away": ["B", "B"], "neutral": [False, True]}, 1.5)
        array([0.6, 0.5])
    """
    validate_positive("home_odds", home_odds)
    return HomeOddsFit(EqualTeamsFit(), home_odds).win_probability(games)
