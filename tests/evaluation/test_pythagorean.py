import numpy as np
import pytest

import analysis as an

GAMES = {"home": ["A", "B"], "away": ["B", "A"], "home_score": [6, 1], "away_score": [3, 2]}


def test_probability_matches_manual_calculation():
    # A scored 8 and allowed 4, and one prior game adds 3 to each total.
    fit = an.fit_pythagorean(GAMES, prior_games=1, exponent=2)
    odds = (11 / 7) ** 4 * 1.2
    assert fit.teams.pct[0] == pytest.approx(11**2 / (11**2 + 7**2))
    assert fit.win_probability(GAMES, home_odds=1.2)[0] == pytest.approx(odds / (1 + odds))


def test_scoreless_league_has_equal_teams():
    fit = an.fit_pythagorean(GAMES | {"home_score": [0, 0], "away_score": [0, 0]})
    assert fit.win_probability(GAMES).tolist() == [0.5, 0.5]


def test_fit_ignores_row_order_index_and_fixtures(season):
    shuffled = season.sample(frac=1, random_state=0).set_axis(np.zeros(len(season)))
    is_fixture = np.arange(len(season)) < 20
    masked = shuffled.assign(**{name: shuffled[name].mask(is_fixture) for name in ("home_score", "away_score")})
    expected = an.fit_pythagorean(shuffled[~is_fixture].sort_values("date", ignore_index=True))
    assert an.fit_pythagorean(masked).win_probability(season) == pytest.approx(expected.win_probability(season))


@pytest.mark.parametrize("name", ["prior_games", "exponent"])
def test_invalid_argument_is_named(name):
    with pytest.raises(an.MatchupsError, match=f"{name} .* got -1"):
        an.fit_pythagorean(GAMES, **{name: -1})
