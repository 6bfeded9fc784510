"""The covariates and pooled effects of a paired model, as design matrices with a row per game."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
lazy from scipy import sparse

from analysis.errors import InputError
from analysis.games.names import format_suggestion
from analysis.games.side_table import build_side_table
from analysis.games.sides import SIDES, get_opposite, get_starter_names, swap_sides
from analysis.models import paired_data
from analysis.models.design import NEWCOMER, find_modal_team, get_starter_indices, get_team_indices
from analysis.models.estimates import tabulate_draws
from analysis.models.formulas import RESULT_COLUMNS, DifferenceDesign

# A fit keeps every draw of every level, and the Laplace approximation inverts a dense matrix of this size.
MAX_LEVELS = 7_000
HOME_PREFIX = "at_home:"


class Encoding(NamedTuple):
    """A sparse matrix with a column for each fitted level of an effect, and then one for each unseen level."""

    matrix: sparse.csr_array
    unseen_levels: list[Any]


@dataclass(frozen=True)
class ColumnEffect:
    """A pooled effect for each value of a column of the side table."""

    name: str
    column: str
    home_only: bool  # it changes the home advantage, and not the side's strength
    levels: pd.DataFrame  # indexed by level: team, games, and for starters name
    team_means: sparse.csr_array  # teams by levels: the mean over each team's games that have a value

    @property
    def level_count(self) -> int:
        return len(self.levels)

    @property
    def rank_weights(self) -> sparse.csr_array:
        """Teams by levels: the weight of each level in the strength by which a team is ranked."""
        return self.team_means * float(not self.home_only)

    def encode(self, games: pd.DataFrame, sides: pd.DataFrame, teams: pd.Index) -> Encoding:
        """Return a row per side. A side without a value gets its team's mean."""
        values = _list_values(sides, self.column)
        if self.column == "starter":
            values = self._resolve_starters(values, games, sides)
        unseen_levels = values[~values.isin(self.levels.index)].unique().tolist()
        matrix = _count_levels(values, pd.Index([*self.levels.index, *unseen_levels], dtype=object), len(sides))

        is_missing = ~sides.index.isin(values.index)
        imputed = sparse.diags_array(is_missing.astype(float)) @ _indicate_teams(sides, teams) @ self.team_means
        imputed = imputed.tocsr()
        imputed.resize(matrix.shape)
        weights = sides.at_home.to_numpy(float) if self.home_only else np.ones(len(sides))
        return Encoding((sparse.diags_array(weights) @ (matrix + imputed)).tocsr(), unseen_levels)

    def _resolve_starters(self, values: pd.Series, games: pd.DataFrame, sides: pd.DataFrame) -> pd.Series:
        """Return `values` with names replaced by ids. An id, which has a digit, need not have been fitted."""
        id_columns = [f"{side}_starter" for side in SIDES]
        names_only = games.assign(**{name: games[name].mask(games[name].str.contains(r"\d")) for name in id_columns})
        pitchers = pd.DataFrame({"id": self.levels.index, "pitcher": self.levels["name"].to_numpy()})
        indices = get_starter_indices(pitchers, names_only)[values.index]
        # Two teams' newcomers are different pitchers.
        values = values.mask(values == NEWCOMER, NEWCOMER + " " + sides.team.astype(object))
        return values.where(indices < 0, self.levels.index[indices])

    def tabulate(self, draws: np.ndarray) -> pd.DataFrame:
        """Return a row per level, largest effect first."""
        return self.levels.join(tabulate_draws(draws, self.levels.index)).sort_values("mean", ascending=False)

    def list_labels(self) -> list[Any]:
        return self.levels.index.tolist()


@dataclass(frozen=True)
class DriftEffect:
    """A random walk in each team's ability. A level is a team's standardised step into a period that has games."""

    teams: pd.Index
    start_date: pd.Timestamp
    period_days: int
    periods: np.ndarray  # the numbers of the periods that have games, from 0
    name: str = "drift"

    @property
    def level_count(self) -> int:
        return len(self.teams) * (len(self.periods) - 1)

    @property
    def step_weights(self) -> np.ndarray:
        """The sd of a walk grows with the square root of the number of periods, including those without games."""
        return np.sqrt(np.diff(self.periods))

    @property
    def rank_weights(self) -> sparse.csr_array:
        return sparse.kron(sparse.eye_array(len(self.teams)), sparse.csr_array([self.step_weights]), format="csr")

    def encode(self, games: pd.DataFrame, sides: pd.DataFrame, teams: pd.Index) -> Encoding:
        """Return a row per side. A game without a date is in the last period, and a later one takes an unseen step."""
        last_period = self.periods[-1]
        period = ((sides.date - self.start_date).dt.days // self.period_days).fillna(last_period).to_numpy()
        rows, steps = np.nonzero(period[:, None] >= self.periods[1:])
        columns = teams.get_indexer(sides.team)[rows] * (len(self.periods) - 1) + steps
        past = sparse.csr_array((self.step_weights[steps], (rows, columns)), shape=(len(sides), self.level_count))
        future = sparse.diags_array(np.sqrt(np.maximum(period - last_period, 0))) @ _indicate_teams(sides, teams)
        return Encoding(sparse.hstack([past, future], format="csr"), teams.tolist())

    def _list_dates(self) -> pd.DatetimeIndex:
        return self.start_date + pd.to_timedelta(self.periods * self.period_days, "D")

    def tabulate(self, draws: np.ndarray) -> pd.DataFrame:
        """Return each team's change in ability since the first period, relative to the mean team's."""
        steps = draws.reshape(len(draws), len(self.teams), len(self.periods) - 1) * self.step_weights
        paths = np.cumulative_sum(steps, axis=2, include_initial=True)
        paths -= paths.mean(axis=1, keepdims=True)
        index = pd.MultiIndex.from_product([self.teams, self._list_dates()], names=["team", "date"])
        return tabulate_draws(paths.reshape(len(draws), -1), index)

    def list_labels(self) -> list[Any]:
        return [f"{team} {date:%Y-%m-%d}" for team in self.teams for date in self._list_dates()[1:]]


@dataclass(frozen=True)
class Terms:
    """What a paired model adds to the difference in ability. The Stan vector `effect` holds `effects` in order."""

    teams: pd.Index
    design: DifferenceDesign | None
    # The mean covariates of a home side against an identical opponent. They are 0 unless they involve `at_home`.
    home_covariates: np.ndarray
    effects: tuple[ColumnEffect | DriftEffect, ...]

    @property
    def is_empty(self) -> bool:
        return self.design is None and not self.effects

    @property
    def covariate_names(self) -> pd.Index:
        return pd.Index(self.design.matrix.columns if self.design else [], name="term")

    def split_effects(self, values: np.ndarray) -> list[np.ndarray]:
        """Return the columns of `values` that belong to each of `effects`."""
        return np.split(values, np.cumsum([effect.level_count for effect in self.effects], dtype=int), axis=-1)[:-1]

    def encode_covariates(self, games: pd.DataFrame, hypothetical: bool = False) -> np.ndarray:
        """Return the covariates of `games`. In `hypothetical` games the two sides have equal values."""
        if self.design is None or hypothetical:
            return np.outer(~games.neutral, self.home_covariates)
        return self.design.transform(games).to_numpy()

    def encode_sides(self, games: pd.DataFrame) -> list[Encoding]:
        """Return each of `effects` with a row per side."""
        if not self.effects:
            return []
        sides = _build_sides(games, self.teams)
        return [effect.encode(games, sides, self.teams) for effect in self.effects]

    def stack_fitted_levels(self, encodings: list[Encoding], game_count: int) -> sparse.csr_array:
        """Return `encodings` as one matrix with a row per side, without their unseen levels."""
        blocks = [
            encoding.matrix[:, : effect.level_count] for effect, encoding in zip(self.effects, encodings, strict=True)
        ]
        return sparse.hstack([sparse.csr_array((2 * game_count, 0)), *blocks], format="csr")


def build_terms(
    games: pd.DataFrame,
    teams: pd.Index,
    design: DifferenceDesign | None,
    effect_names: Sequence[str],
    drift_days: int | None,
) -> Terms:
    """Return the terms of a model of the training `games`, on which `design` was built."""
    effects: list[ColumnEffect | DriftEffect] = [_build_column_effect(name, games, teams) for name in effect_names]
    if drift_days is not None:
        if games.date.isna().any():
            raise InputError(f"drift_days needs every game's date, and {games.date.isna().sum():,} are missing.")
        periods = np.unique((games.date - games.date.min()).dt.days // drift_days)
        effects.append(DriftEffect(teams, games.date.min(), drift_days, periods))
    level_counts = {effect.name: effect.level_count for effect in effects}
    if sum(level_counts.values()) > MAX_LEVELS:
        raise InputError(
            f"effects and drift_days may have {MAX_LEVELS:,} levels in all, got {level_counts}. "
            "Fit fewer games, or use longer periods."
        )

    home_covariates = np.zeros(len(design.matrix.columns) if design else 0)
    if design and not games.neutral.all():
        swapped = design.transform(swap_sides(games, pd.Series(True, games.index)))
        home_covariates = (design.matrix.to_numpy() + swapped.to_numpy())[~games.neutral].mean(axis=0) / 2
    return Terms(teams, design, home_covariates, tuple(effects))


def subtract_sides(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return the home sides' rows of `matrix` less the away sides'."""
    game_count = matrix.shape[0] // 2
    return matrix[:game_count] - matrix[game_count:]


def build_stan_data(
    terms: Terms, games: pd.DataFrame, pairing_data: dict[str, Any], coefficient_sd: float
) -> dict[str, Any]:
    """Return what wins_terms.stan and margin_terms.stan need beyond `pairing_data`."""
    row_count, team_count = pairing_data["pairings"], pairing_data["teams"]
    covariates = terms.design.matrix.to_numpy() if terms.design else np.zeros((row_count, 0))
    side_levels = terms.stack_fitted_levels(terms.encode_sides(games), row_count)
    side_teams = sparse.eye_array(team_count, format="csr")[np.append(pairing_data["home"], pairing_data["away"]) - 1]
    wins, losses = paired_data.count_results(pairing_data)
    return {
        "n_covariates": covariates.shape[1],
        "covariates": covariates,
        # The prior does not depend on a covariate's unit.
        "coefficient_sd": coefficient_sd / np.sqrt(np.square(covariates).mean(axis=0)),
        "n_groups": len(terms.effects),
        "n_levels": side_levels.shape[1],
        "level_group": np.repeat(np.arange(len(terms.effects)) + 1, [effect.level_count for effect in terms.effects]),
        **format_sparse_matrix(subtract_sides(side_levels), "n_entries", "entry"),
        **format_sparse_matrix(_average_by_team(side_levels, side_teams), "n_means", "mean"),
        "estimate": np.log((wins + 1) / (losses + 1)),
        "information": float(np.mean(wins * losses / np.maximum(wins + losses, 1))),
    }


def format_sparse_matrix(matrix: sparse.csr_array, size_name: str, prefix: str) -> dict[str, Any]:
    """Return `matrix` as the arguments of Stan's csr_matrix_times_vector."""
    return {
        size_name: matrix.nnz,
        f"{prefix}_weight": matrix.data,
        f"{prefix}_level": matrix.indices + 1,
        f"{prefix}_start": matrix.indptr + 1,
    }


def _build_sides(games: pd.DataFrame, teams: pd.Index) -> pd.DataFrame:
    """Return the side table, with each team under its code in `teams`."""
    return build_side_table(games).assign(team=teams[get_team_indices(teams, games).ravel()])


def _list_values(sides: pd.DataFrame, column: str) -> pd.Series:
    """Return the values of `column` that are not missing, indexed by side. A lineup has one for each player."""
    if column not in sides:
        return pd.Series([], index=pd.Index([], dtype=int), dtype=object)
    values = sides[column].astype(object).dropna()
    if column == "lineup":
        values = values.map(lambda lineup: lineup.split() if isinstance(lineup, str) else lineup)
    return values.astype(object).explode().dropna()


def _count_levels(values: pd.Series, levels: pd.Index, side_count: int) -> sparse.csr_array:
    coordinates = (values.index.to_numpy(), levels.get_indexer(values))
    return sparse.csr_array((np.ones(len(values)), coordinates), shape=(side_count, len(levels)))


def _indicate_teams(sides: pd.DataFrame, teams: pd.Index) -> sparse.csr_array:
    return _count_levels(sides.team, teams, len(sides))


def _average_by_team(side_levels: sparse.csr_array, side_teams: sparse.csr_array) -> sparse.csr_array:
    """Return the mean row of `side_levels` for each team, over the sides that `side_teams` marks."""
    side_counts = np.maximum(side_teams.sum(axis=0), 1)
    return (sparse.diags_array(1 / side_counts) @ side_teams.T @ side_levels).tocsr()


def _build_column_effect(name: str, games: pd.DataFrame, teams: pd.Index) -> ColumnEffect:
    sides = _build_sides(games, teams)
    column = name.removeprefix(HOME_PREFIX)
    if column not in sides:
        raise InputError(
            f"effects names {name!r}, but games has neither {column!r} nor both 'home_{column}' and 'away_{column}'."
            f"{format_suggestion(column, map(str, sides))}"
        )
    if column in RESULT_COLUMNS:
        raise InputError(f"effects names {name!r}, which is the result that the model predicts.")
    if name in ("team", "opponent"):
        raise InputError(f"effects names {name!r}, but each team has an ability. Pool those with learn_spread=True.")
    if _list_values(sides, column).empty:
        raise InputError(f"effects names {name!r}, which is missing in every game.")

    # A value that both sides share, such as the park, would cancel from their difference.
    home_only = column != name or sides[column].equals(get_opposite(sides[column]))
    values = _list_values(sides[sides.at_home == 1] if home_only else sides, column)
    if values.empty:
        raise InputError(f"effects names {name!r}, which changes the home advantage, but every site is neutral.")
    index = pd.Index(sorted(values.unique(), key=str), dtype=object, name=column)
    side_levels = _count_levels(values, index, len(sides))
    side_teams = _count_levels(sides.team[values.index.unique()], teams, len(sides))

    modal_teams = find_modal_team(values.reset_index(drop=True), sides.team[values.index].reset_index(drop=True))
    levels = pd.DataFrame({"team": modal_teams.reindex(index), "games": side_levels.sum(axis=0).astype(int)}, index)
    if column == "starter":
        levels.insert(0, "name", get_starter_names(games).reindex(index))
    return ColumnEffect(name, column, home_only, levels, _average_by_team(side_levels, side_teams))
