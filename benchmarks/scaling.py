"""The calls and commands whose cost grows with the games, uncached, on leagues whose seed no tuning used."""

import itertools
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

import analysis as an
from analysis import paths
from analysis.display import theme
from benchmarks.measure import build_python_command, measure_command, run_quietly, time_call, use_empty_cache

# Teams, seasons and days of play.
LEAGUES = {"6 teams": (6, 1, 20), "300 teams": (300, 1, 54), "A season": (30, 1, 162), "Ten times": (30, 1, 1_620)}
COLUMNS = ["season", "date", "home", "away", "home_score", "away_score", "home_starter", "away_starter", "park"]


def simulate_games(league: str) -> pd.DataFrame:
    return an.simulate_league(*LEAGUES[league], seed=731).games.query("stage == 'regular'")


def _list_calls(league: str, file: Path, results: dict[str, Any]) -> dict[str, Callable[[], object]]:
    """Each call's result is put in `results`, for those that follow it."""
    games = simulate_games(league)
    half_played = games.assign(**games[["home_score", "away_score"]][: len(games) // 2])
    won = (games.home_score > games.away_score).astype(float)
    pairs = pd.DataFrame(itertools.permutations(games.home.unique(), 2), columns=["home", "away"])
    paired = {
        f"fit_paired {model}": lambda model=model: an.fit_paired(games, model)
        for model in ("plain", "home", "margin", "davidson")
    }
    return {
        "simulate_league": lambda: simulate_games(league),
        "read_games": lambda: an.read_games(file),
        "read_schedule": lambda: an.read_schedule(file),
        "franchises": lambda: an.franchises(games.home),
        "fixtures, decided": lambda: (an.fixtures(half_played), an.decided(half_played)),
        "margin_bins": lambda: an.margin_bins(games),
        "stack_sides": lambda: an.stack_sides(games),
        "standings": lambda: an.standings(games),
        "fit_record": lambda: an.fit_record(games).win_probability(games),
        "fit_bradley_terry": lambda: an.fit_bradley_terry(games).win_probability(games),
        "fit_poisson": lambda: an.fit_poisson(games).win_probability(games),
        **paired,
        "win_probability": lambda: results["fit_paired margin"].win_probability(games),
        # Not kept, or its log likelihoods would count in every later call's memory.
        "to_arviz": lambda: results["fit_paired margin"].to_arviz() and None,
        "head_to_head": lambda: an.head_to_head(results["fit_paired margin"], games.home.unique()[:12]),
        "replayed_spread": lambda: an.replayed_spread(results["fit_paired margin"], games),
        "play_out": lambda: an.play_out(results["fit_paired margin"], half_played),
        "fit_runs laplace": lambda: an.fit_runs(games, "laplace").win_probability(games),
        "fit_runs sample": lambda: an.fit_runs(games).win_probability(games),
        "forecast_games": lambda: an.forecast_games(games).assign(won=won),
        "forecast_features": lambda: an.forecast_features(games),
        "forecast_ratings": lambda: an.forecast_ratings(an.weekly(games), games),
        "fit_forecast": lambda: an.fit_forecast(games=games),
        "its win_probability": lambda: results["fit_forecast"].win_probability(games),
        "forecast_terms": lambda: an.forecast_terms(results["fit_forecast"]),
        "run_chances": lambda: an.run_chances(results["forecast_games"].home_runs, 4, 30),
        "adjust_odds": lambda: an.adjust_odds(results["win_probability"], 1.17),
        "score_grid, series": lambda: (an.score_grid(4.8, 4.1, 4), an.series_probability([0.55] * 7)),
        "matchup": lambda: an.matchup(pairs.assign(chance=0.5)),
        "score_table": lambda: an.score_table(results["forecast_games"], ["win_probability"], "elo_probability"),
        "backtest": lambda: an.run_backtest(an.backtest.build_baseline_models(), games, "late_season"),
        "scoreboard": lambda: an.scoreboard(results["forecast_games"], ["win_probability"], "elo_probability"),
        "calibration": lambda: an.calibration(results["forecast_games"].win_probability, won),
        "calibration_slope": lambda: an.calibration_slope(results["forecast_games"].win_probability, won),
        "table": lambda: an.table(results["standings"]),
        "download": lambda: an.download(results["forecast_games"], "forecasts"),
        **{name: lambda plot=plot: theme.render_svg(plot()) for name, plot in _list_plots(results).items()},
    }


def _list_plots(results: dict[str, Any]) -> dict[str, Callable[[], Figure]]:
    return {
        "plot_ranks": lambda: an.plot_ranks(results["fit_paired margin"]),
        "to_arviz, plot_trace": lambda: an.plot_trace(results["fit_paired home"].to_arviz(), "home_edge"),
        "plot_intervals": lambda: an.plot_intervals(results["fit_paired margin"].abilities, "team", "mean", "Ability"),
        "plot_rank_shift": lambda: an.plot_rank_shift(
            results["fit_paired margin"].ranks, "low", "high", ("Low", "High")
        ),
        "plot_head_to_head": lambda: an.plot_head_to_head(results["head_to_head"]),
        "plot_paths": lambda: an.plot_paths(results["forecast_ratings"], "total", "Rating"),
        "plot_calibration": lambda: an.plot_calibration(results["forecast_games"], "win_probability"),
    }


def _time_league(league: str) -> dict[str, float]:
    times: dict[str, float] = {}
    results: dict[str, Any] = {}
    with use_empty_cache() as temporary_directory:
        simulate_games(league)[COLUMNS].to_csv(file := temporary_directory / "games.csv", index=False)
        for name, call in _list_calls(league, file, results).items():
            with use_empty_cache():
                start = time.perf_counter()
                results[name] = call()
                times[name] = time.perf_counter() - start
        first, second = results["read_games"].loc[0, ["home", "away"]]
        commands = {
            "check": [file],
            "init": [temporary_directory / "report", "--games", file],
            "rank": [file],
            "predict": [first, second, "--games", file],
        }
        for command, arguments in commands.items():
            with use_empty_cache():
                times[f"matchups {command}"], _ = measure_command(["matchups", command, *arguments])
    return times


def scaling() -> pd.DataFrame:
    """Seconds for each league, and the cost of ten times the games over one season's."""
    times, peaks = {}, {}
    for league in LEAGUES:
        with use_empty_cache() as temporary_directory:
            _, peaks[league] = measure_command(
                [sys.executable, "-m", __name__, league, temporary_directory / "times.json"], paths.BOOK_DIRECTORY
            )
            times[league] = json.loads((temporary_directory / "times.json").read_text())
    table = pd.DataFrame(times)
    table.loc["Peak memory, GB"] = peaks
    growth = (table["Ten times"] / table["A season"]).map("{:.1f}x".format)
    return table.map("{:.2f}".format).assign(Growth=growth).rename_axis("Seconds")


def major_league() -> pd.DataFrame:
    """The calls and commands that only the major leagues have. They share one cache, which starts empty."""
    calls = [
        "load_games(range(1998, 2026))",
        "forecast_games(range(1998, 2026))",
        "fivethirtyeight_chances(an.load_games(range(2016, 2023)))",
        "real_series(an.load_games(range(1998, 2026), 'postseason'))",
        "player_seasons(2024)",
        "season_odds(2024, '2024-04-01')",
        "series_odds(2024, '2024-10-08')",
        "plot_bracket(an.season_odds(2024, '2024-04-01').query('group < \"N\"'))._repr_svg_()",
    ]
    commands = {call: build_python_command(f"import analysis as an; an.{call}") for call in calls}
    for command in ("matchups today", "matchups odds 2023 --as-of 2023-07-01", "matchups export"):
        commands[command] = command.split()
    rows = {}
    with use_empty_cache() as temporary_directory:
        for name, command in commands.items():
            first, peak = measure_command(command, temporary_directory)
            again = time_call(lambda command=command: run_quietly(command, temporary_directory), 1)
            rows[f"`{name}`"] = {"First, s": f"{first:.1f}", "Again, s": f"{again:.1f}", "Peak, GB": f"{peak:.2f}"}
    return pd.DataFrame(rows).T.rename_axis("In a new process")


def college() -> tuple[float, float]:
    """A whole report for 300 teams and 8,100 games."""
    with use_empty_cache() as temporary_directory:
        simulate_games("300 teams")[COLUMNS].to_csv(temporary_directory / "games.csv", index=False)
        run_quietly(["matchups", "init", temporary_directory / "report", "--games", temporary_directory / "games.csv"])
        return measure_command(["quarto", "render"], temporary_directory / "report")


if __name__ == "__main__":
    _time_league("6 teams")  # imports and compiles
    Path(sys.argv[2]).write_text(json.dumps(_time_league(sys.argv[1])))
