"""Rows of text in the standard layout, parsed into results and fixtures."""

import numpy as np
import pandas as pd

from analysis.games.results import get_home_results
from analysis.games.sides import SIDES, swap_sides
from analysis.results_file import calendar, divisions, names, outcomes, stages, words
from analysis.results_file.cells import get_column, match_cells
from analysis.results_file.context import ParseContext
from analysis.results_file.outcomes import RESULT_FIELDS, SCORE_FIELDS

_TEXT_FIELDS = ["game_id", "time", "home_starter", "away_starter", "park"]
# Fixtures that all fall within LAST_ROUND of the last result expire FIXTURE_EXPIRY later.
LAST_ROUND = pd.Timedelta(days=7)
FIXTURE_EXPIRY = pd.Timedelta(days=30)


def _read_details(cells: pd.DataFrame, context: ParseContext) -> pd.DataFrame:
    """Return the teams, and the fields that do not bear on the result."""
    details = pd.DataFrame({"neutral": words.parse_booleans(cells, "neutral", context)})
    for field in cells.columns.intersection([*SIDES, "listed_by"]):
        # words.BLANK does not apply, since a team may be called NA.
        details[field] = cells[field].replace("", None)
    for field in cells.columns.intersection(_TEXT_FIELDS):
        details[field] = cells[field].mask(match_cells(cells[field], words.BLANK))
    for field in cells.columns.intersection(["innings_played", "innings_scheduled"]):
        details[field] = words.extract_first_number(cells[field]).where(lambda innings: innings.between(1, 50))
    if "attendance" in cells:
        is_grouped = match_cells(cells.attendance, r"\d{1,3}(?:[.,'’ ]\d{3})+")
        digits = cells.attendance.mask(is_grouped, cells.attendance.str.replace(r"\D", "", regex=True))
        details["attendance"] = pd.to_numeric(digits, errors="coerce")
    if "temperature" in cells:
        details["temperature"] = pd.to_numeric(cells.temperature.str.replace(",", "."), errors="coerce")
    return details


def _clear_default_scores(rows: pd.DataFrame, today: pd.Timestamp) -> pd.DataFrame:
    """Return `rows` without the 0 to 0 that some files show for every game to come."""
    is_goalless = (rows[SCORE_FIELDS] == 0).all(axis=1) & (rows.state == "") & rows.forfeit.isna() & ~rows.overtime
    last_result = rows.date[rows.has_entry & ~is_goalless & rows.forfeit.isna()].max()
    is_trailing = is_goalless & ~(rows.date <= last_result) & rows.date.notna()
    if not ((is_trailing.sum() >= 5 and pd.notna(last_result)) or (rows.date[is_trailing] > today).any()):
        return rows
    return rows.assign(
        **{field: rows[field].mask(is_trailing, np.nan) for field in SCORE_FIELDS},
        has_entry=rows.has_entry & ~is_trailing,
    )


def _find_fixtures(rows: pd.DataFrame, has_result: pd.Series, today: pd.Timestamp) -> pd.Series:
    """Return a mask of the rows that await a result.

    The cutoff is the last game played, so that a file does not change as it ages. A forfeit may be entered in
    advance, so it does not move the cutoff.
    """
    is_waiting = ~has_result & ((rows.state == "pending") | (~rows.has_entry & (rows.state != "called off")))
    is_played = has_result & rows.forfeit.isna()
    if rows.date.isna().all():
        return is_waiting & (rows.index > max(rows.index[is_played], default=-1))
    if not is_played.any():
        return is_waiting & rows.date.notna()
    last_result = rows.date[is_played].max()
    is_waiting &= rows.date >= min(last_result, today)
    last_fixture = rows.date[is_waiting].max()
    has_expired = last_fixture - last_result <= LAST_ROUND and today - last_fixture > FIXTURE_EXPIRY
    return is_waiting & (not has_expired)


def _record_left_out(rows: pd.DataFrame, is_kept: pd.Series, context: ParseContext) -> None:
    is_unknown = rows.has_entry & (rows.state == "unknown")
    reasons = np.select(
        [is_unknown, rows.has_entry | (rows.state == "called off")],
        ["a status not known to be final", "being unfinished or called off"],
        "having no score",
    )
    for reason in np.unique(reasons[~is_kept]):
        context.record_changes(rows, ~is_kept & (reasons == reason), str(reason), rows.state_text)
    if is_unknown.any():
        status = rows.state_text[is_unknown].iloc[0]
        context.notes.append(f'If a status means final, give it an alias (--alias "{status}=Final").')


def _check_statuses(cells: pd.DataFrame, rows: pd.DataFrame, context: ParseContext) -> None:
    """Raise InputError if results have unknown statuses and none is known to be final."""
    is_unknown = rows.has_entry & (rows.state == "unknown")
    if is_unknown.any() and not ((rows.state == "final") & rows.forfeit.isna()).any():
        statuses = rows.state_text[is_unknown].value_counts()
        # Beside blank statuses, a few unknown ones mark the exceptions.
        if is_unknown.sum() > rows.has_entry.sum() / 2:
            for _, column in cells.filter(regex="^status").items():
                context.reject_cells(
                    is_unknown & (column == statuses.index[0]),
                    column,
                    'is not a known status. Give the one that means final an alias (--alias "{value}=Final"), '
                    "or ignore the column (--column status=).",
                )


def _orient_sides(rows: pd.DataFrame, venue: pd.Series, context: ParseContext) -> pd.DataFrame:
    """Return `rows` with the host in `home`. `venue` says where the side now in `home` played."""
    if (venue == "").any():
        context.notes.append("No column names a home team, so nobody gets a home advantage.")
    has_no_host = venue.isin(["", "neutral"])
    # If the winner is always listed first, the order leaks each result to a backtest.
    results = set(get_home_results(rows))
    is_ordered_by_result = len(results & {1, -1}) == 1 or results == {0}
    is_swapped = (venue == "away") | (has_no_host & is_ordered_by_result & (rows.home > rows.away))
    return swap_sides(rows, is_swapped).assign(neutral=rows.neutral | has_no_host)


def parse_rows(cells: pd.DataFrame, context: ParseContext) -> pd.DataFrame:
    """Return the results and fixtures in `cells`, and record every other row in `context`."""
    cells = names.unify_letter_case(cells, context)
    placeholders = names.find_placeholders(cells)
    context.record_changes(cells, placeholders.notna(), "a bye or a placeholder", placeholders)
    cells = cells[placeholders.isna()]
    stage = stages.read_stages(cells, context)
    is_exhibition = stage.stage == "exhibition"
    context.record_changes(cells, is_exhibition, "being exhibitions", stage.stage_text)
    cells = cells[~is_exhibition]
    if cells.empty:
        return cells[list(SIDES)]

    rows = outcomes.read_outcomes(cells, context).join([stage.loc[cells.index], _read_details(cells, context)])
    _check_statuses(cells, rows, context)
    rows = rows.join(calendar.read_calendar(cells, rows[RESULT_FIELDS].notna().any(axis=1), context))
    rows = _clear_default_scores(rows, context.today)
    has_result = rows[RESULT_FIELDS].notna().any(axis=1)
    context.reject_cells(
        has_result & rows.forfeit.isna() & (rows.date > context.today + pd.Timedelta(days=1)),
        get_column(cells, "date").rename("date").replace("", None).fillna(rows.date.astype("str")),
        "is yet to come, but the game has a score. Correct the date, with its year in full, or clear the score.",
    )
    for side in SIDES:
        context.reject_cells(has_result & rows[side].isna(), cells[side], "means that a team is missing. Name it.")
    context.reject_cells(rows.home == rows.away, cells.away, "means that {value} plays itself. Correct one team.")

    is_kept = has_result | _find_fixtures(rows, has_result, context.today)
    _record_left_out(rows, is_kept, context)
    is_goalless = (rows[SCORE_FIELDS] == 0).all(axis=1) & rows.forfeit.isna() & ~rows.overtime
    context.add_note(is_goalless, "Scores of 0 to 0, taken as ties")
    rows = divisions.assign_divisions(rows[is_kept], cells, context)
    return _orient_sides(rows, cells["at"][is_kept], context)
