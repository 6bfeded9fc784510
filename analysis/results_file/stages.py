"""The stage of each game: regular season, postseason or exhibition."""

import re

import pandas as pd

from analysis.errors import InputError
from analysis.results_file import remarks, words
from analysis.results_file.cells import get_column, map_unique, match_cells
from analysis.results_file.context import ParseContext

STAGES = ("regular", "exhibition", "postseason")
_EXHIBITION = r"exhibition|friendly|spring ?training|pre ?season|all ?star|scrimmage"
_PLAYOFF_ROUND = (
    r"post ?season|play ?offs?|(?:semi|quarter) ?finals?|finals?|semis?|wild ?card|championships?|knockout"
    r"|(?:3rd|third|5th|fifth) place|(?:gold|bronze)(?: medal)?(?= game| match)|consolation|round of \d+"
    r"|(?:world|division|korean|japan) ?series|[an]?lcs|[an]lds|ws|qf|sf"
)
# Searched for in a column of stages or rounds.
_LABEL_PATTERNS = {
    "regular": r"^reg|^non ?(post|play)|^final (week|day|round)|make ?up|resched|^bye",
    "exhibition": rf"\b(?:{_EXHIBITION})",
    "postseason": rf"\b(?:post|{_PLAYOFF_ROUND})\d?\b",
}
_QUALIFIERS = r"(?: (?:game|match|round|series|leg|\d+|[ab]))*"
# Matched against a whole clause of any other column, where "clinched a playoff spot" must not count.
CLAUSE_PATTERNS = {
    "exhibition": rf"(?:{_EXHIBITION}){_QUALIFIERS}",
    "postseason": rf"(?!final (?:game|match|round|\d))(?:(?:league|cup|grand|{_PLAYOFF_ROUND}) )?"
    rf"(?!(?:ws|sf|qf)$)(?:{_PLAYOFF_ROUND}){_QUALIFIERS}",
}
# The game types of the Stats API and of American football. They apply to a column that has no other value.
_CODE_SETS = (
    {"R": "regular"} | dict.fromkeys("FDLWP", "postseason") | dict.fromkeys("SEA", "exhibition"),
    {"REG": "regular"} | dict.fromkeys(["WC", "DIV", "CON", "SB"], "postseason") | {"PRE": "exhibition"},
)


def classify_labels(column: pd.Series) -> dict[str, str]:
    """Return the stage that each distinct label in a column of stages stands for, or "" if it is unknown."""
    labels = set(column.unique()) - {""}
    for codes in _CODE_SETS:
        if next(iter(codes)) in labels and labels <= set(codes):
            return {label: codes[label] for label in labels}
    stages = dict.fromkeys(labels, "")
    for label in labels:
        text = words.normalize_words(label)
        stages[label] = next((stage for stage, pattern in _LABEL_PATTERNS.items() if re.search(pattern, text)), "")
    return stages


def has_unknown_codes(column: pd.Series) -> bool:
    """Return whether `column` distinguishes kinds of game by labels too short to classify."""
    stages = classify_labels(column)
    return len(stages) > 1 and any(len(label) <= 3 and not stage for label, stage in stages.items())


def _classify_remark(remark: str) -> str:
    return next((stage for stage, pattern in CLAUSE_PATTERNS.items() if remarks.has_clause(remark, pattern)), "")


def _classify_remarks(column: pd.Series, has_score: pd.Series, context: ParseContext) -> dict[str, str]:
    """Return the stage that each distinct remark names. A bare "Final" may be a status or a round."""
    stages = {remark: stage for remark in column.unique() if (stage := _classify_remark(remark))}
    finals = [remark for remark in stages if remarks.has_clause(remark, "final")]
    is_final = column.isin(finals) & has_score
    if is_final.sum() > has_score.sum() / 2:
        return {remark: stage for remark, stage in stages.items() if remark not in finals}
    if list(stages.values()).count("postseason") == len(finals):
        context.reject_cells(
            is_final & ~column.str.lower().isin(context.options.stages),
            column,
            'could be a round or a status. Say which (--stage "{value}=postseason" or --stage "{value}=regular").',
        )
    return stages


def _check_labels(column: pd.Series, stages: dict[str, str], context: ParseContext) -> None:
    """Reject an unknown word among numbered rounds, and note the labels that are taken as regular season."""
    unknown = sorted(label for label, stage in stages.items() if not stage)
    has_digit = column.str.contains(r"\d")
    if not context.options.stages and has_digit.sum() > (column != "").sum() / 2:
        context.reject_cells(
            column.isin(unknown) & ~has_digit & ~match_cells(column, words.BLANK),
            column,
            'is not a known round. Say what it is (--stage "{value}=postseason", or regular, or exhibition).',
        )
    unknown = [label for label in unknown if label.casefold() not in context.options.stages]
    if unknown and column.name == "stage":
        labels = ", ".join(unknown[:8]) + (" and so on" if unknown[8:] else "")
        context.notes.append(f"Games marked {labels} are taken as regular season.")


def read_stages(cells: pd.DataFrame, context: ParseContext) -> pd.DataFrame:
    """Return each row's `stage`, the `stage_text` that gave it, and the `round` of a postseason game."""
    configured = context.options.stages
    has_score = cells.home_score.str.contains(r"\d") | (cells.winner != "")
    result = pd.DataFrame({"stage": "regular", "stage_text": ""}, cells.index, dtype="str")
    unused = set(configured)
    # The more specific columns come later, so that their text is the one kept.
    fields = [*cells.filter(regex=r"^(remarks \d+|remarks|division|number|day|game_id)$"), "stage", "round"]
    for field in [field for field in fields if field in cells]:
        column = cells[field]
        is_label_column = field in ("stage", "round")
        if is_label_column:
            stages = classify_labels(column)
            _check_labels(column, stages, context)
        else:
            candidates = column.where(column.str.contains("[A-Za-z]{4}"), "")
            stages = _classify_remarks(candidates, has_score, context)
        for label in column.unique():
            # A configured code such as 4 is not also a game's number or a week.
            is_code = field == "stage" or (label.casefold() in unused if field == "round" else not label.isdigit())
            if is_code and label.casefold() in configured:
                stages[label] = configured[label.casefold()]
                unused.discard(label.casefold())
        stage = column.map(stages).astype("str")
        is_marked = stage.isin(["postseason", "exhibition"]) & (result.stage != "exhibition")
        result["stage"] = result.stage.mask(is_marked, stage)
        result["stage_text"] = result.stage_text.mask(is_marked, column)
    if unused and unused == set(configured):
        raise InputError(f"stages: no game is marked '{min(unused)}'. Name the column (--column stage=NAME).")
    if unused:
        context.notes.append(f"No game has the stage {', '.join(sorted(unused))}.")

    # A column of playoff flags may name the round instead, as w, d, l or c.
    flags = get_column(cells, "postseason")
    is_flagged = map_unique(flags, lambda cell: words.BOOLEANS.get(words.normalize_code(cell), True), "bool")
    is_flagged &= ~match_cells(flags, "reg.*") & (result.stage == "regular")
    result["stage"] = result.stage.mask(is_flagged, "postseason")
    result["stage_text"] = result.stage_text.mask(is_flagged, flags)
    is_boolean = result.stage_text.str.lower().isin(words.BOOLEANS) & is_flagged
    return result.assign(round=result.stage_text.where((result.stage == "postseason") & ~is_boolean))
