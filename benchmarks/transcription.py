"""The paired-comparison article's formulas transcribed directly to Stan: the baseline for speed and agreement."""

from pathlib import Path

import numpy as np
import pandas as pd

from analysis.games.results import get_margins
from analysis.games.sides import list_teams
from analysis.models import paired_data, sampler
from analysis.models.design import get_team_indices


def get_program(model: str) -> Path:
    return Path(__file__).parent / "stan" / ("plain_margin.stan" if model == "margin" else "plain_wins.stan")


def build_stan_data(games: pd.DataFrame, model: str) -> dict:
    teams = list_teams(games)
    home, away = get_team_indices(teams, games) + 1
    outcome, _ = paired_data.classify_outcomes(games, "margin", paired_data.ARTICLE_BINS)
    return {
        "games": len(games),
        "teams": len(teams),
        "home": home,
        "away": away,
        "with_home": int(model == "home"),
        "away_won": (get_margins(games) < 0).astype(int),
        "category": 4 - outcome,
    }


def sample_abilities(games: pd.DataFrame, model: str, warmup: int = 1_000) -> np.ndarray:
    """Return centred abilities by chain, draw and team. `warmup` defaults to Stan's own."""
    posterior, _ = sampler.run_chains(get_program(model), build_stan_data(games, model), 2_000, 1, iter_warmup=warmup)
    return sampler.split_by_chain(posterior["alpha"] - posterior["alpha"].mean(axis=-1, keepdims=True))
