"""The vocabulary of a results file's cells: blanks, numbers, yes and no, venues, winners and statuses."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from analysis.results_file.cells import get_column, map_unique
from analysis.results_file.context import ParseContext

BLANK = r"[-–—?. ]*|n/?a|nan|null|none|tb[acd]|unknown"
NUMBER = r"[-+]?\d+([.,]0+|(\.\d*)?e\+?\d+)?"
CALLED_OFF = (
    r"\b(?:postponed|ppd|cancell?ed|(?:rain|wash|snow)(?:ed)?[- ]?(?:out|off)|called off|abandoned"
    r"|no (?:result|contest)|void(?:ed)?)\b"
)
PENDING = (
    r"\b(?:scheduled|not started|not played|unplayed|in progress|live|suspended|pre ?game|warm ?up|upcoming|pending)\b"
)
IF_NECESSARY = r"\bif (?:nec|need|req)\w*\.?"
# A game that replaces one that was called off. It is matched against the output of `normalize_words`.
MAKE_UP = (
    r"\b(?:make ?up|replay|rescheduled|rearranged|postponed|ppd|moved)(?: game| match)? (?:of|for|from)\b"
    r"|^(?:rain ?out )?make ?up\b(?! (?:on|tb[acd]|date|to)\b)|\boriginally\b"
)
_FINAL = (
    r"(?:status )?(?:game |match )?(?:final|finished|completed?|played|over|ended|closed|done|official|confirmed"
    r"|result|full ?time|ft|f|aet|after (?:extra|over ?time|pen|et|ot)\w*|ot|so|mercy|time limit|post(?: game)?$"
    r"|(?:no )?forfeit(?:ed)?|walkover|awarded)\b"
)
VENUES = {
    **dict.fromkeys(["", "home", "h", "vs", "v"], "home"),
    **dict.fromkeys(["@", "away", "a", "at", "road", "visitor"], "away"),
    **dict.fromkeys(["neutral", "n"], "neutral"),
}
BOOLEANS = {
    **dict.fromkeys(["true", "yes", "y", "1", "x", "t", "neutral", "forfeit"], True),
    **dict.fromkeys(["false", "no", "n", "0", "f", "", "-", "na", "nan", "none"], False),
}
_TIES = dict.fromkeys(["tie", "t", "draw", "d"], "tie")
_WINNING_SIDES = {"home": "home", "h": "home", "away": "away", "a": "away"} | _TIES
# In a team's list of its games, that team is in the `home` column.
_TEAM_RESULTS = dict.fromkeys(["w", "win", "won"], "home") | dict.fromkeys(["l", "loss", "lost"], "away") | _TIES
# A result as the first side's points, as its sign, or as the number of the winning side.
_RESULT_CODES = (
    {"1": "home", "0": "away"} | dict.fromkeys(["0.5", ".5", "0,5", "½", "1/2"], "tie"),
    {"1": "home", "-1": "away", "0": "tie"},
    {"1": "home", "2": "away", "x": "tie"},
)


def normalize_words(cell: str) -> str:
    """Return the letters and digits of `cell`, case-folded, with one space for anything else."""
    return " ".join(re.findall(r"[^\W_]+", cell.casefold()))


def normalize_code(cell: str) -> str:
    """Return `cell` case-folded, with "1.0" as "1"."""
    return re.sub(r"\.0*$", "", cell.casefold())


def is_mostly(column: pd.Series, pattern: str) -> bool:
    """Return whether `pattern` matches most informative cells, in a systematic sample of 1,000."""
    filled = column[column != ""]
    sample = filled.iloc[:: len(filled) // 1000 + 1]
    uninformative = re.compile(rf"{BLANK}|{CALLED_OFF}|vs?\.?", re.IGNORECASE)
    cells = [cell for cell in sample if not uninformative.fullmatch(cell)]
    return sum(re.fullmatch(pattern, cell, re.IGNORECASE) is not None for cell in cells) > len(cells) / 2


def compute_known_proportion(column: pd.Series, known: Collection[str]) -> float:
    """Return the proportion of the non-empty cells that are in `known`, or 0 if there are none."""
    filled = column[column != ""]
    return map_unique(filled, lambda cell: normalize_code(cell) in known).mean() if len(filled) else 0.0


def is_boolean(column: pd.Series) -> bool:
    return compute_known_proportion(column, BOOLEANS) == 1


def extract_first_number(column: pd.Series) -> pd.Series:
    """Return the 7 of "F/7" and the 2 of "Game 2", or NaN for a cell with no digit."""
    return map_unique(column, lambda cell: float(m[0]) if (m := re.search(r"\d{1,9}", cell)) else np.nan, "float")


def parse_choices(column: pd.Series, choices: Mapping, expected: list[str], context: ParseContext) -> pd.Series:
    """Return `choices[cell]` for each cell or its alias, or raise InputError that offers `expected`."""

    def parse_choice(cell: str) -> object:
        if normalize_code(cell) not in choices and cell in context.options.aliases:
            context.used_aliases.add(cell)
            cell = context.options.aliases[cell]
        return choices.get(normalize_code(cell))

    values = map_unique(column, parse_choice)
    context.reject_cells(
        values.isna(),
        column,
        f'is not {" or ".join(expected)}. Write one of those, or give it an alias (--alias "{{value}}={expected[0]}").',
    )
    return values


def parse_booleans(cells: pd.DataFrame, field: str, context: ParseContext) -> pd.Series:
    return parse_choices(get_column(cells, field), BOOLEANS, ["yes", "no"], context).astype(bool)


def parse_winners(column: pd.Series, home: pd.Series, away: pd.Series, is_team_list: bool) -> pd.Series:
    """Return "home", "away", "tie" or NaN, from a team's name, a side or, if `is_team_list`, a W or an L."""
    known = _TEAM_RESULTS if is_team_list else _WINNING_SIDES
    sides = map_unique(column, lambda cell: known.get(re.sub(r"(?:-wo| \(.*| win)$", "", cell.casefold())), "str")
    names = column.str.lower()
    return sides.mask(names == home.str.lower(), "home").mask(names == away.str.lower(), "away")


def parse_result_codes(column: pd.Series) -> pd.Series:
    """Return "home", "away", "tie" or NaN, by the first of _RESULT_CODES that explains the most cells."""
    codes = map_unique(column, normalize_code, "str")
    return max((codes.map(meanings).astype("str") for meanings in _RESULT_CODES), key=pd.Series.count)


def classify_status(status: str) -> str:
    """Return "final", "called off", "pending", "unknown", or "" for a status that says nothing."""
    text = normalize_words(status)
    if re.fullmatch(BLANK, status, re.IGNORECASE) or re.search(MAKE_UP, text):
        return ""
    if re.search(CALLED_OFF, text):
        return "called off"
    if re.search(f"{PENDING}|^delayed|^pre$|^in$", text) and not re.match(r"(?:status )?final", text):
        return "pending"
    return "final" if re.match(_FINAL, text) else "unknown"
