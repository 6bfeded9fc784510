"""Bayesian paired comparisons: Roberts's (2025) three models, and Davidson's (1970) for ties."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.cache import cached
from analysis.errors import InputError, validate_choice, validate_integer, validate_positive, validate_seed
from analysis.games.sides import list_teams
from analysis.models import formulas, paired_custom, paired_data, paired_terms, sampler
from analysis.models.design import label_groups, select_training_games
from analysis.models.paired_fit import PairedFit, build_ability_table, build_rank_table
lazy from analysis.models.paired_laplace import approximate_posterior

_STAN_DIRECTORY = Path(__file__).parent / "stan"
PROGRAMS = {
    "plain": _STAN_DIRECTORY / "wins.stan",
    "home": _STAN_DIRECTORY / "wins.stan",
    "margin": _STAN_DIRECTORY / "margin.stan",
    "davidson": _STAN_DIRECTORY / "davidson.stan",
}
# The same likelihoods with covariates and effects.
TERM_PROGRAMS = {
    "plain": _STAN_DIRECTORY / "wins_terms.stan",
    "home": _STAN_DIRECTORY / "wins_terms.stan",
    "margin": _STAN_DIRECTORY / "margin_terms.stan",
}
METHODS = ("sample", "laplace", "auto")
# With more rows than this in the likelihood, sampling takes minutes, and `method="auto"` approximates instead.
MAX_AUTO_SAMPLED_ROWS = 20_000
_LARGE_TEAM_COUNT = 60
_SMALL_GAME_COUNT = 1_000
_LARGE_GAME_COUNT = 5_000
# The parameterisation's own variables, which are not part of the model.
_UNREPORTED = ("z", "prior_sd", "posterior_sd", *sampler.SIGN_AMBIGUOUS_PARAMETERS)
# The largest of hundreds of R-hats exceeds the limit by chance unless the draws are nearly independent.
EFFECT_SAMPLER_OPTIONS = {"iter_warmup": 200, "adapt_init_phase": 30, "adapt_delta": 0.8, "thin": 3}
# With one value per side, wins_terms.stan's parameters are already standardised, and an estimated metric only adds
# noise, which doubles the leapfrog steps.
SINGLE_EFFECT_SAMPLER_OPTIONS = {"iter_warmup": 100, "metric": "unit_e", "adapt_delta": 0.75, "thin": 2}


def fit_paired(
    games: pd.DataFrame,
    model: str = "plain",
    ability_sd: float = 1.0,
    home_sd: float = 1.0,
    learn_spread: bool = False,
    margin_bins: Sequence[int] = paired_data.ARTICLE_BINS,
    draws: int = sampler.DRAWS,
    seed: int = sampler.SEED,
    program: str | Path | None = None,
    data: Mapping[str, Any] | None = None,
    covariates: str | None = None,
    effects: str | Sequence[str] | None = None,
    drift_days: int | None = None,
    method: str = "sample",
    coefficient_sd: float = 1.0,
    effect_scale: float = 0.5,
) -> PairedFit:
    """Return a Bayesian paired-comparison model of `games`. Posteriors are cached, and forfeits are left out.

    Args:
        games: A game table. Only the margin model needs scores; for the others a `winner` is enough.
        model: "plain" uses only who won, and "home" adds a home edge; both leave out ties. "margin" is an ordered
            logit on the size of the win. "davidson" is the home model with ties.
        ability_sd: The sd of the normal prior on abilities, in log odds.
        home_sd: The sd of the normal prior on the home edge. In the margin model that is minus the cutpoint between
            losing and winning, and the prior multiplies a flat one on the outcome probabilities.
        learn_spread: Learn the sd of abilities, with a half-normal prior of scale `ability_sd`.
        margin_bins: The smallest margin of each size of win.
        draws: The number of draws kept from four chains.
        seed: The seed of the draws.
        program: The path of your own Stan program, such as an edited copy of `fit.program`. It must have an `ability`
            for each team. docs/models.md lists the data that it receives.
        data: More data for `program`, by name. A Series is aligned by its index with the teams or the games. A column's
            name, or a function of the game table, gives a value per game, and is evaluated again for new games.
        covariates: Terms of a patsy formula on `stack_sides(games)`, which may use your variables. Each enters as the
            home side's value less the away side's. Not for the Davidson model, and nor are the next two.
        effects: Columns of `stack_sides(games)` whose values get pooled effects, with a learned sd per column.
            "lineup" is the sum of the players that it lists. A column that both sides share, such as "park", or one
            with the prefix "at_home:", changes the home edge.
        drift_days: Let each ability take a step of a random walk, with a learned sd, after this many days.
        method: "sample" runs Stan. "laplace" draws from a normal approximation, which is much faster and needs no
            compiler. "auto" samples unless the likelihood has over 20,000 distinct rows.
        coefficient_sd: The sd of the normal prior on each coefficient, with the covariate scaled to an RMS of 1.
        effect_scale: The scale of the half-normal prior on the sd of each effect and of the drift.

    Returns:
        A PairedFit, with `ranks`, `abilities`, `coefficients`, `effects`, `diagnostics`, `draws`, `program`,
        `win_probability(games)`, `home_advantage()` and `to_arviz()`.

    Example:
        >>> games = an.load_games(2016)
        >>> an.fit_paired(games, "home").ranks.team[0]
        'CHC'
        >>> fit = an.fit_paired(games, "home", effects=["starter"], method="laplace")
        >>> list(fit.effects["starter"])
        ['name', 'team', 'games', 'mean', 'sd', 'low', 'high']
    """
    validate_choice("model", model, PROGRAMS)
    validate_choice("method", method, METHODS)
    learn_spread = bool(learn_spread) if isinstance(learn_spread, np.bool) else learn_spread
    validate_choice("learn_spread", learn_spread, (False, True))
    scales = {"ability_sd": ability_sd, "home_sd": home_sd, "effect_scale": effect_scale}
    for name, value in (scales | {"coefficient_sd": coefficient_sd}).items():
        validate_positive(name, value)
    paired_data.validate_margin_bins(margin_bins)
    sampler.validate_draws(draws)
    validate_seed(seed)
    effect_names = _list_effect_names(effects, drift_days)
    has_terms = covariates is not None or bool(effect_names) or drift_days is not None
    program_path, is_custom = _select_program(program, model, has_terms)
    _validate_custom_arguments(is_custom, data, method)

    games = select_training_games(games, needs_scores=model == "margin")
    teams = list_teams(games)
    groups = label_groups(teams, games)
    outcome, categories = paired_data.classify_outcomes(games, model, margin_bins)
    games = games.assign(outcome=outcome)[np.isin(outcome, categories)]
    if has_terms and games.empty:
        raise InputError(f"games has only ties, which the {model} model leaves out.")

    # Formulas and functions are evaluated here, so the cached calls below receive only arrays.
    design = None
    if covariates is not None:
        design = formulas.build_difference_design(covariates, games, formulas.capture_environment())
    terms = paired_terms.build_terms(games, teams, design, effect_names, drift_days)
    stan_data = paired_data.build_stan_data(games, teams, model, categories, aggregate=not has_terms)
    stan_data |= paired_terms.build_stan_data(terms, games, stan_data, coefficient_sd)
    stan_data |= {name: float(value) for name, value in scales.items()}
    is_centred = bool(learn_spread) and paired_data.is_spread_well_identified(stan_data)
    stan_data |= {"learn_spread": int(learn_spread), "centred": int(is_centred)}
    _validate_design(design, stan_data["at_home"])

    if is_custom:
        _validate_terms_are_used(program_path, terms)
        stan_data |= paired_custom.build_stan_data(games, model, categories, terms, data or {})
    elif program is None and is_centred and model in ("plain", "home") and len(games) > _LARGE_GAME_COUNT:
        # wins.stan is not centred, so with this many games its spread would mix slowly.
        program_path = TERM_PROGRAMS[model]

    is_large = not is_custom and stan_data["pairings"] > MAX_AUTO_SAMPLED_ROWS
    if method == "laplace" or (method == "auto" and is_large):
        posterior, diagnostics = approximate_posterior(stan_data, model, int(draws), int(seed)), None
    else:
        options = _select_sampler_options(model, stan_data, groups, is_custom)
        unreported = () if is_custom else _UNREPORTED
        posterior, diagnostics = _sample(program_path, stan_data, int(draws), int(seed), options, unreported)

    if "ability" not in posterior or posterior["ability"].shape[1:] != teams.shape:
        raise InputError(f"{program_path.name} must have `vector[teams] ability`, by which the teams are ranked.")
    if not is_custom:
        posterior = _derive_reported_draws(posterior, model, terms)
    fields: dict[str, Any] = {
        "model": model,
        "program": program_path,
        "ranks": build_rank_table(teams, posterior["ability"], groups),
        "abilities": build_ability_table(teams, posterior["ability"]),
        "diagnostics": diagnostics,
        "teams": teams,
        "draws": posterior,
        "games": games,
        "terms": terms,
    }
    if not is_custom:
        return PairedFit(**fields, categories=categories)
    return paired_custom.CustomPairedFit(
        **fields,
        categories=np.array([-1, 1]),
        source=program_path.read_bytes(),
        stan_data=stan_data,
        custom_data=dict(data or {}),
    )


def _list_effect_names(effects: str | Sequence[str] | None, drift_days: int | None) -> list[str]:
    names = [effects] if isinstance(effects, str) else [] if effects is None else effects
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(f"effects must be a list of column names, such as ['starter'], got {effects!r}.")
    if drift_days is not None:
        validate_integer("drift_days", drift_days, 1)
    if len(set(names)) < len(names) or (drift_days is not None and "drift" in names):
        raise InputError(f"effects must name each effect once, and drift_days adds 'drift', got {effects!r}.")
    return list(names)


def _select_program(program: str | Path | None, model: str, has_terms: bool) -> tuple[Path, bool]:
    """Return the path of the Stan program, and whether it differs from the package's programs for these arguments."""
    builtin_paths = [TERM_PROGRAMS[model]] if model in TERM_PROGRAMS else []
    if not has_terms:
        builtin_paths.insert(0, PROGRAMS[model])
    if program is None:
        if not builtin_paths:
            raise InputError(
                f"covariates, effects and drift_days need model 'plain', 'home' or 'margin', got {model!r}. "
                "The margin model allows ties."
            )
        return builtin_paths[0], False
    if not isinstance(program, str | Path) or not Path(program).expanduser().is_file():
        raise InputError(f"program must be the path of a Stan program, got {program!r}.")
    path = Path(program).expanduser().absolute()
    return path, path.read_bytes() not in map(Path.read_bytes, builtin_paths)


def _validate_custom_arguments(is_custom: bool, data: Mapping[str, Any] | None, method: str) -> None:
    if data is not None and not isinstance(data, Mapping):
        raise InputError(f"data must be a dict from names to values, got a {type(data).__name__}.")
    if data and not is_custom:
        raise InputError(f"data is for a program of your own, got {list(data)} without one. Give its path as program.")
    if is_custom and method == "laplace":
        raise InputError("method must be 'sample' for a program of your own, got 'laplace'.")


def _validate_design(design: formulas.DifferenceDesign | None, at_home: np.ndarray) -> None:
    for name, column in design.matrix.items() if design else ():
        if np.array_equal(column, at_home):
            raise InputError(f"The covariate {name!r} is the home edge, which the model already has. Remove it.")


def _validate_terms_are_used(program: Path, terms: paired_terms.Terms) -> None:
    requirements = [("covariates", "covariates", terms.design), ("effects or drift_days", "entry_level", terms.effects)]
    for argument, variable, value in requirements:
        if value and not paired_custom.uses_variable(program.read_bytes(), variable):
            raise InputError(
                f"{program.name} does not declare `{variable}`, so it would ignore {argument}. "
                "Start from a copy of fit.program of a fit that has them."
            )


def _select_sampler_options(
    model: str, stan_data: dict[str, Any], groups: np.ndarray, is_custom: bool
) -> dict[str, Any]:
    game_count, has_many_teams = stan_data["games"].sum(), stan_data["teams"] > _LARGE_TEAM_COUNT
    if is_custom:
        # generate_quantities checks constraints, such as a sum of zero, to 1e-8.
        return sampler.HIERARCHICAL_SAMPLER_OPTIONS | {"sig_figs": 17}
    if (stan_data["learn_spread"] or stan_data["n_groups"]) and game_count < _SMALL_GAME_COUNT:
        # An sd learned from few games makes a funnel.
        return sampler.HIERARCHICAL_SAMPLER_OPTIONS
    if stan_data["n_groups"]:
        is_single_effect = stan_data["n_groups"] == 1 and stan_data["n_entries"] <= 2 * game_count
        is_standardised = model != "margin" and not stan_data["learn_spread"]
        return SINGLE_EFFECT_SAMPLER_OPTIONS if is_single_effect and is_standardised else EFFECT_SAMPLER_OPTIONS
    is_large = has_many_teams or game_count > _LARGE_GAME_COUNT
    options = sampler.LARGE_MODEL_SAMPLER_OPTIONS if is_large else sampler.DEFAULT_SAMPLER_OPTIONS
    # The largest of many R-hats can exceed the limit by chance, and unconnected groups mix slowly.
    return options | {"thin": 2} if has_many_teams or groups.max() > 1 else options


@cached
def _sample(
    program: Path, stan_data: dict[str, Any], draws: int, seed: int, options: dict[str, Any], unreported: Sequence[str]
) -> tuple[sampler.Draws, sampler.Diagnostics]:
    return sampler.sample(program, stan_data, draws, seed, options, unreported)


def _derive_reported_draws(posterior: sampler.Draws, model: str, terms: paired_terms.Terms) -> sampler.Draws:
    """Return `posterior` with each team's average effects added to `ability`. Stan's own becomes `team_effect`."""
    draws = dict(posterior)
    if model == "plain":
        # No game is informative about it.
        del draws["home_edge"]
    if "effect" in draws:
        effect_draws = zip(terms.effects, terms.split_effects(draws["effect"]), strict=True)
        ability = draws["ability"] + sum(values @ effect.rank_weights.T for effect, values in effect_draws)
        draws |= {"team_effect": draws["ability"], "ability": ability - ability.mean(axis=1, keepdims=True)}
    return draws
