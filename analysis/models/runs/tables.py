"""The run model's draws, or its mode as a single draw, as tables of teams, pitchers and parks."""

from collections.abc import Callable

import numpy as np
import pandas as pd
lazy from scipy import sparse

from analysis.games.sides import get_opposite, get_starter_names, stack_column
from analysis.models.design import find_modal_team
from analysis.models.estimates import Z95
from analysis.models.runs.data import RunModelData


def build_team_table(
    data: RunModelData, draws: dict[str, np.ndarray], sds: dict[str, np.ndarray], level: float
) -> pd.DataFrame:
    """Return each team's offence, defence, rotation and total, in runs per game above the average."""
    effects = {
        "offence": draws["offence"],
        "defence": draws["defence"] if draws["defence"].size else np.zeros_like(draws["offence"]),
        "rotation": draws["starter"] @ _build_start_proportions(data).T,
    }
    teams = pd.DataFrame({"team": data.levels["offence"].categories})
    total = np.zeros_like(draws["offence"])
    for name, effect in effects.items():
        # Runs scored are positive and runs allowed negative. Each rating has a league mean of 0.
        sign = 1 if name == "offence" else -1
        rating = sign * np.exp(level) * (np.exp(effect) - np.exp(effect).mean(axis=1, keepdims=True))
        total += rating
        sd = np.exp(level + effect[0]) * sds[name] if len(sds.get(name, ())) else None
        teams[[name, f"{name}_low", f"{name}_high"]] = _summarize_effect(rating, sd)
    teams[["total", "total_low", "total_high"]] = _summarize_effect(total, None)
    teams = teams.assign(**{f"{name}_effect": effect.mean(axis=0) for name, effect in effects.items()})
    return teams.sort_values("total", ascending=False, ignore_index=True)


def build_pitcher_table(
    games: pd.DataFrame, data: RunModelData, effect: np.ndarray, sd: np.ndarray | None, level: float
) -> pd.DataFrame:
    """Return each starter's rating, in runs prevented per game."""
    ids = data.levels["starter"].categories
    starters = stack_column(games, "starter")
    teams = find_modal_team(starters, stack_column(games))
    pitchers = pd.DataFrame({"pitcher": ids.map(get_starter_names(games)), "team": ids.map(teams)})
    pitchers[["rating", "low", "high"]] = _summarize_effect(
        effect, sd, lambda values: -np.exp(level) * np.expm1(values)
    )
    pitchers = pitchers.assign(starts=ids.map(starters.value_counts()), id=ids, effect=effect.mean(axis=0))
    return pitchers.sort_values("rating", ascending=False, ignore_index=True)


def build_park_table(
    games: pd.DataFrame, data: RunModelData, effect: np.ndarray, sd: np.ndarray | None
) -> pd.DataFrame:
    """Return each park's multiplicative factor on runs."""
    ids = data.levels["park"].categories
    parks = pd.DataFrame({"park": ids, "team": ids.map(find_modal_team(games.park, games.home))})
    parks[["factor", "low", "high"]] = _summarize_effect(effect, sd, np.exp)
    parks = parks.assign(games=ids.map(games.park.value_counts()), effect=effect.mean(axis=0))
    return parks.sort_values("factor", ascending=False, ignore_index=True)


def _build_start_proportions(data: RunModelData) -> sparse.csr_array:
    """Return the proportion of each team's games (rows) that each known starter (columns) started."""
    team = get_opposite(data.levels["offence"].codes)
    starter = data.levels["starter"].codes
    is_known = starter >= 0
    proportion = 1 / np.bincount(team)[team[is_known]]
    shape = (data.count_levels("offence"), data.count_levels("starter"))
    return sparse.coo_array((proportion, (team[is_known], starter[is_known])), shape).tocsr()


def _summarize_effect(
    draws: np.ndarray, sd: np.ndarray | None, transform: Callable[[np.ndarray], np.ndarray] = np.asarray
) -> np.ndarray:
    """Return a row of (mean, low, high) of `transform(draws)` for each level.

    A single draw is a mode, whose interval is normal with `sd`, or NaN if `sd` is None.
    """
    if len(draws) > 1:
        bounds = np.quantile(draws, [0.025, 0.975], axis=0)
    else:
        bounds = draws + np.array([[-Z95], [Z95]]) * (np.nan if sd is None else sd)
    return np.vstack([transform(draws).mean(axis=0), np.sort(transform(bounds), axis=0)]).T
