"""Simulation-based calibration of the Stan programs (Talts and others 2018; Modrák and others 2023).

Parameters are drawn from the prior, and games from the parameters. If a program is correct, each true value has a
uniform rank among its posterior draws, and so has the log likelihood, which is computed here in SciPy.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, logit, softmax

from analysis.games.schema import validate_games
from analysis.games.sides import list_teams
from analysis.models import formulas, paired, paired_data, paired_terms, sampler
from analysis.models.runs import stan_data
from analysis.models.runs.data import RunModelData, RunModelPriors
from analysis.models.runs.fit import RUNS_PROGRAM

TEAM_COUNT, GAME_COUNT, DRAW_COUNT = 5, 80, 40
HOME_SD, EFFECT_SCALE = 0.4, 0.5
type Values = dict[str, np.ndarray]


class PairedConfig(NamedTuple):
    model: str
    learn_spread: bool = False
    has_terms: bool = False
    game_count: int = GAME_COUNT


PAIRED_CONFIGS = {
    "home": PairedConfig("home"),
    "learned spread": PairedConfig("home", learn_spread=True),
    "margin": PairedConfig("margin"),
    "davidson": PairedConfig("davidson"),
    # With this many games, most simulated leagues get the centred parameterisation.
    "centred margin": PairedConfig("margin", learn_spread=True, game_count=1_000),
    "centred davidson": PairedConfig("davidson", learn_spread=True, game_count=1_000),
    "home with terms": PairedConfig("home", learn_spread=True, has_terms=True),
    "margin with terms": PairedConfig("margin", learn_spread=True, has_terms=True),
}
MODELS = (*PAIRED_CONFIGS, "runs")


class Case(NamedTuple):
    program: Path
    data: dict
    truth: Values
    compute_log_likelihood: Callable[[Values], float]


def _draw_fixtures(rng: np.random.Generator, game_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each game's home team, away team, and whether its site is neutral."""
    home = np.arange(game_count) % TEAM_COUNT
    return home, (home + rng.integers(1, TEAM_COUNT, game_count)) % TEAM_COUNT, rng.random(game_count) < 0.25


def _draw_cutpoints(rng: np.random.Generator) -> Values:
    """Return four categories' cutpoints. Rejection sampling multiplies the flat prior by that on the home edge."""
    while True:
        cut = logit(np.cumsum(rng.dirichlet(np.ones(4)))[:-1])
        if rng.random() < np.exp(-((cut[1] / HOME_SD) ** 2) / 2):
            break
    loss_shares = rng.dirichlet(np.ones(2)) / 2
    neutral_cut = logit(np.cumsum(np.append(loss_shares, loss_shares[::-1]))[:-1])
    return {"cut": cut, "neutral_cut": neutral_cut, "home_edge": -cut[1:2]}


def _draw_paired_parameters(config: PairedConfig, rng: np.random.Generator) -> Values:
    spread = np.abs(rng.normal(size=1)) if config.learn_spread else np.ones(1)
    ability = rng.normal(0, spread, TEAM_COUNT)
    truth = {"ability": ability - ability.mean()}
    if config.learn_spread:
        truth["spread"] = spread
    truth |= _draw_cutpoints(rng) if config.model == "margin" else {"home_edge": rng.normal(0, HOME_SD, 1)}
    if config.model == "davidson":
        truth["log_tie"] = rng.normal(-1, 2, 1)
    if config.has_terms:
        # Two starters per team, and then one step of drift per team.
        effect_sd = np.abs(rng.normal(0, EFFECT_SCALE, 2))
        effect = rng.normal(0, np.repeat(effect_sd, [2 * TEAM_COUNT, TEAM_COUNT]))
        truth |= {"coefficient": rng.normal(size=1), "effect_sd": effect_sd, "effect": effect}
    return truth


def _simulate_paired_case(config: PairedConfig, rng: np.random.Generator) -> Case:
    model, game_count = config.model, config.game_count
    home, away, neutral = _draw_fixtures(rng, game_count)
    home_starter, away_starter = 2 * np.stack([home, away]) + np.arange(game_count) // TEAM_COUNT % 2
    is_late = np.arange(game_count) >= game_count // 2
    # Its root mean square is 1, so the coefficient's prior sd is too.
    rest_difference = rng.choice([-1, 1], game_count)
    margins = np.array([-2, -1, 1, 2] if model == "margin" else [-1, 0, 1])

    def compute_probabilities(values: Values) -> np.ndarray:
        edge = values["ability"][home] - values["ability"][away]
        if config.has_terms:
            starter, step = np.split(values["effect"], [2 * TEAM_COUNT])
            edge += values["coefficient"] * rest_difference + starter[home_starter] - starter[away_starter]
            edge += is_late * (step[home] - step[away])
        if model == "margin":
            cuts = np.where(neutral[:, None], values["neutral_cut"], values["cut"])
            return np.diff(expit(cuts - edge[:, None]), prepend=0, append=1)
        edge += values["home_edge"] * ~neutral
        log_tie = np.full(game_count, values.get("log_tie", -np.inf))
        return softmax(np.column_stack([-edge / 2, log_tie, edge / 2]), axis=1)

    truth = _draw_paired_parameters(config, rng)
    outcome = rng.multinomial(1, compute_probabilities(truth)).argmax(axis=1)
    if model == "margin" and len(set(np.abs(margins[outcome]))) < 2:
        # The package would drop the empty bin. Selecting on the data alone leaves the ranks uniform.
        return _simulate_paired_case(config, rng)

    columns = {
        "home": home,
        "away": away,
        "neutral": neutral,
        "date": np.where(is_late, "2001-05-01", "2001-04-01"),
        "home_score": 2 + margins[outcome],
        "away_score": 2,
        "home_starter": home_starter,
        "away_starter": away_starter,
        "home_rest": rest_difference,
        "away_rest": 0,
    }
    return Case(
        program=(paired.TERM_PROGRAMS if config.has_terms else paired.PROGRAMS)[model],
        data=_build_paired_data(config, validate_games(pd.DataFrame(columns))),
        truth=truth,
        compute_log_likelihood=lambda values: np.log(compute_probabilities(values)[range(game_count), outcome]).sum(),
    )


def _build_paired_data(config: PairedConfig, games: pd.DataFrame) -> dict:
    outcome, categories = paired_data.classify_outcomes(games, config.model, (1, 2))
    games, teams = games.assign(outcome=outcome), list_teams(games)
    data = paired_data.build_stan_data(games, teams, config.model, categories, aggregate=not config.has_terms)
    if config.has_terms:
        terms = paired_terms.build_terms(games, teams, formulas.build_difference_design("rest", games), ["starter"], 30)
        data |= paired_terms.build_stan_data(terms, games, data, coefficient_sd=1)
    is_centred = config.learn_spread and paired_data.is_spread_well_identified(data)
    priors = {"ability_sd": 1, "home_sd": HOME_SD, "effect_scale": EFFECT_SCALE}
    return data | priors | {"learn_spread": int(config.learn_spread), "centred": int(is_centred)}


def _simulate_runs_case(rng: np.random.Generator) -> Case:
    home, away, neutral = _draw_fixtures(rng, GAME_COUNT)
    batting, fielding = np.append(home, away), np.append(away, home)
    starter = 2 * fielding + np.arange(2 * GAME_COUNT) // TEAM_COUNT % 2
    levels = {"offence": batting, "defence": fielding, "starter": starter, "park": np.tile(home, 2)}
    exposure = rng.choice([7 / 9, 8 / 9, 1, 11 / 9], 2 * GAME_COUNT)
    at_home = np.outer([0.5, -0.5], ~neutral).ravel()
    # A real fit scales its priors by the league's scores. Here they must be fixed before the games are drawn.
    priors = RunModelPriors(level_prior=(1.5, 1), home_prior=(0.05, 0.1), shape_prior=(1.5, 1), spread_prior=(-2, 0.5))
    truth = {
        "level": rng.normal(*priors.level_prior, size=1),
        "home_edge": rng.normal(*priors.home_prior, size=1),
        "log_shape": rng.normal(*priors.shape_prior, size=1),
        "spread": rng.lognormal(*priors.spread_prior, size=4),
    }
    for (name, codes), effect_sd in zip(levels.items(), truth["spread"], strict=True):
        truth[name] = rng.normal(0, effect_sd, codes.max() + 1)

    def compute_nbinom_parameters(values: Values) -> tuple[np.ndarray, np.ndarray]:
        effects = sum(values[name][codes] for name, codes in levels.items())
        log_mean = values["level"] + values["home_edge"] * at_home + effects
        return exposure * np.exp(values["log_shape"]), expit(values["log_shape"] - log_mean)

    runs = rng.negative_binomial(*compute_nbinom_parameters(truth))
    categoricals = {name: pd.Categorical(codes, range(codes.max() + 1)) for name, codes in levels.items()}
    return Case(
        program=RUNS_PROGRAM,
        data=stan_data.build_stan_data(RunModelData(runs, exposure, at_home, categoricals), priors),
        truth=truth,
        compute_log_likelihood=lambda values: stats.nbinom.logpmf(runs, *compute_nbinom_parameters(values)).sum(),
    )


def compute_uniformity_p_values(model: str, repeats: int, program: Path | None = None) -> pd.Series:
    """Return the p-value of uniform ranks for each parameter's first element and for the log likelihood."""
    rng, ranks = np.random.default_rng(7), []
    for seed in range(repeats):
        case = _simulate_runs_case(rng) if model == "runs" else _simulate_paired_case(PAIRED_CONFIGS[model], rng)
        posterior, _ = sampler.run_chains(program or case.program, case.data, DRAW_COUNT, seed, iter_warmup=150, thin=8)
        draws = [{name: np.ravel(values[index]) for name, values in posterior.items()} for index in range(DRAW_COUNT)]
        rank = {name: sum(draw[name][0] < value[0] for draw in draws) for name, value in case.truth.items()}
        true_log_likelihood = case.compute_log_likelihood(case.truth)
        rank["log likelihood"] = sum(case.compute_log_likelihood(draw) < true_log_likelihood for draw in draws)
        ranks.append(rank)
    # With uniform jitter, a uniform rank is exactly uniform on the unit interval.
    return pd.DataFrame(ranks).apply(
        lambda rank: stats.kstest((rank + rng.random(repeats)) / (DRAW_COUNT + 1), "uniform").pvalue
    )
