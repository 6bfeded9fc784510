"""The games behind a report: downloading them, and hashing them for the fingerprints."""

import os
from pathlib import Path

from analysis import cache, paths, report
from analysis.games.dates import get_current_season, get_today
from analysis.mlb import fivethirtyeight, loading, published
from analysis.odds import formats
from analysis.project.book import Book
from analysis.settings import load_settings

# The report is built without this file if it is unavailable, and built again once it is stored.
_OPTIONAL_DOWNLOAD = "fivethirtyeight/mlb_games.csv"
# The record of a live season, whose pages change every day.
DAY_RECORD = "day"
# The publishing workflow sets this environment variable.
REQUIRE_CURRENT_VARIABLE = "MATCHUPS_REQUIRE_CURRENT"


def _is_open_ended(book: Book) -> bool:
    """Return whether the settings of `book` ask for the latest major-league season, by name or by default."""
    settings = load_settings()
    return settings.major_league and (not settings.seasons or "current" in str(book.config.get("analysis")).lower())


def follows_calendar(book: Book) -> bool:
    """Return whether a later date can give the major-league report `book` other games."""
    return _is_open_ended(book) or report.featured() >= get_current_season()


def require_current_season(book: Book) -> None:
    """Under REQUIRE_CURRENT_VARIABLE, raise DataUnavailableError if `book` would fall back to an older season."""
    if os.environ.get(REQUIRE_CURRENT_VARIABLE) and _is_open_ended(book):
        loading.find_latest_season(require_current=True)


def _list_seasons() -> list[int]:
    """Return the major-league seasons that the article reads, with the history that the forecast learns from."""
    settings = report.settings()
    named = [*settings.seasons, *settings.test_seasons, settings.featured, report.next_season() or formats.FIRST_SEASON]
    first_season = min(published.ARTICLE_TEST_SEASONS.start, settings.featured)
    return sorted({*named, *loading.list_history_seasons(first_season, max(named))})


def fetch_downloads() -> list[Path]:
    """Return the downloads that the report needs, after fetching those that are missing."""
    if not report.settings().major_league:
        return []
    return [*loading.fetch_season_files(_list_seasons()), *filter(None, [fivethirtyeight.fetch_forecasts()])]


def _hash_downloads(files: list[Path]) -> dict[str, str]:
    """Return the hashes of those `files` that exist, and of any other season that a chapter may have loaded."""
    directory = paths.get_download_directory()
    files = [*files, *directory.glob("retrosheet/downloads/*/*csvs.zip")]
    return {
        file.relative_to(directory).as_posix(): loading.hash_records(file)[:20] for file in set(files) if file.is_file()
    }


def hash_games() -> dict[str, str]:
    """Return a hash of each source of the report's games. This downloads those that are missing."""
    settings = report.settings()
    if not settings.major_league:
        # This refuses a season that the league lacks, before any chapter runs.
        report.schedule([*settings.seasons, *settings.test_seasons, settings.featured])
        parsed = report.reading()
        return {"games": cache.hash_content((parsed.schedule, parsed.describe()))[:20]} if parsed else {}
    records = _hash_downloads(fetch_downloads())
    if any(map(loading.is_live, _list_seasons())):
        records[DAY_RECORD] = get_today().isoformat()
    return records


def hash_local_games(stored_records: dict[str, str]) -> dict[str, str]:
    """Return `stored_records`, updated from the downloads on this machine. This downloads nothing."""
    directory = paths.get_download_directory()
    return stored_records | _hash_downloads([directory / name for name in (*stored_records, _OPTIONAL_DOWNLOAD)])
