import json
import re
import shutil
import zipfile

import pypdf
import pytest

from analysis.project.site import finish_site
from tests.display.rendering import create_book, parse_html, render_book, select_texts
from tests.support.names import NAMES

pytestmark = pytest.mark.slow


def read_search_index(site_directory):
    return json.loads((site_directory / "search.json").read_text())


@pytest.fixture(scope="module")
def page(site_directory):
    return parse_html((site_directory / "index.html").read_text())


@pytest.fixture(scope="module")
def pdf_text(site_directory):
    pages = pypdf.PdfReader(site_directory / "report.pdf").pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())


def test_show_if_filters_blocks_and_figure_is_displayed_once(site_directory, page):
    assert "Kept heading" in page.select_one("#TOC").text and "Dropped" not in page.text
    assert select_texts(page, "a.quarto-xref") == ["Chapter\xa02", "Chapter\xa01", "Figure\xa01"]
    (image,) = page.select("#fig-kept img")
    assert 'width="288pt"' in (site_directory / image["src"]).read_text() and "<Axes" not in page.text


def test_unclosed_file_is_flushed_after_render(site_directory):
    assert (site_directory.parent / "left-open.txt").read_text() == "written"


def test_site_has_library_tables_and_no_external_script(page):
    assert {*NAMES, "count", "75%", "min", "max", "edge"} <= set(select_texts(page, ".frame th"))
    expected = {"R-squared:", "C(team)[T.<script>x</script>]", "<i>@smith</i>", "$x$--y", "tables"}
    assert expected <= set(select_texts(page, "td"))
    assert page.select("script[src^=http], td script, th script") == []


def test_pdf_has_literal_tables_and_only_unfolded_code(pdf_text):
    tables = [*NAMES, *map(str, range(100, 121)), "75%", "edge", "R-squared", "<i>@smith</i>", "$x$--y", "great"]
    for expected in [*tables, "Kept heading", "histplot", "The first 4 of 30 rows"]:
        assert expected in pdf_text
    assert "Dropped" not in pdf_text and "start_chapter" not in pdf_text


def test_pdf_omits_web_only_content(pdf_text):
    for expected in ["about the Cincinnati", "Headed two", "Other body", "Print has this", "club” on the website"]:
        assert expected in pdf_text
    for unexpected in ["about the Washington", "Untitled one", "Only the site", "Season", "Download"]:
        assert unexpected not in pdf_text


def test_stored_html_result_renders_to_docx(site_directory, tmp_path):
    root = shutil.copytree(site_directory.parent, tmp_path / "book", ignore=shutil.ignore_patterns(".quarto"))
    results = root / "_freeze/index/execute-results"
    shutil.copy(results / "html.json", results / "docx.json")
    result = render_book(root, "--to", "docx")
    assert result.returncode == 0 and "Executing" not in result.stderr, result.stderr
    document = zipfile.ZipFile(root / "_site/report.docx").read("word/document.xml").decode()
    for expected in ["Diamondbacks", "75%", "@smith", "great", "R-squared"]:
        assert expected in document


def test_search_index_has_prose_and_one_entry_per_choice_or_row(site_directory):
    entries = read_search_index(site_directory)
    prose = " ".join(entry["text"] for entry in entries if "kind" not in entry)
    assert "Brier" in prose and not re.search("histplot|start_chapter|Diamondbacks", prose)
    texts_by_url = {entry["href"]: entry["text"] for entry in entries}
    assert "Expos" in texts_by_url["index.html?club=Washington+Nationals"]
    assert "index.html?club=Washington+Nationals&row=Was+Player+49" in texts_by_url
    finish_site(site_directory, set(site_directory.rglob("*.html")))
    assert read_search_index(site_directory) == entries


def test_search_index_updates_new_pages_and_drops_stale_ones(site_directory, tmp_path):
    copy = shutil.copytree(site_directory, tmp_path / "site")
    (copy / "chapters/study.html").write_text("<main>Edited</main>")
    finish_site(copy, set())
    assert read_search_index(copy) == read_search_index(site_directory)
    (copy / "index.html").write_text("<title>Out of date</title>")
    (copy / "chapters/club.html").unlink()
    finish_site(copy, {copy / "chapters/study.html"})
    assert [entry["text"] for entry in read_search_index(copy)] == ["Edited"]


def test_pdf_link_is_hidden_without_pdf(site_directory, tmp_path):
    copy = shutil.copytree(site_directory, tmp_path / "site")
    for source, target, link_count in [("report.pdf", "moved", 0), ("moved", "report.pdf", 1)]:
        (copy / source).rename(copy / target)
        finish_site(copy, set())
        assert len(parse_html((copy / "index.html").read_text()).select("a[href$='report.pdf']")) == link_count


def render_chapter(root, body, front_matter=""):
    setup = "```{python}\nimport analysis as an\nan.start_chapter()\nan.show_if(ties=True)\n```"
    (create_book(root) / "index.qmd").write_text(f"{front_matter}# A\n\n{setup}\n\n{body}\n")
    return render_book(root, "index.qmd", "--to", "html")


@pytest.mark.parametrize(
    ("block", "cause"), [('::: {.when flag="typo"}\n:::', "show_if(typo="), ("`{python} undefined`", "NameError")]
)
def test_unknown_flag_or_inline_error_fails_render(tmp_path, block, cause):
    result = render_chapter(tmp_path, block)
    assert result.returncode != 0 and cause in result.stderr


def test_fig_width_sets_figure_size(tmp_path):
    cell = "```{python}\nimport matplotlib.pyplot as plt\nplt.plot([1]);\n```"
    result = render_chapter(tmp_path, cell, "---\nfig-width: 7\n---\n\n")
    assert result.returncode == 0, result.stderr
    (figure,) = tmp_path.glob("_site/**/*-output-*.svg")
    assert 'width="504pt"' in figure.read_text()
