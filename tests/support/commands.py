"""Runs the command in this process."""

from click.testing import CliRunner

from analysis.cli.main import main


def run_command(*arguments):
    return CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
