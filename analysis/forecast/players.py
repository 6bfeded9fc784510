"""State updates and features from box scores: batters, pitchers, batting orders, bullpens and fielding."""

import numpy as np
import pandas as pd

from analysis.forecast.constants import Constants
from analysis.forecast.decay import TIME_COLUMNS, DecayConfig, configure_moving_average
from analysis.forecast.state import ForecastState, PlayedSides
from analysis.forecast.teams import BASELINE_PLATE_APPEARANCES, BASELINE_RUNS, ExpectedRates, update_rates
from analysis.games.sides import get_opposite
from analysis.mlb.box_scores import EVENTS, BoxScores

# Each event's run value, relative to an out in play.
RUN_VALUES = pd.Series([-0.02, 0.58, 1.68, 0.74, 1.07], EVENTS)
STEAL_VALUE = 0.25
# The run value of the hits that a ball in play would have produced.
STRIKEOUT_VALUE = 0.25
# Converts runs per plate appearance to a proportion of a game's runs.
RUN_RATE_SCALE = BASELINE_PLATE_APPEARANCES / BASELINE_RUNS
PEAK_AGE = 28
BASELINE_BATTERS_FACED = 24
LINEUP_SIZE = 9
SLOT_WEIGHTS = np.linspace(1.1, 0.9, LINEUP_SIZE)
HITS_IN_PLAY = ["singles", "gaps"]


def get_handedness(state: ForecastState, players: pd.Series, column: str) -> np.ndarray:
    """Return 1 for left, -1 for right and 0 otherwise, by the `column` "bats" or "throws" of `players`."""
    codes, ids = pd.factorize(players, use_na_sentinel=False)
    hands = state.people[column].reindex(ids)
    return np.select([hands == "L", hands == "R"], [1.0, -1.0])[codes]


def _compute_ages(state: ForecastState, rows: pd.DataFrame) -> np.ndarray:
    """Return the age of each row's player in decades past PEAK_AGE, or 0 if it is unknown."""
    codes, ids = pd.factorize(rows.player, use_na_sentinel=False)
    birth_days = (state.people.born.reindex(ids) - pd.Timestamp(0)).dt.days.to_numpy(float)
    years = (rows.day.to_numpy() - birth_days[codes]) / 365.25
    return np.nan_to_num(years - PEAK_AGE) / 10


def compute_batter_terms(state: ForecastState, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the batting terms of each row's `player`, as of its day."""
    rates = state.get_means("batter", rows)
    return pd.DataFrame(
        {
            "hitting": rates[EVENTS] @ RUN_VALUES * RUN_RATE_SCALE,
            "contact": -rates.strikeouts * STRIKEOUT_VALUE * RUN_RATE_SCALE,
            "running": rates.steals * STEAL_VALUE * RUN_RATE_SCALE,
            "batter_experience": rates.plate_appearances - 0.7,
            "batter_age": _compute_ages(state, rows),
            "left_handed": get_handedness(state, rows.player, "bats"),
        }
    )


def compute_pitcher_terms(state: ForecastState, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the pitching terms of each row's `player`, as of its day."""
    rates = state.get_means("pitcher", rows)
    return rates[["strikeouts", "walks", "homers", "relief"]].assign(
        hits=rates.singles + rates.gaps,
        form=state.get_means("form", rows).form,
        experience=rates.experience - 0.6,
        age=_compute_ages(state, rows),
        length=state.get_means("length", rows).length,
        throws_left=get_handedness(state, rows.player, "throws"),
    )


def compute_starter_terms(state: ForecastState, rows: pd.DataFrame) -> pd.DataFrame:
    """Return the terms of each row's `starter`, from the scores of his games and from box scores."""
    return state.get_means("starts", rows).join(compute_pitcher_terms(state, rows.assign(player=rows.starter)))


def list_posted_batters(state: ForecastState, sides: pd.DataFrame) -> pd.DataFrame:
    """Return a row per batter in the posted orders of `sides`, with his side's index and his slot's `weight`."""
    orders = sides[["game_id", "code"]].join(state.batting_orders, on=["game_id", "code"]).iloc[:, 2:]
    slots = sides.loc[sides.index.repeat(LINEUP_SIZE), ["starter", *TIME_COLUMNS]]
    slots = slots.assign(player=orders.to_numpy().ravel(), weight=np.tile(SLOT_WEIGHTS, len(sides)))
    # A starting pitcher counts as a batter only in the first seven slots.
    is_pitcher = (slots.player == slots.starter) & (slots.weight <= SLOT_WEIGHTS[7])
    return slots[slots.player.notna() & ~is_pitcher]


def average_by_side(terms: pd.DataFrame, weights: pd.Series, sides: pd.DataFrame) -> pd.DataFrame:
    """Return the weighted mean of the `terms` that share each index label of `sides`, or NaN if none does."""
    totals = terms.mul(weights, axis=0).groupby(level=0).sum()
    return totals.div(weights.groupby(level=0).sum(), axis=0).reindex(sides.index)


def compute_posted_lineup_terms(state: ForecastState, sides: pd.DataFrame) -> pd.DataFrame:
    """Return the mean batting terms of each side's posted order, or NaN for a side without one."""
    batters = list_posted_batters(state, sides)
    return average_by_side(compute_batter_terms(state, batters), batters.weight, sides)


def join_sides(lines: pd.DataFrame, sides: pd.DataFrame) -> pd.DataFrame:
    """Return the player `lines` that belong to `sides`, with TIME_COLUMNS and the side's index as `side`."""
    keys = sides[["game_id", "code", "team", "season", *TIME_COLUMNS]].reset_index(names="side")
    return lines.rename(columns={"team": "code"}).merge(keys, on=["game_id", "code"])


def _compute_residuals(lines: pd.DataFrame, expected_rates: np.ndarray) -> pd.DataFrame:
    """Return each line's event counts minus those expected at its side's rates."""
    return lines[EVENTS] - lines[["plate_appearances"]].to_numpy() * expected_rates[lines.side]


def _update_batters(state: ForecastState, lines: pd.DataFrame, rates: ExpectedRates, constants: Constants) -> None:
    totals = _compute_residuals(lines, rates.for_batters).join(lines[["steals", "plate_appearances"]])
    priors = {
        "strikeouts": constants.batter_strikeouts_prior,
        "walks": constants.batter_walks_prior,
        "homers": constants.batter_homers_prior,
        "singles": constants.batter_hits_prior,
        "gaps": constants.batter_hits_prior,
        "steals": 300,
        "plate_appearances": constants.batter_experience_prior,
    }
    prior_weights = [priors[name] for name in totals]
    config = DecayConfig(constants.batter_half_life, constants.batter_offseason_decay, prior_weights)
    state.update_sums("batter", lines, "player", totals, lines.plate_appearances, config)
    state.add_appearances("batter", lines, lines.player)


def _update_pitcher_batting(state: ForecastState, played: PlayedSides) -> None:
    """Update the proportion of each park's lineups in which the pitcher bats."""
    batter_counts = np.bincount(list_posted_batters(state, played.start).index, minlength=len(played.start))
    totals = pd.DataFrame({"pitcher_bats": batter_counts == LINEUP_SIZE - 1})
    state.update_sums("pitcher_bats", played.end, "park", totals, batter_counts > 0, configure_moving_average(10))


def _update_pitchers(state: ForecastState, lines: pd.DataFrame, rates: ExpectedRates, constants: Constants) -> None:
    batters_faced = lines.plate_appearances
    residuals = _compute_residuals(lines, get_opposite(rates.for_pitchers))
    run_values = residuals * [STRIKEOUT_VALUE, *RUN_VALUES.iloc[1:]] * RUN_RATE_SCALE
    totals = run_values.assign(experience=batters_faced, relief=batters_faced * ~lines.started)
    priors = {
        "strikeouts": constants.pitcher_strikeouts_prior,
        "walks": constants.pitcher_walks_prior,
        "homers": constants.pitcher_homers_prior,
        "singles": constants.pitcher_hits_prior,
        "gaps": constants.pitcher_gaps_prior,
        "experience": constants.pitcher_experience_prior,
        "relief": 50,
    }
    prior_weights = [priors[name] for name in totals]
    config = DecayConfig(constants.pitcher_half_life, constants.pitcher_offseason_decay, prior_weights)
    state.update_sums("pitcher", lines, "player", totals, batters_faced, config)

    form = pd.DataFrame({"form": run_values.strikeouts - run_values.walks})
    config = DecayConfig(constants.form_half_life, prior_weight=150)
    state.update_sums("form", lines, "player", form, batters_faced, config)

    length = pd.DataFrame({"length": batters_faced / BASELINE_BATTERS_FACED - 1})
    config = DecayConfig(constants.length_half_life)
    state.update_sums("length", lines, "player", length, np.ones(len(lines)), config)


def _update_bullpens(state: ForecastState, played: PlayedSides, lines: pd.DataFrame, constants: Constants) -> None:
    """Update each team's mean of its relievers' terms, weighted by batters faced and by games finished."""
    relief = lines[~lines.started]
    state.add_appearances("reliever", relief, relief.player)
    usage = relief.plate_appearances.clip(upper=5) * np.where(relief.finished, constants.closer_weight, 1)
    terms = compute_pitcher_terms(state, relief[["player", "side"]].join(played.start, on="side"))
    allowed = terms.walks + terms.homers + terms.hits / 2 - terms.strikeouts
    totals = pd.DataFrame({"bullpen": usage * allowed, "bullpen_experience": usage * terms.experience})
    config = configure_moving_average(constants.bullpen_half_life)
    state.update_sums("bullpen", relief, "team", totals, usage, config)


def _update_fielding(
    state: ForecastState, played: PlayedSides, counts: pd.DataFrame, rates: ExpectedRates, constants: Constants
) -> None:
    """Update the runs that each team saves on balls in play and on errors, as a proportion of BASELINE_RUNS."""
    balls_in_play = counts.plate_appearances - counts.strikeouts - counts.walks - counts.homers
    expected = pd.DataFrame(rates.for_pitchers, columns=EVENTS)
    in_play_rate = 1 - expected.strikeouts - expected.walks - expected.homers
    expected_hits = expected[HITS_IN_PLAY].mul(balls_in_play / in_play_rate, axis=0)
    hit_runs = (counts[HITS_IN_PLAY] - expected_hits) @ RUN_VALUES[HITS_IN_PLAY]
    error_runs = (counts.errors - get_opposite(counts.errors)) * RUN_VALUES.singles
    totals = pd.DataFrame({"fielding": -(get_opposite(hit_runs) + error_runs) / BASELINE_RUNS})
    config = DecayConfig(constants.fielding_half_life, constants.team_offseason_decay, constants.fielding_prior)
    state.update_sums("fielding", played.end, "team", totals, balls_in_play > 0, config)


def update_from_box_scores(
    state: ForecastState, played: PlayedSides, box_scores: BoxScores, constants: Constants
) -> None:
    """Update the players, bullpens and fielding. A game without a box score changes none of them."""
    team_lines = box_scores.teams.drop_duplicates(["game_id", "team"]).set_index(["game_id", "team"])
    orders = team_lines.filter(like="order_")
    known_ids = state.people.index.to_series()
    ids = pd.concat([known_ids, box_scores.batting.player, box_scores.pitching.player, orders.stack()])
    state.batting_orders = orders
    state.people = state.people.combine_first(box_scores.people.reindex(ids.dropna().unique()))
    state.missing_lines += tuple(box_scores.missing)

    columns = ["plate_appearances", *EVENTS, "errors"]
    counts = played.end[["game_id", "code"]].join(team_lines[columns], on=["game_id", "code"])
    # Cast after the join, whose columns have dtype object when `team_lines` is empty.
    counts = counts[columns].astype(float).fillna(0)
    rates = update_rates(state, "events", played, counts[EVENTS], counts.plate_appearances.to_numpy(), constants)

    batting = join_sides(box_scores.batting, played.end)
    pitching = join_sides(box_scores.pitching, played.end)
    _update_batters(state, batting, rates, constants)
    _update_pitchers(state, pitching, rates, constants)
    _update_pitcher_batting(state, played)
    _update_bullpens(state, played, pitching, constants)
    _update_fielding(state, played, counts, rates, constants)
