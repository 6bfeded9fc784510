"""Runs a chapter's cells and inline expressions as Quarto would, but in this process and without rendering a page."""

import contextlib
import re
import sys
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from IPython.utils.capture import capture_output

from analysis import paths
from analysis.display.markup import PRINT_ONLY
from analysis.project.book import open_book

CODE = re.compile(r"^```\{python\}\n(?P<cell>.*?)^```\n|`\{python\} (?P<inline>[^`]+)`", re.DOTALL | re.MULTILINE)
INCLUDE = re.compile(r"\{\{< include /(\S+) >\}\}")


def _get_output_text(output):
    return output.data.get("text/markdown") or (
        "[figure]" if "image/svg+xml" in output.data else output.data["text/plain"]
    )


def _filter_blocks(text):
    """Return `text` without the blocks that its flags exclude, and without the print copies of tables and figures."""
    flags = dict(re.findall(r'(\w+)="(True|False)"', " ".join(re.findall(r"\{\.flags .*", text))))
    lines, open_blocks = [], []
    for line in text.splitlines():
        if re.match(r":::+ *\S*[^:\s]", line):
            guard = re.search(r'\.(when|unless) flag="(\w+)"', line)
            is_enabled = not guard or flags.get(guard[2]) == str(guard[1] == "when")
            open_blocks.append(is_enabled and PRINT_ONLY not in line)
        if all(open_blocks):
            lines.append(line)
        if re.fullmatch(":::+", line.strip()):
            open_blocks.pop()
    return "\n".join(lines)


def run_chapter(path):
    """Return the chapter's text with its outputs, under the settings of the project in the working directory."""
    import matplotlib.pyplot as plt

    path = Path(path).resolve()
    root = next(
        directory
        for directory in (*path.parents, paths.find_project_root())
        if (directory / "chapters/_setup.qmd").is_file()
    )
    source = path.read_text()
    while INCLUDE.search(source):
        source = INCLUDE.sub(lambda match: (root / match[1]).read_text(), source)
    # The shell replaces __main__ with a module that multiprocessing cannot import.
    main = sys.modules["__main__"]
    shell = InteractiveShell.instance()
    shell.reset()
    sys.modules["__main__"] = main
    shell.display_trap.hook = lambda value: value is None or display(value)

    def run_code(code):
        if code["inline"]:
            result = shell.user_expressions({"value": code["inline"]})["value"]
            assert result["status"] == "ok", (
                f"{path.name}: `{code['inline']}` gave {result['ename']}: {result['evalue']}"
            )
            return result["data"].get("text/markdown") or result["data"]["text/plain"]
        with capture_output() as captured:
            result = shell.run_cell(re.sub(r"(?m)^#\|.*\n", "", code["cell"]))
        plt.close("all")
        assert result.success, f"{path.name}: this cell failed:\n{code['cell']}\n{captured.stdout}"
        return captured.stdout + "\n".join(map(_get_output_text, captured.outputs)) + "\n"

    return _filter_blocks(CODE.sub(run_code, source))


def run_book(directory):
    """Return each chapter's text, by its file's stem."""
    with contextlib.chdir(directory):
        return {chapter.stem: run_chapter(chapter) for chapter in open_book().chapters}
