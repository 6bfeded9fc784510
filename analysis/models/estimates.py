"""Point estimates with 95% intervals."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# The 97.5% quantile of the standard normal distribution.
Z95 = 1.959964


class Estimate(NamedTuple):
    """A point estimate with its 95% interval.

    Attributes:
        value: The point estimate.
        low: The lower bound of the interval.
        high: The upper bound of the interval.
    """

    value: float
    low: float
    high: float

    @property
    def includes_zero(self) -> bool:
        return not (self.low > 0 or self.high < 0)


def summarize_draws(draws: ArrayLike) -> Estimate:
    """Return the median and the central 95% interval of `draws`."""
    return Estimate(*np.quantile(np.asarray(draws), [0.5, 0.025, 0.975]).tolist())


def tabulate_draws(draws: np.ndarray, index: pd.Index) -> pd.DataFrame:
    """Return the `mean`, `sd` and central 95% interval (`low`, `high`) of each column of `draws`."""
    low, high = np.quantile(draws, [0.025, 0.975], axis=0)
    return pd.DataFrame({"mean": draws.mean(axis=0), "sd": draws.std(axis=0), "low": low, "high": high}, index)
