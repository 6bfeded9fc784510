"""The effect of offseason transactions on each club's projected strength."""

import pandas as pd

from analysis.errors import InputError
from analysis.forecast.forecasts import compute_team_ratings
from analysis.forecast.leagues import build_major_leagues, replace_rosters
from analysis.forecast.state import Rosters
from analysis.games.dates import parse_season
from analysis.games.sides import list_teams, stack_column
from analysis.mlb import loading
from analysis.odds.calibration import get_strength_slope

ROSTER_COLUMNS = ["team", "player", "position"]
# The derivative of a win probability by its log odds, at 0.5.
PROBABILITY_PER_LOGIT = 0.25


def _validate_rosters(rosters: pd.DataFrame, teams: pd.Index) -> Rosters:
    if not isinstance(rosters, pd.DataFrame) or not set(ROSTER_COLUMNS) <= set(rosters):
        raise InputError(f"rosters must be a table with the columns {ROSTER_COLUMNS}, got {str(rosters)[:60]!r}.")
    players = rosters[ROSTER_COLUMNS].astype("str").sort_values(ROSTER_COLUMNS, ignore_index=True)
    is_invalid = players.isna().any(axis=1) | ~players.team.isin(teams)
    if is_invalid.any():
        row = players[is_invalid].iloc[0].tolist()
        raise InputError(f"Each row of rosters needs a team of the season, a player and a position, got {row}.")
    return Rosters(players)


def offseason_changes(season: int | str, rosters: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return how each club's opening-day strength differs from what it would be with last season's players.

    Only lineups and rotations count: bullpens and the teams' past results are the same in both projections.
    Strengths are relative to the league's mean, so the changes sum to 0.

    Args:
        season: A major-league season.
        rosters: `team`, `player` (an id) and `position` ("P" for a pitcher, "TWP" for a two-way player). The default
            is the current rosters, which exist for a live season. A club without rows keeps last season's players.

    Returns:
        A row per `team`, largest gain first: `strength_before` and `strength` in log odds, scaled as in
        `season_odds`; their difference, `change`; and `wins_change`, its approximate value over the schedule.

    Example:
        >>> rosters = pd.DataFrame({"team": ["COL"], "player": ["maddg002"], "position": ["P"]})
        >>> an.offseason_changes(1998, rosters).team[0]
        'COL'
    """
    year = parse_season(season)
    schedule = loading.load_schedule(year).query("stage == 'regular'")
    league = build_major_leagues([year])[year]
    if rosters is not None:
        new_rosters = _validate_rosters(rosters, list_teams(schedule))
    elif league[-1].rosters is not None:
        new_rosters = Rosters(league[-1].rosters.players)
    else:
        raise InputError(f"rosters is required for season {year}, which has no current rosters, got None.")

    def compute_strengths(season_rosters: Rosters | None) -> pd.Series:
        ratings = compute_team_ratings(replace_rosters(league, season_rosters), year, [schedule.date.min()])
        return get_strength_slope(0) * ratings.set_index("team").strength

    teams = pd.DataFrame({"strength_before": compute_strengths(None), "strength": compute_strengths(new_rosters)})
    teams["change"] = teams.strength - teams.strength_before
    teams["wins_change"] = teams.change * PROBABILITY_PER_LOGIT * stack_column(schedule).value_counts()
    return teams.sort_values("change", ascending=False).reset_index(names="team")
