"""Bradley and Terry's (1952) model as a logistic regression on a sparse design matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit
lazy from scipy import linalg, optimize, sparse

from analysis.errors import FitError, InputError
from analysis.games.results import get_home_results
from analysis.models.design import get_team_indices, label_components
from analysis.models.poisson_glm import MAX_CELLS
from analysis.models.separation import find_separated_rows
lazy from analysis.models.penalized_logit import PenalizedLogit


@dataclass(frozen=True)
class LogisticRegression:
    """The model's data. The first columns are abilities, and the rest are covariates.

    Attributes:
        design: A row per game, home side less away side, followed by any pseudo-games.
        outcome: 1 for a home win, 0 for a loss and 0.5 for a pseudo-game.
        names: The name of each column.
        prior_precision: 1 / sd² of each coefficient's normal prior; 0 is a flat prior.
        ability_contrasts: The matrix that maps the ability coefficients to each team's centred ability.
    """

    design: sparse.csr_array
    outcome: np.ndarray
    names: list[str]
    prior_precision: np.ndarray
    ability_contrasts: np.ndarray

    def find_mode(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the coefficients at the posterior mode, and their covariance.

        Statsmodels needs a dense design matrix, which does not fit in memory for a large league.
        """
        # Unit-length columns make the convergence test independent of the covariates' units.
        scale = (self.design.power(2).sum(axis=0) + self.prior_precision) ** -0.5
        design = self.design @ sparse.diags_array(scale)
        precision = self.prior_precision * scale**2

        def compute_objective(params: np.ndarray) -> tuple[float, np.ndarray]:
            log_odds = design @ params
            log_likelihood = self.outcome @ log_expit(log_odds) + (1 - self.outcome) @ log_expit(-log_odds)
            gradient = (expit(log_odds) - self.outcome) @ design + precision * params
            return precision @ params**2 / 2 - log_likelihood, gradient

        def compute_hessian(params: np.ndarray) -> np.ndarray:
            probability = expit(design @ params)
            weighted = sparse.diags_array(probability * (1 - probability)) @ design
            return (design.T @ weighted).toarray() + np.diag(precision)

        initial = np.zeros(len(scale))
        if linalg.eigvalsh(compute_hessian(initial))[0] < 1e-13:
            raise InputError("covariates has a term that is collinear with the teams or with the other terms.")
        options = {"gtol": 1e-8, "initial_trust_radius": 100, "max_trust_radius": 1e4}
        solution = optimize.minimize(
            compute_objective, initial, jac=True, hess=compute_hessian, method="trust-ncg", options=options
        )
        if np.abs(solution.jac).max() > 1e-4:
            raise FitError(f"The Bradley-Terry fit did not converge: {solution.message}")
        return scale * solution.x, np.outer(scale, scale) * np.linalg.inv(solution.hess)

    def build_result(self, params: np.ndarray) -> Any:
        """Return statsmodels' results, fitted from the initial values `params`."""
        row_count, column_count = self.design.shape
        if row_count * column_count > MAX_CELLS:
            raise InputError(
                f"result needs {row_count:,} rows and {column_count:,} columns; the limit is {MAX_CELLS:,} for their "
                "product. Use teams and coefficients, or fit fewer games."
            )
        design = pd.DataFrame(self.design.toarray(), columns=self.names)
        model = PenalizedLogit(pd.Series(self.outcome, name="home_won"), design, check_rank=False)
        model.prior_precision = self.prior_precision
        return model.fit(params, disp=False)


def build_regression(
    teams: pd.Index, decided: pd.DataFrame, covariates: pd.DataFrame, ability_sd: float
) -> LogisticRegression:
    """Return the regression for the `decided` games, with a row of `covariates` for each."""
    home, away = get_team_indices(teams, decided)
    home_won = get_home_results(decided) > 0
    identity = sparse.eye_array(len(teams), format="csr")
    abilities = identity[home] - identity[away]
    differences = sparse.csr_array(covariates.to_numpy(float))

    # The MLE exists if every connected component of the graph of wins is strongly connected (Ford 1957).
    wins = np.where(home_won, [home, away], [away, home])
    component = label_components(len(teams), wins)
    has_mle = label_components(len(teams), wins, directed=True).max() == component.max()
    is_unpenalized = has_mle and ability_sd == np.inf and len(decided) > 0

    is_estimated = np.ones(len(teams), dtype=bool)
    if is_unpenalized:
        # Only differences within a component are identified, so its first team is the reference.
        is_estimated = pd.Series(component).duplicated().to_numpy()
    else:
        component = np.zeros(len(teams), dtype=int)
    is_same_component = np.equal.outer(component, component)
    centring = np.eye(len(teams)) - is_same_component / is_same_component.sum(axis=1)
    design = sparse.hstack([abilities[:, is_estimated], differences], format="csr")
    outcome = home_won.astype(float)

    if covariates.shape[1]:
        signed = sparse.diags_array(2 * outcome - 1) @ (design if is_unpenalized else differences)
        if find_separated_rows(signed).any():
            raise InputError(
                f"covariates {', '.join(covariates)} predicts some results perfectly, so a coefficient has no "
                "finite estimate. Remove the term, fit more games, or use fit_paired, which has priors."
            )
    if ability_sd == np.inf and not is_unpenalized:
        # Each team draws one pseudo-game with an opponent of ability 0.
        design = sparse.vstack([design, sparse.eye_array(len(teams), design.shape[1])], format="csr")
        outcome = np.append(outcome, np.full(len(teams), 0.5))
    return LogisticRegression(
        design=design,
        outcome=outcome,
        names=[*(f"team[{team}]" for team in teams[is_estimated]), *covariates],
        prior_precision=np.repeat([ability_sd**-2.0, 0], [is_estimated.sum(), covariates.shape[1]]),
        ability_contrasts=centring[:, is_estimated],
    )
