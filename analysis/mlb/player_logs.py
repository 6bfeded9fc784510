"""The Stats API's game logs: a row for each player, game and role, extended as games are played."""

import functools
import io
import itertools
import json
from datetime import date
from pathlib import Path

import pandas as pd

from analysis import progress
from analysis.cache import cached
from analysis.errors import DataUnavailableError
from analysis.games import clubs
from analysis.games.filters import mask_results_as_of, select_scored
from analysis.mlb import download, statsapi, store

PLAYERS_PER_REQUEST = 100
# The API's name for each count, and Retrosheet's abbreviation.
COUNTS = {
    "plateAppearances": "pa",
    "battersFaced": "bfp",
    "hits": "h",
    "doubles": "d",
    "triples": "t",
    "homeRuns": "hr",
    "baseOnBalls": "w",
    "intentionalWalks": "iw",
    "hitByPitch": "hbp",
    "strikeOuts": "k",
    "stolenBases": "sb",
    "caughtStealing": "cs",
    "runs": "r",
    "outs": "ipouts",
    "gamesStarted": "seq",
    "gamesFinished": "gf",
    "atBats": "ab",
    "rbi": "rbi",
    "earnedRuns": "er",
    "sacBunts": "sh",
    "sacFlies": "sf",
}
KEYS = ["gid", "team", "id", "role"]
FIELDS = ",".join(["people,id,stats,type,group,displayName,splits,game,gamePk,team,stat", *COUNTS])
_DTYPES = dict.fromkeys(KEYS, "str") | dict.fromkeys(COUNTS.values(), "float32")


def _conform_logs(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.reindex(columns=list(_DTYPES)).astype(_DTYPES)


def parse_response(content: bytes, season: int) -> pd.DataFrame:
    """Return the game logs in a `people` response for `season`."""
    with statsapi.convert_parse_errors("a list of game logs"):
        rows = [
            {
                "gid": str(split["game"]["gamePk"]),
                "team": clubs.get_season_code(statsapi.CLUB_CODES[split["team"]["id"]], season),
                "id": statsapi.format_player_id(person),
                "role": block["group"]["displayName"],
                **{column: split["stat"].get(field) for field, column in COUNTS.items()},
            }
            for person in json.loads(content)["people"]
            for block in person.get("stats", [])
            if block["type"]["displayName"] == "gameLog"
            for split in block["splits"]
            if split["team"]["id"] in statsapi.CLUB_CODES
        ]
        return _conform_logs(pd.DataFrame(rows))


def _parse_csv(content: bytes) -> pd.DataFrame:
    rows = pd.read_csv(io.BytesIO(content), dtype=_DTYPES)
    if missing := set(KEYS) - set(rows):
        raise ValueError(f"the file lacks the column {min(missing)!r}")
    return _conform_logs(rows)


@cached
def read_logs(file: Path | None) -> pd.DataFrame:
    """Return the logs stored in `file`, or an empty table if it is None."""
    return _parse_csv(file.read_bytes()) if file else _conform_logs(pd.DataFrame())


def _select_finished(schedule: pd.DataFrame, as_of_date: date) -> pd.DataFrame:
    return select_scored(mask_results_as_of(schedule, as_of_date))


def select_incomplete_games(schedule: pd.DataFrame, logs: pd.DataFrame, as_of_date: date) -> pd.DataFrame:
    """Return the games that ended before `as_of_date` and whose `logs` are absent or incomplete.

    In complete logs, the batters' plate appearances equal the pitchers' batters faced.
    """
    totals = logs.groupby("gid")[["pa", "bfp"]].sum()
    complete_ids = totals.index[(totals.pa > 0) & (totals.pa == totals.bfp)]
    games = _select_finished(schedule, as_of_date)
    return games[~games.game_id.isin(complete_ids)]


def _request_logs(season: int, player_ids: pd.Index, games: pd.DataFrame) -> pd.DataFrame:
    """Return the logs of `player_ids` in `games`."""
    parameters = (
        f"group=[hitting,pitching],type=[gameLog],season={season},gameType=[R,F,D,L,W],"
        f"startDate={games.date.min():%Y-%m-%d},endDate={games.completed.max():%Y-%m-%d}"
    )
    parse = functools.partial(parse_response, season=season)
    batches = list(itertools.batched(player_ids.str.removeprefix("mlb"), PLAYERS_PER_REQUEST, strict=False))
    tables = []
    for batch in progress.track_progress(batches, f"Downloading the game logs of {season}"):
        request_path = f"api/v1/people?personIds={','.join(batch)}&hydrate=stats({parameters})&fields={FIELDS}"
        tables.append(parse(download.download_content("statsapi", "game logs", parse, request_path)))
    logs = pd.concat(tables)
    # A response also has the partial lines of a game that is in progress or suspended.
    return logs[logs.gid.isin(games.game_id)]


def fetch_logs(season: int, schedule_file: Path, players_file: Path | None) -> Path | None:
    """Return the stored logs of `season`, or None, after requesting the games that they lack.

    A game that stays incomplete is requested again once a day.
    """
    path = store.get_path("statsapi", f"{season}-logs.csv")
    stored_file = path if path.is_file() else None
    stored_logs = read_logs(stored_file)
    schedule = statsapi.read_schedule(schedule_file)
    as_of_date = store.get_fetch_time(schedule_file).date()
    # A batting line without at-bats was stored without all of COUNTS, and is requested again too.
    full_logs = stored_logs[(stored_logs.role == "pitching") | stored_logs.ab.notna()]
    games = select_incomplete_games(schedule, full_logs, as_of_date)
    request_key = (path, len(_select_finished(schedule, as_of_date)))
    if games.empty or (stored_file and store.was_requested_today(*request_key)):
        return stored_file

    def download_logs() -> bytes:
        if download.is_directory_mirror():
            return download.download_content("statsapi", path.name, _parse_csv)
        if players_file is None:
            raise DataUnavailableError("The MLB Stats API returned no list of players.")
        new_logs = _request_logs(season, statsapi.read_players(players_file).index, games)
        logs = pd.concat([stored_logs, new_logs]).drop_duplicates(KEYS, keep="last").sort_values(KEYS)
        return logs.to_csv(index=False, float_format="%g").encode()

    try:
        if store.refresh_file(path, download_logs):
            store.record_request(*request_key)
    except DataUnavailableError as error:
        download.warn_once(f"There are no player lines for {season}, so players are rated on earlier seasons. {error}")
        return None
    return path
