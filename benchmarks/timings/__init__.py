"""Every feature through the API, the client, the command and the page, on small and large inputs.

A figure is the wall time that a user waits, on a warm server. It is the median of three calls, or
of fewer once they have taken 0.3 s. Rows without "Client", "Command" or "Page" are HTTP requests
whose bodies were encoded beforehand. A page is loaded afresh, and is timed until it is drawn.
"""

import shutil
from collections.abc import Callable
from functools import partial

from playwright.sync_api import sync_playwright

from benchmarks.harness import subject
from benchmarks.timings import agents, jobs, layouts, marking
from benchmarks.timings.interfaces import Interfaces
from tests.web.conftest import QUIET

# Each function that prints some tables, and whether it needs a lab.
SECTIONS: dict[Callable[[Interfaces], None], bool] = {
    layouts.report: False,
    agents.report: False,
    jobs.report: False,
    marking.report: True,
}


def report() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        new_page = partial(browser.new_page, bypass_csp=True)
        for lab in sorted(set(SECTIONS.values())):
            with subject(lab) as own:
                interfaces = Interfaces(own.server, new_page(), lab)
                for section in (each for each, needs_lab in SECTIONS.items() if needs_lab == lab):
                    section(interfaces)
