"""Renders tests/display/book with the article's formats and filters, and without its hooks."""

import os
import shutil
import subprocess
import sys

import yaml
from bs4 import BeautifulSoup

from tests.support.environment import ROOT


def parse_html(html):
    return BeautifulSoup(html, "html.parser")


def select_texts(page, selector):
    return [element.get_text().strip() for element in page.select(selector)]


def create_book(root):
    shutil.copytree(ROOT / "tests/display/book", root, dirs_exist_ok=True)
    shutil.copytree(ROOT / "assets", root / "assets", dirs_exist_ok=True)
    article = yaml.safe_load((ROOT / "_quarto.yml").read_text())
    parts = [
        {"part": "Season", "chapters": ["chapters/club.qmd"]},
        {"part": "Paper", "chapters": ["chapters/study.qmd"]},
    ]
    config = {key: article[key] for key in ("format", "filters", "execute")}
    config["project"] = {"type": "book", "output-dir": "_site"}
    config["book"] = {"title": "T", "author": "A", "output-file": "report", "downloads": ["pdf"]}
    config["book"]["chapters"] = ["index.qmd", *parts]
    (root / "_quarto.yml").write_text(yaml.safe_dump(config))
    return root


def render_book(root, *options):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "QUARTO_PYTHON": sys.executable}
    return subprocess.run(["quarto", "render", *options], cwd=root, env=environment, capture_output=True, text=True)
