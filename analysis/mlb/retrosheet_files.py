"""Downloads from Retrosheet: a bundle for each season, and the biographical file."""

import functools
import io
import zipfile
import zlib
from pathlib import Path

from analysis.cache import cached
from analysis.mlb import download, retrosheet, store

BIOGRAPHY_NAME = "downloads/biodata.zip"


def _validate_archive(content: bytes, members: list[str]) -> None:
    """Raise ValueError unless `content` is an intact zip file that contains `members`."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        corrupt_member = archive.testzip()
    except (zipfile.BadZipFile, zlib.error) as error:
        raise ValueError("the response is not a valid zip file (an error page, or truncated)") from error
    if missing := set(members) - set(archive.namelist()):
        raise ValueError(f"the zip file lacks {min(missing)}")
    if corrupt_member:
        raise ValueError(f"{corrupt_member} in the zip file is corrupt")


def _fetch_archive(name: str, validate: download.Validator, optional: bool) -> Path:
    path = store.fetch_file("retrosheet", name, validate, optional)
    store.update_file("retrosheet", name, validate)
    return path


def get_bundle_name(season: int) -> str:
    return f"downloads/{season}/{season}csvs.zip"


def get_bundle_path(season: int) -> Path:
    return store.get_path("retrosheet", get_bundle_name(season))


def fetch_bundle(season: int, optional: bool = False) -> Path:
    """Return the stored bundle of `season`, downloading it if it is absent or has been corrected."""
    members = [f"{season}{name}.csv" for name in ("gameinfo", "teamstats", "allplayers")]
    validate = functools.partial(_validate_archive, members=members)
    return _fetch_archive(get_bundle_name(season), validate, optional)


@cached
def _has_unlisted_players(bundle: Path, biographies: Path) -> bool:
    players = retrosheet.read_member(bundle, "allplayers", ["id"]).id
    return not players.isin(retrosheet.read_people(biographies).index).all()


def fetch_biographies(bundles: list[Path], optional: bool = False) -> Path:
    """Return the stored biographical file, refreshed daily while it lacks a player of the newest of `bundles`."""
    validate = functools.partial(_validate_archive, members=["biofile0.csv"])
    path = _fetch_archive(BIOGRAPHY_NAME, validate, optional)
    if not bundles:
        return path
    newest_bundle = max(bundles)
    is_current = store.is_from_today(path) and store.get_fetch_time(path) >= store.get_fetch_time(newest_bundle)
    if not is_current and _has_unlisted_players(newest_bundle, path):
        store.refresh_file(path, lambda: download.download_content("retrosheet", BIOGRAPHY_NAME, validate))
    return path
