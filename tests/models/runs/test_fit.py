import arviz as az
import numpy as np
import pytest

import analysis as an
from analysis.games.schema import validate_games
from analysis.models import sampler
from analysis.models.runs import stan_data
from analysis.models.runs.data import build_run_model_data
from analysis.models.runs.fit import RUNS_PROGRAM
from analysis.models.runs.innings import compute_exposure
from analysis.models.runs.last_inning import compute_skip_probability, is_baseball_like
from benchmarks import leagues
from tests.support.environment import ROOT
from tests.support.fake_league import games

CASES = ROOT / "tests/cases"


def test_fit_recovers_simulated_effects(league):
    fit = an.fit_runs(league.games, "laplace")
    teams, parks = (
        fit.teams.merge(league.teams, on="team", suffixes=("", "_true")),
        fit.parks.merge(league.teams, on="team"),
    )
    expected = np.exp(fit.level) * np.expm1(teams.offence_true - teams.offence_true.mean())
    assert expected.between(teams.offence_low, teams.offence_high).sum() >= 10
    assert teams.total.corr(teams.strength) > 0.9
    assert parks.factor.corr(parks.park_y) > 0.8
    assert (np.exp(fit.level), fit.shape) == pytest.approx((9 * 0.49, 9 * 0.45), rel=0.12)
    assert fit.home_edge == pytest.approx(0.07, abs=0.035)


def test_omitting_innings_reduces_home_edge(league):
    assert (
        an.fit_runs(league.games, "laplace", ["innings"]).home_edge
        < an.fit_runs(league.games, "laplace").home_edge - 0.03
    )


def test_laplace_matches_sampling_and_intervals_cover(league, season):
    sampled, laplace = an.fit_runs(season), an.fit_runs(season, "laplace")
    assert np.abs(sampled.win_probability(season) - laplace.win_probability(season)).mean() < 0.01
    pitchers = sampled.pitchers.merge(league.pitchers, on="id")
    expected = -np.exp(sampled.level) * np.expm1(pitchers.starter - pitchers.starter.mean())
    assert expected.between(pitchers.low, pitchers.high).mean() > 0.85


def test_starter_effect_is_independent_of_defence(season):
    fit = an.fit_runs(season, "laplace")
    best, worst = fit.pitchers.id.iloc[[0, -1]]
    starts = games(
        *[(team, "Otters", 0, 0) for team in ("Foxes", "Wasps") for _ in range(2)], home_starter=[best, worst] * 2
    )
    runs = fit.expected_runs(starts).away_runs
    assert runs[0] / runs[1] == pytest.approx(runs[2] / runs[3])
    assert runs[0] < runs[1]


def test_fit_accepts_scores_only():
    fit = an.fit_runs(games(("A", "B", 5, 0), ("B", "C", 3, 0), ("C", "A", 0, 7), neutral=True))
    assert (fit.teams.team.tolist(), len(fit.pitchers), len(fit.parks), fit.home_edge) == (["A", "B", "C"], 0, 0, 0)
    assert az.loo(fit.to_arviz()).n_data_points == 3


def test_exposure_counts_recorded_and_imputed_innings():
    played = games(
        *[("A", "B", 2, 1)] * 4,
        innings_scheduled=[9, 7, 9, np.nan], innings_played=[9, 7, 11, np.nan], home_innings=[8, 6, 10.5, np.nan],
        free_runner=[False, False, True, False],
    )  # fmt: skip
    assert 9 * compute_exposure(played) == pytest.approx([8, 6, 12, 8.1, 9, 7, 13, 9])


@pytest.mark.slow
def test_preconditioner_leaves_posterior_unchanged(season):
    observations = build_run_model_data(season[:40].assign(park=lambda rows: rows.park.mask(rows.index % 3 == 0)))
    data = stan_data.build_stan_data(observations, observations.build_priors())
    identity = {name: 0 * data[name] for name in data if name.endswith(("precision", "shift", "weight"))}
    identity |= {"location": np.zeros(7), "scale": np.ones(7)}
    preconditioned, plain = (
        sampler.run_chains(RUNS_PROGRAM, data | overrides, 2000, 1, iter_warmup=200)[0] for overrides in ({}, identity)
    )
    for name in ["level", "spread", "offence", "park"]:
        assert (np.abs(preconditioned[name].mean(0) - plain[name].mean(0)) < 0.15 * plain[name].std(0)).all()


@pytest.mark.parametrize("method", ["sample", "laplace"])
def test_team_ratings_sum_to_total(season, method):
    teams = an.fit_runs(season, method).teams
    assert teams.total.to_numpy() == pytest.approx((teams.offence + teams.defence + teams.rotation).to_numpy())
    assert teams.total.mean() == pytest.approx(0, abs=1e-9)


def test_to_arviz_labels_draws(season):
    fit = an.fit_runs(season)
    data, best = fit.to_arviz(), fit.pitchers.iloc[0]
    assert data.posterior.starter.sel(starter_id=best.id).mean().item() == pytest.approx(best.effect)
    assert "offence[Otters]" in az.summary(data, var_names="offence").index
    assert 30 < az.loo(data).p < 3 * 12 + 60
    assert fit.program.name == "runs.stan"
    with pytest.raises(an.MatchupsError, match="no draws"):
        an.fit_runs(season, "laplace").to_arviz()


def test_expected_runs_use_league_game_length(season):
    sevens = season.assign(innings_scheduled=7, innings_played=np.nan, home_innings=np.nan)
    expected = an.fit_runs(sevens, "laplace").expected_runs(sevens)
    assert expected.mean().sum() == pytest.approx((sevens.home_score + sevens.away_score).mean(), rel=0.005)


@pytest.mark.parametrize("method", ["sample", "laplace"])
def test_small_leagues_give_plausible_forecasts(method):
    slow, low, lopsided, forfeits = (
        an.fit_runs(an.read_games(CASES / f"{name}.csv"), method)
        for name in ("slow_pitch", "low_scores", "two_lopsided", "only_forfeits")
    )
    game = {"home": ["Otters"], "away": ["Voles"]}
    assert slow.expected_runs(game).to_numpy() == pytest.approx(15, abs=0.3)
    assert slow.win_probability(game) == pytest.approx(0.5, abs=0.02)
    assert low.win_probability(game) > 0.9
    assert lopsided.win_probability({"home": ["T00"], "away": ["T01"]}) > 0.9
    assert set(forfeits.teams.team) == {"A", "B"}


@pytest.mark.parametrize(("runs", "record"), [(1.4, "innings"), (15, "scores only"), (105, "clock")])
@pytest.mark.slow
def test_forecasts_are_calibrated_at_any_scoring_level(runs, record):
    # Low scoring has a larger sampling error.
    seeds = range(60 if runs < 2 else 12)
    runs_error, home_error, slope, _ = leagues.score_second_halves(runs, 3, 0, record, seeds)
    assert abs(runs_error) < 5
    assert abs(home_error) < 2
    assert 0.8 < slope < 1.25


@pytest.mark.parametrize("runs", [5, 105])
def test_skipped_last_inning_is_detected_from_scores(runs):
    assert is_baseball_like(leagues.simulate_season(runs, 1, 1, "scores only", 0))
    assert not is_baseball_like(leagues.simulate_season(runs, 1, 1, "clock", 0))


def test_relocated_club_has_one_rating_and_park(real):
    fit = an.fit_runs(an.load_games("2024-2025"), "laplace")
    old, new = fit.win_probability(validate_games({"home": ["OAK", "ATH"], "away": "SEA"}))
    assert (len(fit.teams), old) == (30, new)


def test_scores_only_fit_expects_the_runs_scored(season):
    scores = season[leagues.SCORE_COLUMNS]
    fit = an.fit_runs(scores, "laplace")
    assert fit.expected_runs(scores).mean().sum() == pytest.approx(
        (season.home_score + season.away_score).mean(), rel=0.005
    )
    assert fit.home_edge == pytest.approx(an.fit_runs(season, "laplace").home_edge, abs=0.01)


@pytest.mark.parametrize("runs", [5, 105])
def test_skip_probability_matches_simulated_frequency(runs):
    played = an.simulate_league(12, 1, 400, runs=runs, spread=0).games
    probability = compute_skip_probability(played, np.full(len(played), 9.0))
    assert probability.mean() == pytest.approx((played.home_innings == 8).mean(), abs=0.04)


def test_unrecorded_extra_innings_are_not_counted_twice():
    played = an.simulate_league(12, 1, 400, runs=1.4, spread=0).games
    assert an.fit_runs(played, "laplace").regulation_proportion == 1
    fit = an.fit_runs(played[leagues.SCORE_COLUMNS], "laplace")
    assert fit.regulation_proportion == pytest.approx(9 / played.innings_played.mean(), abs=0.03)


@pytest.mark.slow
def test_near_equal_league_with_scores_only_is_calibrated():
    errors = leagues.score_second_halves(105, 1, 0, "scores only", range(20))
    assert abs(errors["Runs, % error"]) < 0.5
    assert 0.85 < errors["Expected slope"] < 1.15


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "map"}, "method must be one of.*got 'map'"),
        ({"method": "laplace", "without": "park"}, "without must be a list.*got 'park'"),
        ({"method": "laplace", "without": ["wind"]}, "without must be one of.*got 'wind'"),
        ({"without": ["park"]}, "requires method='laplace'"),
    ],
)
def test_invalid_arguments_are_named(season, options, message):
    with pytest.raises(an.MatchupsError, match=message):
        an.fit_runs(season, **options)
