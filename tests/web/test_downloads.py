"""Downloads and copied calls give what is on screen."""

import json
import re

import pytest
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


@pytest.mark.parametrize("algorithm", ["q_learning", "reinforce", "value_iteration"])
def test_a_grids_picture_has_the_marks_and_the_route_on_screen(tab, api, algorithm):
    spec = {"layout": "obstacles-5x5", "algorithm": algorithm, "snapshot_every": 1, "seed": 0}
    spec |= {} if algorithm == "value_iteration" else {"episodes": 60}
    job = api.post("/jobs?wait=100", json=spec).json()["id"]
    last = api.get(f"/jobs/{job}/snapshots").json()["episodes"][-1]
    legend = tab.page.locator(".panels + .legend")

    def picture():
        return tab.download(re.compile("^Policy and .* as svg")).decode()

    for at in (last, 1):
        tab.visit(f"train/{job}?at={at}&cells=values")
        tab.sees(f" {at} of ")
        shown, drawn = legend.inner_text(), picture()
        marked = re.search(r"mistake \((\d+)\)", drawn)
        assert f"{marked[1] if marked else 0} wrong" in shown
        assert ("likeliest route" in drawn) == ("likeliest route" in shown)
    tab.page.get_by_label("Mistakes").uncheck()
    assert "mistake" not in picture()


def test_undecided_cells_have_no_mistakes_and_a_prediction_has_its_exact_values(tab, api):
    job = api.post("/jobs?wait=100", json={"layout": "obstacles-5x5", "episodes": 1, "seed": 0})
    path = f"/jobs/{job.json()['id']}"
    policy, q = api.get(f"{path}/policy").json(), api.get(f"{path}/q").json()["q"]
    decided = [state for state in policy["wrong_states"] if len(set(q[state])) > 1]
    assert policy["drawing"]["marked_states"] == decided != policy["wrong_states"]

    spec = {"layout": "random-walk-5", "algorithm": "td_0", "episodes": 5}
    tab.visit(f"train/{api.post('/jobs?wait=100', json=spec).json()['id']}")
    tab.sees("Exact value")
    assert b">exact value<" in tab.download("Policy and estimated value as svg")


def test_the_figure_of_a_large_sweep_has_the_curves_that_are_drawn(tab, api):
    sweep = {"alpha": [(n + 1) / 100 for n in range(60)]}
    job = api.post("/jobs?wait=100", json={"layout": "trap-4x3", "episodes": 3, "sweep": sweep})
    tab.visit(f"compare/{job.json()['id']}?lines=59-3")
    rows = tab.download("Curve as csv").decode().splitlines()[1:]
    assert {int(row.split(",")[0]) for row in rows} == {3, 59}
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
