"""A league's table under its own rules. One ranking serves the real season and simulated ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
lazy from scipy.sparse import csr_array

from analysis.errors import InputError
from analysis.games.filters import select_played
from analysis.games.rules import DEFAULT_TIEBREAKS, PERCENTAGE_POINTS, Points, parse_points, parse_tiebreaks
from analysis.games.schema import validate_games
from analysis.games.sides import get_opposite, stack_column
from analysis.games.standings import (
    compute_winning_percentage,
    get_divisions,
    get_flag,
    get_shootout_results,
    stack_awarded_results,
)

# Totals are compared at this precision, so that fractional points that sum to the same value are level.
_COMPARISON_DECIMALS = 9


@dataclass(frozen=True)
class SideResults:
    """Results by simulation and side: every home side, followed by every away side. Real results have one row.

    Attributes:
        team: Each side's index among the teams.
        result: 1 for a win, 0 for a tie and -1 for a loss.
        scored: The side's score.
        overtime: Whether the game was decided in overtime or by a shoot-out.
    """

    team: np.ndarray
    result: np.ndarray
    scored: np.ndarray
    overtime: np.ndarray

    def sum_by_team(self, values: np.ndarray, team_count: int) -> np.ndarray:
        side_count = len(self.team)
        incidence = csr_array((np.ones(side_count), (np.arange(side_count), self.team)), (side_count, team_count))
        return values @ incidence

    def compute_points(self, points: Points) -> np.ndarray:
        conditions = [self.result > 0, self.result == 0, self.overtime]
        return np.select(conditions, [points.win, points.tie, points.overtime_loss], points.loss)


def select_regular_season(schedule: pd.DataFrame) -> pd.DataFrame:
    """Validate `schedule` and return its regular-season rows, which must be of one season."""
    schedule = validate_games(schedule).query("stage == 'regular'")
    if schedule.season.nunique() != 1:
        raise InputError(f"schedule must contain one regular season, got {schedule.season.nunique()}.")
    return schedule


def build_side_results(schedule: pd.DataFrame, teams: pd.Index) -> SideResults:
    """Return the played games of `schedule`. A forfeit and a game without scores add no score."""
    games = select_played(schedule)
    scores = stack_column(games, "score").astype(float).where(np.tile(games.forfeit.isna(), 2)).fillna(0)
    is_overtime = get_flag(games, "overtime") | (get_shootout_results(games) != 0)
    return SideResults(
        team=teams.get_indexer(stack_column(games)),
        result=stack_awarded_results(games)[None],
        scored=scores.to_numpy()[None],
        overtime=np.tile(is_overtime & games.forfeit.isna().to_numpy(), 2)[None],
    )


def compute_totals(parts: Sequence[SideResults], team_count: int, points: Points | None) -> dict[str, np.ndarray]:
    """Return the table's columns over all `parts`, each by simulation and team. `pct` is NaN without a game."""
    totals: dict[str, np.ndarray] = {}
    for sides in parts:
        columns = {
            "wins": sides.result > 0,
            "losses": sides.result < 0,
            "ties": sides.result == 0,
            "overtime_losses": (sides.result < 0) & sides.overtime,
            "scored": sides.scored,
            "allowed": get_opposite(sides.scored.T).T,
        }
        if points:
            columns["points"] = sides.compute_points(points)
        for name, values in columns.items():
            totals[name] = totals.get(name, 0) + sides.sum_by_team(values, team_count)
    with np.errstate(invalid="ignore"):
        totals["pct"] = compute_winning_percentage(totals["wins"], totals["losses"], totals["ties"])
    return totals | {"difference": totals["scored"] - totals["allowed"]}


def _refine_ranks(ranks: np.ndarray, key: np.ndarray) -> np.ndarray:
    """Return the number of teams ahead of each, by ascending `ranks` and then descending `key`, in each row."""
    key = key.round(_COMPARISON_DECIMALS)
    order = np.lexsort((-key, ranks))
    sorted_ranks, sorted_key = (np.take_along_axis(values, order, axis=1) for values in (ranks, key))
    is_first = (np.diff(sorted_ranks, prepend=np.nan) != 0) | (np.diff(sorted_key, prepend=np.nan) != 0)
    refined = np.empty_like(order)
    np.put_along_axis(refined, order, np.maximum.accumulate(is_first * np.arange(key.shape[1]), axis=1), axis=1)
    return refined


def _compute_head_to_head(parts: Sequence[SideResults], ranks: np.ndarray, points: Points | None) -> np.ndarray:
    """Return each team's points, or else its winning percentage, in its games against teams of equal rank."""
    earned, game_count = np.zeros((2, *ranks.shape))
    for sides in parts:
        is_level = ranks[:, sides.team] == ranks[:, get_opposite(sides.team)]
        earned += sides.sum_by_team(is_level * sides.compute_points(points or PERCENTAGE_POINTS), ranks.shape[1])
        game_count += sides.sum_by_team(is_level, ranks.shape[1])
    return earned if points else np.divide(earned, game_count, out=np.full(ranks.shape, 0.5), where=game_count > 0)


def compute_positions(
    parts: Sequence[SideResults],
    totals: dict[str, np.ndarray],
    divisions: np.ndarray,
    points: Points | None,
    tiebreaks: Sequence[str],
    rng: np.random.Generator | None = None,
) -> np.ndarray:
    """Return each team's position in its division, by simulation and team.

    Teams that `tiebreaks` leave level share a position or, given `rng`, are ordered at random.
    """
    primary_key = totals["points"] if points else np.nan_to_num(totals["pct"], nan=0.5)
    division_codes = np.unique(divisions, return_inverse=True)[1]
    division_starts = np.searchsorted(np.sort(division_codes), division_codes)
    ranks = _refine_ranks(np.broadcast_to(division_starts, primary_key.shape), primary_key)
    for name in tiebreaks:
        key = _compute_head_to_head(parts, ranks, points) if name == "head_to_head" else totals[name]
        ranks = _refine_ranks(ranks, -key if name == "allowed" else key)
    if rng:
        ranks = _refine_ranks(ranks, rng.random(ranks.shape))
    return ranks - division_starts + 1


def build_league_table(
    schedule: pd.DataFrame,
    points: str | Sequence[float] | None = None,
    tiebreaks: str | Sequence[str] = DEFAULT_TIEBREAKS,
) -> pd.DataFrame:
    """Return the table of one regular season under a league's own rules.

    Results count as in `standings`. With the columns `home_division` and `away_division`, each division is ordered
    separately, on all of its teams' games.

    Args:
        schedule: One season's results and fixtures. Postseason games are ignored.
        points: The points for a win, a tie, a loss and optionally a loss in overtime or a shoot-out. With None,
            teams are ordered by `pct`, and one that has not played is ordered as if it had 0.5.
        tiebreaks: What separates level teams, in order. "head_to_head" is the points, or `pct`, in games among the
            teams that are still level. The others are "wins", score "difference", most "scored" and fewest "allowed".

    Returns:
        A row per team, in order: `division` ("" if there are none), `position`, which level teams share, `team`,
        `played`, `wins`, `losses`, `ties`, `overtime_losses` (which `losses` includes), `scored`, `allowed`,
        `points` if given, `pct`, `difference` and `games_behind` the division's best margin of wins over losses.

    Example:
        >>> games = {"home": ["A", "B"], "away": ["B", "C"], "home_score": [2, 1], "away_score": [0, 1]}
        >>> table = an.build_league_table(games, points=[3, 1, 0])
        >>> table.team.tolist(), table.points.tolist()
        (['A', 'C', 'B'], [3, 1, 1])
    """
    parsed_points = None if points is None else parse_points(points)
    tiebreaks = parse_tiebreaks(tiebreaks)
    schedule = select_regular_season(schedule)
    divisions = get_divisions(schedule)
    parts = [build_side_results(schedule, divisions.index)]
    totals = compute_totals(parts, len(divisions), parsed_points)
    positions = compute_positions(parts, totals, divisions.to_numpy(), parsed_points, tiebreaks)

    records = pd.DataFrame({name: values[0] for name, values in totals.items()})
    has_fractional_points = any(value % 1 for value in parsed_points or ())
    float_columns = ["pct", "points"] if has_fractional_points else ["pct"]
    records = records.astype(dict.fromkeys(records.columns.difference(float_columns), int))
    table = pd.DataFrame({"division": divisions.array, "position": positions[0], "team": divisions.index})
    table = table.assign(played=records.wins + records.losses + records.ties).join(records)
    net_wins = table.wins - table.losses
    table["games_behind"] = (net_wins.groupby(table.division).transform("max") - net_wins) / 2
    return table.sort_values(["division", "position", "team"], ignore_index=True)
