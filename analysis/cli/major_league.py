"""The content of the commands that apply only to the major leagues: `today`, `odds` and `export`."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

import analysis as an
from analysis import report
from analysis.cli.overrides import apply_arguments
from analysis.cli.predictions import build_display_table
from analysis.display import say, tables
from analysis.errors import InputError
from analysis.evaluation import scoring
from analysis.forecast import archive
from analysis.games import clubs
from analysis.games.dates import get_now, parse_date
from analysis.games.filters import select_decided
from analysis.games.results import get_home_results
from analysis.mlb import loading, published
from analysis.settings import load_settings

FIRST_EXPORT_SEASON = published.ARTICLE_TEST_SEASONS.start
ODDS_STAGES = ["playoffs", "division", "bye", "pennant", "title"]
WINTER_COLUMNS = ["last_won", "last_lost", "winter"]
EXPORT_COLUMNS = [
    *("game_id", "date", "stage", "away", "home", "away_starter_name", "home_starter_name"),
    *("away_runs", "home_runs", "win_probability", "elo_probability"),
]


def _require_major_league(subject: str) -> None:
    if not load_settings().major_league:
        raise InputError(f"{subject} are for the major leagues, and this project is of another league.")


def _forecast_day(as_of_date: pd.Timestamp) -> pd.DataFrame:
    """Return the games of `as_of_date` with the published forecasts, or new ones for games that have yet to start."""
    games = report.games_on(as_of_date)
    forecasts = report.forecasts(games)
    is_upcoming = archive.get_start_times(forecasts) > pd.Timestamp(get_now().astimezone())
    if not (is_upcoming & forecasts.published).any():
        return forecasts
    return pd.concat([forecasts[~is_upcoming], report.forecasts(games, archived=False)[is_upcoming]]).sort_index()


def _format_score(games: pd.DataFrame, label: str) -> str:
    correct = scoring.count_correct_picks(games.win_probability, get_home_results(games) > 0)
    expected = scoring.compute_expected_correct_picks(games.win_probability)
    return f"The day before, favourites won {correct} of {len(games)}; {expected:.1f} were expected ({label})."


def format_day_report(day: str | None) -> Iterator[str]:
    """Yield the games of `day`, the postseason's series, and the score of the previous day's forecasts."""
    _require_major_league("Today's games")
    loading.refresh_schedule(report.featured())
    schedule, state = report.schedule(), report.progress()
    as_of_date = parse_date(day or state.morning)
    if not day and not state.under_way:
        as_of_date = schedule.completed.max()
        yield "No games are scheduled, so this is the last day of play."

    games = _forecast_day(as_of_date)
    yield f"{say.day(as_of_date)}: {say.count(len(games), 'game')}."
    if len(games):
        yield tables.format_text(build_display_table(games), runs=".2f", chance=".1%")

    if (schedule.stage == "postseason").any():
        series = an.series_odds(report.featured(), state.morning, finished=True)
        if len(series):
            nicknames = {side: series[side].map(clubs.get_nickname, "ignore") for side in ("first", "second", "winner")}
            yield tables.format_text(series.assign(**nicknames), first_chance="chance", second_chance="chance")

    previous_games = select_decided(schedule[schedule.completed == as_of_date - pd.Timedelta(days=1)])
    for is_published, rows in report.forecasts(previous_games).groupby("published"):
        yield _format_score(rows, "as published" if is_published else "a reconstruction")


def get_playoff_odds(season: str | None, day: str | None, simulations: int | None) -> pd.DataFrame:
    """Return `season_odds` with the clubs' names. Without `season` and `day` they are those of the odds page.

    A projection of the coming season also has WINTER_COLUMNS.
    """
    _require_major_league("Playoff odds")
    options: dict[str, Any] = {"simulations": simulations} if simulations else {}
    with apply_arguments(season=season, **options):
        settings = report.settings()
        if season or day:
            year = season or (parse_date(day).year if day else settings.featured)
            odds = an.season_odds(year, day or settings.as_of, settings.simulations, settings.seed)
        else:
            odds = report.odds()
        changes = report.offseason() if odds.won.sum() == 0 and not day else None
    if changes is not None:
        odds = odds.merge(changes.rename(columns={"wins_change": "winter"})[["team", *WINTER_COLUMNS]])
    return report.named(odds, odds.date.iloc[0].year)


def describe_odds(odds: pd.DataFrame) -> str:
    """Return the line that introduces `odds`, a result of `get_playoff_odds`."""
    as_of_date = odds.date.iloc[0]
    if "winter" in odds:
        return f"A projection of {as_of_date.year} from today's rosters. winter is the wins that a club's moves add:"
    if odds.won.sum() == 0:
        return f"Before any game, as of {say.day(as_of_date)}:"
    return f"As known on the morning of {say.day(as_of_date)}:"


def format_odds_table(odds: pd.DataFrame, as_csv: bool) -> str:
    """Return `odds` as text in which 0% and 100% are certain, or as CSV with each stage's status."""
    columns = ["team", "name", "won", "lost", "wins", *ODDS_STAGES, *odds.filter(WINTER_COLUMNS)]
    if as_csv:
        return tables.format_csv(odds[[*columns, *(f"{stage}_status" for stage in ODDS_STAGES)]])
    percentages = {stage: an.format_odds(odds, stage) for stage in ODDS_STAGES}
    return tables.format_text(odds.assign(**percentages)[columns], wins=".1f", winter="+.1f")


def get_export_table(seasons: str | None) -> pd.DataFrame:
    """Return the pre-game forecast of each game of `seasons`, by default from FIRST_EXPORT_SEASON on."""
    _require_major_league("Exported forecasts")
    with apply_arguments():
        games = an.forecast_games(seasons or f"{FIRST_EXPORT_SEASON}-{report.featured()}", "batters")
    return games[EXPORT_COLUMNS]
