"""A Stats API season under Retrosheet's player ids, so that each player's history continues."""

import contextlib
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd

from analysis.cache import cached
from analysis.errors import DataUnavailableError
from analysis.games import clubs
from analysis.games.schema import COLUMNS
from analysis.games.sides import SIDES, stack_column
from analysis.mlb import (
    box_scores,
    extra_columns,
    linking,
    player_logs,
    retrosheet,
    retrosheet_files,
    rosters,
    statsapi,
    statsapi_files,
    store,
)
from analysis.mlb.box_scores import ORDER

# A name that last appeared more than this many seasons ago is as likely to be another pitcher's.
LINKING_SEASONS = 4


@dataclass(frozen=True)
class SeasonFiles:
    """The stored files from which a season is read. Only `schedule` is required."""

    season: int
    fetch_date: date
    schedule: Path
    players: Path | None
    logs: Path | None
    earlier_bundles: list[Path]
    biographies: Path | None

    def list_paths(self) -> list[Path]:
        candidates = [self.schedule, self.players, self.logs, *self.earlier_bundles, self.biographies]
        return [path for path in candidates if path]


def fetch_files(season: int) -> SeasonFiles:
    """Return the files of `season`, downloading those that are absent or out of date."""
    schedule = statsapi_files.fetch_schedule(season)
    players = statsapi_files.fetch_players(season)
    logs = player_logs.fetch_logs(season, schedule, players)
    bundles = []
    for earlier_season in range(season - LINKING_SEASONS, season):
        with contextlib.suppress(DataUnavailableError):
            bundles.append(retrosheet_files.fetch_bundle(earlier_season, optional=True))
    biographies = None
    with contextlib.suppress(DataUnavailableError):
        biographies = retrosheet_files.fetch_biographies(bundles, optional=True)
    return SeasonFiles(season, store.get_fetch_time(schedule).date(), schedule, players, logs, bundles, biographies)


@cached
def link_players(files: SeasonFiles) -> dict[str, str]:
    """Return Retrosheet's id for each of the season's players who has one, keyed by the API's id."""
    links = {}
    schedule = statsapi.read_schedule(files.schedule)
    starters = pd.DataFrame(
        {
            "id": stack_column(schedule, "starter"),
            "name": stack_column(schedule, "starter_name"),
            "team": stack_column(schedule),
        }
    ).dropna()
    if files.biographies:
        players = statsapi.read_players(files.players).dropna(subset="born")
        links = linking.link_by_birth_date(players, retrosheet.read_people(files.biographies))
        starters = starters[~starters.id.isin(players.index)]
    if files.earlier_bundles and len(starters):
        pitchers = linking.read_pitchers(files.earlier_bundles)
        links |= linking.link_by_name(starters, pitchers[~pitchers.id.isin(list(links.values()))])
    return links


def _map_text(keys: pd.Series, values: pd.Series | dict[str, str]) -> pd.Series:
    return keys.map(values).astype("str")


def _apply_links(ids: pd.Series, links: dict[str, str]) -> pd.Series:
    return _map_text(ids, links).fillna(ids).astype("str")


def _read_sides(files: SeasonFiles) -> pd.DataFrame:
    """Return `statsapi.read_sides` with linked ids."""
    sides, links = statsapi.read_sides(files.schedule), link_players(files)
    return sides.assign(**{slot: _apply_links(sides[slot], links) for slot in ORDER})


def _align_to_side(rows: pd.DataFrame, games: pd.DataFrame, side: str) -> pd.DataFrame:
    """Return the one of `rows`, by `gid` and `team`, for `side` of each of `games`."""
    unique_rows = rows.drop_duplicates(["gid", "team"])
    return games[["game_id", side]].merge(unique_rows, how="left", left_on=["game_id", side], right_on=["gid", "team"])


@cached
def read_games(files: SeasonFiles) -> pd.DataFrame:
    """Return the season's schedule. Starters are the actual ones in games with logs, or else the probable ones."""
    games = statsapi.read_schedule(files.schedule)
    games = games[games.season == files.season].reset_index(drop=True)
    starts = player_logs.read_logs(files.logs).query("role == 'pitching' and seq == 1")
    players, links, sides = statsapi.read_players(files.players), link_players(files), _read_sides(files)
    retrosheet_hands = retrosheet.read_people(files.biographies).throws if files.biographies else {}
    for side in SIDES:
        actual_ids = _align_to_side(starts, games, side).id
        api_ids = actual_ids.fillna(games[f"{side}_starter"])
        linked_ids = _apply_links(api_ids, links)
        hands = _map_text(api_ids, players.throws).fillna(_map_text(linked_ids, retrosheet_hands))
        games[f"{side}_starter"] = linked_ids
        games[f"{side}_starter_name"] = _map_text(actual_ids, players.name).fillna(games[f"{side}_starter_name"])
        games[f"{side}_starter_throws"] = extra_columns.normalize_hands(hands)
        games[f"{side}_lineup"] = extra_columns.join_lineup(_align_to_side(sides, games, side)[ORDER])
    return extra_columns.add_rest_days(games[[*COLUMNS, *extra_columns.SOURCE_COLUMNS]])


def read_logs(files: SeasonFiles) -> pd.DataFrame:
    """Return the season's game logs with linked ids."""
    logs = player_logs.read_logs(files.logs)
    return logs.assign(id=_apply_links(logs.id, link_players(files)))


def read_rookies(files: SeasonFiles) -> pd.DataFrame:
    """Return the season's players who have no Retrosheet id."""
    return statsapi.read_players(files.players).drop(list(link_players(files)), errors="ignore")


@cached
def read_line_tables(files: SeasonFiles) -> box_scores.LineTables:
    """Return the season's batting, pitching and team lines."""
    logs = read_logs(files)
    batters = logs[logs.role == "hitting"]
    totals = batters.groupby(["gid", "team"], as_index=False).sum(numeric_only=True)
    teams = _read_sides(files).merge(totals, how="left", on=["gid", "team"])
    teams = teams.dropna(subset=["pa", *ORDER], how="all")
    return box_scores.build_line_tables(batters, logs[logs.role == "pitching"], teams)


def count_missing_box_scores(files: SeasonFiles) -> int:
    """Return the number of played games whose logs are absent or incomplete."""
    schedule, logs = statsapi.read_schedule(files.schedule), player_logs.read_logs(files.logs)
    return len(player_logs.select_incomplete_games(schedule, logs, files.fetch_date))


@cached
def read_rosters(files: SeasonFiles, roster_file: Path) -> pd.DataFrame:
    """Return `team`, `player` and `position` from `roster_file`, with linked ids."""
    rows, links = rosters.read_rosters(roster_file), link_players(files)
    if files.biographies:
        # The season's player list omits those who have not played in it, which in winter is everyone.
        unlisted = rows[~rows.id.isin(statsapi.read_players(files.players).index)]
        people = retrosheet.read_people(files.biographies).drop(list(links.values()), errors="ignore")
        links = linking.link_by_birth_date(unlisted.drop_duplicates("id").set_index("id"), people) | links
    season_codes = {code: clubs.get_season_code(code, files.season) for code in clubs.CLUBS}
    table = pd.DataFrame(
        {"team": _map_text(rows.team, season_codes), "player": _apply_links(rows.id, links), "position": rows.position}
    )
    return table.sort_values(["team", "player"], ignore_index=True)
