"""A table's HTML. assets/tables.js sorts and searches it."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from urllib.parse import urlencode

import pandas as pd

from analysis.display.cells import Column
from analysis.display.club_colors import get_club_color
from analysis.games import clubs

CLUB_PAGE = "/chapters/club.html"
STATUS_MARKS = {"clinched": "✓", "eliminated": "✕"}
_ALIAS_COLUMNS = ["club", "name", "team", "park", "city", "aliases"]
# The last season of each earlier name, and None for today's.
_NAMING_SEASONS = (1996, 2004, 2007, 2021, None)


@dataclass(frozen=True)
class TableOptions:
    """The arguments of `table` that affect its HTML, under the same names."""

    name_column: str
    key_columns: Sequence[str]
    shade_columns: Sequence[str]
    club_columns: Mapping[str, str]
    link_columns: Mapping[str, str]
    status_columns: Mapping[str, str]
    group_by: str | None
    keep_together: str | None
    site_search: bool


@functools.cache
def list_club_aliases(code: str) -> list[str]:
    """Return the present and former names of the club with `code`, or none if it is not a major-league club."""
    franchise = clubs.FORMER.get(code, code)
    if franchise not in clubs.CLUBS:
        return []
    return [*clubs.list_spellings(franchise), *(clubs.get_full_name(franchise, year) for year in _NAMING_SEASONS)]


def _format_attributes(attributes: Mapping[str, object]) -> str:
    return "".join(f' {name}="{escape(str(value))}"' for name, value in attributes.items() if value)


def _format_aliases(record: dict, options: TableOptions) -> str:
    """Return the distinct words, besides those in its cells, by which a search finds a row."""
    aliases = []
    for column in _ALIAS_COLUMNS:
        value = record.get(column)
        aliases += list(value) if pd.api.types.is_list_like(value) else [value]  # type: ignore[arg-type]
    codes = [record[column] for column in options.club_columns.values()]
    if str(record.get("club")).endswith(clubs.get_nickname(str(record.get("team")))):
        codes.append(record.get("team"))
    for code in codes:
        aliases += list_club_aliases(str(code))
    return " ".join(dict.fromkeys(word for alias in aliases if pd.notna(alias) for word in str(alias).split()))


def _format_content(text: str, name: str, record: dict, options: TableOptions) -> str:
    if name in options.status_columns and str(status := record[options.status_columns[name]]) in STATUS_MARKS:
        return f'<span class="{status}" role="img" aria-label="{status}" title="{status}">{STATUS_MARKS[status]}</span>'
    if name in options.link_columns and pd.notna(url := record[options.link_columns[name]]):
        return f'<a href="{escape(str(url))}">{escape(text)}</a>'
    if name in options.club_columns:
        code = str(record[options.club_columns[name]])
        if (franchise := clubs.FORMER.get(code, code)) in clubs.CLUBS:
            url = f"{CLUB_PAGE}?{urlencode({'club': clubs.get_full_name(franchise)})}"
            return f'<a class="club" style="--club:{get_club_color(franchise)}" href="{url}">{escape(text)}</a>'
    return escape(text)


def _format_classes(name: str, column: Column, options: TableOptions) -> str:
    classes = {column.kind: column.kind != "text", "name": name == options.name_column}
    classes["key"] = name in options.key_columns
    return " ".join(class_name for class_name, applies in classes.items() if applies)


def _format_row(index: int, record: dict, columns: Mapping[str, Column], options: TableOptions) -> str:
    """Return the cells of the row at `index`."""
    cells = []
    for name, column in columns.items():
        attributes = {"class": _format_classes(name, column, options)}
        if column.kind != "text" or pd.isna(column.sort_ranks[index]):
            attributes["data-order"] = f"{column.sort_ranks[index]:.0f}"
        if name in options.shade_columns and pd.notna(record[name]):
            attributes["style"] = f"--shade:{record[name]:.2f}"
        content = _format_content(column.texts[index], name, record, options)
        cells.append(f"<td{_format_attributes(attributes)}>{content}</td>")
    return "".join(cells)


def format_html_table(rows: pd.DataFrame, columns: Mapping[str, Column], options: TableOptions) -> str:
    """Return the HTML of `columns`, with one `tbody` per group. `rows` has a default index."""
    header = "".join(
        f"<th{_format_attributes({'class': _format_classes(name, column, options)})}>{escape(column.heading)}</th>"
        for name, column in columns.items()
    )
    records = rows.to_dict("records")
    unit_ids = rows.groupby(options.keep_together, sort=False).ngroup() + 1 if options.keep_together else None
    groups = rows.groupby(options.group_by, sort=False).groups if options.group_by else {None: rows.index}
    bodies = []
    for group, indices in groups.items():
        lines = []
        if options.group_by:
            heading = f'<th colspan="{len(columns)}" scope="rowgroup"><span>{escape(str(group))}</span></th>'
            lines.append(f'<tr class="group-heading">{heading}</tr>')
        for index in indices:
            attributes = {
                "data-names": _format_aliases(records[index], options),
                "data-unit": None if unit_ids is None else unit_ids[index],
            }
            cells = _format_row(index, records[index], columns, options)
            lines.append(f"<tr{_format_attributes(attributes)}>{cells}</tr>")
        bodies.append(f"<tbody>{''.join(lines)}</tbody>")
    classes = "results sortable site-search" if options.site_search else "results sortable"
    return f'<div class="{classes}"><table><thead><tr>{header}</tr></thead>{"".join(bodies)}</table></div>'
