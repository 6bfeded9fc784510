"""The baseline models: winning percentage, and Bradley and Terry's (1952) by maximum likelihood."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.errors import InputError, validate_choice, validate_positive
from analysis.games.filters import select_decided
from analysis.games.schema import validate_games
from analysis.games.sides import list_teams
from analysis.games.standings import compute_standings
from analysis.models.bradley_terry import LogisticRegression, build_regression
from analysis.models.design import format_summary, get_team_indices, select_training_games
from analysis.models.estimates import Z95
from analysis.models.formulas import DifferenceDesign, build_difference_design, capture_environment
from analysis.models.run_distribution import adjust_odds

# The floor on a score, so that two winless teams have a win probability of 0.5.
MIN_SCORE = 1e-9


@dataclass(frozen=True, repr=False)
class StrengthFit:
    """A fit in which a team with score a beats a team with score b with probability a / (a + b).

    Attributes:
        name: The model's name.
        teams: `team` and `score`, best first.
    """

    name: str
    teams: pd.DataFrame

    def __repr__(self) -> str:
        return format_summary([f"{self.name}: {len(self.teams)} teams"], self.teams)

    def win_probability(self, games: pd.DataFrame, home_odds: float = 1.0) -> np.ndarray:
        """Return the home team's win probabilities, with the odds multiplied by `home_odds` except at neutral sites."""
        games = validate_games(games)
        return adjust_odds(expit(self._compute_log_odds(games)), home_odds, games.neutral)

    def _compute_log_odds(self, games: pd.DataFrame) -> np.ndarray:
        abilities = np.log(np.maximum(self.teams.score.to_numpy(), MIN_SCORE))
        home, away = abilities[get_team_indices(self.teams.team, games)]
        return home - away


@dataclass(frozen=True, repr=False)
class BradleyTerryFit(StrengthFit):
    """A Bradley-Terry fit, with 95% Wald intervals.

    Attributes:
        name: The model's name.
        teams: `team`, `score`, `low` and `high`, best first. The scores have a geometric mean of 1.
        coefficients: The `mean`, `sd`, `low` and `high` of each covariate's coefficient, in log odds, by term.
        covariate_design: The covariates' formula and matrix, or None.
        regression: The data of the logistic regression.
        params: Its coefficients.
    """

    coefficients: pd.DataFrame
    covariate_design: DifferenceDesign | None
    regression: LogisticRegression
    params: np.ndarray

    @functools.cached_property
    def result(self) -> Any:
        """Statsmodels' Logit results, with a row per decided game.

        By maximum likelihood, `team[X]` is X's log score less that of the first team in alphabetical order.
        With `ability_sd` or pseudo-games, every team has a coefficient and the likelihood includes the prior.
        """
        return self.regression.build_result(self.params)

    def _compute_log_odds(self, games: pd.DataFrame) -> np.ndarray:
        log_odds = super()._compute_log_odds(games)
        if self.covariate_design is None:
            return log_odds
        # A club that has moved has the code that the fit uses.
        home, away = self.teams.team.to_numpy()[get_team_indices(self.teams.team, games)]
        covariates = self.covariate_design.transform(games.assign(home=home, away=away))
        return log_odds + covariates.to_numpy() @ self.coefficients["mean"].to_numpy()


def fit_record(games: pd.DataFrame, column: str = "wins_per_game") -> StrengthFit:
    """Return the Poisson article's benchmark, in which a team's score is its winning percentage.

    Args:
        games: A game table, with scores or winners. A forfeit counts as it was awarded.
        column: The column of `standings` to use: Werner's "wins_per_game", in which a tie is a loss,
            or "pct", in which a tie is half a win.

    Returns:
        A fit with `teams` and `win_probability(games, home_odds)`.

    Example:
        >>> an.fit_record(an.load_games(2016)).teams.round(3).iloc[0].to_dict()
        {'team': 'CHC', 'score': 0.636}
    """
    validate_choice("column", column, ("wins_per_game", "pct"))
    scores = compute_standings(validate_games(games))[column]
    if scores.empty:
        raise InputError("There are no played games to fit.")
    return StrengthFit("Winning percentage", scores.sort_values(ascending=False).rename("score").reset_index())


def fit_bradley_terry(
    games: pd.DataFrame, ability_sd: float = np.inf, covariates: str | None = None
) -> BradleyTerryFit:
    """Return Bradley and Terry's model fitted by maximum likelihood.

    If no maximum exists, as with an unbeaten team, each team is given one drawn game against a score of 1.

    Args:
        games: A game table, with scores or winners. Ties and forfeits are omitted.
        ability_sd: The sd of a normal prior on log scores, which makes the fit the posterior mode.
        covariates: Terms of a formula on `stack_sides(games)`, such as "at_home + rest_days". Each enters the
            log odds as the home side's value less the away side's.

    Returns:
        A fit with `teams`, `coefficients`, statsmodels' `result` and `win_probability(games, home_odds)`.

    Example:
        >>> fit = an.fit_bradley_terry(an.load_games(2016), covariates="at_home")
        >>> print(fit.teams.team[0], fit.coefficients["mean"].round(1).to_dict())
        CHC {'at_home': 0.1}
    """
    if not (isinstance(ability_sd, float) and ability_sd == np.inf):
        validate_positive("ability_sd", ability_sd)
    games = select_training_games(games, needs_scores=False)
    teams, decided = list_teams(games), select_decided(games)
    design = None if covariates is None else build_difference_design(covariates, decided, capture_environment())
    differences = decided[[]] if design is None else design.matrix
    regression = build_regression(teams, decided, differences, ability_sd)
    params, covariance = regression.find_mode()

    contrasts = regression.ability_contrasts
    ability_count = contrasts.shape[1]
    ability_variances = np.sum((contrasts @ covariance[:ability_count, :ability_count]) * contrasts, axis=1)
    abilities = _summarize_estimates(contrasts @ params[:ability_count], ability_variances, teams)
    scores = np.exp(abilities.drop(columns="sd")).rename(columns={"mean": "score"})
    terms = pd.Index(differences.columns, name="term")
    return BradleyTerryFit(
        name="Bradley-Terry",
        teams=scores.sort_values("score", ascending=False).reset_index(),
        coefficients=_summarize_estimates(params[ability_count:], covariance.diagonal()[ability_count:], terms),
        covariate_design=design,
        regression=regression,
        params=params,
    )


def _summarize_estimates(means: np.ndarray, variances: np.ndarray, index: pd.Index) -> pd.DataFrame:
    sd = np.sqrt(variances)
    return pd.DataFrame({"mean": means, "sd": sd, "low": means - Z95 * sd, "high": means + Z95 * sd}, index=index)
