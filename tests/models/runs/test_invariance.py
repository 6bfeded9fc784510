"""The run models and baselines give the same fit whatever the row order, the index and the unplayed rows."""

import functools

import numpy as np
import pandas as pd
import pytest

import analysis as an

# Each model, and the tolerance of its optimizer.
MODELS = {
    "poisson": (functools.partial(an.fit_poisson, covariates="at_home", offset="np.log(innings_played)"), 1e-7),
    "negative_binomial": (functools.partial(an.fit_poisson, family="negative_binomial"), 1e-6),
    "record": (an.fit_record, 1e-12),
    "bradley_terry": (functools.partial(an.fit_bradley_terry, covariates="at_home"), 1e-6),
    "runs": (functools.partial(an.fit_runs, method="laplace"), 1e-3),
}


@pytest.mark.parametrize("model", MODELS)
def test_predictions_are_invariant_to_order_index_and_missing_scores(season, model):
    fit_model, tolerance = MODELS[model]
    played = season[:150]
    expected = fit_model(played).win_probability(played)
    shuffled = np.random.default_rng(0).permutation(len(played))
    unplayed = season[150:160].assign(home_score=pd.NA, away_score=pd.NA)
    cases = [
        (shuffled, np.zeros(len(played), dtype=int)),
        (np.arange(len(played))[::-1], [f"game {number}" for number in shuffled]),
    ]
    for order, index in cases:
        reordered = played.iloc[order].set_axis(index)
        fit = fit_model(pd.concat([unplayed, reordered]))
        assert fit.win_probability(reordered) == pytest.approx(expected[order], abs=tolerance)
        if hasattr(fit, "expected_runs"):
            assert fit.expected_runs(reordered).index.equals(reordered.index)


@pytest.mark.parametrize("model", MODELS)
def test_edited_table_is_validated(season, model):
    edited = season.assign(home_score=season.home_score.mask(season.index == season.index[3], -99))
    with pytest.raises(an.MatchupsError, match="Game 4 of the table: a score is negative"):
        MODELS[model][0](edited)
