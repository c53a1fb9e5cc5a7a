"""One state of a layout, a draft's view, and the panels of a picture."""

import pytest

from tests.app.calls import new_layout, ok, refused


def test_a_state_has_its_best_action_and_only_its_likeliest_outcomes(api):
    state = ok(api.get("/layouts/car-rental/states/420"))
    [best] = [each for each in state["actions"] if each["is_best"]]
    # In the book's figure 4.2, five cars are moved from a full site to an empty one.
    assert (state["name"], best["action"]) == ("20 and 0 cars", 10)
    assert best["value"] == pytest.approx(state["value"])
    chances = [each["probability"] for each in best["outcomes"]]
    assert (len(chances), best["other_outcomes"]) == (5, 441 - 5)
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) + best["other_probability"] == pytest.approx(1)


def test_equal_outcomes_are_merged_and_a_wall_has_no_actions(api):
    draft = {"grid": ["S#G"], "slip": 0.2, "gamma": 0.5, "step_reward": -1}
    start, wall = (ok(api.post(f"/layouts/preview/states/{s}", json=draft)) for s in (0, 1))
    stays = {"probability": pytest.approx(1), "next_state": 0, "reward": -1, "terminated": False}
    assert [each["outcomes"] for each in start["actions"]] == [[stays]] * 4
    assert start["value"] == pytest.approx(-2)
    assert (wall["actions"], wall["value"]) == ([], None)
    assert "0 to 2" in api.post("/layouts/preview/states/3", json=draft).json()["detail"]


def test_a_draft_is_shown_as_it_would_be_once_stored(api):
    draft = {"family": {"kind": "obstacles"}, "horizon": 9}
    previewed = ok(api.post("/layouts/preview/layout?world=4", json=draft))
    stored = ok(api.get(f"/layouts/{new_layout(api, **draft)}?world=4"))
    assert previewed | {name: stored[name] for name in ("id", "created_at")} == stored


def test_a_picture_has_the_panels_that_are_asked_for(api):
    path = f"/layouts/{new_layout(api, grid=['KSDG'], horizon=9)}/solution"
    usual, chosen = (api.get(f"{path}.svg{query}").text for query in ("", "?panel=1,2&panel=0,8"))
    headings = [">key not taken, t 0<", ">key taken, t 2<", ">key not taken, t 8<"]
    assert [heading in usual for heading in headings] == [True, False, False]
    assert [heading in chosen for heading in headings] == [False, True, True]
    for wrong in ("1", "2,0", "0,9", "-1,0", "key,t", ""):
        response = api.get(f"{path}.svg", params={"panel": wrong})
        assert "key (0 to 1), t (0 to 8)" in response.json()["detail"]
    refused(api.get(f"{path}.csv?panel=0,0"), 422, "invalid_field")
    refused(api.get("/layouts/trap-4x3/solution.svg?panel=0"), 422, "invalid_field")
