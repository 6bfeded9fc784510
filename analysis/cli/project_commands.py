"""The commands that render a project or act on its stored results."""

import contextlib
import functools
import os
import sys

import click

lazy from analysis import paths
lazy from analysis.models import compiler, paired
lazy from analysis.models.runs.fit import RUNS_PROGRAM
lazy from analysis.project import freeze, inputs, post_render, pre_render, records
lazy from analysis.project.book import Book, open_book
lazy from analysis.project.render import render_book

print_message = functools.partial(click.echo, err=True)


@click.command("render", context_settings={"ignore_unknown_options": True})
@click.option("--project", type=click.Path(exists=True, file_okay=False), default=".", help="The report's directory.")
@click.option("--fresh", is_flag=True, help="Discard stored results and cached fits first.")
@click.argument("quarto_arguments", nargs=-1, type=click.UNPROCESSED)
def render_project(project: str, fresh: bool, quarto_arguments: tuple[str, ...]) -> None:
    """Run quarto render with this environment's Python."""
    with contextlib.chdir(project):
        sys.exit(render_book(open_book(), fresh, quarto_arguments))


@click.command("status")
def check_status() -> None:
    """Fail if the report's stored results are out of date."""
    book = open_book()
    stored_records = freeze.read_records(book)
    # A correction to the major leagues' records is not an edit, so only a results file is hashed again.
    game_records = stored_records | records.hash_games() if "games" in stored_records else stored_records
    stale = freeze.list_stale_chapters(book, inputs.take_snapshot(book, game_records).fingerprints)
    if stale:
        names = ", ".join(chapter.stem for chapter in stale)
        raise click.ClickException(f"_freeze is out of date for {names}. Render the report.")
    click.echo("_freeze is current.")
    if "games" not in stored_records and records.hash_local_games(stored_records) != stored_records:
        click.echo("The downloaded records have been corrected since, so the next render will compute it again.")


@click.command("fetch")
def fetch_downloads() -> None:
    """Download all that the report needs, ahead of time."""
    files = records.fetch_downloads()
    directory = paths.get_download_directory()
    click.echo(f"{len(files)} files are in {directory}." if files else "This league needs no downloads.")


@click.command("compile", hidden=True)
def compile_programs() -> None:
    for program in (paired.PROGRAMS["margin"], paired.PROGRAMS["home"], RUNS_PROGRAM):
        compiler.compile_program(program)


def _open_book_in_hook() -> Book:
    # Quarto leaves this set after executing a chapter, and under a preview it describes an earlier render.
    os.environ.pop("QUARTO_EXECUTE_INFO", None)
    return open_book()


@click.command("before-render", hidden=True)
def run_pre_render() -> None:
    pre_render.run_pre_render(_open_book_in_hook(), print_message)


@click.command("after-render", hidden=True)
def run_post_render() -> None:
    post_render.run_post_render(_open_book_in_hook(), print_message)


COMMANDS = (render_project, check_status, fetch_downloads, compile_programs, run_pre_render, run_post_render)
