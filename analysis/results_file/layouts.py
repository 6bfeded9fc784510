"""Every layout converted to the standard one: the first side is `home`, and `at` says where it played."""

import itertools

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.games.sides import SIDES, swap_sides
from analysis.results_file import remarks, scores, words
from analysis.results_file.cells import get_column, match_cells
from analysis.results_file.context import SHEET_STRIDE, NoGameTableError, ParseContext
from analysis.results_file.header import LAYOUTS, SIDE_OF_FIELD, SIDE_SUFFIXES, Layout
from analysis.results_file.table import Table


def _fill_down_dates(cells: pd.DataFrame, context: ParseContext) -> pd.DataFrame:
    """Return `cells` with each date, and its round, copied down if the sheet writes them once a day."""
    date = get_column(cells, "date")
    is_blank, is_dated = date == "", date.str.contains(r"\d")
    starts_block = is_dated & is_blank.shift(-1, fill_value=False)
    is_repeated = is_dated & (date == date.shift())
    if is_blank.sum() < 2 or is_repeated.any() or starts_block.sum() <= is_dated.sum() / 2:
        return cells
    block = (~is_blank).cumsum()
    context.add_note(is_blank & (block > 0), "Rows with no date, which take the one above them")
    fields = cells.columns.intersection(["date", "round", "stage"])
    return cells.assign(**cells[fields].replace("", None).groupby(block).ffill().fillna(""))


def _drop_non_games(cells: pd.DataFrame, context: ParseContext) -> pd.DataFrame:
    """Return `cells` without totals, units and footnotes. A score with a date or one team is kept, to be rejected."""
    teams = cells.columns.intersection(SIDES)
    team_count = (cells[teams] != "").sum(axis=1)
    score_text = get_column(cells, "home_score") + get_column(cells, "away_score") + get_column(cells, "score")
    is_total = match_cells(cells.home + get_column(cells, "away"), r"(grand )?totals?:?|sum|average")
    is_dated = get_column(cells, "date").str.contains(r"\d")
    is_aside = ~score_text.str.contains(r"\d") | ((team_count == 0) & ~is_dated)
    is_dropped = is_total | ((team_count < len(teams)) & is_aside)
    context.record_changes(cells, is_dropped, "naming no two teams")
    context.reject_rows(
        cells.overflow.str.fullmatch(r"\d+") & ~is_dropped,
        "the row has more cells than the header has names. Remove the extra cell, or quote a name that has a comma.",
    )
    return cells[~is_dropped].drop(columns="overflow")


def _read_venues(cells: pd.DataFrame, layout: Layout, has_host_column: bool, context: ParseContext) -> pd.DataFrame:
    """Return `cells` with `at` from its column, or from "@" or "vs" before a name, or else blank."""
    is_team_list = layout[0] == "team"
    teams = cells.columns.intersection(SIDES)
    has_at_sign = {side: cells[side].str.match("@|at ", case=not is_team_list) for side in teams}
    has_versus = is_team_list and get_column(cells, "away").str.match(r"vs\.? ", case=False).any()
    cells = cells.assign(
        **{side: cells[side].str.replace(r"^(@ ?|at |vs\.? )", "", regex=True, case=not is_team_list) for side in teams}
    )
    if "at" in cells:
        codes = set(cells["at"].str.lower().unique())
        venues = {code: "home" if is_home else "away" for code, is_home in words.BOOLEANS.items()} | words.VENUES
        # Beside H, V is the visitor and not "versus". Beside Y, N is no and not neutral.
        venues |= {"v": "away"} if "h" in codes else {}
        venues |= {"n": "away"} if "y" in codes else {}
        column = cells["at"].mask(cells["at"] == cells.home, "home").mask(cells["at"] == cells.get("away"), "away")
        venue = words.parse_choices(column, venues, ["home", "away", "neutral"], context)
        # Where the headers already say who hosts, the column only marks the neutral games.
        return cells.assign(at=venue.replace("away", "home") if has_host_column else venue)
    if layout[0] == "home" or has_versus or pd.concat(has_at_sign).any():
        is_visitor = has_at_sign.get("away", pd.Series(False, cells.index))
        return cells.assign(at=is_visitor.map({True: "away", False: "home"}))
    return cells.assign(at="")


def _find_first_in_scoreline(table: Table, layout: Layout, context: ParseContext) -> str:
    """Return the side whose number comes first in a score like 5-3."""
    for side in layout:
        if f"{side}_score" in table.configured:
            return side
    left, right = sorted(layout, key=table.positions.__getitem__)
    column = table.get_cells("score")
    if not (column.str.contains(r"\d") & ~scores.has_team_labels(column)).any():
        return left
    is_between = table.positions[left] < table.positions["score"] < table.positions[right]
    if left == "away" and not is_between and "winner" not in table.positions:
        header = table.get_header("score").text
        raise InputError(
            f"{table.sheet_name}: in '{header}' either side's number could come first. Name that column as the score "
            f'of the side that does (--column "away_score={header}" or --column "home_score={header}").'
        )
    first = layout[0] if layout[0] in ("team", "winner") else left
    context.notes.append(f"In a score like 5-3, the first number is that of '{table.get_header(first).text}'.")
    return first


def _pair_rows(cells: pd.DataFrame, context: ParseContext) -> pd.DataFrame:
    """Return one row a game from a row a team. The two rows share an id or a fixture, or else are adjacent."""
    date = get_column(cells, "date")
    if "game_id" in cells and cells.game_id.duplicated().any():
        game = cells.game_id
    elif "away" in cells:
        sorted_teams = swap_sides(cells[list(SIDES)], cells.home > cells.away)
        occurrence = cells.groupby([date, "home", "away"]).cumcount()
        game = sorted_teams.groupby([date, "home", "away", occurrence]).ngroup()
    else:
        game = pd.Series(range(len(cells)), cells.index) // 2
    labels = cells.index.to_series().groupby(game)
    first, last = labels.transform("min"), labels.transform("max")
    opponent = cells.loc[first.where(first != cells.index, last)].set_axis(cells.index)
    opponent_date = get_column(opponent, "date")

    is_unpaired = (opponent.home == cells.home) | (labels.transform("size") != 2)
    is_unpaired |= (date != opponent_date) & (date != "") & (opponent_date != "")
    is_unpaired |= (cells["at"] == opponent["at"]) & cells["at"].isin(SIDES)
    if is_unpaired.any():
        raise NoGameTableError(
            f"{context.locate_row(is_unpaired.idxmax())}: found no row for the other team in this game. Put a game's "
            "two rows together or give them one id. If a column has the opponent's score, "
            "name it (--column opponent_score=NAME)."
        )
    columns = {f"away{suffix}": opponent[f"home{suffix}"] for suffix in SIDE_SUFFIXES if f"home{suffix}" in cells}
    for field in cells.filter(regex="^(date|status|remarks)"):
        columns[field] = cells[field].where(cells[field] != "", opponent[field])
    is_kept = (cells["at"] == "home") | ((cells["at"] == opponent["at"]) & (cells.index == first))
    return cells.assign(**columns)[is_kept]


def _check_unused_scores(table: Table, layout: Layout, winner: pd.Series) -> None:
    """Raise InputError if two unused columns of the two sides behave as the scores of `winner`."""
    if table.configured & {f"{side}_score" for side in layout}:
        return
    signs = winner.map({"home": 1, "away": -1, "tie": 0}).dropna()
    for (first, first_header), (second, second_header) in itertools.permutations(table.list_unassigned(), 2):
        is_pair = first_header.is_of_side(layout[0]) and second_header.is_of_side(layout[1])
        if is_pair and first_header.tokens == second_header.tokens and signs.nunique() > 1 and len(signs) > 2:
            numbers = table.body.loc[signs.index, [first, second]].apply(pd.to_numeric, errors="coerce")
            if (np.sign(numbers[first] - numbers[second]) == signs).all():
                raise InputError(
                    f"{table.sheet_name}: '{first_header.text}' and '{second_header.text}' agree with every winner. "
                    f'If they are the scores, name them (--column "{layout[0]}_score={first_header.text}" --column '
                    f'"{layout[1]}_score={second_header.text}"); if not, say so (--column {layout[0]}_score=).'
                )


def list_missing_fields(table: Table, layout: Layout) -> list[str]:
    """Return the fields that `table` needs to be a table of results."""
    fields = set(table.positions)
    if (
        layout[0] == "team"
        and table.has_fields("team", "team_score")
        and fields & {"date", "game_id", "at", "opponent"}
    ):
        return []
    if table.has_fields(*layout) and fields & {"score", "winner"}:
        return []
    if not (table.has_fields(*layout) or table.configured):
        layout = LAYOUTS[0]
    return [side + suffix for suffix in ("", "_score") for side in layout if side + suffix not in fields]


def _select_fields(table: Table, layout: Layout, context: ParseContext) -> pd.DataFrame:
    """Return the assigned columns under their standard fields, and register their headers in `context`."""
    renames = {old + suffix: new + suffix for old, new in zip(layout, SIDES, strict=True) for suffix in SIDE_SUFFIXES}
    for field in table.positions:
        if field in SIDE_OF_FIELD and field not in (*renames, "team", "winner"):
            raise InputError(f"{table.sheet_name}: {field} does not go with teams that are {' and '.join(layout)}.")
    positions = {renames.get(field, field): position for field, position in table.positions.items()}

    headers = {field: table.headers[position].text or str(position + 1) for field, position in positions.items()}
    for field in ("home_score", "away_score"):
        headers.setdefault(field, headers.get("score", headers.get("home_score", field)))
    # Words in these columns are parsed as remarks.
    headers |= {
        f"remarks {field}": headers.get(field, field) for field in ("home_score", "away_score", "score", "winner")
    }
    sheet_index = table.body.index[0] // SHEET_STRIDE
    context.headers |= {(sheet_index, field): header for field, header in headers.items()}

    cells = pd.DataFrame({field: table.body[position] for field, position in positions.items()})
    cells["overflow"] = table.body[len(table.headers)]
    return cells[(cells != "").any(axis=1)]


def standardize_table(table: Table, layout: Layout, context: ParseContext) -> pd.DataFrame:
    """Return the games of `table` as text, a column for each field. `is_unscored` marks a sheet with no scores."""
    is_team_list = layout[0] == "team"
    cells = _drop_non_games(_fill_down_dates(_select_fields(table, layout, context), context), context)
    cells = _read_venues(cells, layout, table.get_header(layout[0]).is_of_side("home"), context)
    if is_team_list and "home_score" in cells and not {"away_score", "score"} & set(cells):
        cells = _pair_rows(cells, context)
    elif is_team_list or "team" in cells:
        cells["listed_by"] = cells.home if is_team_list else cells.team

    winner_text = cells.home if layout[0] == "winner" else get_column(cells, "winner")
    cells["winner"] = words.parse_winners(winner_text, cells.home, cells.away, is_team_list)
    is_unscored = not ({"home_score", "away_score"} <= set(cells) or "score" in cells)
    if "score" in cells:
        is_home_first = _find_first_in_scoreline(table, layout, context) == layout[0]
        cells = scores.split_scorelines(cells, is_home_first, context)
    elif is_unscored:
        if cells.winner.count() <= (winner_text != "").sum() / 2:
            cells["winner"] = cells.winner.fillna(words.parse_result_codes(winner_text))
        is_remark = match_cells(
            winner_text, f"{words.BLANK}|{words.CALLED_OFF}|{words.PENDING}|.*{remarks.FORFEIT_WORD}.*"
        )
        context.reject_cells(
            cells.winner.isna() & ~is_remark, winner_text, "is neither of the teams. Write the winner's name, or tie."
        )
        if layout[0] != "winner":
            _check_unused_scores(table, layout, cells.winner)
        cells = cells.assign(home_score="", away_score="", **{"remarks winner": winner_text.where(is_remark, "")})
    return cells.fillna({"winner": ""}).assign(is_unscored=is_unscored)
