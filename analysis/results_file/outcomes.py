"""The outcome of each row: whether the game was finished, its scores, and how it was decided."""

import re

import numpy as np
import pandas as pd

from analysis.games.sides import SIDES
from analysis.results_file import names, remarks, scores, words
from analysis.results_file.cells import get_column, map_unique, match_cells
from analysis.results_file.context import ParseContext

SCORE_FIELDS = ["home_score", "away_score"]
RESULT_FIELDS = [*SCORE_FIELDS, "winner", "forfeit"]
_SIGN_LABELS = {1: "home", -1: "away", 0: "tie"}
_FORFEIT_FLAGS = {code: "yes" if flag else "no" for code, flag in words.BOOLEANS.items()} | dict.fromkeys(
    ["both", "double", "double forfeit"], "both"
)


def _list_text_columns(cells: pd.DataFrame, prefix: str = "status|remarks") -> list[pd.Series]:
    """Return the non-empty cells of each column whose field starts with `prefix`."""
    return [column[column != ""] for _, column in cells.filter(regex=f"^(?:{prefix})").items()]


def _read_states(cells: pd.DataFrame, has_score: pd.Series, context: ParseContext) -> pd.DataFrame:
    """Return each row's `state`, in the terms of `words.classify_status`, and the `state_text` that gave it."""
    states = pd.DataFrame({"state": "", "state_text": ""}, cells.index, dtype="str")

    def set_state(state: str, text: pd.Series) -> None:
        states.loc[text.index, "state"] = state
        states.loc[text.index, "state_text"] = text

    statuses = [(column, map_unique(column, words.classify_status)) for column in _list_text_columns(cells, "status")]
    # Where columns disagree, the later state in this order prevails.
    for state in ("unknown", "final", "pending", "called off"):
        for column, classes in statuses:
            set_state(state, column[classes == state])
    if "finished" in cells:
        is_unfinished = ~words.parse_booleans(cells, "finished", context) & (states.state != "called off")
        set_state("pending", cells.finished[is_unfinished])
    for column in _list_text_columns(cells, "remarks"):
        with_score = map_unique(column, lambda remark: remarks.classify_stoppage(remark, True), "str")
        without_score = map_unique(column, lambda remark: remarks.classify_stoppage(remark, False), "str")
        classes = with_score.where(has_score, without_score)
        context.add_note(
            (classes == "mentioned") & has_score[column.index],
            "Scores taken as final, though a remark mentions a stoppage",
            "Clear any that is not.",
        )
        for state in ("pending", "called off"):
            set_state(state, column[classes == state])
    for column in _list_text_columns(cells, "time$|park$"):
        set_state("called off", column[match_cells(column, words.CALLED_OFF)])
    return states


def _read_forfeits(
    cells: pd.DataFrame, leader: pd.Series, is_shutout: pd.Series, is_finished: pd.Series, context: ParseContext
) -> pd.DataFrame:
    """Return the side that was awarded each `forfeit`, and the `forfeit_text` that reported it.

    `leader` is the side that the winner column or the score puts ahead.
    """
    column = get_column(cells, "forfeit")
    is_team = (column.str.lower() == cells.home.str.lower()) | (column.str.lower() == cells.away.str.lower())
    context.reject_cells(
        is_team & (column != ""),
        column,
        'is a team. Write yes or no; or, if it is the team that forfeited, say so (--column "forfeited_by={header}").',
    )
    flags = words.parse_choices(column, _FORFEIT_FLAGS, ["yes", "no", "both"], context)
    # The side that each report awards the game to, or "" if it names none.
    reports = [(column, pd.Series("", column.index).mask(flags == "both", "tie")[flags != "no"])]

    if "forfeited_by" in cells:
        column = cells.forfeited_by[~match_cells(cells.forfeited_by, words.BLANK)]
        sides = words.parse_winners(cells.forfeited_by, cells.home, cells.away, False)[column.index]
        awarded = sides.map({"home": "away", "away": "home"}).astype("str").mask(column.str.lower() == "both", "tie")
        context.reject_cells(awarded.isna(), column, "is neither of the teams. Write one of them, or both.")
        reports.append((column, awarded))

    for column in _list_text_columns(cells):
        has_hint = map_unique(column, words.normalize_words, "str").str.contains(remarks.FORFEIT_HINT)
        forfeits = {
            label: forfeit
            for label, remark in column[has_hint].items()
            if (forfeit := remarks.parse_forfeit(remark, cells.home[label], cells.away[label], is_shutout[label]))
        }
        context.reject_cells(
            pd.Series({label: not forfeit.is_certain for label, forfeit in forfeits.items()}, dtype=bool),
            column,
            'may or may not report a forfeit of this game. Reword it, or give it an alias (--alias "{value}=Forfeit" '
            'or --alias "{value}=Played").',
        )
        reports.append(
            (column, pd.Series({label: forfeit.awarded for label, forfeit in forfeits.items()}, dtype="str"))
        )

    result = pd.DataFrame(index=cells.index, columns=["forfeit", "forfeit_text"], dtype="str")
    result["forfeit"] = leader
    for column, awarded in reports:
        named = awarded[awarded != ""]
        context.reject_cells(
            named.isin(SIDES) & leader[named.index].notna() & (named != leader[named.index]),
            column,
            "says that the winner forfeited. Give the awarded score, or clear the score.",
        )
        result.loc[named.index, "forfeit"] = named
        result.loc[awarded.index, "forfeit_text"] = column[awarded.index]
    for column, awarded in reports:
        context.reject_cells(
            result.forfeit[awarded.index].isna() & is_finished[awarded.index],
            column,
            "reports a forfeit, but not who got the win. Give a score such as 9 to 0, "
            "or write 'Forfeited by' and the team, or 'Double forfeit', in a notes column.",
        )
    return result.where(result.notna().all(axis=1), axis=0)


def _read_tiebreaks(cells: pd.DataFrame, rows: pd.DataFrame, context: ParseContext) -> pd.DataFrame:
    """Return `overtime`, and `home_won_shootout` and `away_won_shootout` for rows whose scores are level."""
    margin = (rows.home_score - rows.away_score).where(rows.forfeit.isna())
    shootout_margin = rows.home_shootout - rows.away_shootout
    winner = np.sign(shootout_margin).map({1: "home", -1: "away"}).astype("str")
    is_overtime = winner.notna() & (margin == 0)
    named_winner = cells.winner.where(cells.winner.isin(SIDES))

    marks = get_column(cells, "overtime")
    is_overtime |= map_unique(marks, lambda cell: words.BOOLEANS.get(words.normalize_code(cell), False), "bool")
    is_overtime |= words.extract_first_number(marks) > 0
    shootouts = []
    for column in _list_text_columns(cells, "status|remarks|overtime"):
        is_marked = map_unique(column, lambda cell: remarks.has_clause(cell, remarks.OVERTIME), "bool")
        is_shootout = map_unique(column, lambda cell: remarks.has_clause(cell, remarks.SHOOTOUT), "bool")
        # Some leagues add a goal to the score of the side that wins the shoot-out.
        is_shootout &= margin[column.index].abs() <= 1
        is_overtime[column.index[is_marked | is_shootout]] = True
        shootouts.append(column[is_shootout & (margin[column.index] == 0)])
        for label, remark in shootouts[-1].items():
            if side := remarks.parse_shootout_winner(remark, cells.home[label], cells.away[label]):
                winner[label] = side
    winner = named_winner.where(is_overtime).fillna(winner).where(margin == 0)
    for column in shootouts:
        context.reject_cells(
            winner[column.index].isna(),
            column,
            "reports a shoot-out, but not who won it. Write the team and 'won on penalties' in a notes column.",
        )
    return pd.DataFrame(
        {"overtime": is_overtime & margin.notna(), **{f"{side}_won_shootout": winner == side for side in SIDES}}
    )


def read_outcomes(cells: pd.DataFrame, context: ParseContext) -> pd.DataFrame:
    """Return RESULT_FIELDS for each finished game, and how it was decided.

    Every row also has its `state` and `state_text`, and `has_entry`: whether it had a result, finished or not.
    """
    rows = pd.DataFrame(index=cells.index)
    for side in SIDES:
        parsed = scores.parse_side_scores(cells[f"{side}_score"], context)
        shootout = words.extract_first_number(get_column(cells, f"{side}_shootout"))
        rows[f"{side}_score"] = parsed.score
        rows[f"{side}_shootout"] = parsed.shootout.fillna(shootout)
        cells = cells.assign(**names.apply_aliases(parsed.remark.to_frame(f"remarks {side}_score"), context))

    score_winner = np.sign(rows.home_score - rows.away_score).map(_SIGN_LABELS).astype("str")
    named_winner = cells.winner.replace("", None)
    is_zero = rows[SCORE_FIELDS].fillna(0) == 0
    has_score = ~is_zero.all(axis=1) | (cells.is_unscored & named_winner.notna())
    rows = rows.join(_read_states(cells, has_score, context))

    leader = named_winner.where(named_winner != "tie").fillna(score_winner.where(score_winner != "tie"))
    rows = rows.join(_read_forfeits(cells, leader, is_zero.any(axis=1), rows.state.isin(["", "final"]), context))
    is_forfeit = rows.forfeit.notna()
    rows.loc[is_forfeit, "state"] = "final"
    rows.loc[is_forfeit & score_winner.isna(), SCORE_FIELDS] = np.nan
    is_finished = rows.state.isin(["", "final"])
    for field, other in (SCORE_FIELDS, SCORE_FIELDS[::-1]):
        context.reject_cells(
            is_finished & rows[field].isna() & rows[other].notna(),
            cells[field],
            "means that only one team has a score. Give both scores, or neither.",
        )

    uses_winner = cells.is_unscored | bool(context.options.columns.get("winner"))
    rows["winner"] = named_winner.where(score_winner.isna() & uses_winner)
    rows["has_entry"] = rows[RESULT_FIELDS].notna().any(axis=1)
    rows.loc[~is_finished, RESULT_FIELDS] = np.nan
    rows = rows.join(_read_tiebreaks(cells, rows, context))

    has_winner = is_finished & ~is_forfeit & named_winner.notna()
    is_shootout = rows.home_won_shootout | rows.away_won_shootout
    context.add_note(
        has_winner & ~is_shootout & score_winner.notna() & (named_winner != score_winner),
        "Winners that contradict the score, which is taken as right",
    )
    context.add_note(
        has_winner & ~rows.has_entry,
        "Winners with no score",
        "If these were played, name the column (--column winner=NAME).",
    )
    is_conditional = pd.Series(False, cells.index)
    for column in _list_text_columns(cells, "status|remarks|stage|round|number|time"):
        is_conditional[column.index[column.str.contains(words.IF_NECESSARY, flags=re.IGNORECASE)]] = True
    return rows.drop(columns=["home_shootout", "away_shootout"]).assign(
        double_forfeit=rows.forfeit == "tie",
        if_necessary=is_conditional & rows[RESULT_FIELDS].isna().all(axis=1),
    )
