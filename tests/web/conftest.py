"""A real Chromium, whose pages fail a test by logging an error or asking another host."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.tab import DESKTOP, Tab

# This list replaces Playwright's own. Without its last line, each new profile costs twice as much.
FEATURES_OFF = """AimEnabled AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose
HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter NetworkTimeServiceQuerying
OptimizationHints PaintHolding PreconnectToSearch ThirdPartyStoragePartitioning
SpareRendererForSitePerProcess WebUIOmniboxAimPopup WebUIOmniboxPopup"""
QUIET = [
    f"--disable-features={','.join(FEATURES_OFF.split())}",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
# The page remembers the sessions that were played and the lessons' jobs.
FORGET_RECORDS = """Object.keys(localStorage)
    .filter((key) => key !== "person")
    .forEach((key) => localStorage.removeItem(key))"""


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
def reused_tab(browser, reused_server):
    """Loading the page and plotly.js afresh for each test would double their time."""
    return Tab(browser.new_context(), reused_server)


@pytest.fixture
def tab(reused_tab, server):
    yield reused_tab
    reused_tab.page.unroute_all(behavior="ignoreErrors")
    reused_tab.page.set_viewport_size(DESKTOP)
    reused_tab.visit("nowhere")
    reused_tab.sees("no view at this address")
    reused_tab.page.evaluate(FORGET_RECORDS)
    reused_tab.check_clean()
