"""The forecast as of one date: a snapshot of its state, with ratings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.forecast import decay, ratings, terms
from analysis.forecast.features import compute_features
from analysis.forecast.state import ForecastState, resolve_starter_ids
from analysis.forecast.weights import Weights
from analysis.games.filters import mask_results_as_of, select_scored
from analysis.games.leagues import is_major_league
from analysis.games.schema import validate_games
from analysis.games.sides import list_teams
from analysis.models.design import build_run_table, get_park_indices, get_team_indices, label_groups


@dataclass(frozen=True)
class ForecastFit:
    """The result of `fit_forecast`. Ratings are in runs per game better than average.

    Attributes:
        as_of: The date. Only games completed before it are used.
        evidence: "batters" for the major leagues, or "starters" for a custom league.
        teams: `team`; `offence`, `rotation`, `bullpen`, `defence` and `other`, which sum to `total`; `players`, the
            part of `total` that comes from players' terms; and `strength`, the log odds against an average team.
        pitchers: `pitcher`, `team`, `rating`, recent `starts`, `last_start` and `id`. The team is the one whose
            current roster lists him, or else the one that he last started for.
        batters: `batter`, `team`, `rating`, recent `games` and `id`.
        weights: The GLM: the weights of its `terms`, its negative binomial `shape`, and `last_bat` in log odds.
        groups: By team, the label of its connected component in the graph of games.
        missing_lines: The seasons whose box scores are missing or out of date.
        major_league: Whether the games are from the major leagues.
        hosted: Whether any game has a home team.
        state: The snapshot from which features are computed.
    """

    as_of: pd.Timestamp
    evidence: str
    teams: pd.DataFrame
    pitchers: pd.DataFrame
    batters: pd.DataFrame
    weights: Weights
    groups: pd.Series
    missing_lines: tuple[int, ...]
    major_league: bool
    hosted: bool
    state: ForecastState

    def __repr__(self) -> str:
        starter_count = (self.pitchers.starts > 0).sum()
        counts = f"{len(self.teams)} teams, {starter_count} starters, {len(self.batters)} batters"
        lines = [f"The forecast on the morning of {self.as_of:%Y-%m-%d}: {counts}"]
        if self.missing_lines:
            lines.append(f"Player lines are missing for {', '.join(map(str, self.missing_lines))}.")
        top_teams = self.teams[["team", "offence", "rotation", "bullpen", "defence", "total"]].head()
        return "\n".join([*lines, "Runs a game better than average:", top_teams.round(2).to_string(index=False)])

    def _compute_features(self, games: pd.DataFrame) -> pd.DataFrame:
        games = resolve_starter_ids(games, self.pitchers.set_index("id").pitcher)
        # These raise InputError for an unknown team or park.
        get_team_indices(self.teams.team, games)
        get_park_indices(pd.Index(self.state.schedule.park.dropna().unique()), games, pd.Series())
        season = self.state.schedule.season.max()
        sides = compute_features(self.state, games.assign(date=self.as_of, season=season))
        return sides.assign(fatigue=sides.fatigue * np.tile(games.date == self.as_of, 2))

    def features(self, games: pd.DataFrame) -> pd.DataFrame:
        """Return the terms of each side of `games` as of `as_of`: home sides first, then away sides."""
        return self._compute_features(validate_games(games))

    def expected_runs(self, games: pd.DataFrame) -> pd.DataFrame:
        """Return `home_runs` and `away_runs` in a full game, with each team's expected lineup.

        A side without a starter has its rotation's mean. Both teams are rested unless the game's `date` is `as_of`.
        """
        games = validate_games(games)
        return build_run_table(games, self.weights.predict_runs(self._compute_features(games)))

    def win_probability(self, games: pd.DataFrame) -> np.ndarray:
        """Return the home team's win probability in each of `games`, given no tie."""
        return self.weights.predict_win_probability(self.features(games))


def _summarize_appearances(state: ForecastState, codes: pd.Series, season: int, day: int) -> dict[str, pd.DataFrame]:
    """Return by role and id a player's `team`, the `day` of his last appearance, and his count of recent `games`."""
    appearances = state.appearances
    first_recent_season = appearances.season.max()
    # The previous season counts as recent until every team has played in the new one.
    all_teams_played = codes.index.isin(appearances.team[appearances.season == season]).all()
    if first_recent_season == season and not all_teams_played:
        first_recent_season -= 1
    appearances = appearances.assign(
        team=appearances.team.map(codes).fillna(appearances.team),
        games=appearances.games.where(appearances.season >= first_recent_season, 0),
    )
    aggregations = {"team": "last", "day": "last", "games": "sum"}
    if state.rosters is not None and day >= state.rosters.first_day:
        current_teams = state.rosters.players.groupby("player").team.last()
        appearances["team"] = appearances.id.map(current_teams).astype("str").fillna(appearances.team)
    return {
        role: appearances[appearances.role == role].groupby("id").agg(aggregations)
        for role in ("starter", "reliever", "batter")
    }


def _sort_by_rating(players: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return players.reset_index()[columns].sort_values("rating", ascending=False, ignore_index=True)


def build_fit(state: ForecastState, weights: Weights, as_of_date: pd.Timestamp, season: int) -> ForecastFit:
    """Return the ForecastFit of the teams of `season`, from the entries of `state` before `as_of_date`."""
    dates = pd.Series([as_of_date])
    day = decay.to_day_numbers(dates)[0]
    state = state.take_snapshot(day)
    schedule = state.schedule
    codes = ratings.get_season_teams(state, season)
    appearances = _summarize_appearances(state, codes, season, day)

    # Relievers are included, since a first start is forecast from relief appearances.
    pitchers = appearances["starter"].combine_first(appearances["reliever"][["team"]])
    pitchers = pitchers.assign(
        pitcher=state.get_pitcher_names(),
        rating=ratings.rate_starters(state, weights, pitchers.index, as_of_date, season),
        starts=pitchers.games.fillna(0).astype(int),
        last_start=pd.to_datetime(pitchers.day, unit="D"),
    )
    batters = appearances["batter"].query("games > 0")
    batters = batters.assign(
        batter=state.people.name.reindex(batters.index).fillna(batters.index.to_series()),
        rating=ratings.rate_batters(state, weights, batters.index, as_of_date, season),
    )

    connecting_games = schedule if state.has_box_scores else select_scored(mask_results_as_of(schedule, as_of_date))
    all_teams = list_teams(schedule)
    return ForecastFit(
        as_of=as_of_date,
        evidence="batters" if state.has_box_scores else "starters",
        teams=ratings.rate_teams(state, weights, dates, season).drop(columns=["date", "season"]),
        pitchers=_sort_by_rating(pitchers, ["pitcher", "team", "rating", "starts", "last_start", "id"]),
        batters=_sort_by_rating(batters, ["batter", "team", "rating", "games", "id"]),
        weights=weights,
        groups=pd.Series(label_groups(all_teams, connecting_games), all_teams, name="group")[codes.array],
        missing_lines=state.missing_lines,
        major_league=is_major_league(schedule),
        hosted=not schedule.neutral[schedule.season == season].all(),
        state=state,
    )


def forecast_terms(fit: ForecastFit) -> pd.DataFrame:
    """Return the description and the effect size of each term of `fit`.

    Args:
        fit: The result of `fit_forecast`.

    Returns:
        A row per term that varies in the league: `term`, `meaning`, its level of `evidence`, its `weight` on log
        runs, and the `runs` per game that the batting side gains from an increase of one standard deviation.

    Example:
        >>> terms = an.forecast_terms(an.fit_forecast("1998-07-01")).set_index("term")
        >>> bool(terms.weight["strikeouts"] < 0 < terms.weight["hitting"])
        True
    """
    if not isinstance(fit, ForecastFit):
        raise InputError(f"fit must be the result of fit_forecast, got a {type(fit).__name__}.")
    weights = fit.weights
    team = fit.teams.team[0]
    mean_runs = np.exp(fit.features(pd.DataFrame({"home": [team], "away": [team]})).level[0])
    rows = pd.DataFrame(terms.TERMS.values(), pd.Index(terms.TERMS, name="term"))
    rows = rows[["description", "evidence"]].rename(columns={"description": "meaning"})
    rows = rows.assign(weight=weights.terms, runs=mean_runs * weights.terms * weights.term_sds)
    return rows[weights.term_sds.reindex(rows.index) > 0].reset_index()
