"""Paired models with covariates, effects and drift, on a league whose parameters are known."""

import pickle

import arviz as az
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import analysis as an

TEAM_COUNT, GAME_COUNT, ROSTER_SIZE = 6, 1_200, 5
REST_COEFFICIENT = 0.3
TERMS = {"covariates": "rest", "effects": ["starter", "lineup"]}


@pytest.fixture(scope="module")
def truth():
    """The effects of each team's starters and batters, indexed by id."""
    rng = np.random.default_rng(1)
    ids = [f"{team}{number}" for team in "ABCDEF" for number in range(ROSTER_SIZE)]
    return pd.DataFrame({"starter": rng.normal(0, 0.5, len(ids)), "lineup": rng.normal(0, 0.4, len(ids))}, ids)


@pytest.fixture(scope="module")
def games(truth):
    rng = np.random.default_rng(2)
    teams = np.array([rng.permutation(TEAM_COUNT)[:2] for _ in range(GAME_COUNT)]).T
    columns, strengths = {}, []
    for side, team in zip(["home", "away"], teams, strict=True):
        starter = ROSTER_SIZE * team + rng.integers(ROSTER_SIZE, size=GAME_COUNT)
        lineup = ROSTER_SIZE * team[:, None] + rng.random((GAME_COUNT, ROSTER_SIZE)).argsort()[:, :3]
        rest = rng.integers(4, size=GAME_COUNT)
        columns |= {
            side: np.array(list("ABCDEF"))[team],
            f"{side}_starter": truth.index[starter],
            f"{side}_starter_name": "Pitcher " + truth.index[starter].map(lambda key: key[0] * (int(key[1]) + 1)),
            f"{side}_lineup": list(map(" ".join, truth.index.to_numpy()[lineup])),
            f"{side}_rest": rest,
        }
        player_effects = truth.starter.to_numpy()[starter] + truth.lineup.to_numpy()[lineup].sum(axis=1)
        strengths.append(0.15 * team + REST_COEFFICIENT * rest + player_effects)
    latent = strengths[0] - strengths[1] + 0.2 + rng.logistic(size=GAME_COUNT)
    return pd.DataFrame(columns).assign(
        date=pd.Timestamp("2001-04-01") + pd.to_timedelta(np.arange(GAME_COUNT) // 8, "D"),
        home_score=20 + np.sign(latent) * np.ceil(1.5 * np.abs(latent)),
        away_score=20,
        park=columns["home"],
        true_probability=expit(strengths[0] - strengths[1] + 0.2),
    )


@pytest.fixture(scope="module")
def fit(games):
    return an.fit_paired(games, "home", **TERMS, method="laplace")


def compute_rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.mark.parametrize("model", ["home", "margin"])
def test_laplace_fit_recovers_true_parameters(games, truth, model):
    fit = an.fit_paired(games, model, **TERMS, method="laplace")
    assert list(fit.coefficients) == ["mean", "sd", "low", "high"]
    assert fit.coefficients.low["rest"] < REST_COEFFICIENT < fit.coefficients.high["rest"]
    for name in ("starter", "lineup"):
        assert fit.effects[name]["mean"].corr(truth[name]) > 0.7
        assert fit.effect_sds["mean"][name] == pytest.approx(truth[name].std(), rel=0.35)
    # About 50 effective parameters from 1,200 games leave an error of sqrt(0.2 * 50 / 1_200) = 0.09.
    assert compute_rms(fit.win_probability(games) - games.true_probability) < 0.1
    assert fit.effects["lineup"].games.sum() == 6 * GAME_COUNT


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "options"), [("home", {}), ("plain", {"learn_spread": True}), ("margin", {"drift_days": 50})]
)
def test_laplace_matches_sampled_fit(games, model, options):
    sampled = an.fit_paired(games, model, **TERMS, **options)
    approximate = an.fit_paired(games, model, **TERMS, **options, method="laplace")
    assert sampled.diagnostics.passed
    assert compute_rms(sampled.win_probability(games) - approximate.win_probability(games)) < 0.01
    assert sampled.coefficients.to_numpy() == pytest.approx(approximate.coefficients.to_numpy(), abs=0.03)
    assert sampled.draws["ability"].mean(axis=0) == pytest.approx(approximate.draws["ability"].mean(axis=0), abs=0.06)


def test_to_arviz_labels_terms_and_supports_loo(fit, games):
    data = fit.to_arviz()
    assert data.posterior.coefficient.sel(term="rest").mean().item() == pytest.approx(fit.coefficients["mean"]["rest"])
    assert data.posterior.lineup_effect.sel(lineup="A1").mean().item() == pytest.approx(
        fit.effects["lineup"]["mean"]["A1"]
    )
    assert data.posterior.effect_sd.effect.values.tolist() == ["starter", "lineup"]
    assert az.loo(data).elpd > az.loo(an.fit_paired(games, "home", method="laplace").to_arviz()).elpd + 30


def test_unseen_player_is_drawn_from_pooled_prior(fit, games):
    game = games[:1].assign(home="A", away="B", home_starter="A0", away_starter="B0")
    known, unseen = (fit.outcome_chances(game.assign(home_starter=key))[:, 0] for key in ("A0", "Z9"))
    starter_draws = fit.to_arviz().posterior.starter_effect.sel(starter="A0").values.ravel()
    implied_effect = np.diff(np.log(unseen)).ravel() - np.diff(np.log(known)).ravel() + starter_draws
    assert implied_effect.mean() == pytest.approx(0, abs=0.05)
    assert implied_effect.std() == pytest.approx(fit.effect_sds["mean"]["starter"], rel=0.1)


def test_starter_is_found_by_name_and_typo_is_reported(fit, games):
    game = games[:1].assign(home_starter="A2")
    assert fit.win_probability(game.assign(home_starter="pitcher aaa")) == pytest.approx(fit.win_probability(game))
    newcomer, unseen = (fit.win_probability(game.assign(home_starter=key)) for key in ("newcomer", "Z9"))
    assert newcomer == pytest.approx(unseen, abs=0.02)
    with pytest.raises(an.MatchupsError, match="'Pitcher AAX'"):
        fit.win_probability(game.assign(home_starter="Pitcher AAX"))


def test_missing_players_are_team_averages_by_which_teams_are_ranked(fit, games):
    game = {"home": ["A"], "away": ["F"], "neutral": [True], "home_rest": [1], "away_rest": [1]}
    expected = expit(fit.draws["ability"][:, 0] - fit.draws["ability"][:, -1]).mean()
    assert fit.win_probability(game) == pytest.approx(expected)
    assert an.head_to_head(fit, ["A", "F"]).loc["A", "F"] == pytest.approx(expected)
    assert fit.abilities.team.tolist() == an.fit_paired(games, "home", method="laplace").abilities.team.tolist()
    assert fit.home_advantage().value == pytest.approx(np.median(expit(fit.draws["home_edge"])))
    with pytest.raises(an.MatchupsError, match="needs 'rest'"):
        fit.win_probability({"home": ["A"], "away": ["F"]})


def test_results_do_not_depend_on_row_order_index_or_pickling(games):
    rng = np.random.default_rng(3)
    games = games.assign(
        **{name: games[name].mask(rng.random(GAME_COUNT) < 0.1) for name in ("home_lineup", "away_starter")}
    )
    options = TERMS | {"drift_days": 50, "method": "laplace"}
    new_games = games[:40].assign(home_starter=[f"Z{number}" for number in range(40)], date="2002-01-01")
    expected = an.fit_paired(games, "home", **options).win_probability(new_games)
    for order in (rng.permutation(GAME_COUNT), np.arange(GAME_COUNT)[::-1]):
        for index in (order % 5, order.astype(str)):
            fit = pickle.loads(pickle.dumps(an.fit_paired(games.iloc[order].set_axis(index), "home", **options)))
            assert fit.win_probability(new_games[:10:-1].set_axis(index[:29])) == pytest.approx(expected[:10:-1])


def test_formula_reads_current_value_of_caller_variable(games):
    means = []
    for knot in (0, 2, 0):  # noqa: B007
        means.append(an.fit_paired(games, covariates="I(rest > knot)", method="laplace").coefficients["mean"].item())
    assert means[0] == means[2] != means[1]


def test_coefficient_prior_does_not_depend_on_unit(games):
    days, hours = (an.fit_paired(games, covariates=term, method="laplace") for term in ("rest", "I(24 * rest)"))
    assert days.coefficients.to_numpy() == pytest.approx(24 * hours.coefficients.to_numpy())


def test_drift_follows_a_team_and_ranks_it_as_of_last_period(games):
    is_late = games.date > games.date.median()
    a_sign = np.where(is_late, 1, -1) * ((games.home == "A").astype(int) - (games.away == "A"))
    played = games.assign(home_score=games.home_score.mask((a_sign != 0) & (games.index % 4 > 0), 20 + a_sign))
    fit = an.fit_paired(played, "home", drift_days=30, method="laplace")
    assert fit.effects["drift"].loc["A", "mean"].iloc[-1] > 2
    assert fit.ranks.team[0] == "A"
    dates = ["2001-04-01", games.date.max().isoformat(), None, "2003-04-01"]
    early, last, undated, future = fit.win_probability(pd.DataFrame({"home": "A", "away": "B", "date": dates}))
    assert early < 0.4 < 0.5 < future < last == pytest.approx(undated)


@pytest.mark.parametrize("effect", ["park", "at_home:team"])
def test_shared_column_changes_home_edge(games, effect):
    played = games.assign(home_score=games.home_score.mask((games.home == "C") & (games.index % 4 > 0), 21))
    fit = an.fit_paired(played, "home", effects=effect, method="laplace")
    assert fit.effects[effect].index[0] == "C"
    assert fit.to_arviz().posterior.sizes[effect.replace(":", "_")] == TEAM_COUNT
    probabilities = an.head_to_head(fit, ["A", "C"])
    assert probabilities.loc["A", "C"] + probabilities.loc["C", "A"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"covariates": "true_probability"}, "equal for both sides"),
        ({"covariates": "at_home"}, "is the home edge"),
        ({"effects": ["lineups"]}, "effects names 'lineups'.*Did you mean lineup"),
        ({"effects": ["starter", "starter"]}, "each effect once"),
        ({"effects": 3}, "effects must be a list.*got 3"),
        ({"effects": ["team"]}, "learn_spread"),
        ({"effects": ["runs"]}, "the result that the model predicts"),
        ({"effects": ["day_night"]}, "missing in every game"),
        ({"drift_days": 0}, "drift_days must be an integer.*got 0"),
        ({"drift_days": 30, "games": {"home": ["A"], "away": ["B"], "winner": ["A"]}}, "needs every game's date"),
        ({"model": "davidson", "effects": ["starter"]}, "got 'davidson'"),
    ],
)
def test_invalid_term_is_reported(games, arguments, message):
    with pytest.raises(an.MatchupsError, match=message):
        an.fit_paired(**{"games": games, "model": "home"} | arguments)
