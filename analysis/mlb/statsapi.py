"""The MLB Stats API's schedule and player responses, parsed into tables."""

import contextlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.cache import cached
from analysis.games import clubs
from analysis.games.filters import select_fixtures, select_played
from analysis.games.leagues import find_neutral_sites
from analysis.games.schema import COLUMNS, build_game_table
from analysis.games.sides import SIDES, stack_column
from analysis.mlb import game_days, retrosheet
from analysis.mlb.box_scores import ORDER
from analysis.mlb.extra_columns import SCHEDULE_COLUMNS, START_TIME_DTYPE

type JsonObject = dict[str, Any]

CLUB_CODES = {club.statsapi: club.code for club in clubs.CLUBS.values()}
# Retrosheet's id for each venue, so that a park keeps its history.
# fmt: off
PARK_IDS = {
    1: "ANA01", 2: "BAL12", 3: "BOS07", 4: "CHI12", 5: "CLE08", 7: "KAN06", 10: "OAK01", 12: "STP01",
    14: "TOR02", 15: "PHO01", 17: "CHI11", 19: "DEN02", 22: "LOS03", 31: "PIT08", 32: "MIL06",
    680: "SEA03", 2392: "HOU03", 2394: "DET05", 2395: "SFO03", 2523: "TAM02", 2529: "SAC01",
    2602: "CIN09", 2680: "SAN02", 2681: "PHI13", 2889: "STL10", 3289: "NYC20", 3309: "WAS11",
    3312: "MIN04", 3313: "NYC21", 4169: "MIA02", 4705: "ATL03", 5325: "ARL03",
}
# fmt: on
# The `fields` parameter keeps only these keys, at any depth. A full response is many times as large.
SCHEDULE_FIELDS = (
    "dates,date,games,gamePk,gameType,season,officialDate,gameDate,startTimeTBD,ifNecessary,"
    "resumeGameDate,resumedFrom,rescheduleDate,rescheduleGameDate,status,codedGameState,"
    "gameNumber,doubleHeader,scheduledInnings,dayNight,venue,id,name,teams,home,away,team,score,isWinner,"
    "probablePitcher,fullName,lineups,homePlayers,awayPlayers,linescore,currentInning,isTopInning,outs,errors,"
    "weather,temp,gameInfo,attendance"
)
PLAYER_FIELDS = "people,id,fullName,birthDate,batSide,pitchHand,code"
PERSON_DTYPES = {"id": "str", "name": "str", "born": "datetime64[us]", "bats": "str", "throws": "str"}

_ROUNDS = {"R": None, "F": "wildcard", "D": "divisionseries", "L": "lcs", "W": "worldseries"}
# Values of `codedGameState`. "O" is a finished game that the official scorer has not yet confirmed.
_FINAL_CODES = ("F", "O")
_FORFEIT_CODES = ("Q", "R")
_UNPLAYED_STATES = {"C": "cancelled", "D": "postponed"}
# A game can be listed three times. The listing with the last of these states is kept.
_STATE_PRECEDENCE = ["postponed", "scheduled", "cancelled", "played"]
_SIDE_FIELDS = ["errors", *ORDER]


@contextlib.contextmanager
def convert_parse_errors(expected: str) -> Iterator[None]:
    """Re-raise any error that an unexpected response layout causes as a validator's ValueError."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"the response is not {expected} (an error page, or truncated)") from error


def format_player_id(person: JsonObject) -> str:
    return f"mlb{person['id']}"


def build_people_table(people: Iterable[JsonObject]) -> pd.DataFrame:
    """Return a row for each of `people`, with the columns of PERSON_DTYPES."""
    rows = [
        {
            "id": format_player_id(person),
            "name": person["fullName"],
            "born": pd.Timestamp(person.get("birthDate")),
            "bats": person.get("batSide", {}).get("code"),
            "throws": person.get("pitchHand", {}).get("code"),
        }
        for person in people
    ]
    return pd.DataFrame(rows, columns=list(PERSON_DTYPES)).astype(PERSON_DTYPES)


def parse_players(content: bytes) -> pd.DataFrame:
    """Return `name`, `born`, `bats` and `throws` from a players response, indexed by id."""
    with convert_parse_errors("a list of players"):
        players = build_people_table(json.loads(content)["people"])
    if players.empty:
        raise ValueError("the response lists no players")
    return players.drop_duplicates("id").set_index("id").sort_index()


@cached
def read_players(file: Path | None) -> pd.DataFrame:
    """Return the players stored in `file`, or an empty table if it is None."""
    return parse_players(file.read_bytes()) if file else build_people_table([]).set_index("id")


def _get_forfeit_winner(game: JsonObject) -> str | None:
    outcomes = {side: (team.get("isWinner", False), team.get("score", 0)) for side, team in game["teams"].items()}
    return None if outcomes["home"] == outcomes["away"] else max(outcomes, key=outcomes.__getitem__)


def _parse_result(game: JsonObject) -> JsonObject:
    """Return the `state` of `game`, and its result columns if it has been played."""
    code = game["status"]["codedGameState"]
    if code in _FORFEIT_CODES:
        winner = _get_forfeit_winner(game)
        return {"state": "played" if winner else "cancelled", "forfeit": winner}
    if code not in _FINAL_CODES:
        return {"state": _UNPLAYED_STATES.get(code, "scheduled")}

    line_score = game.get("linescore", {})
    result = {"state": "played", "attendance": game.get("gameInfo", {}).get("attendance")}
    for side in SIDES:
        result[f"{side}_score"] = game["teams"][side].get("score")
        result[f"{side}_errors"] = line_score.get("teams", {}).get(side, {}).get("errors")
    if "currentInning" in line_score:
        last_inning_outs = 0 if line_score.get("isTopInning") else line_score.get("outs", 3)
        result["innings_played"] = line_score["currentInning"]
        result["home_innings"] = line_score["currentInning"] - 1 + last_inning_outs / 3
    return result


def _parse_dates(game: JsonObject, listed_date: str, state: str) -> JsonObject:
    """Return the date columns of `game`, which the response lists under `listed_date`."""
    if state == "postponed" and "resumedFrom" not in game:
        new_date = game.get("rescheduleGameDate", game["officialDate"])
        return {
            "date": new_date,
            "completed": new_date,
            "start_time": game.get("rescheduleDate"),
            "postponed": new_date == listed_date,
        }
    start_time = None if game["status"].get("startTimeTBD") else game.get("gameDate")
    last_date = listed_date if "resumedFrom" in game else game["officialDate"]
    return {
        "date": game["officialDate"],
        "completed": game.get("resumeGameDate") or last_date,
        "start_time": game.get("resumedFrom", start_time),
        "postponed": state == "postponed",
    }


def _parse_announcements(game: JsonObject, side: str) -> JsonObject:
    """Return the probable starter and the lineup of `side`, where they are announced."""
    batters = game.get("lineups", {}).get(f"{side}Players", [])
    columns: JsonObject = {
        f"{side}_{slot}": format_player_id(batter) for slot, batter in zip(ORDER, batters, strict=False)
    }
    if starter := game["teams"][side].get("probablePitcher"):
        columns[f"{side}_starter"] = format_player_id(starter)
        columns[f"{side}_starter_name"] = starter.get("fullName")
    return columns


def _parse_listing(game: JsonObject, listed_date: str) -> JsonObject:
    season = int(game["season"])
    is_regular = game["gameType"] == "R"
    result = _parse_result(game)
    row = {
        "game_id": str(game["gamePk"]),
        "season": season,
        "stage": "regular" if is_regular else "postseason",
        "round": _ROUNDS[game["gameType"]],
        "park": PARK_IDS.get(game["venue"]["id"], game["venue"].get("name")),
        "number": game["gameNumber"] if game["doubleHeader"] != "N" else 0,
        "innings_scheduled": game.get("scheduledInnings", 9),
        "free_runner": is_regular and season >= retrosheet.FREE_RUNNER_FROM,
        "day_night": game.get("dayNight"),
        "temperature": game.get("weather", {}).get("temp"),
        "source": "statsapi",
        "if_necessary": game.get("ifNecessary") == "Y" and result["state"] != "played",
        "listed_date": listed_date,
        "is_resumption": "resumedFrom" in game,
        **result,
        **_parse_dates(game, listed_date, result["state"]),
    }
    for side in SIDES:
        row[side] = clubs.get_season_code(CLUB_CODES[game["teams"][side]["team"]["id"]], season)
        # What was announced for a postponed game does not hold for its new date.
        if result["state"] != "postponed":
            row |= _parse_announcements(game, side)
    return row


def _is_league_game(game: JsonObject) -> bool:
    # World Baseball Classic games share a gameType with the Division Series.
    return game["gameType"] in _ROUNDS and all(game["teams"][side]["team"]["id"] in CLUB_CODES for side in SIDES)


def _parse_listings(content: bytes) -> pd.DataFrame:
    """Return a row for each league game in a schedule response, except those that are cancelled."""
    with convert_parse_errors("a schedule"):
        listings = [
            _parse_listing(game, day["date"])
            for day in json.loads(content)["dates"]
            for game in day["games"]
            if _is_league_game(game)
        ]
    side_columns = [f"{side}_{name}" for side in SIDES for name in _SIDE_FIELDS]
    listing_columns = ["state", "listed_date", "is_resumption"]
    rows = pd.DataFrame(listings, columns=[*COLUMNS, *SCHEDULE_COLUMNS, *side_columns, *listing_columns])
    rows["state"] = pd.Categorical(rows.state, _STATE_PRECEDENCE)
    # Only its resumption shows whether a suspended game is complete.
    rows = rows.sort_values(["is_resumption", "state", "listed_date"], kind="stable")
    rows = rows.drop_duplicates("game_id", keep="last")
    return rows[rows.state != "cancelled"].sort_values("game_id", ignore_index=True)


def _drop_obsolete_fixtures(games: pd.DataFrame) -> pd.DataFrame:
    """Return `games` without the fixtures that can no longer be played."""
    fixtures = select_fixtures(games)
    if game_days.has_champion(games):
        return games.drop(fixtures.index)
    if (select_played(games).stage == "postseason").any():
        return games.drop(fixtures.index[fixtures.postponed & (fixtures.stage == "regular")])
    return games


def _defer_postponed_games(games: pd.DataFrame) -> pd.DataFrame:
    """Return `games` with each regular-season game that awaits a new date on the day after the last."""
    is_regular = games.stage == "regular"
    is_deferred = is_regular & games.postponed & (games.completed == games.date)
    makeup_date = games.date[is_regular].max() + pd.Timedelta(days=1)
    deferred = games.copy()
    deferred.loc[is_deferred, ["date", "completed"]] = makeup_date
    deferred.loc[is_deferred, "number"] = 0
    return deferred


def parse_schedule(content: bytes) -> pd.DataFrame:
    """Return every league game in a schedule response, played or not. Starters have the API's ids."""
    rows = _parse_listings(content)
    rows = rows.assign(
        neutral=find_neutral_sites(rows),
        temperature=retrosheet.parse_measurements(rows.temperature),
        start_time=pd.to_datetime(rows.start_time, utc=True, format="ISO8601", errors="coerce"),
    ).astype({"start_time": START_TIME_DTYPE, "if_necessary": bool, "postponed": bool})
    games = build_game_table(rows, lambda index: f"MLB Stats API, game {rows.game_id.iloc[index]}", SCHEDULE_COLUMNS)
    games = _defer_postponed_games(_drop_obsolete_fixtures(games))
    return games.sort_values(["season", "date", "number"], kind="stable", ignore_index=True)


@cached
def read_schedule(file: Path) -> pd.DataFrame:
    """Return `parse_schedule` of the response stored in `file`."""
    return parse_schedule(file.read_bytes())


@cached
def read_sides(file: Path) -> pd.DataFrame:
    """Return `gid`, `team`, errors (`e`) and the posted lineup (ORDER) of each side in a stored schedule."""
    rows = _parse_listings(file.read_bytes())
    return pd.DataFrame(
        {
            "gid": pd.concat([rows.game_id, rows.game_id], ignore_index=True),
            "team": stack_column(rows),
            "e": stack_column(rows, "errors").astype("float32"),
            **{slot: stack_column(rows, slot).astype("str") for slot in ORDER},
        }
    )
