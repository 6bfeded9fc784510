"""James's Pythagorean expectation, regressed to the league's mean."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from analysis.errors import validate_positive
from analysis.games.schema import validate_games
from analysis.games.standings import compute_standings
from analysis.models.design import format_summary, get_team_indices, select_training_games
from analysis.models.run_distribution import adjust_odds

# A round number, not tuned.
DEFAULT_PRIOR_GAMES = 50.0
# The Pythagenpat rule: the exponent is both teams' runs per game, raised to this power.
PYTHAGENPAT_POWER = 0.287


@dataclass(frozen=True, repr=False)
class PythagoreanFit:
    """Ratings from runs scored and allowed. A game's log odds are the difference of the two teams' `log_odds`.

    Attributes:
        teams: Best first: `team`, `pct` (its probability against an average team) and the `log_odds` of that.
        exponent: The exponent on the ratio of runs.
    """

    teams: pd.DataFrame
    exponent: float

    def __repr__(self) -> str:
        heading = f"Pythagorean rating: {len(self.teams)} teams, exponent {self.exponent:.2f}"
        return format_summary([heading], self.teams)

    def win_probability(self, games: pd.DataFrame, home_odds: float = 1.0) -> np.ndarray:
        """Return the home team's probability, with its odds multiplied by `home_odds` unless the site is neutral."""
        games = validate_games(games)
        home, away = self.teams.log_odds.to_numpy()[get_team_indices(self.teams.team, games)]
        return adjust_odds(expit(home - away), home_odds, games.neutral)


def fit_pythagorean(
    games: pd.DataFrame, prior_games: float = DEFAULT_PRIOR_GAMES, exponent: float | None = None
) -> PythagoreanFit:
    """Return ratings in which a team's odds against an average team are `(runs_for / runs_against) ** exponent`.

    Args:
        games: A game table with scores.
        prior_games: The number of games of league-average runs that are added to both of each team's totals.
        exponent: By default, both teams' mean runs per game raised to 0.287: about 1.87 in the major leagues.

    Returns:
        A fit with `teams`, `exponent` and `win_probability(games, home_odds)`.

    Example:
        >>> an.fit_pythagorean(an.load_games(2016)).teams.team[:2].tolist()
        ['CHC', 'BOS']
    """
    validate_positive("prior_games", prior_games)
    if exponent is not None:
        validate_positive("exponent", exponent)
    games = select_training_games(games)
    totals = compute_standings(games)
    # The floor keeps the ratios defined when no run has been scored.
    runs_per_game = max(totals.runs_for.sum(), 1) / len(games)
    exponent = float(exponent or runs_per_game**PYTHAGENPAT_POWER)
    prior_runs = prior_games * runs_per_game / 2
    log_odds = exponent * np.log((totals.runs_for + prior_runs) / (totals.runs_against + prior_runs))
    teams = pd.DataFrame({"pct": expit(log_odds), "log_odds": log_odds})
    return PythagoreanFit(teams.sort_values("log_odds", ascending=False, kind="stable").reset_index(), exponent)
