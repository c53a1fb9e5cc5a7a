"""Sessions on worlds whose actions differ by state, and on worlds that change."""

import json

import pytest
from websockets.sync.client import connect

from tests.app.calls import new_layout, new_session, ok, play, refused
from tests.server import Server

COIN = [[0.5, 0, 0, False], [0.5, 1, 1, False]]
FEWER = {"table": [[COIN, COIN], [COIN]], "start": [0, 1]}  # State 1 has only action 0.


def changing(api, after, **fields):
    """A session on a corridor that changes into `after` when two steps have been taken."""
    changes = [{"after_steps": 2, "layout": new_layout(api, grid=[after])}]
    return new_session(api, new_layout(api, grid=["S...G"]), changes=changes, **fields)


def test_only_a_layout_with_unavailable_actions_gives_a_mask(api):
    session = new_session(api, new_layout(api, **FEWER))
    assert ok(api.post(f"{session}/reset"))["info"]["action_mask"] == [1, 0]
    for step in play(api, session, *[0] * 10, seed=0):
        assert step["info"]["action_mask"] == [[1, 1], [1, 0]][step["observation"]]
    assert "action_mask" not in play(api, new_session(api, "random-walk-5"), 0)[0]["info"]


@pytest.mark.parametrize(
    ("fields", "wrong", "right"),
    [
        ({}, {"action": 1}, {"action": 0}),
        ({"num_envs": 2}, {"actions": [0, 1]}, {"actions": [0, 0]}),
    ],
)
def test_an_unavailable_action_is_refused_and_changes_nothing(api, fields, wrong, right):
    layout = new_layout(api, **FEWER)
    disturbed, calm = (new_session(api, layout, **fields) for _ in range(2))
    for session in (disturbed, calm):
        ok(api.post(f"{session}/reset", json={"seed": 1}))
    detail = refused(api.post(f"{disturbed}/step", json=wrong), 422, "unavailable_action")
    assert "action 1 is not available in state 1" in detail
    for _ in range(10):
        step = ok(api.post(f"{disturbed}/step", json=right))
        assert step == ok(api.post(f"{calm}/step", json=right))
        assert "action_mask" in step["info"]


def test_a_copy_whose_episode_has_ended_ignores_an_unavailable_action(api):
    layout = new_layout(api, table=[[[], [[1, 0, 1, True]]]])
    session = new_session(api, layout, num_envs=1)
    assert ok(api.post(f"{session}/reset"))["info"]["action_mask"] == [[0, 1]]
    rewards = [ok(api.post(f"{session}/step", json={"actions": [a]}))["rewards"] for a in (1, 0)]
    assert rewards == [[1], [0]]


def test_both_sockets_give_the_mask_and_refuse_an_unavailable_action(api):
    layout = new_layout(api, **FEWER)

    def talk(path, *messages):
        with connect(
            f"{str(api.base_url).replace('http', 'ws', 1)}{path}/ws", proxy=None
        ) as socket:
            return [json.loads(socket.send(json.dumps(each)) or socket.recv()) for each in messages]

    reset, step = talk(new_session(api, layout)[1:], {"reset": {}}, {"action": 1})
    assert (reset["info"]["action_mask"], step["code"]) == ([1, 0], "unavailable_action")
    reset, step = talk(
        f"openenv/{layout}", {"type": "reset"}, {"type": "step", "data": {"action": 1}}
    )
    assert reset["data"]["observation"]["action_mask"] == [1, 0]
    assert step["data"]["code"] == "unavailable_action"


def test_the_world_changes_after_exactly_that_many_steps(api):
    session = changing(api, "S..#G")
    assert [step["observation"] for step in play(api, session, *["right"] * 3)] == [1, 2, 2]
    assert api.get(f"{session}/render").text == "S.@#G\n"
    view = ok(api.get(session))
    assert view["current_layout"] == view["changes"][0]["layout"] != view["layout"]


def test_an_agent_left_inside_a_wall_goes_to_a_start_and_its_episode_continues(api):
    steps = play(api, changing(api, "..#SG"), *["right"] * 3)
    assert [(step["observation"], step["info"]["steps"]) for step in steps] == [
        (1, 1),
        (3, 2),
        (4, 3),
    ]


def test_all_copies_of_a_vector_session_change_at_once(api):
    session = changing(api, "..#SG", num_envs=2)
    ok(api.post(f"{session}/reset"))
    steps = [ok(api.post(f"{session}/step", json={"actions": ["right", "up"]})) for _ in range(3)]
    assert [step["observations"] for step in steps] == [[1, 0], [3, 0], [4, 0]]


def test_the_steps_before_a_restart_count_towards_a_change(tmp_path):
    with Server(tmp_path) as server:
        session = changing(server.client(), "S#..G")
        play(server.client(), session, "up")
    with Server(tmp_path) as server:
        steps = play(server.client(), session, "up", "right")
    assert [step["observation"] for step in steps] == [0, 0]


def test_a_layout_that_a_change_names_cannot_be_deleted(api):
    session = changing(api, "S..#G")
    layout = f"/layouts/{ok(api.get(session))['changes'][0]['layout']}"
    refused(api.delete(layout), 409, "in_use")
    ok(api.delete(session))
    ok(api.delete(layout))


@pytest.mark.parametrize(
    ("first", "other", "words"),
    [
        (
            {"grid": ["S..G"]},
            {"grid": ["S.", ".G"]},
            "is a 2×2 grid, and the first layout is a 1×4",
        ),
        ({"grid": ["SG"]}, {"grid": ["SG"], "action_names": ["left", "right"]}, "has the actions"),
        (FEWER, {"table": [[COIN, COIN]] * 2}, "whether action 1 is available in state 1"),
    ],
)
def test_a_change_must_keep_the_states_and_actions(api, first, other, words):
    changes = [{"after_steps": 5, "layout": new_layout(api, **other)}]
    spec = {"layout": new_layout(api, **first), "changes": changes}
    assert words in refused(api.post("/sessions", json=spec), 422, "bad_change")


def test_changes_must_be_in_order(api):
    changes = [{"after_steps": steps, "layout": "dyna-maze"} for steps in (5, 5)]
    response = api.post("/sessions", json={"layout": "dyna-maze", "changes": changes})
    assert "goes from 5 to 5" in refused(response, 422)
