"""FiveThirtyEight's published game forecasts (CC BY 4.0)."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import DataUnavailableError, InputError
from analysis.games import clubs
from analysis.games.schema import validate_games
from analysis.mlb import download, store

SEASONS = range(2016, 2023)
FILE_NAME = "mlb_games.csv"
SHA256 = "2e0c471d179bba588e0ebbdee746306bf2384d8b7f1b7f673ede7a72f6cd0437"
_KEYS = ["date", "home", "away"]
# This second game was suspended, and the file dates it by its resumption. The day's one row is game 1's.
_REDATED_GAME = (pd.Timestamp("2021-07-21"), "ATL", "SDP", 2)


def _has_valid_checksum(content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == SHA256


def _validate_checksum(content: bytes) -> None:
    if not _has_valid_checksum(content):
        raise ValueError("its SHA-256 differs from the published file's")


def fetch_forecasts() -> Path | None:
    """Return the stored file, downloading it if it is absent or corrupt, or None if that fails."""
    path = store.get_path("fivethirtyeight", FILE_NAME)
    if path.is_file() and not _has_valid_checksum(path.read_bytes()):
        path.unlink(missing_ok=True)
    try:
        return store.fetch_file("fivethirtyeight", FILE_NAME, _validate_checksum, optional=True)
    except DataUnavailableError as error:
        download.warn_once(f"FiveThirtyEight's forecasts are left out. {error}")
        return None


def read_forecasts(file: Path) -> pd.DataFrame:
    return pd.read_csv(file, parse_dates=["date"])[["date", "team1", "team2", "dh", "prob1"]]


def _index_forecasts(rows: pd.DataFrame) -> pd.Series:
    """Return the home team's probability, indexed by _KEYS and the game's `number`."""
    codes = {spelling: code for code in clubs.CLUBS for spelling in clubs.list_spellings(code)}
    rows = rows.assign(home=rows.team1.map(codes), away=rows.team2.map(codes))
    is_doubleheader = rows.duplicated(_KEYS, keep=False)
    # `dh` = 1 marks the first game. A single row has any number, because a doubleheader can change hosts.
    numbered = [rows[is_doubleheader].assign(number=2 - rows.dh[is_doubleheader])]
    numbered += [rows[~is_doubleheader].assign(number=number) for number in (0, 1, 2)]
    probabilities = pd.concat(numbered).set_index([*_KEYS, "number"]).prob1
    return probabilities.drop([_REDATED_GAME], errors="ignore")


def fivethirtyeight_chances(games: pd.DataFrame) -> pd.Series:
    """Return the win probability that FiveThirtyEight gave the home team in each of `games`, from 2016 to 2022.

    Args:
        games: Major-league games, in any order. They are matched by `date`, `home`, `away` and `number`,
            which must be 1 or 2 in a doubleheader.

    Returns:
        A Series with the index of `games`. It is NaN where there is no forecast, and throughout if the file
        is unavailable.

    Example:
        >>> int(an.fivethirtyeight_chances(an.load_games(2016)).count())
        2428
    """
    games = validate_games(games)
    if games.date.isna().any():
        raise InputError(f"games needs a date in every row, got {games.date.isna().sum():,} without one.")
    file = fetch_forecasts()
    if file is None:
        return pd.Series(np.nan, index=games.index, name="fivethirtyeight")
    forecasts = _index_forecasts(read_forecasts(file))
    keys = [games.date, clubs.franchises(games.home), clubs.franchises(games.away)]
    probabilities = forecasts.reindex(pd.MultiIndex.from_arrays([*keys, games.number])).to_numpy()
    is_listed = pd.MultiIndex.from_arrays(keys).isin(forecasts.index.droplevel("number"))
    ambiguous = games[is_listed & np.isnan(probabilities) & ~games.number.isin([1, 2])]
    if len(ambiguous):
        game = ambiguous.iloc[0]
        raise InputError(
            f"number must be 1 or 2 for the doubleheader of {game.away} at {game.home} on {game.date:%Y-%m-%d}, "
            f"got {game.number}."
        )
    return pd.Series(probabilities, index=games.index, name="fivethirtyeight")
