"""The site's search index: Quarto's entries reduced to prose, and one entry per club or player."""

import html
import json
import re
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from bs4 import BeautifulSoup, Tag

# Quarto indexes all of a section's text, and has no option to exclude an element.
_EXCLUDED_SELECTOR = (
    "script, style, pre, details, math, table, .chooser, .download, #title-block-header, #refs[style*=none]"
)
_BLOCK_SELECTOR = "p, div, li, h1, h2, h3, h4, figcaption"
_PLACEHOLDER_TITLE = "<title>Out of date</title>"
_CLUB_PAGE_NAME = "club.html"


def _create_entry(page_entry: dict, kind: str, parameters: dict[str, str], name: str, text: str) -> dict:
    url = f"{urlsplit(page_entry['href']).path}?{urlencode(parameters)}"
    # Quarto's search inserts these fields as HTML.
    fields = {"section": html.escape(name, quote=False), "text": html.escape(text, quote=False)}
    return page_entry | fields | {"objectID": url, "href": url, "kind": kind}


def _find_first(element: Tag, selector: str) -> Tag:
    return next(element.css.iselect(selector))


def _get_choice_parameters(element: Tag) -> dict[str, str]:
    """Return the URL parameters that select the choice that is, or contains, `element`."""
    choice = element.css.closest(".choice")
    chooser = element.css.closest(".chooser")
    if choice is None or chooser is None:
        return {}
    return {_find_first(chooser, ".chooser-label").get_text().lower(): _find_first(choice, ".choice-name").get_text()}


def _list_choice_entries(main: Tag, page_entry: dict) -> list[dict]:
    entries = []
    for choice in main.select(".choice"):
        parameters = _get_choice_parameters(choice)
        [key] = parameters.values()
        text = str(_find_first(choice, ".choice-name").get("data-names") or key)
        entries.append(_create_entry(page_entry, "choice", parameters, key, text))
    return entries


def _list_row_entries(main: Tag, page_entry: dict) -> list[dict]:
    entries = []
    for cell in main.select(".site-search td.name"):
        row = cell.parent or cell
        text = " · ".join([*(other.get_text() for other in row.select("td")), *row.get_attribute_list("data-names")])
        parameters = _get_choice_parameters(cell) | {"row": cell.get_text()}
        entries.append(_create_entry(page_entry, "row", parameters, cell.get_text(), text))
    return entries


def _list_prose_entries(main: Tag, quarto_entries: list[dict]) -> list[dict]:
    """Return `quarto_entries` with only their prose as text. This removes elements from `main`."""
    for element in main.select(_EXCLUDED_SELECTOR):
        element.extract()
    for block in main.select(_BLOCK_SELECTOR):
        block.append("\n")
    entries: list[dict] = []
    # In reverse, so that each section is extracted before the page that contains it.
    for entry in reversed(quarto_entries):
        anchor = urlsplit(entry["href"]).fragment
        section = main.find(id=anchor) if anchor else main
        if isinstance(section, Tag):
            without_checksums = re.sub(r"\b[\da-f]{16,}\b", "", section.extract().get_text())
            text = re.sub(r"\s*\n\s*", "\n", without_checksums).strip()
            entries.insert(0, entry | {"text": html.escape(text, quote=False)})
    return entries


def _index_page(page_html: str, old_entries: list[dict]) -> list[dict]:
    document = BeautifulSoup(page_html, "html.parser")
    main = document.main or document
    named_entries = _list_choice_entries(main, old_entries[0]) + _list_row_entries(main, old_entries[0])
    return _list_prose_entries(main, [entry for entry in old_entries if "?" not in entry["href"]]) + named_entries


def _drop_duplicates(entries: list[dict]) -> list[dict]:
    """Return `entries` with one per choice or row name: that of the club page if it has one, or else the first."""
    unique: dict[tuple, dict] = {}
    for entry in entries:
        key = (entry["kind"], entry["section"]) if "kind" in entry else (entry["href"],)
        is_new_page = key in unique and urlsplit(unique[key]["href"]).path != urlsplit(entry["href"]).path
        if key not in unique or (is_new_page and Path(urlsplit(entry["href"]).path).name == _CLUB_PAGE_NAME):
            unique[key] = entry
    return list(unique.values())


def update_search_index(site_directory: Path, new_pages: set[Path]) -> None:
    """Index `new_pages` again in search.json, and drop the entries of missing and out-of-date pages."""
    index_file = site_directory / "search.json"
    if not index_file.is_file():
        return
    entries_by_page: dict[Path, list[dict]] = {}
    for entry in json.loads(index_file.read_bytes()):
        entries_by_page.setdefault((site_directory / urlsplit(entry["href"]).path).resolve(), []).append(entry)
    resolved_new_pages = {page.resolve() for page in new_pages}
    entries = []
    for page, page_entries in entries_by_page.items():
        if not page.is_file() or _PLACEHOLDER_TITLE in (page_html := page.read_text(encoding="utf-8")):
            continue
        entries += _index_page(page_html, page_entries) if page in resolved_new_pages else page_entries
    index_json = json.dumps(_drop_duplicates(entries), ensure_ascii=False)
    index_file.write_text(index_json, encoding="utf-8")
    # assets/site-search.js loads this copy under file://.
    (site_directory / "search-index.js").write_text(f"window.searchEntries = {index_json};", encoding="utf-8")
