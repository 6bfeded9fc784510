"""Fit on earlier games, and forecast later ones. docs/backtests.md describes the schemes."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from analysis import progress
from analysis.cache import cached
from analysis.errors import InputError, MatchupsError, validate_choice, validate_integer
from analysis.evaluation import inputs
from analysis.evaluation.baseline_models import (
    ARTICLE_MODELS,
    BRADLEY_TERRY,
    HOME_ONLY,
    PYTHAGOREAN,
    REPAIRED,
    Model,
    add_home_odds,
    build_baseline_models,
    home_only,
)
from analysis.evaluation.folds import DEFAULT_REFIT_DAYS, HELD_OUT, SCHEMES, Fold, build_folds, hide_results
from analysis.evaluation.shrinkage import shrunk
from analysis.games.results import get_home_results
from analysis.games.schema import RESULT_COLUMNS, STAGES, validate_games

__all__ = [
    "ARTICLE_MODELS",
    "BRADLEY_TERRY",
    "HELD_OUT",
    "HOME_ONLY",
    "PYTHAGOREAN",
    "REPAIRED",
    "add_home_odds",
    "build_baseline_models",
    "home_only",
    "outcomes",
    "run_backtest",
    "season_forecasts",
    "shrunk",
    "split",
]

GAME_COLUMNS = ["game_id", "season", "stage", "date", "home", "away", "neutral"]


def run_backtest(
    models: Mapping[str, Model],
    games: pd.DataFrame,
    scheme: str = "postseason",
    refit_days: int | None = None,
    pregame_columns: Sequence[str] = (),
    threads: bool = False,
) -> pd.DataFrame:
    """Return each model's out-of-sample forecasts of `games`. Each season is fitted and forecast on its own.

    A model is fitted on games that ended before the first one that it forecasts, and gets those that it forecasts
    without their scores, winner, innings played or attendance. Ties, forfeits and games of a team with no earlier
    result are not forecast. The fits run on every core, with a progress bar.

    Args:
        models: By name, a function from games to a fit that has `win_probability(games)`.
        games: A game table of one or more seasons.
        scheme: "postseason" fits the regular season and forecasts the postseason. "late_season" forecasts the last
            fifth of the regular season. "walk_forward" refits every `refit_days` from opening day, and forecasts
            the games until the next fit.
        refit_days: The days between fits under "walk_forward". The default is 30.
        pregame_columns: Your own columns that were known before each game. Any other column of your own could hold
            the result, so it is removed from the games to forecast.
        threads: Use threads instead of processes, which suits Stan fits.

    Returns:
        A row for each forecast game, in date order and with its label in `games`: `game_id`, `season`, `stage`,
        `date`, `home`, `away`, `neutral`, `won` (1 if the home team won), and the home team's probability by each
        model.

    Example:
        >>> games = an.load_schedule(2016)
        >>> forecasts = an.run_backtest({"Record": an.fit_record}, games)
        >>> len(forecasts), list(forecasts)[-2:]
        (35, ['won', 'Record'])
    """
    _validate_models(models)
    validate_choice("scheme", scheme, SCHEMES)
    if refit_days is not None:
        validate_integer("refit_days", refit_days, 1)
        if scheme != "walk_forward":
            raise InputError(f"refit_days={refit_days!r} requires scheme='walk_forward', got scheme={scheme!r}.")
    games = validate_games(games)
    pregame_columns = [pregame_columns] if isinstance(pregame_columns, str) else list(pregame_columns)
    inputs.validate_columns("games", games, pregame_columns)
    if result_columns := set(pregame_columns) & {*RESULT_COLUMNS, "completed"}:
        raise InputError(f"pregame_columns cannot include a result, got {sorted(result_columns)}.")

    folds = _list_folds(games, scheme, refit_days or DEFAULT_REFIT_DAYS)
    # Each task holds only what its model may see.
    masked_folds = [Fold(fold.training, hide_results(fold.test, pregame_columns)) for fold in folds]
    tasks = [(name, model, fold) for name, model in models.items() for fold in masked_folds]
    results = progress.in_parallel(lambda task: _forecast_fold(*task), tasks, "Backtesting", threads)

    test_games = pd.concat([fold.test for fold in folds])
    probabilities = dict(zip(models, np.concatenate(results).reshape(len(models), -1), strict=True))
    columns = {**test_games[GAME_COLUMNS], "won": _compute_won(test_games), **probabilities}
    return pd.DataFrame(columns, index=test_games.index)


def _validate_models(models: Mapping[str, Model]) -> None:
    if not isinstance(models, Mapping) or not models:
        raise InputError(f"models must be a dict of names to functions from games to a fit, got {str(models)[:60]}.")
    for name, model in models.items():
        if not isinstance(name, str) or name in (*GAME_COLUMNS, "won"):
            raise InputError(f"A name in models must be a string other than {[*GAME_COLUMNS, 'won']}, got {name!r}.")
        if not callable(model):
            raise InputError(f"models[{name!r}] must be a function from games to a fit, got {type(model).__name__}.")


def _list_folds(games: pd.DataFrame, scheme: str, refit_days: int) -> list[Fold]:
    """Return the folds of every season that have a game to forecast."""
    folds = [
        fold for _, season in games.groupby(games.season.to_numpy()) for fold in build_folds(season, scheme, refit_days)
    ]
    folds = [fold for fold in folds if len(fold.test)]
    if not folds:
        requirement = {
            "postseason": "regular-season and postseason results, as load_schedule gives",
            "late_season": "regular-season results on more than one date",
            "walk_forward": f"dated results that span more than refit_days={refit_days}",
        }
        raise InputError(f"games has nothing to forecast under scheme={scheme!r}, which needs {requirement[scheme]}.")
    return folds


def _forecast_fold(name: str, model: Model, fold: Fold) -> np.ndarray:
    """Return the probabilities for `fold.test`, whose results are hidden, by `model` fitted on `fold.training`."""
    context = f"Model {name!r}, fitted on {len(fold.training):,} games of {fold.training.season.max()}"
    hint = ""
    try:
        # Copies, so that a model that edits its argument cannot affect another.
        fit = model(fold.training.copy())
        if not hasattr(fit, "win_probability"):
            raise InputError(f"it must return a fit with win_probability(games), got {type(fit).__name__}.")
        hint = _describe_hidden_columns(fold.training.columns.difference(fold.test.columns, sort=False))
        probability = fit.win_probability(fold.test.copy())
    except MatchupsError as error:
        raise type(error)(f"{context}: {error}{hint}") from error
    except Exception as error:
        error.add_note(f"{context}.{hint}")
        raise
    label = f"win_probability of {name!r}"
    probability = inputs.align_columns({"the games": fold.test.season, label: probability})[label].to_numpy()
    inputs.validate_probabilities(label, probability)
    return probability


def _describe_hidden_columns(columns: Iterable[str]) -> str:
    names = list(columns)[:10]
    return f" The games to forecast lack {names}, unless pregame_columns lists them." if names else ""


def _compute_won(games: pd.DataFrame) -> np.ndarray:
    return (get_home_results(games) + 1) / 2


@cached
def backtest_baselines(games: pd.DataFrame, scheme: str, cutoff: int | None, home_odds: float) -> pd.DataFrame:
    """Return `run_backtest` of the usual baselines. Unlike a caller's own functions, these can be cached."""
    return run_backtest(build_baseline_models(cutoff, home_odds), games, scheme)


def split(games: pd.DataFrame, stage: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return one season's games to fit and games to forecast, as `run_backtest` divides them, with all results.

    Args:
        games: A game table of one season, in any order. If it has no dates, the rows must be in the order of play.
        stage: What to forecast: the "postseason", or the last fifth of the "regular" season.

    Example:
        >>> past, future = an.backtest.split(an.load_schedule(2016), "postseason")
        >>> len(past), len(future)
        (2428, 35)
    """
    validate_choice("stage", stage, STAGES)
    games = validate_games(games)
    if games.season.nunique() > 1:
        seasons = sorted(games.season.unique().tolist())
        raise InputError(f"games must be of one season, got {seasons}. run_backtest splits each of several seasons.")
    (fold,) = build_folds(games, "postseason" if stage == "postseason" else "late_season")
    return fold.training, fold.test


def outcomes(games: pd.DataFrame) -> pd.DataFrame:
    """Return `game_id`, `season`, `stage`, `neutral` and `won` for each of `games`.

    `won` is 1 for a home win, 0 for a loss, 0.5 for a tie and NaN for a fixture.

    Example:
        >>> an.backtest.outcomes(an.load_games(2016)).won.value_counts().to_dict()
        {1.0: 1287, 0.0: 1140, 0.5: 1}
    """
    games = validate_games(games)
    return games[["game_id", "season", "stage", "neutral"]].assign(won=_compute_won(games))


@cached
def season_forecasts(past: pd.DataFrame, future: pd.DataFrame, cutoff: int | None, home_odds: float) -> pd.DataFrame:
    """Return the home team's probability in each of `future` by each of `build_baseline_models`, fitted on `past`.

    Example:
        >>> past, future = an.backtest.split(an.simulate_league(seasons=1).games, "postseason")
        >>> an.backtest.season_forecasts(past, future, None, 1.17).shape
        (24, 8)
    """
    future = validate_games(future)
    fold = Fold(validate_games(past), hide_results(future))
    models = build_baseline_models(cutoff, home_odds)
    return pd.DataFrame({name: _forecast_fold(name, model, fold) for name, model in models.items()}, index=future.index)
