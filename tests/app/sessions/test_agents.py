"""Snapshots, regrets and the diagnosis of a user's own agent."""

import io

import numpy as np
import pytest

from tests.app.calls import new_layout
from tests.server import Server

# V* is 0.8 at the start and 1 in the middle. A bump at the start has a regret of 0.8 − 0.62.
CORRIDOR = {"grid": ["S.G"], "step_reward": -0.1, "gamma": 0.9}
RIGHT, LEFT = [[0, 0, 0, 1]] * 3, [[0, 0, 1, 0]] * 3


def start(api, layout, collection="sessions", **fields):
    created = api.post(f"/{collection}", json={"layout": layout, **fields}).raise_for_status()
    return f"/{collection}/{created.json()['id']}"


def play(api, session, *actions):
    api.post(f"{session}/reset").raise_for_status()
    for action in actions:
        api.post(f"{session}/step", json={"action": action}).raise_for_status()


def regrets(api, session):
    return api.get(f"{session}/curve", params={"window": 1}).json()["regrets"]["mean"]


@pytest.fixture(scope="module")
def corridor(api):
    return new_layout(api, **CORRIDOR)


def test_snapshots_are_graded_kept_and_shown_like_a_jobs(api, corridor):
    session = start(api, corridor, max_steps=7)
    assert api.get(f"{session}/policy").status_code == 409
    first = api.post(f"{session}/snapshots", json={"q": LEFT})
    assert (first.status_code, first.json()["evaluation"]["max_steps"]) == (201, 7)
    play(api, session, "right", "right")
    api.post(f"{session}/snapshots", json={"q": LEFT})
    api.post(f"{session}/snapshots", content="0,0,0,1\n0,0,-inf,2\n0,0,0,0\n")

    listed = api.get(f"{session}/snapshots").json()
    assert (listed["episodes"], listed["gaps"]) == ([0, 1], pytest.approx([0.8 + 1, 0]))
    assert api.get(f"{session}/policy?at=0").json() == first.json()
    assert first.json()["wrong_states"] == [0, 1]
    assert api.get(f"{session}/policy.txt").text == "→→G\n"
    assert api.get(f"{session}/policy.png?heat=estimates").content.startswith(b"\x89PNG")
    assert api.get(f"{session}/q?at=0").json() == {"at": 0, "q": LEFT}
    assert np.load(io.BytesIO(api.get(f"{session}/q.npy").content))[1, 2] == -np.inf
    assert api.get(f"{session}/q.csv").text.startswith("state,up,down,left,right")
    assert "nearest is at 1" in api.get(f"{session}/q?at=5").json()["detail"]


@pytest.mark.parametrize("body", [{"actions": "right"}, {"probabilities": [0, 0, 0.25, 0.75]}])
def test_a_snapshot_may_be_a_policy_without_a_q_table(api, corridor, body):
    session = start(api, corridor)
    posted = api.post(f"{session}/snapshots", json=body).json()
    assert api.get(f"{session}/policy").json() == posted
    assert api.get(f"{session}/q").json()["code"] == "no_q_table"


def test_each_episode_has_its_exact_regret(api, corridor):
    session = start(api, corridor)
    play(api, session, "up")  # A reset discards this episode, but not its visit.
    play(api, session, 3, 3)
    play(api, session, "left", "left", "right", "right")
    assert regrets(api, session) == pytest.approx([0, 2 * 0.18])
    diagnosis = api.get(f"{session}/diagnosis").json()
    assert diagnosis["visits"] == [[1, 0, 2, 2], [0, 0, 0, 2], [0, 0, 0, 0]]
    assert (diagnosis["coverage"], diagnosis["optimal_action_share"]) == (4 / 8, 4 / 7)
    assert api.get(f"{session}/diagnosis.txt").text.split() == ["5", "2", "0"]


def test_regret_and_grades_are_against_the_layout_in_force(api):
    before, after = (new_layout(api, **CORRIDOR | {"grid": [g]}) for g in (".SG", "GS."))
    session = start(api, before, changes=[{"after_steps": 1, "layout": after}])
    api.post(f"{session}/snapshots", json={"q": RIGHT})
    play(api, session, "right")
    play(api, session, "left")
    api.post(f"{session}/snapshots", json={"q": RIGHT})
    assert regrets(api, session) == [0, 0]
    assert api.get(f"{session}/snapshots").json()["gaps"] == pytest.approx([0, 2])
    assert api.get(f"{session}/policy.txt?at=0").text == "→→G\n"


def test_a_vector_session_has_snapshots_and_a_diagnosis(api, corridor):
    session = start(api, corridor, "vector-sessions", num_envs=20)
    api.post(f"{session}/reset")
    for action in ["right", "right", "down", *[0] * 30]:  # The third step is a reset.
        api.post(f"{session}/step", json={"actions": [action] * 20})
    assert api.post(f"{session}/snapshots", json={"q": RIGHT}).json()["at"] == 20
    diagnosis = api.get(f"{session}/diagnosis").json()
    assert diagnosis["visits"][:2] == [[16 * 30, 0, 0, 16], [0, 0, 0, 16]]
    assert {"stopped_exploring", "never_finishes"} <= {f["code"] for f in diagnosis["findings"]}
    assert api.get(f"{session.replace('vector-', '')}/diagnosis").status_code == 404


def test_the_diagnosis_knows_whether_the_latest_episode_was_rewarded(api):
    session = start(
        api,
        new_layout(api, grid=["XSG"], step_reward=0, tiles={"X": {"kind": "trap", "reward": 0}}),
        "vector-sessions",
        num_envs=16,
    )
    api.post(f"{session}/reset")
    for actions, unrewarded in (["left"] * 60, True), (["right"], False):
        for action in actions:
            api.post(f"{session}/step", json={"actions": [action] * 16})
        findings = api.get(f"{session}/diagnosis").json()["findings"]
        assert any(each["code"] == "never_rewarded" for each in findings) == unrewarded


def test_a_layout_above_the_limit_has_no_regrets_and_says_so(api):
    session = start(api, new_layout(api, grid=["SG" + "." * 127] + ["." * 129] * 128))
    play(api, session, "right")
    assert api.get(f"{session}/curve").json()["regrets"] is None
    assert "16,384" in api.get(f"{session}/diagnosis").json()["notes"][0]


def test_snapshots_count_toward_a_students_storage_and_are_private(lab, teacher):
    student, other = lab.client(lab.join("Snapshots")), lab.client(lab.join("Not snapshots"))
    session = start(student, "trap-4x3")
    before = student.get("/me").json()["stored_bytes"]
    student.post(f"{session}/snapshots", json={"actions": "up"}).raise_for_status()
    with_snapshot = student.get("/me").json()["stored_bytes"]
    student.post(f"{session}/snapshots", json={"actions": "up"}).raise_for_status()
    assert before + 1000 < with_snapshot == student.get("/me").json()["stored_bytes"]
    play(student, session, "up")
    student.get(f"{session}/diagnosis").raise_for_status()
    assert student.get("/me").json()["stored_bytes"] > with_snapshot
    assert [who.get(f"{session}/policy").status_code for who in (other, teacher)] == [404, 200]
    student.delete(session)
    assert student.get("/me").json()["stored_bytes"] == 0


def test_all_of_it_outlasts_a_restart_and_snapshots_have_a_limit(tmp_path):
    with Server(tmp_path, processes=1, max_session_snapshots=1) as server:
        api = server.client()
        session = start(api, new_layout(api, **CORRIDOR))
        api.post(f"{session}/snapshots", json={"q": RIGHT})
        play(api, session, "up", "right", "right")
        assert api.post(f"{session}/snapshots", json={"q": RIGHT}).json()["code"] == "history_full"
        play(api, session, "right", "right")
        server.stop()
    with Server(tmp_path, processes=1) as server:
        api = server.client()
        play(api, session, "up", "up", "right", "right")
        assert regrets(api, session) == pytest.approx([0.18, 0, 0.36])
        assert api.get(f"{session}/diagnosis").json()["visits"][0] == [3, 0, 0, 3]
        assert api.get(f"{session}/q").json()["q"] == RIGHT
