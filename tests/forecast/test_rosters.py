from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import analysis as an
from analysis.forecast import history, players, rosters, tuning
from analysis.forecast.leagues import build_major_leagues
from analysis.forecast.state import Rosters
from analysis.games.schema import validate_games
from tests.support import fake_league

DATE = "1997-04-20"


def compute_state():
    return history.compute_state(build_major_leagues([1997])[1997])


def build_sides(state, date):
    games = validate_games({"home": ["BAL"], "away": ["TBR"], "date": [date], "season": [1997]})
    return rosters.add_opposing_hands(state, state.build_sides(games))


def list_batters(state, date):
    """Return the ids of the batters of BAL and of TBR on `date`."""
    candidates = rosters.list_candidates(state, build_sides(state, date), "batter")
    return [set(candidates.player[candidates.index == side]) for side in (0, 1)]


def test_traded_batter_changes_roster_on_day_after_first_appearance(fake_history):
    tables = dict(fake_league.tables())
    batting = tables["batting"]
    row = batting.index[(batting.team == "TBA") & (batting.date == "19970419")][0]
    tables["batting"] = batting.assign(id=batting.id.mask(batting.index == row, "BALb0"))
    # He makes no later appearance for his old club.
    is_later = (tables["batting"].team == "BAL") & (tables["batting"].date >= "19970419")
    tables["batting"] = tables["batting"][~(is_later & (tables["batting"].id == "BALb0"))]
    orders = tables["teamstats"]
    tables["teamstats"] = orders.where(orders.date < "19970419", orders.replace("BALb0", "BALb99"), axis=0)
    fake_league.write(fake_history[0], tables)

    state = compute_state()
    assert ["BALb0" in batters for batters in list_batters(state, "1997-04-19")] == [True, False]
    assert ["BALb0" in batters for batters in list_batters(state, "1997-04-20")] == [False, True]


def test_supplied_roster_applies_from_its_first_day(fake_history):
    inferred = compute_state()
    sides = build_sides(inferred, DATE)
    roster = pd.DataFrame({"team": "BAL", "player": ["TBAb1", "TBAsp1"], "position": ["C", "P"]})
    state = replace(inferred, rosters=Rosters(roster, sides.day[0]))
    assert list_batters(state, "1997-04-19") == list_batters(inferred, "1997-04-19")
    assert list_batters(state, DATE) == [{"TBAb1"}, list_batters(inferred, DATE)[1]]

    batter = players.compute_batter_terms(state, sides.assign(player="TBAb1"))
    starter = players.compute_starter_terms(state, sides.assign(starter="TBAsp1"))
    pd.testing.assert_series_equal(rosters.compute_expected_lineup_terms(state, sides).loc[0], batter.loc[0])
    pd.testing.assert_series_equal(rosters.compute_expected_starter_terms(state, sides).loc[0], starter.loc[0])


def test_offseason_changes_credit_club_that_gains_best_players(fake_history):
    fit = an.fit_forecast("1997-04-01")
    best_batters = fit.batters[fit.batters.team != "BAL"].head(9)
    roster = pd.DataFrame({"team": "BAL", "player": best_batters.id, "position": "OF"})
    changes = an.offseason_changes(1997, roster)
    assert changes.team[0] == "BAL"
    assert changes.change[0] > 0.01
    assert changes.change.sum() == pytest.approx(0, abs=1e-9)
    shuffled = roster.sample(frac=1, random_state=0).set_axis(["x"] * 9)
    pd.testing.assert_frame_equal(an.offseason_changes(1997, shuffled), changes)

    unchanged = pd.DataFrame({"team": fit.batters.team, "player": fit.batters.id, "position": "OF"})
    assert np.abs(an.offseason_changes(1997, unchanged).change).max() < 1e-9
    for invalid in (None, roster.assign(team="XXX"), roster.assign(player=None), roster[["team"]]):
        with pytest.raises(an.MatchupsError, match="rosters"):
            an.offseason_changes(1997, invalid)


@pytest.mark.slow
def test_start_coefficients_are_reproduced(real):
    assert tuning.fit_start_model(range(2011, 2016)).to_dict() == pytest.approx(rosters.START_COEFFICIENTS, abs=0.02)
