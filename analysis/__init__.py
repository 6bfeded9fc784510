"""Ratings, forecasts and odds for baseball teams and pitchers. docs/reference.md lists the calls."""

# Each name is imported on first use, so that a command loads only the libraries that it needs.
lazy import analysis.report as report
lazy from analysis.chapter_cache import cached
lazy from analysis.display import say
lazy from analysis.display.chapter import start_chapter
lazy from analysis.display.checks import plot_calibration, plot_trace
lazy from analysis.display.conditions import show_if, verdict
lazy from analysis.display.layout import captioned, chooser, panels, tabs
lazy from analysis.display.markup import bullets, listing
lazy from analysis.display.matchup import matchup
lazy from analysis.display.pictures import picture
lazy from analysis.display.ratings import plot_head_to_head, plot_intervals, plot_rank_shift, plot_ranks
lazy from analysis.display.seasons import plot_bracket, plot_paths
lazy from analysis.display.tables import download, score_table, table
lazy from analysis.display.theme import BLUE, GREY, ORANGE
lazy from analysis.errors import MatchupsError
lazy from analysis.evaluation import backtest
lazy from analysis.evaluation.backtest import run_backtest
lazy from analysis.evaluation.scoring import brier, brier_difference, calibration, calibration_slope, scoreboard
lazy from analysis.forecast.careers import player_seasons
lazy from analysis.forecast.fit import forecast_terms
lazy from analysis.forecast.forecasts import fit_forecast, forecast_features, forecast_games, forecast_ratings, weekly
lazy from analysis.games.clubs import franchises
lazy from analysis.games.filters import decided, fixtures
lazy from analysis.games.league_table import build_league_table
lazy from analysis.games.playoffs import find_champions
lazy from analysis.games.side_table import stack_sides
lazy from analysis.games.simulation import simulate_league
lazy from analysis.games.standings import standings
lazy from analysis.mlb.fivethirtyeight import fivethirtyeight_chances
lazy from analysis.mlb.loading import load_games, load_schedule
lazy from analysis.mlb.player_tables import load_batting, load_lineups, load_pitching, load_players
lazy from analysis.mlb.published import published
lazy from analysis.models.baselines import fit_bradley_terry, fit_record
lazy from analysis.models.checks import head_to_head, replayed_spread
lazy from analysis.models.paired import fit_paired
lazy from analysis.models.paired_data import margin_bins
lazy from analysis.models.poisson import fit_poisson
lazy from analysis.models.pythagorean import fit_pythagorean
lazy from analysis.models.run_distribution import adjust_odds, run_chances, score_grid
lazy from analysis.models.runs.fit import fit_runs
lazy from analysis.odds.certainty import format_odds
lazy from analysis.odds.league import forecast_fixtures, play_out
lazy from analysis.odds.offseason import offseason_changes
lazy from analysis.odds.postseason import real_series, series_odds
lazy from analysis.odds.season import season_odds
lazy from analysis.odds.series import series_lengths, series_probability
lazy from analysis.progress import in_parallel
lazy from analysis.results_file.reader import read_games, read_schedule

__all__ = [
    "BLUE",
    "GREY",
    "ORANGE",
    "MatchupsError",
    "adjust_odds",
    "backtest",
    "brier",
    "brier_difference",
    "build_league_table",
    "bullets",
    "cached",
    "calibration",
    "calibration_slope",
    "captioned",
    "chooser",
    "decided",
    "download",
    "find_champions",
    "fit_bradley_terry",
    "fit_forecast",
    "fit_paired",
    "fit_poisson",
    "fit_pythagorean",
    "fit_record",
    "fit_runs",
    "fivethirtyeight_chances",
    "fixtures",
    "forecast_features",
    "forecast_fixtures",
    "forecast_games",
    "forecast_ratings",
    "forecast_terms",
    "format_odds",
    "franchises",
    "head_to_head",
    "in_parallel",
    "listing",
    "load_batting",
    "load_games",
    "load_lineups",
    "load_pitching",
    "load_players",
    "load_schedule",
    "margin_bins",
    "matchup",
    "offseason_changes",
    "panels",
    "picture",
    "play_out",
    "player_seasons",
    "plot_bracket",
    "plot_calibration",
    "plot_head_to_head",
    "plot_intervals",
    "plot_paths",
    "plot_rank_shift",
    "plot_ranks",
    "plot_trace",
    "published",
    "read_games",
    "read_schedule",
    "real_series",
    "replayed_spread",
    "report",
    "run_backtest",
    "run_chances",
    "say",
    "score_grid",
    "score_table",
    "scoreboard",
    "season_odds",
    "series_lengths",
    "series_odds",
    "series_probability",
    "show_if",
    "simulate_league",
    "stack_sides",
    "standings",
    "start_chapter",
    "table",
    "tabs",
    "verdict",
    "weekly",
]
