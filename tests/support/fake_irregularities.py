"""Irregularities of the real schedule, added deterministically to a fake response.

They are unnamed and scratched starters, postponements, resumptions and "if necessary" games.
"""

import collections
import copy

import pandas as pd

# One game in this many is affected.
UNNAMED_PERIOD, SCRATCHED_PERIOD, POSTPONED_PERIOD = 4, 7, 41
WINS_NEEDED = {"F": 2, "D": 3, "L": 4, "W": 4}


def _shift_date(date, days):
    return f"{pd.Timestamp(date) + pd.Timedelta(days=days):%Y-%m-%d}"


def _copy_as_fixture(game, date, state="S", **fields):
    teams = {side: {"team": team["team"]} for side, team in game["teams"].items()}
    kept = {key: value for key, value in game.items() if key not in ("linescore", "lineups", "gameInfo", "weather")}
    dates = {"officialDate": date, "gameDate": f"{date}T23:05:00Z"}
    return kept | dates | {"teams": teams, "status": {"codedGameState": state}} | fields


def _group_by_date(listings):
    days = collections.defaultdict(list)
    for date, game in listings:
        days[date].append(game)
    return {"dates": [{"date": date, "games": games} for date, games in sorted(days.items())]}


def _list_game(game, today, opening_day, previous_starters):
    """Return the (listed date, game) pairs of one game."""
    date, game_number = game["officialDate"], game["gamePk"]
    if date == today and game_number % UNNAMED_PERIOD == 0:
        del game["teams"]["away"]["probablePitcher"]
    home = game["teams"]["home"]
    if date == today and game_number % SCRATCHED_PERIOD == 0 and previous_starters[home["team"]["id"]]:
        home["probablePitcher"] = previous_starters[home["team"]["id"]][-5:][0]
    if resume_date := game.get("resumeGameDate"):
        return [(date, game), (resume_date, copy.deepcopy(game) | {"resumedFrom": game["gameDate"]})]
    # The game was due three days earlier, and gets its real date on the eve of it.
    original_date = _shift_date(date, -3) if game_number % POSTPONED_PERIOD == 0 else ""
    if game["gameType"] != "R" or original_date < opening_day:
        return [(date, game)]
    if today < _shift_date(date, -1):
        return [(original_date, _copy_as_fixture(game, original_date, "S" if today < original_date else "D"))]
    return [(original_date, _copy_as_fixture(game, date, "D")), (date, game)]


def _list_remaining_games(games, season, today):
    """Return the (listed date, game) pairs that would complete a series of the listed `games`."""
    wins = collections.Counter(
        max(game["teams"].values(), key=lambda team: team["score"])["team"]["id"]
        for game in games
        if "linescore" in game
    )
    last = games[-1]
    has_single_game_wild_card = season.year < 2020 or season.year == 2021
    wins_needed = 1 if last["gameType"] == "F" and has_single_game_wild_card else WINS_NEEDED[last["gameType"]]
    wins_left = wins_needed - max(wins.values(), default=0)
    listings = []
    for offset, index in enumerate(range(len(games), 2 * wins_needed - 1) if wins_left > 0 else (), start=1):
        date = _shift_date(today, offset)
        if_necessary = "Y" if index >= wins.total() + wins_left else "N"
        game_number = 10 * games[0]["gamePk"] + index
        listings.append((date, _copy_as_fixture(last, date, gamePk=game_number, ifNecessary=if_necessary)))
    return listings


def add_irregularities(schedule, season, as_of_date):
    today, opening_day = f"{as_of_date:%Y-%m-%d}", schedule["dates"][0]["date"]
    listings = []
    previous_starters, series = collections.defaultdict(list), collections.defaultdict(list)
    for game in (game for day in schedule["dates"] for game in day["games"]):
        listings += _list_game(game, today, opening_day, previous_starters)
        for team in game["teams"].values() if game["officialDate"] < today else ():
            previous_starters[team["team"]["id"]].append(team["probablePitcher"])
        if game["gameType"] != "R":
            series[game["gameType"], frozenset(team["team"]["id"] for team in game["teams"].values())].append(game)
    if as_of_date <= season.games.completed.max():
        for games in series.values():
            listings += _list_remaining_games(games, season, today)
    return _group_by_date(listings)


def shift_to_next_season(schedule):
    """Return the regular season of `schedule` 52 weeks later, unplayed."""
    listings = []
    for day in schedule["dates"]:
        date = _shift_date(day["date"], 364)
        for game in day["games"]:
            fields = {"gamePk": game["gamePk"] + 100_000, "season": str(int(game["season"]) + 1)}
            listings.append((date, _copy_as_fixture(game, date, **fields)))
    return _group_by_date(listings)
