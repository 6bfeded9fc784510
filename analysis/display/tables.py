"""Tables for a page, a terminal and a spreadsheet."""

import base64
import html
import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.display import markup
from analysis.display.cells import Column, clip_open, format_cell, format_column, split_definition
from analysis.display.markup import Markup
from analysis.display.table_html import STATUS_MARKS, TableOptions, format_html_table
from analysis.display.validation import validate_columns, validate_probabilities
from analysis.errors import InputError, validate_choice, validate_integer
lazy from analysis.evaluation import scoring

# Columns that name a row, in the order in which a download puts them first.
_NAME_COLUMNS = ["player", "pitcher", "batter", "club", "name", "team"]


def _list_names(names: str | Iterable[str] | None) -> list[str]:
    return [] if names is None else [names] if isinstance(names, str) else list(names)


def _format_print_table(
    rows: pd.DataFrame, columns: Mapping[str, Column], options: TableOptions, row_limit: int | None
) -> str:
    """Return the first `row_limit` rows as a pipe table, which Quarto converts to any format without a subprocess."""
    printed = rows[:row_limit]
    lines = [[markup.escape(column.heading) for column in columns.values()], []]
    for column in columns.values():
        dashes = "-" * (2 + max(map(len, [*column.heading.split(), *column.texts[:row_limit], "-"])))
        lines[1].append(f"{dashes}:" if column.kind == "number" else f":{dashes}")
    starts_group = ~printed[options.group_by].duplicated() if options.group_by else None
    for index in printed.index:
        if starts_group is not None and starts_group[index]:
            lines.append([f"**{markup.escape(printed.at[index, options.group_by])}**"])
        texts = {name: column.texts[index] for name, column in columns.items()}
        for name, status_column in options.status_columns.items():
            texts[name] = STATUS_MARKS.get(str(printed.at[index, status_column]), texts[name])
        lines.append([markup.escape(text) for text in texts.values()])
    markdown = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    if len(printed) < len(rows):
        markdown += f"\n\nThe first {len(printed)} of {len(rows):,} rows; the website has them all."
    return markup.format_div(markup.PRINT_ONLY, markup.format_div(".print-table", f"\n{markdown}\n"))


def _sort_into_groups(rows: pd.DataFrame, group_columns: list[str]) -> pd.DataFrame:
    """Return `rows` with equal values of `group_columns` adjacent, in order of first appearance."""
    for column in group_columns:
        if rows[column].isna().any():
            raise InputError(f"The column {column!r} groups rows, so it must have no missing value.")
    if not group_columns:
        return rows
    order = np.lexsort([pd.factorize(rows[column])[0] for column in reversed(group_columns)])
    return rows.iloc[order].reset_index(drop=True)


def _select_key_columns(columns: Mapping[str, Column], key: str | Sequence[str] | None) -> tuple[str, list[str]]:
    """Return the column that names a row, and the columns that a phone keeps in view."""
    names = list(columns)
    name_column = next((name for name in names[:2] if columns[name].kind != "number"), names[0])
    later_numbers = [name for name in names[names.index(name_column) + 1 :] if columns[name].kind == "number"]
    return name_column, _list_names(key) or later_numbers[:1]


def table(
    rows: pd.DataFrame,
    in_pdf: int | None = 40,
    optional: Iterable[str] = (),
    key: str | Sequence[str] | None = None,
    *,
    shade_columns: str | Sequence[str] = (),
    club_columns: str | Mapping[str, str] | None = None,
    link_columns: Mapping[str, str] | None = None,
    status_columns: Mapping[str, str] | None = None,
    group_by: str | None = None,
    keep_together: str | None = None,
    site_search: bool = False,
    **columns: str | None,
) -> Markup:
    """Return a table that readers can sort, and search if it has over 16 rows.

    The site shows the first 25 rows of a table of over 40, and its search covers them all. A column sorts by its
    values, so pass dates as dates, with a format such as "Date|%b %d".

    Args:
        rows: A search also finds a row by its `name`, `club`, `team`, `park`, `city` and `aliases`, displayed or
            not, and by a major-league club's former names.
        in_pdf: The number of rows in print, or None for all.
        optional: Columns to omit if `rows` lacks them.
        key: The column or columns that a phone keeps in view; by default, the first number after the row's name.
        shade_columns: Columns of probabilities, which the site shades by value.
        club_columns: The column that names the club in `team`, or a mapping from such columns to columns of
            club codes. On the site each name gets its club's color and a link to the club page.
        link_columns: A mapping from displayed columns to columns of URLs.
        status_columns: A mapping from displayed columns to columns of "clinched", "eliminated", "open" or missing
            values. A mark replaces the text of the first two. An open "chance" is never shown as 0% or 100%.
        group_by: A column whose values head groups of rows, such as divisions. Rows sort within their group.
        keep_together: A column whose equal values make rows one unit, such as a game, under sort and search.
        site_search: Whether each row is an entry in the site's search, under its name.
        **columns: "Heading", "Heading|.2f", "Heading|chance" or "Heading|{low} to {high}"; by default, all columns.

    Example:
        >>> rows = pd.DataFrame({"team": ["CHC"], "best": [0.998], "low": [1], "high": [3]})
        >>> result = an.table(rows, team="Team", range="Range|{low} to {high}", best="Best|chance")
        >>> "1 to 3" in result.html and "&gt;99%" in result.html
        True
    """
    if in_pdf is not None:
        validate_integer("in_pdf", in_pdf, 0)
    rows = validate_columns("rows", rows, allow_empty=True).rename(columns=str)
    absent = set(_list_names(optional)) - set(rows)
    definitions = {name: split_definition(text) for name, text in columns.items() if text and name not in absent}
    definitions = definitions or {name: (name, "") for name in rows}
    if not definitions:
        raise InputError("rows must have at least one column, got none.")

    club_codes = {club_columns: "team"} if isinstance(club_columns, str) else club_columns or {}
    links, statuses, shaded = link_columns or {}, status_columns or {}, _list_names(shade_columns)
    group_columns = _list_names(group_by) + _list_names(keep_together)
    sources = [*shaded, *club_codes.values(), *links.values(), *statuses.values(), *group_columns]
    validate_columns("rows", rows, sources, allow_empty=True)
    validate_probabilities("shade_columns", rows[shaded])
    for status_column in statuses.values():
        for status in rows[status_column].dropna().unique():
            validate_choice(status_column, status, ["", "open", *STATUS_MARKS])
    references = {"shade_columns": shaded, "club_columns": club_codes, "link_columns": links}
    references |= {"status_columns": statuses, "key": set(_list_names(key)) - absent - set(columns)}
    for parameter, names in references.items():
        for name in names:
            validate_choice(parameter, name, definitions)

    rows = _sort_into_groups(rows, group_columns)
    open_columns = {name: status for name, status in statuses.items() if definitions[name][1] == "chance"}
    rows = rows.assign(**{name: clip_open(rows[name], rows[status]) for name, status in open_columns.items()})
    formatted = {name: format_column(rows, name, *definition) for name, definition in definitions.items()}
    name_column, key_columns = _select_key_columns(formatted, key)
    options = TableOptions(
        name_column, key_columns, shaded, club_codes, links, statuses, group_by, keep_together, site_search
    )
    web_table = markup.embed_html(format_html_table(rows, formatted, options), web_only=True)
    print_table = _format_print_table(rows, formatted, options, in_pdf)
    return Markup(web_table.text + print_table, web_table.html, web_table.text)


def score_table(games: pd.DataFrame, models: Sequence[str], baseline: str) -> Markup:
    """Return a table of each model's Brier score, its paired difference from `baseline`, accuracy and log loss.

    Args:
        games: A table with `won`, and a column of home win probabilities for each model.
        models, baseline: Names of those columns.

    Example:
        >>> games = pd.DataFrame({"won": [1, 0, 1], "Model": [0.6, 0.4, 0.6], "Coin": 0.5})
        >>> "0.1600" in an.score_table(games, ["Model", "Coin"], baseline="Coin").html
        True
    """
    if validate_columns("games", games, allow_empty=True).empty:
        return Markup("There are no games to score.")
    scores = scoring.scoreboard(games, models, baseline)
    scores.loc[scores.index == baseline, ["difference", "low", "high"]] = None
    return table(
        scores,
        key=["brier", "difference", "interval"],
        model="Model",
        brier="Brier|.4f",
        difference="Gap|+.4f",
        interval="95% interval|{low:+.4f} to {high:+.4f}",
        accuracy="Winners picked|.1%",
        log_loss="Log loss|.4f",
    )


def _escape_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def format_csv(rows: pd.DataFrame) -> str:
    """Return `rows` as CSV. Text that a spreadsheet would evaluate as a formula gets a leading apostrophe."""
    escaped = rows.apply(lambda column: column.map(_escape_formula) if column.dtype.kind == "O" else column)
    return escaped.to_csv(index=False, float_format="%.5g", lineterminator="\n")


def format_text(rows: pd.DataFrame, **formats: str) -> str:
    """Return `rows` as aligned columns for a terminal."""
    cells = rows.astype(object).apply(
        lambda column: column.map(lambda value: format_cell(value, formats.get(column.name, "")))
    )
    with pd.option_context("display.unicode.east_asian_width", True):
        return cells.to_string(index=False) + "\n"


def download(rows: pd.DataFrame, name: str, descriptions: Mapping[str, str] | None = None) -> Markup:
    """Return a link, on the site only, to `rows` as a CSV file that is embedded in the page.

    Args:
        rows: The columns that name a row come first, and `id` is omitted. An empty table gives no link.
        name: The file's name, without ".csv".
        descriptions: The meaning of each column, listed in a fold beside the link.

    Example:
        >>> rows = pd.DataFrame({"wins": [103], "team": ["CHC"]})
        >>> "Download wins.csv" in an.download(rows, "wins", {"wins": "Games won"}).html
        True
    """
    rows = validate_columns("rows", rows, descriptions or (), allow_empty=True).drop(columns="id", errors="ignore")
    if rows.empty:
        return Markup("")
    rows = rows[list(dict.fromkeys([*rows.filter(_NAME_COLUMNS), *rows]))]
    content = base64.b64encode(format_csv(rows).encode("utf-8-sig")).decode()
    filename = re.sub(r"[^\w.-]", "-", name) + ".csv"
    link = f'<a class="download" download="{filename}" href="data:text/csv;base64,{content}">Download {filename}</a>'
    if descriptions:
        entries = "".join(
            f"<dt>{html.escape(column)}</dt><dd>{html.escape(text)}</dd>" for column, text in descriptions.items()
        )
        link += f'<details class="column-descriptions"><summary>Its columns</summary><dl>{entries}</dl></details>'
    return markup.embed_html(link, web_only=True)
