import pandas as pd

from analysis.games.dates import get_day_after_last_result
from analysis.games.schema import validate_games


def test_a_forfeit_entered_in_advance_is_not_the_last_result():
    games = validate_games(
        {
            "home": ["A", "B"],
            "away": ["B", "A"],
            "date": ["2024-05-01", "2024-06-01"],
            "winner": ["home", None],
            "forfeit": [None, "away"],
        }
    )
    assert get_day_after_last_result(games) == pd.Timestamp("2024-05-02")
