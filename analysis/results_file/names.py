"""The names in a results file: aliases, letter case, placeholders, duplicates and typos."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from rapidfuzz import process
from rapidfuzz.distance import OSA

from analysis.games.names import normalize_name
from analysis.games.sides import SIDES, get_opposite, list_teams, stack_column
from analysis.results_file.cells import match_cells
from analysis.results_file.context import ParseContext

_MAX_NOTES = 20
_ALIASED_FIELDS = r"^((home|away)(_starter|_division)?|listed_by|forfeited_by|park|division|(status|remarks)( \w+)?)$"
# The words that a club adds to its name for another of its teams.
_SQUAD_WORD = (
    r"\w|\w*\d\w*|i+|iv|reserves?|juniors?|seniors?|women|ladies|state|st|tech|north\w*|south\w*|east\w*|west\w*"
)
_NOT_A_TEAM = (
    r"\W*(?:bye(?: week)?|no game|open date|tb[acd]|to be (?:announced|confirmed|decided|determined))\W*|[-–—?]+"
    r"|(?:winner|loser)s?(?: (?:of|from) .+| (?:game|match|semi\S*|sf|qf|group|pool) ?#?\w{0,2}| #?\d+)?"
    r"|(?:game|match|semi\S*|sf|qf|group|pool) ?#?\w{0,2} (?:winner|loser|runner.up)"
)
_SEED = r"#\s?\d+(?: seed)?|seed #?\d+|(?:no\.? ?)?\d+(?:st|nd|rd|th)? (?:seed|place)|\d+(?:st|nd|rd|th)"
# These are placeholders only if they have no result: a team may be called Bad Seed.
_POSSIBLE_PLACEHOLDER = r"(?:winner|loser|seed)\b.*|.*\b(?:winner|loser|seed|\d\w\w place\b.*|(?:first|second) place)"


def apply_aliases(rows: pd.DataFrame, context: ParseContext) -> pd.DataFrame:
    """Return `rows` with the aliases applied to names, statuses and remarks, in any letter case."""
    aliases = context.options.aliases
    keys = {alias.casefold(): alias for alias in aliases}
    columns = {}
    for field, column in rows.filter(regex=_ALIASED_FIELDS).items():
        matches = {
            cell: cell if cell in aliases else keys[cell.casefold()]
            for cell in column.dropna().unique()
            if isinstance(cell, str) and cell.casefold() in keys
        }
        context.used_aliases.update(matches.values())
        columns[field] = column.replace({cell: aliases[alias] for cell, alias in matches.items()})
    return rows.assign(**columns)


def find_case_variants(names: pd.Series) -> dict[str, str]:
    """Return the most frequent spelling for each of `names` that differs from it only in letter case or width."""
    counts = names.value_counts()
    # Among equally frequent spellings, mixed case comes first.
    ranked = sorted(counts.index, key=lambda name: (-counts[name], name.isupper() or name.islower(), name))
    preferred: dict[str, str] = {}
    spellings = {name: preferred.setdefault(unicodedata.normalize("NFKC", name).casefold(), name) for name in ranked}
    return {name: spelling for name, spelling in spellings.items() if name != spelling}


def unify_letter_case(cells: pd.DataFrame, context: ParseContext) -> pd.DataFrame:
    """Return `cells` with each team under its most frequent spelling."""
    variants = find_case_variants(stack_column(cells))
    if variants:
        pairs = [f"{variant} as {name}" for variant, name in sorted(variants.items())[:_MAX_NOTES]]
        context.notes.append(f"Names that differ only in letter case are one team: {', '.join(pairs)}.")
    fields = cells.columns.intersection([*SIDES, "listed_by"])
    return cells.assign(**{field: cells[field].replace(variants) for field in fields})


def find_placeholders(cells: pd.DataFrame) -> pd.Series:
    """Return, for each row that is not a game between two teams, the name that shows it. Other rows have NaN."""
    has_result = (cells.home_score + cells.away_score).str.contains("[1-9]") | (cells.winner != "")
    teams_with_results = pd.Series(stack_column(cells[has_result]).unique(), dtype="str")
    # A league may number all its teams.
    is_numbered = len(teams_with_results) > 0 and match_cells(teams_with_results, _SEED).all()
    placeholders = cells.home.where((cells.home == cells.away) & ~has_result)
    for side in SIDES:
        is_unknown = ~cells[side].isin(teams_with_results)
        is_placeholder = match_cells(cells[side], _NOT_A_TEAM)
        is_placeholder |= match_cells(cells[side], _SEED) & (is_unknown | (not is_numbered))
        is_placeholder |= match_cells(cells[side], _POSSIBLE_PLACEHOLDER) & is_unknown
        placeholders = placeholders.fillna(cells[side].where(is_placeholder))
    return placeholders


def split_duplicate_starters(games: pd.DataFrame, context: ParseContext) -> pd.DataFrame:
    """Return `games` with the team appended to each starter who starts for two teams on one date."""
    dates = pd.concat([games.date] * 2, ignore_index=True)
    team_counts = stack_column(games).groupby([stack_column(games, "starter"), dates]).nunique()
    duplicate_names = team_counts[team_counts > 1].index.unique(0)
    for name in duplicate_names[:_MAX_NOTES]:
        context.notes.append(
            f"{name} starts for two teams on one day, so each team's {name} is taken as a different pitcher."
        )
    columns = {}
    for side in SIDES:
        starter = games[f"{side}_starter"]
        columns[f"{side}_starter_name"] = games[f"{side}_starter_name"].fillna(starter)
        columns[f"{side}_starter"] = starter.mask(starter.isin(duplicate_names), starter + " (" + games[side] + ")")
    return games.assign(**columns)


def _find_typos(keys: dict[str, str], game_counts: pd.Series) -> Iterator[tuple[str, str]]:
    """Yield the pairs of names whose `keys` are one edit or transposition apart."""
    names = sorted(name for name, key in keys.items() if len(key) > 2 and not any(map(str.isdigit, key)))
    sorted_keys = [keys[name] for name in names]
    distances = process.cdist(sorted_keys, sorted_keys, scorer=OSA.distance, score_cutoff=1)
    for first_index, second_index in np.argwhere(np.triu(distances == 1)):
        first, second = names[first_index], names[second_index]
        # Short names and last letters often differ on purpose, so there one spelling must also be rare.
        is_long = min(len(keys[first]), len(keys[second])) > 6 and keys[first][-1] == keys[second][-1]
        fewer, more = sorted([game_counts[first], game_counts[second]])
        if is_long or 4 * fewer <= more:
            yield first, second


def _find_short_forms(teams: pd.Index) -> Iterator[tuple[str, str]]:
    """Yield each name whose words are all in exactly one longer name, as Otters is in Riverside Otters."""
    tokens = {name: set(map(normalize_name, name.split())) for name in teams}
    for name in teams:
        longer = [other for other in teams if tokens[name] < tokens[other]]
        if len(longer) == 1 and not all(re.fullmatch(_SQUAD_WORD, word) for word in tokens[longer[0]] - tokens[name]):
            yield min(name, longer[0]), max(name, longer[0])


def describe_similar_names(games: pd.DataFrame) -> list[str]:
    """Return a note for each group of names that may be one. Two teams that have met are distinct."""
    teams, sides = list_teams(games), stack_column(games)
    team_keys = {name: normalize_name(re.sub(r"(?i)\bsaint\b", "St", name)) for name in teams}
    starter_keys = {name: normalize_name(name) for name in stack_column(games, "starter").dropna().unique()}
    meetings = pd.MultiIndex.from_arrays([sides, get_opposite(sides)]).unique()
    pairs = [*_find_typos(team_keys, sides.value_counts()), *_find_short_forms(teams)]
    groups: set[tuple[str, ...]] = {pair for pair in pairs if pair not in meetings}
    for keys in (team_keys, starter_keys):
        names_by_key = defaultdict(list)
        for name, key in keys.items():
            names_by_key[key].append(name)
        groups |= {tuple(sorted(names)) for names in names_by_key.values() if len(names) > 1}
    return [
        f"These names look alike but are kept apart: {' / '.join(names)}. An alias joins them."
        for names in sorted(groups)[:_MAX_NOTES]
    ]
