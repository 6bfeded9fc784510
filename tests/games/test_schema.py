import pandas as pd
import pytest

import analysis as an
from analysis.games import clubs
from analysis.games.dates import parse_date
from analysis.games.filters import select_scored, select_with_result
from analysis.games.leagues import merge_franchises
from analysis.games.results import get_home_results
from analysis.games.schema import validate_games
from analysis.games.sides import list_teams
from tests.support.fake_league import games


def test_appended_row_gets_defaults(season):
    shifted = season.assign(date=season.date + pd.Timedelta(days=200), completed=pd.NaT)
    added = pd.DataFrame({"date": ["2002-03-05"], "home": "Otters", "away": "Foxes", "home_score": 25, "away_score": 0})
    row = validate_games(pd.concat([shifted, added])).iloc[-1]
    assert (row.season, row.stage, row.neutral, row.number) == (2001, "regular", False, 0)
    assert row.completed == row.date == pd.Timestamp("2002-03-05")


def test_completed_is_not_before_date(season):
    assert validate_games(season[:1].assign(date=20010901)).completed.tolist() == [pd.Timestamp("2001-09-01")]


@pytest.mark.parametrize("value", ["games.csv", 2024, None, {"home": "A", "away": "B"}])
def test_non_table_is_rejected(value):
    with pytest.raises(an.MatchupsError, match="table of games"):
        an.standings(value)


def test_parse_date_accepts_digits():
    assert parse_date(20240701) == parse_date("2024-07-01") == pd.Timestamp(2024, 7, 1)
    for value in (2024, 1.5, pd.NaT):
        with pytest.raises(an.MatchupsError, match=f"year-month-day.*got {value}"):
            parse_date(value)


def test_winner_column_is_result_without_scores():
    rows = games(("A", "B", None, None), ("A", "B", None, None), ("A", "B", 1, 0), winner=["away", None, None])
    assert get_home_results(select_with_result(rows)).tolist() == [-1, 1]
    assert len(select_scored(rows)) == 1


def test_merge_franchises_applies_only_to_major_leagues():
    rows = games(("OAK", "MON", 1, 0), ("BOS", "ATH", 1, 0), season=[2004, 2025])
    assert list(list_teams(merge_franchises(rows.assign(source="retrosheet")))) == ["ATH", "BOS", "MON"]
    assert len(list_teams(merge_franchises(rows))) == 4


def test_club_name_depends_on_season():
    names = [
        clubs.get_full_name(*club) for club in (("TBR", 2007), ("TBR", 2008), ("MON",), ("ATH", 2025), ("ATH", 2024))
    ]
    assert names == ["Tampa Bay Devil Rays", "Tampa Bay Rays", "Montreal Expos", "Athletics", "Oakland Athletics"]


@pytest.mark.parametrize("options", [{"teams": 1}, {"days": 0}, {"seed": -1}, {"teams": 2.5}, {"runs": 0}])
def test_simulate_league_names_invalid_argument(options):
    with pytest.raises(an.MatchupsError, match=f"{next(iter(options))} must be"):
        an.simulate_league(**options)
