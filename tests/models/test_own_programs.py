"""A user's own Stan programs, and the examples of docs/models.md, run as written on a league whose truth is known."""

import dataclasses
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import analysis as an
from analysis.games.sides import list_teams
from analysis.models import paired, paired_custom, sampler
from tests.support.environment import ROOT

pytestmark = pytest.mark.slow

MANUAL = (ROOT / "docs/models.md").read_text()


@pytest.fixture(scope="module")
def games():
    """The Otters win nine in ten at home. On the road, the Foxes lose for half the season and then win."""
    games = an.simulate_league(6, 1, 130, spread=0).games.query("stage == 'regular'")
    rng, late = np.random.default_rng(0), games.index > len(games) / 2
    probability = np.select([games.home == "Otters", games.away == "Foxes"], [0.9, np.where(late, 0.1, 0.9)], 0.5)
    won = rng.random(len(games)) < probability
    columns = {"temperature": rng.normal(70, 9, len(games))}
    for side in ("home", "away"):
        columns[f"{side}_rest_days"] = rng.integers(3, size=len(games))
        columns[f"{side}_lineup"] = [
            " ".join(f"{team}{number}" for number in rng.permutation(12)[:9]) for team in games[side]
        ]
    return games.assign(home_score=5 + np.where(won, 1, -1) * rng.integers(1, 6, len(games)), away_score=5, **columns)


@pytest.fixture(scope="module")
def project_directory(tmp_path_factory):
    project_directory = tmp_path_factory.mktemp("project")
    (project_directory / "stan").mkdir()
    for name, program in re.findall(r"Save this as `(\S+)`.\n\n```stan\n(.*?)```", MANUAL, re.DOTALL):
        (project_directory / name).write_text(program)
    return project_directory


@pytest.fixture(scope="module")
def manual(games, project_directory):
    """The variables that the manual's examples define."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(project_directory)
        patch.setattr(an, "load_games", lambda _: games)
        exec("".join(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)), variables := {})
    return variables


def test_team_home_program_predicts_from_its_matrices(manual, games):
    fit = manual["by_team"]
    edges = fit.to_arviz().posterior.team_edge.mean(["chain", "draw"]).to_series()
    assert edges.idxmax() == "Otters"
    game = {"home": ["Otters"], "away": ["Herons"]}
    assert fit.win_probability(game) > manual["fits"]["home"].win_probability(game)
    probabilities = an.head_to_head(fit, fit.teams)
    assert probabilities.loc["Otters", "Herons"] == pytest.approx(1 - probabilities.loc["Herons", "Otters"], abs=1e-5)
    assert 0.5 < fit.home_advantage().value < 0.65
    assert (fit.program.name, fit.diagnostics.passed) == ("team_home.stan", True)
    assert len(an.replayed_spread(fit, games, 1)[1]) == 400


def test_drift_program_follows_a_team_and_predicts_its_fitted_games(manual, games):
    fit = manual["drifting"]
    first, *_, last = fit.to_arviz().posterior["path"].sel(team="Foxes").mean(["chain", "draw"]).values
    assert last > first + 0.1
    home_win = fit.win_probability(games)
    expected = np.exp(fit.draws["log_lik"]).mean(axis=0)
    assert np.where(games.home_score > games.away_score, home_win, 1 - home_win) == pytest.approx(expected, abs=1e-5)


def test_custom_program_predicts_from_new_data(manual):
    fit = manual["drifting"]
    game = {"home": ["Otters"], "away": ["Foxes"], "date": ["2002-05-01"], "temperature": [100]}
    otters, foxes = fit.draws["ability"][:, fit.teams.get_indexer(["Otters", "Foxes"])].T
    expected = expit(otters - foxes + fit.draws["home_edge"] + 3 * fit.draws["heat_edge"]).mean()
    assert fit.win_probability(game) == pytest.approx(expected, abs=1e-5)
    assert an.head_to_head(fit, ["Otters", "Foxes"]).iloc[0, 1] == pytest.approx(expit(otters - foxes).mean(), abs=1e-5)


def test_custom_program_without_predictions_refuses_win_probability(manual, games):
    fit = dataclasses.replace(manual["by_team"], draws={"ability": manual["by_team"].draws["ability"]})
    with pytest.raises(an.MatchupsError, match="cannot give its win probabilities"):
        fit.win_probability(games)


def test_custom_program_cannot_ignore_terms(games, project_directory):
    with pytest.raises(an.MatchupsError, match="would ignore effects"):
        an.fit_paired(games, "home", program=project_directory / "stan/team_home.stan", effects=["starter"])


def test_article_proposals_give_fits_that_predict(manual, games):
    for name in ("with_parks", "other_priors", "negative_binomial", "sum_of_players"):
        assert manual[name].win_probability(games)[games.home == "Otters"].mean() > 0.55
    assert len(manual["sum_of_players"].effects["lineup"]) == 6 * 12


def test_cache_is_keyed_by_program_content(manual, games, project_directory, monkeypatch):
    copy = shutil.copy(project_directory / "stan/team_home.stan", project_directory / "team_home.stan")
    monkeypatch.setattr(sampler, "run_chains", lambda *_, **__: 1 / 0)
    assert an.fit_paired(games, "home", program=copy, data={"edge_sd": 0.2}).program == copy
    copy.write_text(copy.read_text().replace("normal(0, home_sd)", "normal(1, home_sd)"))
    with pytest.raises(ZeroDivisionError):
        an.fit_paired(games, "home", program=copy, data={"edge_sd": 0.2})


def test_unedited_copy_uses_builtin_predictions(games, tmp_path):
    copy = shutil.copy(paired.PROGRAMS["home"], tmp_path / "mine.stan")
    copied, builtin = an.fit_paired(games, "home", program=copy), an.fit_paired(games, "home")
    assert copied.win_probability(games) == pytest.approx(builtin.win_probability(games))


def test_stan_error_messages_are_reported(games, project_directory):
    with pytest.raises(an.MatchupsError, match=r"(?s)team_home.stan.*variable does not exist.*edge_sd"):
        an.fit_paired(games, "home", program=project_directory / "stan/team_home.stan")
    (project_directory / "typo.stan").write_text("parameters { real x; } model { y ~ std_normal(); }")
    with pytest.raises(an.MatchupsError, match=r"(?s)typo.stan did not compile.*line 1.*not in scope"):
        an.fit_paired(games, program=project_directory / "typo.stan")


def test_series_is_aligned_with_teams_or_games(games):
    teams, subset = list_teams(games), games[::-2]
    payroll = pd.Series(range(6), teams)
    data = paired_custom.align_custom_data({"payroll": payroll[::-1], "heat": games.temperature}, subset, teams)
    assert (data["payroll"].tolist(), data["heat"].tolist()) == (payroll.tolist(), subset.temperature.tolist())
    with pytest.raises(an.MatchupsError, match="index must name each team"):
        paired_custom.align_custom_data({"payroll": payroll[1:]}, subset, teams)
