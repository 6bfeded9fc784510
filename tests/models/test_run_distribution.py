import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import MatchupsError, simulate_league
from analysis.models import run_distribution


def test_poisson_win_probability_matches_skellam_without_ties():
    margin = stats.skellam(5.1, 3.2)
    assert run_distribution.compute_win_probability([5.1, 3.2]) == pytest.approx(margin.sf(0) / (1 - margin.pmf(0)))


@pytest.mark.parametrize("means", [(4.5, 3.0), (0.2, 30.0)])
def test_score_grid_matches_negative_binomial_and_win_probability(means):
    grid = run_distribution.score_grid(*means, shape=4)
    assert grid.sum() == pytest.approx(1)
    assert grid.sum(axis=1)[:9] == pytest.approx(stats.nbinom.pmf(range(9), 4, 4 / (4 + means[0])))
    assert run_distribution.compute_win_probability(means, 4) == pytest.approx(
        np.tril(grid, -1).sum() / (1 - grid.trace())
    )


def test_equal_means_give_probability_one_half():
    assert run_distribution.compute_win_probability([[4, 4], [0, 0]]) == pytest.approx([0.5, 0.5])


def test_adjust_odds_skips_neutral_sites():
    assert run_distribution.adjust_odds([0.5, 0.5, 1], 1.17, [False, True, False]) == pytest.approx(
        [1.17 / 2.17, 0.5, 1]
    )


@pytest.mark.parametrize("odds", [-1, 0, np.nan])
def test_adjust_odds_rejects_invalid_odds(odds):
    with pytest.raises(MatchupsError, match="home_odds"):
        run_distribution.adjust_odds([0.5], odds)


@pytest.mark.parametrize("arguments", [(-1, 4), (4, np.nan), (4, 4, 0)])
def test_score_grid_rejects_invalid_means_and_shape(arguments):
    with pytest.raises(MatchupsError, match=r"(home|away|shape) must be finite.*got"):
        run_distribution.score_grid(*arguments)


def test_extra_innings_probability_matches_simulation():
    rng, rates = np.random.default_rng(0), np.array([[2.0], [1.0]]) / 9
    home, away = rng.negative_binomial(0.2, 0.2 / (0.2 + rates), (50, 2, 40_000)).cumsum(axis=0)[8:].swapaxes(0, 1)
    final = (home - away)[(home != away).argmax(axis=0), np.arange(40_000)]
    assert run_distribution.compute_extra_innings_win_probability([2, 1], 1.8, 9) == pytest.approx(
        (final > 0).mean(), abs=0.006
    )
    assert run_distribution.compute_win_probability([2, 1], 1.8) > (final > 0).mean() + 0.01


def test_expected_extra_innings_match_simulation():
    games = simulate_league(12, 1, 400, runs=1.4, spread=0, home_edge=0).games
    expected = run_distribution.compute_expected_extra_innings(1.4, 1.4 * 0.45 / 0.49, 9)
    assert games.innings_played.mean() - 9 == pytest.approx(expected, abs=0.2)


def test_adjust_odds_aligns_series_and_keeps_missing_values():
    probability = pd.Series([0.5, 0.5, np.nan], index=list("abc"))
    neutral = pd.Series([False, False, True], index=list("cba"))
    assert run_distribution.adjust_odds(probability, 1.5, neutral) == pytest.approx([0.5, 0.6, np.nan], nan_ok=True)


@pytest.mark.parametrize(
    ("probability", "neutral", "message"),
    [([60], False, "chance.*got 60"), ([[0.5], [0.5]], [True, False], "shape"), ([0.5], ["no"], "neutral")],
)
def test_adjust_odds_rejects_invalid_arguments(probability, neutral, message):
    with pytest.raises(MatchupsError, match=message):
        run_distribution.adjust_odds(probability, 1.17, neutral)


@pytest.mark.parametrize("most", [-1, 2.5, None])
def test_run_chances_rejects_invalid_most(most):
    with pytest.raises(MatchupsError, match=f"most must be an integer.*got {most}"):
        run_distribution.run_chances(4, None, most)
