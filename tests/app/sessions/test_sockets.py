import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.app.calls import new_layout, new_session, ok, play, refused
from tests.server import Server, eventually


def open_socket(server, path, **options):
    return connect(f"{server.socket_url}/v1{path}/ws", proxy=None, open_timeout=120, **options)


def ask(socket, message):
    socket.send(message if isinstance(message, str) else json.dumps(message))
    return json.loads(socket.recv(120))


def test_the_socket_gives_the_same_responses_as_http(server, api):
    expected = play(api, new_session(api, "cliff-walking-slippery"), *[0, 1] * 10, seed=3)
    with open_socket(server, new_session(api, "cliff-walking-slippery")) as socket:
        assert ask(socket, {"reset": {"seed": 3}})["observation"] == 36
        assert [ask(socket, {"action": action}) for action in [0, 1] * 10] == expected


def test_a_step_on_a_socket_takes_the_shortcut(tmp_path):
    """The shortcut overrides uvicorn's methods, so a new uvicorn could bypass it unnoticed."""
    without_the_usual_path = "import app.sessions.registry as r; del r.Sessions.step"
    server = Server(tmp_path, without_the_usual_path, processes=1)
    with server, open_socket(server, new_session(server.client(), "trap-4x3")) as socket:
        ask(socket, {"reset": {}})
        assert ask(socket, {"action": "up"})["observation"] == 4


def test_an_error_is_a_problem_document_and_the_socket_stays_open(server, api):
    with open_socket(server, new_session(api, "trap-4x3")) as socket:
        assert ask(socket, {"action": 0})["code"] == "reset_required"
        assert ask(socket, "{nonsense")["code"] == "bad_json"
        assert ask(socket, {"reset": {"seed": 1}, "action": 0})["status"] == 422
        assert ask(socket, [1, 2])["status"] == 422
        for empty in ({}, [], None):
            assert ask(socket, {"reset": empty})["observation"] == 8
        assert ask(socket, {"reset": None, "action": "up"})["observation"] == 4


def test_a_socket_to_an_unknown_session_is_refused_with_a_problem_document(server):
    with pytest.raises(InvalidStatus) as refusal:
        open_socket(server, "/sessions/none")
    assert json.loads(refusal.value.response.body)["code"] == "not_found"


def test_a_frame_that_exceeds_the_limit_closes_the_socket(server, api):
    session = new_session(api, "trap-4x3")
    with open_socket(server, session) as socket, pytest.raises(ConnectionClosed):
        ask(socket, " " * 300_000)
    assert ok(api.get("/me"))["teacher"]


def test_clients_that_step_one_session_at_once_never_corrupt_it(server, api):
    session = new_session(api, "teleport-5x5", max_steps=0)
    play(api, session)

    def step(action):
        with open_socket(server, session) as socket:
            return [ask(socket, {"action": action}) for _ in range(300)]

    with ThreadPoolExecutor() as pool:
        steps = [each for own in pool.map(step, range(4)) for each in own]
    steps.sort(key=lambda each: each["info"]["steps"])
    assert [each["info"]["steps"] for each in steps] == list(range(1, 1201))
    shown = ok(api.get(session))
    assert shown["path"] == [each["observation"] for each in steps[-1000:]]
    assert shown["episode_return"] == sum(each["reward"] for each in steps)


def test_openenv_plays_the_world_that_its_address_or_a_reset_names(server, api):
    def pull(socket, **fields):
        ask(socket, {"type": "reset", "data": {"seed": 1, **fields}})
        return ask(socket, {"type": "step", "data": {"action": 0}})["data"]["reward"]

    sessions = (new_session(api, "ten-armed-testbed", world=world) for world in (5, 6))
    expected = [play(api, session, 0, seed=1)[0]["reward"] for session in sessions]
    with connect(
        f"{server.socket_url}/v1/openenv/ten-armed-testbed/ws?world=5", proxy=None
    ) as socket:
        assert [pull(socket), pull(socket, world=6)] == expected


def test_openenv_messages_play_a_layout(server):
    with open_socket(server, "/openenv/trap-4x3") as socket:
        assert (
            ask(socket, {"type": "step", "data": {"action": 0}})["data"]["code"] == "reset_required"
        )
        assert ask(socket, {"type": "reset", "data": {"seed": 1}})["data"]["done"] is False
        seen = {"state": 4, "terminated": False, "truncated": False}
        assert ask(socket, {"type": "step", "data": {"action": 0}}) == {
            "type": "observation",
            "data": {"observation": seen, "reward": -0.04, "done": False},
        }
        typed = {"action": 0, "metadata": {"from": "an Action of OpenEnv"}}
        assert ask(socket, {"type": "step", "data": typed})["data"]["observation"]["state"] == 0
        assert ask(socket, {"type": "state"})["data"]["step_count"] == 2
        with pytest.raises(ConnectionClosed):
            ask(socket, {"type": "close"})


def test_a_socket_that_drops_gives_back_its_memory_and_its_connection(tmp_path):
    limits = {"student_session_memory": 50_000, "student_connections": 2}
    with Server(tmp_path, lab=True, join_code="code", processes=1, **limits) as server:
        api = server.client(token := server.join("Desk 1"))
        first, second = (new_layout(api, grid=["S" * 300]) for _ in range(2))  # 36 KB each.
        session = new_session(api, second)
        headers = {"Authorization": f"Bearer {token}"}
        with open_socket(server, f"/openenv/{first}", additional_headers=headers) as socket:
            refused(api.post(f"{session}/reset"), 429, "over_quota")
            with open_socket(server, session, additional_headers=headers) as other:
                refused(api.get("/me"), 429, "busy")
                other.close_socket()
            socket.close_socket()
            eventually(lambda: api.post(f"{session}/reset").is_success)
