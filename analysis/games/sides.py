"""Home and away columns as one column: every home side, followed by every away side."""

import numpy as np
import pandas as pd

SIDES = ("home", "away")


def stack_column(games: pd.DataFrame, name: str | None = None) -> pd.Series:
    """Return `home_<name>` followed by `away_<name>`, or the teams if `name` is None."""
    columns = [f"{side}_{name}" if name else side for side in SIDES]
    return pd.concat([games[column] for column in columns], ignore_index=True)


def get_opposite[T: (pd.Series, pd.DataFrame, np.ndarray)](values: T) -> T:
    """Return, for each of the stacked `values`, the value of the other side of the same game."""
    order = np.roll(np.arange(len(values)), len(values) // 2)
    if isinstance(values, np.ndarray):
        return values[order]
    return values.iloc[order].reset_index(drop=True)


def list_teams(games: pd.DataFrame) -> pd.Index:
    """Return the sorted teams of `games`."""
    return pd.Index(stack_column(games).unique(), name="team").sort_values()


def get_starter_names(games: pd.DataFrame) -> pd.Series:
    """Return each starter's name, indexed by id."""
    ids = stack_column(games, "starter")
    return stack_column(games, "starter_name").fillna(ids).groupby(ids).last()


def list_paired_columns(games: pd.DataFrame) -> list[str]:
    """Return each `x` for which `games` has both `home_x` and `away_x`."""
    home_columns = [str(column) for column in games if str(column).startswith("home_")]
    names = [column.removeprefix("home_") for column in home_columns]
    return [name for name in names if f"away_{name}" in games]


def swap_sides(games: pd.DataFrame, mask: pd.Series) -> pd.DataFrame:
    """Return `games` with the home and away columns exchanged in the rows where `mask` is true."""
    swapped = games.copy()
    for column in games.columns.intersection(["forfeit", "winner"]):
        other_side = games[column].replace({"home": "away", "away": "home"})
        swapped[column] = games[column].mask(mask, other_side)
    pairs = [(f"home_{name}", f"away_{name}") for name in list_paired_columns(games)]
    for home, away in [SIDES, *pairs]:
        swapped[home] = games[home].mask(mask, games[away])
        swapped[away] = games[away].mask(mask, games[home])
    return swapped
