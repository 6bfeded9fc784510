"""A command's arguments as overrides of the project's settings."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from analysis import paths, report
from analysis.errors import InputError
from analysis.games.dates import get_today, parse_date
from analysis.mlb import loading
from analysis.settings import Settings, load_settings, override_settings


def _load_base_settings(file: Path | None) -> Settings:
    """Return the project's settings, or the defaults if `file` is not the project's results file."""
    settings, root = load_settings(), paths.find_project_root()
    if file is None or (root and settings.games and (root / settings.games.expanduser()).resolve() == file.resolve()):
        return settings
    return Settings.model_validate({"games": file.absolute()})


@contextlib.contextmanager
def apply_arguments(
    file: Path | None = None, season: str | None = None, day: str | None = None, **options: Any
) -> Iterator[None]:
    """Override the settings with a results `file`, `season`, as-of `day` and read `options` while the block runs.

    Afterwards, any problem with the season's data is printed to standard error.
    """
    base = _load_base_settings(file)
    for name, value in options.items():
        if isinstance(value, dict):
            options[name] = getattr(base, name) | value
    if day and parse_date(day).date() > get_today():
        day = None
    if season and base.major_league and "current" in season.lower():
        season = season.lower().replace("current", str(loading.find_latest_season()))
    if season or day:
        options |= {"seasons": season, "featured": None, "as_of": day}
    elif base.major_league and not paths.find_project_root():
        options["seasons"] = loading.find_latest_season()
    with override_settings(base, **options):
        if season and day and report.featured() != report.settings().seasons[-1]:
            raise InputError(f"{day} falls in the {report.featured()} season, not in {season}. Leave out one of them.")
        yield
        for message in report.messages():
            click.echo(message, err=True)
