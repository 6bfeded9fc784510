"""Monte Carlo simulation of the rest of a regular season and of its twelve-team postseason."""

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis import progress
from analysis.cache import cached
from analysis.models.design import get_team_indices
from analysis.odds.seeding import TEAM_COUNT, SimulatedSeasons
from analysis.odds.series import home_pattern

# Seasons per batch, which bounds memory use.
BATCH_SIZE = 20_000
# In log odds.
HOME_ADVANTAGE = 0.14
STAGES = ("playoffs", "division", "bye", "division_series", "championship_series", "pennant", "title")


def count_head_to_head_wins(games: pd.DataFrame, teams: pd.Index) -> np.ndarray:
    """Return the count of decided `games` by winner and loser. `result` is positive for a home win."""
    home, away = get_team_indices(teams, games)
    wins = np.zeros((TEAM_COUNT, TEAM_COUNT), dtype=np.uint8)
    np.add.at(wins, (home, away), games.result > 0)
    np.add.at(wins, (away, home), games.result < 0)
    return wins


def simulate_regular_seasons(
    games: pd.DataFrame, teams: pd.Index, strengths: np.ndarray, rng: np.random.Generator
) -> SimulatedSeasons:
    """Return one outcome of `games` per column of `strengths`, which is in log odds by team and season."""
    season_count = strengths.shape[1]
    home, away = get_team_indices(teams, games)
    home_won = np.repeat((games.result > 0).to_numpy()[:, None], season_count, axis=1)
    head_to_head = np.repeat(count_head_to_head_wins(games, teams)[..., None], season_count, axis=2)
    odds = np.exp(strengths, dtype=np.float32)
    home_factors = np.exp(HOME_ADVANTAGE * ~games.neutral.to_numpy(bool), dtype=np.float32)
    for game in np.flatnonzero(games.result.isna()):
        home_odds = odds[home[game]] * home_factors[game]
        probability = home_odds / (home_odds + odds[away[game]])
        home_won[game] = rng.random(season_count, dtype=np.float32) < probability
        head_to_head[home[game], away[game]] += home_won[game]
        head_to_head[away[game], home[game]] += ~home_won[game]
    return SimulatedSeasons(home, away, home_won, head_to_head)


def _simulate_postseasons(
    seasons: SimulatedSeasons, strengths: np.ndarray, rng: np.random.Generator
) -> dict[str, list[np.ndarray]]:
    """Return for each of STAGES the teams that reach it: one array by season for each berth."""
    season_index = np.arange(strengths.shape[1])

    def simulate_series(host: np.ndarray, visitor: np.ndarray, best_of: int) -> np.ndarray:
        """Return whether `host` wins. Playing all `best_of` games gives the same winner as stopping early."""
        difference = strengths[host, season_index] - strengths[visitor, season_index]
        by_venue = expit(difference + HOME_ADVANTAGE * np.array([[-1], [1]]))
        probabilities = by_venue[home_pattern(best_of).astype(int)]
        return (rng.random(probabilities.shape, dtype=np.float32) < probabilities).sum(axis=0) > best_of // 2

    def advance_seed(seeds: np.ndarray, first: np.ndarray | int, second: np.ndarray | int, best_of: int) -> np.ndarray:
        """Return the winner of a series between two seed indices."""
        higher, lower = np.minimum(first, second), np.maximum(first, second)
        higher_won = simulate_series(seeds[season_index, higher], seeds[season_index, lower], best_of)
        return np.where(higher_won, higher, lower)

    teams: dict[str, list[np.ndarray]] = {stage: [] for stage in STAGES}
    for league in (0, 1):
        seeds = seasons.compute_seeds(league)
        wild_card_winners = [advance_seed(seeds, 3, 4, 3), advance_seed(seeds, 2, 5, 3)]
        finalists = [advance_seed(seeds, seed, winner, 5) for seed, winner in enumerate(wild_card_winners)]
        seed_indices: dict[str, list] = {
            "playoffs": list(range(6)),
            "division": [0, 1, 2],
            "bye": [0, 1],
            "division_series": [0, 1, *wild_card_winners],
            "championship_series": finalists,
            "pennant": [advance_seed(seeds, finalists[0], finalists[1], 7)],
        }
        for stage, indices in seed_indices.items():
            teams[stage] += [seeds[season_index, index] for index in indices]
    champions = np.column_stack(teams["pennant"])
    host_column = seasons.select_best(champions)
    host, visitor = champions[season_index, host_column], champions[season_index, 1 - host_column]
    teams["title"] = [np.where(simulate_series(host, visitor, 7), host, visitor)]
    return teams


@cached
def simulate_season(
    games: pd.DataFrame, strengths: pd.Series, strength_sd: float, simulations: int, seed: int
) -> pd.DataFrame:
    """Return by team the mean final `wins`, and the proportion of simulations that reach each of STAGES.

    Args:
        games: The regular season without ties. `result` is NaN for the games to simulate.
        strengths: In log odds, by team in the order of CLUBS.
        strength_sd: The sd with which each simulation draws its own strengths.
        simulations: The number of seasons.
        seed: The random seed.
    """
    rng = np.random.default_rng(seed)
    totals = pd.DataFrame(0, index=strengths.index, columns=["wins", *STAGES])
    for start in progress.track_progress(range(0, simulations, BATCH_SIZE), "Simulating"):
        shape = (TEAM_COUNT, min(BATCH_SIZE, simulations - start))
        draws = rng.normal(strengths.to_numpy()[:, None], strength_sd, shape)
        seasons = simulate_regular_seasons(games, strengths.index, draws, rng)
        totals["wins"] += seasons.wins.sum(axis=0)
        for stage, teams in _simulate_postseasons(seasons, draws, rng).items():
            totals[stage] += np.bincount(np.concatenate(teams), minlength=TEAM_COUNT)
    return totals / simulations
