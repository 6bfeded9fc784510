"""The data of the matchup form, which assets/matchup.js displays."""

import json
import re
from collections.abc import Sequence

import pandas as pd

from analysis.display.markup import Markup, embed_html
from analysis.display.validation import validate_columns, validate_probabilities
from analysis.errors import InputError, validate_positive
from analysis.odds.series import HOME_PATTERNS


def _list_by_team(values: pd.Series, teams: list[str]) -> list[float | None]:
    return [None if pd.isna(value) else round(value, 4) for value in values.reindex(teams)]


def _list_opponent_runs(games: pd.DataFrame, side: str, teams: list[str]) -> list[dict]:
    """Return each opponent's runs, by team on `side` and by its starter. "" is the average starter."""
    batting = "away" if side == "home" else "home"
    games = games[games[f"{batting}_starter"].isna()].fillna({f"{side}_starter": ""}).set_index(batting)
    staffs = (games[games[side] == team].groupby(f"{side}_starter", sort=False) for team in teams)
    return [{starter: _list_by_team(rows[f"{batting}_runs"], teams) for starter, rows in staff} for staff in staffs]


def _list_starter_factors(games: pd.DataFrame, side: str, teams: list[str]) -> list[dict]:
    """Return the factor by which each starter of the team on `side` changes its own runs, by opponent.

    The opponent picks its lineup, and so its fielders, by the starter's throwing hand.
    """
    opponent = "away" if side == "home" else "home"
    games = games[games[f"{opponent}_starter"].isna()]
    is_named = games[f"{side}_starter"].notna()
    baseline = games[~is_named].set_index(["home", "away"])[f"{side}_runs"].rename("baseline")
    named = games[is_named].join(baseline, on=["home", "away"])
    named["factor"] = named[f"{side}_runs"].astype(float) / named.baseline.astype(float)
    staffs = (named[named[side] == team].set_index(opponent).groupby(f"{side}_starter") for team in teams)
    return [{starter: _list_by_team(rows.factor, teams) for starter, rows in staff} for staff in staffs]


def matchup(
    games: pd.DataFrame, first: Sequence[str] = (), hosted: bool = True, shape: float = 200, home_odds: float = 1
) -> Markup:
    """Return a form, on the site only, that gives any two teams' win probabilities in a game and a series.

    Args:
        games: A row for each `home` and `away` team, by name, with the home team's `chance`. Or, instead,
            `home_runs` and `away_runs`, with further rows that each name one `home_starter` or one `away_starter`.
        first: The home and the away team to start with.
        hosted: False for a league that has no home teams.
        shape, home_odds: The negative binomial shape of runs, and a factor on the home team's odds.

    Example:
        >>> games = pd.DataFrame({"home": ["Cubs", "Reds"], "away": ["Reds", "Cubs"], "chance": [0.7, 0.4]})
        >>> "[[null,0.7],[0.4,null]]" in an.matchup(games).html
        True
    """
    games = validate_columns("games", games, ["home", "away"])
    validate_columns("games", games, ["chance"] if "chance" in games else ["home_runs", "away_runs"])
    validate_probabilities("chance", games.filter(["chance"]))
    validate_positive("shape", shape)
    validate_positive("home_odds", home_odds)
    if games[["home", "away"]].isna().any(axis=None):
        raise InputError("games must name a home and an away team in every row, got a missing value.")
    teams = sorted({*games.home, *games.away}, key=str.casefold)
    if len(teams) < 2:
        raise InputError(f"games must have at least two teams, got {teams!r}.")
    if len(first) and (len(first) != 2 or len(set(first) & set(teams)) != 2):
        raise InputError(f"first must be two different teams of games, got {first!r}.")
    pairings = games.filter(["home", "away", "home_starter", "away_starter"])
    if len(duplicates := pairings[pairings.duplicated()]):
        raise InputError(f"games has {duplicates.iloc[0].to_dict()} twice. Names must be distinct.")
    data: dict = {"teams": teams, "first": list(first) or teams[:2], "hosted": bool(hosted), "patterns": HOME_PATTERNS}
    if "chance" in games:
        probabilities = games.pivot(index="away", columns="home", values="chance").reindex(columns=teams)
        data["chances"] = [_list_by_team(probabilities[team], teams) for team in teams]
    else:
        games = games.reindex(columns=games.columns.union(["home_starter", "away_starter"])).astype(object)
        against = {side: _list_opponent_runs(games, side, teams) for side in ("home", "away")}
        data["factors"] = {side: _list_starter_factors(games, side, teams) for side in ("home", "away")}
        data |= {"against": against, "shape": float(shape), "homeOdds": float(home_odds)}
    # No name can then close the script, or be taken for one of Quarto's shortcodes.
    text = re.sub(r"[<>&`]|\{(?=\{)", lambda match: f"\\u{ord(match[0]):04x}", json.dumps(data, separators=(",", ":")))
    data_tag = f'<script type="application/json" id="matchup-data">{text}</script>'
    return embed_html(f'{data_tag}<script src="/assets/matchup.js" defer></script>', web_only=True)
