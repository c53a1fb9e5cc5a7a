"""The page's sentences, counts and arrows are true."""

import re

from playwright.sync_api import expect

from tests.app.calls import ENDLESS
from tests.server import eventually


def open_job(tab, api, view, **spec):
    job = api.post("/jobs?wait=100", json=spec).raise_for_status().json()
    tab.visit(f"{view}/{job['id']}")
    return job


def test_a_world_is_valued_over_all_its_starts_and_its_route_may_be_only_likely(tab):
    tab.visit("worlds/corners-4x4")
    tab.sees("On average, the 14 starts are worth −2.")  # Sutton and Barto, figure 4.1.
    tab.visit("worlds/frozen-lake")
    tab.sees("The likeliest route to a goal takes 6 steps, and its probability is")


def test_a_cancelled_sweep_counts_the_runs_that_finished(tab, api):
    spec = ENDLESS | {"runs": 50_000, "sweep": {"episodes": [200, 201]}}
    del spec["episodes"]
    path = f"/jobs/{api.post('/jobs', json=spec).json()['id']}"
    eventually(lambda: api.get(path).json()["variants"][0]["summary"])
    job = api.post(f"{path}/cancel").json()
    tab.visit(f"compare/{job['id']}")
    runs = tab.page.locator("tbody td:nth-child(2)")
    expect(runs).to_have_text([f"{job['variants'][0]['summary']['runs']:,}of 50,000", "0of 50,000"])

    tab.visit(f"train/{job['id']}?variant=1")
    tab.sees("the job ended before it had one")
    expect(tab.page.locator(".downloads button")).to_have_count(0)


def test_a_mean_that_leaves_out_runs_shows_its_own_count(tab, api):
    sweep = {"gamma": [0.9, 0.99999]}
    job = open_job(
        tab, api, "compare", layout="slippery-5x5", episodes=300, runs=40, seed=0, sweep=sweep
    )
    converged = job["variants"][0]["summary"]["converged_runs"]
    assert 1 < converged < 40
    tab.sees("γ 0.99999 (40 runs)")
    tab.sees("stayed the same, or stayed optimal")
    expect(tab.page.locator("tbody tr").first.locator("td").last).to_contain_text(
        f"of {converged} runs"
    )
    tab.page.locator("tbody a").first.click()
    tab.sees("The first of 40 runs, graded exactly")


def test_a_world_without_goals_has_no_success_rate(tab, api):
    id = api.post("/layouts", json={"grid": ["S.X"]}).json()["id"]
    open_job(tab, api, "compare", layout=id, episodes=5, sweep={"alpha": [0.1, 0.2]})
    tab.sees("Learning curve")
    expect(tab.page.locator("main")).not_to_contain_text("Success")
    tab.visit(f"play?layout={id}")
    tab.sees("Mean return")
    expect(tab.page.locator("main")).not_to_contain_text("Reached a goal")


def arrow_counts(tab):
    """For each cell that has arrows, how many. An arrow is three lines."""
    arrows = tab.page.locator(".workspace .arrows").first
    expect(arrows).to_have_attribute("d", re.compile("M"))
    outline = arrows.get_attribute("d")
    return [len(re.findall("l", cell)) // 3 for cell in outline.split("M")[1:]]


def test_tied_actions_and_a_random_policy_show_all_their_arrows(tab, api):
    id = api.post("/layouts", json={"grid": ["S.", ".G"]}).json()["id"]
    tab.visit(f"worlds/{id}")
    assert arrow_counts(tab) == [2, 1, 1]
    open_job(tab, api, "train", layout=id, algorithm="random", episodes=5)
    tab.sees("graded exactly")
    assert arrow_counts(tab) == [4, 4, 4]


def test_diagonal_moves_have_arrows_and_an_exit_has_none(tab, api):
    moves = ["down", "right", "down_right"]
    layout = {"grid": ["S.", ".G"], "action_names": moves, "tile_reward": "exit"}
    tab.visit(f"worlds/{api.post('/layouts', json=layout).json()['id']}")
    assert arrow_counts(tab) == [1, 1, 1]
