"""How a chapter's kernel displays figures, strings and other libraries' tables."""

import json
import os
import re
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython import get_ipython
from IPython.display import display
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from analysis import audit, paths
from analysis.display import markup, tables, theme
from analysis.progress import is_in_quarto

# Classes whose own HTML is passed to Quarto's table processing, by module.
_HTML_TABLE_CLASSES = {
    "pandas.io.formats.style": "Styler",
    "great_tables.gt": "GT",
    "statsmodels.iolib.table": "SimpleTable",
    "statsmodels.iolib.summary2": "Summary",
}


def _display_figure(figure: Figure) -> None:
    display({"image/svg+xml": theme.render_svg(figure)}, raw=True)
    # Otherwise pyplot displays it again at the end of the cell.
    plt.close(figure)


def _display_frame(rows: pd.DataFrame) -> None:
    html = re.sub(r"<style.*?</style>", "", rows._repr_html_(), flags=re.DOTALL)
    display(markup.embed_html(f'<div class="results frame">{re.sub(r"\n\s*", "", html)}</div>'))


def _display_html_table(source: Any) -> None:
    display(markup.embed_html(f'<div class="styled-table">{source._repr_html_()}</div>'))


def _display_summary(summary: Any) -> None:
    """Display a statsmodels summary, with its statistics in two columns that fit a phone."""
    for summary_table in summary.tables:
        cells = pd.DataFrame(summary_table.data).map(lambda cell: str(cell).strip())
        if cells.iloc[0, 0].endswith(":"):
            pairs = cells.to_numpy().reshape(len(cells), -1, 2).swapaxes(0, 1).reshape(-1, 2)
            statistics = pd.DataFrame(pairs, columns=["statistic", "value"])
            # The timestamp would make every render differ.
            statistics = statistics[~statistics.statistic.isin(["", "Date:", "Time:"])]
            display(tables.table(statistics, statistic="The fit", value="Value"))
        else:
            terms = cells[1:].set_axis(["term", *cells.iloc[0, 1:]], axis=1).set_index("term")
            display(tables.table(terms.apply(pd.to_numeric, errors="coerce"), in_pdf=12))


def _get_figure_size() -> tuple[float, float]:
    """Return Quarto's `fig-width` and `fig-height` where the author set them, and otherwise the book's defaults."""
    if not is_in_quarto():
        return theme.WIDTH, theme.HEIGHT
    info = json.loads(Path(os.environ["QUARTO_EXECUTE_INFO"]).read_bytes())
    # Quarto reports its own default of 7 by 5 exactly as it reports an author's, so the sources must be checked.
    document = Path(info["document-path"])
    project_root = paths.find_project_root() or document.parent
    sources = [document, document.with_name("_metadata.yml"), *project_root.glob("_quarto*.yml")]
    text = "\n".join(source.read_text(encoding="utf-8") for source in sources if source.is_file())
    configured = re.findall(r"(?:^|[{,])\s*(fig-width|fig-height):", text, re.MULTILINE)
    options = {option: info["format"]["execute"].get(option) for option in configured}
    return options.get("fig-width") or theme.WIDTH, options.get("fig-height") or theme.HEIGHT


def start_chapter() -> None:
    """Apply the book's style to plots, and display strings literally and tables in every format.

    Figures are 4 inches wide, to fit a phone, unless `fig-width` is set in the front matter or `_quarto.yml`.

    Example:
        >>> import matplotlib as mpl
        >>> with mpl.rc_context():
        ...     an.start_chapter()
        ...     print(mpl.rcParams["font.size"])
        9.0
    """
    theme.STYLE["figure.figsize"] = _get_figure_size()
    plt.rcParams.update(theme.STYLE)
    if (shell := get_ipython()) is None:
        return
    audit.start_kernel_audit(shell)
    np.set_printoptions(legacy="1.25")
    pd.set_option("styler.format.escape", "html")
    shell.display_formatter.formatters["text/markdown"].for_type(str, markup.escape)
    formatter = shell.display_formatter.ipython_display_formatter
    formatter.for_type(Figure, _display_figure)
    # A cell that ends in a seaborn call displays its figure, and no "<Axes>".
    formatter.for_type(Artist, lambda _: None)
    formatter.for_type(pd.DataFrame, _display_frame)
    formatter.for_type(pd.Series, lambda values: _display_frame(values.to_frame(values.name or "")))
    formatter.for_type_by_name("statsmodels.iolib.summary", "Summary", _display_summary)
    for module, class_name in _HTML_TABLE_CLASSES.items():
        formatter.for_type_by_name(module, class_name, _display_html_table)
