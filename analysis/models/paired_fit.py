"""The result of `fit_paired`: its tables, and its predictions from posterior draws."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pandas as pd
lazy from scipy.special import expit, softmax

from analysis.errors import validate_choice
from analysis.games.schema import validate_games
from analysis.models import sampler
from analysis.models.design import format_summary, get_team_indices
from analysis.models.estimates import Estimate, summarize_draws, tabulate_draws
from analysis.models.paired_terms import Terms, subtract_sides

type DrawSelection = slice | np.ndarray
ALL_DRAWS = slice(None)


@dataclass(frozen=True, repr=False)
class PairedFit:
    """A fitted paired-comparison model. Abilities, coefficients and effects are in log odds.

    Attributes:
        model: "plain", "home", "margin" or "davidson".
        program: The Stan program that defines the model.
        ranks: A row per team, best first: `team`, the `median`, `low` and `high` of its rank, the probability that it
            is the `best`, and its `group`. Teams are ranked within a group, which a chain of games connects.
        abilities: A row per team, best first: `team`, `mean`, `sd`, `low` and `high`. With `effects`, a team has its
            average starter and lineup of the fitted games. With `drift_days`, it is as of the last period.
        coefficients: `mean`, `sd`, `low` and `high`, indexed by term.
        effects: A table for each effect, indexed by level: its most frequent `team`, `games`, `mean`, `sd`, `low`
            and `high`. `effects["drift"]` is indexed by team and date, and gives the change since the first period.
        effect_sds: The posterior of each effect's sd. With `method="laplace"` it is a point mass at the mode.
        diagnostics: The sampler's diagnostics, or None with `method="laplace"`.
        teams: The order of the columns in `draws["ability"]`.
        draws: Each variable's draws, by name.
        categories: The outcomes in order: 0 is a tie, 1 the narrowest home win and -1 the narrowest loss.
        games: The fitted games, with each one's `outcome`.
        terms: The design of the covariates and effects.
    """

    model: str
    program: Path
    ranks: pd.DataFrame
    abilities: pd.DataFrame
    diagnostics: sampler.Diagnostics | None
    teams: pd.Index
    draws: sampler.Draws
    categories: np.ndarray
    games: pd.DataFrame
    terms: Terms

    # Draws times games in one batch of predictions, which bounds the memory.
    _BATCH_CELLS: ClassVar[int] = 1_000_000

    def __repr__(self) -> str:
        title = f"The {self.model} model ({self.program.name}): {len(self.teams)} teams, {len(self.games):,} games"
        heading = [title, str(self.diagnostics or "Laplace approximation")]
        if not self.terms.is_empty:
            names = [*self.terms.covariate_names, *(effect.name for effect in self.terms.effects)]
            heading.append(f"With {', '.join(names)}")
        return format_summary(heading, self.ranks.drop(columns="group"))

    @property
    def draw_count(self) -> int:
        return len(self.draws["ability"])

    @property
    def coefficients(self) -> pd.DataFrame:
        return tabulate_draws(self._get_vector_draws("coefficient"), self.terms.covariate_names)

    @property
    def effects(self) -> dict[str, pd.DataFrame]:
        effect_draws = zip(self.terms.effects, self.terms.split_effects(self._get_vector_draws("effect")), strict=True)
        return {effect.name: effect.tabulate(draws) for effect, draws in effect_draws}

    @property
    def effect_sds(self) -> pd.DataFrame:
        names = pd.Index([effect.name for effect in self.terms.effects], name="effect")
        return tabulate_draws(self._get_vector_draws("effect_sd"), names)

    def outcome_chances(self, games: pd.DataFrame, draws: DrawSelection = ALL_DRAWS) -> np.ndarray:
        """Return the probability of each of `categories`, by draw, game and category, for the selected `draws`."""
        return self.predict_outcomes(validate_games(games), draws)

    def win_probability(self, games: pd.DataFrame) -> np.ndarray:
        """Return the home team's posterior probability of winning each of `games`, given that it is not tied.

        A player or other level that was not fitted is drawn from its pooled prior. A side without a value for an
        effect has its team's average. Every covariate must have a value.
        """
        return self.predict_wins(validate_games(games))

    def home_advantage(self) -> Estimate:
        """Return the home team's probability of beating an equal opponent, given no tie."""
        games = validate_games(pd.DataFrame({"home": self.teams, "away": self.teams}))
        return summarize_draws(self._condition_on_no_tie(self.predict_outcomes(games, hypothetical=True)).mean(axis=1))

    def to_arviz(self, outcome: str = "fitted") -> Any:
        """Return the chains for ArviZ, labelled by team, term and level, with each game's log likelihood.

        Args:
            outcome: "fitted" for the likelihood of the outcome that the model fits. "winner" for that of who won
                each game that was not tied, with which `az.compare` can compare all the models.
        """
        validate_choice("outcome", outcome, ("fitted", "winner"))
        games = self.games[self.games.outcome != 0] if outcome == "winner" else self.games
        posterior, coords, dims = self._label_draws()
        coords |= {"team": self.teams.tolist(), "game": np.arange(len(games))}
        return sampler.to_arviz(posterior, self._compute_log_likelihood(games, outcome), coords, dims)

    def predict_wins(self, games: pd.DataFrame, hypothetical: bool = False) -> np.ndarray:
        """Return `win_probability` for validated `games`. In `hypothetical` ones the sides have equal covariates."""
        if games.empty:
            return np.empty(0)
        distinct_games, inverse = self._deduplicate(games)
        probabilities = [
            self.predict_outcomes(batch, hypothetical=hypothetical).mean(axis=0)
            for batch in self._split_batches(distinct_games)
        ]
        return self._condition_on_no_tie(np.concatenate(probabilities))[inverse]

    def predict_outcomes(
        self, games: pd.DataFrame, draws: DrawSelection = ALL_DRAWS, hypothetical: bool = False
    ) -> np.ndarray:
        """Return `outcome_chances` for validated `games`, by the formulas of the Stan programs."""
        home, away = get_team_indices(self.teams, games)
        neutral = games.neutral.to_numpy()
        ability = self.draws.get("team_effect", self.draws["ability"])[draws]
        edge = ability[:, home] - ability[:, away]
        if not self.terms.is_empty:
            edge += self._sum_terms(games, draws, hypothetical)

        if self.model == "margin":
            cuts = np.where(neutral[:, None], self.draws["neutral_cut"][draws, None], self.draws["cut"][draws, None])
            return np.diff(expit(cuts - edge[..., None]), prepend=0, append=1)
        if self.model != "plain":
            edge += np.outer(self.draws["home_edge"][draws], ~neutral)
        if self.model == "davidson":
            log_tie = np.broadcast_to(self.draws["log_tie"][draws, None], edge.shape)
            return softmax(np.stack([-edge / 2, log_tie, edge / 2], axis=-1), axis=-1)
        return expit(np.stack([-edge, edge], axis=-1))

    def _get_vector_draws(self, name: str) -> np.ndarray:
        """Return the draws of the vector `name`, which Stan omits if it has no elements."""
        return self.draws.get(name, np.empty((self.draw_count, 0)))

    def _sum_terms(self, games: pd.DataFrame, draws: DrawSelection, hypothetical: bool) -> np.ndarray:
        """Return the contribution of the covariates and effects to the log odds, by draw and game."""
        total = self._get_vector_draws("coefficient")[draws] @ self.terms.encode_covariates(games, hypothetical).T
        effect_draws = self.terms.split_effects(self._get_vector_draws("effect")[draws])
        for group, (matrix, unseen_levels) in enumerate(self.terms.encode_sides(games)):
            # Seeded by the level, so that a game's probability does not depend on the other games.
            generators = (np.random.default_rng(zlib.crc32(f"{group} {level}".encode())) for level in unseen_levels)
            sd = self.draws["effect_sd"][:, group]
            unseen_draws = [generator.normal(0, sd)[draws] for generator in generators]
            total += (subtract_sides(matrix) @ np.vstack([effect_draws[group].T, *unseen_draws])).T
        return total

    def _deduplicate(self, games: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the games that need separate predictions, and the index of each of `games` among them."""
        if not self.terms.is_empty:
            return games, np.arange(len(games))
        keys = np.column_stack([*get_team_indices(self.teams, games), games.neutral])
        _, first_rows, inverse = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        return games.iloc[first_rows], inverse

    def _split_batches(self, games: pd.DataFrame) -> Iterator[pd.DataFrame]:
        batch_size = self._BATCH_CELLS // self.draw_count
        return (games.iloc[start : start + batch_size] for start in range(0, len(games), batch_size))

    def _condition_on_no_tie(self, probabilities: np.ndarray) -> np.ndarray:
        return (probabilities @ (self.categories > 0)) / (probabilities @ (self.categories != 0))

    def _label_draws(self) -> tuple[sampler.Draws, dict[str, Any], dict[str, list[str]]]:
        """Return the posterior, coordinates and dimensions for ArviZ, with a variable for each effect."""
        posterior = {name: values for name, values in self.draws.items() if name != "effect"}
        coords = {"term": self.terms.covariate_names.tolist(), "effect": [effect.name for effect in self.terms.effects]}
        dims = {"ability": ["team"], "team_effect": ["team"], "coefficient": ["term"], "effect_sd": ["effect"]}
        effect_draws = self.terms.split_effects(self._get_vector_draws("effect"))
        for effect, values in zip(self.terms.effects, effect_draws, strict=True):
            if not values.size:
                # Drift has no levels if the games span a single period.
                continue
            name = effect.name.replace(":", "_")
            dimension = f"{name}_level" if name in ("team", "game", "term", "effect", "chain", "draw") else name
            posterior[f"{name}_effect"] = values
            coords[dimension] = effect.list_labels()
            dims[f"{name}_effect"] = [dimension]
        return posterior, coords, dims

    def _compute_log_likelihood(self, games: pd.DataFrame, outcome: str) -> np.ndarray | None:
        log_likelihoods = [np.empty((self.draw_count, 0))]
        for batch in self._split_batches(games):
            probabilities, observed = self.predict_outcomes(batch), batch.outcome.to_numpy()
            if outcome == "winner":
                win = self._condition_on_no_tie(probabilities)
                likelihood = np.where(observed > 0, win, 1 - win)
            else:
                likelihood = probabilities[:, np.arange(len(batch)), np.searchsorted(self.categories, observed)]
            log_likelihoods.append(np.log(likelihood))
        return np.hstack(log_likelihoods)


def build_ability_table(teams: pd.Index, ability: np.ndarray) -> pd.DataFrame:
    return tabulate_draws(ability, teams).reset_index().sort_values("mean", ascending=False, ignore_index=True)


def build_rank_table(teams: pd.Index, ability: np.ndarray, groups: np.ndarray) -> pd.DataFrame:
    """Return a summary of each team's rank within its group, over the draws of `ability`."""
    rank = np.empty(ability.shape, dtype=int)
    for group in np.unique(groups):
        rank[:, groups == group] = (-ability[:, groups == group]).argsort(axis=1).argsort(axis=1) + 1
    median, low, high = np.quantile(rank, [0.5, 0.025, 0.975], axis=0, method="inverted_cdf")
    ranks = pd.DataFrame({"team": teams, "median": median, "low": low, "high": high})
    ranks = ranks.assign(best=(rank == 1).mean(axis=0), group=groups)
    return ranks.iloc[np.lexsort((-ability.mean(axis=0), median, groups))].reset_index(drop=True)
