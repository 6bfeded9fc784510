"""Exponentially decayed sums by key. A lookup reads only earlier days, which prevents leakage."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# A gap between games of more than this many days is an offseason.
MIN_OFFSEASON_DAYS = 110
# An entry's id is `key_index * KEY_STRIDE + KEY_STRIDE // 2 + day`, which sorts by key and then by day.
KEY_STRIDE = 10_000_000
TIME_COLUMNS = ["day", "game_day_index", "offseason_count"]


def to_day_numbers(dates: pd.Series) -> np.ndarray:
    """Return `dates` as days since 1970-01-01."""
    return dates.to_numpy("datetime64[D]").astype(int)


def compute_time_columns(dates: pd.Series, game_days: np.ndarray) -> dict[str, np.ndarray]:
    """Return TIME_COLUMNS: each date's day number, and the counts of `game_days` and offseasons before it."""
    day = to_day_numbers(dates)
    index = np.searchsorted(game_days, day)
    previous_days = np.append(0, game_days)
    offseason_counts = np.append(0, np.cumsum(np.diff(previous_days) > MIN_OFFSEASON_DAYS))
    follows_offseason = day - previous_days[index] > MIN_OFFSEASON_DAYS
    return {
        "day": day,
        "game_day_index": index,
        "offseason_count": offseason_counts[index] + follows_offseason,
    }


@dataclass(frozen=True)
class DecayConfig:
    """How entries lose weight, and how their mean is shrunk.

    Attributes:
        half_life: The time in which a weight halves, in units of `time_column`.
        offseason_decay: The factor that each offseason applies to a weight.
        prior_weight: The weight at which a mean is shrunk halfway to 0. One value, or one per column.
        time_column: "game_day_index" or "day".
    """

    half_life: float = np.inf
    offseason_decay: float = 1.0
    prior_weight: float | list[float] | np.ndarray = 1.0
    time_column: str = "game_day_index"

    def count_half_lives(self, rows: pd.DataFrame) -> np.ndarray:
        """Return the time of each of `rows` in half-lives, offseasons included."""
        within_seasons = rows[self.time_column].to_numpy() / self.half_life
        return within_seasons - rows.offseason_count.to_numpy() * np.log2(self.offseason_decay)


def configure_moving_average(half_life: float) -> DecayConfig:
    """Return the configuration of an exponential moving average with negligible shrinkage."""
    return DecayConfig(half_life, prior_weight=1e-3)


@dataclass(frozen=True)
class DecayedSums:
    """The sums of each key (a team, player or park) at the end of each day on which they changed.

    Attributes:
        key_column: The column of a query that holds the key.
        config: The decay and the shrinkage.
        columns: The names of the totals.
        keys: The distinct keys.
        entry_ids: Each entry's key and day as one integer, ascending.
        half_lives: Each entry's time, in half-lives.
        sums: A row per entry: the totals, followed by their weights.
    """

    key_column: str
    config: DecayConfig
    columns: list[str]
    keys: pd.Index
    entry_ids: np.ndarray
    half_lives: np.ndarray
    sums: np.ndarray

    def get_means(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Return totals / (weights + prior_weight) for each row's key, from entries with day < rows.day.

        A key with no such entry has zeros.
        """
        query_ids = _encode_entry_ids(self.keys, rows[self.key_column], rows.day)
        previous = np.searchsorted(self.entry_ids, query_ids) - 1
        matched = np.flatnonzero(previous >= 0)
        same_key = self.entry_ids[previous[matched]] // KEY_STRIDE == query_ids[matched] // KEY_STRIDE
        matched = matched[same_key]
        entries = previous[matched]

        decay = np.exp2(self.half_lives[entries] - self.config.count_half_lives(rows)[matched])
        sums = np.zeros((len(rows), self.sums.shape[1]))
        sums[matched] = self.sums[entries] * decay[:, None]
        totals, weights = np.hsplit(sums, [len(self.columns)])
        return pd.DataFrame(totals / (weights + self.config.prior_weight), rows.index, self.columns)

    def take_snapshot(self, day: float) -> DecayedSums:
        """Return a copy with only each key's last entry before `day`."""
        earlier = np.flatnonzero(self.entry_ids % KEY_STRIDE - KEY_STRIDE // 2 < day)
        last = earlier[np.diff(self.entry_ids[earlier] // KEY_STRIDE, append=-1) != 0]
        return replace(self, entry_ids=self.entry_ids[last], half_lives=self.half_lives[last], sums=self.sums[last])

    def accumulate(self) -> DecayedSums:
        """Return a copy with one entry per key and day: the decayed sum of that key's entries up to it."""
        entry_ids, first = np.unique(self.entry_ids, return_index=True)
        sums = np.add.reduceat(self.sums, first)
        half_lives = self.half_lives[first]
        # The recurrence is vectorized over keys: every second entry, then every third, and so on.
        rank = np.arange(len(entry_ids)) - np.searchsorted(entry_ids, entry_ids - entry_ids % KEY_STRIDE)
        for entries in np.split(np.argsort(rank), np.cumsum(np.bincount(rank)))[1:]:
            decay = np.exp2(half_lives[entries - 1] - half_lives[entries])
            sums[entries] += decay[:, None] * sums[entries - 1]
        # float32 halves the size of the cache, and changes probabilities by less than 1e-6.
        return replace(self, entry_ids=entry_ids, half_lives=half_lives, sums=sums.astype(np.float32))


def _encode_entry_ids(keys: pd.Index, row_keys: pd.Series, days: pd.Series) -> np.ndarray:
    """Return the entry id of each key and day. It is negative for a key that is not in `keys`."""
    codes, distinct_keys = pd.factorize(row_keys)
    key_indices = np.append(keys.get_indexer(distinct_keys), -1)[codes]
    return key_indices * KEY_STRIDE + KEY_STRIDE // 2 + days.to_numpy()


def append_entries(
    previous: DecayedSums | None,
    rows: pd.DataFrame,
    key_column: str,
    totals: pd.DataFrame,
    weights: ArrayLike,
    config: DecayConfig,
) -> DecayedSums:
    """Return the entries of `previous`, and one for each of `rows` that has a key. Nothing is accumulated."""
    keys = pd.Index(rows[key_column].dropna().unique())
    if previous:
        keys = previous.keys.append(keys).unique()
    entry_ids = _encode_entry_ids(keys, rows[key_column], rows.day)
    half_lives = config.count_half_lives(rows)
    sums = np.column_stack([totals.to_numpy(float), np.asarray(weights, dtype=float)])
    if previous:
        entry_ids = np.append(previous.entry_ids, entry_ids)
        half_lives = np.append(previous.half_lives, half_lives)
        sums = np.vstack([previous.sums, sums])
    order = np.argsort(entry_ids, kind="stable")
    order = order[entry_ids[order] >= 0]
    return DecayedSums(key_column, config, list(totals), keys, entry_ids[order], half_lives[order], sums[order])
