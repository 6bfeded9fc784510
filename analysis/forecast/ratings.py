"""Ratings of teams and players: the value of their terms in hypothetical games against an average opponent."""

import numpy as np
import pandas as pd

from analysis.forecast import players, terms
from analysis.forecast.features import compute_features
from analysis.forecast.state import ForecastState
from analysis.forecast.weights import Weights
from analysis.games.schema import normalize_games
from analysis.games.sides import get_opposite, list_teams

# A key that is in no sums, so that its terms have their prior values.
PLACEHOLDER_TEAM = "\0"
# The slope of major-league starters' results on their raw ratings, by `tuning.estimate_rating_slopes` on 1998-2015.
# Batters need no shrinkage.
STARTER_RATING_SLOPE = 0.84


def _build_hypothetical_games(teams: object, dates: object, **columns: object) -> pd.DataFrame:
    """Return neutral-site games of `teams` against PLACEHOLDER_TEAM."""
    games = pd.DataFrame({"home": teams, "away": PLACEHOLDER_TEAM, "date": dates, "neutral": True, **columns})
    return normalize_games(games)


def _sum_terms(features: pd.DataFrame, weights: Weights, names: list[str]) -> pd.Series:
    """Return the contribution of the terms `names` to log runs."""
    available = [name for name in names if name in features and name in weights.terms]
    return features[available] @ weights.terms[available]


def get_season_teams(state: ForecastState, season: int) -> pd.Series:
    """Return the code of each team in `season`, indexed by its key in the sums."""
    codes = list_teams(state.schedule[state.schedule.season == season]).to_series()
    return codes.groupby(state.get_team_keys(codes)).last()


def rate_teams(state: ForecastState, weights: Weights, dates: pd.Series, season: int) -> pd.DataFrame:
    """Return each team's ratings on each of `dates`, relative to that date's mean, rested and at a neutral site."""
    rows = get_season_teams(state, season).to_frame("team").merge(dates.rename("date"), how="cross")
    games = _build_hypothetical_games(rows.team, rows.date, season=season)
    sides = compute_features(state, games).assign(fatigue=0.0)
    if state.has_box_scores:
        # The placeholder has no handedness, so the league's mean stands in. Half of the rows are placeholders.
        mean = 2 * sides[["left_handed", "throws_left"]].groupby(np.tile(rows.date, 2)).transform("mean")
        sides["platoon"] = -(sides.left_handed * mean.throws_left + mean.left_handed * sides.throws_left)
    differences = (sides - get_opposite(sides))[: len(rows)]
    differences -= differences.groupby(rows.date).transform("mean")

    log_ratings = pd.DataFrame(
        {name: _sum_terms(differences, weights, terms.list_component_terms(name)) for name in terms.COMPONENTS}
    )
    total = log_ratings.sum(axis=1)
    from_scores = _sum_terms(differences, weights, list(terms.get_priors("scores")))
    log_ratings = log_ratings.assign(total=total, players=total - from_scores)
    ratings = rows[["team"]].join(log_ratings.mul(np.exp(sides.level[: len(rows)]), axis=0))
    ratings = ratings.assign(strength=total * weights.logit_per_log_run, date=rows.date, season=season)
    return ratings.sort_values(["date", "total"], ascending=[True, False], ignore_index=True)


def rate_starters(
    state: ForecastState, weights: Weights, ids: pd.Index, as_of_date: pd.Timestamp, season: int
) -> np.ndarray:
    """Return the runs that each pitcher of `ids` saves per start, relative to the mean of the teams' rotations."""
    teams = list(get_season_teams(state, season))
    games = _build_hypothetical_games(
        [PLACEHOLDER_TEAM] * len(ids) + teams, as_of_date, home_starter=[*ids, *[None] * len(teams)], season=season
    )
    opponents = compute_features(state, games)[len(games) :]
    log_runs = _sum_terms(opponents, weights, terms.list_component_terms("rotation")).to_numpy()
    pitchers, rotations = np.split(log_runs, [len(ids)])
    runs_saved = np.exp(opponents.level.iloc[0]) * (1 - np.exp(pitchers - rotations.mean()))
    return runs_saved * STARTER_RATING_SLOPE if state.has_box_scores else runs_saved


def rate_batters(
    state: ForecastState, weights: Weights, ids: pd.Index, as_of_date: pd.Timestamp, season: int
) -> np.ndarray:
    """Return the runs that each batter of `ids` adds per game in one slot, relative to the mean of the lineups."""
    if ids.empty:
        return np.zeros(0)
    games = _build_hypothetical_games(list(get_season_teams(state, season)), as_of_date, season=season)
    lineups = compute_features(state, games)[: len(games)]
    rows = state.build_sides(games)[:1].merge(pd.Series(ids, name="player"), how="cross")
    batters = players.compute_batter_terms(state, rows)
    names = list(batters)
    log_runs = _sum_terms(batters, weights, names) - _sum_terms(lineups, weights, names).mean()
    return np.exp(lineups.level.iloc[0]) * log_runs.to_numpy() / players.LINEUP_SIZE
