"""A user's own Stan program for a paired model: the data that it receives, and its predictions."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis.errors import FitError, InputError
from analysis.games.names import format_suggestion
from analysis.models import paired_data, sampler, stan_runner
from analysis.models.design import get_team_indices
from analysis.models.paired_fit import ALL_DRAWS, DrawSelection, PairedFit
from analysis.models.paired_terms import Terms, format_sparse_matrix, subtract_sides

PREDICTION_VARIABLE = "new_win_probability"


@dataclass(frozen=True, repr=False)
class CustomPairedFit(PairedFit):
    """The fit of a user's own program. It predicts only by what that program generates.

    Attributes:
        source: The program's content when it was fitted.
        stan_data: The data that it was fitted to.
        custom_data: The `data` argument of `fit_paired`.
    """

    source: bytes
    stan_data: dict[str, Any]
    custom_data: dict[str, Any]

    # Each batch starts Stan.
    _BATCH_CELLS: ClassVar[int] = 5_000_000

    def predict_outcomes(
        self, games: pd.DataFrame, draws: DrawSelection = ALL_DRAWS, hypothetical: bool = False
    ) -> np.ndarray:
        has_matrices = all(map(self._has_matrix, games.neutral.unique()))
        if uses_variable(self.source, PREDICTION_VARIABLE) and not (hypothetical and has_matrices):
            win = self._generate_win_probabilities(games, draws, hypothetical)
        else:
            win = self._look_up_win_probabilities(games, draws)
        return np.stack([1 - win, win], axis=-1)

    def _has_matrix(self, neutral: bool) -> bool:
        name = _get_matrix_name(neutral)
        return name in self.draws and self.draws[name].shape[1:] == (len(self.teams), len(self.teams))

    def _look_up_win_probabilities(self, games: pd.DataFrame, draws: DrawSelection) -> np.ndarray:
        home, away = get_team_indices(self.teams, games)
        win = np.empty((len(self.draws["ability"][draws]), len(games)))
        for neutral in games.neutral.unique():
            name, mask = _get_matrix_name(neutral), games.neutral.to_numpy() == neutral
            if not self._has_matrix(neutral):
                raise InputError(
                    f"{self.program.name} is a custom program, so the package's formula cannot give its win "
                    f"probabilities. Have it generate `vector[new_n_games] {PREDICTION_VARIABLE}`, or "
                    f"`matrix[teams, teams] {name}`: the row team's probability against the column team."
                )
            win[:, mask] = self.draws[name][draws][:, home[mask], away[mask]]
        return win

    def _generate_win_probabilities(self, games: pd.DataFrame, draws: DrawSelection, hypothetical: bool) -> np.ndarray:
        """Run the program's generated quantities block with `games` as its `new_` data."""
        posterior = {
            name: values[draws] for name, values in self.draws.items() if name not in sampler.GENERATED_QUANTITIES
        }
        expected_shape = (len(posterior["ability"]), len(games))
        if games.empty:
            return np.empty(expected_shape)

        new_data = _build_game_data(games, self.games, self.teams, self.model)
        new_data |= _build_term_data(games, self.terms, hypothetical)
        for name, value in self.custom_data.items():
            if not uses_variable(self.source, f"new_{name}"):
                continue
            if not _is_game_expression(value):
                raise InputError(
                    f"{self.program.name} needs new_{name}, which cannot be computed for new games from "
                    f"data[{name!r}]. Give it as a column's name, or as a function of the game table."
                )
            new_data[name] = _evaluate_game_expression(name, value, games)

        with tempfile.TemporaryDirectory() as temporary_directory:
            # The user's file may have been edited since the fit.
            program = Path(temporary_directory, self.program.name)
            program.write_bytes(self.source)
            data = self.stan_data | {f"new_{name}": value for name, value in new_data.items()}
            win = stan_runner.generate_quantities(program, data, posterior, sampler.SEED).get(PREDICTION_VARIABLE)
        if win is None or win.shape != expected_shape or not ((win >= 0) & (win <= 1)).all():
            raise FitError(
                f"{self.program.name} must generate `vector[new_n_games] {PREDICTION_VARIABLE}`, from 0 to 1. "
                "Check that it handles every new game, such as one after the last fitted day."
            )
        return win

    def _get_vector_draws(self, name: str) -> np.ndarray:
        size = self.stan_data[{"coefficient": "n_covariates", "effect": "n_levels", "effect_sd": "n_groups"}[name]]
        if not size:
            return np.empty((self.draw_count, 0))
        if name not in self.draws or self.draws[name].shape[1:] != (size,):
            raise InputError(f"{self.program.name} must have `vector[{size}] {name}` for this table.")
        return self.draws[name]

    def _deduplicate(self, games: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
        return games, np.arange(len(games))

    def _label_draws(self) -> tuple[sampler.Draws, dict[str, Any], dict[str, list[str]]]:
        """Stan does not name dimensions, so one whose length is the number of teams is labelled `team`."""
        team_count = len(self.teams)
        dims = {
            name: ["team" if size == team_count else f"{name}_{axis}" for axis, size in enumerate(values.shape[1:])]
            for name, values in self.draws.items()
            if values.shape[1:].count(team_count) == 1
        }
        return self.draws, {}, dims

    def _compute_log_likelihood(self, games: pd.DataFrame, outcome: str) -> np.ndarray | None:
        if outcome == "winner" and self.model not in ("plain", "home"):
            raise InputError(f"outcome must be 'fitted' for a custom {self.model} program, got 'winner'.")
        log_likelihood = self.draws.get("log_lik")
        if log_likelihood is not None and log_likelihood.shape[1:] != (len(games),):
            raise InputError(f"{self.program.name} must generate `vector[n_games] log_lik`, with a value per game.")
        return log_likelihood


def uses_variable(source: bytes, name: str) -> bool:
    """Return whether the Stan `source` has the identifier `name` outside its comments."""
    code = re.sub(r"//[^\n]*|/\*.*?\*/", "", source.decode(errors="replace"), flags=re.DOTALL)
    return name in re.findall(r"\w+", code)


def build_stan_data(
    games: pd.DataFrame, model: str, categories: np.ndarray, terms: Terms, custom_data: Mapping[str, Any]
) -> dict[str, Any]:
    """Return the data that only a custom program receives: a row per game, no new games, and `custom_data`."""
    outcome = games.outcome.to_numpy()
    data = _build_game_data(games, games, terms.teams, model)
    data |= {"game_outcome": np.searchsorted(categories, outcome) + 1, "game_home_won": (outcome > 0).astype(int)}

    no_games = {"n_games": 0, "n_entries": 0, "entry_start": [1]}
    array_names = ["game_home", "game_away", "game_at_home", "game_day", "covariates", "entry_weight", "entry_level"]
    data |= {f"new_{name}": no_games.get(name, []) for name in [*no_games, *array_names, *custom_data]}
    return data | align_custom_data(custom_data, games, terms.teams)


def align_custom_data(custom_data: Mapping[str, Any], games: pd.DataFrame, teams: pd.Index) -> dict[str, Any]:
    """Return `custom_data` with column names and functions evaluated on `games`, and each Series aligned."""
    aligned = dict(custom_data)
    for name, value in custom_data.items():
        if _is_game_expression(value):
            aligned[name] = _evaluate_game_expression(name, value, games)
        elif isinstance(value, pd.Series):
            aligned[name] = _align_series(name, value, [teams, games.index])
    return aligned


def _get_matrix_name(neutral: bool) -> str:
    return "neutral_chance" if neutral else "home_chance"


def _is_game_expression(value: Any) -> bool:
    return isinstance(value, str) or callable(value)


def _evaluate_game_expression(name: str, expression: Any, games: pd.DataFrame) -> np.ndarray:
    """Return the column of `games` that `expression` names, or its result for `games` if it is a function."""
    if isinstance(expression, str) and expression not in games:
        suggestion = format_suggestion(expression, map(str, games))
        raise InputError(f"data[{name!r}] must name a column of games, got {expression!r}.{suggestion}")
    games = games.reset_index(drop=True)
    result = games[expression] if isinstance(expression, str) else expression(games)
    values = _align_series(name, result, [games.index]) if isinstance(result, pd.Series) else np.asarray(result)
    if values.shape[:1] != (len(games),) or values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise InputError(f"data[{name!r}] must give a finite number for each of {len(games):,} games, got {values}.")
    return values.astype(int) if values.dtype == bool else values


def _align_series(name: str, series: pd.Series, indexes: list[pd.Index]) -> np.ndarray:
    """Return `series` in the order of the first of `indexes` that it covers."""
    for index in indexes:
        if series.index.is_unique and index.isin(series.index).all():
            return np.array(series[index].tolist())
    raise InputError(f"data[{name!r}] is a Series, so its index must name each team, or each game's row, once.")


def _build_game_data(games: pd.DataFrame, fitted_games: pd.DataFrame, teams: pd.Index, model: str) -> dict[str, Any]:
    """Return a row per game. Day 1 is the first of `fitted_games`, and a game without a date is on their last."""
    rows = paired_data.encode_games(games, teams, model)
    data: dict[str, Any] = {f"game_{name}": column.to_numpy() for name, column in rows.items()}
    if fitted_games.date.notna().all():
        dates = games.date.fillna(fitted_games.date.max())
        data["game_day"] = (dates - fitted_games.date.min()).dt.days.to_numpy() + 1
    return data | {"n_games": len(games)}


def _build_term_data(games: pd.DataFrame, terms: Terms, hypothetical: bool) -> dict[str, Any]:
    """Return the covariates and effects of new `games`. An unseen level has no entry, which is its prior mean."""
    levels = subtract_sides(terms.stack_fitted_levels(terms.encode_sides(games), len(games)))
    covariates = terms.encode_covariates(games, hypothetical)
    return {"covariates": covariates, **format_sparse_matrix(levels, "n_entries", "entry")}
