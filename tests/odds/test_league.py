"""The simulation of a custom league's fixtures, under its own rules."""

import itertools

import numpy as np
import pandas as pd
import pytest

import analysis as an
from analysis.models.rankings import add_scheduled_teams
from tests.support.environment import ROOT

HALF_SEASON = pd.read_csv(ROOT / "tests/cases/half_season.csv")


@pytest.fixture(scope="module")
def schedule():
    return an.read_schedule(HALF_SEASON)


@pytest.fixture(scope="module")
def fit(schedule):
    return an.fit_paired(schedule, "margin")


def test_mean_wins_equal_record_plus_fixture_probabilities(fit, schedule):
    final = an.play_out(fit, schedule, top=3).set_index("team")
    fixtures = schedule[schedule.home_score.isna()]
    probabilities = fit.outcome_chances(fixtures).mean(axis=0)
    to_win = pd.Series(np.append(probabilities @ (fit.categories > 0), probabilities @ (fit.categories < 0)))
    expected = an.standings(schedule).wins + to_win.groupby([*fixtures.home, *fixtures.away]).sum()
    assert (final.wins - expected).abs().max() < 0.1
    assert np.allclose(final.wins + final.losses + final.ties, 28)
    assert np.allclose([final["first"].sum(), final.top.sum()], [1, 3])


def test_intervals_include_ability_uncertainty(fit, schedule):
    long = pd.concat([schedule, *[schedule[schedule.home_score.isna()]] * 9], ignore_index=True)
    final = an.play_out(fit, long)
    # Binomial variance alone, over 140 games, would give an interval at most 24 wins wide.
    assert (final.high - final.low).min() > 30


def test_level_teams_are_ordered_at_random(fit):
    level = pd.DataFrame({"home": ["A", "C"], "away": ["B", "D"], "home_score": [2, 3], "away_score": [2, 1]})
    assert np.allclose(an.play_out(fit, level).set_index("team")["first"].sort_index(), [0.5, 0.5, 1, 0], atol=0.02)


def test_mean_points_match_fixture_probabilities(fit, schedule):
    fixtures = an.fixtures(schedule)
    forecast = an.forecast_fixtures(fit, fixtures)
    gains = pd.concat([3 * forecast[f"{side}_chance"] + forecast.tie_chance for side in ("home", "away")])
    expected = an.build_league_table(schedule, [3, 1, 0]).set_index("team").points
    expected += gains.groupby([*fixtures.home, *fixtures.away]).sum()
    final = an.play_out(fit, schedule, points=[3, 1, 0]).set_index("team")
    assert forecast.tie_chance.min() > 0.01 and (final.points - expected).abs().max() < 0.3
    assert final.difference.sum() == pytest.approx(0, abs=1e-9)


def test_postseason_fixture_has_no_tie(fit, schedule):
    fixtures = an.fixtures(schedule).assign(stage="postseason")
    assert an.forecast_fixtures(fit, fixtures).home_chance.to_numpy() == pytest.approx(fit.win_probability(fixtures))


def test_league_with_shootouts_has_no_simulated_tie(schedule):
    games = schedule.assign(
        shootout_winner=np.where(schedule.home_score.eq(schedule.away_score).fillna(False), "home", None)
    )
    fit = an.fit_paired(games, "margin")
    final = an.play_out(fit, games, points=[2, 1, 0, 1])
    assert final.ties.sum() == 0 and an.forecast_fixtures(fit, games).tie_chance.max() == 0
    assert final.overtime_losses.sum() > an.build_league_table(games).overtime_losses.sum() + 1
    assert np.allclose(final.points, 2 * final.wins + final.overtime_losses)


def test_simulation_applies_tiebreaks(fit):
    first, second, third = fit.teams[:3]
    games = pd.DataFrame({"home": [first, second], "away": third, "home_score": [90, None], "away_score": [0, None]})
    assert an.play_out(fit, games, tiebreaks=["difference"]).set_index("team")["first"][first] == 1
    assert an.play_out(fit, games).set_index("team")["first"][first] < 0.9


@pytest.mark.parametrize("points", [None, [3, 1, 0]])
@pytest.mark.parametrize("seed", range(4))
def test_statuses_match_enumeration_of_remaining_results(fit, points, seed):
    rng = np.random.default_rng(seed)
    teams = fit.teams[:5]
    pairs = rng.permutation(list(itertools.permutations(range(5), 2)))[:18]
    results = rng.choice([1, 0, -1], len(pairs), p=[0.45, 0.1, 0.45])
    winners = pd.Series(results[:-4]).map({1: "home", 0: "tie", -1: "away"})
    games = pd.DataFrame({"home": teams[pairs[:, 0]], "away": teams[pairs[:, 1]]}).assign(winner=winners)
    final = an.play_out(fit, games, top=2, points=points).set_index("team").loc[teams]

    awards = np.array([0, 1, 3] if points else [0, 0.5, 1])
    values = []
    for ending in itertools.product([1, 0, -1], repeat=4):
        results[-4:] = ending
        earned = np.bincount(pairs.T.ravel(), awards[1 + np.append(results, -results)])
        values.append(earned if points else earned / np.bincount(pairs.ravel()))
    gaps = np.array(values)[:, None] - np.array(values)[..., None]
    best_rank, worst_rank = 1 + (gaps > 0).sum(axis=2).min(axis=0), (gaps >= 0).sum(axis=2).max(axis=0)
    for column, top in (("first_status", 1), ("top_status", 2)):
        expected = np.select([worst_rank <= top, best_rank > top], ["clinched", "eliminated"], "")
        assert final[column].fillna("").tolist() == expected.tolist()


def test_rivals_that_meet_cannot_both_catch_leader(fit):
    leader, first, second, last = fit.teams[:4]
    games = pd.DataFrame({"home": [leader, leader, first, second, first], "away": [last] * 4 + [second]})
    games["winner"] = ["home"] * 4 + [None]
    final = an.play_out(fit, games, top=2, points=[3, 1, 0]).set_index("team")
    assert final.top_status[leader] == "clinched" and pd.isna(final.first_status[leader])


def test_results_do_not_depend_on_row_order_or_index(fit, schedule):
    shuffled = schedule.sample(frac=1, random_state=1).set_axis(["same"] * len(schedule))
    options = {"points": [3, 1, 0], "tiebreaks": ["head_to_head", "difference"]}
    first, second = (an.play_out(fit, rows, **options).set_index("team") for rows in (schedule, shuffled))
    assert (first.top - second.top).abs().max() < 0.03
    order = schedule.sample(frac=1, random_state=1).index
    assert np.allclose(an.forecast_fixtures(fit, shuffled), an.forecast_fixtures(fit, schedule).loc[order])


def test_team_without_result_has_prior_ability(fit, schedule):
    fixture = pd.DataFrame({"home": ["New"], "away": fit.teams[:1]})
    extended = add_scheduled_teams(fit, pd.concat([schedule, fixture]), ability_sd=1, seed=1)
    ability = pd.DataFrame(extended.draws["ability"], columns=extended.teams)
    gap = ability.New - ability[fit.teams].mean(axis=1)
    assert (gap.mean(), gap.std()) == pytest.approx((0, np.sqrt(1 + 1 / 8)), abs=0.07)
    assert extended.win_probability(schedule) == pytest.approx(fit.win_probability(schedule))
