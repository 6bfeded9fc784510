"""Statsmodels' logistic regression with independent normal priors on its coefficients."""

import numpy as np
from statsmodels.discrete.discrete_model import Logit


class PenalizedLogit(Logit):
    """A Logit whose `loglike` is the log posterior, so that `fit` finds the posterior mode and its curvature.

    Attributes:
        prior_precision: 1 / sd² of the zero-mean prior on each coefficient; 0 is a flat prior.
    """

    prior_precision: np.ndarray | float = 0.0

    def loglike(self, params: np.ndarray) -> float:
        return super().loglike(params) - np.sum(self.prior_precision * np.square(params)) / 2

    def score(self, params: np.ndarray) -> np.ndarray:
        return super().score(params) - self.prior_precision * np.asarray(params)

    def hessian(self, params: np.ndarray) -> np.ndarray:
        return super().hessian(params) - self.prior_precision * np.eye(len(params))
