"""A league's state, features and weights, each computed once and cached.

A major-league season's state continues from the previous one's, so a new day recomputes only its own season.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis import progress
from analysis.cache import cached
from analysis.forecast import decay, elo, players, pooling, rosters, teams
from analysis.forecast.constants import Constants, load_tuned_constants
from analysis.forecast.features import compute_features
from analysis.forecast.leagues import League, SeasonKey
from analysis.forecast.state import ForecastState, PlayedSides, create_state, resolve_starter_ids
from analysis.forecast.weights import Weights, fit_major_league_weights, fit_pooled_weights
from analysis.games.filters import select_scored
from analysis.games.leagues import get_game_length, is_major_league
from analysis.games.sides import get_starter_names
from analysis.mlb import loading
from analysis.mlb.box_scores import BoxScores
from analysis.models.runs import innings

# The game days on which a custom league's weights are refitted. Geometric spacing keeps the cost linear in games.
REFIT_DAYS = np.append(0, 5 * 1.3 ** np.arange(50)).astype(int)


def _compute_exposure(state: ForecastState, games: pd.DataFrame) -> np.ndarray:
    """Return the proportion of a full game that each side batted. A custom league may not skip the last inning."""
    if is_major_league(state.schedule):
        return innings.compute_exposure(games)
    return innings.compute_exposure(games, get_game_length(state.schedule), winner_skips=False)


def record_played_games(state: ForecastState) -> PlayedSides:
    """Update the starters' appearances and the fatigue from the scored games of `state`, and return their sides."""
    games = select_scored(state.schedule)
    played = PlayedSides(
        start=state.build_sides(games),
        end=state.build_sides(games, "completed"),
        exposure=_compute_exposure(state, games),
    )
    state.add_appearances("starter", played.end, played.end.starter)
    teams.update_fatigue(state, played)
    return played


def train_major_league(
    schedule: pd.DataFrame, box_scores: BoxScores, constants: Constants, previous: ForecastState | None
) -> ForecastState:
    """Return the state that follows `previous` after the games of `schedule`."""
    state = create_state(schedule, previous)
    played = record_played_games(state)
    teams.update_from_scores(state, played, constants)
    players.update_from_box_scores(state, played, box_scores, constants)
    rosters.update_usage(state, played, box_scores)
    elo.update_major_league_ratings(state, "elo", played, constants.elo_step, constants.elo_offseason_decay)
    elo.update_baseline_ratings(state, played, constants)
    return state


def _train_custom_league(games: pd.DataFrame) -> ForecastState:
    state = create_state(games)
    played = record_played_games(state)
    pooling.update_effects(state, played)
    elo.update_adaptive_ratings(state, played)
    return state


def _load_amended_schedule(season: SeasonKey) -> pd.DataFrame:
    schedule = loading.load_schedule(season.year)
    if season.amendments is not None:
        amendments = resolve_starter_ids(season.amendments, get_starter_names(schedule))
        schedule = pd.concat([schedule[~schedule.game_id.isin(amendments.game_id)], amendments])
    return schedule.reset_index(drop=True)


@cached
def compute_state(league: League) -> ForecastState:
    """Return the state after every result of `league`. It can be queried as of any date of the last season."""
    if isinstance(league, pd.DataFrame):
        return _train_custom_league(league)
    history, season = league[:-1], league[-1]
    if season.rosters is not None:
        # Rosters affect only queries, so every roster shares one trained state.
        return replace(compute_state((*history, replace(season, rosters=None))), rosters=season.rosters)
    # Filling the cache in order reports progress, and bounds the depth of the recursion.
    for count in progress.track_progress(range(1, len(league)), "Learning from earlier seasons"):
        _ensure_state_cached(history[:count])
    previous = compute_state(history) if history else None
    box_scores = loading.load_box_scores(season.year)
    return train_major_league(_load_amended_schedule(season), box_scores, load_tuned_constants(), previous)


@cached
def _ensure_state_cached(seasons: tuple[SeasonKey, ...]) -> None:
    """Compute the state of `seasons` once. A later call does not deserialize it."""
    compute_state(seasons)


def build_model_table(state: ForecastState, games: pd.DataFrame, use_orders: bool) -> pd.DataFrame:
    """Return the features of `games`, with each side's `runs`, `exposure` and `elo_probability`."""
    end = state.build_sides(games, "completed")
    return compute_features(state, games, use_orders).assign(
        runs=end.runs.where(np.tile(games.forfeit.isna(), 2)),
        exposure=_compute_exposure(state, games),
        completed_day_index=end.game_day_index,
        elo_probability=elo.compute_baseline_probabilities(state, state.build_sides(games)),
    )


@cached
def build_schedule_table(league: League, use_orders: bool) -> pd.DataFrame:
    """Return `build_model_table` for the schedule of `league`."""
    state = compute_state(league)
    return build_model_table(state, state.schedule, use_orders)


@cached
def _fit_history_weights(seasons: tuple[SeasonKey, ...], evidence: str) -> Weights:
    use_orders = evidence == "lineups"
    tables = [build_schedule_table(seasons[: index + 1], use_orders) for index in range(len(seasons))]
    # The first season has no history, so it is dropped once there are two others.
    if len(tables) > 2:
        tables = tables[1:]
    home_sides = [table[: len(table) // 2] for table in tables]
    away_sides = [table[len(table) // 2 :] for table in tables]
    return fit_major_league_weights(pd.concat([*home_sides, *away_sides]).dropna(subset="runs"), evidence)


def get_season_weights(seasons: tuple[SeasonKey, ...], evidence: str) -> Weights:
    """Return the weights for the last of `seasons`, which are fitted to the others."""
    if len(seasons) == 1:
        return fit_major_league_weights(build_schedule_table(seasons, use_orders=False)[:0], evidence)
    return _fit_history_weights(seasons[:-1], evidence)


def list_weights(league: League, evidence: str, game_day_indices: np.ndarray) -> list[tuple[Weights, np.ndarray]]:
    """Return each set of weights that applies to `game_day_indices`, with the mask of those that it applies to."""
    if not isinstance(league, pd.DataFrame):
        return [(get_season_weights(league, evidence), np.full(len(game_day_indices), True))]
    sides = build_schedule_table(league, use_orders=False).dropna(subset="runs")
    # The first day's features have no estimate of the league's level.
    sides = sides[sides.game_day_index > 0]
    refit_days = REFIT_DAYS[np.searchsorted(REFIT_DAYS, game_day_indices, "right") - 1]
    return [
        (fit_pooled_weights(sides[sides.completed_day_index < refit_day]), refit_days == refit_day)
        for refit_day in np.unique(refit_days)
    ]


def list_rating_weights(league: League, state: ForecastState, dates: pd.Series) -> list[tuple[Weights, np.ndarray]]:
    """Return `list_weights` for `dates`, without the terms that need a posted batting order."""
    return list_weights(league, "batters", decay.compute_time_columns(dates, state.game_days)["game_day_index"])
