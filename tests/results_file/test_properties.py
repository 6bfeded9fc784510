"""A league gives the same games in every layout and row order, and with any rows that are not games."""

import numpy as np
import pandas as pd
import pytest

import analysis as an
from analysis.games.filters import select_played
from analysis.games.sides import swap_sides
from analysis.results_file import reader

TEAMS = ["Alder Otters", "Cedar Otters", "São Brás", "St. Mary's", "두산", "Eastern Vale", "Western Vale"]
SIDE_NAMES = [
    ("Home", "Away", "Home Score", "Away Score"),
    ("home_team", "visitor", "home_runs", "visitor_runs"),
    ("HomeTeam", "AwayTeam", "FTHG", "FTAG"),
    ("team_home", "team_away", "score_home", "score_away"),
    ("hometeam", "visteam", "hruns", "vruns"),
    ("teams.home.team.name", "teams.away.team.name", "teams.home.score", "teams.away.score"),
]


def simulate_games(rng):
    """Return two seasons, in summer or through the winter, with ties and doubleheaders."""
    opening = pd.Timestamp(choose_option(rng, ["2021-04-03", "2021-10-16"]))
    rows = []
    for season, week in np.ndindex(2, 18):
        day = opening + pd.Timedelta(weeks=52 * season + week)
        for home, away in rng.permutation(TEAMS)[:6].reshape(3, 2):
            scores = rng.poisson(4, 2) + np.array([0, 1])
            rows += [(2021 + season, day, home, away, scores[0] + extra, scores[1]) for extra in range(1 + week // 17)]
    return pd.DataFrame(rows, columns=["season", "date", "home", "away", "home_score", "away_score"])


def choose_option(rng, options):
    return options[rng.integers(len(options))]


def write_game_rows(games, rng):
    names = choose_option(rng, SIDE_NAMES)
    rows = games.rename(columns=dict(zip(["home", "away", "home_score", "away_score"], names, strict=True)))
    return rows[rng.permutation(rows.columns)]


def write_scorelines(games, rng):
    left, right = choose_option(rng, [("home", "away"), ("away", "home")])
    score = (
        games[f"{left}_score"].astype(str) + choose_option(rng, ["-", " – ", ":"]) + games[f"{right}_score"].astype(str)
    )
    other_columns = games.drop(columns=["home", "away", "home_score", "away_score"])
    return other_columns.assign(
        **{left: games[left], choose_option(rng, ["Score", "FT", "Result"]): score, right: games[right]}
    )


def write_side_rows(games, venue_codes):
    headers = {"home": "Team", "away": "Opp", "home_score": "R", "away_score": "RA"}
    visitors = swap_sides(games, pd.Series(True, games.index))
    return pd.concat([games.assign(Site=venue_codes[0]), visitors.assign(Site=venue_codes[1])]).rename(columns=headers)


def write_team_lists(games, rng):
    rows = write_side_rows(games, choose_option(rng, [("Home", "Away"), ("H", "A"), ("", "@")])).sort_values(
        "Team", kind="stable"
    )
    return rows.assign(Game=rows.groupby("Team").cumcount() + 1)


def write_paired_rows(games, rng):
    return write_side_rows(games, ("H", "V")).drop(columns=["Opp", "RA"]).sort_index(kind="stable")


def write_winner_first(games, rng):
    lost = games.home_score < games.away_score
    names = {"home": "WTeam", "away": "LTeam", "home_score": "WScore", "away_score": "LScore"}
    return swap_sides(games, lost).rename(columns=names).assign(WLoc=np.where(lost, "A", "H"))


def write_random_layout(games, rng):
    rows = games.drop(columns="season")
    if rng.random() < 0.5:
        unfinished = rows.iloc[:4].assign(date=rows.date[:4] + pd.Timedelta(days=1))
        unfinished["Status"] = ["Postponed", "Suspended: Rain", "STATUS_IN_PROGRESS", "Under review"]
        rows = pd.concat(
            [rows.assign(Status=choose_option(rng, ["Final", "FT", "Completed"])), unfinished], ignore_index=True
        )
    if rng.random() < 0.5:
        rows[choose_option(rng, ["id", "game_pk", "Match ID"])] = rows.index + 500
    if rng.random() < 0.5:
        rows["Crowd"] = rng.integers(10, 900, len(rows))
    rows["date"] = rows.date.dt.strftime(
        choose_option(rng, ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%a %d %b %Y", "%Y%m%d"])
    )
    rows = rows.rename(columns={"date": choose_option(rng, ["Date", "gameday", "Played on", "Datum"])})
    layout = choose_option(
        rng, [write_game_rows, write_scorelines, write_team_lists, write_paired_rows, write_winner_first]
    )
    rows = layout(rows, rng)
    if layout is write_game_rows and rng.random() < 0.5:
        rows = pd.concat([rows, rows])
    return rows.rename(columns=choose_option(rng, [str, str.upper, str.lower]))


def list_results(games):
    columns = ["season", "date", "home", "away", "home_score", "away_score"]
    return sorted(map(tuple, games[columns].astype(object).to_numpy()))


@pytest.mark.parametrize("seed", range(40))
def test_games_are_invariant_to_layout(seed, tmp_path):
    rng = np.random.default_rng(seed)
    games = simulate_games(rng)
    rows = write_random_layout(games, rng)
    rows.to_csv(tmp_path / "games.csv", index=False, sep=choose_option(rng, ",;\t"))
    actual = an.read_games(choose_option(rng, [rows, tmp_path / "games.csv"]))
    assert list_results(actual) == list_results(games)
    assert not actual.neutral.any()


@pytest.mark.parametrize("seed", range(8))
def test_games_are_invariant_to_row_order_index_and_missing_values(seed):
    rng = np.random.default_rng(seed)
    games = simulate_games(rng)
    rows = games.drop(columns="season").assign(notes=None, attendance=np.nan)
    is_blank = rng.random(len(rows)) < 0.1
    rows[["home_score", "away_score"]] = rows[["home_score", "away_score"]].mask(pd.Series(is_blank), axis=0)
    rows = rows.iloc[::-1] if seed % 2 else rows.sample(frac=1, random_state=seed)
    rows.index = [np.zeros(len(rows), int), [f"row {n}" for n in range(len(rows))], rows.index + 7][seed % 3]
    assert list_results(an.read_games(rows)) == list_results(games[~is_blank])
    assert list_results(select_played(an.read_schedule(rows))) == list_results(games[~is_blank])


@pytest.mark.parametrize("seed", range(12))
def test_every_changed_row_is_listed_and_no_other_row_changes(seed):
    rng = np.random.default_rng(seed)
    games = simulate_games(rng)
    rows = games.drop(columns="season").astype(str).assign(week="1", notes="", umpire="JB")
    labels = iter(rng.permutation(games.index[games.home_score != games.away_score]))
    # Each edit, with the change that it must cause.
    edits = [
        ("away", ["BYE", "Bye week", "#2", "TBD", "Winner of game 1"], "left out"),
        ("notes", ["Rained off", "Cancelled", "Friendly"], "left out"),
        ("notes", ["Forfeit", "No show - forfeit", "Won by forfeit", "Walkover"], "forfeit"),
        ("week", ["Semi-final", "3rd place", "Playoffs", "QF1"], "postseason"),
        ("notes", ["Quarter-final", "Playoff game 2"], "postseason"),
        ("notes", ["MVP awarded to Kim", "Clinched a playoff spot", "They will forfeit next week"], None),
        ("notes", ["Make-up of May 6 rainout", "Postponed from May 6", "Forfeit avoided"], None),
        ("umpire", ["FF", "WO", "OT"], None),
    ]
    expected = {}
    for column, values, change in edits:
        label = next(labels)
        rows.loc[label, column] = choose_option(rng, values)
        if change:
            expected[label + 2] = (change, rows.loc[label, column])
    label = next(labels)
    rows.loc[label, "home"] = rows.home[label].upper()

    result = reader.parse_results(rows)
    assert {row.row: (row.change, row.text) for row in result.changes.itertuples()} == expected
    left_out = [row - 2 for row, (change, _) in expected.items() if change == "left out"]
    assert list_results(result.schedule) == list_results(games.drop(left_out))
    for row, (_, text) in expected.items():
        assert f"row {row} ('{text}')" in " ".join(result.notes)
        assert f"row {row}: " in result.describe()
