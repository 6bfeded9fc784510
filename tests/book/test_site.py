# ruff: noqa: F811
"""The built site in Chromium, and the built PDF. MATCHUPS_SITE names another project's `_site`."""

import json
import os
import re
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlsplit

import numpy as np
import pandas as pd
import pypdf
import pytest

import analysis as an
from analysis.odds import series
from tests.support.browser import browser, host, visit  # noqa: F401
from tests.support.environment import ROOT

pytestmark = pytest.mark.site
SITE = Path(os.environ.get("MATCHUPS_SITE", ROOT / "_site")).resolve()
PAGES = sorted(page.relative_to(SITE).as_posix() for page in [*SITE.glob("*.html"), *SITE.glob("chapters/*.html")])
IS_ARTICLE = "chapters/poisson.html" in PAGES
article = pytest.mark.skipif(not IS_ARTICLE, reason="This is not the major-league article")
UNRENDERED_TEXT = re.compile(
    r"\{python\}|\?@|\?(?:sec|fig|tbl)-|:::|Warning:|Traceback|np\.(?:float|int)|<[\w.]+ object"
    r"|Markup\(|<Figure|\bnan\b|<NA>|\[\]\{\}|[a-z]{5}\d{3}\b(?!\.com)"
)
WAIT_FOR_LAYOUT = "async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }"


def find_page(html):
    """Return the first page that contains `html`. The article has every component, but a league's book may not."""
    for name in PAGES:
        if html in (SITE / name).read_text().partition("<main")[2].partition("</main>")[0]:
            return name
    (pytest.fail if IS_ARTICLE else pytest.skip)(f"No page has {html}")


@pytest.fixture(scope="module")
def site_directory():
    return SITE


@pytest.mark.parametrize("name", PAGES)
def test_figures_links_and_text_are_valid_under_file_url(visit, name):
    page = visit(name, SITE.as_uri())
    for link in set(page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)")):
        if link.startswith("file:"):
            url, anchor = urldefrag(link)
            target = convert_url_to_path(url)
            target = target / "index.html" if target.is_dir() else target
            assert target.is_file() and (not anchor or f'id="{unquote(anchor)}"' in target.read_text()), link
    assert (
        page.eval_on_selector_all("main img", "all => all.filter(i => !i.alt || !i.naturalWidth).map(i => i.src)") == []
    )
    assert UNRENDERED_TEXT.findall(page.inner_text("main")) == []


@pytest.mark.parametrize("name", PAGES)
def test_page_has_no_horizontal_overflow_on_phone(visit, name):
    page = visit(name, viewport={"width": 390, "height": 800})
    expand_all(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    title = page.locator(".quarto-secondary-nav .breadcrumb-item").last.bounding_box()
    search_button = page.locator(".quarto-secondary-nav .quarto-search-button").bounding_box()
    assert title["height"] < 30 and title["x"] + title["width"] <= search_button["x"]
    assert search_button["x"] + search_button["width"] <= 390


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", PAGES)
def test_page_has_no_serious_accessibility_violation(visit, name, scheme):
    page = visit(name, color_scheme=scheme)
    assert f"quarto-{scheme}" in page.get_attribute("body", "class")
    page.eval_on_selector_all("details", "all => all.forEach(fold => fold.open = true)")
    page.evaluate(WAIT_FOR_LAYOUT)
    page.add_script_tag(path=ROOT / ".tools/node_modules/axe-core/axe.min.js")
    found = page.evaluate("axe.run().then(results => results.violations)")
    serious = [
        (violation["id"], node["html"][:120], node["failureSummary"][:200])
        for violation in found
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"][:3]
    ]
    assert serious == []


def expand_all(page):
    """Open every tab, fold and choice, and wait for the layout to update."""
    page.eval_on_selector_all(".tab-pane", "all => all.forEach(pane => pane.classList.add('active'))")
    page.eval_on_selector_all("details", "all => all.forEach(fold => fold.open = true)")
    page.eval_on_selector_all(".choice", "all => all.forEach(choice => choice.hidden = false)")
    page.evaluate(WAIT_FOR_LAYOUT)


def convert_url_to_path(url):
    return Path(unquote(urlsplit(url).path))


def compute_min_text_height(svg, pixels):
    """Return a figure's minimum text height in pixels. Matplotlib draws each glyph at size 100 and scales it."""
    points = float(re.search(r'width="([\d.]+)pt"', svg)[1])
    return 100 * min(map(float, re.findall(r"scale\(([\d.]+) -[\d.]+\)\">", svg))) * pixels / points


KEYS_OUT_OF_VIEW = """all => all.filter(key => {
    const [cell, box] = [key, key.closest(".results")].map(part => part.getBoundingClientRect());
    return cell.left < box.left - 1 || cell.right > Math.min(box.right, innerWidth) + 1;
}).map(key => key.textContent)"""
OVERFLOWS_WITHOUT_CUE = """all => all.filter(box =>
    box.scrollWidth > box.clientWidth + 2 && !box.previousElementSibling?.matches(".scroll-cue:not([hidden])")
    || box.matches(".results") && box.scrollHeight > box.clientHeight + 2
).map(box => box.textContent.slice(0, 60))"""
NAMES_SCROLLED_AWAY = """all => all.filter(name => {
    const box = name.closest(".results");
    box.scrollLeft = box.scrollWidth;
    return name.getBoundingClientRect().left < box.getBoundingClientRect().left - 1;
}).map(name => name.textContent)"""


@pytest.mark.parametrize("width", [390, 1000, 1400])
@pytest.mark.parametrize("name", PAGES)
def test_figures_tables_and_equations_are_legible(visit, name, width):
    page = visit(name, SITE.as_uri(), viewport={"width": width, "height": 800})
    expand_all(page)
    figures = page.eval_on_selector_all(
        "main img", "all => all.filter(i => i.clientWidth).map(i => [i.src, i.clientWidth])"
    )
    sizes = {
        convert_url_to_path(url).name: compute_min_text_height(convert_url_to_path(url).read_text(), wide)
        for url, wide in figures
    }
    cut = "all => all.filter(math => math.scrollWidth > math.clientWidth + 2).map(math => math.textContent)"
    violations = {
        "text under 10 pixels": {figure: round(size, 1) for figure, size in sizes.items() if size < 10},
        "key column out of view": page.eval_on_selector_all("th.key", KEYS_OUT_OF_VIEW),
        "scrolls with no cue": page.eval_on_selector_all(
            ".results, .figure-scroller, div.sourceCode", OVERFLOWS_WITHOUT_CUE
        ),
        "row's name scrolls away": page.eval_on_selector_all("th.name", NAMES_SCROLLED_AWAY),
        "equation is cut": page.eval_on_selector_all("math[display=block]", cut),
    }
    if any(violations.values()):
        pytest.fail(str({violation: where for violation, where in violations.items() if where}))


@pytest.mark.parametrize(("width", "side_by_side"), [(390, False), (1000, True), (1400, True)])
def test_panels_stack_on_phone_only(visit, width, side_by_side):
    page = visit(find_page('class="panels"'), viewport={"width": width, "height": 800})
    expand_all(page)
    first, second = (image.bounding_box() for image in page.locator(".panels img").all()[:2])
    assert (second["x"] > first["x"]) == side_by_side


def find_searchable_table(page):
    if not IS_ARTICLE and not page.locator(".table-search").count():
        pytest.skip("This league's table is too short to need a search")
    return page.locator(".table-search").first, page.locator(".table-search ~ .results").first


def test_table_sorts_by_keyboard_and_by_value(visit):
    _, table = find_searchable_table(visit("index.html"))
    names = table.locator("tr:visible td.name")
    ranked = names.all_inner_texts()
    table.locator("th.name button").press("Enter")
    assert names.all_inner_texts() == sorted(ranked, key=str.casefold) != ranked
    table.locator("th.key button").first.press("Enter")
    keys = table.locator("tbody tr:has(td)").evaluate_all(
        "rows => rows.map(row => row.querySelector('.key').textContent)"
    )
    numbers = [[float(number) for number in re.findall(r"-?[\d.]+", key.replace("−", "-"))] for key in keys]
    assert numbers == sorted(numbers, reverse=True)


@article
@pytest.mark.parametrize("query", ["Colorado", "rockies", "  Colorádo   ROCKIES "])
def test_team_is_found_by_table_search_and_site_search(visit, query):
    page = visit("index.html")
    search, table = find_searchable_table(page)
    search.fill(query)
    assert table.locator("tr:visible td.name").all_inner_texts() == ["Rockies"]
    search.fill("Brooklyn")
    assert page.get_by_text("Nothing matches “Brooklyn”").is_visible()
    page.locator("#quarto-search input").fill(query)
    assert "Rockies" in page.locator(".aa-Item").first.inner_text()


def test_search_index_excludes_code_checksums_and_cells():
    text = " ".join(entry["text"] for entry in json.loads((SITE / "search.json").read_bytes()))
    assert re.findall(r"\ban\.\w+\(.*|[\da-f]{32}|[a-z][A-Z]{3}\d\.\d", text) == []


@pytest.mark.parametrize("name", ["host", "file"])
def test_tab_opens_by_keyboard_and_by_anchor(visit, host, name):
    url = find_page("panel-tabset")
    base = host if name == "host" else SITE.as_uri()
    page = visit(url, base)
    second = page.get_by_role("tab").nth(1)
    page.get_by_role("tab").first.press("ArrowRight")
    assert second.get_attribute("aria-selected") == "true"
    anchor = second.get_attribute("aria-controls")
    assert visit(f"{url}#{anchor}", base).locator(f"#{anchor}").is_visible()


def navigate_away_and_back(page, host):
    page.goto(f"{host}/search.json")
    page.go_back()


def test_chooser_restores_selection(visit, host):
    page = visit(find_page('class="chooser"'))
    chooser = page.locator(".chooser").first
    (selected,) = chooser.locator("select").select_option(index=1)
    navigate_away_and_back(page, host)
    assert chooser.locator(".choice:visible .choice-name").all_text_contents() == [selected]


def test_matchup_restores_state_and_swaps_sides(visit, host):
    page = visit(find_page("matchup-data"), viewport={"width": 390, "height": 800})

    def read_form(page):
        return page.locator(".matchup :is(select, output, [data-team])").evaluate_all(
            "all => all.map(part => part.value ?? part.textContent)"
        )

    teams = page.locator("[name=home] option").all_inner_texts()
    assert teams == sorted(teams, key=str.casefold)
    initial = read_form(page)
    home = next(team for team in reversed(teams) if team not in initial)
    page.select_option("[name=home]", home)
    page.select_option("[name=bestOf]", "5")
    if page.is_visible("[name=homeStarter]"):
        page.select_option("[name=homeStarter]", index=2)
    selected = read_form(page)
    assert selected != initial and page.inner_text(".contest .home span") == home

    navigate_away_and_back(page, host)
    assert read_form(page) == selected
    page.reload()
    assert read_form(page) == selected == read_form(visit(page.url.removeprefix(f"{host}/")))
    page.get_by_role("button", name="Swap").click()
    assert page.input_value("[name=away]") == home
    page.get_by_role("button", name="Swap").click()
    assert read_form(page) == selected


SEASON_PAGES = [f"chapters/{name}.html" for name in ("today", "odds", "club", "matchup")]
PHONE = {"width": 390, "height": 800}


@pytest.mark.parametrize("name", PAGES)
def test_page_is_under_one_megabyte(name):
    assert (SITE / name).stat().st_size < 1_000_000


@article
@pytest.mark.parametrize("name", SEASON_PAGES)
def test_season_page_opens_with_its_answer_and_no_code(visit, name):
    page = visit(name, viewport=PHONE)
    assert page.locator("main :is(.results td, .matchup select):visible").first.bounding_box()["y"] < 600
    assert page.locator("main :is(details.code-fold, pre):visible").count() == 0
    page.get_by_role("button", name="Show code").click()
    assert page.locator("main pre:visible").count() > 0


@article
def test_game_stays_together_and_opens_in_matchup_form(visit):
    page = visit("chapters/today.html")
    table = page.locator(".results").first
    # A day with one game has no sort button.
    for button in table.locator("th.name button").all():
        button.click()
    units = table.locator("tr:has(td)").evaluate_all("rows => rows.map(row => row.dataset.unit)")
    assert units[::2] == units[1::2]
    away, home = table.locator("td.name").all_inner_texts()[:2]
    table.locator("a[href*='matchup.html']").first.click()
    assert page.input_value("[name=away]").endswith(away) and page.input_value("[name=home]").endswith(home)
    assert page.locator(".unavailable").is_hidden()


@article
def test_matchup_form_names_unavailable_starter(visit):
    page = visit("chapters/matchup.html?home=Chicago+Cubs&homeStarter=Cy+Young")
    assert "Not available here: Cy Young" in page.inner_text(".unavailable")


@article
def test_odds_table_links_to_club_page_which_is_remembered(visit, host):
    page = visit("chapters/odds.html")
    table = page.locator(".results").first
    assert table.locator(".group-heading").count() == 6
    table.get_by_role("link", name="Rockies").click()
    assert page.locator(".chooser select").input_value() == "Colorado Rockies"
    page.select_option(".chooser select", "Seattle Mariners")
    page.goto(f"{host}/chapters/odds.html")
    assert page.input_value("select[name=club]") == "Seattle Mariners"


@article
def test_search_has_one_entry_per_club_and_player():
    entries = pd.DataFrame(json.loads((SITE / "search.json").read_bytes())).dropna(subset="kind")
    on_club_page = entries[entries.href.str.startswith("chapters/club.html")]
    assert (on_club_page.kind == "choice").sum() == 30 and (on_club_page.kind == "row").sum() > 300
    assert entries.section[entries.section.isin(on_club_page.section)].is_unique


@pytest.fixture
def project_directory(real, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.delenv("MATCHUPS_CACHE")


@article
def test_matchup_form_matches_package(visit, project_directory):
    page = visit("chapters/matchup.html", SITE.as_uri())
    fit = an.report.forecast()
    teams, labels = an.report.named(fit.teams), an.report.starters().set_index("id").label
    for best_of in (3, 5, 7):
        game = {}
        for side, team in zip(("home", "away"), teams.sample(2, random_state=best_of).itertuples(), strict=True):
            page.select_option(f"[name={side}]", team.club)
            # A pitcher who is not offered fails the test here.
            starter = fit.pitchers[fit.pitchers.team == team.team].nlargest(best_of, "starts").iloc[-1]
            page.select_option(f"[name={side}Starter]", labels[starter.id])
            game |= {side: team.team, f"{side}_starter": starter.id}
        page.select_option("[name=bestOf]", str(best_of))
        at_home = series.home_pattern(best_of)
        games = pd.concat([pd.DataFrame([game]), series.series_games(game["home"], game["away"], at_home)[1:]])
        probability = fit.win_probability(games.reset_index(drop=True))
        series_probability = an.series_probability(np.where(at_home, probability, 1 - probability))
        shown = [
            float(page.inner_text(f"[name={name}]").rstrip("%"))
            for name in ("homeRuns", "awayRuns", "homeGame", "homeSeries")
        ]
        assert shown[:2] == pytest.approx(fit.expected_runs(games[:1]).iloc[0].tolist(), abs=0.006)
        assert shown[2:] == pytest.approx([100 * probability[0], 100 * series_probability], abs=0.07)


@pytest.fixture(scope="module")
def pdf():
    return pypdf.PdfReader(SITE / "report.pdf")


def test_pdf_has_contents_and_no_blank_or_overflowing_page(pdf):
    assert re.search(r"\w[ .]{20,}\d+", pdf.pages[0].extract_text())
    assert sum(len(page.get("/Annots", [])) for page in pdf.pages[1:]) > 5
    for page in pdf.pages:
        positions = []
        text = page.extract_text(
            visitor_text=lambda word, cm, tm, *_, positions=positions: (
                word.strip() and positions.append(pypdf.mult(tm, cm)[4:])
            )
        )
        assert len(text) > 60 and UNRENDERED_TEXT.findall(text) == [], page.page_number
        assert all(60 < x < page.mediabox.width - 60 and 30 < y < page.mediabox.height - 50 for x, y in positions), (
            page.page_number
        )


@article
def test_pdf_credits_retrosheet(pdf):
    text = " ".join(" ".join(page.extract_text() for page in pdf.pages).split())
    assert 'copyrighted by Retrosheet. Interested parties may contact Retrosheet at "www.retrosheet.org".' in text


@article
def test_pdf_citation_links_to_reference(pdf):
    links = [link.get_object() for page in pdf.pages[1:4] for link in page.get("/Annots", [])]
    destinations = [link["/Dest"] for link in links if "/Dest" in link]
    targets = [
        pdf.get_page_number(destination[0].get_object())
        for destination in destinations
        if isinstance(destination, list)
    ]
    assert any("Werner, Jack" in pdf.pages[number].extract_text() for number in targets)
