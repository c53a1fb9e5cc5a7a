"""Prediction, stochastic policies, exact curves, changing worlds, and a user's own learner."""

import re

import pytest
from playwright.sync_api import expect

from tests.server import Server

OWN_LEARNER = '''
from rlcore.algorithms import Learner


class Stubborn(Learner):
    """It gives every action that it tries the same value."""

    belief: float = 0.5

    def update(self, s, a, r, s2, terminal):
        self.q[s, a] = self.belief
'''


def test_a_servers_own_learner_is_offered_with_its_parameters(open_tab, tmp_path):
    (tmp_path / "own.py").write_text(OWN_LEARNER)
    with Server(tmp_path, processes=1, learners=tmp_path / "own.py") as server:
        tab = open_tab(server)
        tab.visit("train?layout=trap-4x3")
        groups = tab.field("algorithm").locator("optgroup")
        sizes = groups.evaluate_all(
            "groups => groups.map(each => [each.label, each.children.length])"
        )
        assert dict(sizes) == {
            "This server's own learners": 1,
            "Control": 17,
            "Control with features": 5,
            "Prediction with features": 4,
            "Prediction": 4,
            "Planning": 2,
            "Baseline": 1,
        }
        tab.choose("algorithm", "reinforce")
        expect(tab.field("critic_alpha")).to_have_count(0)
        tab.choose("baseline", "true")
        expect(tab.field("critic_alpha")).to_be_visible()
        tab.choose("algorithm", "stubborn")
        tab.type("belief", "0.25")
        tab.press("Train")
        expect(tab.page.locator(".board .q").filter(has_text="0.25").first).to_be_attached()
        tab.page.close()


def test_a_prediction_is_drawn_beside_the_exact_values(tab, api):
    tab.visit("train?layout=random-walk-5")
    tab.choose("algorithm", "td_0")
    tab.page.get_by_label("How alpha changes").select_option("visits")
    tab.choose("policy", "own")
    tab.page.get_by_label("policy as JSON").fill('{"actions": "walk"}')
    tab.type("episodes", "20")
    tab.press("Train")
    tab.sees("Episode 20 of 20")
    job = tab.record("train")
    spec = api.get(f"/jobs/{job}").json()["spec"]
    assert (spec["alpha"]["kind"], spec["policy"]["actions"]) == ("visits", ["walk"])
    estimates, exact = tab.plotted()
    assert exact["y"][1:6] == pytest.approx([1 / 6, 2 / 6, 3 / 6, 4 / 6, 5 / 6])
    assert estimates["y"][1:6] == api.get(f"/jobs/{job}/policy").json()["estimates"][1:6]
    error = api.get(f"/jobs/{job}/curve").json()["errors"]["mean"][-1]
    expect(tab.statistic("RMS error")).to_have_text(f"{error:.3g}")
    expect(tab.page.locator("main")).not_to_contain_text("Q-table")


def test_a_parameter_study_draws_a_statistic_against_a_parameter(tab, api):
    sweep = {"alpha": [0.05, 0.1, 0.2], "initial_v": [0, 0.5]}
    spec = {"layout": "random-walk-5", "algorithm": "td_0", "episodes": 9, "sweep": sweep}
    job = api.post("/jobs?wait=100", json=spec).json()
    errors = [each["summary"]["mean_error"]["mean"] for each in job["variants"]]
    tab.visit(f"compare/{job['id']}")
    assert [line["y"] for line in tab.plotted(1)] == [errors[0::2], errors[1::2]]
    expect(tab.page.locator("thead").first).not_to_contain_text("Gap")
    tab.choose("x", "initial_v")
    expect(tab.page.locator(".plot").nth(1).locator(".trace")).to_have_count(3)
    assert b">initial_v<" in tab.download("Parameter study as svg")


def test_a_replay_follows_a_changing_world(tab, api):
    walls = tab.page.locator(".board .walls")
    tab.visit("train?layout=blocking-maze")
    tab.choose("run length", "total_steps")
    tab.type("total_steps", "3000")
    tab.page.get_by_label("Regret", exact=True).check()
    tab.page.get_by_text("More settings").click()
    tab.press("Change the world during the run")
    tab.press("Train")
    expect(tab.error("changes.0.after_steps")).to_have_text("This needs a number.")
    tab.type("changes.0.after_steps", "1,000")
    tab.reload()
    tab.press("Train")
    tab.sees("Step 3,000 of 3,000")
    spec = api.get(f"/jobs/{tab.record('train')}").json()["spec"]
    assert spec["changes"] == [{"after_steps": 1000, "layout": "blocking-maze-after"}]
    expect(walls).to_have_attribute("d", "M1 3h8v1h-8z")
    tab.page.get_by_role("slider").press("Home")
    expect(walls).to_have_attribute("d", "M0 3h8v1h-8z")
    tab.press("Regret")
    expect(tab.page.locator(".ytitle")).to_contain_text("regret")
    expect(tab.box("changes.0.after_steps")).to_have_value("1000")


def test_a_stochastic_policy_shows_its_probabilities(tab, api):
    spec = {"layout": "trap-4x3", "algorithm": "reinforce", "episodes": 5, "seed": 0}
    job = api.post("/jobs?wait=100", json=spec).json()["id"]
    chance = api.get(f"/jobs/{job}/policy").json()["probabilities"][8][0]
    tab.visit(f"train/{job}")
    tab.sees("Episode 5 of 5")
    tab.point_at(2, 0)
    tab.sees(f"π(up) {chance:.3g}")
    assert tab.download("Policy and exact value as png").startswith(b"\x89PNG")


def test_each_size_of_a_family_is_drawn_on_its_own_world(tab, api):
    tab.visit("compare?layout=random-maze")
    tab.page.get_by_label("SARSA", exact=True).uncheck()
    for name, text in {"episodes": "5", "runs": "2", "size": "5", "world": "7"}.items():
        tab.type(name, text)
    tab.press("Add a value of size")
    tab.page.keyboard.type("11")
    tab.page.get_by_label("Optimal actions").check()
    tab.press("Compare")
    expect(tab.page.locator(".policies .board")).to_have_count(2)
    for size in (5, 11):
        expect(tab.page.get_by_role("img", name=f"A grid of {size} × {size} cells")).to_be_visible()
    tab.press("Optimal actions")
    expect(tab.page.locator(".comparison")).to_contain_text("optimal actions")

    job = tab.record("compare")
    tab.visit(f"train/{job}?variant=1")
    tab.sees("graded exactly on world 7")
    walls = "".join(api.get(f"/jobs/{job}/layout?variant=1").json()["grid"]).count("#")
    outline = tab.page.locator(".board .walls").get_attribute("d")
    assert sum(map(int, re.findall(r"h(\d+)v1", outline))) == walls


def test_each_sweep_of_a_list_has_its_own_settings_and_a_table_is_kept(tab, api):
    tab.visit("compare?layout=deep-sea")
    tab.page.get_by_label("SARSA", exact=True).uncheck()
    for name, text in {"episodes": "4", "runs": "2", "size": "3"}.items():
        tab.type(name, text)
    tab.press("Add a sweep with other settings")
    second = tab.field("1.algorithm")
    second.locator("summary").click()
    second.locator("[value=q_learning]").uncheck()
    second.locator("[value=ucbvi]").check()
    tab.type("1.bonus_scale", "0.5")
    tab.page.get_by_text("More settings").click()
    tab.field("keep").locator("[value=q]").check()
    tab.press("Compare")
    expect(tab.page.locator("tbody .variant")).to_have_count(2)
    job = api.get(f"/jobs/{tab.record('compare')}").json()
    assert [each["algorithm"] for each in job["spec"]["sweep"]] == [["q_learning"], ["ucbvi"]]
    assert (job["spec"]["alpha"], job["spec"]["bonus_scale"]) == (0.5, 0.5)
    tab.sees("At episode 4, the return")
    tab.press("Run it again")
    assert "ucbvi" in tab.run_copied("Python")

    tab.page.locator("tbody .variant").last.click()
    tab.sees("Episode 4 of 4")
    tab.visit(f"train/{job['id']}")
    assert tab.download("Table q as npy") == api.get(f"/jobs/{job['id']}/tables/q.npy").content
