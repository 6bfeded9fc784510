import dataclasses
import shutil

import numpy as np
import pandas as pd
import pytest

import analysis as an
from analysis.evaluation import scoring
from analysis.forecast import history, tuning
from analysis.forecast.decay import DecayedSums
from analysis.forecast.state import ForecastState
from analysis.games import schema
from analysis.games.filters import select_decided
from analysis.games.results import get_margins
from analysis.games.sides import stack_column
from analysis.mlb import loading
from tests.support import fake_league

FORECASTS = ["home_runs", "away_runs", "win_probability", "elo_probability"]
CUTOFF = "19970410"


def is_incomplete(rows):
    """Return a mask of the rows whose games were not completed before CUTOFF."""
    info = fake_league.tables()["gameinfo"]
    return rows.gid.isin(info.gid[info.suspend.fillna(info.date) >= CUTOFF])


def perturb_results(name, rows):
    """Return a table of the bundle with different results and batters from CUTOFF on."""
    mask = is_incomplete(rows)
    columns = rows.filter(regex=r"^([bpd]_(?!seq|gf)|[hv]runs)").columns
    rows = rows.assign(**{column: rows[column].mask(mask, rows[column] * 2 + 1) for column in columns})
    if name == "batting":
        # Each batter appears for another club, as after a trade.
        rows["id"] = rows.id.mask(mask, np.roll(rows.id, 1))
    return rows


def truncate_results(name, rows):
    """Return a table of the bundle as of CUTOFF: that day's fixtures, starters and orders, without results."""
    rows = rows[rows.date <= CUTOFF]
    if name in ("batting", "pitching"):
        return rows[~is_incomplete(rows)]
    columns = rows.filter(regex=r"^([bpd]_|[hv]runs)").columns
    return rows.assign(**{column: rows[column].mask(is_incomplete(rows)) for column in columns})


def measure_changes(transform, evidence, mirror, store):
    """Return the largest change that `transform` makes to the forecasts up to CUTOFF, and to those after it."""

    def compute_forecasts():
        shutil.rmtree(store / "downloads", ignore_errors=True)
        return an.forecast_games([1996, 1997], evidence).set_index("game_id")

    before = compute_forecasts()
    fake_league.write(mirror, {name: transform(name, rows) for name, rows in fake_league.tables().items()})
    differences = compute_forecasts()[FORECASTS] - before[FORECASTS]
    changes = differences.abs().max(axis=1, skipna=False).reindex(before.index)
    return changes[before.date <= CUTOFF].max(skipna=False), changes[before.date > CUTOFF].max()


@pytest.mark.parametrize("evidence", ["scores", "batters", "lineups"])
def test_forecasts_ignore_later_results(fake_history, evidence):
    earlier_change, later_change = measure_changes(perturb_results, evidence, *fake_history)
    assert earlier_change < 1e-12
    assert later_change > 0.01


@pytest.mark.parametrize("evidence", ["batters", "lineups"])
def test_forecasts_match_on_truncated_records(fake_history, evidence):
    assert measure_changes(truncate_results, evidence, *fake_history)[0] < 1e-12


def test_leak_test_detects_same_day_results(fake_history, monkeypatch):
    get_means = DecayedSums.get_means
    monkeypatch.setattr(DecayedSums, "get_means", lambda self, rows: get_means(self, rows.assign(day=rows.day + 1)))
    assert measure_changes(perturb_results, "batters", *fake_history)[0] > 1e-3


def test_leak_test_detects_suspended_game_results(fake_history, monkeypatch):
    build_sides = ForecastState.build_sides
    monkeypatch.setattr(ForecastState, "build_sides", lambda self, games, date_column="date": build_sides(self, games))
    assert measure_changes(perturb_results, "batters", *fake_history)[0] > 1e-3


def test_features_and_fit_reproduce_forecast_games(fake_history):
    games = an.forecast_games(1997, "batters").loc[lambda rows: rows.date == "1997-04-10"]
    fit = an.fit_forecast("1997-04-10")
    assert fit.win_probability(games) == pytest.approx(games.win_probability.to_numpy())
    sides = an.forecast_features(1997, "batters").loc[lambda rows: rows.date == "1997-04-10"]
    runs = np.exp(sides.level + sides[fit.weights.terms.index] @ fit.weights.terms)
    assert runs.to_numpy() == pytest.approx(games[["home_runs", "away_runs"]].to_numpy().ravel())
    assert sides.team.tolist() == games[["home", "away"]].to_numpy().ravel().tolist()
    assert (len(fit.teams), len(fit.batters), fit.teams.total.sum()) == (10, 120, pytest.approx(0, abs=1e-9))
    ratings = an.forecast_ratings(["1996-04-10", "1997-04-10"])
    pd.testing.assert_frame_equal(ratings[ratings.season == 1997][list(fit.teams)].reset_index(drop=True), fit.teams)
    assert len(repr(fit)) < 600
    assert len(games) == 5
    assert fit.expected_runs(games[:0]).empty
    assert fit.win_probability(games[:0]).shape == (0,)


def test_each_season_is_trained_once(fake_history, monkeypatch):
    trained_seasons, train = [], history.train_major_league

    def record_call(schedule, *arguments):
        trained_seasons.append(schedule.season[0])
        return train(schedule, *arguments)

    monkeypatch.setattr(history, "train_major_league", record_call)
    an.forecast_games(1996)
    an.forecast_features([1996, 1997], "pitchers")
    an.fit_forecast("1997-04-10")
    an.player_seasons(1997)
    assert trained_seasons == [1995, 1996, 1997]


def test_major_league_rows_use_full_history_and_keep_index(fake_history):
    expected = an.forecast_games([1996, 1997])
    rows = an.load_games([1996, 1997]).iloc[[200, 30, 150]]
    for indexed_rows in (rows, rows.set_axis(["x", "x", "y"])):
        actual = an.forecast_games(indexed_rows)
        assert actual.index.equals(indexed_rows.index)
        assert actual[FORECASTS].to_numpy() == pytest.approx(expected.set_index("game_id").loc[rows.game_id, FORECASTS])


def test_hypothetical_matchup_uses_full_history(fake_history):
    game = an.forecast_games(1997, "batters").iloc[[40]]
    actual = an.forecast_games(game[["date", "home", "away", "home_starter", "away_starter"]], "batters")
    assert actual[FORECASTS].to_numpy() == pytest.approx(game[FORECASTS].to_numpy())


def test_starter_name_is_resolved_or_rejected(fake_history):
    game = an.load_games(1997).tail(1)
    other = an.load_games(1997).query("home_starter != @game.home_starter.item()").home_starter.iloc[0]
    fit = an.fit_forecast("1997-04-20")
    for predict in (fit.win_probability, lambda rows: an.forecast_games(rows).win_probability.to_numpy()):
        by_id = predict(game.assign(home_starter=other))
        assert predict(game.assign(home_starter=f"Player {other}")) == pytest.approx(by_id)
        assert abs(by_id - predict(game)) > 1e-5
        with pytest.raises(an.MatchupsError, match="Kershaw"):
            predict(game.assign(home_starter="Kershaw"))


def test_appended_major_league_result_updates_state(fake_history):
    games = an.load_games(1997, "all")
    home, away, last = games.home[0], games.away[0], games.date.max()
    rematch = pd.DataFrame({"home": [home], "away": away, "date": last + pd.Timedelta(days=2)})
    blowout = rematch.assign(date=last + pd.Timedelta(days=1), home_score=25, away_score=0)
    before, after = (an.forecast_games(pd.concat([games, *added, rematch])).iloc[-1] for added in ([], [blowout]))
    assert after.elo_probability > before.elo_probability
    assert after.home_runs > before.home_runs


def test_missing_box_scores_are_reported(fake_history, monkeypatch):
    load = loading.load_box_scores

    def load_without_1997(season):
        lines = load(season)
        empty = {name: getattr(lines, name)[:0] for name in ("batting", "pitching", "teams")}
        return dataclasses.replace(lines, **empty, missing=(1997,)) if season == 1997 else lines

    monkeypatch.setattr(loading, "load_box_scores", load_without_1997)
    fit = an.fit_forecast("1997-04-20")
    assert (fit.missing_lines, an.fit_forecast("1996-04-20").missing_lines) == ((1997,), ())
    assert "missing for 1997" in repr(fit)
    assert an.forecast_features(1997).groupby("team").hitting.last().std() > 0.005
    assert an.forecast_games(1997)[FORECASTS].notna().all(axis=None)
    assert an.player_seasons(1997).empty


def test_pitcher_team_is_that_of_last_start(fake_history):
    tables = dict(fake_league.tables())
    starter = tables["pitching"].id.iloc[0]
    last = tables["pitching"].query(f"team != '{starter[:3]}' and p_seq == 2").date.astype(int).idxmax()
    tables["pitching"] = tables["pitching"].assign(id=lambda rows: rows.id.mask(rows.index == last, starter))
    fake_league.write(fake_history[0], tables)
    games = an.load_games(1997, "all")
    starts = pd.concat([games.date] * 2, ignore_index=True)[stack_column(games, "starter") == starter]
    pitchers = an.fit_forecast("1997-10-01").pitchers.set_index("id")
    assert pitchers.team[starter] == stack_column(games)[starts.idxmax()]
    assert (pitchers.last_start[starter], pitchers.starts[starter]) == (starts.max(), len(starts))
    assert pitchers.last_start[pitchers.index.str.contains("rp")].isna().all()


@pytest.mark.slow
def test_brier_score_on_tuning_seasons(real):
    games = select_decided(an.forecast_games(range(2006, 2016))).query("stage == 'regular'")
    assert scoring.brier(games.win_probability, get_margins(games) > 0) <= 0.2423


@pytest.mark.slow
def test_term_weights_have_expected_signs(real):
    terms = an.forecast_terms(an.fit_forecast("2015-07-01")).set_index("term")
    assert (terms.loc[["strikeouts", "fielding"], ["weight", "runs"]] < 0).all(axis=None)
    assert (terms.runs[["walks", "homers", "hitting", "home"]] > 0).all()


@pytest.mark.slow
def test_player_ratings_are_calibrated(real):
    slopes = tuning.estimate_rating_slopes(range(1998, 2016))
    assert slopes.starter == pytest.approx(1, abs=0.03)
    assert 1 < slopes.batter < 1.3


@pytest.mark.parametrize("call", [an.forecast_games, an.forecast_features, lambda games: an.fit_forecast(games=games)])
def test_game_table_is_validated_once(store, season, monkeypatch, call):
    calls, check_games = [], schema.check_games
    monkeypatch.setattr(schema, "check_games", lambda *args, **kwargs: calls.append(check_games(*args, **kwargs)))
    call(season.head(60))
    assert len(calls) == 1


@pytest.mark.parametrize("seed", range(3))
def test_forecasts_are_invariant_to_row_order_index_and_fixtures(season, seed):
    rng = np.random.default_rng(seed)
    games = season.head(90).copy()
    games.loc[rng.choice(games.index, 8), ["home_score", "away_score"]] = pd.NA
    games.loc[rng.choice(games.index, 8), "home_starter"] = None
    order = rng.permutation(len(games)) if seed else np.arange(len(games))[::-1]
    index = [np.arange(len(games)) + 7, np.zeros(len(games), dtype=int), games.game_id + "x"][seed]
    reordered = games.iloc[order].set_axis(index)

    actual = an.forecast_games(reordered)
    assert actual.index.equals(reordered.index)
    assert actual[FORECASTS].to_numpy() == pytest.approx(an.forecast_games(games)[FORECASTS].to_numpy()[order])
    assert an.forecast_features(reordered).game_id[::2].tolist() == reordered.game_id.tolist()
    assert an.weekly(reordered) == an.weekly(games)
    pd.testing.assert_frame_equal(an.fit_forecast(games=reordered).teams, an.fit_forecast(games=games).teams)
    dates = an.weekly(games)[1:]
    pd.testing.assert_frame_equal(an.forecast_ratings(dates, reordered), an.forecast_ratings(dates, games))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda games: an.forecast_games(games, "batter"), "evidence must be .* got 'batter'"),
        (lambda games: an.forecast_games(games, rested="no"), "rested must be .* got 'no'"),
        (lambda games: an.forecast_features(games.assign(date=None)), "without a date"),
        (lambda games: an.forecast_games(games.assign(home_score=-99)), "negative"),
        (lambda games: an.fit_forecast("July", games), "as_of must be .* got 'July'"),
        (lambda games: an.fit_forecast("1990-01-01", games), "as_of must be .* got 1990-01-01"),
        (lambda games: an.forecast_ratings([], games), "days must contain"),
        (an.forecast_terms, "fit must be .* got a DataFrame"),
    ],
)
def test_invalid_argument_is_named(season, call, message):
    with pytest.raises(an.MatchupsError, match=message):
        call(season)
