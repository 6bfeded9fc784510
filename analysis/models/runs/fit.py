"""The run model: negative binomial runs with pooled offence, defence, starter and park effects."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from analysis import progress
from analysis.cache import cached
from analysis.errors import InputError, validate_choice, validate_seed
from analysis.games.leagues import get_game_length, is_major_league
from analysis.games.results import get_margins
from analysis.games.schema import validate_games
from analysis.games.sides import get_opposite, stack_column
from analysis.models import run_distribution, sampler
from analysis.models.design import (
    build_run_table,
    format_summary,
    get_park_indices,
    get_starter_indices,
    get_team_indices,
    select_training_games,
)
from analysis.models.runs import laplace, stan_data, tables
from analysis.models.runs.data import EFFECTS, RunModelData, build_home_contrast, build_run_model_data
from analysis.models.runs.innings import find_unrecorded_innings

RUNS_PROGRAM = Path(__file__).parents[1] / "stan/runs.stan"
OPTIONAL_COMPONENTS = ("defence", "park", "home", "innings")
# A league with a lower proportion of ties is taken to play extra innings.
MAX_TIE_PROPORTION = 0.01
# The weight, in games, of the prior that the sharpness is 1.
SHARPNESS_PRIOR_GAMES = 10


@dataclass(frozen=True, repr=False)
class RunsFit:
    """A fit of the run model. Ratings are runs per regulation game above the average, with 95% intervals.

    Attributes:
        teams: `team`; `offence`, `defence`, `rotation` and their sum `total`, each with `_low` and `_high`;
            and the first three in log runs, as `_effect`.
        pitchers: `pitcher`, `team`, `rating`, `low`, `high`, `starts`, `id` and `effect` (in log runs).
        parks: `park`, `team`, `factor`, `low`, `high`, `games` and `effect` (in log runs).
        level: The log of an average side's expected runs.
        home_edge: The home side's log runs less the away side's, for equal teams.
        shape: The negative binomial's shape.
        spreads: The sd of the offence, defence, starter and park effects.
        sharpness: A factor on the log odds of a win; 1 for baseball.
        innings: The length of a game if ties are resolved by extra innings; None if they are dropped.
        regulation_proportion: The proportion of `expected_runs` that precedes extra innings. It is below 1 if the
            fitted scores include extra innings that were not recorded.
        data: The observations that were fitted.
        diagnostics: The sampler's diagnostics; None for a Laplace fit.
        draws: The posterior draws by variable; None for a Laplace fit.
    """

    teams: pd.DataFrame
    pitchers: pd.DataFrame
    parks: pd.DataFrame
    level: float
    home_edge: float
    shape: float
    spreads: dict[str, float]
    sharpness: float
    innings: float | None
    regulation_proportion: float
    data: RunModelData
    diagnostics: sampler.Diagnostics | None = None
    draws: sampler.Draws | None = None

    @property
    def program(self) -> Path | None:
        """The Stan program; None for a Laplace fit."""
        # Not a field, because another installation of the package may have cached this fit.
        return None if self.draws is None else RUNS_PROGRAM

    def __repr__(self) -> str:
        heading = [
            f"The run model: {len(self.teams)} teams, {len(self.data.runs) // 2:,} games",
            f"{np.exp(self.level):.2f} runs a side, home edge {np.expm1(self.home_edge):.1%}, shape {self.shape:.1f}",
            str(self.diagnostics or "At the posterior mode"),
        ]
        return format_summary(heading, self.teams[["team", "offence", "defence", "rotation", "total"]])

    def expected_runs(self, games: pd.DataFrame) -> pd.DataFrame:
        """Return `home_runs` and `away_runs` for a game of the league's length, indexed like `games`.

        Only `home` and `away` are required. A starter is an id, a name or "newcomer"; without one,
        a team has the mean of its rotation. Without a park, the home team's main park is used.
        """
        games = validate_games(games)
        sides = self.teams.iloc[get_team_indices(self.teams.team, games).ravel()]
        # An unknown starter or park has the index -1, which selects the appended zero.
        starter = np.append(self.pitchers.effect, 0)[get_starter_indices(self.pitchers, games)]
        starter = np.where(stack_column(games, "starter").isna(), sides.rotation_effect, starter)
        main_parks = self.parks.sort_values("games").groupby("team").park.last()
        recoded = games.assign(home=sides.team.to_numpy()[: len(games)])
        park = np.append(self.parks.effect, 0)[get_park_indices(pd.Index(self.parks.park), recoded, main_parks)]

        log_mean = self.level + self.home_edge * build_home_contrast(games) + np.tile(park, 2)
        log_mean += sides.offence_effect.to_numpy() + get_opposite(sides.defence_effect.to_numpy() + starter)
        return build_run_table(games, np.exp(log_mean))

    def win_probability(self, games: pd.DataFrame) -> np.ndarray:
        """Return the home team's win probability in each of `games`, given no tie."""
        expected = self.expected_runs(games)
        if self.innings is None:
            probability = run_distribution.compute_win_probability(expected, self.shape)
        else:
            probability = run_distribution.compute_extra_innings_win_probability(
                expected * self.regulation_proportion, self.shape * self.regulation_proportion, self.innings
            )
        return expit(self.sharpness * logit(probability.clip(0, 1)))

    def to_arviz(self) -> Any:
        """Return the chains for ArviZ, labelled by team, starter id and park, with each game's log likelihood."""
        if self.draws is None:
            raise InputError("A fit with method='laplace' has no draws. Fit with method='sample'.")
        home, away = np.hsplit(self.data.compute_log_likelihood(self.draws), 2)
        effect_dims = {"offence": "team", "defence": "team", "starter": "starter_id", "park": "park_id"}
        coords: dict[str, Any] = {dim: self.data.levels[name].categories.tolist() for name, dim in effect_dims.items()}
        coords |= {"effect": list(EFFECTS), "game": np.arange(len(self.data.runs) // 2)}
        dims = {"spread": ["effect"]} | {name: [dim] for name, dim in effect_dims.items()}
        draws = {name: values for name, values in self.draws.items() if values.size}
        return sampler.to_arviz(draws, home + away, coords, dims)


@cached
def fit_runs(
    games: pd.DataFrame,
    method: str = "sample",
    without: Collection[str] = (),
    draws: int = sampler.DRAWS,
    seed: int = sampler.SEED,
) -> RunsFit:
    """Return pooled ratings of the offences, defences, starters and parks in `games`. Fits are cached.

    Args:
        games: A game table with scores. The scoring level, the effects' sds and the home edge are estimated from it.
        method: "sample" runs Stan. "laplace" finds the posterior mode, which is much faster and gives no intervals
            for sums of effects.
        without: The components that a Laplace fit omits: any of "defence", "park", "home" and "innings".
        draws: The number of draws kept, over four chains.
        seed: The sampler's seed.

    Returns:
        A fit with `teams`, `pitchers`, `parks`, `program`, `expected_runs(games)`, `win_probability(games)`
        and `to_arviz()`.

    Example:
        >>> an.fit_runs(an.load_games(2016), method="laplace").parks.team[0]
        'COL'
    """
    validate_choice("method", method, ("sample", "laplace"))
    if isinstance(without, str) or not isinstance(without, Collection):
        raise InputError(f"without must be a list such as ['park'], got {without!r}.")
    for component in without:
        validate_choice("Each item of without", component, OPTIONAL_COMPONENTS)
    if len(without) and method != "laplace":
        raise InputError(f"without={without!r} requires method='laplace', got method={method!r}.")
    validate_seed(seed)
    games = select_training_games(games)
    data = build_run_model_data(games, without)

    sds: dict[str, np.ndarray] = {}
    sampler_output: dict[str, Any] = {}
    if method == "laplace":
        posterior, sds = _approximate_posterior(data)
    else:
        posterior, diagnostics = _sample_posterior(data, draws, seed)
        sampler_output = {"diagnostics": diagnostics, "draws": posterior}

    # The exponential of shrunken effects underestimates total runs, so the level is corrected to match them.
    means = data.compute_means({name: values.mean(axis=0, keepdims=True) for name, values in posterior.items()})[0]
    level = float(posterior["level"].mean() + np.log((data.runs.sum() + 1) / (data.exposure @ means + 1)))
    shape = float(np.exp(posterior["log_shape"].mean()))
    # In the majors, conditioning on no tie forecast 1998-2015 better than modelling extra innings.
    has_extra_innings = not is_major_league(games) and np.mean(get_margins(games) == 0) < MAX_TIE_PROPORTION
    return RunsFit(
        teams=tables.build_team_table(data, posterior, sds, level),
        pitchers=tables.build_pitcher_table(games, data, posterior["starter"], sds.get("starter"), level),
        parks=tables.build_park_table(games, data, posterior["park"], sds.get("park")),
        level=level,
        home_edge=float(posterior["home_edge"].mean()) if data.at_home.any() else 0.0,
        shape=shape,
        spreads=dict(zip(EFFECTS, posterior["spread"].mean(axis=0).tolist(), strict=True)),
        sharpness=1.0 if data.is_baseball else _estimate_sharpness(data, means, shape),
        innings=get_game_length(games) if has_extra_innings else None,
        regulation_proportion=_estimate_regulation_proportion(games, level, shape) if has_extra_innings else 1.0,
        data=data,
        **sampler_output,
    )


def _approximate_posterior(data: RunModelData) -> tuple[sampler.Draws, dict[str, np.ndarray]]:
    """Return the posterior mode as a single draw, and the posterior sds."""
    with progress.show_timer("Fitting the run model"):
        mode = laplace.find_mode(data, data.build_priors())
    posterior = {name: mode.means[name][None] for name in EFFECTS} | {
        "level": mode.means["level"],
        "home_edge": mode.means["home_edge"],
        "log_shape": np.log([mode.shape]),
        "spread": np.array([[mode.effect_sds[name] for name in EFFECTS]]),
    }
    return posterior, mode.sds


def _sample_posterior(data: RunModelData, draws: int, seed: int) -> tuple[sampler.Draws, sampler.Diagnostics]:
    """Return Stan's draws, with the offence and defence effects centred, and their diagnostics."""
    posterior, diagnostics = sampler.sample(
        RUNS_PROGRAM,
        stan_data.build_stan_data(data, data.build_priors()),
        draws,
        seed,
        stan_data.get_sampler_options(data),
        stan_data.AUXILIARY_VARIABLES,
    )
    posterior |= {name: posterior[name][:, : data.count_levels(name)] for name in EFFECTS}
    # Only differences between teams are identified, so their mean is moved into the level.
    for name in ("offence", "defence"):
        posterior["level"] = posterior["level"] + posterior[name].mean(axis=1)
        posterior[name] = posterior[name] - posterior[name].mean(axis=1, keepdims=True)
    return posterior, diagnostics


def _estimate_regulation_proportion(games: pd.DataFrame, level: float, shape: float) -> float:
    """Return regulation innings as a proportion of the innings whose runs the fit attributes to regulation."""
    length = get_game_length(games)
    extra_innings = run_distribution.compute_expected_extra_innings(np.exp(level), shape, length)
    return float(length / (length + extra_innings * find_unrecorded_innings(games).mean()))


def _estimate_sharpness(data: RunModelData, means: np.ndarray, shape: float) -> float:
    """Return the model's sd of margins divided by their residual sd.

    In timed sports, scores can be underdispersed, and the pace of a game correlates its two sides' scores.
    """
    home_residuals, away_residuals = np.split(data.runs - means, 2)
    model_variance = 2 * np.mean(means + means**2 / shape)
    degrees_of_freedom = max(len(home_residuals) - data.count_levels("offence"), 0)
    sum_of_squares = np.sum((home_residuals - away_residuals) ** 2) + SHARPNESS_PRIOR_GAMES * model_variance
    residual_variance = sum_of_squares / (degrees_of_freedom + SHARPNESS_PRIOR_GAMES)
    return float(np.sqrt(model_variance / residual_variance))
