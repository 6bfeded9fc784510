"""Matching of a query to the names of teams and players."""

import re
import unicodedata
from collections.abc import Iterable

from rapidfuzz import fuzz, process

from analysis.errors import InputError

# The least similarity, from 0 to 100, at which a name is offered as a correction.
MIN_SIMILARITY = 55


def format_suggestion(query: str, names: Iterable[str]) -> str:
    """Return a sentence that offers the `names` most similar to `query`, or "" if none is similar."""
    matches = process.extract(
        query,
        list(dict.fromkeys(names)),
        scorer=fuzz.ratio,
        processor=str.casefold,
        score_cutoff=MIN_SIMILARITY,
        limit=3,
    )
    return f" Did you mean {' or '.join(name for name, _, _ in matches)}?" if matches else ""


def normalize_name(name: str) -> str:
    """Return `name` without case, Latin accents, spaces and punctuation, or unchanged if it has nothing else."""
    characters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name)).casefold()
    return "".join(character for character in characters if unicodedata.category(character)[0] in "LMN") or name


def _normalize_words(name: str) -> set[str]:
    return set(map(normalize_name, name.split()))


def match_names(query: str, spellings: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return the names, by id, that `query` matches among `spellings`, which are (name, id) pairs.

    An exact match takes precedence over a normalized one, and that over a name with all the words of `query`.
    """
    pairs = list(spellings)
    normalized_query, query_words = normalize_name(query), _normalize_words(query)
    matches = (
        [(name, key) for name, key in pairs if name == query]
        or [(name, key) for name, key in pairs if normalize_name(name) == normalized_query]
        or [(name, key) for name, key in pairs if query_words and query_words <= _normalize_words(name)]
    )
    return {key: name for name, key in reversed(matches)}


def find_name(query: str, spellings: Iterable[tuple[str, str]], kind: str) -> str:
    """Return the only id that `query` matches among `spellings`, or raise InputError. `kind` is the error's noun."""
    pairs = list(spellings)
    matches = match_names(query, pairs)
    if len(matches) > 1:
        has_duplicate_names = len(set(matches.values())) < len(matches)
        candidates = sorted(f"{name} ({key})" if has_duplicate_names else name for key, name in matches.items())
        raise InputError(f"'{query}' could be {' or '.join(candidates[:8])}. Say which.")
    if not matches:
        names = [name for name, _ in pairs]
        last_words = [word for name in names for word in name.split()[-1:]]
        suggestion = format_suggestion(query, names) or format_suggestion(query, last_words)
        raise InputError(f"No {kind} is called '{query}'.{suggestion}")
    return next(iter(matches))
