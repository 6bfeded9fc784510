import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import analysis as an
from tests.support.fake_league import games


def test_bradley_terry_expected_wins_equal_observed_wins(season):
    probability = an.fit_bradley_terry(season).win_probability(season)
    expected = np.append(probability, 1 - probability)
    for team, wins in an.standings(season).wins.items():
        assert expected[np.append(season.home == team, season.away == team)].sum() == pytest.approx(wins, abs=1e-4)


def test_unbeaten_team_has_finite_score():
    played = games(("A", "B", 1, 0), ("A", "C", 1, 0), ("B", "C", 1, 0), ("C", "B", 1, 0))
    assert 0.6 < an.fit_bradley_terry(played).win_probability(played)[0] < 0.95


def test_ability_sd_gives_posterior_mode():
    # One win: the abilities are a and -a, where a / sd^2 = 1 - expit(2a).
    ability = np.log(an.fit_bradley_terry(games(("A", "B", 1, 0)), ability_sd=2).teams.score[0])
    assert ability / 4 == pytest.approx(1 / (1 + np.exp(2 * ability)), abs=1e-5)


def test_record_counts_ties_by_column_and_forfeits_as_awarded():
    played = games(
        ("A", "B", 1, 0), ("A", "B", 2, 2), ("A", "B", 9, 0), ("A", "B", 0, 1), forfeit=[None, None, "away", None]
    )
    assert an.fit_record(played).teams.set_index("team").score.to_dict() == {"A": 0.25, "B": 0.5}
    assert an.fit_record(played, "pct").win_probability(played)[0] == pytest.approx(0.375)
    assert an.fit_record(played).win_probability(played)[0] == pytest.approx(1 / 3)


def test_custom_table_is_converted_or_rejected(season):
    fit, game = an.fit_record(season), {"home": ["Otters"] * 2, "away": "Foxes"}
    assert fit.win_probability(game | {"neutral": [0, 1]}, 2) == pytest.approx(
        fit.win_probability(game | {"neutral": [False, True]}, 2)
    )
    with pytest.raises(an.MatchupsError, match="'neutral' cannot be read"):
        fit.win_probability(game | {"neutral": "no"})
    with pytest.raises(an.MatchupsError, match="Game 2 of the table: a score is negative"):
        an.fit_bradley_terry(games(("A", "B", 1, 0), ("A", "B", -1, 0)))


def test_unknown_team_error_suggests_a_name(season):
    with pytest.raises(an.MatchupsError, match=r"no team 'Oters'.*Otters"):
        an.fit_record(season).win_probability(games(("Oters", "Foxes", 0, 0)))


@pytest.mark.parametrize(
    ("covariates", "expected"),
    [
        (None, [1.1077, 0.6839, 1.4364, 1.5814, 1.2476, 1.2945]),
        ("at_home", [1.1438, 0.7047, 1.4754, 1.6196, 1.2813, 1.3271, 0.3023]),
    ],
)
def test_bradley_terry_matches_agresti(samples, covariates, expected):
    pairings = pd.read_csv(samples / "results/al_east_1987.csv")
    rows = [
        (home, away, *score)
        for home, away, home_wins, away_wins in pairings.itertuples(index=False)
        for score in [(1, 0)] * home_wins + [(0, 1)] * away_wins
    ]
    fit = an.fit_bradley_terry(games(*rows), covariates=covariates)
    abilities = np.log(fit.teams.set_index("team").score).sort_index()
    estimates = [*(abilities.drop("Baltimore") - abilities["Baltimore"]), *fit.coefficients["mean"]]
    assert estimates == pytest.approx(expected, abs=5e-5)
    assert fit.result.params.tolist() == pytest.approx(expected, abs=5e-5)


def test_bradley_terry_standard_errors_match_sum_coded_logit(season):
    fit = an.fit_bradley_terry(season, covariates="at_home")
    indicators = pd.get_dummies(season.home, dtype=float) - pd.get_dummies(season.away, dtype=float)
    design = indicators.iloc[:, :-1].sub(indicators.iloc[:, -1], axis=0).assign(at_home=1.0)
    expected = sm.Logit((season.home_score > season.away_score).astype(float), design).fit(disp=False)
    intervals = np.log(fit.teams.set_index("team").loc[design.columns[:-1], ["low", "high"]])
    assert np.vstack([intervals, fit.coefficients[["low", "high"]]]) == pytest.approx(
        expected.conf_int().to_numpy(), abs=1e-5
    )
    assert fit.result.aic == pytest.approx(expected.aic)
    assert fit.win_probability(season) == pytest.approx(expected.predict(), abs=1e-6)


@pytest.mark.parametrize(("game_count", "ability_sd"), [(12, np.inf), (200, 0.3)])
def test_penalized_result_matches_the_fit(season, game_count, ability_sd):
    fit = pickle.loads(pickle.dumps(an.fit_bradley_terry(season[:game_count], ability_sd)))
    abilities = fit.result.params[[f"team[{team}]" for team in fit.teams.team]]
    assert np.exp(abilities - abilities.mean()).tolist() == pytest.approx(fit.teams.score.tolist(), rel=1e-5)
    assert (fit.result.bse < ability_sd).all()
    assert "team[Otters]" in str(fit.result.summary())


def test_bradley_terry_covariate_keeps_callers_variable(season):
    rng = np.random.default_rng(0)
    played = season.assign(home_rest=rng.integers(4, size=len(season)), away_rest=1)
    knot = 1
    fit = an.fit_bradley_terry(played, covariates="I(rest > knot)")
    knot += 1
    assert fit.win_probability(played) == pytest.approx(fit.result.predict(), abs=1e-6)


def test_bradley_terry_rejects_unidentified_covariates(season):
    with pytest.raises(an.MatchupsError, match="collinear"):
        an.fit_bradley_terry(season, covariates="I(team == 'Otters')")
    with pytest.raises(an.MatchupsError, match="at_home predicts some results perfectly"):
        an.fit_bradley_terry(games(("A", "B", 1, 0), ("B", "A", 1, 0)), covariates="at_home")


def test_bradley_terry_with_only_ties_gives_equal_scores():
    assert an.fit_bradley_terry(games(("A", "B", 1, 1))).teams.score.tolist() == [1, 1]


def test_invalid_arguments_are_named(season):
    with pytest.raises(an.MatchupsError, match=r"column must be one of.*got 'wins'"):
        an.fit_record(season, "wins")
    for ability_sd in (0, np.nan, "1", None):
        with pytest.raises(an.MatchupsError, match=f"ability_sd.*got {ability_sd!r}"):
            an.fit_bradley_terry(season, ability_sd)
