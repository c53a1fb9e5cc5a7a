"""A real Chromium, whose pages fail a test by logging an error or asking another host."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server import Server
from tests.web.tab import DESKTOP, Tab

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
        yield playwright.chromium.launch(
            executable_path=path, args=QUIET, ignore_default_args=["--disable-back-forward-cache"]
        )


@pytest.fixture
def open_tab(browser):
    """Opens a server's page in a new browser profile or, with `beside`, in another tab's."""
    tabs = []

    def opened(server, beside=None, **options):
        context = beside.page.context if beside else browser.new_context(**options)
        tabs.append(Tab(context, server))
        return tabs[-1]

    yield opened
    for tab in tabs:
        tab.page.context.close()
    for tab in tabs:
        tab.check_clean()


@pytest.fixture(scope="package")
def shared_tab(browser, server):
    """Loading the page and plotly.js afresh for each test would double their time."""
    return Tab(browser.new_context(), server)


@pytest.fixture
def tab(shared_tab):
    yield shared_tab
    shared_tab.page.unroute_all(behavior="ignoreErrors")
    shared_tab.page.set_viewport_size(DESKTOP)
    shared_tab.visit("nowhere")
    shared_tab.sees("no view at this address")
    shared_tab.check_clean()


@pytest.fixture(scope="package")
def own_lab(browser, tmp_path_factory):
    """The tests stop this lab and change its join code, so it is not the shared one."""
    given = {"lab": True, "teacher_token": "the-teachers-token", "join_code": "ROOM-101"}
    with Server(tmp_path_factory.mktemp("page"), processes=1, **given) as running:
        yield running
