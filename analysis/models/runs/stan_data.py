"""The data of runs.stan, with a preconditioner that makes its parameters nearly standard normal."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.models.runs.data import EFFECTS, RunModelData, RunModelPriors
from analysis.models.runs.laplace import LaplaceApproximation, find_mode

# The sampler's own coordinates, which a fit omits.
AUXILIARY_VARIABLES = ["mean_log_runs", "log_spread", *(f"{name}_z" for name in EFFECTS)]
LARGE_MODEL_EFFECT_COUNT = 600


def build_stan_data(data: RunModelData, priors: RunModelPriors) -> dict[str, Any]:
    """Return the data block of runs.stan. One more starter and one more park stand for unknown ones."""
    unique_pairs = data.count_unique_pairs()
    stan_data = {
        "n_sides": len(data.runs),
        "n_teams": data.count_levels("offence"),
        "n_starters": data.count_levels("starter") + 1,
        "n_parks": data.count_levels("park") + 1,
        "n_pairs": len(unique_pairs),
        "runs": data.runs,
        "exposure": data.exposure,
        "at_home": data.at_home,
        "pairs": unique_pairs,
    }
    for name, levels in data.levels.items():
        codes = np.where(levels.isna(), data.count_levels(name), levels.codes.astype(int))
        stan_data[f"{name}_index"] = codes + 1
    stan_data |= {name: list(prior) for name, prior in priors._asdict().items()}
    return stan_data | _build_preconditioner(data, priors, find_mode(data, priors))


def get_sampler_options(data: RunModelData) -> dict[str, Any]:
    """Return CmdStanPy's options for a nearly standard normal posterior, whose warm-up adapts only the step size."""
    options = {"metric": "unit_e", "iter_warmup": 40, "step_size": 0.3, "thin": 2}
    # A higher dimension needs more and smaller leapfrog steps for an independent draw.
    if sum(map(data.count_levels, EFFECTS)) < LARGE_MODEL_EFFECT_COUNT:
        return options | {"max_treedepth": 3, "adapt_delta": 0.62}
    return options | {"max_treedepth": 4, "adapt_delta": 0.75}


def _build_preconditioner(
    data: RunModelData, priors: RunModelPriors, mode: LaplaceApproximation
) -> dict[str, np.ndarray]:
    """Return a quadratic approximation to the log likelihood in each effect, and the other parameters' scales."""
    sides = pd.DataFrame(data.levels).assign(curvature=mode.curvature)
    precision = {name: sides.groupby(name, observed=False).curvature.sum().to_numpy(copy=True) for name in EFFECTS}
    values = {f"{name}_weight": precision[name] / mode.curvature.sum() for name in ("starter", "park")}

    # A defence's precision is marginal over its starters. A starter's is conditional on his main team's defence.
    stints = sides.groupby(["starter", "defence"], as_index=False).curvature.sum()
    starter, team = stints.starter.cat.codes.to_numpy(), stints.defence.cat.codes.to_numpy()
    starter_precision = precision["starter"][starter] + mode.effect_sds["starter"] ** -2
    precision["defence"] -= np.bincount(team, stints.curvature**2 / starter_precision, data.count_levels("defence"))
    main_stint = stints.curvature.groupby(starter).idxmax().to_numpy(int)
    main_team = team[main_stint].astype(int)
    values["starter_cross_precision"] = stints.curvature.to_numpy()[main_stint]

    for name in EFFECTS:
        values[f"{name}_precision"] = precision[name]
        values[f"{name}_shift"] = (precision[name] + mode.effect_sds[name] ** -2) * mode.means[name]
    values["starter_shift"] += values["starter_cross_precision"] * mode.means["defence"][main_team]
    mean_log_runs = mode.means["level"][0]
    mean_log_runs += sum(values[f"{name}_weight"] @ mode.means[name] for name in ("starter", "park"))

    # The last starter and the last park, which stand for unknown ones, have no observations.
    values |= {name: np.append(values[name], 0) for name in values if name.startswith(("starter", "park"))}
    values["main_team"] = np.append(main_team + 1, 1)
    values["location"], values["scale"] = _approximate_hyperparameters(mode, priors, precision, mean_log_runs)
    return values


def _approximate_hyperparameters(
    mode: LaplaceApproximation, priors: RunModelPriors, precision: dict[str, np.ndarray], mean_log_runs: float
) -> np.ndarray:
    """Return the approximate posterior means (first row) and sds of the parameters that are not effects."""
    # The information about the shape falls to 0 with the proportion of variance in excess of a Poisson's.
    excess_variance = np.exp(mean_log_runs) / (np.exp(mean_log_runs) + mode.shape)
    moments = [
        (mean_log_runs, (1 + mode.curvature.sum()) ** -0.5),
        (mode.means["home_edge"][0], mode.sds["home_edge"][0]),
        (np.log(mode.shape), (1 + len(mode.curvature) * excess_variance**2 / 2) ** -0.5),
    ]
    for name, effect_sd in mode.effect_sds.items():
        reliability = 1 - 1 / (1 + effect_sd**2 * precision[name])
        information = 2 * np.sum(reliability**2) + priors.spread_prior[1] ** -2
        moments.append((np.log(effect_sd), information**-0.5))
    return np.transpose(moments)
