import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit

import analysis as an

GAMES = pd.DataFrame({"won": [1.0, 0, 1, 0], "model": [0.8, 0.4, 0.3, 0.5], "coin": 0.5})


def simulate_forecasts(seed, count=200):
    rng = np.random.default_rng(seed)
    probability = rng.uniform(0.2, 0.8, count)
    won = (rng.random(count) < probability).astype(float)
    return pd.DataFrame({"season": rng.integers(5, size=count), "model": probability, "coin": 0.5, "won": won})


def test_scoreboard_matches_manual_calculation():
    row = an.scoreboard(GAMES, ["model"], "coin").iloc[0]
    assert (row.correct, row.brier) == (3, pytest.approx((0.04 + 0.16 + 0.49 + 0.25) / 4))
    assert row.log_loss == pytest.approx(-np.log(0.8 * 0.6 * 0.3 * 0.5) / 4)


def test_brier_difference_is_paired_t_interval():
    expected = stats.ttest_rel((GAMES.model - GAMES.won) ** 2, [0.25] * 4).confidence_interval()
    assert an.brier_difference(GAMES, "model", "coin")[1:] == pytest.approx(tuple(expected))


def test_clustered_interval_matches_statsmodels():
    games = simulate_forecasts(0)
    regression = sm.OLS((games.model - games.won) ** 2 - 0.25, np.ones(len(games)))
    expected = regression.fit(cov_type="cluster", cov_kwds={"groups": games.season}, use_t=True).conf_int().iloc[0]
    row = an.scoreboard(games, ["model"], "coin", cluster="season").iloc[0]
    assert an.brier_difference(games, "model", "coin", cluster="season")[1:] == pytest.approx(tuple(expected))
    assert (row.low, row.high) == pytest.approx(tuple(expected))


def test_single_cluster_gives_infinite_interval():
    assert an.brier_difference(GAMES.assign(season=1), "model", "coin", "season")[1:] == (-np.inf, np.inf)


def test_calibration_uses_wilson_interval():
    row = an.calibration([0.7] * 10, [1] * 6 + [0] * 4, bins=[0.5]).iloc[0]
    assert (row.low, row.high) == pytest.approx(tuple(stats.binomtest(6, 10).proportion_ci(method="wilson")))


def test_calibration_slope_detects_doubled_log_odds():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=20_000)
    slope = an.calibration_slope(expit(2 * logits), rng.random(20_000) < expit(logits))
    assert slope.low < 0.5 < slope.high < 0.55


def test_calibration_slope_is_finite_under_perfect_separation():
    slope = an.calibration_slope([0.7, 0.6, 0.2], [1, 1, 0])
    assert slope.low < 1 < slope.value < slope.high < 100


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("index", [np.arange(215)[::-1], np.zeros(215), [f"game {n}" for n in range(215)]])
def test_scores_ignore_row_order_index_missing_values_and_ties(seed, index):
    games = simulate_forecasts(seed)
    unscorable = [games[:5].assign(model=np.nan), games[:5].assign(won=np.nan), games[:5].assign(won=0.5)]
    edited = pd.concat([games, *unscorable]).sample(frac=1, random_state=seed).set_axis(index)
    for table in (edited, edited.convert_dtypes()):
        for cluster in (None, "season"):
            actual, expected = (an.scoreboard(rows, ["coin", "model"], "coin", cluster) for rows in (table, games))
            pd.testing.assert_frame_equal(actual, expected)
        for score in (an.brier, an.calibration, an.calibration_slope):
            assert np.asarray(score(table.model, table.won)) == pytest.approx(np.asarray(score(games.model, games.won)))


@pytest.mark.parametrize("score", [an.brier, an.calibration, an.calibration_slope])
def test_series_are_aligned_by_index_and_single_columns_are_flattened(score):
    games = simulate_forecasts(1)
    expected = np.asarray(score(games.model, games.won))
    for probability in (games.model.sort_values(), games[["model"]][::-1], games[["model"]].to_numpy()):
        assert np.asarray(score(probability, games.won)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: an.brier([60], [1]), "chance must contain probabilities from 0 to 1, got 60"),
        (lambda: an.brier([0.6], [-1]), "won must contain .* got -1"),
        (lambda: an.brier([0.6], ["home"]), "won must contain numbers"),
        (lambda: an.brier([0.6], [1, 0]), "same length"),
        (lambda: an.brier(GAMES[["model", "coin"]], GAMES.won), r"one column, got the shape \(4, 2\)"),
        (lambda: an.brier(GAMES.model.set_axis([1, 2, 3, 4]), GAMES.won), "same index"),
        (lambda: an.brier([np.nan], [1]), "no games to score"),
        (lambda: an.calibration(GAMES.model, GAMES.won, 0), "bins must be an integer"),
        (lambda: an.calibration(GAMES.model, GAMES.won, [0.6, 0.4]), "ascending"),
        (lambda: an.scoreboard(GAMES, ["other"], "coin"), "column 'other'"),
        (lambda: an.scoreboard(GAMES, ["model"], "coin", "season"), "column 'season'"),
        (lambda: an.scoreboard(GAMES.assign(season=None), ["model"], "coin", "season"), "missing in 4"),
        (lambda: an.scoreboard(GAMES.assign(coin=50), ["model"], "coin"), "coin must contain probabilities"),
    ],
)
def test_invalid_argument_is_named(call, message):
    with pytest.raises(an.MatchupsError, match=message):
        call()


def test_season_without_fivethirtyeight_forecasts_is_not_scored(real):
    games = an.load_games("2022-2023")
    games = an.backtest.outcomes(games).assign(model=an.fivethirtyeight_chances(games))
    assert an.scoreboard(games, ["model"], "model").accuracy.iloc[0] == pytest.approx(0.608, abs=5e-4)
    assert an.calibration(games.model, games.won, bins=4).games.iloc[-1] == 608
