import pytest

from tests.support.projects import format_page, write_file

CONFIG = """analysis: {seed: 1, simulated: true}
project:
  type: book
  output-dir: _site
  execute-dir: project
  pre-render: python -m analysis before-render
  post-render: python -m analysis after-render
book: {title: Ours, author: Us, output-file: report, chapters: [index.qmd, chapters/other.qmd]}
execute: {freeze: auto, daemon: false}
format: {html: {minimal: true, theme: none}}
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    """A book of two one-cell chapters, as the working directory."""
    directory = tmp_path / "my book"
    write_file(directory / "_quarto.yml", CONFIG)
    write_file(directory / "index.qmd", format_page("1"))
    write_file(directory / "chapters/other.qmd", format_page("2"))
    monkeypatch.chdir(directory)
    return directory
