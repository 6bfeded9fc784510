"""Major-league seasons, from whichever source has them."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd

from analysis import cache, progress
from analysis.errors import DataUnavailableError, InputError, SourceNotFoundError, validate_choice
from analysis.games import clubs
from analysis.games.dates import Seasons, get_current_season, get_now, get_today, parse_season, parse_seasons
from analysis.games.filters import select_played
from analysis.games.schema import STAGES
from analysis.mlb import (
    box_scores,
    download,
    fivethirtyeight,
    live,
    player_lines,
    player_logs,
    retrosheet,
    retrosheet_files,
    rosters,
    statsapi,
    statsapi_files,
    store,
)
from analysis.mlb.status import DataStatus

FIRST_HISTORY_SEASON = 1995
MIN_HISTORY_SEASONS = 3
MAX_FALLBACK_SEASONS = 10


def list_history_seasons(first: int, last: int) -> range:
    """Return the seasons from which forecasts of the seasons `first` to `last` learn."""
    start = min(FIRST_HISTORY_SEASON, first - MIN_HISTORY_SEASONS)
    return range(max(start, retrosheet.FIRST_SEASON), last + 1)


def validate_source(source: object) -> None:
    validate_choice("source", source, (None, "retrosheet", "statsapi"))


def locate_season(season: int, source: str | None = None) -> Path:
    """Return Retrosheet's bundle of `season`, or else the Stats API's schedule, downloading it if necessary."""
    validate_source(source)
    season, last_season = parse_season(season), get_today().year + 1
    if not retrosheet.FIRST_SEASON <= season <= last_season:
        raise InputError(f"There is no season {season}: seasons run from {retrosheet.FIRST_SEASON} to {last_season}.")
    if source == "statsapi":
        return statsapi_files.fetch_schedule(season)

    # A connection failure sends only a recent season to the API, whose terms exclude bulk use.
    is_recent = season >= get_current_season() or statsapi_files.get_schedule_path(season).is_file()
    try:
        return retrosheet_files.fetch_bundle(season, optional=is_recent and source is None)
    except DataUnavailableError as error:
        if source or not (is_recent or isinstance(error, SourceNotFoundError)):
            raise
    try:
        return statsapi_files.fetch_schedule(season)
    except DataUnavailableError as error:
        raise type(error)(f"Neither Retrosheet nor the MLB Stats API gave the {season} season. {error}") from error


def locate_seasons(seasons: Seasons, source: str | None = None) -> dict[int, Path]:
    """Return `locate_season` of each of `seasons`, keyed by year in ascending order."""
    years = parse_seasons(seasons)
    if not years:
        raise InputError(f"seasons must contain at least one season, got {seasons!r}.")
    # Descending order rejects a nonexistent year before anything is downloaded.
    files = {year: locate_season(year, source) for year in progress.track_progress(years[::-1], "Fetching seasons")}
    return dict(sorted(files.items()))


def is_from_api(file: Path) -> bool:
    """Return whether `file`, a result of `locate_season`, is the Stats API's."""
    return file.suffix == ".json"


def get_fetch_date(season: int) -> date | None:
    """Return the date as of which the Stats API's schedule of `season` holds, or None for Retrosheet's."""
    return statsapi_files.get_schedule_date(season) if is_from_api(locate_season(season)) else None


def is_live(season: int) -> bool:
    """Return whether `season` comes from the Stats API and has no champion yet."""
    return is_from_api(locate_season(season)) and not statsapi_files.is_final(season)


def get_data_status(season: int | str) -> DataStatus:
    """Return the age and completeness of the data of `season`. Its `messages` are for commands and pages."""
    year = parse_season(season)
    as_of_date = get_fetch_date(year)
    if as_of_date is None:
        return DataStatus(year, "retrosheet")
    return DataStatus(
        season=year,
        source="statsapi",
        is_live=is_live(year),
        as_of_date=as_of_date,
        is_stale=is_live(year) and as_of_date < get_today(),
        missing_box_score_count=live.count_missing_box_scores(live.fetch_files(year)),
    )


def refresh_schedule(season: int) -> None:
    """Request a live season's schedule again, for newly posted lineups, if it is older than RETRY_INTERVAL."""
    if not is_live(season):
        return
    if get_now() - store.get_fetch_time(statsapi_files.get_schedule_path(season)) > store.RETRY_INTERVAL:
        statsapi_files.request_schedule(season)


def has_batting_orders(season: int, game_ids: pd.Series) -> bool:
    """Return whether `season` is live and a lineup is posted for any of `game_ids`."""
    return is_live(season) and bool(load_box_scores(season).teams.game_id.isin(game_ids).any())


def _is_stored(season: int) -> bool:
    return retrosheet_files.get_bundle_path(season).is_file() or statsapi_files.get_schedule_path(season).is_file()


def find_latest_season(require_current: bool = False) -> int:
    """Return the current season, or with a warning the newest available one.

    With `require_current`, raise DataUnavailableError if the current season is neither stored nor
    downloadable.
    """
    current_season = get_current_season()
    if require_current:
        locate_season(current_season)
        return current_season
    failures: list[DataUnavailableError] = []
    for season in range(current_season, current_season - MAX_FALLBACK_SEASONS, -1):
        # After a connection failure for an earlier season too, only stored seasons are tried.
        is_offline = any(isinstance(error, download.SourceConnectionError) for error in failures[1:])
        if is_offline and not _is_stored(season):
            continue
        try:
            locate_season(season)
        except DataUnavailableError as error:
            failures.append(error)
            continue
        if failures:
            download.warn_once(f"Using {season}, the newest season available. {failures[0]}")
        return season
    raise DataUnavailableError(f"No source has any recent season. {failures[0]}")


def find_next_season() -> int | None:
    """Return the season after the current one, if the current one is over and the next schedule is published."""
    current_season = get_current_season()
    try:
        return current_season + 1 if not is_live(current_season) and is_live(current_season + 1) else None
    except DataUnavailableError:
        return None


def _fetch_biographies(files: dict[int, Path]) -> Path:
    return retrosheet_files.fetch_biographies([file for file in files.values() if not is_from_api(file)])


def _fetch_rosters(season: int) -> Path | None:
    """Return today's stored rosters if they apply to `season`, and otherwise None."""
    if season < get_today().year or not is_live(season):
        return None
    opening_day = statsapi.read_schedule(statsapi_files.get_schedule_path(season)).date.min()
    return rosters.fetch_rosters(opening_day.date())


def fetch_season_files(seasons: Seasons) -> list[Path]:
    """Return every download that loading `seasons` opens, fetching those that are absent or out of date."""
    files = locate_seasons(seasons)
    paths: list[Path | None] = []
    for season, file in files.items():
        paths += [*live.fetch_files(season).list_paths(), _fetch_rosters(season)] if is_from_api(file) else [file]
    paths.append(_fetch_biographies(files))
    return [path for path in dict.fromkeys(paths) if path]


def _read_records(file: Path) -> list[pd.DataFrame]:
    if file.name.endswith("csvs.zip"):
        season = int(file.name[:4])
        return [
            retrosheet.read_bundle(file, season),
            *box_scores.read_bundle(file, season),
            *(player_lines.read_counts(file, season, table) for table in player_lines.COUNT_COLUMNS),
        ]
    if file.name == "biodata.zip":
        return [retrosheet.read_people(file).reset_index()]
    if file.name == fivethirtyeight.FILE_NAME:
        return [fivethirtyeight.read_forecasts(file)]
    if file.name == rosters.FILE_NAME:
        return [rosters.read_rosters(file)]
    if file.name.endswith("-players.json"):
        return [statsapi.read_players(file).reset_index()]
    if file.name.endswith("-logs.csv"):
        return [player_logs.read_logs(file)]
    return [statsapi.read_schedule(file), statsapi.read_sides(file)]


@cache.cached
def hash_records(file: Path) -> str:
    """Return a hash of the records read from `file`, independent of compression, row order and unread content."""
    row_hashes = [pd.util.hash_pandas_object(rows, index=False) for rows in _read_records(file)]
    return cache.hash_content([np.sort(hashes) for hashes in row_hashes])


def _select_league(games: pd.DataFrame, league: str) -> pd.DataFrame:
    """Return the games of `league`. The default league logs how many games of the others it omits."""
    leagues = clubs.classify_league(games)
    selected = games if league == "all" else games[leagues == league]
    if league == "al-nl":
        for other_league, game_count in leagues[leagues != league].value_counts().items():
            download.warn_once(
                f"Loaded {clubs.LEAGUES[league]}, and left out {game_count:,} games of {clubs.LEAGUES[other_league]}. "
                f"load_games(seasons, league='{other_league}') returns those."
            )
    elif selected.empty:
        raise InputError(
            f"league is {league!r}, but seasons has no games of {clubs.LEAGUES.get(league, 'any league')}."
        )
    return selected.reset_index(drop=True)


def load_schedule(seasons: Seasons, source: str | None = None, league: str = "al-nl") -> pd.DataFrame:
    """Return every game of `seasons`, with no scores for those still to be played.

    Args:
        seasons: A year, "current", a range like "2019-2025", or a list of those. Next season is
            available once its schedule is published.
        source: As for `load_games`.
        league: As for `load_games`.

    Returns:
        The table of `load_games`, postseason included. An unplayed game has the starters and lineups
        that have been announced. `if_necessary` marks a postseason game that may not be needed.
        `postponed` marks a game that has no new date; in the regular season it is dated the day after
        the last scheduled game. A suspended game has the day on which it resumes as `completed`.

    Example:
        >>> an.load_schedule(2016).groupby("stage").size().to_dict()
        {'postseason': 35, 'regular': 2428}
    """
    validate_choice("league", league, (*clubs.LEAGUES, "all"))
    tables = [
        live.read_games(live.fetch_files(season)) if is_from_api(file) else retrosheet.read_bundle(file, season)
        for season, file in progress.track_progress(locate_seasons(seasons, source).items(), "Reading games")
    ]
    return _select_league(pd.concat(tables, ignore_index=True), league)


def load_games(
    seasons: Seasons, stage: str = "regular", source: str | None = None, league: str = "al-nl"
) -> pd.DataFrame:
    """Return the played major-league games of `seasons`, downloading them when first needed.

    Args:
        seasons: A year, "current", a range like "2019-2025", or a list of those.
        stage: "regular", "postseason" or "all".
        source: "retrosheet" or "statsapi". By default, Retrosheet for each season that it has published.
        league: "al-nl" for the American and National Leagues. Seasons before 1950 can also contain the
            "negro" leagues and the "federal" league. "all" returns them together.

    Returns:
        The game table, in order of date. It also has `start_time` (UTC; missing in Retrosheet's
        seasons), and `home_` and `away_` columns for `rest_days` (days off since the club's previous
        game, at most 5, and 5 on opening day), `starter_throws` ("L" or "R") and `lineup` (the starting
        batters' ids in order, separated by spaces).

    Example:
        >>> games = an.load_games(2016, stage="postseason")
        >>> games[["away", "away_score", "home", "home_score"]].tail(1)
           away  away_score home  home_score
        34  CHC           8  CLE           7
    """
    validate_choice("stage", stage, (*STAGES, "all"))
    games = select_played(load_schedule(seasons, source, league))
    return (games if stage == "all" else games[games.stage == stage]).reset_index(drop=True)


def load_people(files: dict[int, Path]) -> pd.DataFrame:
    """Return Retrosheet's people, followed by the rookies of those `files` that come from the Stats API."""
    people = retrosheet.read_people(_fetch_biographies(files))
    for season, file in files.items():
        if is_from_api(file):
            rookies = live.read_rookies(live.fetch_files(season)).drop(people.index, errors="ignore")
            people = pd.concat([people, rookies.astype(people.dtypes)])
    return people


def load_box_scores(seasons: Seasons) -> box_scores.BoxScores:
    """Return the lines of `seasons`, under Retrosheet's ids for the players who have one."""
    files = locate_seasons(seasons)
    tables = []
    incomplete_seasons = []
    for season, file in progress.track_progress(files.items(), "Reading player lines"):
        if is_from_api(file):
            season_files = live.fetch_files(season)
            tables.append(live.read_line_tables(season_files))
            if live.count_missing_box_scores(season_files):
                incomplete_seasons.append(season)
        else:
            tables.append(box_scores.read_bundle(file, season))
    batting, pitching, teams = (pd.concat(parts, ignore_index=True) for parts in zip(*tables, strict=True))
    return box_scores.BoxScores(batting, pitching, teams, load_people(files), tuple(incomplete_seasons))


def load_rosters(season: int | str) -> pd.DataFrame:
    """Return `team`, `player` and `position` for today's active rosters, or the 40-man rosters in winter.

    `player` is Retrosheet's id where there is one. `position` is the API's abbreviation: "P", "C", "SS",
    "TWP" (two-way player) and so on. The table is empty unless `season` is live and of this year or the
    next, or if no rosters are available.
    """
    year = parse_season(season)
    roster_file = _fetch_rosters(year)
    if roster_file is None:
        return pd.DataFrame(columns=["team", "player", "position"], dtype="str")
    return live.read_rosters(live.fetch_files(year), roster_file)
