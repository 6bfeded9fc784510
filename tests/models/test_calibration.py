import pytest

from analysis.models import paired
from benchmarks import calibration

pytestmark = pytest.mark.slow

# With about fifty p-values in all, correct programs would give one below this for one seed in forty.
THRESHOLD = 0.0005
REPEATS = 30


@pytest.mark.parametrize("model", calibration.MODELS)
def test_true_values_have_uniform_ranks(model):
    assert calibration.compute_uniformity_p_values(model, REPEATS).min() > THRESHOLD


def test_log_likelihood_ranks_detect_a_program_that_ignores_its_data(tmp_path):
    source = paired.PROGRAMS["home"].read_text()
    broken = source.replace(
        "home_wins ~ binomial_logit(games,", "real ignored = binomial_logit_lpmf(home_wins | games,"
    )
    assert broken != source
    (tmp_path / "broken.stan").write_text(broken)
    p_values = calibration.compute_uniformity_p_values("home", REPEATS, tmp_path / "broken.stan")
    assert p_values["log likelihood"] < THRESHOLD
