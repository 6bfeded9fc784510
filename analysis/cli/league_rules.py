"""The options of `matchups init` for a league's rules, and its question about points."""

import sys
from pathlib import Path
from typing import Any

import click
import pandas as pd

from analysis.errors import InputError
from analysis.games.filters import select_with_result
from analysis.games.results import get_home_results
from analysis.games.rules import parse_points
from analysis.settings import validate_settings

# With this proportion of level games, a league probably awards points.
COMMON_TIE_PROPORTION = 0.1


def validate_rule_options(options: dict[str, str | None], has_custom_league: object) -> dict[str, Any]:
    """Return the `options` that were passed, or raise a usage error."""
    passed = {name: value for name, value in options.items() if value is not None}
    if passed and not has_custom_league:
        flag = "--" + min(passed).replace("_", "-")
        raise click.UsageError(f"{flag} describes a league of your own, so it needs --games or --demo.")
    try:
        validate_settings({**passed, "simulated": True})
    except InputError as error:
        raise click.UsageError(str(error)) from error
    return passed


def has_common_ties(schedule: pd.DataFrame) -> bool:
    """Return whether at least COMMON_TIE_PROPORTION of the results in `schedule` were level."""
    is_level = get_home_results(select_with_result(schedule)) == 0
    return bool(is_level.any() and is_level.mean() >= COMMON_TIE_PROPORTION)


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def prompt_for_points() -> dict[str, Any]:
    """Ask for the points until the answer is valid, and return them as settings. An empty answer gives none."""

    def parse_answer(answer: str) -> dict[str, Any]:
        try:
            return {"points": parse_points(answer)} if answer.strip() else {}
        except InputError as error:
            raise click.BadParameter(str(error)) from error

    question = "\nTies are common here. Points for a win, a tie and a loss, as 3,1,0 (Enter to order by Pct)"
    return click.prompt(question, default="", show_default=False, value_proc=parse_answer)


def format_points_hint(directory: Path) -> str:
    return (
        "\nTies are common here. Does the league award points? Its table is now in order of winning percentage.\n"
        'For 3 for a win, 1 for a tie and 0 for a loss, add the line "  points: [3, 1, 0]" below "analysis:" in '
        f"{directory / '_quarto.yml'}, or run init with --points 3,1,0 in a new directory.\n"
    )
