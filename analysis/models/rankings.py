"""Power rankings beside the standings."""

import dataclasses
from collections.abc import Callable

import numpy as np
import pandas as pd

from analysis.games.filters import mask_results_as_of, select_fixtures, select_with_result
from analysis.games.leagues import merge_franchises
from analysis.games.results import get_home_results
from analysis.games.sides import list_teams
from analysis.games.standings import compute_standings
from analysis.models.design import label_groups
from analysis.models.paired_fit import PairedFit, build_ability_table, build_rank_table

MOVE_INTERVAL = pd.Timedelta(days=7)
# A finite sample of draws cannot show that a probability is 0 or 1.
MIN_PROBABILITY = 1e-4


def choose_paired_model(games: pd.DataFrame) -> str:
    """Return "margin" if every result in `games` has scores, or else "davidson" given a tie, or else "home"."""
    games = select_with_result(games)
    if games.home_score.notna().all():
        return "margin"
    return "davidson" if (get_home_results(games) == 0).any() else "home"


def add_scheduled_teams(fit: PairedFit, schedule: pd.DataFrame, ability_sd: float, seed: int) -> PairedFit:
    """Return `fit` with every team that has a fixture in `schedule`, ranked in the groups that fixtures connect.

    No game is informative about a team without a result, so its ability is drawn from the prior: normal with the
    learned spread, or else with `ability_sd`. `fit` must have no covariates or effects.
    """
    fixtures = select_fixtures(schedule)
    if fixtures.empty:
        return fit
    games = pd.concat([select_with_result(schedule), fixtures])
    teams, ability = list_teams(games), fit.draws["ability"]
    if len(teams) > len(fit.teams):
        rng = np.random.default_rng(seed)
        sd = np.reshape(fit.draws.get("spread", ability_sd), (-1, 1))
        prior = sd * rng.standard_normal((fit.draw_count, len(teams)))
        # The fitted abilities sum to 0, so their mean also comes from the prior.
        indices = teams.get_indexer(fit.teams)
        prior[:, indices] = ability + prior[:, indices].mean(axis=1, keepdims=True)
        ability = prior - prior.mean(axis=1, keepdims=True)
    return dataclasses.replace(
        fit,
        teams=teams,
        draws={**fit.draws, "ability": ability},
        ranks=build_rank_table(teams, ability, label_groups(teams, games)),
        abilities=build_ability_table(teams, ability),
    )


def _build_rank_table(fit: PairedFit) -> pd.DataFrame:
    """Return `fit.ranks` by team, with each team's mean `ability` and its `place` within its group."""
    ranks = fit.ranks.assign(place=fit.ranks.groupby("group").cumcount() + 1).set_index("team")
    return ranks.assign(
        best=ranks.best.clip(MIN_PROBABILITY, 1 - MIN_PROBABILITY),
        ability=fit.abilities.set_index("team")["mean"],
    )


def build_rankings(
    games: pd.DataFrame, fit_model: Callable[[pd.DataFrame], PairedFit], as_of_date: pd.Timestamp | None = None
) -> pd.DataFrame:
    """Return, by team, the ranks from `fit_model(games)` and the standings. A team with only forfeits has no rank.

    A ranked team that has not played has a record of zeros. Given `as_of_date`, `move` is the rise in `place` over
    the MOVE_INTERVAL before it.
    """
    games = merge_franchises(games)
    ranks, records = _build_rank_table(fit_model(games)), compute_standings(games)
    teams = ranks.join(records.reindex(records.index.union(ranks.index), fill_value=0), how="outer")
    rank_dtypes = dict.fromkeys(["group", "place", "median", "low", "high"], "Int64")
    teams = teams.sort_values(["group", "place"]).astype(rank_dtypes)
    if as_of_date is None:
        return teams
    earlier_games = mask_results_as_of(games, as_of_date - MOVE_INTERVAL)
    if len(select_with_result(earlier_games)):
        earlier = _build_rank_table(fit_model(earlier_games))
        # Ranks are within groups, so they are comparable only if the groups are unchanged.
        if earlier.group.to_dict() == teams.group.dropna().to_dict():
            teams["move"] = earlier.place - teams.place
    return teams
