"""Whether a custom league's remaining fixtures can still put a team in, or out of, the top positions."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import Bounds, LinearConstraint, milp

from analysis.games.rules import Points

# With more fixtures than this, only each team's own best and worst cases are compared.
MAX_EXACT_FIXTURES = 60
# The limit on the branch-and-bound nodes of one question. An unfinished search proves nothing.
_NODE_LIMIT = 2_000
_TOLERANCE = 1e-9
_INFEASIBLE = 2


@dataclass(frozen=True)
class Race:
    """The final values by which teams may be ordered: `(earned + the points from fixtures) / divisors`.

    Attributes:
        earned: Each team's points so far.
        divisors: Each team's number of games for a winning percentage, or 1 for points.
        fixture_teams: The index of each fixture's home team (first row) and away team (second row).
        points: The points for each result.
    """

    earned: np.ndarray
    divisors: np.ndarray
    fixture_teams: np.ndarray
    points: Points

    def compute_bound(self, points_per_game: float) -> np.ndarray:
        """Return each team's final value if it earns `points_per_game` in every fixture."""
        fixture_counts = np.bincount(self.fixture_teams.ravel(), minlength=len(self.earned))
        return (self.earned + points_per_game * fixture_counts) / self.divisors

    def build_gains(self) -> np.ndarray:
        """Return the rise in final value by team, fixture and possible outcome."""
        win, tie, loss, overtime_loss = self.points
        outcomes = np.unique([(win, loss), (loss, win), (tie, tie), (win, overtime_loss), (overtime_loss, win)], axis=0)
        is_home, is_away = self.fixture_teams[:, None] == np.arange(len(self.earned))[:, None]
        gains = is_home[..., None] * outcomes[:, 0] + is_away[..., None] * outcomes[:, 1]
        return gains / self.divisors[:, None, None]


def _is_feasible(race: Race, team: int, rivals: np.ndarray, count: int, sign: int) -> bool:
    """Return False if no results leave `count` of `rivals` level with `team` or else above (`sign` 1) or below (-1)."""
    worst, best = race.compute_bound(race.points.loss), race.compute_bound(race.points.win)
    largest_gaps = best[rivals] - worst[team] if sign > 0 else best[team] - worst[rivals]
    rivals = rivals[largest_gaps > -_TOLERANCE]
    if len(rivals) < count:
        return False
    if count <= 0 or race.fixture_teams.shape[1] > MAX_EXACT_FIXTURES:
        return True

    # A binary variable for each fixture's outcome, and one for each rival that switches on its inequality.
    gains = race.build_gains()
    _, fixture_count, outcome_count = gains.shape
    current = race.earned / race.divisors
    largest_gap = best.max() - worst.min()
    gaps = sign * (gains[rivals] - gains[team]).reshape(len(rivals), -1)
    one_outcome = np.kron(np.eye(fixture_count), np.ones(outcome_count))
    is_rival_variable = np.append(np.zeros(gaps.shape[1]), np.ones(len(rivals)))
    constraints = [
        LinearConstraint(np.hstack([one_outcome, np.zeros((fixture_count, len(rivals)))]), 1, 1),
        LinearConstraint(
            np.hstack([gaps, -largest_gap * np.eye(len(rivals))]),
            lb=sign * (current[team] - current[rivals]) - largest_gap,
        ),
        LinearConstraint(is_rival_variable, lb=count),
    ]
    objective = np.zeros(len(is_rival_variable))
    options = {"node_limit": _NODE_LIMIT}
    result = milp(objective, integrality=1, bounds=Bounds(0, 1), constraints=constraints, options=options)
    return result.status != _INFEASIBLE


def list_statuses(
    race: Race, divisions: np.ndarray, positions: np.ndarray, top: int, probabilities: np.ndarray
) -> list[str | None]:
    """Return "clinched", "eliminated" or None for each team's finish in the `top` positions of its division.

    The current `positions` settle a division without fixtures. In any other, a level finish is taken as open, whatever
    the tiebreaks, and only a team whose simulated probability is 0 or 1 needs a proof.
    """
    statuses: list[str | None] = []
    for team, probability in enumerate(probabilities):
        members = np.flatnonzero(divisions == divisions[team])
        rivals = members[members != team]
        if np.isin(race.fixture_teams, members).any():
            is_clinched = probability == 1 and not _is_feasible(race, team, rivals, top, 1)
            is_eliminated = probability == 0 and not _is_feasible(race, team, rivals, len(members) - top, -1)
        else:
            is_clinched = np.sum(positions[rivals] <= positions[team]) < top
            is_eliminated = positions[team] > top
        statuses.append("clinched" if is_clinched else "eliminated" if is_eliminated else None)
    return statuses
