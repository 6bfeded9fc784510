"""The examples in docstrings, run on real records with `an`, `az`, `np` and `pd` imported."""

import doctest
import importlib
import pkgutil

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import analysis as an

# These train the forecast on decades of games.
MARKS = dict.fromkeys(["analysis.odds.season.season_odds", "analysis.odds.postseason.series_odds"], pytest.mark.slow)


def find_doctests():
    modules = [importlib.import_module(module.name) for module in pkgutil.walk_packages(an.__path__, "analysis.")]
    tests = [test for module in modules for test in doctest.DocTestFinder().find(module) if test.examples]
    return [pytest.param(test, id=test.name, marks=MARKS.get(test.name, ())) for test in tests]


@pytest.mark.parametrize("example", find_doctests())
def test_docstring_example_prints_its_expected_output(real, example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example.globs = {"__name__": "__main__", "an": an, "az": az, "np": np, "pd": pd}
    report = []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    runner.run(example, out=report.append)
    plt.close("all")
    assert not report, "".join(report)
