"""A real Chromium, whose pages fail a test by logging an error or asking another host."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.tab import Tab

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="package")
def browser():
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    if not path:
        pytest.skip("no browser: put `chromium` on PATH, or give its path in CHROMIUM")
    expect.set_options(timeout=60_000)  # A new server may still be compiling its kernels.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def open_tab(browser):
    """Opens a server's page in a browser profile of its own."""
    tabs = []

    def opened(server, **options):
        tabs.append(Tab(browser.new_context(**options), server))
        return tabs[-1]

    yield opened
    for tab in tabs:
        tab.page.context.close()
        tab.check_clean()


@pytest.fixture(scope="package")
def shared_tab(browser, server):
    """Loading the page and plotly.js afresh for each test would double their time."""
    return Tab(browser.new_context(), server)


@pytest.fixture
def tab(shared_tab):
    yield shared_tab
    shared_tab.visit("nowhere")
    shared_tab.sees("no view at this address")
    shared_tab.check_clean()
