from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import analysis as an
from analysis import report
from analysis.evaluation import backtest
from analysis.games.schema import RESULT_COLUMNS

SCHEMES = ["postseason", "late_season", "walk_forward"]
RECORD = {"Record": an.fit_record}


@pytest.fixture(scope="module")
def games():
    """Two short seasons. Every seventh game is suspended for 15 days."""
    games = an.simulate_league(teams=6, seasons=2, days=40).games
    return games.assign(completed=games.date + pd.to_timedelta(15 * (games.index % 7 == 0), "D"))


def build_model(predict):
    return lambda training: SimpleNamespace(win_probability=lambda test: predict(training, test))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_model_cannot_read_results(games, scheme):
    games = games.assign(margin=games.home_score - games.away_score, attendance=100.0, travel=1.0)
    calls = []

    def read_results(training, test):
        calls.append((training, test))
        known = pd.concat([training, test]).drop_duplicates("game_id").set_index("game_id").loc[test.game_id]
        margin = (known.home_score - known.away_score).fillna(known.margin).fillna(0)
        return (np.sign(margin.to_numpy(float)) + 1) / 2

    models = {"Leak": build_model(read_results)}
    forecasts = an.run_backtest(models, games, scheme, pregame_columns=["travel"], threads=True)
    assert set(forecasts.Leak) == {0.5} and set(forecasts.season) == {2001, 2002}
    for training, test in calls:
        assert training.completed.max() < test.date.min()
        assert set(training.season) == set(test.season)
        assert test[RESULT_COLUMNS].isna().all(axis=None) and test.completed.equals(test.date)
        assert "margin" not in test and "travel" in test
    leaked = an.run_backtest(models, games, scheme, pregame_columns=["margin"], threads=True)
    assert leaked.Leak.equals(leaked.won)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_backtest_ignores_row_order_index_fixtures_and_extra_columns(games, scheme):
    expected = an.run_backtest(RECORD, games, scheme, threads=True)
    assert expected.game_id.equals(games.game_id[expected.index])
    fixtures = games[:5].assign(home_score=None, away_score=None)
    extra_columns = pd.DataFrame(np.zeros((len(games), 120))).add_prefix("extra")
    shuffled = pd.concat([games.join(extra_columns), fixtures]).sample(frac=1, random_state=0)
    for table in (games[::-1], shuffled.set_axis(["row"] * len(shuffled))):
        actual = an.run_backtest(RECORD, table, scheme, threads=True)
        pd.testing.assert_frame_equal(*(rows.set_index("game_id").sort_index() for rows in (actual, expected)))


def test_walk_forward_refits_on_schedule(games):
    games = games.assign(completed=games.date).query("season == 2001 and stage == 'regular'")
    models = {"Size": build_model(lambda training, test: np.full(len(test), len(training) / 1000))}
    forecasts = an.run_backtest(models, games, "walk_forward", refit_days=10, threads=True)
    assert forecasts.Size.tolist() == [0.03] * 30 + [0.06] * 30 + [0.09] * 30


def test_lambdas_run_in_worker_processes(games):
    prior_games = 5
    models = {"Pythagorean": lambda training: an.fit_pythagorean(training, prior_games)}
    past, future = backtest.split(games.query("season == 2002"), "postseason")
    forecasts = an.run_backtest(models, games).query("season == 2002")
    assert forecasts.Pythagorean.to_numpy() == pytest.approx(models["Pythagorean"](past).win_probability(future))
    assert forecasts.won.tolist() == (future.home_score > future.away_score).tolist()


def test_unseen_starter_in_table_without_source_is_forecast(games):
    games = games.query("season == 2001")[["date", "stage", "home", "away", "home_score", "away_score"]]
    games = games.assign(home_starter=games.home.mask(games.stage == "postseason", "Rookie"), away_starter=games.away)
    assert an.run_backtest({"Poisson": an.fit_poisson}, games).Poisson.between(0, 1).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": [an.fit_record]}, "models must be a dict"),
        ({"models": {"won": an.fit_record}}, "got 'won'"),
        ({"models": {"A": 0.5}}, r"models\['A'\] must be a function"),
        ({"models": {"A": len}}, "Model 'A'.*win_probability"),
        ({"models": {"A": build_model(lambda training, test: [0.5])}}, "same length"),
        ({"models": {"A": build_model(lambda training, test: test.season)}}, "from 0 to 1, got 200"),
        ({"scheme": "regular"}, "scheme must be one of"),
        ({"refit_days": 7}, "requires scheme='walk_forward'"),
        ({"scheme": "walk_forward", "refit_days": 0}, "refit_days must be"),
        ({"scheme": "walk_forward", "refit_days": 400}, "nothing to forecast"),
        ({"pregame_columns": ["home_score"]}, "cannot include a result"),
        ({"pregame_columns": ["wind"]}, "column 'wind'"),
    ],
)
def test_invalid_argument_is_named(games, arguments, message):
    with pytest.raises(an.MatchupsError, match=message):
        an.run_backtest(**{"models": RECORD, "games": games, "threads": True} | arguments)


def test_record_baseline_agrees_with_standings_in_custom_league():
    # A has two ties and a loss. B has a win and three losses, which is ahead of A only if a tie is a loss.
    rows = {"home": [*"AAABBBB"], "away": [*"CCCCCCC"], "winner": ["tie", "tie", "away", "home", *["away"] * 3]}
    fit = backtest.build_baseline_models()["Record"](rows)
    pct = an.standings(rows).pct
    assert fit.win_probability({"home": ["A"], "away": ["B"]}) == pytest.approx([pct.A / (pct.A + pct.B)])


def test_split_holds_out_last_fifth_in_any_row_order(season):
    suspended = season.assign(completed=season.completed.mask(season.index == 3, season.date.max()))
    for games in (suspended, suspended[::-1], suspended.assign(date=suspended.date.mask(season.index == 9))[::-1]):
        past, future = backtest.split(games, "regular")
        assert past.completed.max() < future.date.min()
        assert len(future) / len(season) == pytest.approx(0.2, abs=0.01)


def test_split_without_dates_uses_row_order(season):
    past, future = backtest.split(season[:100].drop(columns=["date", "completed"]), "regular")
    assert (len(past), future.index.tolist()) == (80, list(range(80, 100)))


def test_split_rejects_invalid_stage_and_several_seasons(games):
    for stage in ("Regular", "2001-05-01", pd.Timestamp("2001-05-01")):
        with pytest.raises(an.MatchupsError, match="stage must be one of"):
            backtest.split(games.query("season == 2001"), stage)
    with pytest.raises(an.MatchupsError, match=r"one season, got \[2001, 2002\]"):
        backtest.split(games, "postseason")


def test_season_forecasts_ignore_future_scores_and_keep_index(games):
    past, future = backtest.split(games.query("season == 2001"), "postseason")
    edited = future.assign(home_score=30, innings_played=5.0).reset_index(drop=True)
    expected, actual = (backtest.season_forecasts(past, rows, None, 1.17) for rows in (future, edited))
    assert expected.index.equals(future.index) and expected.notna().all(axis=None)
    pd.testing.assert_frame_equal(actual, expected.reset_index(drop=True))


def test_home_only_has_no_advantage_at_neutral_site(season):
    assert backtest.home_only(season[:2].assign(neutral=[True, False]), 1.17) == pytest.approx([0.5, 1.17 / 2.17])


def test_shrunk_fits_slope_on_earlier_regular_games():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"season": np.repeat([1, 2], 400), "stage": ["regular", "postseason"] * 400, "neutral": False})
    rows = rows.assign(Poisson=rng.uniform(0.2, 0.8, 800))
    rows["won"] = (rng.random(800) < 0.25 + rows.Poisson / 2).astype(int)
    edited = rows.assign(won=rows.won.mask((rows.stage == "postseason") | (rows.season == 2), 1))
    before, after = (backtest.shrunk(games, "Poisson", 1.17) for games in (rows, edited))
    assert (before == after).groupby([rows.season, rows.stage]).all().to_dict() == {
        (1, "postseason"): True,
        (1, "regular"): True,
        (2, "postseason"): False,
        (2, "regular"): True,
    }
    reordered = backtest.shrunk(rows[::-1].set_axis([0] * 800), "Poisson", 1.17)
    assert reordered.to_numpy()[::-1] == pytest.approx(before.to_numpy())


def test_shrunk_slope_is_at_most_one():
    rows = pd.DataFrame({"season": [1, 1, 2], "stage": "regular", "neutral": True, "Poisson": 0.6, "won": 1})
    assert backtest.shrunk(rows, "Poisson", 1.17).max() == pytest.approx(0.6)


def test_baselines_reproduce_werners_631_games(real):
    games = report.test_games().query("season <= 2016")
    scores = an.scoreboard(games, [*backtest.ARTICLE_MODELS, backtest.REPAIRED], "Record")
    assert len(games) == 631
    # Retrosheet's corrections can change a pick.
    assert scores.correct[:4].tolist() == pytest.approx([333, 348, 321, 347], abs=1)
    assert scores.brier[:4].tolist() == pytest.approx([0.25688, 0.25504, 0.24923, 0.24743], abs=1e-4)
    assert ((games.Record == 0.5).sum(), (games["Record + home"] <= 0.5).sum()) == (25, 14)
    assert scores.brier.iloc[4] < 0.2470
