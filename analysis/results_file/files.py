"""A text file, workbook, zip archive or data frame, opened as sheets of rows."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

import pandas as pd
lazy from bs4 import UnicodeDammit
lazy from python_calamine import CalamineError, CalamineWorkbook

from analysis.errors import InputError
from analysis.games.schema import MAX_GAMES

MAX_BYTES = 300_000_000
# A game can take two rows, one for each team.
MAX_ROWS = 2 * MAX_GAMES + 1_000
MAX_COLUMNS = 500
FRAME_NAME = "The table"
_WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DELIMITERS = ",;\t|"


@dataclass(frozen=True)
class Sheet:
    """`row_readers` each iterate over the rows: a workbook has one, and text has one for each delimiter."""

    name: str
    row_readers: list[Callable[[], Iterator[list]]]


def _check_limit(name: str, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise InputError(f"{name} has {size:,} {unit}; the limit is {limit:,}.")


def _open_text(name: str, content: bytes) -> Sheet:
    _check_limit(name, max(content.count(b"\n"), content.count(b"\r")), MAX_ROWS, "rows")
    # The order is fixed because detection from a few names decodes Żółć as Korean and Köln as Chinese.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    encoding, text = str(decoded.original_encoding), decoded.unicode_markup or ""
    is_western = encoding == "windows-1252" and not re.search(r"[^\x00-\x7f]{4}", text)
    if not (encoding.startswith("utf") or is_western):
        raise InputError(
            f"{name} is not in UTF-8 or a Western European encoding. Save it as CSV UTF-8, or as a workbook."
        )
    utf8 = text.encode()
    return Sheet(name, [partial(_read_csv_rows, name, utf8, delimiter) for delimiter in _DELIMITERS])


def _read_csv_rows(name: str, utf8: bytes, delimiter: str) -> Iterator[list]:
    lines = io.TextIOWrapper(io.BytesIO(utf8), encoding="utf-8-sig", newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line_number, column_count = 0, 0
    try:
        for row in reader:
            # A cell may contain a line break, but one that contains whole rows has no closing quote.
            if reader.line_num > line_number + 1 and column_count > 3:
                inner_lines = (line for cell in row for line in cell.splitlines()[1:])
                if any(line.count(delimiter) >= column_count - 1 for line in inner_lines):
                    raise csv.Error("a cell runs on over later rows")
            line_number, column_count = reader.line_num, max(column_count, len(row))
            yield row
    except csv.Error as error:
        raise InputError(f"{name}, row {line_number + 1}: {error}; look for an unclosed quote.") from error


def _open_workbook(name: str, content: bytes) -> Iterator[Sheet]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet_name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=False)
            full_name = f"{name}, sheet '{sheet_name}'"
            _check_limit(full_name, sheet.width, MAX_COLUMNS, "columns")
            yield Sheet(full_name, [sheet.to_python(skip_empty_area=False).__iter__])
    except CalamineError as error:
        raise InputError(f"{name} cannot be opened as a workbook ({error}). Save it again.") from error


def _open_content(name: str, content: bytes) -> Iterator[Sheet]:
    suffix = Path(name).suffix.lower()
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked_bytes = sum(entry.file_size for entry in archive.filelist)
            _check_limit(name, unpacked_bytes, MAX_BYTES, "bytes unpacked")
            if suffix not in _WORKBOOK_SUFFIXES:
                for entry in archive.filelist:
                    member = Path(entry.filename)
                    if not (entry.is_dir() or member.name.startswith(".") or member.suffix.lower() == ".zip"):
                        yield from _open_content(f"{name}/{entry.filename}", archive.read(entry))
                return
    if suffix == ".zip":
        raise InputError(f"{name} is not a whole zip file.")
    if suffix in _WORKBOOK_SUFFIXES:
        yield from _open_workbook(name, content)
    else:
        yield _open_text(name, content)


def validate_path(path: str | PathLike[str]) -> Path:
    """Return `path`, or raise InputError unless it is a file of 1 to MAX_BYTES bytes."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"There is no file {path}.")
    _check_limit(file.name, file.stat().st_size, MAX_BYTES, "bytes")
    if not file.stat().st_size:
        raise InputError(f"{file.name} is empty.")
    return file


def open_frame(frame: pd.DataFrame) -> Sheet:
    """Return `frame` as a sheet whose first row is its column names. A named index becomes columns."""
    _check_limit(FRAME_NAME, len(frame), MAX_ROWS, "rows")
    if any(frame.index.names) and not frame.columns.isin(frame.index.names).any():
        frame = pd.concat([frame.index.to_frame(index=False), frame.reset_index(drop=True)], axis=1)
    values = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    return Sheet(FRAME_NAME, [[list(frame.columns), *values].__iter__])


def open_file(path: Path) -> Iterator[Sheet]:
    """Yield the sheets of a text file, a workbook, or a zip archive of those."""
    try:
        yield from _open_content(path.name, path.read_bytes())
    except (OSError, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"Cannot read {path}: {error}.") from error
