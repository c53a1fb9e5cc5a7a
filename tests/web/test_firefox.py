"""One pass through the main views in Firefox."""

import shutil

import pytest

from tests.web.firefox import open_firefox

ARROW_UP = "\ue013"  # WebDriver's code for the key.


def test_the_main_views_work_in_firefox(server, tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("Firefox is not on PATH")
    with open_firefox(program, tmp_path) as firefox:
        firefox.visit(server.url)
        firefox.sees("of 16")
        firefox.click(".lesson")
        firefox.sees("A new episode.")
        firefox.press_key(ARROW_UP)
        firefox.sees("Reward −5")

        firefox.click('nav [href="#/worlds"]')
        firefox.find(".picture .board")
        firefox.visit(f"{server.url}/#/worlds/trap-4x3?brush=G")
        firefox.sees("The best route takes 5 steps.")
        firefox.click("figure .floor", x=10)  # Row 1, column 2.
        firefox.sees("The best route takes 3 steps.")

        for view, result in (("train", "Episode 500 of 500"), ("compare", "On the same seeds")):
            firefox.click(f'nav [href="#/{view}"]')
            firefox.sees("Settings")
            firefox.click("form .primary")
            firefox.sees(result)
            firefox.find(".plot .trace")
        firefox.click('nav [href="#/library"]')
        firefox.sees("Q-learning and SARSA")
        # Leaving a view aborts its requests. Firefox logs that, although the page handles it.
        assert [each for each in firefox.errors if not each.startswith("AbortError")] == []
