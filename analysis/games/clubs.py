"""The major-league clubs: their codes in each source, their names, and their divisions since 2013."""

import math
from typing import NamedTuple

import pandas as pd

from analysis.errors import InputError


class Club(NamedTuple):
    code: str
    city: str
    nickname: str
    division: str
    retrosheet: str
    statsapi: int


CLUBS = {
    club.code: club
    for club in (
        Club("BAL", "Baltimore", "Orioles", "AL East", "BAL", 110),
        Club("BOS", "Boston", "Red Sox", "AL East", "BOS", 111),
        Club("NYY", "New York", "Yankees", "AL East", "NYA", 147),
        Club("TBR", "Tampa Bay", "Rays", "AL East", "TBA", 139),
        Club("TOR", "Toronto", "Blue Jays", "AL East", "TOR", 141),
        Club("CHW", "Chicago", "White Sox", "AL Central", "CHA", 145),
        Club("CLE", "Cleveland", "Guardians", "AL Central", "CLE", 114),
        Club("DET", "Detroit", "Tigers", "AL Central", "DET", 116),
        Club("KCR", "Kansas City", "Royals", "AL Central", "KCA", 118),
        Club("MIN", "Minnesota", "Twins", "AL Central", "MIN", 142),
        Club("ATH", "", "Athletics", "AL West", "ATH", 133),
        Club("HOU", "Houston", "Astros", "AL West", "HOU", 117),
        Club("LAA", "Los Angeles", "Angels", "AL West", "ANA", 108),
        Club("SEA", "Seattle", "Mariners", "AL West", "SEA", 136),
        Club("TEX", "Texas", "Rangers", "AL West", "TEX", 140),
        Club("ATL", "Atlanta", "Braves", "NL East", "ATL", 144),
        Club("MIA", "Miami", "Marlins", "NL East", "MIA", 146),
        Club("NYM", "New York", "Mets", "NL East", "NYN", 121),
        Club("PHI", "Philadelphia", "Phillies", "NL East", "PHI", 143),
        Club("WSN", "Washington", "Nationals", "NL East", "WAS", 120),
        Club("CHC", "Chicago", "Cubs", "NL Central", "CHN", 112),
        Club("CIN", "Cincinnati", "Reds", "NL Central", "CIN", 113),
        Club("MIL", "Milwaukee", "Brewers", "NL Central", "MIL", 158),
        Club("PIT", "Pittsburgh", "Pirates", "NL Central", "PIT", 134),
        Club("STL", "St. Louis", "Cardinals", "NL Central", "SLN", 138),
        Club("ARI", "Arizona", "Diamondbacks", "NL West", "ARI", 109),
        Club("COL", "Colorado", "Rockies", "NL West", "COL", 115),
        Club("LAD", "Los Angeles", "Dodgers", "NL West", "LAN", 119),
        Club("SDP", "San Diego", "Padres", "NL West", "SDN", 135),
        Club("SFG", "San Francisco", "Giants", "NL West", "SFN", 137),
    )
}
# The current code for each former code.
FORMER = {"CAL": "LAA", "ANA": "LAA", "MON": "WSN", "FLA": "MIA", "OAK": "ATH"}
_LAST_SEASON_OF_CODE = {"CAL": 1996, "ANA": 2004, "MON": 2004, "FLA": 2011, "OAK": 2024}
# By current code: the last season, city and nickname of each former name.
_FORMER_NAMES = {
    "ATH": [(2024, "Oakland", "Athletics")],
    "CLE": [(2021, "Cleveland", "Indians")],
    "LAA": [(1996, "California", "Angels"), (2004, "Anaheim", "Angels")],
    "MIA": [(2011, "Florida", "Marlins")],
    "TBR": [(2007, "Tampa Bay", "Devil Rays")],
    "WSN": [(2004, "Montreal", "Expos")],
}
_FROM_RETROSHEET = {club.retrosheet: club.code for club in CLUBS.values()} | {
    "FLO": "FLA",
    "NY1": "NYG",
    "SLA": "SLB",
    "KC1": "KCA",
    "WS1": "WSH",
    "WS2": "WSA",
    "SE1": "SEP",
}
# From this season on, Retrosheet has only the American and National Leagues.
ONE_LEAGUE_FROM = 1950
# The clubs of the American and National Leagues before ONE_LEAGUE_FROM.
_EARLY_CLUBS = {
    *("BLA", "BOS", "CHW", "CLE", "DET", "MLA", "NYY", "PHA", "SLB", "WSH"),
    *("BLN", "BRO", "BSN", "CHC", "CIN", "CL4", "LS3", "NYG", "PHI", "PIT", "STL", "WSN1"),
}
_FEDERAL_CLUBS = {"BLF", "BRF", "BUF", "CHF", "IND", "KCF", "NEW", "PTF", "SLF"}
LEAGUES = {"al-nl": "the American and National Leagues", "federal": "the Federal League", "negro": "the Negro Leagues"}
_ALIASES = {
    "TBR": ["TB"],
    "CHW": ["CWS"],
    "KCR": ["KC"],
    "ATH": ["A's", "OAK", "Oakland Athletics", "Sacramento"],
    "CLE": ["Indians"],
    "LAA": ["LA Angels", "Anaheim"],
    "WSN": ["WSH", "Nats"],
    "NYY": ["NY Yankees", "Yanks"],
    "NYM": ["NY Mets"],
    "ARI": ["AZ", "D-backs"],
    "LAD": ["LA Dodgers"],
    "SDP": ["SD"],
    "SFG": ["SF"],
}


def convert_retrosheet_codes(codes: pd.Series, seasons: pd.Series) -> pd.Series:
    """Return the conventional code, in `seasons`, for each of Retrosheet's `codes`."""
    converted = codes.map(_FROM_RETROSHEET).fillna(codes)
    converted = converted.mask((codes == "ANA") & (seasons <= _LAST_SEASON_OF_CODE["ANA"]), "ANA")
    # A defunct club, such as the Washington Senators of 1899, gets a suffix where a later club has its code.
    collides = (seasons < ONE_LEAGUE_FROM) & converted.isin([*CLUBS, *FORMER]) & ~converted.isin(_EARLY_CLUBS)
    return converted.mask(collides, codes + "1")


def classify_league(games: pd.DataFrame) -> pd.Series:
    """Return the key in LEAGUES of each of Retrosheet's `games`, inferred from its clubs."""
    teams = games[["home", "away"]]
    is_federal = teams.isin(_FEDERAL_CLUBS).all(axis=1) & games.season.between(1914, 1915)
    is_negro_league = ~teams.isin(_EARLY_CLUBS).all(axis=1) & (games.season < ONE_LEAGUE_FROM)
    return pd.Series("al-nl", index=games.index).mask(is_negro_league, "negro").mask(is_federal, "federal")


def get_season_code(code: str, season: int) -> str:
    """Return the code that the club with the current `code` had in `season`."""
    for former_code, current_code in FORMER.items():
        if current_code == code and season <= _LAST_SEASON_OF_CODE[former_code]:
            return former_code
    return code


def franchises(codes: pd.Series) -> pd.Series:
    """Return the current code of the franchise for each of `codes`. Any other value is unchanged.

    Example:
        >>> an.franchises(pd.Series(["MON", "WSN", "Otters"])).tolist()
        ['WSN', 'WSN', 'Otters']
    """
    if isinstance(codes, pd.DataFrame) or not pd.api.types.is_list_like(codes):
        raise InputError(f"codes must be one column of club codes, got {str(codes)[:60]!r}.")
    codes = pd.Series(codes)
    if isinstance(codes.dtype, pd.CategoricalDtype):
        codes = codes.astype("str")
    return codes.replace(FORMER)


def get_leagues(codes: pd.Series, seasons: pd.Series) -> pd.Series:
    """Return "AL" or "NL" for each of `codes` in `seasons`, or "" for a code that is no current franchise's."""
    leagues = franchises(codes).map({code: club.division[:2] for code, club in CLUBS.items()}).fillna("")
    return leagues.mask((codes == "MIL") & (seasons < 1998), "AL").mask((codes == "HOU") & (seasons < 2013), "NL")


def _get_city_and_nickname(code: str, season: int | None) -> tuple[str, str]:
    """Return the club's city and nickname in `season`, by default the last season in which it had `code`."""
    current_code = FORMER.get(code, code)
    if current_code not in CLUBS:
        return "", code
    year: float = season or _LAST_SEASON_OF_CODE.get(code) or math.inf
    for last_season, city, nickname in _FORMER_NAMES.get(current_code, []):
        if year <= last_season:
            return city, nickname
    return CLUBS[current_code].city, CLUBS[current_code].nickname


def get_nickname(code: str, season: int | None = None) -> str:
    return _get_city_and_nickname(code, season)[1]


def get_full_name(code: str, season: int | None = None) -> str:
    return " ".join(_get_city_and_nickname(code, season)).strip()


def list_spellings(code: str) -> list[str]:
    """Return the names, codes and aliases that identify the club with `code`."""
    club = CLUBS.get(FORMER.get(code, code))
    if club is None:
        return [code]
    return [
        get_full_name(club.code),
        get_nickname(club.code),
        get_full_name(code),
        get_nickname(code),
        code,
        club.code,
        club.retrosheet,
        *_ALIASES.get(club.code, []),
    ]
