"""A loopback fake of the sources, on any day of a season that Retrosheet has yet to publish.

It hides that season's bundle in a mirror directory, and serves its records in the Stats API's layout.
To render against it by hand: python -m tests.support.fake_api MIRROR 2025-07-01
"""

import contextlib
import functools
import http.server
import io
import json
import re
import sys
import threading
import zipfile
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pandas as pd

from analysis.games import clubs
from analysis.games.dates import get_season_of_date
from analysis.mlb import retrosheet, retrosheet_files, statsapi
from tests.support import fake_irregularities

TEAM_IDS = {club.retrosheet: club.statsapi for club in clubs.CLUBS.values()} | {"OAK": 133}
VENUE_IDS = {park: number for number, park in statsapi.PARK_IDS.items()}
GAME_TYPES = {"wildcard": "F", "divisionseries": "D", "lcs": "L", "worldseries": "W"}
# fmt: off
SHARED_STATS = {
    "hits": "h", "doubles": "d", "triples": "t", "homeRuns": "hr", "baseOnBalls": "w", "intentionalWalks": "iw",
    "hitByPitch": "hbp", "strikeOuts": "k",
}
STATS = {
    "hitting": SHARED_STATS | {"plateAppearances": "pa", "stolenBases": "sb", "caughtStealing": "cs"} | {
        "atBats": "ab", "runs": "r", "rbi": "rbi", "sacBunts": "sh", "sacFlies": "sf"
    },
    "pitching": SHARED_STATS | {
        "battersFaced": "bfp", "runs": "r", "outs": "ipouts", "gamesStarted": "started", "gamesFinished": "gf",
        "earnedRuns": "er",
    },
}
# fmt: on


def filter_fields(value, fields):
    """Return `value` with only the keys in `fields`, at any depth."""
    if isinstance(value, list):
        return [filter_fields(item, fields) for item in value]
    if isinstance(value, dict):
        return {key: filter_fields(item, fields) for key, item in value.items() if key in fields}
    return value


def read_member(archive, name, **options):
    with zipfile.ZipFile(archive) as files:
        return pd.read_csv(files.open(name), low_memory=False, **options)


class Season:
    """One season's records, as the API would give them on a morning."""

    def __init__(self, mirror, year):
        self.year = year
        self.mirror = mirror
        bundle = mirror / "retrosheet" / retrosheet_files.get_bundle_name(year)
        self.games = retrosheet.read_bundle.__wrapped__(bundle, year)
        self.game_numbers = {game: 700_000 + row for row, game in enumerate(self.games.game_id)}
        sides = read_member(bundle, f"{year}teamstats.csv")
        self.sides = {(side["gid"], TEAM_IDS.get(side["team"])): side for side in sides.to_dict("records")}
        pitching = read_member(bundle, f"{year}pitching.csv")
        pitching["p_started"] = pitching.p_seq == 1
        self.logs = pd.concat(
            [
                self._build_logs(read_member(bundle, f"{year}batting.csv"), "hitting"),
                self._build_logs(pitching, "pitching"),
            ]
        )
        self.biography_rows = read_member(
            mirror / "retrosheet/downloads/biodata.zip", "biofile0.csv", dtype=str
        ).set_index("id")
        self.ids = {player: 500_000 + row for row, player in enumerate(self.biography_rows.index)}
        roster = read_member(bundle, f"{year}allplayers.csv").drop_duplicates("id").set_index("id")
        self.names = (roster["first"] + " " + roster["last"]).to_dict()

    def _build_logs(self, rows, group):
        rows = rows[rows.gid.isin(list(self.game_numbers))].rename(columns=lambda name: re.sub("^[bp]_", "", name))
        stats = pd.DataFrame({field: rows[column] for field, column in STATS[group].items()}).fillna(0).astype(int)
        # Retrosheet gives two batting rows to a player who is both pitcher and designated hitter.
        stats = stats.groupby([rows.id, rows.gid, rows.team, pd.to_datetime(rows.date.astype(str))]).sum()
        return stats.index.to_frame(index=False).assign(group=group, stat=stats.to_dict("records"))

    def _build_person(self, player):
        return {"id": self.ids[player], "fullName": self.names[player]}

    def _build_listing(self, game, morning, orders_posted):
        is_complete = game.completed < morning
        listing = {
            "gamePk": self.game_numbers[game.game_id],
            "gameType": GAME_TYPES.get(game.round, "R"),
            "season": str(self.year),
            "officialDate": f"{game.date:%Y-%m-%d}",
            "status": {"codedGameState": "F" if is_complete else "U" if game.date < morning else "S"},
            "gameDate": f"{game.date:%Y-%m-%d}T{17 if game.day_night == 'day' else 23}:05:00Z",
            "gameNumber": max(game.number, 1),
            "doubleHeader": "S" if game.number else "N",
            "scheduledInnings": int(game.innings_scheduled),
            "dayNight": game.day_night,
            "venue": {"id": VENUE_IDS.get(game.park, 9_000), "name": f"Park {game.park}"},
            "teams": {},
            "lineups": {},
        }
        if game.date < morning and game.completed > game.date:
            listing["resumeGameDate"] = f"{game.completed:%Y-%m-%d}"
        if is_complete:
            outs = round(3 * (game.home_innings - game.innings_played + 1))
            line = {"currentInning": int(game.innings_played), "isTopInning": outs == 0, "outs": outs or 3}
            listing["linescore"] = line | {"teams": {}}
            listing["weather"] = {"temp": f"{game.temperature:.0f}"} if game.temperature > 0 else {}
            listing["gameInfo"] = {"attendance": int(game.attendance)} if game.attendance > 0 else {}
        for side in ("home", "away"):
            code = getattr(game, side)
            team = {"team": {"id": clubs.CLUBS[clubs.FORMER.get(code, code)].statsapi}}
            record = self.sides[game.game_id, team["team"]["id"]]
            if game.date <= morning:
                team["probablePitcher"] = self._build_person(record["start_f1"])
            if game.date < morning or (game.date == morning and orders_posted):
                order = [self._build_person(record[f"start_l{slot}"]) for slot in range(1, 10)]
                listing["lineups"][f"{side}Players"] = order
            if is_complete:
                team["score"] = int(getattr(game, f"{side}_score"))
                listing["linescore"]["teams"][side] = {"errors": int(record["d_e"])}
            listing["teams"][side] = team
        return listing

    def build_schedule(self, morning, orders_posted):
        # A later postseason game would leak the results of earlier ones.
        games = self.games[(self.games.stage == "regular") | (self.games.date <= morning)]
        days = [
            {
                "date": f"{day:%Y-%m-%d}",
                "games": [self._build_listing(g, morning, orders_posted) for g in some.itertuples()],
            }
            for day, some in games.groupby("date")
        ]
        return {"dates": days}

    def build_players(self, morning):
        people = []
        for player, biography in self.biography_rows.loc[self.logs.id[self.logs.date <= morning].unique()].iterrows():
            born = f"{pd.Timestamp(biography.birthdate):%Y-%m-%d}"
            hands = {"batSide": {"code": biography.bats.replace("B", "S")}, "pitchHand": {"code": biography.throws}}
            people.append(self._build_person(player) | {"birthDate": born} | hands)
        return {"people": people}

    def build_game_logs(self, morning, numbers, hydrate):
        first, last = (re.search(f"{name}=([\\d-]+)", hydrate)[1] for name in ("startDate", "endDate"))
        players = self.biography_rows.index[[int(number) - 500_000 for number in numbers]]
        logs = self.logs[self.logs.id.isin(players) & self.logs.date.between(first, last) & (self.logs.date < morning)]
        people = {player: self._build_person(player) for player in players}
        for (player, group), rows in logs.groupby(["id", "group"]):
            splits = [
                {"game": {"gamePk": self.game_numbers[game]}, "team": {"id": TEAM_IDS[team]}, "stat": stat}
                for game, team, stat in zip(rows.gid, rows.team, rows.stat, strict=True)
            ]
            block = {"type": {"displayName": "gameLog"}, "group": {"displayName": group}, "splits": splits}
            people[player].setdefault("stats", []).append(block)
        return {"people": list(people.values())}

    @functools.cached_property
    def appearances(self):
        """A row for each appearance in this season and the previous one, in order of date."""
        tables = []
        for year in (self.year - 1, self.year):
            bundle = self.mirror / "retrosheet" / retrosheet_files.get_bundle_name(year)
            for name in ("batting", "pitching") if bundle.is_file() else ():
                rows = read_member(bundle, f"{year}{name}.csv", usecols=["id", "team", "date"], dtype=str)
                tables.append(rows.assign(is_pitching=name == "pitching", team=rows.team.map(TEAM_IDS)))
        rows = pd.concat(tables).dropna()
        return rows[rows.id.isin(self.biography_rows.index)].sort_values("date", kind="stable")

    def build_roster(self, morning, team_id, roster_type):
        """Return the club's most recent players, inferred from games before `morning` only."""
        rows = self.appearances
        rows = rows[rows.id.isin(rows.id[rows.team == team_id]) & (rows.date < f"{morning:%Y%m%d}")]
        is_pitcher = rows.groupby("id").is_pitching.mean() > 0.25
        players = rows.drop_duplicates("id", keep="last").query("team == @team_id").id
        # A small league lacks most clubs, and the real API has no empty roster.
        placeholder = {"person": {"id": team_id, "fullName": f"Reserve {team_id}"}, "position": {"abbreviation": "P"}}
        roster = []
        for player in players.groupby(players.map(is_pitcher)).tail(13 if roster_type == "active" else 20):
            biography = self.biography_rows.loc[player]
            person = {"id": self.ids[player], "fullName": f"{biography.usename} {biography.lastname}"}
            person |= {
                "birthDate": f"{pd.Timestamp(biography.birthdate):%Y-%m-%d}",
                "pitchHand": {"code": biography.throws},
            }
            roster.append({"person": person, "position": {"abbreviation": "P" if is_pitcher[player] else "OF"}})
        return {"rosterType": roster_type, "roster": roster or [placeholder]}

    def build_biographies(self):
        """Retrosheet's file of people before the season's newcomers were in it."""
        debuts = self.biography_rows.get("debut_p", pd.Series(index=self.biography_rows.index, dtype=str))
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("biofile0.csv", self.biography_rows[~(debuts >= str(self.year))].to_csv())
        return content.getvalue()


class FakeApi(http.server.ThreadingHTTPServer):
    """Set `morning`, `orders_posted`, or `refused` (a status by a part of a path). `asked` lists the paths.

    `awkward` adds what `fake_irregularities` describes, and next season's schedule after the last game.
    """

    def __init__(self, mirror, year, awkward=False):
        super().__init__(("127.0.0.1", 0), Handler)
        self.mirror = mirror
        self.season = Season(mirror, year)
        self.morning = self.season.games.date.min()
        self.orders_posted = False
        self.awkward = awkward
        self.refused = {}
        self.asked = []

    def environment(self):
        """The variables that point a process here, on this morning."""
        address = f"http://127.0.0.1:{self.server_port}"
        return {"MATCHUPS_MIRROR": address, "MATCHUPS_TODAY": f"{self.morning:%Y-%m-%d}", "NO_PROXY": "127.0.0.1"}

    def go_to(self, morning, monkeypatch):
        """Set the date of the server and of the package, and clear `asked`."""
        self.morning = pd.Timestamp(morning)
        self.asked = []
        for name, value in self.environment().items():
            monkeypatch.setenv(name, value)

    def get_api_response(self, path, query):
        if path.endswith("/people"):
            return self.season.build_game_logs(self.morning, query["personIds"].split(","), query["hydrate"])
        if path.endswith("/roster"):
            return self.season.build_roster(self.morning, int(path.split("/")[-2]), query["rosterType"])
        is_next_schedule = path.endswith("/schedule") and query["season"] == str(self.season.year + 1)
        if self.awkward and is_next_schedule and self.morning > self.season.games.completed.max():
            return fake_irregularities.shift_to_next_season(self.season.build_schedule(pd.Timestamp.min, False))
        if query["season"] != str(self.season.year):
            return {"dates": [], "people": []}
        if path.endswith("/players"):
            return self.season.build_players(self.morning)
        schedule = self.season.build_schedule(self.morning, self.orders_posted)
        return fake_irregularities.add_irregularities(schedule, self.season, self.morning) if self.awkward else schedule

    def get_response(self, address):
        """The body of a reply, or the status of a failure."""
        path = urlsplit(address).path
        for part, status in self.refused.items():
            if part in path:
                return status
        if path.startswith("/statsapi/"):
            query = {name: values[0] for name, values in parse_qs(urlsplit(address).query).items()}
            return json.dumps(
                filter_fields(self.get_api_response(path, query), set(query["fields"].split(",")))
            ).encode()
        if path.endswith("biodata.zip"):
            return self.season.build_biographies()
        file = self.mirror / path.lstrip("/")
        hidden = file.name.endswith("csvs.zip") and int(file.name[:4]) >= self.season.year
        return file.read_bytes() if file.is_file() and not hidden else 404


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        reply = self.server.get_response(self.path)
        if isinstance(reply, bytes) and "If-Modified-Since" in self.headers:
            reply = 304
        if isinstance(reply, int):
            self.send_error(reply)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(mirror, year, awkward=False):
    with FakeApi(mirror, year, awkward) as api:
        threading.Thread(target=api.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield api
        finally:
            api.shutdown()


if __name__ == "__main__":
    directory, day = sys.argv[1:]
    with FakeApi(Path(directory), get_season_of_date(day)) as server:
        server.morning = pd.Timestamp(day)
        print("export", *(f"{name}={value}" for name, value in server.environment().items()), flush=True)
        server.serve_forever()
