"""Post-processing of a rendered site. It is idempotent."""

import re
import shutil
import subprocess
from pathlib import Path

from analysis.project.search_index import update_search_index


def _bundle_modules(site_directory: Path) -> bool:
    """Bundle Quarto's JavaScript modules, which browsers block under file://. Return whether that was possible."""
    module = site_directory / "site_libs/quarto-html/quarto.js"
    esbuild = shutil.which("esbuild")
    if not (esbuild and module.is_file()):
        return False
    command = [esbuild, module.name, "--bundle", "--outfile=bundle.js", "--log-level=error"]
    subprocess.run(command, cwd=module.parent, check=True)
    return True


def _use_bundle(html: str) -> str:
    html = html.replace('quarto-html/quarto.js" type="module"', 'quarto-html/bundle.js" defer')
    return re.sub(r'<script src="[^"]*/tabsets\.js" type="module"></script>', "", html)


def _shorten_chapter_links(html: str) -> str:
    """Return `html` with "Chapter 2" in links where, on an unnumbered page, Quarto concatenates number and title."""

    def format_link(link: re.Match) -> str:
        return f"{link[1]}{'Chapter' if link[2].isdigit() else 'Appendix'}&nbsp;{link[2]}</a>"

    return re.sub(r'(class="quarto-xref">)<span>(?:Appendix )?(\d+|[A-Z])(?:&nbsp; | — ).*?</a>', format_link, html)


def _update_pdf_link(html: str, page_directory: Path) -> str:
    """Return `html` with its link to the PDF hidden unless the PDF exists."""

    def format_link(match: re.Match) -> str:
        state = "href" if (page_directory / match[1]).is_file() else "hidden data-href"
        return f'<a {state}="{match[1]}" title="Download PDF"'

    return re.sub(r'<a (?:href|hidden data-href)="([^"]*)" title="Download PDF"', format_link, html)


def finish_site(site_directory: Path, new_pages: set[Path]) -> None:
    """Make the site work under file://, correct its links, and update its search index.

    Args:
        site_directory: Quarto's output directory.
        new_pages: The paths of the pages that this render wrote. Other pages keep their search entries.
    """
    is_bundled = _bundle_modules(site_directory)
    for page in site_directory.rglob("*.html"):
        original = page.read_text(encoding="utf-8")
        html = _use_bundle(original) if is_bundled else original
        html = _update_pdf_link(_shorten_chapter_links(html), page.parent)
        if html != original:
            page.write_text(html, encoding="utf-8")
    update_search_index(site_directory, new_pages)
