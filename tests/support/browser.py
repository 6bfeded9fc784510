"""Fixtures that serve `site_directory` on loopback and open it in Chromium."""

import functools
import http.server
import shutil
import threading

import pytest
lazy from playwright.sync_api import sync_playwright


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert program, "Install Chromium."
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture(scope="module")
def host(site_directory):
    with http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(QuietHandler, directory=site_directory)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def visit(browser, host):
    """A function that opens a page. Any console error or request to another host fails the test."""
    errors, pages = [], []

    def block_external(route):
        if route.request.url.startswith((host, "file:")):
            route.continue_()
        else:
            errors.append(route.request.url)
            route.abort()

    def open_page(name, base=host, **options):
        pages.append(page := browser.new_page(**options))
        page.route("**/*", block_external)
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on(
            "console", lambda message: message.type == "error" and errors.append(f"{message.text} {message.location}")
        )
        page.goto(f"{base}/{name}")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert errors == []
