"""Forecasts and odds for a season that is live or yet to start."""

import pandas as pd
import pytest

import analysis as an
from analysis.mlb import loading
from tests.support import fake_api, fake_league

OPENING_DAY = pd.Timestamp("1998-04-01")


@pytest.fixture
def next_season(fake_history, monkeypatch):
    """Publish a 1998 schedule of all 30 clubs without results, and return the rosters that its source reports."""
    mirror, _ = fake_history
    (mirror / "statsapi").mkdir()
    (mirror / "statsapi/1998.json").write_bytes(fake_league.season_reply(1998, days_played=0))
    rosters = pd.DataFrame({"team": "BAL", "player": ["TBAb1", "TBAsp1"], "position": ["C", "P"]})
    monkeypatch.setattr(loading, "load_rosters", lambda season: rosters.copy())
    # The simulated history predates the twelve-team format.
    monkeypatch.setattr("analysis.odds.season.FIRST_SEASON", 1998)
    return rosters


@pytest.mark.slow
def test_odds_are_available_from_winter_to_late_start(next_season, monkeypatch):
    tables = {}
    for today in ("1997-12-15", "1998-02-28", "1998-03-01", "1998-04-20"):
        monkeypatch.setenv("MATCHUPS_TODAY", today)
        tables[today] = an.season_odds(1998, simulations=200)
        assert tables[today].date[0] == max(OPENING_DAY, pd.Timestamp(today))
        assert tables[today].playoffs.sum() == pytest.approx(12)
        assert (tables[today].playoffs_status == "open").all()
        assert an.season_odds(1998, today, simulations=200).playoffs.equals(tables[today].playoffs)
        assert an.series_odds(1998).empty
        assert len(an.forecast_ratings(OPENING_DAY)) == 30
        fit = an.fit_forecast()
        assert len(fit.teams) == (30 if today >= "1998-03-01" else 10)
    assert fit.as_of == pd.Timestamp("1998-04-20")
    pd.testing.assert_frame_equal(tables["1997-12-15"], tables["1998-03-01"])
    with pytest.raises(an.MatchupsError, match="too far in the future"):
        an.fit_forecast("1998-06-01")


def test_roster_change_invalidates_cached_forecast(next_season, monkeypatch):
    monkeypatch.setenv("MATCHUPS_TODAY", "1998-01-15")
    before = an.fit_forecast(OPENING_DAY)
    assert before.batters.set_index("id").team["TBAb1"] == "BAL"
    changes = an.offseason_changes(1998).set_index("team")

    best_batter = before.batters.id[0]
    next_season.loc[0, "player"] = best_batter
    after = an.fit_forecast(OPENING_DAY)
    assert after.teams.set_index("team").offence["BAL"] > before.teams.set_index("team").offence["BAL"]
    assert an.offseason_changes(1998).set_index("team").change["BAL"] > changes.change["BAL"]


def test_live_rosters_do_not_change_earlier_forecasts(fake_history, monkeypatch):
    with fake_api.serving(fake_history[0], 1997) as api:
        api.go_to("1997-04-12", monkeypatch)
        with_rosters = an.forecast_games(1997, "batters")
        rosters = loading.load_rosters(1997)
        assert an.fit_forecast().state.rosters.players.equals(rosters)
        monkeypatch.setattr(loading, "load_rosters", lambda season: rosters[:0])
        changes = (an.forecast_games(1997, "batters").win_probability - with_rosters.win_probability).abs()
    assert changes.notna().all()
    assert changes[with_rosters.date < "1997-04-12"].max() < 1e-12
    assert changes[with_rosters.date >= "1997-04-12"].max() > 1e-6
