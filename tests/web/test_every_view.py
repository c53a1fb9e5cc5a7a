"""What holds for every view. A new view needs only a line in `views`.

With SCREENSHOTS set to a folder, the test also saves a picture of each view there.
"""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.server import ROOT
from tests.web.tab import DESKTOP

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
SERIOUS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes }) => [id, nodes[0].html, nodes[0].failureSummary])"""
NARROW = {"width": 360, "height": 700}


def views(api):
    """Each view's address, and the text that is drawn last in it."""
    spec = {"layout": "cliff-walking", "runs": 5, "seed": 0, "sweep": {"alpha": [0.1, 0.5]}}
    job = api.post("/jobs?wait=100", json=spec).json()["id"]
    session = api.post("/sessions", json={"layout": "trap-4x3"}).json()["id"]
    api.post(f"/sessions/{session}/reset")
    for action in ["up", "up", "right", "right", "right"]:
        api.post(f"/sessions/{session}/step", json={"action": action})
    return {
        "": "Sweep",
        "worlds": "Built in",
        "worlds/trap-4x3?brush=G": "best route",
        "worlds/river-swim": "are worth",
        "play": "A new episode.",
        f"sessions/{session}": "optimum",
        "train": "by α",
        f"train/{job}": "optimum −13",
        "compare": "by α",
        f"compare/{job}": "On the same seeds",
        "library": "by α",
        "class": "optimal",
        "nowhere": "no view at this address",
    }


def check(tab, name):
    """axe-core finds no serious fault, and nothing is wider than a narrow phone."""
    page = tab.page
    for scheme, size in (("light", DESKTOP), ("dark", NARROW)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        page.wait_for_function(f"() => document.documentElement.scrollWidth <= {size['width']}")
        assert page.evaluate(SERIOUS) == [], (name, scheme)
    if folder := os.environ.get("SCREENSHOTS"):
        for size in (NARROW, DESKTOP):
            for scheme in ("dark", "light"):
                page.emulate_media(color_scheme=scheme)
                page.set_viewport_size(size)
                page.wait_for_timeout(300)  # The charts redraw after a short delay.
                page.screenshot(
                    path=Path(folder, f"{name}-{size['width']}-{scheme}.png"), full_page=True
                )


def test_every_view_is_accessible_and_fits_a_phone(open_tab, own_lab):
    if not AXE.exists():
        pytest.skip("axe-core is missing: run `npm ci`")
    token = own_lab.settings["teacher_token"]
    student = own_lab.client(own_lab.join("A student"))
    long_name = {"name": "A world with a long name " * 4, "grid": ["SG"]}
    layout = student.post("/layouts", json=long_name).json()["id"]
    student.post("/jobs?wait=100", json={"layout": layout})
    tab = open_tab(own_lab, reduced_motion="reduce")
    tab.expected_statuses = {401}
    tab.visit("nowhere")
    tab.page.evaluate(AXE.read_text("utf-8"))
    check(tab, "join")
    tab.sign_in(token)
    for number, (view, last_drawn) in enumerate(views(own_lab.client(token)).items()):
        tab.visit(view)
        tab.sees(last_drawn)
        check(tab, f"{number:02}")
    tab.visit("library")
    tab.page.get_by_role("button", name="Rename").first.click()
    expect(tab.page.get_by_role("dialog")).to_be_visible()
    check(tab, "dialog")
