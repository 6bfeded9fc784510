"""The stored schedule and player list of a Stats API season, and when to request them again."""

import contextlib
from datetime import date
from pathlib import Path

import pandas as pd

from analysis.errors import DataUnavailableError, InputError
from analysis.games.dates import get_today
from analysis.games.filters import mask_results_as_of, select_played
from analysis.mlb import download, game_days, statsapi, store

# A correction may withdraw a result or two. A response that lacks more is incomplete.
MAX_WITHDRAWN_RESULTS = 2


def get_schedule_path(season: int) -> Path:
    return store.get_path("statsapi", f"{season}.json")


def _read_stored_schedule(season: int) -> pd.DataFrame | None:
    """Return the stored schedule of `season`, or None if it is absent. A corrupt file is deleted."""
    path = get_schedule_path(season)
    if not path.is_file():
        return None
    try:
        return statsapi.read_schedule(path)
    except InputError:
        # An unwritable cache says nothing about the file.
        raise
    except ValueError:
        path.unlink(missing_ok=True)
        return None


def is_final(season: int) -> bool:
    """Return whether the stored schedule of `season` has a champion, and so can no longer change."""
    schedule = _read_stored_schedule(season)
    return schedule is not None and game_days.has_champion(schedule)


def get_schedule_date(season: int) -> date:
    """Return the date as of which the stored schedule holds: its file's, unless its results stop earlier."""
    path = get_schedule_path(season)
    fetch_date = store.get_fetch_time(path).date()
    return game_days.find_overdue_date(statsapi.read_schedule(path), fetch_date) or fetch_date


def _validate_schedule(content: bytes, season: int) -> None:
    schedule = statsapi.parse_schedule(content)
    if not (schedule.season == season).any():
        raise ValueError(f"the response lists no games of {season}")
    stored = _read_stored_schedule(season)
    if stored is None:
        return
    # Masked, because MATCHUPS_TODAY may be earlier than the stored file.
    stored_ids = set(select_played(mask_results_as_of(stored, get_today())).game_id)
    new_ids = set(select_played(schedule).game_id)
    lost_count = len(stored_ids - new_ids)
    if len(new_ids) < len(stored_ids) or lost_count > MAX_WITHDRAWN_RESULTS:
        raise ValueError(f"the response lacks {lost_count:,} of the {len(stored_ids):,} stored results")


def request_schedule(season: int) -> None:
    """Replace the stored schedule of `season`, unless the request fails or its response is invalid."""
    path = get_schedule_path(season)
    request_path = (
        f"api/v1/schedule?sportId=1&season={season}&gameType=R,F,D,L,W"
        f"&hydrate=probablePitcher,lineups,linescore,weather,gameInfo&fields={statsapi.SCHEDULE_FIELDS}"
    )

    def download_schedule() -> bytes:
        return download.download_content(
            "statsapi", path.name, lambda content: _validate_schedule(content, season), request_path
        )

    if store.refresh_file(path, download_schedule):
        store.record_request(path)


def _is_schedule_current(season: int) -> bool:
    path = get_schedule_path(season)
    schedule = _read_stored_schedule(season)
    if schedule is None:
        return False
    if game_days.has_champion(schedule):
        return True
    # A copied file has today's modification time whatever its age, so its content is checked too.
    is_overdue = game_days.find_overdue_date(schedule, get_today()) is not None
    return store.is_from_today(path) and (not is_overdue or store.was_requested_today(path))


def fetch_schedule(season: int) -> Path:
    """Return the stored schedule of `season`, requested again each day until it is final."""
    if not _is_schedule_current(season):
        request_schedule(season)
    return get_schedule_path(season)


def fetch_players(season: int) -> Path | None:
    """Return the stored player list of `season`, requested again with each new schedule, or None."""
    path = store.get_path("statsapi", f"{season}-players.json")
    request_path = f"api/v1/sports/1/players?season={season}&fields={statsapi.PLAYER_FIELDS}"
    if store.get_fetch_time(path) < store.get_fetch_time(get_schedule_path(season)):
        # Without the list there are no game logs either, and `fetch_logs` reports that.
        with contextlib.suppress(DataUnavailableError):
            store.refresh_file(
                path, lambda: download.download_content("statsapi", path.name, statsapi.parse_players, request_path)
            )
    return path if path.is_file() else None
