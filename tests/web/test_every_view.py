"""What holds for every view. A new view needs only a line in `views` or `assignment_views`.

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
    api.post(f"/sessions/{session}/snapshots", json={"q": [[0.4, 0.1, 0.2, 0.3]] * 12})
    spec = {"layout": "random-walk-19", "algorithm": "td_0", "episodes": 30}
    prediction = api.post("/jobs?wait=100", json=spec).json()["id"]
    spec = {"layout": "corners-4x4", "algorithm": "semi_gradient_td", "episodes": 5}
    spec["features"] = {"kind": "tiles", "tilings": 2, "bins": 2}
    linear = api.post("/jobs?wait=100", json=spec).json()["id"]
    return {
        "": "Sweep",
        "worlds": "Built in",
        "worlds/trap-4x3?brush=G": "best route",
        "worlds/river-swim": "are worth",
        "worlds/blackjack": "are worth",
        "worlds/ten-armed-testbed": "best arm",
        "worlds/key-and-door?brush=K": "best route",
        "worlds/gambler": "stake 6",
        "grade?layout=trap-4x3": "Choose a file",
        "play": "A new episode.",
        f"sessions/{session}": "This snapshot, graded",
        "train": "by α",
        f"train/{job}": "optimum −13",
        f"train/{prediction}": "Learning curve",
        f"train/{linear}": "that move most",
        "compare": "by α",
        f"compare/{job}": "On the same seeds",
        "library": "by α",
        "class": "optimal",
        "nowhere": "no view at this address",
    }


def assignment_views(teacher, student):
    """The views of the teacher, and those of a student."""
    spec = {"name": "Homework 1", "layout": "trap-4x3", "due": "2099-01-01T12:00Z"}
    spec["description"] = "Learn the world with Q-learning, and hand in your Q-table."
    id = teacher.post("/assignments", json=spec).json()["id"]
    first = student.post(f"/assignments/{id}/submissions", json={"actions": 0}).json()["id"]
    both = {"assignments": "Homework 1", f"assignments/{id}": "Homework 1"}
    teachers = {
        "assignments/new?layout=trap-4x3": "Median",
        f"submissions/{id}?submission={first}": "Attempt 1",
    }
    return both | teachers, both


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


def check_all(tab, addresses, person):
    for number, (view, last_drawn) in enumerate(addresses.items()):
        tab.visit(view)
        tab.sees(last_drawn)
        check(tab, f"{person}-{number:02}")


def test_every_view_is_accessible_and_fits_a_phone(open_tab, lab):
    if not AXE.exists():
        pytest.skip("axe-core is missing: run `npm ci`")
    token = lab.settings["teacher_token"]
    student_token = lab.join("A student")
    student = lab.client(student_token)
    long_name = {"name": "A world with a long name " * 4, "grid": ["SG"]}
    layout = student.post("/layouts", json=long_name).json()["id"]
    student.post("/jobs?wait=100", json={"layout": layout})
    tab = open_tab(lab, reduced_motion="reduce")
    tab.expected_statuses = {401}
    tab.visit("nowhere")
    tab.page.evaluate(AXE.read_text("utf-8"))
    check(tab, "join")
    tab.sign_in(token)
    teacher = lab.client(token)
    teachers, students = assignment_views(teacher, student)
    check_all(tab, views(teacher) | teachers, "teacher")
    tab.visit("library")
    tab.page.get_by_role("button", name="Rename").first.click()
    expect(tab.page.get_by_role("dialog")).to_be_visible()
    check(tab, "dialog")
    tab.press("Close")
    tab.press("Sign out")
    tab.sees("Join the lab")
    tab.page.evaluate(AXE.read_text("utf-8"))
    tab.sign_in(student_token)
    check_all(tab, students, "student")
