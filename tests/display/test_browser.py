# ruff: noqa: F811
"""The scripts and the theme, on tests/display/book in Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import browser, host, visit  # noqa: F401

pytestmark = pytest.mark.site
PHONE = {"width": 390, "height": 800}
DESKTOP = {"width": 1400, "height": 800}


def list_visible_names(section):
    return section.locator("tr:visible td.name").all_inner_texts()


def search_site(page, query):
    page.locator("#quarto-search input").fill(query)
    page.locator(".aa-Item").first.wait_for()
    return page.locator(".aa-Item a.search-result-link")


def test_rows_sort_within_their_group(visit):
    section = visit("index.html").locator("#odds")
    section.get_by_role("button", name="Team").click()
    assert list_visible_names(section)[:6] == ["Blue Jays", "Orioles", "Rays", "Red Sox", "Yankees", "Guardians"]
    section.get_by_role("searchbox").fill("expos")
    assert list_visible_names(section) == ["Nationals"]
    assert section.locator(".group-heading:visible").all_inner_texts() == ["NL East"]


def test_units_stay_together_and_dates_sort_chronologically(visit):
    section = visit("index.html").locator("#games")
    section.get_by_role("button", name="Team").click()
    assert list_visible_names(section)[:2] == ["Angels", "Mariners"]
    section.get_by_role("button", name="Date").click()
    assert section.locator("td.date").first.inner_text() == "Mar 25"
    section.get_by_role("searchbox").fill("coors oakland")
    assert list_visible_names(section) == ["Athletics", "Astros"]


def test_chooser_restores_selection_without_url_parameter(visit, host):
    page = visit("index.html")
    page.select_option(".chooser select", "Washington Nationals")
    page.goto(f"{host}/index.html")
    assert page.locator(".choice:visible .choice-name").all_text_contents() == ["Washington Nationals"]


@pytest.mark.parametrize("scheme", ["http", "file"])
def test_site_search_for_player_lands_on_visible_row(visit, host, site_directory, scheme):
    page = visit("chapters/study.html", host if scheme == "http" else site_directory.as_uri(), viewport=DESKTOP)
    search_site(page, "Nationals Player 49").first.click()
    expect(page.locator(".search-target")).to_be_in_viewport(timeout=15_000)
    assert page.inner_text(".search-target") == "Was Player 49"


@pytest.mark.parametrize(
    ("query", "expected"), [("Nationals", "club=Washington"), ("expos", "club=Washington"), ("538 offense", "index")]
)
def test_site_search_has_one_result(visit, query, expected):
    results = search_site(visit("index.html", viewport=DESKTOP), query)
    assert results.count() == 1 and expected in results.get_attribute("href")


def test_code_toggle_replaces_folds(visit):
    page = visit("index.html")
    assert page.locator("details.code-fold:visible").count() == 0
    page.get_by_role("button", name="Show code").click()
    assert page.get_by_text("start_chapter").is_visible()


def test_phone_has_section_list_and_legible_figures_under_file_url(visit, site_directory):
    page = visit("index.html", site_directory.as_uri(), viewport=PHONE)
    assert page.locator(".section-list").is_visible() and not page.locator(".wide-screen").is_visible()
    scales = page.locator("main img:visible").evaluate_all("all => all.map(i => i.clientWidth / i.naturalWidth)")
    assert len(scales) == 6 and 12 * min(scales) >= 10
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.inner_text("[name=homeGame]") == "70.0%"


def test_desktop_figures_and_wide_tables_fill_column(visit):
    page = visit("index.html", viewport=DESKTOP)
    for selector in ["#odds table", ".wide-screen img", "img[src*='wide-output']"]:
        assert page.locator(selector).bounding_box()["width"] > 950, selector
