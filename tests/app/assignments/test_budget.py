"""No step on an assignment's world escapes its budget or its step cap."""

import pytest

from tests.app.assignments.homework import MAZE, new_assignment, new_student, socket_of
from tests.app.calls import new_layout, ok, play, refused


def test_a_session_has_the_assignments_step_cap(lab, teacher):
    student, id = new_student(lab), new_assignment(teacher).rsplit("/", 1)[1]
    for cap in (0, 29, 31):
        response = student.post("/sessions", json={"assignment": id, "max_steps": cap})
        assert "`max_steps` is 30" in refused(response, 422, "invalid_field")
    ok(student.post("/sessions", json={"assignment": id, "max_steps": 30}))


@pytest.mark.parametrize("hiding", ["set", "reopen", "unshare"])
def test_open_sessions_and_sockets_stop_when_their_world_is_hidden(lab, teacher, hiding):
    student, layout = new_student(lab), new_layout(teacher, **MAZE, shared=True)
    homework = {"name": "Homework", "layout": layout}
    if hiding == "reopen":
        assignment = "/assignments/" + ok(teacher.post("/assignments", json=homework))["id"]
        ok(teacher.patch(assignment, json={"released": True}))

    def start(kind, **spec):
        path = f"/{kind}/" + ok(student.post(f"/{kind}", json={"layout": layout} | spec))["id"]
        ok(student.post(f"{path}/reset"))
        return path

    own, changes = new_layout(student, **MAZE), [{"after_steps": 1, "layout": layout}]
    single, vector = start("sessions"), start("vector-sessions", num_envs=1)
    changing, unrelated = (start("sessions", layout=own, changes=each) for each in (changes, []))
    with (
        socket_of(lab, student, single) as ask,
        socket_of(lab, student, f"/openenv/{layout}") as openenv,
    ):
        assert ask(action=0)["observation"] == 0
        assert openenv(type="reset")["type"] == "observation"
        if hiding == "set":
            ok(teacher.post("/assignments", json=homework))
        elif hiding == "reopen":
            ok(teacher.patch(assignment, json={"released": False}))
        else:
            ok(teacher.put(f"/layouts/{layout}/shared", json={"shared": False}))
        play(teacher, single, 0)  # The teacher's right does not pass to the student.
        assert ask(action=0)["code"] == "not_found"
        assert openenv(type="step", data={"action": 0})["data"]["code"] == "not_found"
    for session in (single, changing):
        refused(student.post(f"{session}/step", json={"action": 0}), 404)
    refused(student.post(f"{vector}/step", json={"actions": [0]}), 404)
    ok(student.post(f"{unrelated}/step", json={"action": 0}))
