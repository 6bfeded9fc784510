"""The archive of published forecasts: a CSV file that is only appended to. docs/current-season.md gives its format."""

import csv
import io
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.errors import InputError
from analysis.games.filters import select_fixtures

# Relative to the project's root.
ARCHIVE_FILE = "data/forecasts.csv"
# These identify a game in every source, which its id does not.
KEY_COLUMNS = ["date", "away", "home", "number"]
STARTER_COLUMNS = ["away_starter_name", "home_starter_name"]
NUMBER_COLUMNS = ["away_runs", "home_runs", "win_probability"]
COLUMNS = [*KEY_COLUMNS, *STARTER_COLUMNS, *NUMBER_COLUMNS]
DECIMALS = 4
_DTYPES = (
    dict.fromkeys(COLUMNS, "str") | dict.fromkeys(NUMBER_COLUMNS, "float64") | {"date": "M8[us]", "number": "int64"}
)


def _parse_number(text: str, maximum: float = 100) -> float:
    if not 0 <= (value := float(text)) <= maximum:
        raise ValueError(text)
    return value


# The parser of each column that is not text, and its valid values as an error describes them.
_PARSERS: dict[str, tuple[Callable[[str], Any], str]] = {
    "date": (lambda text: date.fromisoformat(text.removesuffix(" 00:00:00")), "written as year-month-day"),
    "number": (int, "an integer"),
    "away_runs": (_parse_number, "a number of runs"),
    "home_runs": (_parse_number, "a number of runs"),
    "win_probability": (lambda text: _parse_number(text, maximum=1), "a number from 0 to 1"),
}


def _read_text(file: Path) -> str:
    try:
        return file.read_bytes().decode("utf-8-sig") if file.is_file() else ""
    except UnicodeDecodeError as error:
        raise InputError(f"{file} must be encoded as UTF-8. In a spreadsheet, save it as 'CSV UTF-8'.") from error


def _parse_cell(record: dict[str, str], column: str, location: str) -> Any:
    text = record[column].strip()
    if column not in _PARSERS:
        return text or None
    parse, requirement = _PARSERS[column]
    try:
        return parse(text)
    except ValueError as error:
        raise InputError(
            f"{location}: {column} must be {requirement}, got {text!r}. "
            "If a spreadsheet reformatted the file, restore it from version control."
        ) from error


def read_archive(file: Path) -> pd.DataFrame:
    """Return the last row of each game in `file`, or an empty table if `file` does not exist."""
    reader = csv.DictReader(io.StringIO(_read_text(file), newline=None), restval="")
    if reader.fieldnames and not set(COLUMNS) <= set(reader.fieldnames):
        raise InputError(f"{file} must have the comma-separated columns {COLUMNS}, got {reader.fieldnames}.")
    rows = [
        [_parse_cell(record, column, f"{file}, line {reader.line_num}") for column in COLUMNS]
        for record in reader
        if any(record.values())
    ]
    entries = pd.DataFrame(rows, columns=COLUMNS).astype(_DTYPES)
    return entries.drop_duplicates(KEY_COLUMNS, keep="last", ignore_index=True)


def _build_entries(forecasts: pd.DataFrame) -> pd.DataFrame:
    # A single game has the number 1, so that its key survives its becoming the first of a doubleheader.
    entries = forecasts[COLUMNS].assign(number=forecasts.number.clip(lower=1)).astype(_DTYPES)
    return entries.round(dict.fromkeys(NUMBER_COLUMNS, DECIMALS))


def _find_entries(forecasts: pd.DataFrame, file: Path) -> pd.DataFrame:
    """Return the entry in `file` for each row of `forecasts`, with missing values where it has none."""
    keys = _build_entries(forecasts)[KEY_COLUMNS]
    return keys.merge(read_archive(file), how="left").set_axis(forecasts.index)


def apply_archive(forecasts: pd.DataFrame, file: Path) -> pd.DataFrame:
    """Return `forecasts` with the numbers and starters' names that `file` has for them, and a `published` flag."""
    entries = _find_entries(forecasts, file)
    is_published = entries.win_probability.notna()
    columns = {name: entries[name].where(is_published, forecasts[name]) for name in STARTER_COLUMNS + NUMBER_COLUMNS}
    return forecasts.assign(**columns, published=is_published)


def get_start_times(games: pd.DataFrame) -> pd.Series:
    """Return each game's `start_time`. A doubleheader's second game that has none takes the first game's."""
    return games.start_time.fillna(games.groupby(["date", "home"]).start_time.transform("min"))


def append_forecasts(forecasts: pd.DataFrame, file: Path, now: pd.Timestamp) -> int:
    """Append to `file` the new or changed `forecasts` of games that start after `now`. Return their number.

    A game without a start time gets its first entry only.
    """
    entries, previous = _build_entries(forecasts), _find_entries(forecasts, file)
    start_times = get_start_times(forecasts)
    is_open = (start_times > now) | (start_times.isna() & previous.win_probability.isna())
    is_changed = ~((entries == previous) | (entries.isna() & previous.isna())).all(axis=1)
    entries = entries[is_open & is_changed & forecasts.index.isin(select_fixtures(forecasts).index)]
    if entries.empty:
        return 0

    text = _read_text(file)
    # A user may have reordered the columns, or added some.
    header = next(csv.reader(io.StringIO(text, newline=None)), COLUMNS)
    separator = "\n" if text and not text.endswith("\n") else ""
    lines = entries.reindex(columns=header).to_csv(index=False, header=not text, lineterminator="\n")
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", encoding="utf-8", newline="") as stream:
        stream.write(separator + lines)
    return len(entries)
