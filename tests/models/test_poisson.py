import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.tools.sm_exceptions import ConvergenceWarning

import analysis as an
from analysis.games.sides import get_opposite, stack_column
from analysis.mlb import published
from analysis.models import poisson_glm
from analysis.models.poisson import OTHER
from benchmarks import leagues
from tests.support.environment import ROOT
from tests.support.fake_league import games


def build_sides(season, fit):
    pitcher = get_opposite(stack_column(season, "starter"))
    pitcher = pitcher.where(pitcher.isin(fit.pitchers.id), OTHER)
    return pd.DataFrame(
        {"team": stack_column(season), "pitcher": pitcher, "runs": stack_column(season, "score").astype(int)}
    )


def test_scores_solve_the_articles_score_equations(season):
    fit = an.fit_poisson(season, cutoff=24)
    rows = build_sides(season, fit)
    offence, pitcher_score = (
        rows.team.map(fit.teams.set_index("team").score),
        rows.pitcher.map(fit.pitchers.set_index("id").score),
    )
    assert OTHER in set(rows.pitcher)
    assert offence.mean() == pytest.approx(pitcher_score.mean(), abs=1e-10)
    assert (rows.runs / offence - pitcher_score).groupby(rows.team).sum().abs().max() < 1e-6
    assert (rows.runs / pitcher_score - offence).groupby(rows.pitcher).sum().abs().max() < 1e-6


def test_means_and_quasi_poisson_intervals_match_statsmodels(season):
    fit = an.fit_poisson(season)
    glm = smf.glm("runs ~ team + pitcher", rows := build_sides(season, fit), family=sm.families.Poisson()).fit(
        scale="X2"
    )
    assert fit.expected_runs(season).to_numpy().T.ravel() == pytest.approx(glm.fittedvalues.to_numpy())
    assert fit.dispersion == pytest.approx(glm.scale)
    draws = np.random.default_rng(0).multivariate_normal(glm.params, glm.cov_params(), 4_000)
    is_team = glm.params.index.str.startswith("team")
    offence, pitcher_score = (np.exp(glm.model.exog[:, part] @ draws[:, part].T) for part in (is_team, ~is_team))
    best = (offence * np.sqrt(pitcher_score.mean(axis=0) / offence.mean(axis=0)))[
        (rows.team == fit.teams.team[0]).argmax()
    ]
    assert np.quantile(best, [0.025, 0.975]) == pytest.approx(fit.teams.loc[0, ["low", "high"]].tolist(), rel=0.008)


def test_rated_pitchers_exceed_cutoff(season):
    starts = stack_column(season, "starter").value_counts()
    rated = an.fit_poisson(season, cutoff=int(starts.median())).pitchers.id
    assert set(rated) == {*starts.index[starts > int(starts.median())], OTHER}


@pytest.mark.parametrize(("length", "cutoff"), [(162, 15), (60, 6), (5, 2)])
def test_default_cutoff_scales_with_season_length(length, cutoff):
    assert an.fit_poisson(games(*[("A", "B", 1, 1)] * length)).cutoff == cutoff


def test_home_odds_default_to_one(season):
    fit = an.fit_poisson(season)
    plain, adjusted = (fit.win_probability(season[:5], *odds) for odds in ((), (1.17,)))
    assert adjusted / (1 - adjusted) == pytest.approx(1.17 * plain / (1 - plain))


def test_starter_is_found_by_name(season):
    named = season.assign(home_starter_name="Mr " + season.home_starter, away_starter_name="Mr " + season.away_starter)
    fit, game = an.fit_poisson(named), named[:1]
    matchup = game[["home", "away"]].assign(
        home_starter=game.home_starter_name.str.upper(), away_starter=game.away_starter
    )
    assert fit.win_probability(matchup) == pytest.approx(fit.win_probability(game))
    with pytest.raises(an.MatchupsError, match="Did you mean Mr Otters starter"):
        fit.win_probability(matchup.assign(home_starter="Mr Oters starter 1"))


def test_team_with_no_runs_gets_half_a_run_and_defences_replace_starters():
    played = games(("A", "B", 3, 1), ("B", "C", 2, 0), ("C", "A", 0, 4), ("B", "A", 5, 2))
    fit = an.fit_poisson(played)
    expected = fit.expected_runs(played)
    assert expected.away_runs[1] + expected.home_runs[2] == pytest.approx(0.5)
    assert set(fit.pitchers.pitcher) == {"A", "B", "C"}
    assert 0.9 < fit.win_probability(played)[1] < 0.995


def test_disconnected_components_are_fitted_independently(season):
    unnamed = season.assign(home_starter=None, away_starter=None)
    other = unnamed.assign(home=unnamed.home + "2", away=unnamed.away + "2", home_score=unnamed.home_score * 3)
    together = an.fit_poisson(pd.concat([unnamed, other])).teams.set_index("team").score
    alone = an.fit_poisson(unnamed).teams
    assert together[alone.team].to_numpy() == pytest.approx(alone.score.to_numpy())


def test_result_matches_statsmodels_with_sandwich_errors(season):
    fit = an.fit_poisson(season)
    glm = smf.glm(fit.formula, build_sides(season, fit), family=sm.families.Poisson()).fit()
    assert fit.result.aic == pytest.approx(glm.aic)
    assert fit.result.resid_pearson.to_numpy() == pytest.approx(glm.resid_pearson.to_numpy(), abs=1e-6)
    assert fit.result.bse.tolist() == pytest.approx(glm.model.fit(cov_type="HC0").bse.tolist(), rel=1e-5)
    assert (fit.result.bse / glm.bse).median() == pytest.approx(fit.dispersion**0.5, rel=0.1)
    assert "team[T.Otters]" in str(fit.result.summary())


def test_scores_come_from_statsmodels_optimizer(season, monkeypatch):
    fitted = an.fit_poisson(season).teams.score
    monkeypatch.setattr(poisson_glm, "_fit_model", lambda model, start: model.fit(start, method="newton", maxiter=0))
    with pytest.warns(ConvergenceWarning):
        assert (an.fit_poisson(season).teams.score - fitted).abs().max() > 1e-3


def test_pickled_fit_is_small_and_rebuilds_result(season):
    fit = an.fit_poisson(season, covariates="at_home")
    aic, pickled = fit.result.aic, pickle.dumps(fit)
    assert len(pickled) < 100_000
    assert pickle.loads(pickled).result.aic == pytest.approx(aic)


@pytest.fixture
def weather(season):
    """Runs rise by 1% a degree and by 20% at night."""
    rng = np.random.default_rng(5)
    played = season.assign(temperature=rng.normal(70, 15, len(season)), lights=rng.choice(["on", "off"], len(season)))
    mean = 4.5 * np.exp(0.01 * (played.temperature - 70) + 0.2 * (played.lights == "on"))
    return played.assign(home_score=rng.poisson(1.1 * mean), away_score=rng.poisson(mean))


def test_covariates_are_estimated_and_used_in_predictions(weather):
    fit = an.fit_poisson(weather, covariates="at_home + C(lights) + temperature")
    estimates = fit.result.params[["at_home", "C(lights)[T.on]", "temperature"]]
    assert ((estimates - [np.log(1.1), 0.2, 0.01]).abs() < 3 * fit.result.bse[estimates.index]).all()
    assert (fit.result.pvalues[estimates.index] < 0.05).all()
    assert fit.expected_runs(weather).to_numpy().T.ravel() == pytest.approx(fit.result.fittedvalues.to_numpy())
    assert fit.teams.score.mean() == pytest.approx(an.fit_poisson(weather).teams.score.mean(), rel=0.02)
    game = pd.DataFrame({"home": "Otters", "away": "Foxes", "lights": "on", "temperature": [60, 80]})
    cool, warm = fit.expected_runs(game).home_runs
    assert warm / cool == pytest.approx(np.exp(20 * estimates.temperature))
    for missing_column in ("temperature", "lights"):
        with pytest.raises(an.MatchupsError, match=missing_column):
            fit.expected_runs(game.drop(columns=missing_column))


@pytest.mark.parametrize("covariates", ["team:at_home", "center(temperature) + I(temperature > 80)"])
def test_interactions_and_transforms_predict_as_fitted(weather, covariates):
    fit = an.fit_poisson(weather, covariates=covariates)
    assert fit.expected_runs(weather[:5]).home_runs.to_numpy() == pytest.approx(fit.result.fittedvalues[:5].to_numpy())


def test_games_with_missing_covariate_are_omitted(weather):
    incomplete = weather.assign(temperature=weather.temperature.mask(weather.index < 10))
    assert an.fit_poisson(incomplete, covariates="temperature").result.nobs == 2 * (len(weather) - 10)


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        ("wind", "'wind' is not defined"),
        ("at_home +", "cannot be evaluated"),
        ("season", r"collinear.*\['season'\]"),
        ("at_home + I(1 - at_home)", r"collinear.*\['at_home', 'I\(1 - at_home\)'\]"),
        ("0", "not remove them"),
        ("runs", "the response"),
    ],
)
def test_invalid_covariates_are_named(season, covariates, message):
    with pytest.raises(an.MatchupsError, match=message):
        an.fit_poisson(season, covariates=covariates)


def test_design_matrix_above_limit_is_rejected(season, monkeypatch):
    monkeypatch.setattr(poisson_glm, "MAX_CELLS", 1_000)
    with pytest.raises(an.MatchupsError, match="the limit is 1,000"):
        an.fit_poisson(season)


def test_dispersion_is_one_for_poisson_runs(season):
    rng = np.random.default_rng(1)
    resampled = season.assign(home_score=rng.poisson(4.5, len(season)), away_score=rng.poisson(4.5, len(season)))
    assert an.fit_poisson(resampled).dispersion == pytest.approx(1, abs=0.1)
    assert an.fit_poisson(season).shape == pytest.approx(4, abs=1)


@pytest.mark.parametrize("league", [(4.5, 60, True), (15, 20, False)])
@pytest.mark.slow
def test_intervals_cover_under_overdispersion(league):
    assert 0.93 < leagues.measure_coverage(*league, seeds=range(20)) < 0.97


def test_name_in_recorded_game_is_found_or_rejected(real):
    played = an.load_games(2016)
    fit, game = an.fit_poisson(played), played.query("home_starter_name == 'Clayton Kershaw'")[:1]
    assert fit.win_probability(game.assign(home_starter="Kershaw")) == pytest.approx(fit.win_probability(game))
    with pytest.raises(an.MatchupsError, match="No pitcher in this fit is called 'Kershw'"):
        fit.win_probability(game.assign(home_starter="Kershw"))
    assert len(fit.win_probability(an.load_games(2017))) == 2430  # with its newcomers


def test_multiple_seasons_keep_cutoff_and_merge_franchises(real):
    played = an.load_games("2024-2025")
    fit = an.fit_poisson(played)
    assert (fit.cutoff, len(fit.teams), len(an.standings(played))) == (15, 30, 30)
    old, new = fit.win_probability({"home": ["OAK", "ATH"], "away": "SEA"})
    assert old == new


def test_all_forty_published_scores_are_reproduced(real):
    fit, expected = an.fit_poisson(an.load_games(2016)), published.published()
    assert dict(zip(fit.teams.team, fit.teams.score.round(2), strict=True)) == expected["teams"]
    assert dict(zip(fit.pitchers.pitcher[:10], fit.pitchers.score[:10].round(2), strict=True)) == expected["pitchers"]


def test_identical_sides_are_aggregated(season, monkeypatch):
    sizes, fit = [], poisson_glm._fit_model
    monkeypatch.setattr(poisson_glm, "_fit_model", lambda model, start: sizes.append(model.nobs) or fit(model, start))
    an.fit_poisson(season.assign(home_starter=None, away_starter=None))
    assert sizes == [12 * 11]


def test_defence_that_never_conceded_can_lose():
    fit = an.fit_poisson(an.read_games(ROOT / "tests/cases/never_conceded.csv"))
    assert 0.01 < fit.win_probability({"home": ["Herons"], "away": "Otters"})[0] < 0.2
    assert (fit.pitchers.low > 0).all()
    assert np.isfinite(fit.pitchers.high).all()


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
@pytest.mark.parametrize("label", ["a reference level", "the last level"])
def test_covariate_level_with_no_runs_gets_half_a_run(season, family, label):
    played = season[:200].assign(surface="grass")
    played.loc[played.index[:2], ["surface", "home_score", "away_score"]] = [label, 0, 0]
    fit = an.fit_poisson(played, covariates="surface", family=family)
    assert fit.expected_runs(played[:2]).sum(axis=None) == pytest.approx(0.5, rel=0.02)


def test_negative_binomial_matches_statsmodels_joint_mle(season):
    fit = an.fit_poisson(season, cutoff=24, family="negative_binomial")
    model = smf.negativebinomial(fit.formula, build_sides(season, fit))
    expected = model.fit([*fit.result.params + 0.01, 0.3], method="newton", disp=False)
    assert fit.shape == pytest.approx(1 / expected.params.alpha, rel=1e-4)
    assert fit.result.llf == pytest.approx(expected.llf)
    assert fit.result.bse.tolist() == pytest.approx(expected.bse.iloc[:-1].tolist(), rel=1e-3)
    means = fit.expected_runs(season)
    assert means.to_numpy().T.ravel() == pytest.approx(expected.predict(), rel=1e-5)
    grid = an.score_grid(*means.iloc[0], shape=fit.shape)
    assert fit.win_probability(season[:1]) == pytest.approx(np.tril(grid, -1).sum() / (1 - grid.trace()))


def test_negative_binomial_reduces_to_poisson_for_underdispersed_runs():
    played = games(*[("A", "B", 4, 3), ("B", "C", 3, 4), ("C", "A", 4, 5)] * 3)
    fit = an.fit_poisson(played, family="negative_binomial")
    assert fit.win_probability(played) == pytest.approx(an.fit_poisson(played).win_probability(played), abs=1e-3)


@pytest.mark.parametrize("family", ["poisson", "negative_binomial"])
def test_offset_and_weights_match_statsmodels(weather, family):
    fit = an.fit_poisson(weather, family=family, offset="np.log(innings_played / 9)", weights="temperature**2 / 4900")
    expected = smf.glm(
        fit.formula,
        build_sides(weather, fit),
        family=fit.result.family,
        offset=np.tile(np.log(weather.innings_played / 9), 2),
        var_weights=np.tile(weather.temperature**2 / 4900, 2),
    ).fit()
    assert fit.result.params.tolist() == pytest.approx(expected.params.tolist(), abs=1e-6)
    assert fit.expected_runs(weather).to_numpy().T.ravel() == pytest.approx(expected.fittedvalues.to_numpy())
    fixture = {"home": ["Otters"], "away": "Foxes"}
    ratio = fit.expected_runs(fixture) / fit.expected_runs(fixture, offset=0)
    assert ratio.to_numpy() == pytest.approx(np.exp(np.log(weather.innings_played / 9).mean()))


def test_intervals_do_not_depend_on_the_unit_of_weights(season):
    columns = ["score", "low", "high"]
    expected = an.fit_poisson(season).teams[columns].to_numpy()
    assert an.fit_poisson(season, weights=7).teams[columns].to_numpy() == pytest.approx(expected)


def test_series_are_aligned_and_zero_weights_omit_games(season):
    rng = np.random.default_rng(0)
    weights = pd.Series(rng.choice([0, 1, 2], len(season)), season.index)
    offset = pd.Series(rng.normal(0, 0.1, len(season)), season.index)
    fit = an.fit_poisson(season, cutoff=0, offset=offset[::-1], weights=weights.sample(frac=1, random_state=0))
    repeated = season.assign(shift=offset).loc[season.index.repeat(weights)]
    expected = an.fit_poisson(repeated, cutoff=0, offset="shift")
    assert fit.expected_runs(season, offset=0).to_numpy() == pytest.approx(
        expected.expected_runs(season, offset=0).to_numpy()
    )


def test_invalid_arguments_are_named(season):
    cases = [
        ({"family": "normal"}, "family must be one of.*got 'normal'"),
        ({"cutoff": -1}, "cutoff.*got -1"),
        ({"weights": -1}, "weights must be finite and at least 0.*got -1"),
        ({"weights": [1, 2]}, "weights must have a value for each"),
        ({"weights": "at_home"}, "both sides or neither"),
        ({"weights": pd.Series(1, range(2 * len(season)))}, "For a value per side"),
        ({"offset": pd.Series(0, season.index[1:])}, "offset must be finite.*got nan"),
        ({"offset": "np.log(at_home)"}, "offset must be finite.*got -inf"),
        ({"offset": "wind"}, "offset 'wind' cannot be evaluated"),
    ]
    for options, message in cases:
        with pytest.raises(an.MatchupsError, match=message):
            an.fit_poisson(season, **options)


def test_callers_variable_is_fixed_at_the_fit(weather):
    knots = [75]
    fit = an.fit_poisson(weather, covariates="I(temperature > knots[0])")
    expected = an.fit_poisson(weather, covariates="I(temperature > 75)")
    knots[0] = 0
    restored = pickle.loads(pickle.dumps(fit))
    assert restored.win_probability(weather) == pytest.approx(expected.win_probability(weather))
    assert restored.result.aic == pytest.approx(expected.result.aic)


def test_prediction_rejects_a_statistic_of_the_rows(weather):
    fit = an.fit_poisson(weather, covariates="I(temperature - temperature.mean())")
    with pytest.raises(an.MatchupsError, match="depends on the other rows"):
        fit.expected_runs(weather[:3])


def test_covariates_name_side_columns_and_game_columns(weather):
    rng = np.random.default_rng(0)
    played = weather.assign(home_rest=rng.integers(3, size=len(weather)), away_rest=rng.integers(3, size=len(weather)))
    by_side = an.fit_poisson(played, covariates="I(rest + opponent_rest)")
    by_game = an.fit_poisson(played, covariates="I(home_rest + away_rest)")
    assert by_side.expected_runs(played).to_numpy() == pytest.approx(by_game.expected_runs(played).to_numpy())


def test_park_and_month_controls_reproduce_the_temperature_effect(real):
    fit = an.fit_poisson(an.load_games(2016), covariates="at_home + C(park) + C(date.dt.month) + temperature")
    assert np.expm1(10 * fit.result.params.temperature) == pytest.approx(0.021, abs=0.002)


def test_large_result_uses_aggregated_rows(season, monkeypatch):
    fit, expected = an.fit_poisson(season), an.fit_poisson(season).result
    monkeypatch.setattr(poisson_glm, "MAX_CELLS", expected.model.exog.size)
    assert fit.result.nobs < expected.nobs
    assert fit.result.params.tolist() == pytest.approx(expected.params.tolist(), abs=1e-7)
