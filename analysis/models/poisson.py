"""Werner's (2016) model: a side's mean runs are its team's score times the opposing starter's."""

import functools
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.errors import InputError, validate_choice
from analysis.games.schema import RESULT_COLUMNS, normalize_games, validate_games
from analysis.games.sides import get_opposite, get_starter_names, stack_column
from analysis.models import run_distribution
from analysis.models.design import (
    build_run_table,
    find_modal_team,
    format_summary,
    get_starter_indices,
    get_team_indices,
    select_training_games,
)
from analysis.models.formulas import capture_environment
from analysis.models.poisson_formula import (
    Formula,
    align_values,
    build_formula,
    build_formula_table,
    select_columns,
    validate_finite,
)
from analysis.models.poisson_glm import MAX_SHAPE, GlmEstimates, Observations, fit_glm

ARTICLE_CUTOFF = 15
ARTICLE_HOME_ODDS = 1.17
FAMILIES = {"poisson": "Poisson", "negative_binomial": "Negative binomial"}
# The pitcher that pools every starter at or below the cutoff.
OTHER = "Other starters"


@dataclass(frozen=True, repr=False)
class PoissonFit:
    """A fit of Werner's model. High team scores and low pitcher scores are good.

    Attributes:
        teams: `team`, `score`, `low`, `high` and `games`. The 95% intervals are quasi-Poisson, or from
            the negative binomial's likelihood.
        pitchers: `pitcher`, `team`, `score`, `low`, `high`, `starts` and `id`. For games without starters,
            the rows are team defences.
        rotation_scores: By team, the mean pitcher score over its games.
        roster: The `id` and `pitcher` name of every starter, rated or not.
        cutoff: The number of starts that a rated starter exceeds.
        family: "poisson" or "negative_binomial".
        glm: The coefficients and the fitted rows.
    """

    teams: pd.DataFrame
    pitchers: pd.DataFrame
    rotation_scores: pd.Series
    roster: pd.DataFrame
    cutoff: int
    family: str
    glm: GlmEstimates

    def __repr__(self) -> str:
        sizes = f"{len(self.teams)} teams, {len(self.pitchers):,} pitchers, {self.teams.games.sum() // 2:,} games"
        variance = f"dispersion {self.dispersion:.2f}" if self.family == "poisson" else f"shape {self.shape:.2f}"
        return format_summary([f"{FAMILIES[self.family]} GLM, {self.formula}", f"{sizes}; {variance}"], self.teams)

    def __getstate__(self) -> dict[str, Any]:
        # `result` holds the whole design matrix, and takes longer to unpickle than to compute.
        return {name: value for name, value in vars(self).items() if name != "result"}

    @functools.cached_property
    def result(self) -> Any:
        """Statsmodels' GLM results, with a row for each home side and then each away side.

        The standard errors are sandwich (HC0) ones, except that an unweighted negative binomial's are
        from its likelihood.
        """
        return self.glm.build_result()

    @property
    def formula(self) -> str:
        """The whole formula, covariates included."""
        return str(self.glm.formula)

    @property
    def dispersion(self) -> float:
        """The Pearson estimate of the variance of runs divided by their mean; 1 for Poisson runs."""
        return self.glm.dispersion

    @property
    def shape(self) -> float:
        """The negative binomial's shape: the MLE for that family, or else the shape that matches `dispersion`."""
        if self.glm.shape is not None:
            return self.glm.shape
        observations = self.glm.observations
        mean = float(np.average(observations.sides.runs, weights=observations.weights))
        return min(mean / (self.dispersion - 1), MAX_SHAPE) if self.dispersion > 1 else MAX_SHAPE

    def expected_runs(self, games: pd.DataFrame, offset: ArrayLike | None = None) -> pd.DataFrame:
        """Return `home_runs` and `away_runs`, indexed like `games`.

        Args:
            games: Games with `home`, `away` and the columns that the formula names. A starter is an id, a name or
                "newcomer". An unrated one is "Other starters"; without one, a team has the mean of its rotation.
            offset: A number, or one per game. By default the fit's offset expression is evaluated on `games`. If it
                was given as values, or needs a result that a game lacks, its mean over the fitted games is used.
        """
        return self._predict_runs(validate_games(games), offset)

    def win_probability(
        self, games: pd.DataFrame, home_odds: float = 1.0, shape: float | None = None, offset: ArrayLike | None = None
    ) -> np.ndarray:
        """Return the home team's win probability in each of `games`, given no tie.

        Args:
            games: As for `expected_runs`.
            home_odds: A factor on the home team's odds, except at neutral sites. The article's is 1.17.
            shape: The shape of negative binomial runs. By default, runs follow the fit's family.
            offset: As for `expected_runs`.
        """
        games = validate_games(games)
        expected = self._predict_runs(games, offset)
        probability = run_distribution.compute_win_probability(expected, self.glm.shape if shape is None else shape)
        return run_distribution.adjust_odds(probability, home_odds, games.neutral)

    def _predict_runs(self, games: pd.DataFrame, offset: ArrayLike | None) -> pd.DataFrame:
        teams = self.teams.iloc[get_team_indices(self.teams.team, games).ravel()]
        pitcher_scores = self.rotation_scores[teams.team].to_numpy()
        if len(self.roster):
            scores = self.pitchers.set_index("id").score
            unrated_score = scores.get(OTHER, np.average(scores, weights=self.pitchers.starts))
            # A starter who is not on the roster has the index -1, which selects the appended score.
            roster_scores = np.append(scores.reindex(self.roster.id).fillna(unrated_score), unrated_score)
            starter_scores = roster_scores[get_starter_indices(self.roster, games)]
            pitcher_scores = np.where(stack_column(games, "starter").notna(), starter_scores, pitcher_scores)
        expected = teams.score.to_numpy() * get_opposite(pitcher_scores)

        # A club that has moved has the code that the fit uses.
        home, away = teams.team.to_numpy().reshape(2, -1)
        sides = build_formula_table(games.assign(home=home, away=away))
        if self.glm.formula.covariates:
            covariates = select_columns(sides, self.glm.formula.columns)
            for name in covariates.columns[covariates.isna().any()]:
                raise InputError(f"The fit uses {name!r}, so every game needs a value in that column.")
            expected *= np.exp(self.glm.compute_covariate_effects(covariates))
        return build_run_table(games, expected * np.exp(self._predict_offset(games, sides, offset)))

    def _predict_offset(self, games: pd.DataFrame, sides: pd.DataFrame, offset: ArrayLike | None) -> np.ndarray:
        formula = self.glm.formula
        values = np.full(len(sides), self.glm.observations.offset.mean())
        if offset is not None:
            values = np.tile(align_values("offset", offset, games.index), 2)
        elif formula.offset:
            columns = select_columns(sides, formula.offset_columns)
            lacks_result = columns.filter(RESULT_COLUMNS).isna().any(axis=1)
            values = np.where(lacks_result, values, formula.evaluate_expression("offset", formula.offset, columns))
        validate_finite("offset", values)
        return values


def fit_poisson(
    games: pd.DataFrame,
    cutoff: int | None = None,
    covariates: str | None = None,
    family: str = "poisson",
    offset: str | ArrayLike | None = None,
    weights: str | ArrayLike | None = None,
) -> PoissonFit:
    """Return a score for every offence and every regular starter, from a GLM of each side's runs.

    A team, pitcher or covariate level with no runs has no finite estimate, so half a run is added to its total.

    Args:
        games: A game table with scores.
        cutoff: A starter needs more starts than this to be rated; the rest are pooled as one pitcher. The default
            is 15 for seasons of 162 games, in proportion for other lengths, and at least 2.
        covariates: Terms to add to "runs ~ team + pitcher", such as "at_home + C(day_night) + temperature". They may
            name the columns of `stack_sides(games)` and of `games`, and the caller's variables, which are copied.
            Games that lack a value in a named column are omitted. Scores are for the covariates' means.
        family: "poisson", or "negative_binomial", whose shape is estimated by maximum likelihood.
        offset: An addition to log mean runs. It is an expression in the same names, such as
            "np.log(innings_played / 9)", or a value per game, where a Series is aligned by index.
            Scores are for an offset of 0.
        weights: A factor on each log likelihood, given like `offset`. Games with a weight of 0 are omitted.

    Returns:
        A fit with `teams`, `pitchers`, statsmodels' `result`, `formula`, `dispersion`, `shape`,
        `expected_runs(games)` and `win_probability(games)`.

    Example:
        >>> games = an.load_games(2016)
        >>> an.fit_poisson(games).teams.team[0]
        'BOS'
        >>> round(an.fit_poisson(games, family="negative_binomial").shape)
        4
    """
    validate_choice("family", family, FAMILIES)
    if cutoff is not None and (isinstance(cutoff, bool) or not isinstance(cutoff, Real) or not cutoff >= 0):
        raise InputError(f"cutoff must be a number of starts and cannot be negative, got {cutoff!r}.")
    if not isinstance(covariates, str | None):
        raise InputError(f"covariates must be terms of a formula, such as 'at_home + temperature', got {covariates!r}.")

    games, formula, observations = _prepare_observations(games, covariates, offset, weights, capture_environment())
    cutoff = compute_default_cutoff(games) if cutoff is None else cutoff
    team, starter = stack_column(games), stack_column(games, "starter")
    names = get_starter_names(games)
    pitcher = starter.where(starter.map(starter.value_counts()) > cutoff, OTHER) if len(names) else team
    sides = observations.sides.assign(team=team.astype("category"), pitcher=get_opposite(pitcher).astype("category"))
    glm, scores = fit_glm(formula, Observations(sides, observations.offset, observations.weights), family)

    teams = scores.loc["team"].assign(games=team.value_counts()).reset_index(names="team")
    main_teams = find_modal_team(pitcher, team).mask(lambda values: values.index == OTHER, "")
    pitchers = scores.loc["pitcher"].assign(team=main_teams, starts=pitcher.value_counts()).reset_index(names="id")
    pitchers["pitcher"] = pitchers.id.map(names).astype("str").fillna(pitchers.id)
    pitchers = pitchers[["pitcher", "team", "score", "low", "high", "starts", "id"]]
    return PoissonFit(
        teams=teams.sort_values("score", ascending=False, kind="stable", ignore_index=True),
        pitchers=pitchers.sort_values("score", kind="stable", ignore_index=True),
        rotation_scores=pitcher.map(scores.loc["pitcher"].score).groupby(team).mean(),
        roster=pd.DataFrame({"id": names.index, "pitcher": names.to_numpy()}),
        cutoff=cutoff,
        family=family,
        glm=glm,
    )


def compute_default_cutoff(games: pd.DataFrame) -> int:
    """Return ARTICLE_CUTOFF scaled from 162 games to the median season length in `games`, and at least 2."""
    season_length = stack_column(games).groupby(np.tile(games.season, 2)).value_counts().median()
    return max(2, round(ARTICLE_CUTOFF * season_length / 162))


def _prepare_observations(
    games: pd.DataFrame,
    covariates: str | None,
    offset: str | ArrayLike | None,
    weights: str | ArrayLike | None,
    environment: Any,
) -> tuple[pd.DataFrame, Formula, Observations]:
    """Return the games to fit, the formula, and those games' observations without `team` and `pitcher`."""
    arguments = {
        "covariates": covariates or "",
        "offset": 0 if offset is None else offset,
        "weights": 1 if weights is None else weights,
    }
    expressions = {name: value.strip() for name, value in arguments.items() if isinstance(value, str)}
    # Values per game become columns, so that they stay with their games when rows are dropped.
    games = normalize_games(games)
    for name in arguments.keys() - expressions.keys():
        games[f"_{name}"] = align_values(name, arguments[name], games.index)
    games = select_training_games(games)

    sides = build_formula_table(games)
    formula, columns = build_formula(expressions, sides, environment)
    is_complete = sides[columns].notna().all(axis=1).to_numpy().reshape(2, -1).all(axis=0)
    if not is_complete.any():
        raise InputError(f"No game has a value in all of the columns {', '.join(columns)}.")
    games, sides = games[is_complete], sides[np.tile(is_complete, 2)].reset_index(drop=True)

    values = {
        name: formula.evaluate_expression(name, expressions[name], select_columns(sides, columns))
        if name in expressions
        else sides[f"_{name}"].to_numpy()
        for name in ("offset", "weights")
    }
    validate_finite("weights", values["weights"], minimum=0)
    is_weighted = values["weights"] > 0
    if not is_weighted.any() or (is_weighted != get_opposite(is_weighted)).any():
        raise InputError(
            f"weights must be positive in some game, and 0 for both sides or neither, got {str(weights)[:60]!r}."
        )
    validate_finite("offset", values["offset"][is_weighted])
    sides = select_columns(sides[is_weighted].reset_index(drop=True), ["runs", *formula.columns])
    observations = Observations(sides, values["offset"][is_weighted], values["weights"][is_weighted])
    return games[is_weighted[: len(games)]], formula, observations
