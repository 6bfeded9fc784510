from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import analysis as an
from analysis.forecast import elo, tuning
from analysis.forecast.constants import Constants
from analysis.games.results import get_margins
from analysis.mlb import loading


def test_search_converges_to_known_minimum():
    def compute_loss(constants):
        return 50 * np.log(constants.park_half_life / 200) ** 2

    best = tuning.search_coordinates(Constants(), ["park_half_life"], compute_loss, print)
    assert best.park_half_life == pytest.approx(200, rel=0.15)


def test_baseline_objective_without_updates_is_log_loss_of_home_advantage(fake_history, monkeypatch):
    monkeypatch.setattr(tuning, "FIRST_SCORED", 1996)
    games = an.load_games(range(1995, 1998), "all")
    scored = games[games.season >= 1996]
    log_odds = np.sign(get_margins(scored)) * elo.HOME_ADVANTAGE * ~scored.neutral
    expected = -np.log(expit(log_odds)).sum()
    assert tuning.compute_baseline_objective(games, Constants(baseline_elo_step=0)) == pytest.approx(expected)
    assert tuning.compute_baseline_objective(games, Constants(baseline_elo_step=0.3)) > expected + 1


def test_objective_prefers_park_effects_only_when_parks_differ(fake_history, monkeypatch):
    monkeypatch.setattr(tuning, "FIRST_SCORED", 1996)
    games = an.load_games(range(1995, 1998), "all")
    box_scores = loading.load_box_scores(range(1995, 1998))
    with_parks = Constants(park_prior=10)
    without_parks = replace(with_parks, park_prior=1e9)

    def measure_gain(games):
        objectives = [tuning.compute_objective(games, box_scores, option) for option in (without_parks, with_parks)]
        return objectives[0] - objectives[1]

    factor = np.where(games.park.isin(games.park.unique()[:3]), 2, 1)
    inflated = games.assign(home_score=games.home_score * factor, away_score=games.away_score * factor)
    assert measure_gain(inflated) > 10
    assert measure_gain(games) < 2
