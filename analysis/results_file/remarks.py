"""Free text about one game. A clause counts only if a pattern matches it whole."""

import re
from typing import NamedTuple

from analysis.results_file import words

# `split_clauses` replaces each team's name with one of these tokens.
_TEAM = r"(?:the )?(?:HOME|AWAY)"
_SUBJECT = r"(?:the )?(?P<side>HOME|AWAY)"
_GAME = r"(?:(?:the )?(?:game|match) (?:was )?)?"
_DETAIL = r"(?: \d+ \d+)?(?: (?:due to|because|after|in the|for lack|for not|with only)\b.*)?"
_FORFEITED = r"(?:forfeit(?:s|ed)?|default(?:s|ed)?|conceded?|no show(?:ed)?|did ?n ?o?t (?:show|turn)(?: up)?)"
_WALKOVER = r"(?:forfeit|default|walk ?over)"
# Each pattern, with what it says of the side that it captures.
_FORFEIT_CLAUSES = {
    rf"double {_WALKOVER}|both (?:teams |sides )?{_FORFEITED}|{_FORFEITED} by both(?: teams| sides)?": "both",
    rf"{_SUBJECT} (?:has |have |will |to )?{_FORFEITED}(?: (?:the )?(?:game|match))?(?: to {_TEAM})?": "loser",
    rf"{_GAME}{_FORFEITED} by {_SUBJECT}": "loser",
    rf"{_SUBJECT} (?:(?:wins? |won )?(?:by|on|via) {_WALKOVER}|{_WALKOVER} win|walk ?over)": "winner",
    rf"{_GAME}(?:awarded|forfeited|{_WALKOVER}(?: win)?) (?:to|for) {_SUBJECT}": "winner",
    rf"{_GAME}(?:(?:won|win|lost|loss|final|status) )?(?:by )?(?:\d+ \d+ )?"
    rf"(?:{_FORFEITED}|walk ?over|awarded|w ?o|fft?)(?: win| loss| game)?": "",
}
FORFEIT_WORD = r"forfeit|walk ?over"
# Words that have other senses too: a penalty is awarded, and an umpire is a no-show.
_AMBIGUOUS_WORD = r"\b(?:default|awarded|concede|no show|did ?n ?o?t (?:show|turn))"
FORFEIT_HINT = rf"{FORFEIT_WORD}|{_AMBIGUOUS_WORD}|\b(?:w ?o|fft?)\b"
_NOT_THIS_GAME = (
    r"\b(?:no(?! show)|not(?! show| turn| enough)|non|nearly|almost|avoid\w*|replay\w*|make ?up)\b.{0,16}forfeit"
    r"|forfeit (?:was )?(?:avoided|overturned|reversed|rescinded)|\b(?:next|last|previous) (?:week|game|match|\w+day)"
)
OVERTIME = r"(?:(?:status )?final |f |after |in )?(?:\d? ?ot ?\d?|over ?time|a ?e ?t|et|extra time)"
_PENALTIES = r"(?:pens?|penalties|pks?|pso|so|shoot ?out)"
SHOOTOUT = (
    rf"(?:(?:status )?final |f |after )?(?:\d+ \d+ )?{_PENALTIES}(?: \d+ \d+)?"
    r"|.*\b(?:(?:on|in a|in the|in|by) (?:pens|penalties|pks|(?:penalty )?shoot ?out)|won (?:the )?shoot ?out)\b.*"
)
# The start of a remark on a game that was stopped, after any score. Three innings are not a game.
_HALTED = r"[\d ]*(?:(?:game|match|play) (?:was )?)?(?:suspended|abandoned|in progress|rain\D* after [1-3] inn)"
_SIDE_WORDS = {"HOME": r"home(?: team| side)?|hosts?", "AWAY": r"away(?: team| side)?|visitors?|visiting team"}


class Forfeit(NamedTuple):
    """`awarded` is "home", "away", "tie" for a forfeit by both teams, or "" if the remark does not say."""

    awarded: str = ""
    is_certain: bool = True


def split_clauses(remark: str, home: str = "", away: str = "") -> list[str]:
    """Return the clauses of `remark` as normalized words, with HOME and AWAY for the teams' names."""
    names = {"HOME": words.normalize_words(home), "AWAY": words.normalize_words(away)}
    tokens = {name: token for token, name in names.items() if name}
    for token, name in names.items():
        # "Herons" stands for "Northgate Herons", unless the opponent has that word too.
        for word in name.split()[:1] + name.split()[-1:]:
            if len(word) > 3 and sum(word in other.split() for other in names.values()) == 1:
                tokens.setdefault(word, token)
    clauses = []
    for part in re.split(r"[,;:()!]|\s[-–—]+\s|(?<=\w{4})\.\s", remark):
        clause = words.normalize_words(part)
        for name in sorted(tokens, key=len, reverse=True):
            clause = re.sub(rf"\b{re.escape(name)}\b", tokens[name], clause)
        for token, pattern in _SIDE_WORDS.items():
            clause = re.sub(rf"\b(?:{pattern})\b", token, clause)
        if clause:
            clauses.append(clause)
    return clauses


def has_clause(remark: str, pattern: str) -> bool:
    return any(re.fullmatch(pattern, clause) for clause in split_clauses(remark))


def parse_forfeit(remark: str, home: str, away: str, is_shutout: bool) -> Forfeit | None:
    """Return the forfeit that `remark` reports, if any. `is_shutout` is whether a side has 0 or no score."""
    text = words.normalize_words(remark)
    is_explicit = re.search(FORFEIT_WORD, text) is not None
    if re.search(_NOT_THIS_GAME, text):
        return None
    outcomes = []
    for clause in split_clauses(remark, home, away):
        for pattern, role in _FORFEIT_CLAUSES.items():
            if match := re.fullmatch(f"(?:{pattern}){_DETAIL}", clause):
                if role in ("winner", "loser"):
                    outcomes.append("home" if (match["side"] == "HOME") == (role == "winner") else "away")
                else:
                    outcomes.append("tie" if role == "both" else "")
                break
    if outcomes:
        awarded = set(outcomes) - {""}
        is_certain = len(awarded) < 2 and (is_explicit or is_shutout or not re.search(_AMBIGUOUS_WORD, text))
        return Forfeit(max(outcomes), is_certain)
    is_about_game = re.search(rf"^awarded|(?:game|match|points|win) (?:\w+ )?{_AMBIGUOUS_WORD}|\bdefaulted", text)
    return Forfeit(is_certain=False) if is_explicit or (is_shutout and is_about_game) else None


def parse_shootout_winner(remark: str, home: str, away: str) -> str | None:
    """Return the side that `remark` says won, as in "Herons won 4-3 on penalties"."""
    match = re.search(rf"{_SUBJECT} (?:wins?|won|advanced?s?)\b", " ".join(split_clauses(remark, home, away)))
    return match["side"].lower() if match else None


def classify_stoppage(remark: str, has_score: bool) -> str:
    """Return "called off", "pending", "mentioned" for a stoppage that leaves the score standing, or ""."""
    text = words.normalize_words(remark)
    if re.fullmatch(words.CALLED_OFF, text):
        return "called off"
    if re.fullmatch(words.PENDING, text):
        return "pending"
    was_completed = re.search("resumed|complet|finish", re.sub(r"\b(to|will) be \w+", "", text))
    if was_completed or re.search(rf"{words.MAKE_UP}|\bif\b", text):
        return ""
    is_called_off = re.search(words.CALLED_OFF, text)
    if re.match(_HALTED, text):
        return "called off" if is_called_off else "pending"
    if is_called_off and not has_score:
        return "called off"
    return "mentioned" if is_called_off or "suspended" in text else ""
