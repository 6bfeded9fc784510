"""The forecast of custom leagues, whose run environments differ from the major leagues'."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from scipy.stats import norm

import analysis as an
from analysis.evaluation import scoring
from analysis.games import simulation
from analysis.games.results import get_margins
from analysis.games.sides import get_opposite, stack_column
from tests.support.environment import ROOT

CASES = ROOT / "tests/cases"
FORECASTS = ["home_runs", "away_runs", "win_probability", "elo_probability"]
# The priors were chosen on seeds from 100 up.
SEEDS = range(1, 5)
REPLAYS = 100
# By mean runs: the `spread` values at which true probabilities have an sd of about 0.07 and 0.30, and a `home_edge`.
LEVELS = {1.4: (1.0, 5, 0.2), 5: (0.65, 3, 0.1), 15: (0.4, 2, 0.07), 105: (0.15, 0.8, 0.03)}


def forecast_second_half(teams, days, seed, runs, spread, home_edge):
    """Return the second half's forecasts, with `true_runs` and the proportion of replays that the home team `won`."""
    league = an.simulate_league(teams, 1, days, seed, runs, spread, home_edge)
    games = an.forecast_games(league.games.query("stage == 'regular'"))
    games = games[len(games) // 2 :]
    truth, starters = league.teams.set_index("team"), league.pitchers.set_index("id").starter
    allowed = stack_column(games).map(truth.defence) + stack_column(games, "starter").map(starters)
    effects = (stack_column(games).map(truth.offence) + get_opposite(allowed)).to_numpy().reshape(2, -1).T
    means = runs * np.exp(effects + games.home.map(truth.park).to_numpy()[:, None] + [home_edge, 0])
    rates = np.repeat(means / 9, REPLAYS, axis=0)
    replays = simulation._simulate_innings(np.random.default_rng(seed), rates, simulation._SHAPE_PER_RUN * runs / 9)
    won = (replays.home_score > replays.away_score).to_numpy().reshape(-1, REPLAYS).mean(axis=1)
    return games.assign(true_runs=means.mean(axis=1), won=won)


def fit_slope(forecast, true_probability):
    """Return the calibration slope against true probabilities, which is less noisy than that against results."""
    log_odds = logit(np.clip(forecast.to_numpy(), 1e-6, 1 - 1e-6))
    return sm.GLM(true_probability.to_numpy(), log_odds, sm.families.Binomial()).fit().params[0]


def measure_calibration(games):
    """Return the ratio of forecast to true runs, the bias of the home probability, and the calibration slope."""
    runs = games[["home_runs", "away_runs"]].mean(axis=None) / games.true_runs.mean()
    slope = fit_slope(games.win_probability, games.won)
    return runs, (games.win_probability - games.won).mean(), slope


@pytest.mark.parametrize("has_home_advantage", [False, True])
@pytest.mark.parametrize("is_unequal", [False, True])
@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.slow
def test_level_variance_and_home_advantage_are_learned(level, is_unequal, has_home_advantage):
    spread, home_edge = LEVELS[level][is_unequal], LEVELS[level][2] * has_home_advantage
    games = pd.concat(forecast_second_half(20, 100, seed, level, spread, home_edge) for seed in SEEDS)
    runs, home, slope = measure_calibration(games)
    assert runs == pytest.approx(1, abs=0.05)
    assert home == pytest.approx(0, abs=0.02)
    assert 0.8 < slope < 1.25
    assert games.elo_probability.mean() == pytest.approx(games.won.mean(), abs=0.03)


@pytest.mark.slow
def test_short_unequal_league_is_calibrated():
    games = pd.concat(forecast_second_half(6, 20, seed, runs=10, spread=3, home_edge=0) for seed in range(1, 13))
    assert 0.8 < measure_calibration(games)[2] < 1.25
    assert games.win_probability.quantile(0.05) < 0.15 < 0.85 < games.win_probability.quantile(0.95)


def simulate_basketball(seed):
    """Return a season in which both sides share a game's pace, so that margins are underdispersed."""
    rng = np.random.default_rng(seed)
    offence, defence, pace = rng.normal(0, [[3.2], [3.2], [2]], (3, 30))
    home, away = np.concatenate([rng.permutation(30)[:16] for _ in range(160)]).reshape(-1, 2).T
    shared = rng.normal(105 + pace[home] + pace[away], 8)
    expected_scores = np.array([offence[home] - defence[away] + 1.3, offence[away] - defence[home] - 1.3])
    scores = rng.normal(shared + expected_scores, 8.5).round()
    dates = pd.Timestamp("2020-03-01") + pd.to_timedelta(np.arange(len(home)) // 8, "D")
    games = pd.DataFrame({"date": dates, "home": home, "away": away, "home_score": scores[0], "away_score": scores[1]})
    return games.assign(won=norm.cdf(expected_scores[0] - expected_scores[1], scale=8.5 * np.sqrt(2)))


@pytest.mark.slow
def test_basketball_forecast_is_calibrated_and_matches_elo():
    games = pd.concat(an.forecast_games(simulate_basketball(seed))[640:] for seed in SEEDS)
    for model in ("win_probability", "elo_probability"):
        assert games[model].mean() == pytest.approx(games.won.mean(), abs=0.02)
        assert 0.8 < fit_slope(games[model], games.won) < 1.25
    squared_errors = games[["win_probability", "elo_probability"]].sub(games.won, axis=0) ** 2
    assert (squared_errors.win_probability - squared_errors.elo_probability).mean() < 0.0003


def build_matchup(home, away):
    return pd.DataFrame({"home": [home], "away": away})


def test_slow_pitch_level_is_learned_without_home_advantage():
    fit = an.fit_forecast(games=an.read_games(CASES / "slow_pitch.csv"))
    assert fit.expected_runs(build_matchup("Otters", "Voles")).iloc[0].tolist() == pytest.approx([15, 15], abs=0.3)
    assert fit.win_probability(build_matchup("Otters", "Voles"))[0] == pytest.approx(0.5, abs=0.02)


def test_unbeaten_team_is_favoured_in_low_scoring_league():
    fit = an.fit_forecast(games=an.read_games(CASES / "low_scores.csv"))
    assert fit.win_probability(build_matchup("Otters", "Voles"))[0] > 0.9
    assert fit.win_probability(build_matchup("Voles", "Otters"))[0] < 0.1


def test_expected_runs_use_league_game_length():
    games = an.read_games(CASES / "slow_pitch.csv").assign(innings_scheduled=7.0)
    assert an.fit_forecast(games=games).expected_runs(build_matchup("Otters", "Voles")).mean(
        axis=None
    ) == pytest.approx(15, abs=0.3)


def test_appended_blowout_raises_winner_rating(season):
    day = season.date.max() + pd.Timedelta(days=1)
    blowout = build_matchup("Otters", "Foxes").assign(date=day, home_score=25, away_score=0)
    before, after = (
        an.fit_forecast(day + pd.Timedelta(days=1), games).teams.set_index("team").total
        for games in (season, pd.concat([season, blowout]))
    )
    assert (after - before).idxmax() == "Otters"
    assert (after - before).idxmin() == "Foxes"


def test_schedule_without_results_gives_even_probabilities(season):
    fixtures = season[["date", "home", "away"]].head(20)
    assert an.forecast_games(fixtures).win_probability.to_numpy() == pytest.approx(0.5)
    assert an.fit_forecast(games=fixtures).teams.total.to_numpy() == pytest.approx(0)


def test_winners_without_scores_are_rejected(season):
    with pytest.raises(an.MatchupsError, match="needs scores"):
        an.forecast_games(season[["date", "home", "away"]].assign(winner="home"))


def test_unknown_team_starter_or_park_is_rejected(season):
    fit = an.fit_forecast(games=season)
    for column in ("home", "away_starter", "park"):
        with pytest.raises(an.MatchupsError, match="Oters"):
            fit.win_probability(build_matchup("Otters", "Foxes").assign(**{column: "Oters"}))


def test_fatigue_applies_only_on_as_of_date(season):
    # One team has no game on the last day.
    last = season.date.max()
    idle = season[season.date == last].home.iloc[0]
    played = season[(season.date < last) | (season.home != idle)]
    busy = played.home.iloc[-1]

    def measure_fatigue_effect(days):
        fit = an.fit_forecast(last + pd.Timedelta(days=days), played)
        game = pd.DataFrame({"home": [busy], "away": idle})
        rested = fit.win_probability(game)[0]
        fit.weights.terms["fatigue"] = -0.1
        assert fit.win_probability(game)[0] == rested
        return rested - fit.win_probability(game.assign(date=fit.as_of))[0]

    assert measure_fatigue_effect(1) > 1e-3
    assert measure_fatigue_effect(7) < 1e-5


def test_previous_season_starts_count_until_every_team_has_played(league):
    first_game = league.games[league.games.season == 2002].index[0]
    games = league.games.query("season <= 2002")
    games = games.assign(**{name: games[name].mask(games.index > first_game) for name in ("home_score", "away_score")})
    assert an.fit_forecast(games=games).pitchers.query("starts > 0").team.nunique() == 12


def test_minimal_table_beats_constant_without_leakage(league):
    minimal_games = league.games[["season", "date", "home", "away", "home_score", "away_score"]]
    games = an.forecast_games(minimal_games)
    won = get_margins(games) > 0
    scored = games.assign(won=won, constant=won.mean()).query("season > 2001")
    assert scoring.brier_difference(scored, "win_probability", "constant").high < 0
    later = an.forecast_games(
        minimal_games.assign(home_score=minimal_games.home_score.mask(minimal_games.date >= "2001-06-01", 0))
    )
    assert later[FORECASTS][minimal_games.date <= "2001-06-01"].to_numpy() == pytest.approx(
        games[FORECASTS][minimal_games.date <= "2001-06-01"].to_numpy()
    )
    both = an.fit_forecast(games=minimal_games).teams.merge(league.teams, on="team")
    assert both.total.corr(both.strength_y) > 0.85
