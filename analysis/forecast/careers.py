"""The forecast's player ratings, compared with those players' results."""

import numpy as np
import pandas as pd

from analysis import progress
from analysis.cache import cached
from analysis.forecast import history, players, ratings
from analysis.forecast.leagues import SeasonKey, build_major_leagues
from analysis.forecast.teams import BASELINE_PLATE_APPEARANCES
from analysis.games.dates import Seasons, get_day_after_last_result, parse_seasons
from analysis.games.filters import select_scored
from analysis.mlb import loading
from analysis.mlb.box_scores import EVENTS


def _aggregate_by_player(lines: pd.DataFrame, run_values: pd.Series, exposure: pd.Series | int) -> pd.DataFrame:
    """Return by id a player's last `team`, his `games`, and `actual`: his `run_values` per unit of `exposure`."""
    groups = lines.assign(run_value=run_values, exposure=exposure).groupby(lines.player.rename("id"))
    actual = groups.run_value.sum() / groups.exposure.sum()
    return pd.DataFrame({"team": groups.team.last(), "games": groups.size(), "actual": actual})


def _summarize_starters(starts: pd.DataFrame) -> pd.DataFrame:
    """Return runs saved per start, relative to the season's mean starter in the same parks and number of outs."""
    adjusted_outs = starts.outs * np.exp(starts.park)
    expected_runs = adjusted_outs * starts.runs.sum() / adjusted_outs.sum()
    return _aggregate_by_player(starts, expected_runs - starts.runs, 1)


def _summarize_batters(lines: pd.DataFrame) -> pd.DataFrame:
    """Return runs added per game in one lineup slot, by park-adjusted linear weights."""
    plate_appearances = lines.plate_appearances
    park_runs = plate_appearances * lines.park / players.RUN_RATE_SCALE
    run_values = lines[EVENTS] @ players.RUN_VALUES + lines.steals * players.STEAL_VALUE - park_runs
    expected = plate_appearances * run_values.sum() / plate_appearances.sum()
    exposure = plate_appearances * players.LINEUP_SIZE / BASELINE_PLATE_APPEARANCES
    return _aggregate_by_player(lines, run_values - expected, exposure)


@cached
def _compute_player_season(league: tuple[SeasonKey, ...], season: int) -> pd.DataFrame:
    state = history.compute_state(league)
    box_scores = loading.load_box_scores(season)
    weights = history.get_season_weights(league, "batters")
    park_effects = history.build_schedule_table(league, use_orders=False).park[: len(state.schedule)]
    regular = state.schedule.assign(park=park_effects).query("stage == 'regular'")
    parks = select_scored(regular)[["game_id", "park"]]

    starts = parks.merge(box_scores.pitching[box_scores.pitching.started])
    batting = parks.merge(box_scores.batting[box_scores.batting.plate_appearances > 0])
    # Pitchers' plate appearances are excluded from the batters and from their mean.
    games_pitched = batting.player.map(box_scores.pitching.player.value_counts()).fillna(0)
    batting = batting[batting.player.map(batting.player.value_counts()) > 2 * games_pitched]

    starters = _summarize_starters(starts).assign(role="starter")
    batters = _summarize_batters(batting).assign(role="batter")
    dates = {"rating": state.schedule.date.min(), "final_rating": get_day_after_last_result(regular)}
    for column, as_of_date in dates.items():
        starters[column] = ratings.rate_starters(state, weights, starters.index, as_of_date, season)
        batters[column] = ratings.rate_batters(state, weights, batters.index, as_of_date, season)
    rows = pd.concat([starters, batters]).reset_index()
    rows = rows.assign(season=season, player=rows.id.map(state.people.name).fillna(rows.id))
    return rows[["id", "player", "season", "role", "team", "games", "rating", "final_rating", "actual"]]


def player_seasons(seasons: Seasons) -> pd.DataFrame:
    """Return each batter's and starter's ratings and results in the regular seasons of `seasons`.

    Args:
        seasons: One major-league season or several.

    Returns:
        A row per `player`, `season` and `role` ("batter" or "starter"), with his `id`, last `team` and `games`; his
        `rating` on opening day and `final_rating` after the last game; and `actual`. All three are park-adjusted runs
        per game better than average: saved in a start, or added in one of the nine lineup slots.

    Example:
        >>> starters = an.player_seasons(1998).query("role == 'starter' and games >= 25")
        >>> "Greg Maddux" in starters.nlargest(5, "rating").player.tolist()
        True
    """
    leagues = build_major_leagues(parse_seasons(seasons))
    years = progress.track_progress(leagues, "Rating players")
    return pd.concat([_compute_player_season(leagues[year], year) for year in years], ignore_index=True)
