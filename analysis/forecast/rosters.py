"""A club's expected lineup and rotation, from its roster and its recent use of players.

The roster is either supplied or inferred from earlier games: the players whose last appearance was for the club.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.forecast import players
from analysis.forecast.decay import TIME_COLUMNS, DecayConfig
from analysis.forecast.state import USAGE_WINDOW, ForecastState, PlayedSides
from analysis.games.sides import get_opposite
from analysis.mlb.box_scores import BoxScores

# Half-lives of a player's proportion of starts, in his team's games.
SHORT_HALF_LIFE = 2
LONG_HALF_LIFE = 15
# Playing time is the decayed count of a player's starts for any team.
PLAYING_TIME_DECAY = DecayConfig(half_life=120)
# By role: how many players, in order of playing time, share the starts that recent use does not account for.
DEPTH = {"batter": 13, "starter": 6}
# A batter who has missed this many games in a row is assumed not to start, unless a supplied roster lists him.
MAX_GAMES_ABSENT = 6
# Regulars bat higher in the order, so a batter's weight is multiplied by this power of his playing time.
PLAYING_TIME_EXPONENT = 0.25
PITCHER_POSITION = "P"
TWO_WAY_POSITION = "TWP"
# The logistic regression for whether a batter starts, by `tuning.fit_start_model` on 2011-2015.
START_COEFFICIENTS = {
    "intercept": -2.14,
    "short_start_rate": 2.56,
    "long_start_rate": 1.49,
    "platoon_difference": 5.64,
    "log_games_absent": -0.68,
    "log_playing_time": 0.12,
}


def _list_batter_usage(
    state: ForecastState, played: PlayedSides, batting: pd.DataFrame, pitching: pd.DataFrame
) -> pd.DataFrame:
    """Return the posted batters, and those who batted in a game without pitching in it."""
    starts = players.list_posted_batters(state, played.start)[["player"]].reset_index(names="side")
    pitchers = pd.MultiIndex.from_frame(pitching[["side", "player"]])
    appearances = batting[["side", "player"]]
    appearances = appearances[~pd.MultiIndex.from_frame(appearances).isin(pitchers)]
    return pd.concat([starts.assign(started=True), appearances.assign(started=False)])


def update_usage(state: ForecastState, played: PlayedSides, box_scores: BoxScores) -> None:
    """Record who started and who appeared in the games of `played`."""
    batting = players.join_sides(box_scores.batting, played.end)
    pitching = players.join_sides(box_scores.pitching, played.end)
    starts = played.end.starter.dropna().to_frame("player").reset_index(names="side").assign(started=True)
    relief = pitching.loc[~pitching.started, ["side", "player"]].assign(started=False)
    usage = {"batter": _list_batter_usage(state, played, batting, pitching), "starter": pd.concat([starts, relief])}
    sides = add_opposing_hands(state, played.end)[["team", "game_id", "opposing_hand", *TIME_COLUMNS]]
    for role, rows in usage.items():
        rows = rows.drop_duplicates(["side", "player"]).join(sides, on="side").drop(columns="side")
        rows = rows.astype({"player": "str"}).reset_index(drop=True)
        no_weights = np.zeros(len(rows))
        state.update_sums(f"{role}_playing_time", rows, "player", rows[["started"]], no_weights, PLAYING_TIME_DECAY)
        rows = pd.concat([state.usage.get(role), rows]).sort_values(["day", "game_id"], ignore_index=True)
        state.usage[role] = rows.assign(next_day=rows.groupby("player").day.shift(-1).fillna(np.inf))


def _summarize_team_usage(usage: pd.DataFrame, sides: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `list_candidates` for `sides` of one team, whose appearances in date order are `usage`."""
    game_index, _ = pd.factorize(usage.game_id.fillna("") + usage.day.astype(str))
    player_index, player_ids = pd.factorize(usage.player)
    first_rows = np.unique(game_index, return_index=True)[1]
    games = {name: usage[name].to_numpy()[first_rows] for name in [*TIME_COLUMNS, "opposing_hand"]}
    queries = {name: sides[name].to_numpy()[:, None] for name in games}

    # By game and player.
    appeared, started, next_day = np.zeros((3, len(first_rows), len(player_ids)))
    appeared[game_index, player_index] = 1
    started[game_index, player_index] = usage.started
    next_day[game_index, player_index] = usage.next_day
    last_appearance = np.maximum.accumulate(np.where(appeared, np.arange(len(first_rows))[:, None], -1))

    # By side and game.
    previous_game = np.searchsorted(games["day"], queries["day"]) - 1
    games_ago = previous_game - np.arange(len(first_rows))
    in_window = (games_ago >= 0) & (games["game_day_index"] >= queries["game_day_index"] - USAGE_WINDOW)
    in_season = in_window & (games["offseason_count"] == queries["offseason_count"])
    short_weights = in_season * np.exp2(-np.abs(games_ago) / SHORT_HALF_LIFE)
    long_weights = in_season * np.exp2(-np.abs(games_ago) / LONG_HALF_LIFE)
    same_hand = (games["opposing_hand"] == queries["opposing_hand"]) & (queries["opposing_hand"] != 0)

    # By side and player.
    def average(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return weights @ values / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)

    long_start_rate = average(started, long_weights)
    # The start rate against this hand minus the overall rate, shrunk to 0 by one game.
    hand_weights = long_weights * same_hand
    hand_games = hand_weights.sum(axis=1, keepdims=True)
    last_game = last_appearance[previous_game.ravel()]
    columns = {
        "short_start_rate": average(started, short_weights),
        "long_start_rate": long_start_rate,
        "platoon_difference": (hand_weights @ started - hand_games * long_start_rate) / (hand_games + 1),
        "log_games_absent": np.log1p(np.maximum(previous_game - last_game, 0)),
        "is_active": previous_game - last_game < MAX_GAMES_ABSENT,
        "has_appeared": np.take_along_axis(in_season, last_game, axis=1),
        # Unlike a rate, this sums to less than 1 early in a season.
        "start_share": long_weights @ started * (1 - np.exp2(-1 / LONG_HALF_LIFE)),
    }
    has_moved = np.take_along_axis(next_day, last_game, axis=0) < queries["day"]
    is_candidate = (last_game >= 0) & np.take_along_axis(in_window, last_game, axis=1) & ~has_moved
    side_rows, player_columns = np.nonzero(is_candidate)
    candidates = {name: values[is_candidate] for name, values in columns.items()}
    return pd.DataFrame(candidates | {"side": sides.index[side_rows], "player": player_ids[player_columns]})


def _apply_rosters(state: ForecastState, candidates: pd.DataFrame, sides: pd.DataFrame, role: str) -> pd.DataFrame:
    """Return `candidates` with the players of `state.rosters` for the sides that those rosters apply to."""
    candidates = candidates.assign(is_listed=False)
    if state.rosters is None:
        return candidates
    rosters = state.rosters.players
    is_pitcher = rosters.position == PITCHER_POSITION
    rosters = rosters[~is_pitcher if role == "batter" else is_pitcher | (rosters.position == TWO_WAY_POSITION)]
    rosters = rosters.assign(team=state.get_team_keys(rosters.team))[["team", "player"]].drop_duplicates()
    listed = sides.loc[sides.day >= state.rosters.first_day, ["team"]].reset_index(names="side").merge(rosters)
    listed = listed[["side", "player"]].merge(candidates, how="left")
    listed = listed.assign(has_appeared=listed.has_appeared.eq(True), is_active=True, is_listed=True)
    listed = listed.fillna({"start_share": 0})
    return pd.concat([candidates[~candidates.side.isin(listed.side)], listed], ignore_index=True)


def list_candidates(state: ForecastState, sides: pd.DataFrame, role: str) -> pd.DataFrame:
    """Return a row per side and rostered `player` of `role`, with his use before that side's day.

    `sides` has `opposing_hand`. The result is indexed by side, and has the predictors of START_COEFFICIENTS.
    """
    usage = state.usage[role]
    usage_rows = usage.groupby("team").indices
    tables = []
    for (team, _), team_sides in sides.groupby(["team", "offseason_count"]):
        team_usage = usage.iloc[usage_rows.get(team, [])]
        first_index = team_sides.game_day_index.min() - USAGE_WINDOW
        team_usage = team_usage[(team_usage.game_day_index >= first_index) & (team_usage.day < team_sides.day.max())]
        if len(team_usage):
            tables.append(_summarize_team_usage(team_usage, team_sides))
    if not tables:
        dtypes: dict[str, type] = dict.fromkeys([*START_COEFFICIENTS, "start_share"], float)
        dtypes |= {"side": int, "player": str, "has_appeared": bool, "is_active": bool}
        tables = [pd.DataFrame(columns=list(dtypes)).astype(dtypes)]
    candidates = _apply_rosters(state, pd.concat(tables, ignore_index=True), sides, role)
    candidates = candidates.join(sides[TIME_COLUMNS], on="side")
    # One start is added, so that a player with none has a weight.
    playing_time = 1 + state.get_means(f"{role}_playing_time", candidates).started
    candidates = candidates.assign(intercept=1.0, playing_time=playing_time, log_playing_time=np.log(playing_time))
    return candidates.set_index("side")


def add_opposing_hands(state: ForecastState, sides: pd.DataFrame) -> pd.DataFrame:
    """Return `sides` with the handedness of the opposing starter as `opposing_hand`."""
    return sides.assign(opposing_hand=get_opposite(players.get_handedness(state, sides.starter, "throws")))


def _fill_vacancies(candidates: pd.DataFrame, shares: pd.Series, slot_count: int, depth: int) -> pd.Series:
    """Return `shares` of a side's `slot_count` starts, plus the unassigned starts in proportion to playing time."""
    vacancies = (slot_count - shares.groupby(level=0).transform("sum")).clip(lower=0)
    is_in_depth = candidates.playing_time.groupby(level=0).rank(method="min", ascending=False) <= depth
    priority = is_in_depth * candidates.playing_time * (1 - shares)
    return shares + vacancies * priority / priority.groupby(level=0).transform("sum")


def compute_expected_lineup_terms(state: ForecastState, sides: pd.DataFrame) -> pd.DataFrame:
    """Return the mean batting terms of each side's roster, weighted by each batter's probability of starting."""
    batters = list_candidates(state, add_opposing_hands(state, sides), "batter")
    log_odds = batters[list(START_COEFFICIENTS)] @ np.array(list(START_COEFFICIENTS.values()))
    probabilities = expit(log_odds).where(batters.has_appeared & batters.is_active, 0)
    filled = _fill_vacancies(batters, probabilities, players.LINEUP_SIZE, DEPTH["batter"])
    # During a season, an inferred roster also holds injured and released players, who must not fill vacancies.
    is_inferred_in_season = ~batters.is_listed & (probabilities.groupby(level=0).transform("sum") > 0)
    weights = probabilities.where(is_inferred_in_season, filled) * batters.playing_time**PLAYING_TIME_EXPONENT
    batters, weights = batters[weights > 0], weights[weights > 0]
    terms = players.compute_batter_terms(state, batters.reset_index(drop=True)).set_axis(batters.index)
    return players.average_by_side(terms, weights, sides).fillna(0)


def compute_expected_starter_terms(state: ForecastState, sides: pd.DataFrame) -> pd.DataFrame:
    """Return the terms of each side's starter or, if it has none, the mean of its rotation by share of starts."""
    pitchers = list_candidates(state, sides[sides.starter.isna()].assign(opposing_hand=0), "starter")
    weights = _fill_vacancies(pitchers, pitchers.start_share, 1, DEPTH["starter"])
    rows = pitchers.assign(starter=pitchers.player).reset_index(drop=True)
    terms = players.compute_starter_terms(state, rows).set_axis(pitchers.index)
    rotations = players.average_by_side(terms, weights, sides).fillna(0)
    return players.compute_starter_terms(state, sides).where(sides.starter.notna(), rotations, axis=0)
