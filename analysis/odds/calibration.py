"""The regression of teams' remaining results on their strengths, and the constants that it gives."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit
lazy import statsmodels.api as sm

from analysis.forecast.forecasts import forecast_ratings, weekly
from analysis.games.filters import select_decided
from analysis.games.results import get_home_results
from analysis.games.sides import stack_column
from analysis.mlb import loading
from analysis.odds.simulation import HOME_ADVANTAGE

# The factor on the forecast's strengths at these proportions of the regular season completed, by
# `estimate_strength_slopes` on 1998-2015. It is interpolated between them, and is 1 from the last on.
SLOPE_KNOTS = (0, 0.15, 0.5)
STRENGTH_SLOPES = (0.81, 0.92, 1.0)
# The sd in log odds of a team's future play around its scaled strength, at the start and the end of a season, by
# `estimate_strength_sd` on 1998-2015.
STRENGTH_SDS = (0.17, 0.17)


def get_strength_slope(completed: float) -> float:
    """Return the factor on strengths when the proportion `completed` of the regular season has been played."""
    return float(np.interp(completed, SLOPE_KNOTS, STRENGTH_SLOPES))


def get_strength_sd(completed: float) -> float:
    """Return the sd of strengths when the proportion `completed` of the regular season has been played."""
    return float(np.interp(completed, [0, 1], STRENGTH_SDS))


def _list_remaining_games(seasons: Sequence[int]) -> list[pd.DataFrame]:
    """Return, for every 14th day of `seasons`, the remaining games with that day's `difference` in strength."""
    tables = []
    for season in seasons:
        games = select_decided(loading.load_games(season))
        for as_of_date, ratings in forecast_ratings(weekly(games)[:-4:2]).groupby("date"):
            remaining = games[games.completed >= as_of_date]
            strengths = ratings.set_index("team").strength
            table = remaining[["home", "away"]].assign(
                difference=remaining.home.map(strengths) - remaining.away.map(strengths),
                offset=HOME_ADVANTAGE * ~remaining.neutral,
                won=get_home_results(remaining) > 0,
                completed=1 - len(remaining) / len(games),
            )
            tables.append(table)
    return tables


def estimate_strength_slopes(seasons: Sequence[int]) -> tuple[float, ...]:
    """Return STRENGTH_SLOPES for `seasons`, by logistic regression on a linear spline with SLOPE_KNOTS."""
    games = pd.concat(_list_remaining_games(seasons), ignore_index=True)
    basis = np.column_stack([np.interp(games.completed, SLOPE_KNOTS, row) for row in np.eye(len(SLOPE_KNOTS))])
    design = basis * games[["difference"]].to_numpy()
    # The last slope is fixed at 1, so that late-season odds use the strengths of the game forecasts.
    offset = games.offset + design[:, -1]
    fit = sm.GLM(games.won.astype(float), design[:, :-1], sm.families.Binomial(), offset=offset).fit()
    return (*map(float, fit.params), 1.0)


def estimate_strength_sd(seasons: Sequence[int]) -> tuple[float, float]:
    """Return STRENGTH_SDS for `seasons`, from the variance of teams' residual wins in excess of the binomial."""
    tables = []
    for games in _list_remaining_games(seasons):
        completed = games.completed.iloc[0]
        probabilities = expit(get_strength_slope(completed) * games.difference + games.offset).to_numpy()
        residuals = games.won.to_numpy() - probabilities
        variances = probabilities * (1 - probabilities)
        sides = pd.DataFrame({"residual": np.append(residuals, -residuals), "variance": np.tile(variances, 2)})
        tables.append(sides.groupby(stack_column(games)).sum().assign(completed=completed))
    teams = pd.concat(tables)
    excess_variance = (teams.residual**2 - teams.variance) / teams.variance**2
    slope, intercept = np.polyfit(teams.completed, excess_variance, 1, w=teams.variance)
    return float(np.sqrt(max(intercept, 0))), float(np.sqrt(max(intercept + slope, 0)))
