"""Elo ratings on the run margin: a term of the forecast, and the baseline that it is compared with."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from analysis.forecast import pooling
from analysis.forecast.constants import Constants
from analysis.forecast.decay import DecayConfig
from analysis.forecast.state import ForecastState, PlayedSides
from analysis.games.sides import get_opposite

# For the major leagues: the run margin per unit of log odds, and the margin at which results are clipped.
MARGIN_PER_LOGIT = 2.4
MAX_MARGIN = 8
# Home advantage in log odds, from wins and from margins. A winning home team skips its last turn at bat.
HOME_ADVANTAGE = 0.16
HOME_MARGIN = 0.06
# The log odds of a win when the expected margin is one standard deviation.
LOGIT_PER_SD = 1.7


def _update_ratings(
    state: ForecastState,
    name: str,
    sides: pd.DataFrame,
    margins: pd.Series,
    step_sizes: np.ndarray,
    offseason_decay: float,
) -> None:
    """Update one set of ratings per column of `step_sizes`. The games of a day are applied as one batch."""
    team, teams = pd.factorize(sides.team)
    opponent = get_opposite(team)
    margin = margins.to_numpy()[:, None]
    offseason_counts = sides.offseason_count.to_numpy()

    ratings = np.zeros((len(teams), step_sizes.shape[1]))
    if name in state.sums and len(sides):
        first_day = sides.loc[[sides.day.idxmin()] * len(teams)].assign(team=teams)
        ratings += state.get_means(name, first_day).to_numpy()

    postgame_ratings = np.zeros(step_sizes.shape)
    previous_count = sides.offseason_count.min()
    for rows in sides.groupby("day").indices.values():
        ratings *= offseason_decay ** (offseason_counts[rows[0]] - previous_count)
        previous_count = offseason_counts[rows[0]]
        residuals = margin[rows] - (ratings[team[rows]] - ratings[opponent[rows]])
        np.add.at(ratings, team[rows], step_sizes[rows] * residuals)
        postgame_ratings[rows] = ratings[team[rows]]
    state.set_values(name, sides, "team", pd.DataFrame(postgame_ratings).add_prefix("elo_"), offseason_decay)


def get_rating_differences(state: ForecastState, name: str, sides: pd.DataFrame) -> pd.DataFrame:
    """Return each side's ratings `name` minus its opponent's."""
    ratings = state.get_means(name, sides)
    return ratings - get_opposite(ratings)


def update_major_league_ratings(
    state: ForecastState, name: str, played: PlayedSides, step_size: float, offseason_decay: float, scale: float = 1
) -> None:
    """Update the ratings `name`, which are in log odds."""
    sides = played.end
    margins = (sides.runs - get_opposite(sides.runs)).clip(-MAX_MARGIN, MAX_MARGIN) / MARGIN_PER_LOGIT
    neutral_margins = scale * (margins - 2 * HOME_MARGIN * sides.at_home)
    _update_ratings(state, name, sides, neutral_margins, np.full((len(sides), 1), step_size), offseason_decay)


def update_baseline_ratings(state: ForecastState, played: PlayedSides, constants: Constants) -> None:
    """Update the major-league baseline, whose constants are tuned separately from the forecast's."""
    update_major_league_ratings(
        state,
        "baseline_elo",
        played,
        constants.baseline_elo_step,
        constants.baseline_elo_offseason_decay,
        constants.baseline_elo_scale,
    )


def update_adaptive_ratings(state: ForecastState, played: PlayedSides) -> None:
    """Update a custom league's ratings, which are in runs. As in Glicko, the step size falls with games played.

    The best initial step size depends on the variance of team strengths, so each of PRIOR_GAMES has its own ratings.
    """
    start, end, _ = played
    margins = end.runs - get_opposite(end.runs)
    no_weights = np.zeros(len(end))
    state.update_sums("games", end, "team", pd.DataFrame({"games": np.ones(len(end))}), no_weights, pooling.DECAY)
    step_sizes = 1 / (state.get_means("games", start).to_numpy() + 1 + pooling.PRIOR_GAMES)
    _update_ratings(state, "baseline_elo", end, margins, step_sizes, pooling.DECAY.offseason_decay)

    squared_errors = get_rating_differences(state, "baseline_elo", start).sub(margins, axis=0) ** 2
    state.update_sums("elo_errors", end, "all_teams", squared_errors.assign(sides=1), no_weights, DecayConfig())

    # Home advantage is one Newton step from 0, on the games that were not tied.
    _, log_odds = predict_adaptive(state, start)
    probability = expit(log_odds)
    is_included = (start.at_home > 0) & (margins != 0)
    gradient = pd.DataFrame({"log_odds": is_included * ((margins > 0) - probability)})
    information = is_included * probability * (1 - probability)
    state.update_sums("elo_home", end, "all_teams", gradient, information, DecayConfig(prior_weight=15))


def predict_adaptive(state: ForecastState, sides: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return each side's expected margin and log odds at a neutral site, averaged over PRIOR_GAMES by past error."""
    squared_errors = state.get_means("elo_errors", sides)
    side_count = squared_errors.pop("sides").to_numpy()[:, None]
    variance = (squared_errors.to_numpy() + 1) / (side_count + 1)
    posterior = softmax(pooling.compute_log_prior("team") - side_count / 4 * np.log(variance), axis=1)
    margins = posterior * get_rating_differences(state, "baseline_elo", sides).to_numpy()
    return margins.sum(axis=1), LOGIT_PER_SD * (margins / np.sqrt(variance)).sum(axis=1)


def compute_baseline_probabilities(state: ForecastState, sides: pd.DataFrame) -> pd.Series:
    """Return each side's win probability under the Elo baseline."""
    if "elo_home" in state.sums:
        _, log_odds = predict_adaptive(state, sides)
        return expit(log_odds + 2 * sides.at_home * state.get_means("elo_home", sides).log_odds)
    differences = get_rating_differences(state, "baseline_elo", sides)
    return expit(differences.elo_0 + 2 * sides.at_home * HOME_ADVANTAGE)
