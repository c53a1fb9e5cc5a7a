"""Watching a program's session, and grading its files."""

import json

import pytest
from playwright.sync_api import expect

from tests.app.calls import new_layout
from tests.server import ROOT

ROUTE = ["up", "up", "right", "right", "right"]  # The best route through trap-4x3.
# A Q-table for the corridor S.G that goes right in state 0, and left in state 1.
BACK_AND_FORTH = "0,0,0,0.5\n0,0,0.25,0\n0,0,0,0\n"


def play(api, session, actions):
    api.post(f"/sessions/{session}/reset")
    for action in actions:
        api.post(f"/sessions/{session}/step", json={"action": action}).raise_for_status()


@pytest.fixture
def corridor(api):
    return api.post("/layouts", json={"grid": ["S.G"], "max_steps": 1000}).json()["id"]


def test_snapshots_are_replayed_as_they_come(tab, api, corridor):
    session = api.post("/sessions", json={"layout": corridor, "name": "Mine"}).json()["id"]
    tab.visit(f"sessions/{session}")
    tab.sees("session.snapshot(q)")
    play(api, session, ["right", "right"])
    api.post(f"/sessions/{session}/snapshots", content=BACK_AND_FORTH).raise_for_status()
    tab.comes_back()
    expect(tab.statistic("Likeliest route")).to_have_text("never ends")
    expect(tab.page.locator(".q.best")).to_have_text(["0.50", "0.25"])
    doubled = api.get(f"/sessions/{session}/q").json()["q"]
    doubled = {"q": [[2 * value for value in row] for row in doubled]}
    for replacement, best in [({"json": doubled}, "1.00"), ({"content": BACK_AND_FORTH}, "0.50")]:
        api.post(f"/sessions/{session}/snapshots", **replacement).raise_for_status()
        tab.comes_back()
        expect(tab.page.locator(".q.best").first).to_have_text(best)

    play(api, session, ["right", "right"])
    api.post(f"/sessions/{session}/snapshots", json={"actions": "right"})
    tab.comes_back()
    expect(tab.statistic("From the start")).to_have_text("optimal")
    expect(tab.page.get_by_label("Q-table as csv")).to_have_count(0)
    tab.page.get_by_role("slider").press("Home")
    tab.reload(once_address_has="at=1")
    tab.sees("Episode 1 of 2")
    tab.sees("2 wrong")  # Both cells lie in the loop.
    assert tab.download("Q-table as csv").decode().splitlines()[1] == "0,0,0,0,0.5"
    tab.press("This snapshot")
    assert "←" in tab.run_copied("Python")


def test_the_page_says_why_there_is_no_regret_and_no_optimum(tab, api):
    endless = {"grid": ["S.G"], "step_reward": 1, "gamma": 1}
    layout = api.post("/layouts", json=endless).json()["id"]
    session = api.post("/sessions", json={"layout": layout}).json()["id"]
    play(api, session, ["right", "right"])
    api.post(f"/sessions/{session}/snapshots", json={"actions": "right"}).raise_for_status()
    tab.visit(f"sessions/{session}")
    expect(tab.statistic("From the start")).to_have_text("no optimum")
    expect(tab.page.locator(".card", has_text="Learning curve")).to_contain_text("Regret is null")
    tab.visit(f"worlds/{layout}")
    tab.sees("There is no optimal policy")
    expect(tab.page.locator(".verdict")).not_to_contain_text("The optimal policy")


def test_a_stuck_agent_gets_its_finding_and_its_visits(tab, api, corridor):
    session = api.post("/sessions", json={"layout": corridor}).json()["id"]
    play(api, session, ["right"] + ["up"] * 450)
    [first, *_] = api.get(f"/sessions/{session}/diagnosis").json()["findings"]
    tab.visit(f"sessions/{session}")
    tab.sees(first["message"].replace("`", ""))
    expect(tab.statistic("Actions tried")).to_have_text("25%")  # Two of the eight pairs.
    expect(tab.page.locator(".card:has(.ramp) .value")).to_have_text(["1", "450"])


def test_a_sessions_regret_is_laid_over_a_built_in_learners(tab, api):
    session = api.post("/sessions", json={"layout": "trap-4x3"}).json()["id"]
    for detour in (["left"], [], []):
        play(api, session, detour + ROUTE)
    tab.visit(f"sessions/{session}")
    tab.press("Regret")
    tab.choose("algorithm", "sarsa")
    with tab.page.expect_request("**/v1/jobs?*reference=true"):  # The class view leaves it out.
        tab.press("Add it to the chart")
    tab.sees("SARSA: succeeded")
    tab.reload(once_address_has="beside=")
    tab.sees("SARSA (20 runs)")
    job = tab.page.url.split("beside=")[1]
    low, high, mean, own = tab.plotted()
    band = api.get(f"/jobs/{job}/curve?window=1").json()["regrets"]
    assert [low["y"], high["y"], mean["y"]] == [band["low"], band["high"], band["mean"]]
    assert own["y"][0] > 0
    assert own["y"][1:] == [0, 0]
    tab.press("Remove")
    expect(tab.page.locator(".plot .trace")).to_have_count(1)


def test_an_uploaded_file_is_graded(tab, corridor):
    tab.expected_statuses = {422}
    tab.visit(f"worlds/{corridor}")
    tab.press("Grade a policy")
    tab.press("Grade")
    expect(tab.error("file")).to_have_text("Choose a file.")
    tab.upload("short.csv", "0,0,0,0.5\n")
    tab.press("Grade")
    expect(tab.error("file")).to_contain_text("3")
    content = "0,0,0.25,0.75\n0,0,0.75,0.25\n0,0,0.5,0.5\n"
    tab.upload("it's mine.csv", content)
    tab.press("Grade")
    expect(tab.error("as")).to_contain_text("Choose what the file holds.")
    tab.choose("as", "q")
    tab.press("Grade")
    tab.sees("The grade of it's mine.csv")
    tab.reload()
    expect(tab.page.locator("tbody tr").filter(has_text="(0, 1)")).to_contain_text("left")
    assert tab.download("Graded policy as png").startswith(b"\x89PNG")
    (tab.server.folder / "it's mine.csv").write_text(content)
    assert json.loads(tab.run_copied("curl"))["actions"] == [3, 2, -1]
    assert "←" in tab.run_copied("Python")


def test_a_session_and_its_snapshots_follow_a_changing_world(tab, api, corridor):
    blocked = api.post("/layouts", json={"grid": ["SG#"]}).json()["id"]
    spec = {"layout": corridor, "changes": [{"after_steps": 3, "layout": blocked}]}
    session = api.post("/sessions", json=spec).json()["id"]
    for actions in (["right", "right"], ["left", "right"]):
        play(api, session, actions)
        api.post(f"/sessions/{session}/snapshots", json={"actions": "right"})
    tab.visit(f"sessions/{session}")
    tab.sees("Episode 2 of 2")
    expect(tab.page.locator(".walls")).to_have_count(3)  # The episode, the visits and the snapshot.
    tab.page.get_by_role("slider").press("Home")
    expect(tab.page.locator(".walls")).to_have_count(2)


def test_a_file_with_its_own_names_for_actions_is_graded_once_the_form_says_how(tab, api):
    files = ROOT / "tests" / "app" / "layouts" / "policy_files"
    tab.visit(f"grade?layout={new_layout(api, grid=['S.G'])}")
    tab.expected_statuses = {422}
    tab.page.locator("[type=file]").set_input_files(files / "q-own-action-names.csv")
    tab.press("Grade")
    expect(tab.error("as")).to_contain_text("choose here to read them by position")
    tab.choose("as", "q_by_position")
    tab.press("Grade")
    expect(tab.statistic("From the start")).to_have_text("optimal")
