import io

import gymnasium
import numpy as np
import pytest

from tests.app.calls import new_layout, new_session, ok, play, refused
from tests.app.preludes import clock_stopped, stoppable_clock
from tests.server import Server, eventually


def test_two_sessions_with_one_seed_each_match_gymnasium_when_interleaved(api):
    sessions = [new_session(api, "frozen-lake") for _ in range(2)]
    lake = gymnasium.make("FrozenLake-v1")
    for seed in (0, None, None):
        start = lake.reset(seed=seed)[0]
        for session in sessions:
            assert ok(api.post(f"{session}/reset", json={"seed": seed}))["observation"] == start
        ended = False
        while not ended:
            expected = lake.step(1)[:4]
            for session in sessions:
                step = ok(api.post(f"{session}/step", json={"action": "down"}))
                assert tuple(step.values())[:4] == expected
            ended = expected[2] or expected[3]


def test_a_session_shows_its_spaces_its_place_and_its_totals(api):
    session = new_session(api, "bootcamp-4x4")
    last = play(api, session, *["down", "right"] * 3)[-1]
    assert last["info"] == {"cell": [3, 3], "steps": 6, "prob": 1}
    play(api, session, "up", "right")
    shown = ok(api.get(session))
    assert shown["observation_space"] == {"n": 16}
    assert shown["action_space"] == {"n": 4, "names": ["up", "down", "left", "right"]}
    assert (shown["observation"], shown["path"], shown["episode_return"]) == (1, [0, 0, 1], -6)
    assert (shown["episodes"], shown["steps"], shown["mean_return"]) == (1, 8, 5)
    assert api.get(f"{session}/render").text == "S@..\n....\n....\n...G\n"
    assert api.get(f"{session}/render?visits=true").text.splitlines()[0] == "2 1 0 0"
    assert api.get(f"{session}/render.png?visits=true").content.startswith(b"\x89PNG")
    assert ok(api.get("/sessions?limit=1"))["items"][0]["id"] == shown["id"]


def test_episodes_read_the_same_before_and_after_they_reach_the_disk(api):
    session = new_session(api, new_layout(api, grid=["XSG"], step_reward=-1), max_steps=2)
    assert ok(api.get(f"{session}/curve"))["episodes"] == []
    for actions in (["right"], ["up", "left"], ["up", "up"]):
        play(api, session, *actions)
    expected = {"returns": [1, -2, -2], "lengths": [1, 2, 2], "successes": [True, False, False]}
    expected |= {"regrets": pytest.approx([0, 1.05 + 2, 2 * 1.05]), "optimal_actions": None}
    assert ok(api.get(f"{session}/episodes")) == expected | {"offset": 0, "total": 3, "notes": []}
    assert ok(api.get(f"{session}/episodes?offset=1&limit=1"))["lengths"] == [2]
    assert ok(api.get(f"{session}/episodes?offset=9"))["lengths"] == []
    assert ok(api.get(f"{session}/curve?window=2"))["returns"]["mean"] == [1, -0.5, -2]
    csv = "episode,returns,lengths,successes\n1,1,1,1\n2,-2,2,0\n3,-2,2,0\n"
    assert api.get(f"{session}/episodes.csv").text == csv
    assert np.load(io.BytesIO(api.get(f"{session}/episodes.npy").content))["lengths"].sum() == 5
    assert "<svg" in api.get(f"{session}/curve.svg").text


def test_a_step_out_of_turn_is_a_conflict(api):
    session = new_session(api, new_layout(api, grid=["SG"]))
    refused(api.post(f"{session}/step", json={"action": 0}), 409, "reset_required")
    play(api, session, "right")
    refused(api.post(f"{session}/step", json={"action": 0}), 409, "reset_required")


@pytest.mark.parametrize("action", [4, -1, 1.5, True, "north", "1", [0, 1], None, 10**30])
def test_a_bad_action_is_refused_and_changes_nothing(api, action):
    play(api, session := new_session(api, "trap-4x3"))
    assert "action" in refused(api.post(f"{session}/step", json={"action": action}), 422)
    assert ok(api.get(session))["steps"] == 0


def test_a_vector_session_steps_arrays_and_keeps_totals(api):
    session = new_session(api, new_layout(api, grid=["SG"]), num_envs=2)
    refused(api.post(f"{session}/step", json={"actions": [0, 0]}), 409, "reset_required")
    assert ok(api.post(f"{session}/reset")) == {"observations": [0, 0], "info": None}
    step = ok(api.post(f"{session}/step", json={"actions": ["right", 0.0], "info": True}))
    assert (step["rewards"], step["terminated"]) == ([1, -0.04], [True, False])
    assert step["info"] == {"steps": [1, 1], "prob": [1, 1]}
    assert "each of 2" in refused(api.post(f"{session}/step", json={"actions": [0]}), 422)
    refused(api.post(f"{session}/step", json={"actions": [0, 4]}), 422, "unknown_action")
    shown = ok(api.get(session))
    assert (shown["steps"], shown["episodes"], shown["successes"]) == (2, 1, 1)
    refused(api.get(session.replace("vector-", "")), 404)
    ok(api.delete(session))
    refused(api.post(f"{session}/step", json={"actions": [0, 0]}), 404)


def test_an_idle_session_keeps_its_episodes_but_needs_a_reset(tmp_path):
    limits = {"max_idle_seconds": 0.1, "max_session_episodes": 3}
    with Server(
        tmp_path, stoppable_clock("app.sessions.registry"), processes=1, **limits
    ) as server:
        api = server.client()
        session = new_session(api, new_layout(api, grid=["SG"]))
        for count in (1, 2):
            with clock_stopped(server):
                play(api, session, "right")
                play(api, session, "left")
            eventually(lambda: ok(api.get(session))["reset_required"])
            refused(api.post(f"{session}/step", json={"action": 0}), 409, "reset_required")
            assert ok(api.get(f"{session}/episodes"))["returns"] == [1] * count
        with clock_stopped(server):
            play(api, session, "right")
        refused(api.post(f"{session}/reset"), 409, "history_full")
