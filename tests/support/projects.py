"""Renders, edits and reads Quarto projects."""

import html
import re
import shutil
import subprocess

import pypdf

from analysis.project.inputs import IGNORE_FILE
from tests.support.environment import ROOT


def run_quarto(directory, *arguments):
    # Quarto tries to remove its working directory if that is empty.
    command = ["quarto", "render", str(directory), *arguments]
    return subprocess.run(command, cwd=directory.parent, capture_output=True, text=True, check=False)


def read_front_page_and_pdf(directory):
    """The text of the front page and of the PDF."""
    page = html.unescape(re.sub(r"<[^>]+>", "", (directory / "_site/index.html").read_text()))
    return page, " ".join(pdf_page.extract_text() for pdf_page in pypdf.PdfReader(directory / "_site/report.pdf").pages)


def replace_text(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def copy_checkout(directory):
    ignored = shutil.ignore_patterns(".*", "_site", "_demo", "downloads", "tests", "__pycache__")
    shutil.copytree(ROOT, directory, ignore=ignored)
    shutil.copy(ROOT / IGNORE_FILE, directory)
    return directory


def read_files(directory):
    return {file: file.read_bytes() for file in directory.rglob("*") if file.is_file()}


def write_file(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def format_page(*cells):
    return "# A page\n\nIt's a page.\n" + "".join(f"\n```{{python}}\n{cell}\n```\n" for cell in cells)
