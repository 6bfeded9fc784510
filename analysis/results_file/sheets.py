"""Locating the table of games on a sheet."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from analysis.errors import InputError
from analysis.games.names import format_suggestion, normalize_name
from analysis.results_file import dates, files, gamelog, layouts, stages, words
from analysis.results_file.cells import match_cells, normalize_cell, read_columns
from analysis.results_file.columns import assign_fields
from analysis.results_file.context import SHEET_STRIDE, NoGameTableError, ParseContext
from analysis.results_file.header import LAYOUTS, Layout, parse_header
from analysis.results_file.options import ReadOptions
from analysis.results_file.table import Table, parse_headers

# The header is searched for in this many rows.
HEAD_ROW_COUNT = 50
_MAX_HEADER_CANDIDATES = 5
_ADD_HEADER_HINT = "Add a header row that names the columns, such as: date,home,away,home score,away score."
# Columns that are parsed, and also kept as the file has them.
_KEPT_FIELDS = r"remarks.*|time|round|overtime|(?:\w+_)?(?:division|shootout)"


@dataclass
class ParsedSheet:
    """`rows` are text in the standard layout or, from a game log, columns of the game table.

    `missing_results` is set if the sheet has fixtures but no column of results.
    """

    rows: pd.DataFrame
    columns: list[tuple[str, str]]
    unused: list[str] = field(default_factory=list)
    extra_columns: pd.DataFrame = field(default_factory=pd.DataFrame)
    missing_results: NoGameTableError | None = None


def _locate_configured_columns(texts: list[str], options: ReadOptions) -> dict[str, int]:
    """Return the position in the header row `texts` of each column in `options.columns` that it has."""
    keys = [normalize_name(text) for text in texts]
    return {
        name: texts.index(text) if text in texts else keys.index(normalize_name(text))
        for name, text in options.columns.items()
        if text and normalize_name(text) in keys
    }


def _could_be_header(texts: list[str], options: ReadOptions) -> bool:
    """Return whether the row has a configured column, or two cells that could head teams or results."""
    headers = [parse_header(text) for text in texts if len(text) < 60 and not text.isdigit()]
    count = sum(bool(header.side_tokens) or any(map(header.matches, ("name", "runs", "score"))) for header in headers)
    return len(texts) > 1 and (count >= 2 or bool(_locate_configured_columns(texts, options)))


def _is_game_row(texts: list[str]) -> bool:
    number_count = sum(text.isdigit() for text in texts)
    has_date = any(re.fullmatch(dates.UNAMBIGUOUS_DATE, text, re.IGNORECASE) for text in texts)
    return len(texts) >= 3 and (has_date or 2 <= number_count <= len(texts) - 2)


def _list_header_texts(table: Table) -> list[str]:
    return [header.text for header in table.headers]


def _check_table(table: Table, options: ReadOptions) -> None:
    """Raise InputError for an option that cannot be followed, a missing header, or unexplained stage codes."""
    texts = _list_header_texts(table)
    located = _locate_configured_columns(texts, options)
    for name, text in options.columns.items():
        if text and name not in located:
            raise InputError(f"{table.sheet_name} has no column '{text}'.{format_suggestion(text, texts)}")
    for position in located.values():
        if list(located.values()).count(position) > 1:
            raise InputError(f"columns: '{texts[position]}' is named twice, and can have only one meaning.")
    if _is_game_row([texts[position] for position in table.positions.values()]):
        raise InputError(f"{table.sheet_name}: the row taken as the header is a game. {_ADD_HEADER_HINT}")

    # Codes for kinds of game may stand for exhibitions. Those of rounds need no explanation.
    if "stage" in table.positions and not options.stages:
        header, column = table.get_header("stage"), table.get_cells("stage")
        if header.tokens & {"type", "kind"} and len(header.tokens) > 1 and stages.has_unknown_codes(column):
            codes = sorted(stages.classify_labels(column))
            raise InputError(
                f"{table.sheet_name}: '{header.text}' has the codes {', '.join(codes[:20])}. Under stages in the "
                "settings, say which mean postseason or exhibition (--stage CODE=postseason); the rest are then "
                "regular. If all are, say so of one (--stage CODE=regular)."
            )


def _parse_table(table: Table, layout: Layout, context: ParseContext) -> ParsedSheet:
    texts = _list_header_texts(table)
    columns = [
        (name.split()[0], texts[position] or f"(column {position + 1})") for name, position in table.positions.items()
    ]
    unused = {header.text: position for position, header in table.list_unassigned() if header.text}
    kept = {texts[position]: position for name, position in table.positions.items() if re.fullmatch(_KEPT_FIELDS, name)}
    extra_columns = pd.DataFrame({text: table.body[position] for text, position in (unused | kept).items() if text})
    return ParsedSheet(layouts.standardize_table(table, layout, context), columns, list(unused), extra_columns)


def _read_head(read_rows: Iterator[list]) -> list[list[str]]:
    rows = itertools.islice(read_rows, HEAD_ROW_COUNT)
    return [[normalize_cell(cell) for cell in row[: files.MAX_COLUMNS]] for row in rows]


def _iterate_tables(sheet: files.Sheet, options: ReadOptions, first_label: int) -> Iterator[Table | pd.DataFrame]:
    """Yield each way to split `sheet` into a header and a body, or its games if it is a game log."""
    for read_rows in sheet.row_readers:
        head = _read_head(read_rows())
        for index, row in enumerate(head):
            if gamelog.is_game_log(row):
                yield gamelog.read_game_log(itertools.islice(read_rows(), index, None), first_label + index)
        candidates = [index for index, row in enumerate(head) if _could_be_header(row, options)]
        for index in candidates[:_MAX_HEADER_CANDIDATES]:
            texts = [re.sub(r"^Unnamed: \d+$", "", text) for text in head[index]]
            rows = itertools.islice(read_rows(), index + 1, None)
            body = read_columns(rows, range(len(texts) + 1), first_label + index + 1)
            is_repeated_header = (body.iloc[:, :-1] == texts).sum(axis=1) > max(len(texts) / 2, texts.count("") + 1)
            if not is_repeated_header.all():
                positions = _locate_configured_columns(texts, options)
                yield Table(
                    sheet.name, parse_headers(texts), body[~is_repeated_header], positions, set(options.columns)
                )


def _build_missing_fields_error(table: Table, missing: list[str], options: ReadOptions) -> NoGameTableError:
    texts = _list_header_texts(table)
    flags = " ".join(f"--column {name}=NAME" for name in missing)
    hint = f"Name {'them' if missing[1:] else 'it'} under columns in the settings ({flags})."
    if absent := [text for name, text in options.columns.items() if text and name in missing]:
        hint = f"It has no column '{absent[0]}'.{format_suggestion(absent[0], texts)}"
    if _is_game_row(texts):
        hint = _ADD_HEADER_HINT
    listing = ", ".join(filter(None, texts))[:300]
    return NoGameTableError(f"{table.sheet_name}: found no column for {', '.join(missing)} among: {listing}. {hint}")


def parse_sheet(sheet: files.Sheet, context: ParseContext) -> ParsedSheet:
    """Return the games on `sheet`, or raise NoGameTableError."""
    options = context.options
    first_label = len(context.sheet_names) * SHEET_STRIDE + 1
    context.sheet_names.append(sheet.name)
    failures = []
    for candidate in _iterate_tables(sheet, options, first_label):
        if isinstance(candidate, pd.DataFrame):
            if options.columns or options.stages:
                raise InputError(f"{sheet.name} is a Retrosheet game log, which takes no columns or stages.")
            return ParsedSheet(candidate, [("all", "the fields of a Retrosheet game log")])
        table, layout = assign_fields(candidate, options.stages)
        missing = layouts.list_missing_fields(table, layout)
        if not missing:
            _check_table(table, options)
            return _parse_table(table, layout, context)
        failures.append((missing, table, layout))

    # A header in another language is no candidate, so the first of the widest rows stands in for it.
    rows = [row for read_rows in sheet.row_readers for row in _read_head(read_rows())]
    widest_row = max(rows, key=lambda row: sum(map(bool, row)), default=[])
    if not _is_game_row(widest_row) and _could_be_header(widest_row, options) and not failures:
        raise NoGameTableError(f"{sheet.name} holds no games.")
    fallback = Table(sheet.name, parse_headers(widest_row), pd.DataFrame(), {}, set())
    failures.append((layouts.list_missing_fields(fallback, LAYOUTS[0]), fallback, LAYOUTS[0]))

    missing, table, layout = min(
        failures, key=lambda failure: (_is_game_row(_list_header_texts(failure[1])), len(failure[0]))
    )
    error = _build_missing_fields_error(table, missing, options)
    if not table.has_fields(*layout, "date") or len(missing) < 2 or any(map(options.columns.get, missing)):
        raise error
    parsed = _parse_table(table, layout, context)
    parsed.missing_results = error
    return parsed


def infer_column_type(column: pd.Series) -> pd.Series:
    """Return one of the file's other columns as numbers or booleans, if it has nothing else."""
    values = column.mask(match_cells(column, words.BLANK))
    digits = values.str.replace(r"^(-?\d+),(\d\d?)$", r"\1.\2", regex=True).str.replace(r",(\d{3})", r"\1", regex=True)
    if digits.dropna().str.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)").all():
        return pd.to_numeric(digits)
    if values.str.lower().isin(["true", "false"]).all():
        return values.str.lower() == "true"
    return column.replace("", None)
