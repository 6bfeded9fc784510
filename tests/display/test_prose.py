import numpy as np
import pandas as pd
import pytest

import analysis as an
from analysis import say
from analysis.display import markup
from analysis.models.estimates import Estimate


def test_say_formats_values():
    assert [say.ordinal(n) for n in (1, 12, 23, 111)] == ["1st", "12th", "23rd", "111th"]
    assert [say.seasons(years) for years in (2020, [2019, 2020], [2019, 2021], 1)] == [
        "2020",
        "2019–2020",
        "2019 and 2021",
        "season 1",
    ]
    assert (say.count(1, "team"), say.count(1_200, "game"), markup.escape("")) == ("one team", "1,200 games", "[]{}")
    assert [say.chance(share) for share in (0.005, 0.0051, 0.995)] == ["<1%", "1%", ">99%"]
    finding = say.comparison(Estimate(-0.002, -0.005, 0.001), "Elo")
    assert finding == "better than Elo by 0.0020 (95% interval −0.0010 to 0.0050)"


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        (say.chance, [60]),
        (say.count, [-1, "game"]),
        (say.ordinal, [1.5]),
        (say.number, ["1"]),
        (say.percent, [pd.Series([0.5])]),
        (say.day, [pd.NaT]),
        (say.listing, ["Reds"]),
        (say.seasons, [[2019, np.nan]]),
        (say.interval, [(1, 2, 0)]),
        (an.verdict, ["Words", "False"]),
        (an.verdict, ["Words", pd.Series([False]).all]),
    ],
)
def test_invalid_argument_is_reported(function, arguments):
    with pytest.raises(an.MatchupsError, match="got"):
        function(*arguments)


def test_say_formats_missing_values_as_dash():
    assert {function(value) for function in (say.number, say.chance) for value in (None, np.nan, pd.NA)} == {"–"}


@pytest.mark.parametrize("condition", [False, np.nan, pd.NA, None, [], pd.Series([True, pd.NA]), np.array([1, 0])])
def test_verdict_fails_on_false_missing_or_empty_condition(condition, monkeypatch):
    outputs = []
    monkeypatch.setattr("analysis.display.conditions.display", outputs.append)
    for true_condition in (True, np.True_, pd.Series([True, True])):
        an.verdict("True words", true_condition)
    an.verdict("False words", condition)
    assert ["False words" in output.text for output in outputs] == [True]
