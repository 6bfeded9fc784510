"""The public calls: forecasts of games, their features, and ratings as of a date."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis import progress
from analysis.cache import cached
from analysis.errors import validate_choice
from analysis.forecast import history, ratings, terms
from analysis.forecast.fit import ForecastFit, build_fit
from analysis.forecast.leagues import League, build_custom_league, build_major_leagues, require_dates
from analysis.forecast.seasons import find_custom_season, find_major_league_season, get_default_date
from analysis.forecast.state import resolve_starter_ids
from analysis.games import clubs
from analysis.games.dates import Day, Seasons, get_day_after_last_result, parse_date, parse_dates, parse_seasons
from analysis.games.filters import select_played
from analysis.games.leagues import is_major_league
from analysis.games.schema import validate_games
from analysis.games.side_table import build_side_table
from analysis.games.sides import list_teams
from analysis.mlb import loading
from analysis.models.design import get_team_indices

FORECAST_COLUMNS = ["home_runs", "away_runs", "win_probability", "elo_probability"]

# A league, and the games to forecast in it. None stands for its whole schedule.
type Query = tuple[League, pd.DataFrame | None]


def _list_season_queries(seasons: Seasons) -> Iterable[Query]:
    queries = [(league, None) for league in build_major_leagues(parse_seasons(seasons)).values()]
    return progress.track_progress(queries, "Forecasting")


def _list_table_queries(games: pd.DataFrame, evidence: str) -> Iterable[Query]:
    games = require_dates(games)
    has_club_codes = list_teams(games).isin([*clubs.CLUBS, *clubs.FORMER]).all()
    if is_major_league(games) or (has_club_codes and select_played(games).empty):
        leagues = build_major_leagues(sorted(set(games.season)), games)
        queries = [(leagues[year], season_games) for year, season_games in games.groupby("season")]
        return progress.track_progress(queries, "Forecasting")
    if evidence == "scores":
        no_starters = pd.Series(index=games.index, dtype="str")
        games = games.assign(home_starter=no_starters, away_starter=no_starters)
    return [(build_custom_league(games), None)]


def _run_query(league: League, games: pd.DataFrame | None, evidence: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the games of a Query, and their model table."""
    use_orders = evidence == "lineups" and not isinstance(league, pd.DataFrame)
    state = history.compute_state(league)
    if games is None:
        return state.schedule, history.build_schedule_table(league, use_orders)
    # Raises InputError for an unknown team.
    get_team_indices(list_teams(state.schedule), games)
    resolved_games = resolve_starter_ids(games, state.get_pitcher_names())
    return games, history.build_model_table(state, resolved_games, use_orders)


@cached
def _compute_forecasts(league: League, games: pd.DataFrame | None, evidence: str, rested: bool) -> pd.DataFrame:
    games, sides = _run_query(league, games, evidence)
    if rested:
        sides["fatigue"] = 0.0
    runs = np.empty(len(sides))
    probabilities = np.empty(len(games))
    for weights, mask in history.list_weights(league, evidence, sides.game_day_index.to_numpy()):
        runs[mask] = weights.predict_runs(sides[mask])
        probabilities[mask[: len(games)]] = weights.predict_win_probability(sides[mask])
    home_runs, away_runs = np.split(runs, 2)
    return games.assign(
        home_runs=home_runs,
        away_runs=away_runs,
        win_probability=probabilities,
        elo_probability=sides.elo_probability.to_numpy()[: len(games)],
    )


@cached
def _compute_feature_table(league: League, games: pd.DataFrame | None, evidence: str) -> pd.DataFrame:
    games, sides = _run_query(league, games, evidence)
    labels = build_side_table(games)[["game_id", "season", "date", "side", "team", "opponent"]]
    term_names = [name for name in terms.get_priors(evidence) if name in sides]
    values = sides[["runs", "exposure", "level", *term_names]].rename(columns={"exposure": "share"})
    return labels.join(values).set_axis(np.tile(games.index, 2)).sort_index(kind="stable")


def forecast_games(seasons: Seasons | pd.DataFrame, evidence: str = "lineups", rested: bool = False) -> pd.DataFrame:
    """Return a forecast of each game, from the games completed before its date.

    Args:
        seasons: Major-league seasons, or a game table. Major-league rows, whether played, scheduled or hypothetical,
            are forecast from the whole history with its box scores. Any other table is forecast from its own rows.
        evidence: "scores", "starters", "pitchers", "batters" or "lineups". Each level includes those before it, and
            all but the last are available in the morning. A league that lacks a level is forecast without it.
        rested: Whether to treat both teams as rested, whatever they played on the previous day.

    Returns:
        The games, with the expected `home_runs` and `away_runs` in a full game, the home team's `win_probability`
        given no tie, and the Elo baseline's `elo_probability`. A game table keeps its index and row order.

    Example:
        >>> games = an.forecast_games(1998)
        >>> round(float(games.win_probability.mean()), 1)
        0.5
    """
    validate_choice("evidence", evidence, terms.EVIDENCE)
    validate_choice("rested", rested.item() if isinstance(rested, np.bool_) else rested, (False, True))
    if not isinstance(seasons, pd.DataFrame):
        tables = [_compute_forecasts(*query, evidence, rested) for query in _list_season_queries(seasons)]
        return pd.concat(tables, ignore_index=True)
    games = validate_games(seasons)
    tables = [_compute_forecasts(*query, evidence, rested) for query in _list_table_queries(games, evidence)]
    forecasts = pd.concat(tables).sort_index()
    return games.assign(**{name: forecasts[name].to_numpy() for name in FORECAST_COLUMNS})


def forecast_features(seasons: Seasons | pd.DataFrame, evidence: str = "lineups") -> pd.DataFrame:
    """Return the design matrix of the forecast's GLM, with a row per side of each game.

    Args:
        seasons: As for `forecast_games`.
        evidence: As for `forecast_games`.

    Returns:
        `game_id`, `season`, `date`, `side`, `team` and `opponent`; the team's `runs`, and the `share` of a full game
        that it batted; the offset `level`; and the terms, which `forecast_terms` describes. The log of the expected
        runs is `level` plus the weighted sum of the terms.

    Example:
        >>> an.forecast_features(1998).side.head(3).tolist()
        ['home', 'away', 'home']
    """
    validate_choice("evidence", evidence, terms.EVIDENCE)
    if not isinstance(seasons, pd.DataFrame):
        tables = [_compute_feature_table(*query, evidence) for query in _list_season_queries(seasons)]
        return pd.concat(tables, ignore_index=True)
    queries = _list_table_queries(validate_games(seasons), evidence)
    tables = [_compute_feature_table(*query, evidence) for query in queries]
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


@cached
def _compute_fit(league: League, season: int, as_of_date: pd.Timestamp) -> ForecastFit:
    state = history.compute_state(league)
    [(weights, _)] = history.list_rating_weights(league, state, pd.Series([as_of_date]))
    return build_fit(state, weights, as_of_date, season)


def fit_forecast(as_of: Day | None = None, games: pd.DataFrame | None = None) -> ForecastFit:
    """Return the forecast on the morning of `as_of`, which rates teams and players and predicts any matchup.

    Args:
        as_of: The date. The default is the day after the last result, or opening day before a season. It may be up
            to 14 days ahead, or up to opening day. From March 1 it belongs to the new season.
        games: A game table to learn from, by its scores and starters alone. The default is the major-league history.

    Returns:
        A ForecastFit. Its `teams`, `pitchers` and `batters` are rated in runs per game better than average, and its
        `expected_runs`, `win_probability` and `features` take a table of matchups.

    Example:
        >>> fit = an.fit_forecast("1998-07-01")
        >>> bool(fit.win_probability(pd.DataFrame({"home": ["NYY"], "away": ["FLA"]}))[0] > 0.6)
        True
    """
    as_of_date = None if as_of is None else parse_date(as_of, "as_of")
    if games is not None:
        league = build_custom_league(validate_games(games))
        as_of_date = as_of_date or get_day_after_last_result(league)
        return _compute_fit(league, find_custom_season(as_of_date, league), as_of_date)
    if as_of_date is None:
        season = loading.find_latest_season()
        as_of_date = get_default_date(loading.load_schedule(season))
    else:
        season = find_major_league_season(as_of_date)
    return _compute_fit(build_major_leagues([season])[season], season, as_of_date)


@cached
def compute_team_ratings(league: League, season: int, as_of_dates: list[pd.Timestamp]) -> pd.DataFrame:
    """Return the rows of `forecast_ratings` for the teams of `season` in `league`."""
    dates = pd.Series(as_of_dates)
    state = history.compute_state(league)
    return pd.concat(
        ratings.rate_teams(state, weights, dates[mask], season)
        for weights, mask in history.list_rating_weights(league, state, dates)
    )


def forecast_ratings(days: Day | Iterable[Day], games: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return the teams' ratings on the morning of each of `days`.

    Args:
        days: One date or several, of any seasons, such as `weekly` returns.
        games: As for `fit_forecast`.

    Returns:
        The columns of a fit's `teams`, with `date` and `season`, sorted by date and then by descending `total`.

    Example:
        >>> an.forecast_ratings(["1998-07-01", "1998-09-01"]).groupby("date").size().tolist()
        [30, 30]
    """
    dates = pd.Series(parse_dates(days))
    if games is None:
        seasons = dates.map(find_major_league_season)
        leagues = build_major_leagues(sorted(set(seasons)))
    else:
        league = build_custom_league(validate_games(games))
        seasons = dates.map(lambda as_of_date: find_custom_season(as_of_date, league))
        leagues = dict.fromkeys(sorted(set(seasons)), league)
    tables = [
        compute_team_ratings(leagues[season], season, list(dates[seasons == season]))
        for season in progress.track_progress(list(leagues), "Rating")
    ]
    return pd.concat(tables, ignore_index=True)


def weekly(schedule: pd.DataFrame, last: Day | None = None) -> list[pd.Timestamp]:
    """Return every seventh date from the opening day of `schedule`, followed by `last`.

    Args:
        schedule: One season's games.
        last: The final date. The default is the day after the last result.

    Returns:
        The dates in ascending order.

    Example:
        >>> [f"{day:%b %d}" for day in an.weekly(an.load_games(2016), last="2016-04-20")]
        ['Apr 03', 'Apr 10', 'Apr 17', 'Apr 20']
    """
    schedule = require_dates(validate_games(schedule))
    end = get_day_after_last_result(schedule) if last is None else parse_date(last, "last")
    return [*(day for day in pd.date_range(schedule.date.min(), end, freq="7D") if day < end), end]
