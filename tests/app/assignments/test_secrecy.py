"""Until release, nothing that a student can ask for tells of an assignment's world."""

import itertools
import json
import re

import pytest
from fastapi.routing import APIWebSocketRoute, iter_route_contexts
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from app.lifecycle import Lifecycle
from app.main import create_app
from app.settings import Settings
from tests.app.assignments.homework import hidden_session, new_assignment, new_student, socket_of
from tests.app.calls import new_layout, ok, play, refused, run_job

NAMES = {"name": "Xanadu", "description": "Xanadu's plan"}
GRID = NAMES | {"grid": ["S..", "##.", "X.G"], "slip": 0.2468, "max_steps": 1, "shared": True}
TABLE = NAMES | {
    "table": [
        [[[0.1234, 1, 0, False], [0.8766, 2, 0, False]], [[1, 0, -1, False]], []],
        [[], [[1, 3, 5, True]], [[1, 3, 0, True]]],
        [[[1, 3, 0, True]], [], [[1, 3, 5, True]]],
        [],
    ],
    "start": [1, 0, 0, 0],
    "goals": [3],
    "max_steps": 1,
    "action_names": ["Xanadu a", "Xanadu b", "Xanadu c"],
    "state_names": ["Xanadu 0", "Xanadu 1", "Xanadu 2", "Xanadu 3"],
    "cells": [[0, 0], [0, 1], [1, 0], [1, 1]],
}
SEA = NAMES | {"family": {"kind": "deep_sea", "size": 2}, "reward_noise": 0.2468}
MAZES = NAMES | {"family": {"kind": "maze", "size": 5}, "slip": 0.2468, "horizon": 12}
VALUES = {"kind": "values", "target_policy": "optimal", "show_coordinates": True}
SCENES = {
    "grid": (GRID, {"attempts": 100}),
    "table": (TABLE, {"attempts": 100}),
    "values on a family": (MAZES, VALUES | {"attempts": 100}),
    "regret on a family": (SEA, {"kind": "regret"}),
    "draft": (MAZES, {"show_coordinates": True}),
}
# A probability must start a number, because a time such as 12:00:30.123456 is no secret.
# Nineteen digits are the number of a student's own world.
SECRET_TEXT = re.compile(
    r"Xanadu|##\.|(?<!\d)0\.(1234|2468|7532|8766)|\b(up|down)\b[\",]|[←↑→↓]|(?<![\d.])\d{19}"
)

# Of the routes that take the id of an assignment or its session, only these may succeed. Add one
# here only if its response cannot depend on the world, beyond what the student's steps returned.
ALLOWED = {
    "/v1/assignments/{id}",
    "/v1/assignments/{id}/coordinates",  # Only if the teacher shows them.
    "/v1/assignments/{id}/starter.py",
    "/v1/assignments/{id}/submissions",
    "/v1/sessions/{id}",
    *(f"/v1/sessions/{{id}}/{name}" for name in ("reset", "step", "ws", "episodes", "curve")),
    *(f"/v1/sessions/{{id}}/{name}" for name in ("episodes.{format}", "curve.{format}")),
    "/v1/sessions/{id}/curve/axes",
}
SECRET_FIELDS = """world worlds layout current_layout cell prob grid regrets successes success_rates
gap value optimum baseline evaluation mistakes visits"""


def assert_tells_nothing(text, place, layout, sent=""):
    assert not SECRET_TEXT.search(text), (place, text)
    assert layout not in text or layout in sent, (place, text)


def assert_no_secret_fields(document, place):
    if isinstance(document, dict):
        assert all(document.get(name) is None for name in SECRET_FIELDS.split()), (place, document)
        document = list(document.values())
    for part in document if isinstance(document, list) else ():
        assert_no_secret_fields(part, place)


@pytest.fixture(scope="module", params=SCENES)
def scene(request, lab, teacher):
    """A student at work on an assignment, and every id that is connected with its world."""
    world, terms = SCENES[request.param]
    student, assignment = new_student(lab), new_assignment(teacher, world, **terms)
    layout, session = ok(teacher.get(assignment))["layout"], hidden_session(student, assignment)
    with socket_of(lab, student, session) as ask:
        for action in (0, 1, 2):
            ask(reset={})
            ask(action=action)
    answer = {"values": [0] * 300} if terms.get("kind") == "values" else {"actions": 0}
    submission = student.post(f"{assignment}/submissions", json=answer).json().get("id", "none")
    ok(teacher.post(f"{session}/snapshots", json={"policy": "optimal"}))
    job = run_job(teacher, layout=layout, episodes=1)
    ok(teacher.patch(assignment, json={"draft": request.param == "draft"}))
    ids = {path.split("/")[1]: path.split("/")[2] for path in (assignment, session, job)}
    return student, ids | {"layouts": layout}, submission, request.param


def test_no_route_tells_of_the_world(lab, scene):
    student, ids, submission, name = scene
    layout, assignment = ids["layouts"], ids["assignments"]
    bodies = [{}, {"actions": "nowhere"}, *({"action": each} for each in (0, 1, 99, "nowhere"))]
    bodies += [{"policy": "optimal"}, {"actions": 0}, {"q": [[0]]}, {"actions": [None, 0]}]
    bodies += [{"values": [0]}, {"features": {"kind": "groups", "bins": 2}}]
    for id in (layout, assignment):
        bodies += [{field: id} for field in ("layout", "base", "assignment")]
    bodies += [{"assignment": assignment, "num_envs": 2}, {"layout": layout, "name": "Mine"}]
    bodies += [{"layout": "trap-4x3", "changes": [{"after_steps": 1, "layout": layout}]}]
    values = {"search": "Xanadu", "owner": "teacher", "submission": submission, "visits": "true"}
    values |= {"layout": layout, "base": layout, "column": "regrets"}

    paths = ok(student.get(f"{lab.url}/openapi.json"))["paths"]
    operations = [(path, *each) for path, methods in paths.items() for each in methods.items()]
    succeeded = set()
    for template, method, operation in operations:
        if method == "delete" and template in ALLOWED:
            continue  # The other routes still need the session.
        student.post(f"/sessions/{ids['sessions']}/reset")
        parameters = {each["name"]: each["schema"] for each in operation.get("parameters", [])}
        queries = [{}, *({name: values[name]} for name in parameters.keys() & values.keys())]
        formats = parameters["format"]["enum"] if "{format}" in template else [""]
        kind = template.split("/")[2].removeprefix("vector-") if "{" in template else None
        own_ids = [ids[kind]] if kind in ids else list(ids.values()) if kind else [""]
        sendable = bodies if "requestBody" in operation else [None]
        for id, format, query in itertools.product(own_ids, formats, queries):
            path = re.sub(r"\{\w+\}", id, template.replace("{format}", format))
            for body in sendable[: 3 if query else None]:
                response = student.request(method, lab.url + path, params=query, json=body)
                place = (method, path, query, body)
                assert response.status_code < 500, place
                text = response.text if format not in ("png", "npy") else ""
                if template not in ("/v1/algorithms", "/v1/schemas"):  # These are always the same.
                    assert_tells_nothing(text + str(response.headers), place, layout, str(place))
                if not response.is_success:
                    continue
                if id:
                    succeeded.add(template)
                is_about_it = id or assignment in text
                if is_about_it and response.headers.get("content-type") == "application/json":
                    assert_no_secret_fields(response.json(), place)
                if query.keys() & {"search", "layout"}:
                    assert response.json()["items"] == [], place
                assert not (format == "csv" and re.search("regret|success", text)), place
    closed = {"/v1/sessions/{id}/ws"}
    if name == "draft":
        closed |= {each for each in ALLOWED if re.search("assignments|reset|step", each)}
    elif not SCENES[name][1].get("show_coordinates"):
        closed.add("/v1/assignments/{id}/coordinates")
    assert succeeded == ALLOWED - closed


def test_no_socket_tells_of_the_world(lab, scene, tmp_path):
    student, ids, *_ = scene
    lifecycle = Lifecycle(Settings(data=tmp_path))
    routes = iter_route_contexts(create_app(lifecycle).routes)
    templates = [each.path for each in routes if isinstance(each.original_route, APIWebSocketRoute)]
    lifecycle.database.close()
    messages = [{"reset": {"seed": 0}}, {"action": "nowhere"}, {"type": "reset"}, {"action": 9}]
    messages += [each for action in range(3) for each in ({"reset": {}}, {"action": action})]
    opened, headers = set(), {"Authorization": student.headers["Authorization"]}
    for template, id in itertools.product(templates, ids.values()):
        url = lab.socket_url + re.sub(r"\{\w+\}", id, template)
        try:
            with connect(url, proxy=None, additional_headers=headers) as socket:
                opened.add(template)
                for message in messages:
                    socket.send(json.dumps(message))
                    assert_tells_nothing(text := socket.recv(60), url, ids["layouts"])
                    assert_no_secret_fields(json.loads(text), url)
        except InvalidStatus as refusal:
            assert_tells_nothing(refusal.response.body.decode(), url, ids["layouts"], url)
    assert opened == {"/v1/sessions/{id}/ws"}


def test_invalid_submissions_get_the_same_errors_on_worlds_of_the_same_size(lab, teacher):
    student = new_student(lab)
    worlds = [TABLE, {"grid": ["S.", "#G"], "action_names": ["down", "right", "left"]}]
    assignments = [new_assignment(teacher, world, attempts=100) for world in worlds]
    bodies = [{"actions": [0] * count} for count in range(2, 6)] + [{"actions": "right"}]
    for state in range(4):
        for field, usual, odd in [
            *(("actions", 0, odd) for odd in (None, 1, 2, 3)),
            ("q", [0, 0, 1], [None] * 3),
            ("probabilities", [0, 1, 0], [0.5, 0, 0]),
        ]:
            bodies.append({field: [odd if each == state else usual for each in range(4)]})
    statuses = set()
    for body in bodies:
        first, second = (student.post(f"{each}/submissions", json=body) for each in assignments)
        assert first.status_code == second.status_code, body
        assert first.is_success or first.text == second.text
        statuses.add(first.status_code)
    assert statuses == {201, 422}


def test_masks_paths_and_errors_use_the_students_own_numbers(lab, teacher):
    assignment = new_assignment(teacher, TABLE | {"max_steps": 9})
    for student in (new_student(lab) for _ in range(4)):
        receipt = ok(student.post(f"{assignment}/submissions", json={"actions": 0}))
        shown = ok(teacher.get(f"{assignment}/policy", params={"submission": receipt["id"]}))
        start, (_, wait, missing) = shown["own_states"][0], shown["own_actions"]
        [step] = play(student, session := hidden_session(student, assignment), wait)
        assert (step["observation"], step["reward"]) == (start, -1)
        assert step["info"] == {"steps": 1, "action_mask": [int(a != missing) for a in range(3)]}
        detail = refused(student.post(f"{session}/step", json={"action": missing}), 422)
        assert f"action {missing} is not available in state {start};" in detail
        assert ok(student.get(session))["path"] == [start, start]
        assert ok(teacher.get(session))["path"] == [0, 0]
        assert ok(student.get(assignment))["steps_used"] == 1


def test_a_seed_repeats_the_start_but_not_the_luck_of_the_steps(lab, teacher):
    table = [[[[1, (s + 1) % 9, (s + a) % 2, False]] for a in (0, 1)] for s in range(9)]
    world = {"table": table, "start": [1 / 9] * 9, "reward_noise": 1}
    assignment, student = new_assignment(teacher, world), new_student(lab)
    sessions = [hidden_session(student, assignment) for _ in range(2)]
    with socket_of(lab, student, sessions[0]) as one, socket_of(lab, student, sessions[1]) as two:
        starts, rewards = [], []
        for seed in [*range(20), 0]:
            [start] = {ask(reset={"seed": seed})["observation"] for ask in (one, two)}
            starts.append(start)
            rewards += [ask(action=0)["reward"] for ask in (one, two)]
    assert starts[0] == starts[-1]
    assert len(set(starts)) > 1
    assert len(set(rewards)) == 42


def test_an_assignments_layout_cannot_be_shared_or_deleted_before_release(lab, teacher):
    layout, student = new_layout(teacher, **GRID), new_student(lab)
    ok(student.get(f"/layouts/{layout}"))
    ok(teacher.post("/assignments", json={"name": "Homework 2", "layout": layout}))
    refused(student.get(f"/layouts/{layout}"), 404)
    assert "Homework 2" in refused(
        teacher.put(f"/layouts/{layout}/shared", json={"shared": True}), 409
    )
    refused(teacher.delete(f"/layouts/{layout}"), 409, "in_use")


@pytest.mark.parametrize("end", ["release", "delete"])
def test_a_world_stays_hidden_while_another_assignment_uses_it(lab, teacher, end):
    student, first = new_student(lab), new_assignment(teacher, GRID)
    layout = ok(teacher.get(first))["layout"]
    second = ok(teacher.post("/assignments", json={"name": "Resit", "layout": layout}))["id"]
    play(student, session := hidden_session(student, first), 0)
    ok(student.post(f"{first}/submissions", json={"actions": 0}))
    [note] = ok(teacher.patch(first, json={"released": True}))["notes"]
    assert "Resit" in note
    revealing = [f"/layouts/{layout}", f"{first}/policy", f"{session}/diagnosis"]
    assert [student.get(path).status_code for path in revealing] == [404, 403, 403]
    for path in (first, f"{first}/submissions", session, "/sessions"):
        assert_no_secret_fields(ok(student.get(path)), path)

    if end == "release":
        ok(teacher.patch(f"/assignments/{second}", json={"released": True}))
    else:
        ok(teacher.delete(f"/assignments/{second}"))
    assert [student.get(path).status_code for path in revealing] == [200] * 3
    assert ok(student.get(first))["layout"] == layout
    assert "has shown a copy" in ok(teacher.get(new_assignment(teacher, GRID)))["notes"][-2]
