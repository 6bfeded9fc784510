"""Each team's division, and the teams that share a name across divisions."""

import pandas as pd

from analysis.games.sides import SIDES
from analysis.results_file import names, words
from analysis.results_file.cells import get_column, match_cells
from analysis.results_file.context import ParseContext

_NO_DIVISION = (
    rf"{words.BLANK}|(?:inter|cross|non)[- ]?(?:div|conf|group|pool|league|over)\w*.*|inter|cross|.+ vs?\.? .+"
)


def _check_shared_names(entries: pd.DataFrame, cells: pd.DataFrame, context: ParseContext) -> None:
    """Raise InputError unless each name in `entries` plays a full, concurrent schedule in each of its divisions.

    Otherwise the labels may be those of the hosts, of successive phases, or mistyped.
    """
    by_division = entries.groupby(["season", "team", "division"])
    by_name = [entries.season, entries.team]
    game_count = by_division.team.transform("size")
    is_rare = 3 * game_count < game_count.groupby(by_name).transform("max")
    latest_start = by_division.date.transform("min").groupby(by_name).transform("max")
    earliest_end = by_division.date.transform("max").groupby(by_name).transform("min")
    concurrent = entries[~(latest_start > earliest_end)]
    hosts_in_two = concurrent[concurrent.side == "home"].groupby(["season", "team"]).division.nunique() > 1
    plays_in_two_at_once = entries.groupby(["team", "date"]).division.nunique() > 1
    if is_rare.any() or not (hosts_in_two.any() or plays_in_two_at_once.any()):
        entry = entries.loc[game_count.idxmin()]
        team = entry.team.replace("{", "{{").replace("}", "}}")
        field = "division" if "division" in cells else f"{entry.side}_division"
        hosts_hint = ' If the column gives the host\'s division, say so (--column "home_division={header}").'
        context.reject_cells(
            pd.Series(True, [entry.label]),
            cells[field],
            f"puts {team} in a second division. If that is a mistake, correct it. If each division has its own "
            f'{team}, name the column (--column "{field}={{header}}").{hosts_hint if field == "division" else ""} '
            "To use no divisions, ignore it (--column division=).",
        )


def assign_divisions(rows: pd.DataFrame, cells: pd.DataFrame, context: ParseContext) -> pd.DataFrame:
    """Return `rows` with `home_division` and `away_division`. A name in two divisions gets each as a suffix."""
    fields = cells.columns.intersection(["division", "home_division", "away_division"])
    if fields.empty:
        return rows
    labels = pd.DataFrame({side: cells.get(f"{side}_division", get_column(cells, "division")) for side in SIDES})
    labels = labels.loc[rows.index].apply(lambda column: column.mask(match_cells(column, _NO_DIVISION)))
    labels = labels.replace(names.find_case_variants(labels.stack()))
    entries = pd.concat(
        rows[["season", "date", "stage"]].assign(side=side, team=rows[side], division=labels[side], label=rows.index)
        for side in SIDES
    )
    entries = entries[(entries.stage == "regular") & entries.division.notna()].reset_index(drop=True)

    shared = entries[entries.groupby(["season", "team"]).division.transform("nunique") > 1]
    if len(shared):
        if not any(context.options.columns.get(field) for field in fields):
            _check_shared_names(shared, cells, context)
        shared_names = sorted(shared.team.unique())
        context.notes.append(f"These names are a different team in each division: {', '.join(shared_names)}.")
        rows = rows.copy()
        for side in SIDES:
            is_shared = rows[side].isin(shared_names)
            context.reject_cells(
                is_shared & ~labels[side].isin(entries.division),
                cells[side],
                "is the name of a team in more than one division. Give this game's division.",
            )
            qualified = rows[side].mask(is_shared, rows[side] + " (" + labels[side] + ")")
            if "listed_by" in rows:
                rows["listed_by"] = rows.listed_by.mask(rows.listed_by == rows[side], qualified)
            rows[side] = qualified
        entries["team"] = entries.team.mask(
            entries.team.isin(shared_names), entries.team + " (" + entries.division + ")"
        )

    divisions = entries.groupby(["season", "team"]).division.first()
    return rows.assign(
        **{
            f"{side}_division": divisions.reindex(pd.MultiIndex.from_frame(rows[["season", side]])).set_axis(rows.index)
            for side in SIDES
        }
    )
