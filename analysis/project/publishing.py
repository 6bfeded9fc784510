"""Records the forecasts that a render of a live season publishes."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from analysis import report
from analysis.display import say
from analysis.forecast import archive
from analysis.games.dates import get_now, get_today, parse_date
from analysis.mlb import loading


def record_forecasts(root: Path, print_message: Callable[[str], None]) -> None:
    """Append today's forecasts to the archive under `root`, if the featured season is live and its data is today's."""
    status = loading.get_data_status(report.featured())
    if report.settings().as_of or not status.is_live or status.is_stale:
        return
    games = report.games_on(get_today())
    # A resumed game began on an earlier day.
    games = games[games.date == parse_date(get_today())]
    if games.empty:
        return
    now = pd.Timestamp(get_now().astimezone())
    if row_count := archive.append_forecasts(report.forecasts(games, archived=False), root / archive.ARCHIVE_FILE, now):
        print_message(f"Added {say.count(row_count, 'forecast')} to {archive.ARCHIVE_FILE}.")
