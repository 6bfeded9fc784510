"""Retrosheet's game logs: 161 fields a game, and no header."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.mlb import retrosheet
from analysis.results_file.cells import read_columns

# Numbered from 1, as in Retrosheet's guide.
_FIELD_NUMBERS = {
    "date": 1, "number": 2, "away": 4, "away_game": 6, "home": 7, "away_score": 10, "home_score": 11,
    "outs": 12, "completed": 14, "forfeit": 15, "park": 17, "away_starter": 102, "away_starter_name": 103,
    "home_starter": 104, "home_starter_name": 105, "remarks": 160,
}  # fmt: skip
_MAX_POSTSEASON_GAMES = 20


def is_game_log(row: list[str]) -> bool:
    return len(row) >= 160 and re.fullmatch(r"\d{8}", row[0]) is not None


def read_game_log(rows: Iterator[list], first_label: int) -> pd.DataFrame:
    """Return `rows` as columns of the game table, indexed from `first_label`."""
    positions = [number - 1 for number in _FIELD_NUMBERS.values()]
    log = read_columns(rows, positions, first_label).set_axis(list(_FIELD_NUMBERS), axis=1)
    log = log[(log.home != "") | (log.away != "")].replace({"": None, "(none)": None})
    dates = retrosheet.parse_compact_dates(log.date)
    numbers = log[["away_game", "away_score", "home_score", "outs"]].apply(pd.to_numeric, errors="coerce")
    # A postseason log has no flag: its dates are in the autumn, and its game counts restart.
    is_postseason = (numbers.away_game.fillna(0) <= _MAX_POSTSEASON_GAMES).all() and (dates.dt.month >= 9).all()
    games = log.assign(
        **numbers,
        game_id=log.home + log.date + log.number,
        date=dates,
        season=dates.dt.year,
        stage="postseason" if is_postseason else "regular",
        number=log.number.map({"1": 1, "A": 1, "2": 2, "B": 2, "3": 3}).fillna(0),
        completed=retrosheet.parse_compact_dates(log.completed.str[:8]),
        innings_played=np.ceil(numbers.outs / 6),
    )
    games["home_innings"] = numbers.outs / 3 - games.innings_played
    games = retrosheet.normalize_sides(games, log.remarks.str.contains("HTBF", na=False))
    return games.drop(columns=["away_game", "outs", "remarks"])
