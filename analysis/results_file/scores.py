"""Score cells: one side's score, or both in one cell. A cell is parsed whole or rejected."""

import re
import unicodedata

import pandas as pd

from analysis.games.names import normalize_name
from analysis.games.schema import MAX_SCORE
from analysis.games.sides import SIDES
from analysis.results_file import dates, remarks, words
from analysis.results_file.cells import get_column, map_unique, match_cells
from analysis.results_file.context import ParseContext

_DASH = r" ?[-–—−:x] ?"
# "5-3", "W 5-3", "5:3 (10)", "(4) 1-1 (3)". `_is_annotation` decides whether the suffix is understood.
SCORELINE = (
    r"(?:(?P<outcome>[wltd])[ ,]*|\((?P<shootout>\d+)\) ?)?"
    rf"(?P<first>\d{{1,3}}){_DASH}(?P<second>\d{{1,3}})(?![-/.:]?\d)(?P<suffix>.*)"
)
# "OTT 17, HER 14" and "Otters 17-14 Herons".
_LABELLED_SCORELINES = (
    r"(?P<first_team>\D+) (?P<first>\d{1,3})(?:,| -)? (?P<second_team>\D+) (?P<second>\d{1,3})(?P<suffix>.*)",
    rf"(?P<first_team>\D+) (?P<first>\d{{1,3}}){_DASH}(?P<second>\d{{1,3}}) (?P<second_team>[^\d(]+)(?P<suffix>.*)",
)
_CLOCK_TIME = r"(?:[01]?\d|2[0-3]):[0-5]\d(?::00)?"
TIME_OF_DAY = r"\d{1,2}(?:[:.]\d\d)? ?[ap]\.?m?\.?(?: [a-z]{2,4})?|(?:0\d:[0-5]\d|\d\d?:0\d|\d\d?:\d\d:00)"
_SPREADSHEET_DATE = rf"{dates.UNAMBIGUOUS_DATE}|{dates.MONTH}[- ]\d+|4\d{{4}}"
# What the column of scores can look like. It includes cells that are then rejected by row.
SCORELINE_LIKE = rf".*\d\D+\d.*|{_SPREADSHEET_DATE}|{TIME_OF_DAY}"
_NO_SCORE = rf"{words.BLANK}|vs?\.?|@|at|bye|preview|p ?- ?p|\(?{words.IF_NECESSARY}\)?"
_INNINGS = r"(?:f |final |in )?\d{1,2}(?: ?inn\w*)?|f|ft|final|mercy(?: rule)?"
_SIDE_SCORE = r"(?P<score>[-+]?\d+(?:[.,]\d{1,2}|\.\d{4,}|(?:\.\d*)?e[-+]?\d+)?)(?![\d.,:-])(?P<suffix>.*)"
# A side's score as the choice of columns sees it: "5", "5 OT" or "1 (4)".
SIDE_SCORE_LIKE = rf"{words.NUMBER}|\d+ ?(?:\(\w+\)|\d?ot|so)"


def _is_remark(text: str) -> bool:
    """Return whether `text` reports a stoppage or a forfeit."""
    pattern = f"{words.CALLED_OFF}|{words.PENDING}|{remarks.FORFEIT_HINT}"
    return re.search(pattern, words.normalize_words(text)) is not None


def _is_annotation(suffix: str) -> bool:
    """Return whether each clause of the text after a score is understood."""
    pattern = rf"{remarks.OVERTIME}|{remarks.SHOOTOUT}|{_INNINGS}|(?:ht )?\d+(?: \d+)+"
    return _is_remark(suffix) or all(re.fullmatch(pattern, clause) for clause in remarks.split_clauses(suffix))


def _reject_dates(column: pd.Series, context: ParseContext) -> None:
    context.reject_cells(
        match_cells(column, _SPREADSHEET_DATE),
        column,
        "is a date: a spreadsheet has probably turned the score into one. "
        "Format the column as text and type the score again, or give each side's score its own column.",
    )


def parse_side_scores(column: pd.Series, context: ParseContext) -> pd.DataFrame:
    """Return the `score`, the `shootout` score and the `remark` in each cell of one side's scores."""

    def parse_cell(cell: str) -> tuple[str | None, str | None, str | None]:
        text = unicodedata.normalize("NFKC", cell).replace("−", "-")
        if re.fullmatch(f"{_NO_SCORE}|{TIME_OF_DAY}|{_CLOCK_TIME}", text, re.IGNORECASE):
            return None, None, text
        match = re.fullmatch(_SIDE_SCORE, text, re.IGNORECASE)
        if not match:
            return None, None, text if _is_remark(text) else None
        score, suffix = match["score"].replace(",", "."), match["suffix"].strip()
        if shootout := re.fullmatch(r"\((\d+)\)", suffix):
            return score, shootout[1], ""
        is_understood = not suffix or _is_remark(suffix)
        is_understood |= remarks.has_clause(suffix, f"{remarks.OVERTIME}|{remarks.SHOOTOUT}")
        return score, None, suffix if is_understood else None

    codes, values = pd.factorize(column)
    parsed = pd.DataFrame(map(parse_cell, values), columns=["score", "shootout", "remark"], dtype="str")
    parsed = parsed.astype({"score": float, "shootout": float}).take(codes).set_axis(column.index)
    is_invalid = parsed.remark.isna() | (parsed.score % 1 > 0)
    _reject_dates(column[is_invalid | (parsed.score > MAX_SCORE)], context)
    context.reject_cells(is_invalid, column, "is not a whole number. Write the score, or leave the cell empty.")
    context.reject_cells(parsed.score < 0, column, "is negative. Correct the score.")
    context.reject_cells(parsed.score > MAX_SCORE, column, f"is above the limit of {MAX_SCORE}. Correct the score.")
    return parsed


def _find_start_times(column: pd.Series, context: ParseContext) -> pd.Series:
    """Return a mask of the cells that hold the start time of a game to come."""
    is_time = match_cells(column, TIME_OF_DAY)
    is_ambiguous = match_cells(column, _CLOCK_TIME) & ~is_time
    others = column[~is_time & ~is_ambiguous]
    if others.str.contains(r"\d ?[-–] ?\d").sum() > others.str.contains(r"\d ?: ?\d").sum():
        return is_time | is_ambiguous
    # Among scores such as 2:1, 19:30 is an outlier. Among those such as 28:31, it is a score.
    highest_score = others.str.extractall(r"(\d{1,3})")[0].astype(float).max()
    minutes = column.str.extract(r":(15|30|45)$")[0].astype(float)
    context.reject_cells(
        is_ambiguous & (minutes > 2 * highest_score),
        column,
        "could be a score or a start time. Write a score with a dash, or a time with am or pm.",
    )
    return is_time


def _is_abbreviation(label: str, team: str) -> bool:
    """Return whether `label` is the initials of `team`, or the start of its name or of one of its words."""
    team_words = [normalize_name(word) for word in team.split()]
    forms = [normalize_name(team), *team_words, "".join(word[0] for word in team_words)]
    return any(form.startswith(normalize_name(label)) for form in forms)


def _remove_labels(cell: str, first_team: str, second_team: str) -> str:
    """Return "OTT 17, HER 14" as "17-14" in the order of the teams, or `cell` unless just one order fits."""
    for pattern in _LABELLED_SCORELINES:
        if match := re.fullmatch(pattern, cell):
            scorelines = [
                f"{match[one]}-{match[other]} {match['suffix']}".strip()
                for one, other in (("first", "second"), ("second", "first"))
                if _is_abbreviation(match[f"{one}_team"], first_team)
                and _is_abbreviation(match[f"{other}_team"], second_team)
            ]
            if len(scorelines) == 1:
                return scorelines[0]
    return cell


def has_team_labels(column: pd.Series) -> pd.Series:
    """Return a mask of the scorelines that name their teams."""
    first_form, second_form = (match_cells(column, pattern) for pattern in _LABELLED_SCORELINES)
    return (first_form | second_form) & ~match_cells(column, SCORELINE)


def split_scorelines(cells: pd.DataFrame, is_home_first: bool, context: ParseContext) -> pd.DataFrame:
    """Return `cells` with `score` replaced by each side's score and shoot-out score, and a remark.

    The numbers are in the order that `is_home_first` gives, unless the row's winner contradicts it.
    """
    column = cells.score
    first_side, second_side = SIDES if is_home_first else SIDES[::-1]
    _reject_dates(column, context)
    is_time = _find_start_times(column, context)
    is_labelled = has_team_labels(column)
    text = column.mask(is_time, "")
    for label, *row in cells.loc[is_labelled, ["score", first_side, second_side]].itertuples():
        text[label] = _remove_labels(*row)

    parts = text.str.extract(f"^{SCORELINE}$", flags=re.IGNORECASE)
    suffix = parts.suffix.fillna("")
    has_score = parts["first"].notna()
    is_understood = map_unique(suffix, _is_annotation, "bool").where(
        has_score, match_cells(text, _NO_SCORE) | map_unique(text, _is_remark, "bool")
    )
    context.reject_cells(
        ~is_understood,
        column,
        "is not a score like 5-3. Write the two numbers alone, in the order of the teams, or leave the cell empty.",
    )

    scores = parts[["first", "second"]].astype(float).set_axis([0, 1], axis=1)
    # A second pair of numbers is the shoot-out if the suffix says so, and otherwise the score at half-time.
    pair = suffix.str.extract(rf".*(?<!\d)(\d+){_DASH}(\d+)").astype(float)
    is_shootout = map_unique(suffix, lambda cell: remarks.has_clause(cell, remarks.SHOOTOUT), "bool")
    context.reject_cells(
        ~is_shootout & (scores[0] == scores[1]) & (pair > scores).any(axis=1),
        column,
        "has a second score that cannot be that at half-time. Write a shoot-out as 1-1 (4-3 pens).",
    )
    shootout = pair.where(is_shootout & ~suffix.str.contains(r"(?i)\bw[io]ns?\b"), axis=0)
    shootout[0] = shootout[0].fillna(parts.shootout.astype(float))
    shootout[1] = shootout[1].fillna(suffix.str.extract(r"^ ?\((\d+)\)")[0].astype(float))

    winner = cells.winner.fillna(parts.outcome.str.lower().map({"w": "home", "l": "away"}))
    margin = (scores[0] - scores[1])[~is_labelled].reindex(cells.index)
    if winner.isna().all() and margin.count() >= 12 and not (margin < 0).any():
        context.reject_cells(
            has_score,
            column,
            "does not say who won: the higher score always comes first. Add a winner column.",
        )
    is_reversed = ((winner == first_side) & (margin < 0)) | ((winner == second_side) & (margin > 0))
    columns = {
        f"{first_side}_score": parts["first"].mask(is_reversed, parts.second).fillna(""),
        f"{second_side}_score": parts.second.mask(is_reversed, parts["first"]).fillna(""),
        "winner": winner,
        "remarks score": suffix.str.strip().where(has_score, text),
    }
    for position, side in enumerate((first_side, second_side)):
        field = f"{side}_shootout"
        columns[field] = shootout[position].astype("str").fillna(get_column(cells, field))
    if is_time.any():
        columns["time"] = get_column(cells, "time").mask(is_time, column)
    return cells.drop(columns="score").assign(**columns)
