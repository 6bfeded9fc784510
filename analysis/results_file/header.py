"""A column's header, split into tokens, and the fields that those tokens suggest."""

import functools
import re
from dataclasses import dataclass

from analysis.games.names import normalize_name

type Layout = tuple[str, str]

# The ways to name a game's two sides, in order of preference. Only the first says who was at home.
LAYOUTS = (("home", "away"), ("team", "opponent"), ("first", "second"), ("winner", "loser"))
SIDE_TOKENS = {
    "home": {"home", "host", "h"},
    "away": {"away", "visitor", "visiting", "vis", "road", "guest", "v", "a"},
    "team": set(),
    "opponent": {"opponent", "opp", "opposition", "against", "allowed"},
    "first": {"1", "one", "a"},
    "second": {"2", "two", "b"},
    "winner": {"winner", "winning", "w"},
    "loser": {"loser", "losing", "l"},
}
_ALL_SIDE_TOKENS = set().union(*SIDE_TOKENS.values())
# The suffix of each field that a side has, and its key in _VOCABULARY.
SIDE_SUFFIXES = {"": "name", "_score": "runs", "_starter": "starter", "_division": "division", "_shootout": "shootout"}
# For each field: the phrases that suggest it, in order of preference, and other tokens that may accompany them.
_VOCABULARY = {
    "name": ("team, name, display, club, school, short, abbr, abbreviation, code, location, city, id, player", "full"),
    "runs": ("score, run, point, goal, final, ft, g, result", "team total full time scored for"),
    "starter": ("starter, starting pitcher, sp, pitcher", "team probable name full id"),
    "shootout": ("shootout, penalty, pso, pk", "team score goal"),
    "score": ("score, result, final, ft, full time", ""),
    "winner": ("winner, winning team, w team, w l, result, outcome, res, won, win", "team name ft loss"),
    "at": ("home away, h a, v h, at, loc, location, site, venue, home, host, where", "w winner team name"),
    "date": ("date", "time played start local"),
    "season": ("season", "year"),
    "year": ("year", ""),
    "month": ("month", ""),
    "day": ("day", ""),
    "stage": ("stage, game type, season type, game kind, phase, type, kind, round", "id code name"),
    "round": ("round, week", "name no number"),
    "postseason": ("postseason, post season, playoff, play off", ""),
    "division": ("division, age group, conference, pool, group, flight", "team name"),
    "neutral": ("neutral", "site venue"),
    "park": (
        "park, ballpark, venue, stadium, arena, ground, site, field, location, diamond, court, rink",
        "name full id",
    ),
    "forfeit": ("forfeit, forfeited", ""),
    "forfeited_by": ("forfeited by, forfeit by, forfeiting team", ""),
    "overtime": ("overtime, ot, extra time, aet", "so shootout"),
    "finished": ("finished, completed, played", "status type"),
    "status": ("status, state", ""),
    "remarks": ("note, comment, remark", ""),
    "number": ("number, game no, game num, game, dh, doubleheader", ""),
    "game_id": ("game id, game pk, gid, id", ""),
    "time": ("time, kickoff, kick off", "start"),
    "innings_scheduled": ("inning scheduled", ""),
    "innings_played": ("inning played, inn, inning", ""),
    "attendance": ("attendance", ""),
    "temperature": ("temperature", ""),
}
PHRASES = {field: [set(phrase.split()) for phrase in phrases.split(",")] for field, (phrases, _) in _VOCABULARY.items()}
_STOP_WORDS = {"game", "schedule", "official", "is", "or", "of", "tie", "flag"}
_EXPECTED_TOKENS = {
    field: _STOP_WORDS.union(others.split(), *PHRASES[field]) for field, (_, others) in _VOCABULARY.items()
}
_ABBREVIATIONS = {
    "tm": "team", "match": "game", "r": "run", "pts": "point", "rs": "run", "ra": "run against", "gf": "goal",
    "ga": "goal against", "pf": "point", "pa": "point against", "hg": "h goal", "ag": "a goal", "ftr": "result",
    "ha": "h a", "vh": "v h", "wl": "w l", "wk": "week", "div": "division", "pen": "penalty", "penalties": "penalty",
}  # fmt: skip
_KNOWN_TOKENS = _ALL_SIDE_TOKENS.union(_ABBREVIATIONS, *_EXPECTED_TOKENS.values())
SIDE_OF_FIELD = {side + suffix: side for side in SIDE_TOKENS for suffix in SIDE_SUFFIXES}
FIELDS = [
    *SIDE_OF_FIELD,
    *(field for field in _VOCABULARY if field not in ("name", "runs", "starter", "shootout", "winner")),
]


@functools.lru_cache(4096)
def _split_compound_word(text: str) -> tuple[str, ...]:
    """Return `text` as known tokens, such as ("home", "team") for "hometeams", or () if any part is unknown."""
    for token in (text, text.removesuffix("s") if len(text) > 3 else text):
        if token in _KNOWN_TOKENS:
            return (token,)
    # Two letters are not split: HR is home runs, and GB is games behind.
    if not 2 < len(text) < 40:
        return ()
    for length in range(len(text) - 1, 0, -1):
        head = _split_compound_word(text[:length])
        if len(head) == 1 and (tail := _split_compound_word(text[length:])):
            single_letter_count = sum(len(token) == 1 for token in head + tail)
            return head + tail if single_letter_count < 2 else ()
    return ()


@dataclass(frozen=True)
class Header:
    """A header's `text`, the tokens of it that name a side, and its other tokens."""

    text: str
    side_tokens: frozenset[str]
    tokens: frozenset[str]

    def is_of_side(self, side: str) -> bool:
        return self.side_tokens <= SIDE_TOKENS[side] and (bool(self.side_tokens) or side == "team")

    def get_unexpected_tokens(self, field: str) -> frozenset[str]:
        return self.tokens - _EXPECTED_TOKENS[field]

    def get_rank(self, field: str) -> int | None:
        """Return the index of the first of the field's phrases that the header contains, or None."""
        all_tokens = self.tokens | self.side_tokens
        return next((index for index, phrase in enumerate(PHRASES[field]) if phrase <= all_tokens), None)

    def suggests(self, field: str) -> bool:
        return self.get_rank(field) is not None

    def matches(self, field: str) -> bool:
        """Return whether the header suggests `field` and has no unexpected token."""
        return self.suggests(field) and self.tokens | self.side_tokens <= _EXPECTED_TOKENS[field]


def parse_header(text: str) -> Header:
    name = text.replace("/Neutral", "")
    pieces = re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    parts = _split_compound_word(normalize_name(name)) or [
        part for piece in map(normalize_name, pieces) for part in _split_compound_word(piece) or [piece]
    ]
    tokens = frozenset(token for part in parts for token in _ABBREVIATIONS.get(part, part).split())
    return Header(text, tokens & _ALL_SIDE_TOKENS, tokens - _ALL_SIDE_TOKENS)
