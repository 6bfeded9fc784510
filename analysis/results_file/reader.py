"""The public calls that read a results file into the game table."""

import logging
from collections.abc import Iterable, Mapping
from datetime import date
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

from analysis import progress
from analysis.cache import cached
from analysis.errors import InputError
from analysis.games.dates import get_today
from analysis.games.filters import select_played
from analysis.games.names import format_suggestion
from analysis.games.schema import COLUMNS, MAX_GAMES, build_game_table, check_games, normalize_games
from analysis.results_file import files, names, repeats, sheets
from analysis.results_file.cells import normalize_cell
from analysis.results_file.context import NoGameTableError, ParseContext
from analysis.results_file.header import FIELDS
from analysis.results_file.options import ReadOptions
from analysis.results_file.result import ParseResult, summarize_changes
from analysis.results_file.rows import parse_rows
from analysis.results_file.stages import STAGES

type Source = str | PathLike[str] | pd.DataFrame

# The columns that follow the game table's own, each only if some game has a value. `read_schedule` describes them.
_TEXT_COLUMNS = ("home_division", "away_division", "time", "shootout_winner")
_FLAG_COLUMNS = ("overtime", "double_forfeit", "if_necessary")


def _validate_options(arguments: Mapping[str, Any]) -> ReadOptions:
    """Return `arguments` as options whose text is normalized as the file's cells are."""
    try:
        options = ReadOptions(**{name: value for name, value in arguments.items() if value is not None})
    except ValidationError as error:
        detail = error.errors()[0]
        name = str(detail["loc"][0])
        if detail["type"] == "extra_forbidden":
            raise InputError(
                f"'{name}' is not an option.{format_suggestion(name, ReadOptions.model_fields)}"
            ) from error
        raise InputError(f"{name}: {detail['msg']}, got {detail['input']!r}.") from error
    for field in options.columns:
        if field not in FIELDS:
            hint = format_suggestion(field, FIELDS) or f" The meanings are: {', '.join(FIELDS)}."
            raise InputError(f"columns: '{field}' is not something that a column can hold.{hint}")
    for code, stage in options.stages.items():
        if stage not in STAGES:
            raise InputError(f"stages: '{code}' cannot mean '{stage}'. The stages are: {', '.join(STAGES)}.")
    aliases = {normalize_cell(alias): normalize_cell(name) for alias, name in options.aliases.items()}
    for alias, name in aliases.items():
        if aliases.get(name, name) != name:
            raise InputError(f"aliases: '{alias}' becomes '{name}', which is an alias too. Point both at one name.")
    return options.model_copy(
        update={
            "columns": {field: text and normalize_cell(text) for field, text in options.columns.items()},
            "aliases": aliases,
            "stages": {normalize_cell(code).casefold(): stage for code, stage in options.stages.items()},
        }
    )


def _parse_sheets(all_sheets: Iterable[files.Sheet], context: ParseContext) -> list[sheets.ParsedSheet]:
    """Return the sheets that hold games. One with winners alone, such as past champions, yields to any with scores."""
    parsed, errors = {}, {}
    for sheet in all_sheets:
        try:
            parsed[sheet.name] = sheets.parse_sheet(sheet, context)
        except NoGameTableError as error:
            errors[sheet.name] = error
    if not parsed:
        raise next(iter(errors.values()), InputError("The file holds no games."))
    unscored = [name for name, sheet in parsed.items() if "is_unscored" in sheet.rows and sheet.rows.is_unscored.any()]
    if len(unscored) < len(parsed):
        for name in unscored:
            if not parsed[name].missing_results:
                context.notes.append(f"{name} has no scores, and is not used.")
                del parsed[name]
    context.notes += [f"{name} holds no table of games." for name in errors]
    return list(parsed.values())


def _check_fixtures_only(parsed: list[sheets.ParsedSheet], rows: pd.DataFrame, context: ParseContext) -> None:
    """Raise InputError if no sheet has results, but an unused column could hold those of past games."""
    is_declared = any(field.endswith("_score") for field in context.options.columns)
    if is_declared or not all(sheet.missing_results for sheet in parsed):
        return
    past_rows = rows.index[rows.date < context.today]
    for sheet in parsed:
        if (sheet.extra_columns[sheet.unused].reindex(past_rows, fill_value="") != "").any(axis=None):
            raise InputError(f"{sheet.missing_results} If it holds only fixtures, say so (--column home_score=).")


def _parse_games(parsed: list[sheets.ParsedSheet], context: ParseContext) -> pd.DataFrame:
    """Return every sheet's games. Text is parsed as one table, so that dates and seasons are settled once."""
    tables = [names.apply_aliases(sheet.rows, context) for sheet in parsed]
    games = [rows for rows in tables if "is_unscored" not in rows]
    if text_tables := [rows for rows in tables if "is_unscored" in rows and len(rows)]:
        games.append(parse_rows(pd.concat(text_tables).fillna(""), context))
    return normalize_games(pd.concat(games) if games else {"home": [], "away": []})


def _build_extra_columns(rows: pd.DataFrame, parsed: list[sheets.ParsedSheet]) -> pd.DataFrame:
    """Return the columns that follow the game table's own: those that the reader derives, then the file's."""
    flags = rows.reindex(columns=[*_FLAG_COLUMNS, "home_won_shootout", "away_won_shootout"]).eq(True)
    shootout_winner = pd.Series(index=rows.index, dtype="str").mask(flags.home_won_shootout, "home")
    text = rows.assign(shootout_winner=shootout_winner.mask(flags.away_won_shootout, "away"))
    columns = {name: text[name].astype("str") for name in _TEXT_COLUMNS if name in text and text[name].notna().any()}
    columns |= {name: flags[name] for name in _FLAG_COLUMNS if flags[name].any()}

    parsed_as = {pair for sheet in parsed for pair in sheet.columns}
    for header, column in pd.concat([sheet.extra_columns for sheet in parsed]).reindex(rows.index).items():
        if (header, header) not in parsed_as or header not in columns:
            is_reserved = header in (*COLUMNS, *_TEXT_COLUMNS, *_FLAG_COLUMNS)
            columns[f"{header}_in_file" if is_reserved else header] = sheets.infer_column_type(column.fillna(""))
    return pd.DataFrame(columns, rows.index)


def _list_notes(context: ParseContext) -> list[str]:
    unused_aliases = [alias for alias in context.options.aliases if alias not in context.used_aliases]
    return [
        *summarize_changes(context.get_changes()),
        *dict.fromkeys(context.notes),
        *(f"The alias '{alias}' matches no name." for alias in unused_aliases),
    ]


def _parse_source(name: str, all_sheets: Iterable[files.Sheet], context: ParseContext) -> ParseResult:
    with progress.show_timer(f"Reading {name}"):
        parsed = _parse_sheets(all_sheets, context)
        rows = _parse_games(parsed, context)
        _check_fixtures_only(parsed, rows, context)
        if rows.empty:
            raise InputError(" ".join([f"{name} holds no games with a score.", *_list_notes(context)]))
        if rows.date.notna().any():
            context.reject_rows(rows.date.isna(), "the date is missing. Fill it in.")
        check_games(rows, lambda position: context.locate_row(rows.index[position]))
        rows = names.split_duplicate_starters(repeats.drop_repeats(rows, context), context)
        if len(rows) > MAX_GAMES:
            raise InputError(f"{name} has {len(rows):,} games; the limit is {MAX_GAMES:,}.")
        context.record_changes(rows, rows.forfeit.notna(), "a forfeit", rows.get("forfeit_text"), "forfeit")
        is_moved = rows.stage == "postseason"
        context.record_changes(rows, is_moved, "a postseason game", rows.get("stage_text"), "postseason")
        extra_columns = _build_extra_columns(rows, parsed)
        table = pd.concat([rows[list(COLUMNS)].assign(source="file"), extra_columns], axis=1)
        games = build_game_table(table, str, extra_columns)

    if games.game_id.isna().any() or games.game_id.duplicated().any():
        games["game_id"] = (games.index + 1).astype(str)
    if games.date.isna().all():
        context.notes.append("There are no dates, so tests on later games take the rows to be in the order of play.")
    if select_played(games).empty:
        context.notes.append("No game has a result yet.")
    elif games.home_score.isna().all():
        context.notes.append("There are no scores, so only who won is used.")
    return ParseResult(
        name,
        games,
        columns=list(dict.fromkeys(pair for sheet in parsed for pair in sheet.columns)),
        unused=list(dict.fromkeys(header for sheet in parsed for header in sheet.unused)),
        notes=[*_list_notes(context), *names.describe_similar_names(games)],
        changes=context.get_changes(),
    )


def _parse_game_table(games: pd.DataFrame, context: ParseContext) -> ParseResult:
    """Return a frame that is already a game table, checked and with its aliases applied."""
    if context.options.columns or context.options.stages:
        raise InputError("This is already a table of games, which takes no columns or stages.")
    games = build_game_table(
        names.apply_aliases(games, context),
        lambda position: f"{files.FRAME_NAME}, row {position + 2}",
        games.columns.drop(list(COLUMNS)),
    )
    columns = [("all", "the game table's own")]
    return ParseResult(files.FRAME_NAME, games, columns, [], _list_notes(context), context.get_changes())


@cached
def _parse_file(path: Path, options: dict[str, Any], today: date) -> ParseResult:
    context = ParseContext(ReadOptions(**options), pd.Timestamp(today))
    return _parse_source(path.name, files.open_file(path), context)


def parse_results(source: Source, **arguments: Any) -> ParseResult:
    """Return the games and fixtures in `source`, and how it was understood. The arguments are `read_games`'s."""
    options = _validate_options(arguments)
    if isinstance(source, pd.DataFrame):
        context = ParseContext(options, pd.Timestamp(get_today()))
        if set(COLUMNS) <= set(source.columns):
            return _parse_game_table(source, context)
        return _parse_source(files.FRAME_NAME, [files.open_frame(source)], context)
    if not isinstance(source, str | PathLike):
        raise InputError(f"path must be a file's path or a data frame, got a {type(source).__name__}.")
    return _parse_file(files.validate_path(source), options.model_dump(), get_today())


def read_schedule(path: Source, **options: Any) -> pd.DataFrame:
    """Return the games in a results file, with the fixtures still to be played. The file's notes are logged.

    Args:
        path: As for `read_games`.
        **options: As for `read_games`.

    Returns:
        The game table, in which a fixture is a row with no result. These columns follow its own, each only if some
        game has a value: `home_division` and `away_division`; `time`, the start time as text; `shootout_winner`,
        "home" or "away" where the scores are level; and the flags `overtime` (a shoot-out included),
        `double_forfeit` and `if_necessary`. The file's other columns come last.

    Example:
        >>> rows = pd.DataFrame({"home": ["Otters", "Herons"], "away": ["Herons", "Otters"], "score": ["5-3", ""]})
        >>> an.fixtures(an.read_schedule(rows)).home.tolist()
        ['Herons']
    """
    result = parse_results(path, **options)
    for note in result.notes:
        logging.getLogger("analysis").warning(note)
    return result.schedule


def read_games(
    path: Source,
    columns: Mapping[str, str | None] | None = None,
    aliases: Mapping[str, str] | None = None,
    year: int | None = None,
    day_first: bool | None = None,
    keep_repeats: bool = False,
    stages: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Return the played games in a results file. What was left out or assumed is logged.

    Args:
        path: A CSV, TSV, Excel or OpenDocument file or a Retrosheet game log, zipped or not; or a data frame.
        columns: The header of each field that is not recognised: `{"home": "Hosts"}`. None ignores a field.
        aliases: Replacements for the spellings of teams, starters, parks, divisions, statuses, venues and remarks.
        year: The year of dates that have none.
        day_first: Whether 03/04/2024 is the 3rd of April.
        keep_repeats: Whether identical rows are separate games.
        stages: The stage that each of the file's codes stands for: "regular", "postseason" or "exhibition".

    Returns:
        The rows of `read_schedule` that have a result.

    Raises:
        InputError: If the file is ambiguous or invalid, or holds only fixtures.

    Example:
        >>> rows = pd.DataFrame({"Hosts": ["Otters"], "away": ["Herons"], "score": ["5-3"]})
        >>> games = an.read_games(rows, columns={"home": "Hosts"}, aliases={"Otters": "Riverside Otters"})
        >>> games[["home", "home_score", "away_score"]].values.tolist()
        [['Riverside Otters', 5, 3]]
    """
    schedule = read_schedule(
        path, columns=columns, aliases=aliases, year=year, day_first=day_first, keep_repeats=keep_repeats, stages=stages
    )
    games = select_played(schedule).reset_index(drop=True)
    if games.empty and len(schedule):
        name = files.FRAME_NAME if isinstance(path, pd.DataFrame) else Path(path).name
        raise InputError(f"{name} holds no games with a score, only fixtures. read_schedule returns those.")
    return games
