"""Worlds with items, horizons and families: what is on screen, and what is downloaded."""

import re

from playwright.sync_api import expect


def test_a_key_and_a_door_are_painted_and_play_shows_what_is_held(tab, api):
    tab.expected_statuses = {422}
    tab.visit(f"worlds/{api.post('/layouts', json={'grid': ['.S.G']}).json()['id']}")
    tab.paint("door", (0, 2))
    tab.sees("needs the key")
    tab.paint("key", (0, 0))
    tab.sees("The best route takes 4 steps.")
    tab.press("look")
    expect(tab.page.locator(".panel > b")).to_have_text(["key not taken", "key taken"])
    tab.type("horizon", "6")
    tab.type("reward_noise", "0.5")
    expect(tab.page.get_by_role("slider", name="t", exact=True)).to_be_visible()
    tab.press("Play it")
    name, best = tab.page.locator(".state-name"), tab.page.locator(".best")
    expect(name).to_have_text("row 0, column 1, key not taken, t 0")
    tab.page.get_by_role("checkbox", name="Optimal policy").check()
    expect(best).to_have_text("Best here: left")
    tab.press("left")
    tab.press("right")
    expect(name).to_have_text("row 0, column 1, key taken, t 2")
    expect(best).to_have_text("Best here: right")
    assert b">key taken, t 2<" in tab.download("Optimal policy as svg")


def test_a_replays_picture_has_the_chosen_panel_also_after_a_reload(tab, api):
    layout = api.post("/layouts", json={"grid": ["KSDG"], "horizon": 5}).json()["id"]
    job = api.post("/jobs?wait=100", json={"layout": layout, "algorithm": "value_iteration"})
    tab.visit(f"train/{job.json()['id']}?cells=values")
    tab.page.get_by_role("combobox", name="key").select_option("taken")
    tab.page.get_by_role("slider", name="t", exact=True).fill("4")
    tab.reload(once_address_has="panel=1%2C4")
    expect(tab.page.locator(".board .value")).to_have_text(["−0.04", "−0.04", "1.00"])
    assert b">key taken, t 4<" in tab.download(re.compile("^Policy and .* as svg"))
    assert tab.download(re.compile("^Policy and .* as csv")).count(b"\n") == 41


def test_a_family_is_made_leafed_through_and_played(tab, api):
    tab.visit("worlds/new-family")
    tab.type("family.size", "5")
    expect(tab.page.get_by_role("img", name="A grid of 5 × 5 cells")).to_be_visible()
    tab.choose("family.kind", "bandit")
    tab.type("family.arms", "3")
    tab.type("reward_noise", "0")
    tab.press("Next ›")
    tab.press("Save as new")
    expect(tab.page).to_have_url(re.compile(r"layout_\w+\?world=1"))
    path = f"/layouts/{tab.record('worlds')}"
    means = api.get(f"{path}/mdp?world=1").json()["transitions"]["reward"]
    expect(tab.page.locator(".arms text.taken")).to_have_text(f"{max(means):.2f}".replace("-", "−"))
    assert tab.download("Optimal policy as svg") == api.get(f"{path}/solution.svg?world=1").content
    tab.press("Play it")
    for arm in (2, 0):
        tab.press(str(arm))
        tab.sees(f"Arm {arm} paid {means[arm]:.4g}".replace("-", "−"))
