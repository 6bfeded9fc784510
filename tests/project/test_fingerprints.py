"""Which stored results and pages a change invalidates. `store_results` stands in for Quarto."""

import hashlib
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import analysis as an
from analysis import paths
from analysis.display import markup
from analysis.mlb import loading
from analysis.project import freeze, inputs, outputs, records
from analysis.project.book import open_book
from analysis.project.invocation import parse_invocation
from tests.support import fake_league
from tests.support.commands import run_command
from tests.support.projects import format_page, read_files, replace_text, write_file


def get_fingerprints(game_records=None):
    return inputs.take_snapshot(open_book(), game_records or {}).fingerprints


def list_stale(game_records=None):
    return [chapter.stem for chapter in freeze.list_stale_chapters(open_book(), get_fingerprints(game_records))]


def store_results(game_records=None):
    book = open_book()
    for chapter in book.chapters:
        name = book.get_name(chapter)
        result = {"hash": hashlib.md5(chapter.read_bytes()).hexdigest(), "result": {"markdown": ""}}
        freeze.write_json(freeze.get_result_path(book.root, name), result)
        freeze.set_fingerprint(book, name, get_fingerprints(game_records)[name])
    freeze.write_records(book, game_records or {})


@pytest.mark.parametrize(
    "file",
    [
        "lib/helper.py",
        "stan/mine.stan",
        "payroll [2024].txt",
        "_environment",
        "_environment.local",
        "data/note.md",
        "data/t.html",
        "data/raw_files/a.csv",
        "chapters/table.csv",
    ],
)
def test_any_project_file_invalidates_every_chapter(root, file):
    write_file(root / file, "x = 1")
    store_results()
    assert list_stale() == []
    write_file(root / file, "x = 2")
    assert list_stale() == ["index", "other"]


def test_an_included_chapter_invalidates_the_one_that_includes_it(root):
    write_file(root / "index.qmd", "{{< include /chapters/other.qmd >}}")
    store_results()
    replace_text(root / "chapters/other.qmd", "2", "3")
    assert list_stale() == ["index", "other"]


def test_an_include_invalidates_only_the_chapters_that_use_it(root):
    write_file(root / "index.qmd", "{{< include /_outer.qmd >}}")
    write_file(root / "_outer.qmd", "{{< include _inner.qmd >}}")
    write_file(root / "_inner.qmd", format_page("1"))
    store_results()
    replace_text(root / "_inner.qmd", "1", "2")
    assert list_stale() == ["index"]


def test_a_new_chapter_a_title_outputs_and_ignored_files_invalidate_nothing_else(root):
    write_file(root / inputs.IGNORE_FILE, "# Notes\ndocs/\n")
    store_results()
    write_file(root / "chapters/new.qmd", format_page("3"))
    replace_text(root / "_quarto.yml", "title: Ours", "title: Theirs")
    replace_text(root / "_quarto.yml", "[index.qmd,", "[index.qmd, chapters/new.qmd,")
    for name in ("chapters/other.quarto_ipynb", "chapters/other_files/a.svg", "_site/a", "old/site_libs/a", "docs/a"):
        write_file(root / name, "")
    assert list_stale() == ["new"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("pq.read_table('../outside.parquet')", True),
        ("pq.read_table(f'../{name}.parquet')", True),
        ("games.fillna('').merge(pq.read_table('../outside.parquet'))", True),
        ("pq.read_table('../data set')", True),
        ("pq.read_table('inside.parquet'); print(' / '.join(names), '..', '/', f'{a}/{b}', '*')", False),
    ],
)
def test_a_literal_that_names_an_outside_file_is_found(root, code, expected):
    for name in ("../outside.parquet", "../data set/part.parquet", "inside.parquet"):
        write_file(root / name, "")
    write_file(root / "index.qmd", format_page(code))
    book = open_book()
    assert ("index" in inputs.find_untracked_literals(book, inputs.take_snapshot(book, {}))) == expected


def test_invalidating_loses_nothing_and_undoing_the_edit_restores_the_results(root):
    store_results()
    before = read_files(root / "_freeze")
    replace_text(root / "_quarto.yml", "seed: 1", "seed: 2")
    assert list_stale() == ["index", "other"]
    freeze.prepare_replay(open_book(), "index", ["html"], is_replayable=False)
    assert read_files(root / "_freeze") != before
    replace_text(root / "_quarto.yml", "seed: 2", "seed: 1")
    freeze.prepare_replay(open_book(), "index", ["html"], is_replayable=True)
    assert (list_stale(), read_files(root / "_freeze")) == ([], before)


def test_the_result_for_print_lacks_only_the_sites_raw_html(root):
    store_results()
    html_file = freeze.get_result_path(root, "index")
    table = an.table(pd.DataFrame({"team": ["`Otters`"]}))
    markdown = f"Before\n{table.text}\nAfter\n{markup.embed_html('<table>Styled</table>').text}"
    freeze.write_json(html_file, freeze.read_json(html_file) | {"result": {"markdown": markdown}})
    freeze.prepare_replay(open_book(), "index", ["html", "typst"], is_replayable=True)
    assert freeze.read_json(html_file)["result"]["markdown"] == markdown
    printed = freeze.read_json(html_file.with_stem("typ"))["result"]["markdown"]
    assert "<td" in markdown and "<td" not in printed
    assert all(text in printed for text in ["Before", "Otters", "After", "<table>Styled"])


def test_a_damaged_result_or_a_missing_figure_is_stale(root):
    write_file(root / "_freeze/index/figure-html/plot.svg", "")
    store_results()
    (root / "_freeze/index/figure-html/plot.svg").unlink()
    freeze.get_result_path(root, "chapters/other").write_text('{"hash": "cut o')
    assert list_stale() == ["index", "other"]


def test_a_partial_render_invalidates_only_the_books_own_stale_outputs(root):
    site, book = root / "_site", open_book()
    names = ["index.html", "chapters/other.html", "chapters/gone.html", "report.pdf"]
    for name in (*names, "rules.pdf"):
        write_file(site / name, "old")
    fingerprints = {"index": "a", "chapters/other": "b", "chapters/gone": "c"}
    outputs.invalidate_outputs(book, {site / name for name in names}, fingerprints)
    outputs.invalidate_outputs(book, set(), fingerprints)
    assert [(site / name).read_text() for name in names] == ["old"] * 4

    outputs.invalidate_outputs(book, set(), {"index": "a", "chapters/other": "edited"})
    assert "Out of date" in (site / "chapters/other.html").read_text()
    assert (site / "index.html").read_text() == "old"
    assert not (site / "chapters/gone.html").exists()
    assert [file.name for file in site.glob("*.pdf")] == ["rules.pdf"]


def test_quartos_options_are_parsed():
    arguments = ["render", "a.qmd", "-P", "x:1", "--to=html,docx", "--execute-params", "p.yml", "--quiet"]
    invocation = parse_invocation(1, arguments, Path("/book"))
    assert invocation.formats == ["html", "docx"]
    assert invocation.execution_options == ["-P", "x:1", "--execute-params", Path("/book/p.yml")]


def test_a_repacked_archive_is_current_and_a_correction_is_recomputed_but_passes_status(root, fake_mirror):
    replace_text(root / "_quarto.yml", ", simulated: true", "")
    bundle = loading.locate_season(1996)
    stored_records = records.hash_local_games({})
    assert list(stored_records) == [bundle.relative_to(paths.get_download_directory()).as_posix()]
    store_results(stored_records)
    with zipfile.ZipFile(bundle, "a") as archive:
        archive.writestr("1996plays.csv", "more")
    assert records.hash_local_games(stored_records) == stored_records

    tables = fake_league.tables()
    fake_league.write(fake_mirror, tables | {"gameinfo": tables["gameinfo"].assign(hruns=20)})
    bundle.unlink()
    loading.locate_season(1996)
    status = run_command("status")
    assert (status.exit_code, "corrected" in status.stdout) == (0, True)
    assert list_stale(records.hash_local_games(stored_records)) == ["index", "other"]
