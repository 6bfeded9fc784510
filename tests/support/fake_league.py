"""Simulated records in the sources' own layouts."""

import functools
import json
import zipfile

import numpy as np
import pandas as pd

import analysis as an
from analysis.games.clubs import CLUBS
from analysis.games.schema import validate_games

RATES = {"k": 0.8, "w": 0.35, "hr": 0.12, "d": 0.2, "t": 0.02, "hbp": 0.04, "iw": 0.0}
SUSPENDED, RESUMED = "19970405", "19970415"


def games(*rows, **columns):
    """A game table from (home, away, home score, away score) rows."""
    return validate_games(pd.DataFrame(rows, columns=["home", "away", "home_score", "away_score"]).assign(**columns))


def _simulate_lines(rng, rows, prefix, scale):
    counts = {f"{prefix}_{stat}": rng.poisson(rate * scale, len(rows)) for stat, rate in RATES.items()}
    hits = sum(counts[f"{prefix}_{stat}"] for stat in ("hr", "d", "t")) + rng.poisson(0.6 * scale, len(rows))
    return rows.assign(**counts, **{f"{prefix}_h": hits}, stattype="value")


@functools.cache
def tables():
    """Three short seasons of ten clubs, with player lines and one suspended game."""
    played = an.simulate_league(teams=10, seasons=3, days=24).games
    code = dict(zip(sorted(set(played.home)), [club.retrosheet for club in list(CLUBS.values())[::3]], strict=True))
    home, away = played.home.map(code), played.away.map(code)
    date = (played.date - pd.DateOffset(years=6)).dt.strftime("%Y%m%d")
    info = pd.DataFrame({"gid": home + date + "0", "visteam": away, "hometeam": home, "date": date}).assign(
        site=home + "01",
        number=0, innings=None, htbf=None, forfeit=None, wteam=None, suspend=None, vruns=played.away_score,
        hruns=played.home_score, gametype=np.where(played.stage == "regular", "regular", "lcs"),
    )  # fmt: skip
    info.loc[(info.date == SUSPENDED).idxmax(), "suspend"] = RESUMED
    return members_of(info)


def members_of(info):
    """A bundle's tables for the games in a `gameinfo` table, with simulated conditions, players and lines."""
    weather = np.random.default_rng(4)
    info = info.assign(
        daynight=weather.choice(["day", "night"], len(info)),
        temp=weather.integers(45, 95, len(info)),
        attendance=weather.integers(10_000, 45_000, len(info)),
    )
    rng = np.random.default_rng(3)
    sides = [info[["gid", "date"]].assign(team=team) for team in (info.hometeam, info.visteam)]
    sides = pd.concat(sides, ignore_index=True)
    sides["start_f1"] = sides.team + "sp" + rng.integers(5, size=len(sides)).astype(str)
    order = rng.permuted(np.tile(np.arange(12), (len(sides), 1)), axis=1).astype(str)
    slots = {f"start_l{n + 1}": sides.team + "b" + order[:, n] for n in range(9)}
    batting = pd.concat([sides.assign(id=players) for players in slots.values()], ignore_index=True)
    relievers = sides.team + "rp" + rng.integers(4, size=len(sides)).astype(str)
    pitching = pd.concat(
        [sides.assign(id=sides.start_f1, p_seq=1, p_gf=0), sides.assign(id=relievers, p_seq=2, p_gf=1)],
        ignore_index=True,
    )
    members = {
        "gameinfo": info,
        "teamstats": _simulate_lines(rng, sides, "b", 9).assign(
            **slots, b_pa=38, p_ipouts=27, d_e=rng.poisson(0.6, len(sides))
        ),
        "batting": _simulate_lines(rng, batting, "b", 1).assign(b_pa=4, b_sb=rng.poisson(0.1, len(batting)), b_cs=0),
        "pitching": _simulate_lines(rng, pitching, "p", 4).assign(p_bfp=18, p_r=2, p_ipouts=13, p_er=1),
    }
    batting = members["batting"]
    members["batting"] = batting.assign(b_ab=3, b_r=batting.b_hr, b_rbi=batting.b_hr + batting.b_d, b_sh=0, b_sf=0)
    return members


def write(mirror, members):
    directory = mirror / "retrosheet/downloads"
    ids = pd.concat([members[name][["id", "team"]] for name in ("batting", "pitching")]).drop_duplicates("id")
    people = ids.assign(first="Player", last=ids.id, g=9, g_p=9 * ids.id.str.contains("p"), throw="R")
    for year in sorted(set(members["gameinfo"].date.str[:4])):
        (directory / year).mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(directory / year / f"{year}csvs.zip", "w") as bundle:
            bundle.writestr(f"{year}allplayers.csv", people.to_csv(index=False))
            for name, rows in members.items():
                bundle.writestr(f"{year}{name}.csv", rows[rows.date.str[:4] == year].to_csv(index=False))
    biographies = ids.assign(usename="Player", lastname=ids.id, birthdate="19690101", bats="L", throws="R")
    with zipfile.ZipFile(directory / "biodata.zip", "w") as bundle:
        bundle.writestr("biofile0.csv", biographies.to_csv(index=False))


def listing(number, date, home, away, score=None, state=None, starters=(None, None), **extra):
    """One game as the Stats API lists it."""
    sides = {}
    for n, (side, team) in enumerate((("home", home), ("away", away))):
        sides[side] = {"team": {"id": CLUBS[team].statsapi if team in CLUBS else team}}
        sides[side] |= {"score": score[n]} if score else {}
        sides[side] |= {"probablePitcher": {"id": starters[n][0], "fullName": starters[n][1]}} if starters[n] else {}
    return {
        "gamePk": number, "gameType": "R", "season": date[:4], "officialDate": date, "teams": sides, "gameNumber": 1,
        "status": {"codedGameState": state or ("F" if score else "S")}, "doubleHeader": "N",
        "venue": {"id": 9000 + sides["home"]["team"]["id"], "name": f"{home} park"}, **extra,
    }  # fmt: skip


def reply(*listings):
    return json.dumps(
        {"dates": [{"date": g.get("listed", g["officialDate"]), "games": [g]} for g in listings]}
    ).encode()


def season_reply(year, days_played, days=40):
    """A simulated season of all thirty clubs, played so far."""
    rng, listings = np.random.default_rng(year), []
    for day in range(days):
        for home, away in rng.permutation(list(CLUBS)).reshape(-1, 2).tolist():
            score = rng.choice(10, 2, replace=False).tolist()
            starters = [(CLUBS[team].statsapi * 10 + day % 5, f"{team} starter {day % 5}") for team in (home, away)]
            date = f"{pd.Timestamp(year, 4, 1) + pd.Timedelta(days=day):%Y-%m-%d}"
            listings.append(
                listing(len(listings), date, home, away, *([score, None, starters] if day < days_played else []))
            )
    return reply(*listings)
