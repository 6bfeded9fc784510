"""The table with a row per side, on which every model formula is evaluated."""

import numpy as np
import pandas as pd

from analysis.games.schema import validate_games
from analysis.games.sides import SIDES, get_opposite, list_paired_columns, stack_column


def stack_sides(games: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each side of each game: the home sides in the order of `games`, then the away sides.

    Args:
        games: A game table.

    Returns:
        `team`, `opponent`, `side` ("home" or "away"), `at_home` (1 for the home side, unless the site is neutral),
        `runs` and `opponent_runs`. Each pair of columns `home_x` and `away_x` becomes `x` and `opponent_x`, or
        `team_x` and `opponent_team_x` if that name is in use. That gives `starter` and, in the major leagues,
        `rest_days`, `starter_throws` and `lineup`. Every other column is repeated for both sides.

    Example:
        >>> sides = an.stack_sides(an.load_games(2016))
        >>> sides.groupby("team").runs.sum().idxmax()
        'BOS'
    """
    return build_side_table(validate_games(games))


def build_side_table(games: pd.DataFrame) -> pd.DataFrame:
    """Return `stack_sides(games)` for a table that is already validated."""
    team = stack_column(games)
    runs = stack_column(games, "score")
    columns = {
        "team": team,
        "opponent": get_opposite(team),
        "side": np.repeat(SIDES, len(games)),
        "at_home": np.append(~games.neutral, np.zeros(len(games), dtype=int)),
        "runs": runs,
        "opponent_runs": get_opposite(runs),
    }
    paired_names = list_paired_columns(games)
    for name in paired_names:
        in_use = any(column in columns or column in games for column in (name, f"opponent_{name}"))
        column = f"team_{name}" if in_use else name
        columns[column] = stack_column(games, name)
        columns[f"opponent_{column}"] = get_opposite(stack_column(games, name))

    paired_columns = [f"{side}_{name}" for name in paired_names for side in SIDES]
    shared = games.drop(columns=[*SIDES, *paired_columns])
    shared = shared.rename(columns={name: f"game_{name}" for name in columns})
    return pd.concat([pd.DataFrame(columns), pd.concat([shared, shared], ignore_index=True)], axis=1)
