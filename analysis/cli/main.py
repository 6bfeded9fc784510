"""The `matchups` command. Imports are lazy, so that a subcommand loads only the libraries that it uses."""

import dataclasses
import errno
import json
import re
import sys
from pathlib import Path
from typing import Any

import click

from analysis.cli import project_commands
from analysis.cli.read_options import ReaderCommand, validate_read_options
from analysis.errors import MatchupsError
lazy from analysis import report
lazy from analysis.cli import league_rules, major_league, predictions
lazy from analysis.cli.overrides import apply_arguments
lazy from analysis.display import say, tables
lazy from analysis.forecast import tuning
lazy from analysis.odds import calibration
lazy from analysis.project.scaffold import write_project
lazy from analysis.results_file import reader

_SEASONS_PATTERN = re.compile(r"(\d+|current)([-–](\d+|current))?", re.IGNORECASE)
_RANK_COLUMNS = ["group", "place", "team", "name", "wins", "losses", "ties", "median", "low", "high", "best", "ability"]
_RULE_OPTIONS = ["points", "tiebreaks", "score_name"]

_games_option = click.option(
    "--games", type=click.Path(path_type=Path), help="A results file, for a league of your own."
)
_csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
_date_option = click.option("--date", "--as-of", "day", help="Use the results from before this date, as 2024-07-01.")


class _ErrorReportingGroup(click.Group):
    """A group that reports the errors that a user can correct as one line, without a traceback."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except MatchupsError as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            # click exits silently on a closed pipe, as in `matchups export | head`.
            if error.errno == errno.EPIPE:
                raise
            location = f": {error.filename}" if error.filename else ""
            raise click.ClickException(f"{error.strerror or error}{location}") from error
        return result


@click.group(cls=_ErrorReportingGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="matchups")
def main() -> None:
    """How good are baseball teams and pitchers? Rankings, forecasts and a report."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]


def _print_message(message: str) -> None:
    click.echo(message, err=True)


def _print_reader_notes() -> None:
    if parsed := report.reading():
        for note in parsed.notes:
            _print_message(note)


def _print_table(rows: Any, as_csv: bool = False, **formats: str) -> None:
    click.echo(tables.format_csv(rows) if as_csv else tables.format_text(rows, **formats), nl=False)


@main.command(cls=ReaderCommand)
@click.argument("file", type=click.Path(path_type=Path))
def check(file: Path, **options: Any) -> None:
    """Show how a results file is read."""
    with apply_arguments(file, **validate_read_options(options, file)):
        click.echo(report.reading().describe())  # type: ignore[union-attr]


@main.command(cls=ReaderCommand)
@click.argument("directory", type=click.Path(file_okay=False, path_type=Path))
@_games_option
@click.option("--demo", is_flag=True, help="Use a simulated league, which needs no network.")
@click.option("--title", help="The league's name. [default: the file's]")
@click.option("--points", metavar="W,T,L[,OTL]", help="The points for each result, as 3,1,0. [default: order by Pct]")
@click.option(
    "--tiebreaks",
    metavar="NAMES",
    help="In order, of head_to_head, wins, difference, scored and allowed. [default: difference,scored]",
)
@click.option("--score-name", metavar="WORD", help="The unit of a score, as goal. [default: the header's, or run]")
def init(directory: Path, games: Path | None, demo: bool, title: str | None, **options: Any) -> None:
    """Write a report project of your own in DIRECTORY."""
    if games and demo:
        raise click.UsageError("Choose --games or --demo, not both.")
    if title and not (games or demo):
        raise click.UsageError("--title names a league of your own, so it needs --games or --demo.")
    rules = league_rules.validate_rule_options({name: options.pop(name) for name in _RULE_OPTIONS}, games or demo)
    options = validate_read_options(options, games)
    needs_points = False
    if games:
        parsed = reader.parse_results(games, **options)
        click.echo(parsed.describe())
        needs_points = "points" not in rules and league_rules.has_common_ties(parsed.schedule)
        if needs_points and league_rules.is_interactive():
            rules |= league_rules.prompt_for_points()
            needs_points = False
    write_project(directory, {**options, **rules, "games": games, "simulated": demo}, title)
    if needs_points:
        click.echo(league_rules.format_points_hint(directory))
    if games:
        click.echo(f"{games} was copied to {directory / 'data' / games.name}. Add new results to that copy.")
    click.echo(f'Wrote {directory}. Build it with: quarto render "{directory}"')


@main.command(cls=ReaderCommand)
@click.argument("target", metavar="[FILE|SEASON]", required=False)
@click.option("--season", help="A file's season, or a range of them. [default: its latest]")
@click.option(
    "--model", type=click.Choice(["plain", "home", "margin", "davidson"]), help="[default: margin, given scores]"
)
@_date_option
@_csv_option
def rank(
    target: str | None, season: str | None, model: str | None, day: str | None, as_csv: bool, **options: Any
) -> None:
    """Rank the teams of a results file, or of a season."""
    file = Path(target) if target and (Path(target).is_file() or not _SEASONS_PATTERN.fullmatch(target)) else None
    if target and not file:
        if season not in (None, target):
            raise click.UsageError(f"Name one season, not both {target} and {season}.")
        season = target
    with apply_arguments(file, season, day, **validate_read_options(options, file)):
        _print_reader_notes()
        seasons = report.settings().seasons if season else None
        games, teams = report.games(seasons), report.standings(seasons, model)
    game_count = say.count(len(games), "game")
    _print_message(f"From {game_count} of {say.seasons(games.season)}; low to high is a 95% range of rank.")
    is_redundant = {"group": teams.group.max() == 1, "name": teams.name.equals(teams.team)}
    columns = [name for name in _RANK_COLUMNS if not is_redundant.get(name)]
    _print_table(teams[columns], as_csv, best="chance", ability="+.2f")


@main.command(cls=ReaderCommand)
@click.argument("away")
@click.argument("home")
@click.option("--away-starter", help="The away team's starting pitcher.")
@click.option("--home-starter", help="The home team's starting pitcher.")
@_date_option
@click.option("--neutral", is_flag=True, help="Play at a neutral site.")
@_games_option
def predict(
    away: str,
    home: str,
    away_starter: str | None,
    home_starter: str | None,
    day: str | None,
    neutral: bool,
    games: Path | None,
    **options: Any,
) -> None:
    """Forecast one game: AWAY at HOME."""
    with apply_arguments(games, day=day, **validate_read_options(options, games)):
        _print_reader_notes()
        away_side, home_side = predictions.Side(away, away_starter), predictions.Side(home, home_starter)
        game = predictions.predict_game(away_side, home_side, day, neutral)
        if game.date.notna().all():
            click.echo(f"As known on the morning of {say.day(game.date.iloc[0])}:")
        _print_table(predictions.build_display_table(game).dropna(axis="columns"), runs=".2f", chance=".1%")


@main.command()
@_date_option
def today(day: str | None) -> None:
    """Forecast the day's major-league games, and score yesterday's forecasts."""
    with apply_arguments(day=day):
        for section in major_league.format_day_report(day):
            click.echo(section)


@main.command()
@click.argument("season", required=False)
@_date_option
@click.option("--simulations", type=click.IntRange(1), help="The number of seasons to simulate.")
@_csv_option
def odds(season: str | None, day: str | None, simulations: int | None, as_csv: bool) -> None:
    """Print each team's playoff odds."""
    rows = major_league.get_playoff_odds(season, day, simulations)
    _print_message(major_league.describe_odds(rows))
    click.echo(major_league.format_odds_table(rows, as_csv), nl=False)


@main.command()
@click.argument("seasons", required=False)
def export(seasons: str | None) -> None:
    """Print every major-league game's pre-game forecast as CSV. [default: since 1998]"""
    _print_table(major_league.get_export_table(seasons), as_csv=True)


@main.command()
def tune() -> None:
    """Estimate the forecast's constants again, on seasons up to 2015."""
    click.echo(json.dumps(dataclasses.asdict(tuning.tune_constants(_print_message)), indent=2))
    seasons = range(tuning.FIRST_SCORED, tuning.SEASONS[-1] + 1)
    strength_sds = ", ".join(f"{sd:.2f}" for sd in calibration.estimate_strength_sd(seasons))
    _print_message(f"With the stored constants, the sds of team strength in the odds are ({strength_sds}).")
    strength_slopes = ", ".join(f"{slope:.2f}" for slope in calibration.estimate_strength_slopes(seasons))
    _print_message(f"The factors on team strength in the odds are ({strength_slopes}).")
    starter_slope = tuning.estimate_rating_slopes(seasons)["starter"]
    _print_message(f"The starters' ratings need scaling by a further {starter_slope:.2f}.")


for project_command in project_commands.COMMANDS:
    main.add_command(project_command)
