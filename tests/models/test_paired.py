import arviz as az
import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats

import analysis as an
from analysis.games.filters import select_decided
from analysis.games.results import get_margins
from analysis.games.sides import list_teams
from analysis.models import compiler, paired, paired_data
from benchmarks import transcription
from tests.support.environment import ROOT
from tests.support.fake_league import games

CASE_DIRECTORY = ROOT / "tests/cases"


@pytest.mark.slow
@pytest.mark.parametrize("model", ["plain", "home", "margin"])
def test_posterior_matches_plain_transcription(season, model):
    short = season[:180]
    actual, plain = (
        an.fit_paired(short, model).draws["ability"],
        transcription.sample_abilities(short, model, warmup=300),
    )
    error = np.hypot(
        *(array_stats.mcse(np.moveaxis(draws.reshape(4, 500, -1), -1, 0), method="mean") for draws in (actual, plain))
    )
    assert np.abs((actual.mean(axis=0) - plain.mean(axis=(0, 1))) / error).max() < 4
    assert actual.std(axis=0) == pytest.approx(plain.std(axis=(0, 1)), rel=0.12)


@pytest.mark.parametrize("model", paired.PROGRAMS)
def test_fit_recovers_true_strengths_and_passes_diagnostics(league, model):
    fit = an.fit_paired(league.games, model)
    merged = fit.abilities.merge(league.teams, on="team")
    assert merged["mean"].corr(merged.strength) > 0.9
    assert (fit.diagnostics.passed, fit.diagnostics.chains, fit.diagnostics.draws) == (True, 4, 2_000)
    assert fit.ranks.best.sum() == pytest.approx(1)
    assert fit.win_probability(league.games).mean() == pytest.approx(
        0.5 if model == "plain" else (league.games.home_score > league.games.away_score).mean(), abs=0.01
    )


@pytest.mark.parametrize("model", paired.PROGRAMS)
def test_win_probability_is_conditional_on_no_tie(season, model):
    played = season.assign(away_score=season.away_score.mask(season.index % 7 == 0, season.home_score))
    played = played.assign(neutral=season.index % 3 == 0)
    fit = an.fit_paired(played, model)
    probabilities = fit.outcome_chances(played).mean(axis=0)
    wins, ties, losses = (probabilities[:, np.sign(fit.categories) == sign].sum(axis=1) for sign in (1, 0, -1))
    tied = (played.home_score == played.away_score).mean()
    assert ties.mean() == pytest.approx(tied if model in ("margin", "davidson") else 0, abs=0.02)
    assert fit.win_probability(played) == pytest.approx(wins / (wins + losses))


def test_seed_determines_draws(season, request):
    first = an.fit_paired(season, "home").draws["ability"]
    request.getfixturevalue("store")  # an empty cache
    assert np.array_equal(first, an.fit_paired(season, "home").draws["ability"])
    assert not np.array_equal(first, an.fit_paired(season, "home", seed=1).draws["ability"])


@pytest.mark.parametrize("model", paired.PROGRAMS)
def test_results_do_not_depend_on_row_order_index_or_fixtures(season, model):
    expected = an.fit_paired(season, model)
    probabilities = expected.win_probability(season)
    fixtures = season[:9].assign(home_score=np.nan, away_score=np.nan)
    for order in (np.random.default_rng(0).permutation(len(season)), np.arange(len(season))[::-1]):
        for index in (order % 5, order.astype(str)):
            reordered = season.iloc[order].set_axis(index)
            fit = an.fit_paired(pd.concat([fixtures, reordered]), model)
            pd.testing.assert_frame_equal(fit.ranks, expected.ranks)
            assert fit.win_probability(reordered) == pytest.approx(probabilities[order])
    assert an.margin_bins(reordered) == an.margin_bins(season)
    assert an.replayed_spread(fit, reordered)[0] == pytest.approx(an.replayed_spread(expected, season)[0])
    assert expected.win_probability(season[:0]).shape == (0,)


def test_edited_table_is_validated(season):
    with pytest.raises(an.MatchupsError, match="a score is negative"):
        an.fit_paired(season.assign(home_score=-99), "margin")


@pytest.mark.parametrize("model", ["home", "margin", "davidson"])
@pytest.mark.parametrize("method", ["sample", "laplace"])
def test_home_sd_shrinks_home_advantage(model, method):
    played = games(*[(*teams, score, 1) for teams in ("AB", "BA") for score in (0, 2, 2, 3)] * 12)
    wide, narrow = (an.fit_paired(played, model, home_sd=sd, method=method).home_advantage() for sd in (1, 0.05))
    assert wide.value == pytest.approx(0.74, abs=0.04)
    assert narrow.value == pytest.approx(0.515, abs=0.01)


@pytest.mark.parametrize("model", paired.PROGRAMS)
def test_laplace_matches_sampled_outcome_probabilities(season, model):
    played = season.assign(away_score=season.away_score.mask(season.index % 7 == 0, season.home_score))
    played = played.assign(neutral=season.index % 3 == 0)
    sampled, approximate = (an.fit_paired(played, model, method=method) for method in ("sample", "laplace"))
    difference = sampled.outcome_chances(played).mean(axis=0) - approximate.outcome_chances(played).mean(axis=0)
    assert np.sqrt(np.mean(difference**2)) < 0.005
    assert approximate.draws["ability"].std(axis=0) == pytest.approx(sampled.draws["ability"].std(axis=0), rel=0.15)
    assert approximate.diagnostics is None


def test_auto_method_approximates_only_large_likelihoods(season, monkeypatch):
    assert an.fit_paired(season, method="auto").diagnostics.passed
    monkeypatch.setattr(paired, "MAX_AUTO_SAMPLED_ROWS", 100)
    assert an.fit_paired(season, method="auto").diagnostics is None


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (an.head_to_head, {"teams": "Otters"}, "teams must be a list.*'Otters'"),
        (an.head_to_head, {"teams": ["Otter"]}, "no team 'Otter'"),
        (an.head_to_head, {"fit": None, "teams": []}, "fit must be the result of fit_paired"),
        (an.replayed_spread, {"games": 2024}, "must be a table of games"),
    ],
)
def test_checks_report_invalid_argument(season, function, arguments, message):
    with pytest.raises(an.MatchupsError, match=message):
        function(**{"fit": an.fit_paired(season)} | arguments)


@pytest.mark.parametrize("model", ["home", "margin", "davidson"])
def test_neutral_games_give_no_home_edge(model):
    fit = an.fit_paired(played := games(*[("A", "B", 3, 1), ("B", "A", 3, 1)] * 20, neutral=True), model)
    assert fit.win_probability(played[:2]).sum() == pytest.approx(1)
    assert fit.win_probability(played[:1]) == pytest.approx(0.5, abs=0.02)


def test_unconnected_groups_are_ranked_separately():
    fit = an.fit_paired(games(*[("A", "B", 1, 0), ("C", "D", 0, 1), ("D", "E", 1, 0), ("E", "C", 1, 0)] * 8))
    assert fit.ranks[["team", "median", "group"]].values.tolist() == [
        ["D", 1, 1],
        ["E", 2, 1],
        ["C", 3, 1],
        ["A", 1, 2],
        ["B", 2, 2],
    ]
    assert an.head_to_head(fit, ["A", "B", "C"]).isna().sum().tolist() == [2, 2, 3]


def test_replayed_spread_covers_observed_spread(season):
    observed, replayed = an.replayed_spread(an.fit_paired(season, "home"), season, 1)
    assert observed == pytest.approx(an.standings(season).pct.std(ddof=0))
    assert 0.05 < (replayed > observed).mean() < 0.95


def expand_counts(rows, home, away, counts, **columns):
    scores = [(1, 0), (0, 1), (0, 0)]
    listed = [
        (str(row[home]), str(row[away]), *score)
        for _, row in rows.iterrows()
        for score, count_column in zip(scores, counts, strict=False)
        for _ in range(row[count_column])
    ]
    return games(*listed, **columns)


def find_mode(played, model):
    """Return the posterior mode under nearly flat priors, which is the maximum likelihood estimate."""
    outcome, categories = paired_data.classify_outcomes(played, model, [1])
    data = paired_data.build_stan_data(played.assign(outcome=outcome), list_teams(played), model, categories)
    return compiler.compile_program(paired.PROGRAMS[model]).optimize(
        data | {"ability_sd": 100, "home_sd": 100, "learn_spread": 0, "centred": 0},
        inits=0,
        algorithm="lbfgs",
        tol_rel_grad=1.0,
        tol_rel_obj=1.0,
        seed=1,
    )


def test_mode_matches_agresti_estimates(samples):
    played = expand_counts(
        pd.read_csv(samples / "results/al_east_1987.csv"), "home.team", "away.team", ["home.wins", "away.wins"]
    )
    plain, home, expected = (
        find_mode(played, "plain"),
        find_mode(played, "home"),
        [1.1077, 0.6839, 1.4364, 1.5814, 1.2476, 1.2945],
    )
    assert plain.ability[1:] - plain.ability[0] == pytest.approx(expected, abs=2e-4)
    assert home.ability[1:] - home.ability[0] == pytest.approx(
        [1.1438, 0.7047, 1.4754, 1.6196, 1.2813, 1.3271], abs=2e-4
    )
    assert home.home_edge == pytest.approx(0.3023, abs=2e-4)
    log_strengths = np.log(an.fit_bradley_terry(played).teams.sort_values("team").score.to_numpy())
    assert log_strengths[1:] - log_strengths[0] == pytest.approx(expected, abs=1e-4)


def test_mode_matches_davidson_estimates(samples):
    rows = pd.read_csv(samples / "results/davidson_pudding.csv")
    fit = find_mode(expand_counts(rows, "i", "j", ["w_ij", "w_ji", "t_ij"], neutral=True), "davidson")
    strengths = np.exp(fit.ability) / np.exp(fit.ability).sum()
    assert strengths == pytest.approx([0.1388, 0.1730, 0.1617, 0.1654, 0.1587, 0.2024], abs=1e-4)
    # The prior on log_tie shifts the mode slightly.
    assert np.exp(fit.log_tie) == pytest.approx(0.7468, abs=1.5e-3)


def test_2020_is_ranked_in_three_groups_of_ten(real):
    ranks = an.fit_paired(an.load_games(2020), "margin").ranks
    assert (ranks.groupby("group").size().tolist(), ranks.high.max()) == ([10, 10, 10], 10)


@pytest.mark.parametrize("model", paired.PROGRAMS)
def test_to_arviz_has_chains_labels_and_log_likelihood(season, model):
    fit = an.fit_paired(season, model)
    data = fit.to_arviz()
    assert data.posterior.ability.sizes == {"chain": 4, "draw": 500, "team": 12}
    best = fit.abilities.iloc[0]
    assert data.posterior.ability.sel(team=best.team).mean().item() == pytest.approx(best["mean"])
    assert az.rhat(data).ability.max() <= fit.diagnostics.rhat + 1e-9
    assert "ability[Otters]" in az.summary(data).index
    # p_loo is about the number of parameters.
    assert az.loo(data).p == pytest.approx({"plain": 11, "margin": 16}.get(model, 12), abs=2)


def test_winner_log_likelihood_matches_win_probability(season):
    played = season.assign(away_score=season.away_score.mask(season.index % 7 == 0, season.home_score))
    decided = select_decided(played)
    for model in paired.PROGRAMS:
        fit = an.fit_paired(played, model)
        likelihood = np.exp(fit.to_arviz(outcome="winner").log_likelihood.outcome).mean(["chain", "draw"])
        home = fit.win_probability(decided)
        assert likelihood.values == pytest.approx(np.where(get_margins(decided) > 0, home, 1 - home), abs=2e-3)


def test_winner_column_gives_same_fit_as_scores(season):
    winners = season[["home", "away"]].assign(winner=np.where(get_margins(season) > 0, "home", "away"))
    assert an.fit_paired(winners, "home").ranks.equals(an.fit_paired(season, "home").ranks)
    with pytest.raises(an.MatchupsError, match="needs scores"):
        an.fit_paired(winners, "margin")


def test_team_with_only_forfeits_has_standing_but_no_rating():
    played = an.read_games(CASE_DIRECTORY / "only_forfeits.csv")
    assert an.standings(played).loc["C", ["wins", "losses", "ties", "pct"]].tolist() == [0, 2, 0, 0]
    for fit in (an.fit_paired(played, "margin").ranks, an.fit_poisson(played).teams):
        assert set(fit.team) == {"A", "B"}


def test_learn_spread_recovers_sd_of_abilities(league):
    fit = an.fit_paired(league.games, "home", learn_spread=True)
    assert fit.draws["spread"].mean() == pytest.approx(fit.abilities["mean"].std(), rel=0.25)


@pytest.mark.parametrize(("runs", "bins"), [(1.4, (1, 2, 3)), (4.41, (1, 2, 5)), (105, (1, 8, 22))])
def test_margin_bins_scale_with_scores(runs, bins):
    assert an.margin_bins(an.simulate_league(runs=runs).games) == pytest.approx(bins, rel=0.2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": -1}, "seed must be an integer.*got -1"),
        ({"games": 2024}, "must be a table of games"),
        ({"games": "results.csv"}, "must be a table of games"),
        ({"program": "absent.stan"}, "program must be the path.*absent.stan"),
        ({"data": {"weeks": 3}}, "program of your own"),
        ({"model": "margin", "margin_bins": [2, 1]}, "must start at 1"),
        ({"margin_bins": [1, float("nan")]}, "must start at 1"),
        ({"model": "Margin"}, "model must be one of.*'Margin'"),
        ({"method": "mode"}, "method must be one of.*'mode'"),
        ({"home_sd": float("nan")}, "home_sd must be finite.*nan"),
        ({"ability_sd": "1"}, "ability_sd must be finite.*'1'"),
        ({"learn_spread": "no"}, "learn_spread must be one of.*'no'"),
        ({"draws": 1001}, "draws must be a multiple of 4.*1001"),
    ],
)
def test_invalid_argument_is_reported(season, arguments, message):
    with pytest.raises(an.MatchupsError, match=message):
        an.fit_paired(**{"games": season} | arguments)


def test_repr_is_short(season):
    for fit in (an.fit_paired(season), an.fit_poisson(season), an.fit_record(season), an.fit_runs(season, "laplace")):
        assert "12 teams" in repr(fit)
        assert len(repr(fit)) < 700


@pytest.mark.slow
@pytest.mark.parametrize("learn_spread", [False, True])
@pytest.mark.parametrize("model", ["home", "margin", "davidson"])
def test_ten_seasons_converge_without_a_smaller_step_size(model, learn_spread):
    played = an.simulate_league(30, 1, 1_620, seed=5).games
    fit = an.fit_paired(played, model, learn_spread=learn_spread)
    # The largest of dozens of R-hats can exceed 1.01 by chance, which costs one longer run with the same options.
    assert fit.diagnostics.thinned <= 2
    approximate = an.fit_paired(played, model, learn_spread=learn_spread, method="laplace")
    assert fit.draws["ability"].mean(axis=0) == pytest.approx(approximate.draws["ability"].mean(axis=0), abs=0.01)
    if learn_spread:
        assert np.median(fit.draws["spread"]) == pytest.approx(approximate.draws["spread"].mean(), rel=0.05)
