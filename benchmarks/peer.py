"""The three paired models in PyMC with nutpie. Run in an environment of its own, on a file of seasons' games.

`peer.py all games.json` makes every fit with its diagnostics. `peer.py MODEL games.json` prints ESS a second.
`peer.py starters games.json` fits teams and starters until they pass the diagnostics, and prints the thinning needed.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import nutpie
import pymc as pm
from arviz_stats.base import array_stats

SEEDS = 15


def count_pairings(kind: str, data: dict) -> dict[str, np.ndarray]:
    """Return the games counted by pairing, as the package counts them. For the margin model, by outcome too."""
    outcome = np.unique(data["category" if kind == "margin" else "away_won"], return_inverse=True)[1]
    pairs, pairing = np.unique(np.column_stack([data["home"], data["away"]]) - 1, axis=0, return_inverse=True)
    counts = np.zeros((len(pairs), outcome.max() + 1), dtype=int)
    np.add.at(counts, (pairing, outcome), 1)
    if kind == "margin":
        row, category = np.nonzero(counts)
        columns = {"home": pairs[row, 0], "away": pairs[row, 1], "games": counts[row, category], "category": category}
    else:
        columns = {"home": pairs[:, 0], "away": pairs[:, 1], "games": counts.sum(axis=1), "wins": counts[:, 1]}
    return {name: values.astype(np.int32) for name, values in columns.items()}


def build_model(kind: str, data: dict) -> pm.Model:
    """Return the model, with the same sum-to-zero constraint as the package's."""
    with pm.Model() as model:
        rows = {name: pm.Data(name, values) for name, values in count_pairings(kind, data).items()}
        alpha = pm.ZeroSumNormal("alpha", shape=data["teams"])
        edge = alpha[rows["away"]] - alpha[rows["home"]]
        if kind == "margin":
            shares = pm.Dirichlet("shares", np.ones(len(set(data["category"]))))
            cuts = pm.math.concatenate([[-40.0], pm.math.logit(shares.cumsum()[:-1]), [40.0]])
            low, high = cuts[rows["category"]], cuts[rows["category"] + 1]
            probability = pm.math.sigmoid(high - edge) - pm.math.sigmoid(low - edge)
            pm.Potential("outcomes", (rows["games"] * pm.math.log(probability)).sum())
        else:
            home = pm.Normal("gamma") if kind == "home" else 0
            pm.Binomial("outcomes", rows["games"], logit_p=edge + home, observed=rows["wins"])
    return model


def sample_abilities(compiled: object, seed: int) -> np.ndarray:
    """Return abilities by team, chain and draw."""
    trace = nutpie.sample(compiled, draws=500, chains=4, seed=seed, progress_bar=False)
    return np.moveaxis(trace.posterior["alpha"].values, -1, 0)


def fit_all(seasons: list[dict]) -> None:
    for kind in ("plain", "home", "margin"):
        # Compiling takes longer than sampling, and nutpie keeps nothing between processes.
        compiled = nutpie.compile_pymc_model(build_model(kind, seasons[0]))
        for data in seasons:
            draws = sample_abilities(compiled.with_data(**count_pairings(kind, data)), 1)
            array_stats.rhat(draws)
            array_stats.ess(draws, method="bulk")
            array_stats.ess(draws, method="tail", prob=(0.05, 0.95))


def measure_ess_rate(kind: str, data: dict) -> float:
    compiled, rates = nutpie.compile_pymc_model(build_model(kind, data)), []
    for seed in range(SEEDS):
        start = time.perf_counter()
        draws = sample_abilities(compiled, seed)
        elapsed = time.perf_counter() - start
        rates.append(array_stats.ess(draws, method="bulk").min() / elapsed)
    return float(np.median(rates))


def fit_starters(data: dict) -> str:
    """Fit the home model with pooled starters and the package's priors, and return the thinning that passed."""
    home, away, home_starter, away_starter = (
        np.array(data[name]) - 1 for name in ("home", "away", "home_starter", "away_starter")
    )
    with pm.Model() as model:
        ability = pm.ZeroSumNormal("ability", shape=data["teams"])
        starter_z = pm.Normal("starter_z", shape=int(max(home_starter.max(), away_starter.max())) + 1)
        starter = pm.Deterministic("starter", pm.HalfNormal("starter_sd", 0.5) * starter_z)
        edge = ability[home] - ability[away] + starter[home_starter] - starter[away_starter]
        pm.Bernoulli("won", logit_p=edge + pm.Normal("home_edge"), observed=1 - np.array(data["away_won"]))
    compiled = nutpie.compile_pymc_model(model)
    for thin in (data["thin"], data["thin"] + 1, 10):
        trace = nutpie.sample(compiled, draws=500 * thin, chains=4, seed=1, progress_bar=False)
        names = ("ability", "starter", "starter_sd", "home_edge")
        variables = [trace.posterior[name].values[:, ::thin].reshape(4, 500, -1) for name in names]
        draws = np.ascontiguousarray(np.moveaxis(np.concatenate(variables, axis=-1), -1, 0))
        bulk_ess = array_stats.ess(draws, method="bulk").min()
        tail_ess = array_stats.ess(draws, method="tail", prob=(0.05, 0.95)).min()
        has_converged = array_stats.rhat(draws).max() < 1.01 and min(bulk_ess, tail_ess) > 400
        if has_converged and not trace.sample_stats["diverging"].values.any():
            return f"thin {thin}"
    return "did not pass"


if __name__ == "__main__":
    job, seasons = sys.argv[1], json.loads(Path(sys.argv[2]).read_text())["seasons"]
    if job == "all":
        fit_all(seasons)
    elif job == "starters":
        print(fit_starters(seasons[0]))
    else:
        print(measure_ess_rate(job, seasons[0]))
