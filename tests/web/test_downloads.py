"""Downloads and copied calls give what is on screen."""

import json
import re

from playwright.sync_api import expect


def test_the_files_and_calls_are_of_the_variant_snapshot_and_column_on_screen(tab, api):
    spec = {"layout": "trap-4x3", "seed": 0, "episodes": 40, "snapshot_every": 20}
    job = api.post("/jobs?wait=100", json=spec | {"sweep": {"alpha": [0.1, 0.9]}}).json()["id"]
    tab.visit(f"train/{job}?variant=1&at=20&cells=values")
    tab.sees("Episode 20 of 40")
    policy = api.get(f"/jobs/{job}/policy?variant=1&at=20").json()
    value = f"{policy['estimates'][2]:.2f}"  # Beside the goal.
    expect(tab.page.locator(".board .value").nth(2)).to_have_text(value)
    estimates = api.get(f"/jobs/{job}/policy.png?variant=1&at=20&heat=estimates").content
    assert tab.download("Policy and max Q as png") == estimates
    assert json.loads(tab.run_copied("curl")) == policy
    assert tab.run_copied("Python").splitlines()[:3] == policy["arrows"]

    tab.press("Steps")
    expect(tab.page.locator(".plot .ytitle")).to_contain_text("steps")
    lengths = api.get(f"/jobs/{job}/curve.png?variant=1&column=lengths").content
    assert tab.download("Curve as png") == lengths


def test_the_figure_of_a_large_sweep_has_the_curves_that_are_drawn(tab, api):
    sweep = {"alpha": [(n + 1) / 100 for n in range(60)]}
    job = api.post("/jobs?wait=100", json={"layout": "trap-4x3", "episodes": 3, "sweep": sweep})
    tab.visit(f"compare/{job.json()['id']}?sort=-variant")
    rows = tab.download("Curve as csv").decode().splitlines()[1:]
    assert {int(row.split(",")[0]) for row in rows} == set(range(52, 60))
    assert tab.download("Curve as png").startswith(b"\x89PNG")


def test_a_download_that_fails_says_why(tab, api):
    id = api.post("/layouts", json={"grid": ["S.G"]}).json()["id"]
    tab.expected_statuses = {404}
    tab.page.route("**/v1/layouts?limit=*", lambda _: None)  # The list would show the deletion.
    tab.visit(f"worlds/{id}")
    tab.sees("The best route")
    api.delete(f"/layouts/{id}")
    tab.press("Transitions as csv")
    error = tab.page.locator(".downloads .error")
    expect(error).to_contain_text("There is no layout")
    expect(error).not_to_contain_text("/v1")


def test_a_saved_world_is_downloaded_with_its_rules(tab, api):
    given = {"name": "Icy", "grid": ["S.G"], "slip": 0.25, "step_reward": -2}
    tab.visit(f"worlds/{api.post('/layouts', json=given).json()['id']}")
    imported = api.post("/layouts/import", content=tab.download("World with its rules as json"))
    assert {name: imported.json()[name] for name in given} == given


def test_the_chosen_call_stays_when_the_curve_arrives(tab, api):
    job = api.post("/jobs?wait=60", json={"layout": "trap-4x3", "seed": 0}).json()
    held = []
    tab.page.route(re.compile(r"/curve(\?|$)"), lambda route: held.append(route))
    tab.visit(f"train/{job['id']}")
    tab.sees("This policy")
    tab.press("Run it again")
    tab.eventually(lambda: held)
    files = tab.page.locator(".downloads li")
    before = files.count()
    for route in held:
        route.continue_()
    expect(files).not_to_have_count(before)
    assert json.loads(tab.run_copied("curl"))["spec"] == job["spec"]
