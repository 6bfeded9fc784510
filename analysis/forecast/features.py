"""The design matrix of the forecast's GLM, for played games, hypothetical games and ratings alike."""

import numpy as np
import pandas as pd

from analysis.forecast import elo, players, pooling, rosters
from analysis.forecast.state import ForecastState
from analysis.forecast.teams import BASELINE_RUNS
from analysis.games.sides import get_opposite

# These terms are scaled by the starter's expected length.
STARTER_RATES = ["strikeouts", "walks", "homers", "hits", "form"]
# The relative decrease in the bullpen's exposure per relative increase in the starter's.
BULLPEN_PER_LENGTH = 1.7


def _compute_major_league_terms(state: ForecastState, sides: pd.DataFrame, use_orders: bool) -> pd.DataFrame:
    def get_means(name: str) -> pd.DataFrame:
        return state.get_means(name, sides)

    expected_batters = rosters.compute_expected_lineup_terms(state, sides)
    batters = expected_batters
    if use_orders:
        batters = players.compute_posted_lineup_terms(state, sides).fillna(expected_batters)
    fielders = get_opposite(batters)

    opposing_starter = get_opposite(rosters.compute_expected_starter_terms(state, sides))
    opposing_starter[STARTER_RATES] = opposing_starter[STARTER_RATES].mul(1 + opposing_starter.length, axis=0)
    opposing_bullpen = get_opposite(get_means("bullpen"))
    home_advantage = get_means("team_home_advantage").excess
    return batters.join(opposing_starter).assign(
        level=np.log(BASELINE_RUNS + get_means("runs level").runs),
        home=sides.at_home,
        park=np.log1p(get_means("runs park").runs),
        scoring=get_means("runs offence").runs,
        allowing=get_opposite(get_means("runs defence").runs),
        elo=elo.get_rating_differences(state, "elo", sides).elo_0,
        comfort=sides.at_home * (home_advantage + get_opposite(home_advantage)),
        league=get_means("interleague").margin * (sides.league - get_opposite(sides.league)) / 2,
        bullpen=opposing_bullpen.bullpen * (1 - BULLPEN_PER_LENGTH * opposing_starter.length),
        bullpen_experience=opposing_bullpen.bullpen_experience,
        fielding=get_opposite(get_means("fielding").fielding),
        platoon=-batters.left_handed * opposing_starter.throws_left,
        fielders_running=fielders.running,
        fielders_experience=fielders.batter_experience,
        fielders_age=fielders.batter_age,
        pitcher_bats=get_means("pitcher_bats").pitcher_bats,
        usual_hitting=expected_batters.hitting,
    )


def _compute_pooled_terms(state: ForecastState, sides: pd.DataFrame) -> pd.DataFrame:
    keys = pooling.add_effect_keys(sides)
    terms = pd.concat([state.get_means(name, keys) for name in ["level", *pooling.TERM_GROUPS]], axis=1)
    terms["level"] += np.log(BASELINE_RUNS)
    rotation = state.get_means("rotation", keys).game_runs
    terms["game_runs"] = terms.game_runs.where(keys.game_runs.notna(), rotation)
    # The Elo term is the part of Elo's relative margin that the team effects do not explain.
    team_effects = terms.scoring + terms.allowing + rotation
    elo_margin, _ = elo.predict_adaptive(state, sides)
    return terms.assign(elo=(elo_margin / np.exp(terms.level) - (team_effects - get_opposite(team_effects))) / 2)


def compute_features(state: ForecastState, games: pd.DataFrame, use_orders: bool = False) -> pd.DataFrame:
    """Return the terms of each side's log runs as of its game's date: home sides first, then away sides.

    `level` is the offset, the log of the league's mean runs. A side without a starter has its rotation's mean.
    With `use_orders`, a posted batting order replaces the expected lineup.
    """
    sides = state.build_sides(games)
    if state.has_box_scores:
        terms = _compute_major_league_terms(state, sides, use_orders)
    else:
        terms = _compute_pooled_terms(state, sides)
    fatigue = state.get_means("fatigue", sides).fatigue
    return terms.assign(
        intercept=1.0,
        fatigue=fatigue - get_opposite(fatigue),
        at_home=sides.at_home,
        game_day_index=sides.game_day_index,
    )
