"""Exact postseason odds once the seeds are final, from the same series forecasts as `series_odds`."""

import itertools

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.odds import formats
from analysis.odds.postseason import build_series, forecast_series
from analysis.odds.simulation import STAGES, simulate_regular_seasons

# By round, one league's series. Each is a pair of groups of the seed indices that can meet in it.
# The National League's indices are offset by 6.
_LEAGUE_BRACKET = {
    "wildcard": [([3], [4]), ([2], [5])],
    "divisionseries": [([0], [3, 4]), ([1], [2, 5])],
    "lcs": [([0, 3, 4], [1, 2, 5])],
}
STAGE_REACHED = dict(zip(formats.BEST_OF, STAGES[3:], strict=True))


def _list_pairings() -> list[tuple[str, int, int]]:
    """Return the round and the two seed indices, lower first, of every possible series in order of rounds."""
    pairings = [
        (round_name, offset + min(pair), offset + max(pair))
        for round_name, matchups in _LEAGUE_BRACKET.items()
        for offset, groups in itertools.product((0, 6), matchups)
        for pair in itertools.product(*groups)
    ]
    return pairings + [("worldseries", *pair) for pair in itertools.product(range(6), range(6, 12))]


def _group_games_by_pair(postseason: pd.DataFrame) -> dict[frozenset[str], pd.DataFrame]:
    games = postseason.sort_values(["date", "number"], kind="stable")
    pairs = np.sort(games[["home", "away"]].to_numpy(), axis=1)
    return {frozenset(pair): rows for pair, rows in games.groupby(list(pairs.T))}


def compute_bracket_odds(
    regular: pd.DataFrame, postseason: pd.DataFrame, teams: pd.Index, season: int, as_of_date: pd.Timestamp
) -> pd.DataFrame:
    """Return by team its `seed` and its probability of each of STAGES.

    `regular` has the `result` of every regular-season game. `postseason` is a game table, in which a row without
    a `round` is a supposed result.
    """
    standings = simulate_regular_seasons(regular, teams, np.zeros((len(teams), 1)), np.random.default_rng(0))
    seeds = np.append(standings.compute_seeds(0), standings.compute_seeds(1))
    games_by_pair = _group_games_by_pair(postseason)

    pairings, all_series = _list_pairings(), []
    for round_name, higher, lower in pairings:
        pair = seeds[[higher, lower]]
        # The better record hosts the World Series, and the higher seed any other series.
        if round_name == "worldseries" and standings.select_best(pair[None])[0] == 1:
            pair = pair[::-1]
        first, second = teams[pair]
        games = games_by_pair.pop(frozenset([first, second]), None)
        if games is not None and games["round"].notna().any():
            if (games["round"].dropna() != round_name).any():
                formats.reject_format(season, f"{first} and {second} meet outside the {round_name} round")
            first, second = games.home.iloc[0], games.away.iloc[0]
        series = build_series(season, round_name, first, second, games)
        if max(series.wins) > series.best_of // 2 + 1 or sum(series.wins) > series.best_of:
            raise InputError(f"suppose has too many results for the best of {series.best_of} of {first} and {second}.")
        all_series.append(series)
    for pair_teams, games in games_by_pair.items():
        team = min(pair_teams - set(teams[seeds]))
        if games["round"].notna().any():
            formats.reject_format(season, f"it includes {team}, which is not one of the twelve seeds")
        raise InputError(f"suppose names {team}, which is not in the postseason and has no games left to play.")

    odds = pd.DataFrame(0.0, index=teams[seeds], columns=list(STAGES))
    seed_numbers = np.tile(np.arange(1, 7), 2)
    odds["playoffs"] = 1.0
    odds["division"] = (seed_numbers <= 3).astype(float)
    odds["bye"] = odds["division_series"] = (seed_numbers <= 2).astype(float)
    for series, probability in zip(all_series, forecast_series(all_series, as_of_date), strict=True):
        reached = STAGE_REACHED[series.round]
        entered = "playoffs" if series.round == "wildcard" else STAGES[STAGES.index(reached) - 1]
        # The two teams come from disjoint parts of the bracket, so their arrivals are independent.
        meeting_probability = odds.at[series.first, entered] * odds.at[series.second, entered]
        odds.at[series.first, reached] += meeting_probability * probability
        odds.at[series.second, reached] += meeting_probability * (1 - probability)
    seed_column = pd.Series(seed_numbers, odds.index, dtype="Int64").reindex(teams)
    return odds.reindex(teams, fill_value=0.0).assign(seed=seed_column)
