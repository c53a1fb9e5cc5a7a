"""The first screen, training and comparing."""

import json
import re

from playwright.sync_api import expect


def test_the_first_screen_plays_by_itself_and_stores_nothing(tab):
    tab.visit("")
    values = tab.page.locator(".hero .value")
    expect(values.filter(has_text="0.90").first).to_be_attached()  # 0.95², after three sweeps.
    tab.page.get_by_role("slider").press("End")
    tab.sees("Sweep 16 of 16")  # The farthest cell is 15 steps away, and one more sweep settles.
    expect(values).to_have_count(6 * 9 - 7 - 1)  # Without the walls and the goal.
    assert {method for method, _ in tab.requests} == {"GET"}


def test_a_run_is_replayed_with_its_q_values_and_mistakes(tab, api):
    tab.visit("train?layout=obstacles-5x5")
    tab.page.get_by_text("More settings").click()
    tab.type("seed", "0")
    tab.press("Train")
    tab.sees("Episode 500 of 500")
    expect(tab.statistic("Likeliest route to a goal")).to_have_text("8 steps")
    expect(tab.page.locator(".board .q")).to_have_count(4 * 21)
    expect(tab.page.locator(".plot .scatterlayer .trace")).to_have_count(1)
    expect(tab.page.locator(".modebar-btn")).to_have_count(0)

    tab.page.get_by_role("slider").fill("4")
    tab.sees("Episode 7 of 500")
    tab.reload(once_address_has="at=7")
    tab.sees("Episode 7 of 500")
    job = re.search(r"train/(\w+)", tab.page.url)[1]
    q = api.get(f"/jobs/{job}/q?at=7").json()["q"]
    graded = api.post("/layouts/obstacles-5x5/evaluate", json={"q": q}).json()
    wrong = [each for each in graded["mistakes"] if len(set(q[each["state"]])) > 1]
    assert wrong
    expect(tab.page.get_by_text(f"{len(wrong)} wrong", exact=True)).to_be_visible()

    first_row = tab.download("Q-table as csv").decode().splitlines()[1]
    assert [float(cell) for cell in first_row.split(",")] == [0, *q[0]]
    tab.press("Run it again")
    assert json.loads(tab.run_copied("curl"))["spec"] == api.get(f"/jobs/{job}").json()["spec"]
    assert "↑" in tab.run_copied("Python")

    tab.press("Play")
    tab.sees(re.compile(r"Episode \d{2,} of 500"))


def test_a_planner_is_replayed_sweep_by_sweep(tab):
    tab.visit("train?layout=slippery-5x5")
    tab.field("algorithm").locator("select").select_option("value_iteration")
    expect(tab.field("alpha")).to_have_count(0)
    tab.reload()
    tab.press("Train")
    tab.sees("Sweep 43 of 43")
    tab.page.get_by_role("slider").press("Home")
    tab.sees("Sweep 1 of 43")
    expect(tab.page.locator(".board .value").nth(3)).to_have_text("0.76")


def test_two_learners_are_compared(tab):
    tab.visit("")
    tab.page.get_by_role("button", name="Cliff walking").click()
    tab.sees(re.compile("sarsa is ahead", re.I))
    expect(tab.page.locator(".policies .board")).to_have_count(2)
    expect(tab.page.locator(".plot .js-fill")).to_have_count(2)
    tab.sees("optimum −13")

    first = tab.page.locator("tbody tr").first
    expect(first).to_contain_text(re.compile("q.learning", re.I))
    tab.press("Optimal")
    expect(first).to_contain_text("sarsa", ignore_case=True)
    tab.press("Steps")
    tab.reload(once_address_has="sort=optimal_share&column=lengths")
    expect(first).to_contain_text("sarsa", ignore_case=True)
    tab.sees("optimum 13")

    tab.press("Add a value of alpha")
    tab.page.keyboard.type("0.25")
    tab.type("runs", "2")
    tab.press("Compare")
    expect(tab.page.locator("tbody tr")).to_have_count(4)
    tab.sees(re.compile("sarsa, α 0.25", re.I))
    assert len(tab.run_copied("Python").splitlines()) == 1 + 4


def test_a_swept_world_is_judged_by_its_own_optimum(tab):
    tab.visit("")
    tab.page.get_by_role("button", name="Lesson 4").click()
    tab.page.locator(".policies").get_by_role("link", name="2.5").click()
    expect(tab.statistic("Expected return")).to_have_text("−8.5")  # Three steps, and the trap.
    expect(tab.page.get_by_text("0 wrong", exact=True)).to_be_visible()


def test_a_million_episodes_are_shown_without_fetching_them(tab, api):
    spec = {"layout": "trap-4x3", "episodes": 1_000_000}
    tab.page.evaluate("performance.clearResourceTimings()")
    tab.visit(f"train/{api.post('/jobs?wait=100', json=spec).json()['id']}")
    tab.sees("Episode 1,000,000 of 1,000,000")
    expect(tab.page.locator(".plot .scatterlayer .trace")).to_have_count(1)
    received = "performance.getEntriesByType('resource').map(e => [e.name, e.decodedBodySize])"
    assert 0 < sum(size for url, size in tab.page.evaluate(received) if "/v1/" in url) < 500_000


def test_the_form_offers_only_what_applies_and_a_run_can_go_by_steps(tab):
    tab.visit("train?layout=trap-4x3")
    expect(tab.field("temperature")).to_have_count(0)
    tab.field("exploration").locator("select").select_option("softmax")
    expect(tab.field("epsilon")).to_have_count(0)
    tab.type("temperature", "0.5")
    tab.choose("run length", "total_steps")
    expect(tab.field("episodes")).to_have_count(0)
    tab.type("total_steps", "1,000")
    tab.press("Train")
    tab.sees("Step 1,000 of 1,000")
    expect(tab.page.locator(".plot .xtitle")).to_contain_text("step")
    expect(tab.box("temperature")).to_have_value("0.5")
