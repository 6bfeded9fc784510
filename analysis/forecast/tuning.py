"""Estimation of the forecast's constants, on seasons up to LAST_TUNING_SEASON."""

import dataclasses
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
lazy import statsmodels.api as sm

from analysis.evaluation.scoring import compute_log_loss
from analysis.forecast import elo, history, players, rosters
from analysis.forecast.careers import player_seasons
from analysis.forecast.constants import LAST_TUNING_SEASON, Constants
from analysis.forecast.leagues import build_major_leagues
from analysis.forecast.state import create_state
from analysis.forecast.weights import fit_major_league_weights
from analysis.games.dates import Seasons, parse_seasons
from analysis.games.filters import select_decided, select_scored
from analysis.games.results import get_margins
from analysis.mlb import loading
from analysis.mlb.box_scores import BoxScores

SEASONS = range(1995, LAST_TUNING_SEASON + 1)
# Earlier seasons only initialize the state.
FIRST_SCORED = 1998
# The factor by which each pass of the search scales a constant.
STEP_FACTORS = (1.8, 1.8, 1.35)
# The least gain in log likelihood for which a step is accepted.
MIN_IMPROVEMENT = 0.5


def compute_objective(games: pd.DataFrame, box_scores: BoxScores, constants: Constants) -> float:
    """Return the negative log likelihood at evidence "lineups", plus a quarter of that at "starters"."""
    state = history.train_major_league(games, box_scores, constants, previous=None)
    sides = history.build_model_table(state, games[games.season >= FIRST_SCORED], use_orders=True)
    with_lineups = fit_major_league_weights(sides, "lineups")
    with_starters = fit_major_league_weights(sides, "starters")
    return with_lineups.negative_log_likelihood + 0.25 * with_starters.negative_log_likelihood


def compute_baseline_objective(games: pd.DataFrame, constants: Constants) -> float:
    """Return the Elo baseline's negative log likelihood of the winners."""
    state = create_state(games)
    elo.update_baseline_ratings(state, history.record_played_games(state), constants)
    scored = select_decided(games[games.season >= FIRST_SCORED])
    probabilities = elo.compute_baseline_probabilities(state, state.build_sides(scored)).to_numpy()
    return len(scored) * compute_log_loss(probabilities[: len(scored)], get_margins(scored) > 0)


def search_coordinates(
    initial: Constants, names: list[str], objective: Callable[[Constants], float], log: Callable[[str], None]
) -> Constants:
    """Return the constants that a multiplicative coordinate search over `names` reaches from `initial`."""
    best, best_loss = initial, objective(initial)
    for step in STEP_FACTORS:
        for name in names:
            value = getattr(best, name)
            for factor in (step, 1 / step):
                # A power keeps a decay factor between 0 and 1.
                new_value = value**factor if name.endswith("_decay") else value * factor
                candidate = dataclasses.replace(best, **{name: float(f"{new_value:.3g}")})
                loss = objective(candidate)
                if loss < best_loss - MIN_IMPROVEMENT:
                    log(f"{name} = {new_value:.3g} lowers the objective by {best_loss - loss:.1f}")
                    best, best_loss = candidate, loss
                    break
    return best


def tune_constants(log: Callable[[str], None]) -> Constants:
    """Return the constants that minimize the objectives on SEASONS. Each accepted step is passed to `log`."""
    games = select_scored(loading.load_games(SEASONS, "all", "retrosheet"))
    box_scores = loading.load_box_scores(SEASONS)
    names = [field.name for field in dataclasses.fields(Constants)]
    baseline_names = [name for name in names if name.startswith("baseline_elo")]
    forecast_names = [name for name in names if name not in baseline_names]
    best = search_coordinates(Constants(), baseline_names, partial(compute_baseline_objective, games), log)
    return search_coordinates(best, forecast_names, partial(compute_objective, games, box_scores), log)


def fit_start_model(seasons: Seasons) -> pd.Series:
    """Return the maximum likelihood estimate of `rosters.START_COEFFICIENTS` on the games of `seasons`."""
    tables = []
    for league in build_major_leagues(parse_seasons(seasons)).values():
        state = history.compute_state(league)
        sides = rosters.add_opposing_hands(state, state.build_sides(select_scored(state.schedule)))
        posted = players.list_posted_batters(state, sides).set_index("player", append=True).index
        batters = rosters.list_candidates(state, sides, "batter")
        batters = batters[batters.has_appeared & batters.index.isin(posted.get_level_values(0))]
        tables.append(batters.assign(started=batters.set_index("player", append=True).index.isin(posted)))
    batters = pd.concat(tables, ignore_index=True)
    return sm.Logit(batters.started, batters[list(rosters.START_COEFFICIENTS)]).fit(disp=False).params


def estimate_rating_slopes(seasons: Seasons) -> pd.Series:
    """Return by role the slope of players' results on their opening ratings. Below 1, ratings are overdispersed."""
    roles = player_seasons(seasons).groupby("role")
    return roles.apply(lambda rows: np.polyfit(rows.rating, rows.actual, 1, w=np.sqrt(rows.games))[0])
