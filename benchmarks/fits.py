"""The fits and the commands, beside their peers."""

import functools
import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from arviz_stats.base import array_stats

import analysis as an
from analysis import paths
from analysis.games.schema import MAX_GAMES, MAX_TEAMS
from analysis.games.sides import get_opposite, list_teams, stack_column
from analysis.models import compiler, paired, paired_data, sampler
from benchmarks import transcription
from benchmarks.measure import (
    Row,
    build_ceiling_row,
    build_memory_row,
    build_python_command,
    build_speedup_row,
    measure_command,
    run_quietly,
    time_alternately,
    time_call,
    use_empty_cache,
)

SEASON = 2024
ALL_SEASONS = range(1998, 2026)
RANKED_SEASONS = range(2019, 2026)
SEEDS = 15
# nutpie has no wheel for Python 3.15.
PEER_PYTHON_VERSION = "3.14"
# Older Numba releases accept any NumPy, and fail with the latest.
PEER_PACKAGES = ["pymc", "nutpie", "numba>=0.68"]
PEERS = Path(os.environ.get("MATCHUPS_PEERS", Path(sys.prefix) / "peers"))

# What a chapter would write, given a file of games.
ALL_PAIRED_FITS = """
import pandas as pd
import analysis as an
seasons = [games for _, games in pd.read_parquet("games.parquet").groupby("season")]
jobs = [(games, model) for model in ["margin", "home", "plain"] for games in seasons]
an.in_parallel(lambda job: an.fit_paired(*job), jobs, threads=True)
"""


def _build_poisson_rows(games: pd.DataFrame, cutoff: int = 15) -> pd.DataFrame:
    pitcher = get_opposite(stack_column(games, "starter"))
    rows = pd.DataFrame({"team": stack_column(games), "runs": stack_column(games, "score").astype(int)})
    return rows.assign(pitcher=pitcher.where(pitcher.map(pitcher.value_counts()) > cutoff, "other"))


def poisson() -> Iterator[Row]:
    games = an.load_games(SEASON)
    rows = _build_poisson_rows(games)
    baseline = time_call(lambda: smf.glm("runs ~ team + pitcher", rows, family=sm.families.Poisson()).fit(), 9)
    measured = time_call(lambda: an.fit_poisson(games), 9)
    yield build_speedup_row(
        "Poisson season", f"{measured:.3g} s", f"statsmodels formula: {baseline:.3g} s", baseline / measured, 2
    )


def fit_plain_poisson(games: pd.DataFrame, cutoff: int) -> None:
    """The formula call on totals by pairing, by Newton's method, with nothing else done to it."""
    totals = _build_poisson_rows(games, cutoff).groupby(["team", "pitcher"], as_index=False).runs.agg(["sum", "size"])
    smf.glm("sum ~ team + pitcher", totals, family=sm.families.Poisson(), exposure=totals["size"]).fit(method="newton")


def large_poisson() -> Iterator[Row]:
    college = an.simulate_league(300, 1, 54, seed=99).games.query("stage == 'regular'")
    for name, games, cutoff in (("300 teams", college, 5), ("28 seasons", an.load_games(ALL_SEASONS), 15)):
        with use_empty_cache() as temporary_directory:
            games.to_parquet(file := temporary_directory / "games.parquet")
            arguments = f"(pandas.read_parquet({str(file)!r}), {cutoff})"
            measured, peak = measure_command(
                build_python_command(f"import pandas, analysis; analysis.fit_poisson{arguments}")
            )
            plain = f"import pandas, benchmarks.fits; benchmarks.fits.fit_plain_poisson{arguments}"
            baseline, _ = measure_command(build_python_command(plain), paths.BOOK_DIRECTORY)
        yield build_ceiling_row(f"Poisson, {name}", measured, "the plain call on totals", baseline, 1)
        yield build_memory_row(f"Poisson, {name}", peak, 2)


def _compute_min_ess(abilities: np.ndarray) -> float:
    return array_stats.ess(np.moveaxis(abilities, -1, 0), method="bulk").min()


def _build_peer_command(job: str, seasons: Iterable[int], temporary_directory: Path) -> list[object]:
    """Return the command for `job` in PyMC, which is installed on first use."""
    if not (PEERS / "ready").exists():
        run_quietly(["uv", "venv", "--allow-existing", "--no-project", "--python", PEER_PYTHON_VERSION, PEERS])
        run_quietly(["uv", "pip", "install", "--python", PEERS / "bin/python", *PEER_PACKAGES])
        (PEERS / "ready").touch()
    data = []
    for games in map(an.load_games, seasons):
        home_starter, away_starter = pd.factorize(stack_column(games, "starter"))[0].reshape(2, -1) + 1
        starters = {"home_starter": home_starter, "away_starter": away_starter}
        data.append(
            transcription.build_stan_data(games, "home")
            | starters
            | {"thin": paired.SINGLE_EFFECT_SAMPLER_OPTIONS["thin"]}
        )
    (temporary_directory / "games.json").write_text(json.dumps({"seasons": data}, default=np.ndarray.tolist))
    return [PEERS / "bin/python", "-P", Path(__file__).with_name("peer.py"), job, temporary_directory / "games.json"]


def paired_fits() -> Iterator[Row]:
    """Time each side in a new process, alternately, with compiled code cached and no fit cached."""
    games, measured, baseline = an.load_games(RANKED_SEASONS), [], []
    for _ in range(4):
        with use_empty_cache() as temporary_directory:
            games.to_parquet(temporary_directory / "games.parquet")
            peer = _build_peer_command("all", RANKED_SEASONS, temporary_directory)
            measured.append(
                time_call(functools.partial(run_quietly, build_python_command(ALL_PAIRED_FITS), temporary_directory), 1)
            )
            baseline.append(time_call(functools.partial(run_quietly, peer), 1))
    # The first round compiles.
    our_median, peer_median = np.median(measured[1:]), np.median(baseline[1:])
    yield build_speedup_row(
        "The 21 paired fits",
        f"{our_median:.3g} s",
        f"PyMC with nutpie: {peer_median:.3g} s",
        peer_median / our_median,
        2,
    )


def _fit_in_new_process(games: pd.DataFrame, arguments: str) -> tuple[float, float]:
    """Return the seconds and peak gigabytes of the home model with `arguments`, with no fit cached."""
    with use_empty_cache() as temporary_directory:
        games.to_parquet(file := temporary_directory / "games.parquet")
        call = f"analysis.fit_paired(pandas.read_parquet({str(file)!r}), 'home', {arguments})"
        return measure_command(build_python_command(f"import pandas, analysis; {call}"))


def formula_fits() -> Iterator[Row]:
    """Time the models with effects on one season: against PyMC, and the Laplace approximation against sampling."""
    games = an.load_games(SEASON)
    compiler.compile_program(paired.TERM_PROGRAMS["home"])
    with use_empty_cache() as temporary_directory:
        command = _build_peer_command("starters", [SEASON], temporary_directory)
        # The first run fills Numba's cache.
        outcome = run_quietly(command).strip()
        times = [(_fit_in_new_process(games, "effects=['starter']")[0], measure_command(command)[0]) for _ in range(3)]
    measured, baseline = np.median(times, axis=0)
    peer = f"PyMC with nutpie ({outcome}): {baseline:.3g} s"
    yield build_speedup_row("Teams and starters, one season", f"{measured:.3g} s", peer, baseline / measured, 2)

    with use_empty_cache():
        fit = functools.partial(an.fit_paired, games, "home", effects=["starter", "lineup"])
        sampled, approximate = time_call(fit, 1), time_call(functools.partial(fit, method="laplace"), 1)
        error = np.sqrt(np.mean((fit().win_probability(games) - fit(method="laplace").win_probability(games)) ** 2))
    yield Row("Starters and lineups, one season", f"{sampled:.3g} s", "", "", "under 60 s", sampled < 60)
    yield build_speedup_row(
        "The same by Laplace", f"{approximate:.3g} s", f"Sampling: {sampled:.3g} s", sampled / approximate, 10
    )
    yield Row("Its probabilities' RMS difference", f"{error:.4f}", "", "", "under 0.01", bool(error < 0.01))


def large_formula_fits() -> Iterator[Row]:
    """Time teams and starters at three sizes by both methods, and lineups on ten seasons by Laplace."""
    compiler.compile_program(paired.TERM_PROGRAMS["home"])
    leagues = {
        "6 teams": an.simulate_league(6, 1, 30).games,
        "300 teams": an.simulate_league(300, 1, 54, seed=99).games,
        "ten seasons": an.load_games(range(2010, 2020)),
    }
    for method in ("laplace", "sample"):
        for name, games in leagues.items():
            elapsed, peak = _fit_in_new_process(games, f"effects=['starter'], method={method!r}")
            yield build_memory_row(f"Teams and starters, {name}, {method}, in {elapsed:.3g} s", peak, 2)
    elapsed, peak = _fit_in_new_process(leagues["ten seasons"], "effects=['starter', 'lineup'], method='laplace'")
    yield build_memory_row(f"Starters and lineups, ten seasons, laplace, in {elapsed:.3g} s", peak, 2)


def _rank_simulated_file(team_count: int, day_count: int, seed: int) -> tuple[float, float]:
    """Return the seconds and peak gigabytes of `matchups rank` on a simulated results file, with no fit cached."""
    with use_empty_cache() as temporary_directory:
        games = an.simulate_league(team_count, 1, day_count, seed=seed).games.query("stage == 'regular'")
        columns = ["date", "season", "home", "away", "home_score", "away_score"]
        if games.date.max() > pd.Timestamp.today():
            # The reader refuses a result that is dated in the future.
            columns.remove("date")
        games[columns].to_csv(temporary_directory / "games.csv", index=False)
        return measure_command([sys.executable, "-m", "analysis", "rank", "games.csv"], temporary_directory)


def learned_spread() -> Iterator[Row]:
    """Time `matchups rank`, which learns the spread, on one season, on ten times as many games and at the limits."""
    compiler.compile_program(paired.PROGRAMS["margin"])
    # The mean over several leagues includes the fits that miss the diagnostics by chance and are run again.
    times = [[_rank_simulated_file(30, day_count, seed)[0] for day_count in (162, 1_620)] for seed in range(5, 11)]
    one_season, ten_times = np.mean(times, axis=0)
    yield build_ceiling_row("`matchups rank`, ten times a season", ten_times, "one season", one_season, 2)
    for team_count in (30, MAX_TEAMS):
        elapsed, peak = _rank_simulated_file(team_count, MAX_GAMES // (team_count // 2), 5)
        yield build_memory_row(
            f"`matchups rank`, {MAX_GAMES:,} games of {team_count:,} teams, in {elapsed:.0f} s", peak, 2
        )


def sampling() -> Iterator[Row]:
    games = an.load_games(SEASON)
    for model in ("home", "margin"):
        compiler.compile_program(paired.PROGRAMS[model])
        outcome, categories = paired_data.classify_outcomes(games, model, paired_data.ARTICLE_BINS)
        data = paired_data.build_stan_data(games.assign(outcome=outcome), list_teams(games), model, categories)
        data |= {"ability_sd": 1, "home_sd": 1, "learn_spread": 0, "centred": 0}
        rates = []
        for seed in range(SEEDS):
            start = time.perf_counter()
            posterior, _ = sampler.run_chains(
                paired.PROGRAMS[model], data, 2_000, seed, **sampler.DEFAULT_SAMPLER_OPTIONS
            )
            elapsed = time.perf_counter() - start
            rates.append(_compute_min_ess(sampler.split_by_chain(posterior["ability"])) / elapsed)
        with use_empty_cache() as temporary_directory:
            measured, peer = (
                np.median(rates),
                float(run_quietly(_build_peer_command(model, [SEASON], temporary_directory))),
            )
        work = f"{model.capitalize()} model, ESS a second"
        yield Row(work, f"{measured:,.0f}", f"PyMC with nutpie: {peer:,.0f}", f"{measured / peer:.1f}x", "", None)


def commands() -> Iterator[Row]:
    for command in ("today", "predict Yankees Dodgers", f"rank {SEASON}"):
        run_quietly(run := ["matchups", *command.split()])
        measured, baseline = time_alternately(run_quietly, run, build_python_command("import pandas"), 15)
        yield build_ceiling_row(f"`matchups {command}`, repeated", measured, "importing pandas", baseline, 3)
