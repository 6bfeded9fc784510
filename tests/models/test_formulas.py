import pickle

import numpy as np
import pandas as pd
import pytest

from analysis.errors import InputError
from analysis.games.schema import validate_games
from analysis.models import formulas


@pytest.fixture
def games():
    columns = {
        "home": ["A", "B", "C"],
        "away": ["B", "C", "A"],
        "home_rest": pd.array([3, 0, 1], dtype="Int64"),
        "away_rest": pd.array([1, 2, 1], dtype="Int64"),
        "home_hand": ["L", "R", "R"],
        "away_hand": ["R", "R", "L"],
        "temperature": [60, 70, 80],
        "home_score": 1,
        "away_score": 2,
    }
    return validate_games(pd.DataFrame(columns, index=["x", "x", "y"]))


def build_design(formula, games):
    return formulas.build_difference_design(formula, games, formulas.capture_environment())


def test_columns_are_home_less_away_values(games):
    matrix = build_design("rest + hand + at_home:temperature", games).matrix
    expected = {"hand[T.R]": [-1, 0, 1], "rest": [2, -2, 0], "at_home:temperature": [60, 70, 80]}
    assert matrix.to_dict("list") == expected
    assert matrix.index.equals(games.index)


def test_transform_keeps_levels_and_caller_variables_through_pickle(games):
    knot = 2
    design = build_design("I(rest > knot) + np.sqrt(Q('rest')) + hand + standardize(rest)", games)
    knot = 0  # noqa: F841
    assert design.matrix["I(rest > knot)[T.True]"].tolist() == [1, 0, 0]
    for copy in (design, pickle.loads(pickle.dumps(design))):
        pd.testing.assert_frame_equal(copy.transform(games[1:2]), design.matrix[1:2])


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("rest + temperature", "'temperature' is equal for both sides.*at_home:temperature"),
        ("rests", "names 'rests'.*Did you mean rest"),
        ("rest +", "cannot be evaluated"),
        ("won ~ rest", "must be terms of a formula"),
        (["rest"], "must be terms of a formula"),
        ("runs", "the result that the model predicts"),
        ("attendance:rest", "'attendance', which is missing in 3 of 3 games"),
        ("I(np.where(rest > 2, np.inf, 0))", "finite value"),
    ],
)
def test_invalid_formula_is_reported(games, formula, message):
    with pytest.raises(InputError, match=message):
        build_design(formula, games)


def test_transform_reports_missing_columns_values_and_unseen_levels(games):
    design = build_design("rest + hand", games)
    with pytest.raises(InputError, match="'home_rest' and 'away_rest'"):
        design.transform(games.drop(columns=["home_rest", "away_rest"]))
    with pytest.raises(InputError, match="missing in 1 of 3 games, the first of them C at B"):
        design.transform(games.assign(away_rest=[1, np.nan, 1]))
    with pytest.raises(InputError, match="'S'"):
        design.transform(games.assign(home_hand="S"))
