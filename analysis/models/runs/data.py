"""The run model's data and priors, which its Stan program and its Laplace approximation share."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy import stats

from analysis.games.leagues import get_game_length
from analysis.games.side_table import build_side_table
from analysis.models.runs.innings import estimate_exposure
from analysis.models.runs.last_inning import is_baseball_like

EFFECTS = ("offence", "defence", "starter", "park")


class RunModelPriors(NamedTuple):
    """The (mean, sd) of the normal priors on log runs, the home edge, the log shape and each effect's log sd."""

    level_prior: tuple[float, float]
    home_prior: tuple[float, float]
    shape_prior: tuple[float, float]
    spread_prior: tuple[float, float]


@dataclass(frozen=True)
class RunModelData:
    """An observation for each side of each game, home sides first.

    Attributes:
        runs: The runs scored.
        exposure: The innings batted, as a proportion of a regulation game.
        at_home: 0.5 for a home side, -0.5 for an away side and 0 at a neutral site.
        levels: The level of each of EFFECTS, missing where unknown.
        is_baseball: Whether a home team that leads skips its last inning.
    """

    runs: np.ndarray
    exposure: np.ndarray
    at_home: np.ndarray
    levels: dict[str, pd.Categorical]
    is_baseball: bool = True

    def count_levels(self, effect: str) -> int:
        return len(self.levels[effect].categories)

    def build_priors(self) -> RunModelPriors:
        """Return priors scaled by the mean of `runs` and by their coefficient of variation."""
        mean = max(self.runs.mean(), 0.1)
        variation = np.sqrt(max(self.runs.var(), mean)) / mean  # 0.7 in the majors, 0.12 in basketball
        # Relative to the variation within a game, teams differ less in baseball than in other sports.
        relative_effect_sd = 0.1 if self.is_baseball else 0.16
        return RunModelPriors(
            level_prior=(np.log(mean), 1.0),
            home_prior=(0.07 * self.runs.std() / mean, 0.15 * variation),
            shape_prior=(np.log(mean), 1.5),  # centred where the variance is twice the mean
            spread_prior=(np.log(relative_effect_sd * variation), 0.5),
        )

    def count_unique_pairs(self) -> np.ndarray:
        """Return a row of (runs, exposure, count) for each unique pair of `runs` and `exposure`."""
        pairs = pd.DataFrame({"runs": self.runs, "exposure": self.exposure})
        return pairs.value_counts().reset_index().to_numpy(float)

    def compute_means(self, draws: dict[str, np.ndarray]) -> np.ndarray:
        """Return the expected runs in a regulation game, by draw and observation."""
        log_mean = draws["level"][:, None] + np.outer(draws["home_edge"], self.at_home)
        for name, levels in self.levels.items():
            # An unknown level has the code -1, which selects the appended column of zeros.
            log_mean += np.pad(draws[name], [(0, 0), (0, 1)])[:, levels.codes]
        return np.exp(log_mean)

    def compute_log_likelihood(self, draws: dict[str, np.ndarray]) -> np.ndarray:
        """Return the log likelihood, by draw and observation."""
        shape = np.exp(draws["log_shape"])[:, None]
        success_probability = shape / (shape + self.compute_means(draws))
        return stats.nbinom.logpmf(self.runs, self.exposure * shape, success_probability)


def build_home_contrast(games: pd.DataFrame) -> np.ndarray:
    """Return 0.5 for each home side and then -0.5 for each away side, or 0 at a neutral site."""
    return np.outer([0.5, -0.5], ~games.neutral).ravel()


def build_run_model_data(games: pd.DataFrame, without: Collection[str] = ()) -> RunModelData:
    """Return the observations of scored `games`, omitting the components named in `without`."""
    sides = build_side_table(
        games[["home", "away", "home_score", "away_score", "home_starter", "away_starter", "park", "neutral"]]
    )
    unknown = pd.Series(None, sides.index, dtype="str")
    levels = {
        "offence": sides.team,
        "defence": unknown if "defence" in without else sides.opponent,
        "starter": sides.opponent_starter,
        "park": unknown if "park" in without else sides.park,
    }
    is_baseball = is_baseball_like(games)
    exposure = estimate_exposure(games, get_game_length(games), winner_skips=is_baseball)
    return RunModelData(
        runs=sides.runs.to_numpy(int),
        exposure=np.ones(len(sides)) if "innings" in without else exposure,
        at_home=np.zeros(len(sides)) if "home" in without else build_home_contrast(games),
        levels={effect: pd.Categorical(column) for effect, column in levels.items()},
        is_baseball=is_baseball,
    )
