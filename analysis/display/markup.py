"""Markdown for Quarto, in which users' text stays text."""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from analysis.errors import InputError
from analysis.progress import is_in_quarto

_PUNCTUATION = re.compile(f"([{re.escape(string.punctuation)}])")

# Attributes of a div. Table processing runs before Quarto drops hidden content, and for Typst it starts a subprocess
# per table, so it is disabled in content that only the site has.
WEB_ONLY = '.content-visible when-format="html" html-table-processing="none"'
PRINT_ONLY = '.content-hidden when-format="html"'
# What `embed_html` writes for the site alone. Its HTML has no backtick.
_WEB_ONLY_HTML = re.compile(rf"::: {{{re.escape(WEB_ONLY)}}}\s+```{{=html}}[^`]*```\s+:::\n")

# The attributes of the divs that the running cell has opened.
open_divs: list[str] = []


@dataclass(frozen=True)
class Markup:
    """Output of a cell.

    Attributes:
        text: Markdown for a chapter.
        html: HTML for a notebook, or None to display `text` there too.
        web_text: `text` without its part for print. It is displayed inside a div that only the site has.
    """

    text: str
    html: str | None = None
    web_text: str | None = field(default=None, repr=False)

    def _repr_markdown_(self) -> str:
        return self.web_text if self.web_text and WEB_ONLY in open_divs else self.text

    def _repr_html_(self) -> str | None:
        # Quarto adds scripts from a CDN to any page that has a text/html output.
        return None if is_in_quarto() else self.html


def escape(text: object) -> str:
    """Return Markdown that displays `text` literally, on one line."""
    # Quarto leaves inline code unreplaced when its result is empty, so "" becomes an empty span.
    return _PUNCTUATION.sub(r"\\\1", " ".join(str(text).splitlines())) or "[]{}"


def format_div(attributes: str, markdown: str) -> str:
    return f"\n::: {{{attributes}}}\n{markdown}\n:::\n"


def embed_html(html: str, web_only: bool = False) -> Markup:
    """Return `html` as a raw block. Quarto converts its tables for other formats, unless `web_only`."""
    inert_html = html.replace("`", "&#96;").replace("{{<", "{{&lt;")
    block = f"\n```{{=html}}\n{inert_html}\n```\n"
    return Markup(format_div(WEB_ONLY, block) if web_only else block, html)


def remove_web_only_html(markdown: str) -> str:
    """Return `markdown` without the raw HTML that only the site shows, which Pandoc would parse and then drop."""
    return _WEB_ONLY_HTML.sub("", markdown)


def bullets(items: Iterable[str]) -> Markup:
    r"""Return a bulleted list of `items`, each displayed literally.

    Example:
        >>> print(an.bullets(["Reds", "*Mets*"]).text)
        - Reds
        - \*Mets\*
    """
    if isinstance(items, str):
        raise InputError(f"items must be a collection of strings, got the string {items!r}.")
    return Markup("\n".join(f"- {escape(item)}" for item in items))


def listing(path: str | Path, block: str | None = None) -> Markup:
    """Return the Stan program at `path` as a code listing.

    Args:
        path: Such as a fit's `program`.
        block: The name of the one block to list, such as "model".

    Example:
        >>> from pathlib import Path
        >>> _ = Path("coin.stan").write_text("model {" + chr(10) + "}")
        >>> an.listing("coin.stan", block="model").text.split()
        ['````stan', 'model', '{', '}', '````']
    """
    if not Path(path).is_file():
        raise InputError(f"path must be an existing file, got {str(path)!r}.")
    code = Path(path).read_text(encoding="utf-8").strip()
    if block:
        match = re.search(rf"^{re.escape(block)}\s*{{.*?^}}", code, re.DOTALL | re.MULTILINE)
        if not match:
            raise InputError(f"block must name a block of {Path(path).name}, got {block!r}.")
        code = match[0]
    return Markup(f"````stan\n{code}\n````\n")
