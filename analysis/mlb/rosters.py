"""Today's rosters from the Stats API. All seasons share one file, so a day costs one request per club."""

import functools
import io
import json
from datetime import date
from pathlib import Path

import pandas as pd

from analysis import progress
from analysis.errors import DataUnavailableError
from analysis.games.dates import get_today
from analysis.mlb import download, statsapi, store

FILE_NAME = "rosters.csv"
FIELDS = "roster,rosterType,person,id,fullName,birthDate,batSide,pitchHand,code,position,abbreviation"
# The months in which a season is normally in progress.
SEASON_MONTHS = range(4, 11)
_DTYPES = {"team": "str", "position": "str"} | statsapi.PERSON_DTYPES


def choose_roster_type(opening_day: date, today: date) -> str:
    """Return "40Man" in the offseason before `opening_day`, and "active" otherwise."""
    is_previous_season_in_progress = today.year < opening_day.year and today.month in SEASON_MONTHS
    return "active" if today >= opening_day or is_previous_season_in_progress else "40Man"


def parse_response(content: bytes, roster_type: str) -> pd.DataFrame:
    """Return the people in a roster response, with their `position`."""
    with statsapi.convert_parse_errors("a roster"):
        response = json.loads(content)
        received_type = response["rosterType"]
        people = statsapi.build_people_table(entry["person"] for entry in response["roster"])
        people["position"] = [entry["position"]["abbreviation"] for entry in response["roster"]]
    # The API can substitute "fullSeason", which includes traded and released players.
    if received_type != roster_type:
        raise ValueError(f"rosterType must be {roster_type!r}, got {received_type!r}")
    if people.empty:
        raise ValueError("the roster is empty")
    return people


def _parse_csv(content: bytes) -> pd.DataFrame:
    return pd.read_csv(io.BytesIO(content), usecols=list(_DTYPES), dtype="str").astype(_DTYPES)


def read_rosters(file: Path) -> pd.DataFrame:
    """Return `team`, `position` and the person columns in `file`. Players have the API's ids."""
    return _parse_csv(file.read_bytes())


def _download_rosters(roster_type: str) -> bytes:
    if download.is_directory_mirror():
        return download.download_content("statsapi", FILE_NAME, _parse_csv)
    parse = functools.partial(parse_response, roster_type=roster_type)
    tables = []
    for team_id, team in progress.track_progress(statsapi.CLUB_CODES.items(), "Downloading rosters"):
        request_path = f"api/v1/teams/{team_id}/roster?rosterType={roster_type}&hydrate=person&fields={FIELDS}"
        content = download.download_content("statsapi", FILE_NAME, parse, request_path)
        tables.append(parse(content).assign(team=team))
    return pd.concat(tables)[list(_DTYPES)].sort_values(["team", "id"]).to_csv(index=False).encode()


def fetch_rosters(opening_day: date) -> Path | None:
    """Return the stored rosters, requested once a day, or None if they are unavailable."""
    path = store.get_path("statsapi", FILE_NAME)
    if not store.is_from_today(path):
        try:
            store.refresh_file(path, lambda: _download_rosters(choose_roster_type(opening_day, get_today())))
        except DataUnavailableError as error:
            download.warn_once(f"Today's rosters are unavailable. {error}")
            return None
    return path
