"""The division of one season into games to fit and games to forecast."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from analysis.games.filters import select_decided, select_played, select_with_result
from analysis.games.schema import COLUMNS, RESULT_COLUMNS
from analysis.games.sides import SIDES, list_teams

SCHEMES = ("postseason", "late_season", "walk_forward")
# The proportion of the regular season that "late_season" forecasts.
HELD_OUT = 0.2
DEFAULT_REFIT_DAYS = 30
# The columns outside the schema that the major-league loaders add, all known before the first pitch.
PREGAME_SIDE_COLUMNS = [f"{side}_{name}" for name in ("rest_days", "starter_throws", "lineup") for side in SIDES]


class Fold(NamedTuple):
    """Games to fit, all of which ended before the first of the games to forecast."""

    training: pd.DataFrame
    test: pd.DataFrame


def _build_fold(training: pd.DataFrame, test: pd.DataFrame) -> Fold:
    """Return the fold without the training games that ended too late, or the test games that cannot be scored."""
    # The comparison is false for a missing date, so an undated game stays.
    training = training[~(training.completed >= test.date.min())] if test.date.notna().any() else training
    rated_teams = list_teams(select_with_result(training))
    test = select_decided(test)
    return Fold(training.reset_index(drop=True), test[test.home.isin(rated_teams) & test.away.isin(rated_teams)])


def _split_late_season(regular: pd.DataFrame) -> Fold:
    if regular.date.isna().all():
        training_count = int(len(regular) * (1 - HELD_OUT))
        return _build_fold(regular.iloc[:training_count], regular.iloc[training_count:])
    dated = regular[regular.date.notna()]
    first_test_date = dated.date.iloc[int(len(dated) * (1 - HELD_OUT))]
    return _build_fold(dated[dated.date < first_test_date], dated[dated.date >= first_test_date])


def _split_walk_forward(played: pd.DataFrame, refit_days: int) -> list[Fold]:
    if played.date.isna().all():
        return []
    opening_day = played.date.min()
    period = (played.date - opening_day).dt.days // refit_days
    folds = []
    for index in period[period > 0].unique():
        refit_date = opening_day + pd.Timedelta(days=index * refit_days)
        folds.append(_build_fold(played[played.completed < refit_date], played[period == index]))
    return folds


def build_folds(games: pd.DataFrame, scheme: str, refit_days: int = DEFAULT_REFIT_DAYS) -> list[Fold]:
    """Return the folds of `games`, one validated season, in date order. Only "walk_forward" gives several."""
    played = select_played(games)
    if played.date.notna().any():
        played = played.sort_values(["date", "number"], kind="stable")
    regular = played[played.stage == "regular"]
    if scheme == "postseason":
        return [_build_fold(regular, played[played.stage == "postseason"])]
    if scheme == "late_season":
        return [_split_late_season(regular)]
    return _split_walk_forward(played, refit_days)


def hide_results(games: pd.DataFrame, pregame_columns: Iterable[str] = ()) -> pd.DataFrame:
    """Return validated `games` as fixtures. Of the columns outside the schema, only those known before a game stay."""
    visible = {*COLUMNS, *PREGAME_SIDE_COLUMNS, *pregame_columns}
    fixtures = games[[column for column in games if column in visible]].reset_index(drop=True)
    for column in RESULT_COLUMNS:
        # A new column, since a masked integer array would still hold the values.
        fixtures[column] = pd.Series(index=fixtures.index, dtype=COLUMNS[column])
    fixtures["completed"] = fixtures.date
    # A fit takes an unseen starter or park in a sourced record as new, and in any other row as a typo.
    fixtures["source"] = fixtures.source.fillna("backtest")
    for side in SIDES:
        fixtures[f"{side}_starter_name"] = fixtures[f"{side}_starter_name"].fillna(fixtures[f"{side}_starter"])
    return fixtures
