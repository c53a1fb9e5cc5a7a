"""A class does an assignment on a real server."""

import csv
import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.app.assignments.homework import (
    MAZE,
    hidden_session,
    new_assignment,
    new_student,
    socket_of,
)
from tests.app.calls import new_layout, ok, play, refused
from tests.server import Server, environment

BEST_ROUTE = {0: "right", 1: "right", 2: "down", 5: "down"}
MOVES = ["up", "down", "left", "right"]


def learn(ask, steps):
    """The Q-table of an agent that acts at random. With α = 1 it is exact on this world."""
    q, rng, state = np.zeros((9, 4)), np.random.default_rng(0), ask(reset={})["observation"]
    for action in rng.integers(4, size=steps).tolist():
        step = ask(action=action)
        following = 0 if step["terminated"] else q[step["observation"]].max()
        q[state, action], state = step["reward"] + 0.9 * following, step["observation"]
        if step["terminated"] or step["truncated"]:
            state = ask(reset={})["observation"]
    return q.tolist()


def submit(student, assignment, **policy):
    return student.post(f"{assignment}/submissions", json=policy)


def numbering(teacher, student, assignment):
    """A student's own numbers for the states and the actions. This uses one of their attempts."""
    receipt = ok(submit(student, assignment, actions=0))
    shown = ok(teacher.get(f"{assignment}/policy", params={"submission": receipt["id"]}))
    return shown["own_states"], shown["own_actions"]


def test_an_honest_learner_earns_full_marks_and_copies_earn_next_to_none(lab, teacher):
    assignment = new_assignment(teacher, step_budget=1500, points=20)
    honest = new_student(lab)
    session = hidden_session(honest, assignment)
    with socket_of(lab, honest, session) as ask:
        q = learn(ask, 1500)
        assert ask(action=0)["code"] == "budget_spent"
    receipt = ok(submit(honest, assignment, q=q))
    assert (receipt["score"], receipt["mark"], receipt["steps_used"]) == (1, 20, 1500)
    assert ok(submit(honest, assignment, actions=0))["mark"] == 20  # The best score counts.

    # By chance, a copy follows the route about once in a hundred times.
    copies = [ok(submit(new_student(lab), assignment, q=q))["score"] for _ in range(16)]
    assert np.mean(copies) <= 0.25

    first = ok(teacher.get(f"{assignment}/submissions"))["items"][0]
    assert {state: MOVES[first["policy"]["actions"][state]] for state in BEST_ROUTE} == BEST_ROUTE
    visits = np.array(ok(teacher.get(f"{session}/diagnosis"))["visits"])
    assert (visits.sum(), visits[3:5].sum()) == (1500, 0)  # States 3 and 4 are walls.
    own = ok(honest.get(f"{assignment}/submissions"))["items"]
    assert [each["attempt"] for each in own] == [1, 2]
    assert own[0]["policy"]["actions"] == np.argmax(q, axis=1).tolist()

    refused(honest.get(f"{assignment}/policy"), 403, "not_released")
    ok(teacher.patch(assignment, json={"released": True}))
    assert (
        ok(honest.get(f"/layouts/{ok(honest.get(assignment))['layout']}"))["grid"] == MAZE["grid"]
    )
    assert ok(honest.get(f"{assignment}/policy"))["arrows"][0] == "→→↓"
    assert ok(honest.get(f"{assignment}/policy?submission={own[1]['id']}"))["mistakes"]
    refused(new_student(lab).get(f"{assignment}/policy?submission={own[0]['id']}"), 404)
    assert ok(honest.get(f"{session}/diagnosis"))["steps"] == 1500
    refused(submit(honest, assignment, actions=1), 409, "assignment_closed")
    refused(honest.post(f"{session}/reset"), 409, "assignment_closed")


def test_a_score_is_the_share_of_the_way_from_the_floor_to_the_optimum(lab, teacher):
    # Two choices in a row. The first pays 4 for action 0, and the second pays 2 for action 1.
    # The optimum is 6. Always taking action 0 earns 4, which beats acting at random, with 3.
    table = [[[[1, 1, 4, False]], [[1, 1, 0, False]]], [[[1, 2, 0, True]], [[1, 2, 2, True]]], []]
    world = {"table": table, "start": [1, 0, 0], "gamma": 1}
    assignment, student = new_assignment(teacher, world, attempts=9), new_student(lab)
    states, actions = numbering(teacher, student, assignment)

    def score(first, second):
        rows = np.zeros((3, 2))
        rows[np.ix_(states[:2], actions)] = [[first, 1 - first], [1 - second, second]]
        return ok(submit(student, assignment, probabilities=rows.tolist()))["score"]

    assert [score(1, 1), score(1, 0.5), score(0.875, 1), score(1, 0), score(0, 1)] == pytest.approx(
        [1, 0.5, 0.75, 0, 0]
    )


def test_a_policy_that_never_ends_scores_nothing_without_a_discount(lab, teacher):
    assignment = new_assignment(teacher, MAZE | {"gamma": 1, "step_reward": -1})
    assert ok(submit(new_student(lab), assignment, actions=1))["score"] == 0


def test_a_layout_with_nothing_to_learn_is_refused(teacher):
    body = {"name": "Easy", "layout": new_layout(teacher, grid=["S.G"])}
    assert "'right'" in refused(teacher.post("/assignments", json=body), 422, "unsuitable_layout")


def test_late_and_extra_work_is_refused_until_the_teacher_allows_it(lab, teacher):
    def hours(count):
        return (datetime.now(UTC) + timedelta(hours=count)).isoformat()

    assignment = new_assignment(teacher, due=hours(-1), attempts=1, step_budget=2)
    student, other = new_student(lab), new_student(lab)
    id = ok(student.get("/me"))["id"]
    assert "was due at" in refused(submit(student, assignment, actions=0), 409, "past_due")
    ok(teacher.patch(assignment, json={"student": id, "due": hours(1)}))
    refused(submit(other, assignment, actions=0), 409, "past_due")
    for invalid in ({"actions": [0, 1]}, {"policy": "optimal"}, {"actions": 0, "gamma": 0}):
        refused(submit(student, assignment, **invalid), 422)
    assert ok(submit(student, assignment, actions=0))["attempts_left"] == 0
    assert "allows 1" in refused(submit(student, assignment, actions=1), 409, "attempts_spent")

    session = hidden_session(student, assignment)
    play(student, session, 0, 0)
    refused(teacher.post(f"{session}/step", json={"action": 0}), 403, "forbidden")
    ok(student.delete(session))
    play(student, session := hidden_session(student, assignment))
    assert "all 2" in refused(student.post(f"{session}/step", json={"action": 0}), 409)
    ok(teacher.patch(assignment, json={"student": id, "step_budget": 3}))
    play(student, session, 0)

    # An extension for the class also helps a student who had a shorter one.
    later = ok(teacher.patch(assignment, json={"due": hours(5)}))["due"]
    assert (ok(student.get(assignment))["due"], ok(other.get(assignment))["due"]) == (later, later)
    assert ok(teacher.patch(assignment, json={"due": None}))["due"] is None
    assert "offset" in refused(teacher.patch(assignment, json={"due": "2030-01-01T12:00"}), 422)
    refused(student.patch(assignment, json={"attempts": 9}), 403, "forbidden")
    ok(teacher.delete(assignment))
    refused(student.post(f"{session}/reset"), 404)


def test_a_students_id_may_be_given_as_a_number(lab, teacher):
    student = {"code": lab.settings["join_code"], "name": "Desk 77", "student_id": 7707}
    ok(lab.client().post("/join", json=student))
    change = {"student": 7707, "attempts": 5}
    assert ok(teacher.patch(new_assignment(teacher), json=change))["attempts_left"] == 5


def test_parallel_work_cannot_overspend_and_outlasts_a_kill(tmp_path):
    with Server(tmp_path, lab=True, teacher_token="token", join_code="code", processes=1) as lab:
        teacher, student, other = lab.client("token"), new_student(lab), new_student(lab)
        assignment = new_assignment(teacher, step_budget=300)

        def spend(over_socket):
            session, taken = hidden_session(student, assignment), 0
            with socket_of(lab, student, session) as ask:
                while True:
                    ask(reset={})
                    over_http = lambda **body: student.post(f"{session}/step", json=body).json()  # noqa: E731
                    if (ask if over_socket else over_http)(action=0).get("code") == "budget_spent":
                        return taken
                    taken += 1

        with ThreadPoolExecutor(8) as pool:
            assert sum(pool.map(spend, [True, False] * 4)) == 300
            tries = pool.map(lambda n: submit(student, assignment, q=[[n] * 4] * 9), range(8))
            assert sorted(each.status_code for each in tries) == [201] * 3 + [409] * 5

        states, actions = numbering(teacher, other, assignment)
        policy = [None] * 9
        for state, move in BEST_ROUTE.items():
            policy[states[state]] = actions[MOVES.index(move)]
        assert ok(submit(other, assignment, actions=policy))["mark"] == 100
        play(other, session := hidden_session(other, assignment), *[actions[0]] * 7)
        lab.kill()
        lab.start()
        shown = [ok(each.get(assignment)) for each in (student, other)]
        assert [(each["steps_left"], each["attempts_left"]) for each in shown] == [(0, 0), (293, 1)]
        assert shown[1]["mark"] == 100
        assert play(other, session, actions[3])[0]["observation"] == states[1]


def test_the_starter_script_learns_within_the_budget_and_submits(lab, teacher, tmp_path):
    assignment, token = new_assignment(teacher, step_budget=2500), lab.join("Desk 999")
    (tmp_path / "starter.py").write_bytes(lab.client(token).get(f"{assignment}/starter.py").content)
    for arguments in (["learn", "9999"], ["submit"]):
        command = [sys.executable, "starter.py", *arguments]
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment(token=token))
    assert b"Your mark is 100.00.\nSteps left: 0. Attempts left: 2." in printed
    rows = csv.DictReader(
        io.StringIO(teacher.get(f"{assignment}/marks.csv").content.decode("utf-8-sig"))
    )
    [row] = [row for row in rows if row["name"] == "Desk 999"]
    assert (float(row["mark"]), row["attempts"], row["steps"]) == (100, "1", "2500")


def test_the_preview_shows_what_a_budget_allows_and_stores_no_job(teacher):
    layout = new_layout(teacher, **MAZE)
    medians = [
        ok(teacher.post("/assignments/preview", json={"layout": layout, "step_budget": budget}))[
            "median"
        ]
        for budget in (3, 5000)
    ]
    assert medians == [0, 1]
    assert ok(teacher.get("/jobs", params={"layout": layout}))["items"] == []
