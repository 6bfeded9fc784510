"""Tidy tables of batting lines, pitching lines, lineups and players, from either source."""

import contextlib
from pathlib import Path

import pandas as pd

from analysis import progress
from analysis.errors import DataUnavailableError
from analysis.games.dates import Seasons, get_current_season
from analysis.games.side_table import build_side_table
from analysis.mlb import live, loading, player_lines
from analysis.mlb.extra_columns import split_lineup

_LOG_ROLES = {"batting": "hitting", "pitching": "pitching"}
_GAME_COLUMNS = ["season", "date", "stage", "team", "opponent"]


def _load_season_lines(file: Path, season: int, table: str) -> pd.DataFrame:
    if not loading.is_from_api(file):
        return player_lines.read_bundle(file, season, table)
    logs = live.read_logs(live.fetch_files(season))
    return player_lines.aggregate_lines(logs[logs.role == _LOG_ROLES[table]], table)


def _join_games(rows: pd.DataFrame, games: pd.DataFrame, people: pd.DataFrame) -> pd.DataFrame:
    """Return the `rows` of `games`, in that order, with `name` and _GAME_COLUMNS added."""
    sides = build_side_table(games.assign(game_index=range(len(games))))
    sides = sides.sort_values("game_index", kind="stable")[["game_id", *_GAME_COLUMNS]]
    joined = sides.merge(rows, on=["game_id", "team"])
    joined["name"] = joined.player.map(people.name).astype("str").fillna(joined.player)
    leading_columns = ["game_id", "player", "name", *_GAME_COLUMNS]
    return joined[[*leading_columns, *joined.columns.drop(leading_columns)]]


def _load_lines(table: str, seasons: Seasons, stage: str, source: str | None, league: str) -> pd.DataFrame:
    games = loading.load_games(seasons, stage, source, league)
    files = loading.locate_seasons(seasons, source)
    lines = [
        _load_season_lines(file, season, table)
        for season, file in progress.track_progress(files.items(), f"Reading {table} lines")
    ]
    return _join_games(pd.concat(lines, ignore_index=True), games, loading.load_people(files))


def load_batting(
    seasons: Seasons, stage: str = "regular", source: str | None = None, league: str = "al-nl"
) -> pd.DataFrame:
    """Return each batter's line in each game of `load_games(seasons, stage, source, league)`.

    Args:
        seasons: A year, "current", a range like "2019-2025", or a list of those.
        stage: "regular", "postseason" or "all".
        source: As for `load_games`.
        league: As for `load_games`.

    Returns:
        A row for each `game_id`, `team` and `player`, in order of date, with `name`, `season`, `date`,
        `stage` and `opponent`. The counts are `plate_appearances`, `at_bats`, `runs`, `runs_batted_in`,
        `hits`, `doubles`, `triples`, `home_runs`, `walks` (intentional ones included),
        `intentional_walks`, `hit_by_pitch`, `strikeouts`, `stolen_bases`, `caught_stealing`,
        `sacrifice_hits` and `sacrifice_flies`. A count that the source lacks is missing.

    Example:
        >>> home_runs = an.load_batting(2016).groupby(["player", "name"]).home_runs.sum()
        >>> home_runs.idxmax(), int(home_runs.max())
        (('trumm001', 'Mark Trumbo'), 47)
    """
    return _load_lines("batting", seasons, stage, source, league)


def load_pitching(
    seasons: Seasons, stage: str = "regular", source: str | None = None, league: str = "al-nl"
) -> pd.DataFrame:
    """Return each pitcher's line in each game of `load_games(seasons, stage, source, league)`.

    Args:
        seasons: A year, "current", a range like "2019-2025", or a list of those.
        stage: "regular", "postseason" or "all".
        source: As for `load_games`.
        league: As for `load_games`.

    Returns:
        A row for each `game_id`, `team` and `player`, in order of date, with `name`, `season`, `date`,
        `stage` and `opponent`. The counts are `batters_faced`, `outs`, `runs`, `earned_runs`, `hits`,
        `doubles`, `triples`, `home_runs`, `walks` (intentional ones included), `intentional_walks`,
        `hit_by_pitch` and `strikeouts`. A count that the source lacks is missing. `innings_pitched` is
        `outs / 3`. `started` marks the starter, and `finished` a reliever who ended the game.

    Example:
        >>> strikeouts = an.load_pitching(2016).groupby(["player", "name"]).strikeouts.sum()
        >>> strikeouts.idxmax(), int(strikeouts.max())
        (('schem001', 'Max Scherzer'), 284)
    """
    return _load_lines("pitching", seasons, stage, source, league)


def load_lineups(
    seasons: Seasons, stage: str = "regular", source: str | None = None, league: str = "al-nl"
) -> pd.DataFrame:
    """Return the starting batters in each game of `load_games(seasons, stage, source, league)`.

    Args:
        seasons: A year, "current", a range like "2019-2025", or a list of those.
        stage: "regular", "postseason" or "all".
        source: As for `load_games`.
        league: As for `load_games`.

    Returns:
        A row for each `game_id`, `team` and `player`, in order of date, with `name`, `season`, `date`,
        `stage`, `opponent` and `batting_order` (1 to 9). A side whose lineup is unknown has no rows.

    Example:
        >>> an.load_lineups(2016).query("team == 'CHC' and batting_order == 1").name.mode().tolist()
        ['Dexter Fowler']
    """
    games = loading.load_games(seasons, stage, source, league)
    lineups = build_side_table(games).set_index(["game_id", "team"]).lineup.dropna()
    batters = split_lineup(lineups).rename_axis(columns="batting_order").stack()
    rows = batters.rename("player").reset_index().astype({"batting_order": "int64"})
    return _join_games(rows, games, loading.load_people(loading.locate_seasons(seasons, source)))


def load_players(seasons: Seasons | None = None, source: str | None = None) -> pd.DataFrame:
    """Return everyone in Retrosheet's biographical file, and the rookies whom it does not list yet.

    Args:
        seasons: The seasons whose rookies to add, if they come from the Stats API. By default, the
            current season and the previous one, where they are available.
        source: As for `load_games`.

    Returns:
        A row for each `player`, with `name`, `birth_date`, `bats` and `throws` ("L", "R", or "B" for
        both). `player` is Retrosheet's id, or "mlb" and the Stats API's id for a rookie. Retrosheet's
        file also lists managers, coaches and umpires.

    Example:
        >>> an.load_players(2016).set_index("player").loc["kersc001", ["name", "throws"]].tolist()
        ['Clayton Kershaw', 'L']
    """
    loading.validate_source(source)
    if seasons is None:
        files: dict[int, Path] = {}
        for season in (get_current_season() - 1, get_current_season()):
            # An unavailable season has no lines either, so no id is left without a row.
            with contextlib.suppress(DataUnavailableError):
                files |= loading.locate_seasons(season, source)
    else:
        files = loading.locate_seasons(seasons, source)
    people = loading.load_people(files).rename(columns={"born": "birth_date"})
    # The Stats API writes "S" (switch) where Retrosheet writes "B".
    hands = people[["bats", "throws"]].replace("S", "B")
    return people[["name", "birth_date"]].join(hands).rename_axis("player").reset_index()
