"""A small, simulated history of the thirty clubs, in Retrosheet's layout, for running the article on."""

import numpy as np
import pandas as pd

import analysis as an
from analysis.games import clubs
from analysis.odds import formats, simulation
from tests.support import fake_league

YEARS = range(1995, 2026)
DAYS = 20
ROUNDS = ["divisionseries", "lcs", "worldseries"]


def _postseason(year, teams):
    """A ladder of three series, each swept by its host."""
    games = [(name, teams[0], teams[n + 1]) for n, name in enumerate(ROUNDS) for _ in range(4 if n else 3)]
    rows = pd.DataFrame(games, columns=["gametype", "hometeam", "visteam"])
    return rows.assign(date=pd.date_range(f"{year}-10-01", periods=len(rows)), hruns=5, vruns=3)


def list_bracket_games(regular, teams):
    """Return the (round, home, away) games of a twelve-team postseason in which each higher seed sweeps.

    `regular` has `home`, `away` and `result`, and `teams` is in the order of CLUBS.
    """
    teams = pd.Index(teams)
    regular = regular.astype({"result": float})
    standings = simulation.simulate_regular_seasons(regular.assign(neutral=False), teams, np.zeros((30, 1)), None)
    american, national = (teams[standings.compute_seeds(league)[0]] for league in (0, 1))
    pairings = {"wildcard": [(2, 5), (3, 4)], "divisionseries": [(0, 3), (1, 2)], "lcs": [(0, 1)]}
    all_series = [
        (name, seeds[higher], seeds[lower])
        for name, pairs in pairings.items()
        for seeds in (american, national)
        for higher, lower in pairs
    ]
    all_series.append(("worldseries", american[0], national[0]))
    return [series for series in all_series for _ in range(formats.BEST_OF[series[0]] // 2 + 1)]


def _build_bracket(year, regular, teams):
    """Return the postseason of `list_bracket_games` in Retrosheet's layout, with a round every five days."""
    results = pd.DataFrame({"home": regular.hometeam, "away": regular.visteam, "result": regular.hruns - regular.vruns})
    rows = pd.DataFrame(list_bracket_games(results, teams), columns=["gametype", "hometeam", "visteam"])
    days = 5 * pd.factorize(rows.gametype)[0] + rows.groupby(["gametype", "hometeam"]).cumcount()
    return rows.assign(date=pd.Timestamp(year, 10, 1) + pd.to_timedelta(days, "D"), hruns=5, vruns=3)


def _build_regular_season(games, teams, dates):
    """Return simulated `games` in Retrosheet's layout, on `dates` and between `teams`."""
    codes = dict(zip(sorted({*games.home, *games.away}), teams, strict=True))
    rows = pd.DataFrame({"hometeam": games.home.map(codes), "visteam": games.away.map(codes), "date": dates})
    return rows.assign(hruns=games.home_score, vruns=games.away_score, gametype="regular")


def _write_games(mirror, info):
    info = info.assign(date=info.date.dt.strftime("%Y%m%d"))
    info = info.assign(gid=info.hometeam + info.date + "0", site=info.hometeam + "01", number=0)
    info = info.assign(**dict.fromkeys(["innings", "htbf", "forfeit", "wteam", "suspend"]))
    fake_league.write(mirror, fake_league.members_of(info))


def write(mirror):
    played = an.simulate_league(teams=30, seasons=len(YEARS), days=DAYS).games.query("stage == 'regular'")
    codes = [club.retrosheet for club in clubs.CLUBS.values()]
    seasons = []
    for year, (_, games) in zip(YEARS, played.groupby("season"), strict=True):
        season_codes = {"ATH": "OAK" if year < 2025 else "ATH", "WAS": "MON" if year < 2005 else "WAS"}
        season_codes |= {"MIA": "FLO" if year < 2012 else "MIA", "ANA": "CAL" if year < 1997 else "ANA"}
        teams = [season_codes.get(code, code) for code in codes]
        regular = _build_regular_season(games, teams, pd.Timestamp(year, 9, 1) + (games.date - games.date.min()))
        if year >= formats.FIRST_SEASON:
            seasons += [regular, _build_bracket(year, regular, teams)]
        else:
            seasons += [regular, _postseason(year, teams[year % 20 :])]
    _write_games(mirror, pd.concat(seasons, ignore_index=True))


def write_long_season(mirror, year):
    """Write a season in which every club plays every tenth day from April 1, and the postseason begins on October 1."""
    games = an.simulate_league(teams=30, seasons=1, days=18).games.query("stage == 'regular'")
    teams = [club.retrosheet for club in clubs.CLUBS.values()]
    regular = _build_regular_season(games, teams, pd.Timestamp(year, 4, 1) + 10 * (games.date - games.date.min()))
    _write_games(mirror, pd.concat([regular, _build_bracket(year, regular, teams)], ignore_index=True))
