"""Items, horizons, noise and families, through the routes of layouts and sessions."""

import numpy as np
import pytest

from tests.app.calls import new_layout, new_session, ok, play, refused

RIVER = {"base": "river-swim", "horizon": 20, "gamma": 1}


def grade(api, id, policy, **query):
    return ok(api.post(f"/layouts/{id}/evaluate", json=policy, params=query))["evaluation"]


def imported(api, text, **query):
    return api.post("/layouts/import", content=text, params=query)


@pytest.mark.parametrize(
    ("fields", "states", "value", "steps"),
    [
        ({"base": "key-and-door"}, 70, 0.124016, 14),
        ({"grid": ["$.S..G"]}, 12, 1.036165, 7),
        ({"grid": ["$...........S..G"]}, 32, 0.8245, 3),
        (RIVER, 120, 6511.4966, 20),
        ({"base": "deep-sea"}, 100, 0.99, 10),
    ],
)
def test_the_optimum_has_its_known_value(api, fields, states, value, steps):
    layout = ok(api.post("/layouts", json=fields))
    best = grade(api, layout["id"], {"policy": "optimal"})
    assert layout["n_states"] == states
    assert (best["value"], best["expected_length"]) == pytest.approx((value, steps), rel=1e-5)


def test_with_a_horizon_swimming_right_to_the_end_is_a_mistake(api):
    id = new_layout(api, **RIVER)
    assert grade(api, id, {"actions": "right"})["value"] == pytest.approx(6509.3684)
    assert grade(api, id, {"policy": "random"})["value"] == pytest.approx(65.4905)
    coordinates = ok(api.get(f"/layouts/{id}/coordinates"))["coordinates"]
    assert coordinates["t"] == np.arange(20).repeat(6).tolist()
    for route in ("/sessions", "/jobs"):
        short = api.post(route, json={"layout": id, "max_steps": 19})
        assert "less than the horizon of 20" in refused(short, 422)


def test_a_session_takes_the_key_and_goes_through_the_door(api):
    session = new_session(api, "key-and-door")
    steps = play(api, session, *["down"] * 4, "up", "up", *["right"] * 6, "down", "down")
    assert [step["observation"] for step in steps[2:5]] == [21, 35 + 28, 35 + 21]
    assert (steps[-1]["observation"], steps[-1]["terminated"]) == (69, True)
    coordinates = ok(api.get("/layouts/key-and-door/coordinates"))["coordinates"]
    assert {name: values[63] for name, values in coordinates.items()} == {
        "row": 4,
        "column": 0,
        "key": 1,
    }


def test_every_route_of_a_family_answers_for_the_world_that_is_named(api):
    same = new_layout(api, **ok(api.get("/layouts/random-maze/spec?world=7")))
    assert (
        ok(api.get("/layouts/random-maze?world=7"))["grid"]
        == ok(api.get(f"/layouts/{same}"))["grid"]
    )
    for route in ("solution", "solution/q", "solution.txt", "mdp", "mdp/dense", "render.txt"):
        of_family = api.get(f"/layouts/random-maze/{route}?world=7").raise_for_status().text
        assert of_family == api.get(f"/layouts/{same}/{route}").text
        assert of_family != api.get(f"/layouts/random-maze/{route}").text
    random = {"policy": "random"}
    assert grade(api, "random-maze", random, world=7) == grade(api, same, random)
    actions = [1, 3, 3, 1] * 8
    walks = [new_session(api, "random-maze", world=7), new_session(api, same)]
    assert play(api, walks[0], *actions) == play(api, walks[1], *actions)
    assert "not a family" in refused(api.get(f"/layouts/{same}/solution?world=7"), 422)


def test_sessions_add_noise_to_the_means_that_the_table_holds(api):
    [means] = ok(api.get("/layouts/ten-armed-testbed/solution/q?world=3"))["q"]
    many = new_session(api, "ten-armed-testbed", world=3, num_envs=4000)
    ok(api.post(f"{many}/reset", json={"seed": 5}))
    rewards = ok(api.post(f"{many}/step", json={"actions": [2] * 4000}))["rewards"]
    assert (np.mean(rewards), np.std(rewards)) == pytest.approx((means[2], 1), abs=0.05)
    [pull] = play(api, new_session(api, "ten-armed-testbed", world=3), 2, seed=6)
    assert (pull["reward"], pull["terminated"], pull["truncated"]) == (rewards[1], True, False)


def test_a_horizon_terminates_an_episode_and_does_not_truncate_it(api):
    id = new_layout(api, grid=["S..G"], horizon=2)
    last = play(api, new_session(api, id), "right", "right")[-1]
    assert (last["observation"], last["terminated"], last["truncated"]) == (4 + 2, True, False)
    many = new_session(api, id, num_envs=2)
    ok(api.post(f"{many}/reset"))
    _, last = (ok(api.post(f"{many}/step", json={"actions": [3, 3]})) for _ in range(2))
    assert (last["terminated"], last["truncated"]) == ([True] * 2, [False] * 2)


@pytest.mark.parametrize(
    ("text", "query", "grid", "states"),
    [
        ("S.K#\n$.DG\n", {}, ["S.K#", "$.DG"], 32),
        ("s,k,d,g\n", {}, ["SKDG"], 8),
        ('{"grid": ["SKDG"]}', {}, ["SKDG"], 8),
        ("1 2 3 4\n", {"legend": "1:start,2:key,3:door,4:coin"}, ["SKD$"], 16),
        # In these, the symbols mean what they meant before there were items.
        ("K.D\n\nS.G\n", {}, ["S.G"], 3),
        ("S$KD\n", {"legend": "K:goal=5,D:trap,$:floor"}, ["S.KX"], 4),
        ('{"grid": ["S.D"], "tiles": {"d": {"kind": "goal"}}}', {}, ["S.d"], 3),
    ],
)
def test_a_map_may_have_items(api, text, query, grid, states):
    layout = ok(imported(api, text, **query))
    assert (layout["grid"], layout["n_states"]) == (grid, states)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"grid": ["S.DG"]}, "needs the key 'K'"),
        ({"grid": ["S" + "$" * 17]}, "17 keys and coins"),
        ({"grid": ["S" + "$" * 16 + "." * 99]}, "65,536 sets of items"),
        ({"base": "car-rental", "horizon": 100}, "outcomes"),
        ({"base": "trap-4x3", "horizon": 10**9}, "a horizon of 1,000,000,000"),
        ({"family": {"kind": "obstacles", "walls": 0.9}}, "leaves no route"),
    ],
)
def test_a_bad_layout_is_refused_with_its_cause(api, fields, cause):
    assert cause in refused(api.post("/layouts", json=fields), 422)


def test_a_door_without_a_key_and_a_family_that_changes_are_refused(api):
    assert "`legend`, as in `D:goal`" in refused(imported(api, "S.D\n"), 422, "no_key")
    changing = {"layout": "random-maze", "changes": [{"after_steps": 5, "layout": "random-maze"}]}
    for route in ("/sessions", "/jobs"):
        assert "is a family" in refused(api.post(route, json=changing), 422)
