"""The input of a forecast, in a form that serves as a cache key: major-league seasons, or a custom game table."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis import progress
from analysis.cache import hash_content
from analysis.errors import InputError
from analysis.forecast.decay import to_day_numbers
from analysis.forecast.state import Rosters, resolve_starter_ids
from analysis.games.dates import get_current_season, get_day_after_last_result, get_today
from analysis.games.filters import select_fixtures, select_played, select_scored, select_with_result
from analysis.games.leagues import is_major_league
from analysis.games.results import get_home_results
from analysis.games.schema import COLUMNS
from analysis.games.sides import get_starter_names
from analysis.mlb import loading


@dataclass(frozen=True)
class SeasonKey:
    """Identifies the records of one major-league season.

    Attributes:
        year: The season.
        file_hash: The hash of its downloaded files.
        amendments: The caller's results that are absent from those files or differ from them.
        rosters: The current rosters, if this is the season to forecast and it is in progress or yet to start.
    """

    year: int
    file_hash: str
    amendments: pd.DataFrame | None
    rosters: Rosters | None = None


# A major-league season preceded by its history, or the game table of a custom league.
type League = tuple[SeasonKey, ...] | pd.DataFrame


def _find_amendments(games: pd.DataFrame, year: int) -> pd.DataFrame | None:
    results = select_scored(games[games.season == year])
    if results.empty:
        return None
    columns = ["game_id", "date", "home", "away", "home_score", "away_score"]
    recorded = pd.MultiIndex.from_frame(loading.load_schedule(year)[columns])
    is_recorded = pd.MultiIndex.from_frame(results[columns]).isin(recorded)
    # An edited copy of a recorded game is a new game if the original is also in `games`.
    results["game_id"] = results.game_id.mask(results.game_id.isin(results.game_id[is_recorded]))
    return None if is_recorded.all() else results[~is_recorded].reset_index(drop=True)


def _load_current_rosters(year: int) -> Rosters | None:
    """Return today's rosters if `year` is a live season with games left, and otherwise None."""
    if year < get_current_season() or not loading.is_live(year):
        return None
    schedule = loading.load_schedule(year)
    if select_fixtures(schedule).empty:
        return None
    players = loading.load_rosters(year)
    if players.empty:
        return None
    if select_played(schedule).empty:
        return Rosters(players)
    # Today's rosters would leak later transactions into the forecasts of earlier dates.
    first_date = min(pd.Timestamp(get_today()), get_day_after_last_result(schedule))
    return Rosters(players, int(to_day_numbers(pd.Series([first_date]))[0]))


def replace_rosters(seasons: tuple[SeasonKey, ...], rosters: Rosters | None) -> tuple[SeasonKey, ...]:
    """Return `seasons` with `rosters` for the last one. With None, rosters are inferred from earlier games."""
    return (*seasons[:-1], replace(seasons[-1], rosters=rosters))


def build_major_leagues(years: list[int], games: pd.DataFrame | None = None) -> dict[int, tuple[SeasonKey, ...]]:
    """Return the League of each of `years`, amended with the results in `games`."""
    if not years:
        raise InputError(f"seasons must contain at least one season, got {years!r}.")
    history_years = loading.list_history_seasons(min(years), max(years))
    # Descending order rejects a season that does not exist before anything is downloaded.
    descending_years = sorted({*history_years, *years}, reverse=True)
    file_hashes = {
        year: hash_content(loading.fetch_season_files(year))
        for year in progress.track_progress(descending_years, "Fetching")
    }
    amendments = {} if games is None else {year: _find_amendments(games, year) for year in years}
    keys = [SeasonKey(year, file_hashes[year], amendments.get(year)) for year in history_years]
    return {
        year: replace_rosters(tuple(key for key in keys if key.year <= year), _load_current_rosters(year))
        for year in years
    }


def require_dates(games: pd.DataFrame) -> pd.DataFrame:
    """Return the standard columns of validated `games` with a RangeIndex. Raise InputError if a date is missing."""
    missing_count = games.date.isna().sum()
    if games.empty or missing_count:
        raise InputError(
            f"A forecast needs games with dates, got {len(games):,} games, {missing_count:,} without a date."
        )
    return games[list(COLUMNS)].reset_index(drop=True)


def build_custom_league(games: pd.DataFrame) -> pd.DataFrame:
    """Return validated `games` as a League that is learned from them alone. Undated fixtures are dropped."""
    games = require_dates(games[games.date.notna() | ~np.isnan(get_home_results(games))])
    if select_scored(games).empty and not select_with_result(games).empty:
        raise InputError("A forecast needs scores, and games has only winners. Use fit_paired.")
    if is_major_league(games):
        names = get_starter_names(games)
        return resolve_starter_ids(games, names[names.index.str.contains(r"\d")])
    return games
