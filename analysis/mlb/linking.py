"""Record linkage from the Stats API's player ids to Retrosheet's."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.cache import cached
from analysis.games import clubs
from analysis.games.names import normalize_name
from analysis.mlb import retrosheet

# The sources disagree on some birth dates, by a day or a mistyped digit.
BIRTH_DATE_TOLERANCE = pd.Timedelta(days=366)
MIN_GAMES_PITCHED = 5
# One source may print a suffix or a middle initial where the other does not.
_SUFFIX_OR_INITIAL = re.compile(r",? (Jr|Sr|II|III|IV)\.?$|(?<=\w\w) [A-Z]\.(?= )")


def _split_name(name: str) -> list[str]:
    return [normalize_name(word) for word in _SUFFIX_OR_INITIAL.sub("", name).split()]


def _add_name_keys(people: pd.DataFrame) -> pd.DataFrame:
    words = [_split_name(name) for name in people.name]
    return people.assign(
        full_name=pd.array(["".join(parts) for parts in words], dtype="str"),
        surname=pd.array(["".join(parts[-1:]) for parts in words], dtype="str"),
    )


def _match_unique(players: pd.DataFrame, people: pd.DataFrame, keys: list[str]) -> dict[str, str]:
    """Return a map from the ids of `players` to those of `people`, where `keys` are unique in both."""
    players, people = (
        rows.drop_duplicates(["id", *keys]).drop_duplicates(keys, keep=False) for rows in (players, people)
    )
    pairs = players.merge(people, on=keys)
    return dict(zip(pairs.id_x, pairs.id_y, strict=True))


def _match_near_birth_dates(players: pd.DataFrame, people: pd.DataFrame) -> dict[str, str]:
    """Return the one-to-one matches on full name and throwing hand within BIRTH_DATE_TOLERANCE."""
    pairs = players.merge(people, on=["full_name", "throws"])
    pairs = pairs[(pairs.born_x - pairs.born_y).abs() <= BIRTH_DATE_TOLERANCE]
    pairs = pairs[~pairs.id_x.duplicated(keep=False) & ~pairs.id_y.duplicated(keep=False)]
    return dict(zip(pairs.id_x, pairs.id_y, strict=True))


def link_by_birth_date(players: pd.DataFrame, people: pd.DataFrame) -> dict[str, str]:
    """Return a map from the API's `players` to Retrosheet's `people`. Both are indexed by id.

    Each pass considers only those still unmatched:

    1. Birth date and full name. This is first because twins share a date and a surname.
    2. Birth date and surname, because Mike may be listed as Michael.
    3. Full name, throwing hand and a nearby birth date.
    """
    players, people = (rows.dropna(subset=["name", "born"]).reset_index() for rows in (players, people))
    people = people[people.born >= players.born.min() - BIRTH_DATE_TOLERANCE]
    players, people = _add_name_keys(players), _add_name_keys(people)
    links: dict[str, str] = {}
    for name_key in ("full_name", "surname"):
        links |= _match_unique(players, people, ["born", name_key])
        players = players[~players.id.isin(list(links))]
        people = people[~people.id.isin(list(links.values()))]
    return links | _match_near_birth_dates(players, people)


@cached
def read_pitchers(bundles: Sequence[Path]) -> pd.DataFrame:
    """Return `id`, `name`, `team` and `season` of the pitchers in `bundles`."""
    tables = [
        retrosheet.read_member(bundle, "allplayers", ["id", "first", "last", "team"], ["g", "g_p"]).assign(
            season=int(bundle.name[:4])
        )
        for bundle in bundles
    ]
    players = pd.concat(tables, ignore_index=True)
    # This excludes a position player who pitched an inning, and keeps a two-way player.
    pitchers = players[(players.g_p >= MIN_GAMES_PITCHED) | (players.g_p * 2 > players.g)]
    return pitchers[["id", "season"]].assign(
        name=retrosheet.join_names(pitchers["first"], pitchers["last"]),
        team=clubs.franchises(clubs.convert_retrosheet_codes(pitchers.team, pitchers.season)),
    )


def link_by_name(starters: pd.DataFrame, pitchers: pd.DataFrame) -> dict[str, str]:
    """Return a map from the API's `starters` (`id`, `name`, `team`) to Retrosheet's `pitchers`.

    The name must be unique in both tables, or else the name and the pitcher's latest team.
    """
    starters = _add_name_keys(starters).assign(team=clubs.franchises(starters.team))
    pitchers = _add_name_keys(pitchers)
    latest = pitchers[pitchers.season == pitchers.season.max()]
    return _match_unique(starters, latest, ["full_name", "team"]) | _match_unique(starters, pitchers, ["full_name"])
