"""State updates from major-league scores: the run environment, parks, teams and starters."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.forecast.constants import Constants
from analysis.forecast.decay import DecayConfig
from analysis.forecast.state import ForecastState, PlayedSides
from analysis.games.sides import get_opposite

BASELINE_RUNS = 4.5
BASELINE_PLATE_APPEARANCES = 38
# By kind of count: the prior rates, and one game's exposure. Events are in the order of box_scores.EVENTS.
PRIOR_RATES = {
    "runs": (np.array([BASELINE_RUNS]), 1),
    "events": (np.array([0.17, 0.09, 0.028, 0.155, 0.052]), BASELINE_PLATE_APPEARANCES),
}
LEAGUE_RATE_DECAY = DecayConfig(40, prior_weight=10)


class ExpectedRates(NamedTuple):
    """Each side's pre-game rates.

    Attributes:
        for_batters: The rates of average batters in this park, against this defence.
        for_pitchers: The rates allowed by average pitchers in this park, to this offence.
    """

    for_batters: np.ndarray
    for_pitchers: np.ndarray


def update_rates(
    state: ForecastState,
    kind: str,
    played: PlayedSides,
    counts: pd.DataFrame,
    exposure: np.ndarray,
    constants: Constants,
) -> ExpectedRates:
    """Decompose `counts` into a league rate and relative park and team effects, stored as "<kind> <effect>"."""
    prior_rates, game_exposure = PRIOR_RATES[kind]
    # A game updates the road effect of its away team, and reads that of its home team.
    home_teams, away_teams = np.tile(played.start.team.to_numpy().reshape(2, -1), 2)
    start = played.start.assign(road_team=home_teams)
    end = played.end.assign(road_team=away_teams)
    exposures = exposure[:, None]

    def update_effect(
        name: str, key_column: str, observed: pd.DataFrame, expected: np.ndarray, config: DecayConfig
    ) -> np.ndarray:
        """Update an effect, and return its pre-game value for each side."""
        state.update_sums(f"{kind} {name}", end, key_column, observed - expected, expected, config)
        return state.get_means(f"{kind} {name}", start).to_numpy()

    park_prior = constants.park_prior * game_exposure * prior_rates
    team_prior = constants.team_prior * game_exposure * prior_rates
    park_decay = DecayConfig(constants.park_half_life, prior_weight=park_prior)
    offence_decay = DecayConfig(constants.offence_half_life, constants.team_offseason_decay, team_prior)
    defence_decay = DecayConfig(constants.defence_half_life, constants.team_offseason_decay, team_prior)

    residuals = counts - prior_rates * exposures
    state.update_sums(f"{kind} level", end, "all_teams", residuals, exposure, LEAGUE_RATE_DECAY)
    rate = prior_rates + state.get_means(f"{kind} level", start).to_numpy()
    # A park is compared with its home team's road games, for both sides together.
    road = update_effect("road", "road_team", counts, rate * exposures, park_decay)
    rate = rate * (1 + update_effect("park", "park", counts, rate * exposures * (1 + road), park_decay))
    for_pitchers = rate * (1 + update_effect("unadjusted", "team", counts, rate * exposures, offence_decay))
    expected_allowed = get_opposite(for_pitchers * exposures)
    defence = update_effect("defence", "team", get_opposite(counts), expected_allowed, defence_decay)
    for_batters = rate * (1 + get_opposite(defence))
    update_effect("offence", "team", counts, for_batters * exposures, offence_decay)
    return ExpectedRates(for_batters, for_pitchers)


def update_fatigue(state: ForecastState, played: PlayedSides) -> None:
    """Update each team's decayed count of games, in which the previous day's game has weight 1/4."""
    counts = pd.DataFrame({"fatigue": np.ones(len(played.end))})
    config = DecayConfig(half_life=0.5, time_column="day")
    state.update_sums("fatigue", played.end, "team", counts, np.zeros(len(counts)), config)


def update_from_scores(state: ForecastState, played: PlayedSides, constants: Constants) -> None:
    """Update the effects that need only scores and starters."""
    start, end, exposure = played
    rates = update_rates(state, "runs", played, start[["runs"]], exposure, constants)
    margin = (start.runs - get_opposite(start.runs)) / BASELINE_RUNS

    # The American League's margin in interleague games.
    is_interleague = (start.league > 0) & (get_opposite(start.league) < 0)
    totals = pd.DataFrame({"margin": is_interleague * margin})
    config = DecayConfig(constants.league_half_life, prior_weight=300)
    state.update_sums("interleague", end, "all_teams", totals, is_interleague, config)

    # A team's home advantage in excess of the league's.
    has_host = np.abs(2 * start.at_home)
    totals = pd.DataFrame({"excess": 2 * start.at_home * margin - 0.03 * has_host})
    state.update_sums("team_home_advantage", end, "team", totals, has_host, DecayConfig(800, prior_weight=800))

    # The runs allowed in a starter's games, in excess of those expected.
    excess_runs = start.runs / rates.for_pitchers[:, 0] - exposure
    totals = get_opposite(pd.DataFrame({"game_runs": excess_runs, "starts": exposure}))
    config = DecayConfig(constants.starts_half_life, prior_weight=[constants.starts_prior, 10])
    state.update_sums("starts", end, "starter", totals, totals.starts, config)
