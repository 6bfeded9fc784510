import itertools

import numpy as np
import pytest

import analysis as an


@pytest.mark.parametrize("best_of", [1, 3, 5, 7])
def test_series_lengths_match_enumeration(best_of):
    probabilities, needed = np.random.default_rng(best_of).random(best_of), best_of // 2 + 1
    for wins, losses in itertools.product(range(needed), repeat=2):
        expected, played = np.zeros((best_of + 1, 2)), wins + losses
        for remaining in itertools.product([True, False], repeat=best_of - played):
            scores = np.array([wins + np.cumsum(remaining), losses + np.cumsum(np.logical_not(remaining))]).T
            game, side = np.argwhere(scores == needed)[0]
            expected[played + game + 1, side] += np.where(
                remaining, probabilities[played:], 1 - probabilities[played:]
            ).prod()
        assert an.series_lengths(probabilities, wins, losses).to_numpy() == pytest.approx(expected[needed:])


def test_series_probability_known_values():
    assert an.series_probability([0.6] * 3) == pytest.approx(0.648)
    assert (an.series_probability([0.1] * 7, wins=4, losses=1), an.series_probability([0.9] * 3, losses=2)) == (1, 0)


@pytest.mark.parametrize(
    "call", [([0.5, 0.5],), ([1.2],), ([np.nan],), ([0.5] * 3, 2, 2), ([0.5] * 3, -1), ([0.5] * 3, 0.5), ("abc",)]
)
def test_invalid_series_is_rejected(call):
    with pytest.raises(an.MatchupsError):
        an.series_probability(*call)


@pytest.mark.slow
def test_real_games_follow_home_patterns(real):
    games = an.load_games(range(1998, 2026), "postseason")
    planned = an.real_series(games)
    assert (planned.series.nunique(), planned.home_starter.count()) == (238, 0)
    for _, plan in planned.groupby("series"):
        pair = [plan.home.iloc[0], plan.away.iloc[0]]
        hosts = games.home[(games.season == plan.season.iloc[0]) & games.home.isin(pair) & games.away.isin(pair)]
        assert hosts.tolist() == plan.home[: len(hosts)].tolist()


@pytest.mark.slow
def test_series_odds_lists_only_known_series(real):
    assert an.series_odds(2015, "2015-09-01").empty
    assert an.series_odds(2015).empty
    opening = an.series_odds(2015, "2015-10-06")
    assert opening["round"].tolist() == ["wildcard"] * 2 + ["divisionseries"] * 2
    final = an.series_odds(2015, "2015-11-01").iloc[0]
    assert (final["first"], final.second, final.first_wins, final.second_wins) == ("KCR", "NYM", 3, 1)
    assert 0.8 < final.first_chance < 0.95
