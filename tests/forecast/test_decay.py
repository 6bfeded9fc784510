import numpy as np
import pandas as pd
import pytest

from analysis.forecast import decay


def test_decayed_sums_match_direct_formula_across_snapshots():
    rng = np.random.default_rng(0)
    season = np.sort(rng.integers(3, size=200))
    dates = pd.Series(pd.Timestamp("2000-04-01") + pd.to_timedelta(rng.integers(20, size=200) + 365 * season, "D"))
    rows = pd.DataFrame(decay.compute_time_columns(dates, np.unique(decay.to_day_numbers(dates))))
    rows["team"] = rng.choice(list("ABCDE"), 200)
    values = pd.DataFrame(rng.normal(size=(200, 2)))

    team, day, index = (rows[name].to_numpy() for name in ("team", "day", "game_day_index"))
    is_included = (team[:, None] == team) & (day[:, None] > day)
    weights = is_included * 0.5 ** (np.subtract.outer(index, index) / 7) * 0.6 ** np.subtract.outer(season, season)
    expected = weights @ values.to_numpy() / (weights.sum(axis=1, keepdims=True) + 2)

    config = decay.DecayConfig(half_life=7, offseason_decay=0.6, prior_weight=2)
    previous = None
    for mask in (season == 0, season > 0):
        sums = decay.append_entries(
            previous, rows[mask], "team", values[mask], np.ones(mask.sum()), config
        ).accumulate()
        assert sums.get_means(rows[mask]).to_numpy() == pytest.approx(expected[mask], abs=1e-6)
        previous = sums.take_snapshot(np.inf)
