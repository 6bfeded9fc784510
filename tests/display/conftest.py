import pytest

from analysis.project.site import finish_site
from tests.display.rendering import create_book, render_book


@pytest.fixture(scope="session")
def site_directory(tmp_path_factory):
    """The site and the PDF of tests/display/book."""
    root = create_book(tmp_path_factory.mktemp("book"))
    result = render_book(root)
    assert result.returncode == 0, result.stderr
    finish_site(root / "_site", set(root.glob("_site/**/*.html")))
    return root / "_site"
