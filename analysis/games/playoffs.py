"""A custom league's postseason: its series, the games that were not needed, and its champions."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.games.filters import select_fixtures, select_played
from analysis.games.schema import validate_games
from analysis.games.sides import list_teams, stack_column
from analysis.games.standings import compute_standings, get_divisions, get_flag

_CONSOLATION_ROUND = r"(?i)\b(?:3rd|third|[4-9]th|fifth|seventh)[- ]place|bronze|consolation|relegation"
_FINAL_ROUND = r"(?i)final|championship"
_EARLY_ROUND = r"(?i)semi|quarter|\b[sq]f\d?\b|wild|round of|first round|play-in|prelim|eliminat|qualif|1/[248]"


@dataclass(frozen=True)
class _Series:
    """Consecutive games between two teams. `winner` and `loser` are None until it is decided."""

    games: pd.DataFrame
    winner: str | None
    loser: str | None


def _split_series(games: pd.DataFrame) -> list[pd.DataFrame]:
    """Return one season's `games`, in order, split wherever either team plays another opponent."""
    latest_series: dict[str, int] = {}
    labels = []
    for index, (home, away) in enumerate(zip(games.home, games.away, strict=True)):
        if home not in latest_series or latest_series[home] != latest_series.get(away):
            latest_series[home] = latest_series[away] = index
        labels.append(latest_series[home])
    return [rows for _, rows in games.groupby(np.array(labels, dtype=int))]


def _find_winner(games: pd.DataFrame, beaten_teams: set[str]) -> str | None:
    """Return the winner of the series `games`, or None. `beaten_teams` have lost an earlier series."""
    played, fixtures = select_played(games), select_fixtures(games)
    if played.empty:
        return None
    record = compute_standings(played).sort_values(["wins", "runs_for"], ascending=False)
    lead = record.wins.iloc[0] - record.wins.iloc[1]
    is_double_elimination = len(games) == 2 and len(beaten_teams & set(record.index)) == 1
    if lead > len(fixtures):
        return record.index[0]
    if len(fixtures):
        # One game and a conditional second are settled by the first, unless it was the loser's first defeat.
        is_replay = len(games) == 2 and lead == 1 and get_flag(fixtures, "if_necessary").all()
        needs_replay = is_double_elimination and record.index[0] in beaten_teams
        return record.index[0] if is_replay and not needs_replay else None
    if is_double_elimination:
        return _find_winner(played.tail(1), set())
    return record.index[0] if record.runs_for.iloc[0] > record.runs_for.iloc[1] else None


def _list_series(games: pd.DataFrame) -> list[_Series]:
    """Return the series of one season's postseason `games`, in order of their first games."""
    series: list[_Series] = []
    for rows in _split_series(games.sort_values(["date", "number"], kind="stable")):
        winner = _find_winner(rows, {earlier.loser for earlier in series if earlier.loser})
        loser = list_teams(rows).drop(winner)[0] if winner else None
        series.append(_Series(rows, winner, loser))
    return series


def drop_unneeded_games(schedule: pd.DataFrame) -> pd.DataFrame:
    """Return `schedule`, which has a unique index, without the `if_necessary` fixtures that will not be played.

    Those are the fixtures of a decided series, and those of a regular season that has no other fixture left.
    """
    fixtures = select_fixtures(schedule)
    is_conditional = get_flag(fixtures, "if_necessary")
    is_regular = fixtures.stage == "regular"
    open_seasons = fixtures.season[is_regular & ~is_conditional]
    unneeded = list(fixtures.index[is_conditional & is_regular & ~fixtures.season.isin(open_seasons)])
    for season in fixtures.season[is_conditional & ~is_regular].unique():
        for series in _list_series(schedule[(schedule.season == season) & (schedule.stage == "postseason")]):
            if series.winner:
                unneeded.extend(series.games.index.intersection(fixtures.index[is_conditional]))
    return schedule.drop(unneeded).reset_index(drop=True)


def _find_final(games: pd.DataFrame) -> _Series | None:
    """Return the series that left one team of the postseason `games` standing, or None."""
    series = _list_series(games)
    if not all(item.winner for item in series):
        return None
    last_series = {team: item for item in series for team in (item.winner, item.loser)}
    survivors = [item for team, item in last_series.items() if team == item.winner]
    if len(survivors) > 1:
        # The winner of an unlabelled game for third place has lost a series.
        losers = {item.loser for item in series}
        survivors = [item for item in survivors if item.winner not in losers]
    if len(survivors) != 1:
        return None
    (final,) = survivors
    label = final.games["round"].tail(1)
    loss_counts = Counter(item.loser for item in series)
    # A round robin has no final, and in it teams play on after losing twice.
    is_knockout = loss_counts[final.winner] <= 1 and max(loss_counts.values()) <= 2
    is_final = is_knockout or label.str.contains(_FINAL_ROUND).any()
    return final if is_final and not label.str.contains(_EARLY_ROUND).any() else None


def find_champions(schedule: pd.DataFrame) -> pd.DataFrame:
    """Return the winner of each finished postseason in `schedule`.

    Consecutive games between two teams are a series, which the team with more wins takes, or else the one with the
    higher total score. Games for third place are ignored, and a semi-final or a round robin decides no title.

    Args:
        schedule: A game table.

    Returns:
        A row per title: `season`, `division`, the champion `team` and the `runner_up`. Divisions that do not meet in
        the postseason have a title each; otherwise `division` is "".

    Example:
        >>> an.find_champions(an.load_games(2016, stage="postseason")).team[0]
        'CHC'
    """
    schedule = validate_games(schedule).reset_index(drop=True)
    titles = []
    for season, rows in schedule.groupby("season"):
        divisions = get_divisions(rows)
        games = rows[(rows.stage == "postseason") & ~rows["round"].str.contains(_CONSOLATION_ROUND)]
        home_divisions, away_divisions = stack_column(games).map(divisions).to_numpy().reshape(2, -1)
        brackets = home_divisions if (home_divisions == away_divisions).all() else np.full(len(games), "")
        for division, bracket in games.groupby(brackets):
            if final := _find_final(bracket):
                titles.append((season, division, final.winner, final.loser))
    return pd.DataFrame(titles, columns=["season", "division", "team", "runner_up"])
