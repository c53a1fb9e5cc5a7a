"""Sharing layouts, and the practice results in the class view."""

import socket
from types import SimpleNamespace

import pytest
from starlette.datastructures import URL

from app.access.addresses import join_address
from app.settings import Settings
from tests.app.calls import new_layout, ok, refused, run_job

# The goal to the left is one move away and pays 1. The one to the right is three away and pays 2.
TWO_GOALS = {"grid": ["GS..H"], "tiles": {"H": {"kind": "goal", "reward": 2}}, "step_reward": 0}


def row_of(teacher, student):
    id = ok(student.get("/me"))["id"]
    [listed] = [each for each in ok(teacher.get("/class"))["students"] if each["id"] == id]
    [row] = listed["layouts"]
    return row


def test_a_teachers_layout_is_private_until_it_is_shared(lab, teacher):
    student, layout = lab.client(lab.join("Desk 30")), new_layout(teacher, grid=["SG"])
    refused(student.get(f"/layouts/{layout}"), 404)
    for shared, status in [(True, 200), (False, 404)]:
        ok(teacher.put(f"/layouts/{layout}/shared", json={"shared": shared}))
        assert student.get(f"/layouts/{layout}").status_code == status
        assert (layout in student.get("/layouts?limit=1000").text) == shared
    assert ok(teacher.post("/layouts/import?shared=true", content="SG"))["shared"]
    refused(student.post("/layouts", json={"grid": ["SG"], "shared": True}), 403, "forbidden")
    own = new_layout(student, grid=["SG"])
    refused(student.put(f"/layouts/{own}/shared", json={"shared": True}), 403, "forbidden")


def test_a_posted_policy_is_graded_at_the_layouts_own_discount(lab, teacher):
    student = lab.client(lab.join("Desk 31"))
    layout = new_layout(teacher, **TWO_GOALS, gamma=0.9, shared=True)
    evaluate = f"/layouts/{layout}/evaluate"
    assert ok(student.post(evaluate, json={"actions": "left", "gamma": 0}))["evaluation"]["optimal"]
    [best] = row_of(teacher, student)["bests"]
    assert (best["gamma"], best["optimal"], best["gap"]) == (0.9, False, pytest.approx(0.62))
    ok(student.post(evaluate, json={"actions": "right", "gamma": 0.99}))
    row = row_of(teacher, student)
    assert (row["bests"][0]["optimal"], row["layout_owner"]) == (True, "teacher")


def test_a_job_is_graded_at_the_layouts_own_discount_and_says_what_is_left_out(lab, teacher):
    student = lab.client(lab.join("Desk 32"))
    layout = new_layout(student, **TWO_GOALS, gamma=0.9)
    job = {"layout": layout, "epsilon": 1, "alpha": 1, "seed": 0}
    run_job(student, **job, gamma=0.1, episodes=100, runs=2)
    [best] = row_of(teacher, student)["bests"]
    assert (best["gamma"], best["optimal"], best["gap"]) == (0.9, False, pytest.approx(0.62))
    run_job(student, **job, gamma=0.99, episodes=300)
    run_job(student, **job, episodes=5, sweep={"slip": [0.1]})
    run_job(student, layout=layout, algorithm="value_iteration")
    row = row_of(teacher, student)
    assert [(best["source"], best["optimal"]) for best in row["bests"]] == [("q_learning", True)]
    assert (row["job_episodes"], row["layout_owner"]) == (505, ok(student.get("/me"))["id"])
    assert sorted(("sweep" in note, "planner" in note) for note in row["notes"]) == [
        (False, True),
        (True, False),
    ]


@pytest.mark.parametrize("gamma", [0.9, 0.99])  # At another γ than the layout's, it is regraded.
def test_a_reference_curve_is_not_the_students_work(lab, teacher, gamma):
    student = lab.client(lab.join(f"Desk {gamma}"))
    layout = new_layout(teacher, **TWO_GOALS, gamma=0.9, shared=True)
    ok(student.post(f"/layouts/{layout}/evaluate", json={"actions": "left"}))
    before = row_of(teacher, student)
    spec = {"layout": layout, "gamma": gamma, "epsilon": 1, "alpha": 1, "seed": 0}
    job = ok(student.post("/jobs?reference=true&wait=200", json=spec))
    assert job["status"] == "succeeded"
    assert row_of(teacher, student) == before
    run_job(student, **spec)
    assert row_of(teacher, student)["bests"][0]["optimal"]


def test_the_episodes_of_a_job_by_steps_are_counted(lab, teacher):
    student = lab.client(lab.join("Desk 39"))
    layout = new_layout(student, grid=["S....G"], max_steps=3)  # Each episode takes three steps.
    run_job(student, layout=layout, total_steps=31, runs=2)
    row = row_of(teacher, student)
    assert (row["job_episodes"], row["notes"]) == (20, [])


def test_an_optimal_policy_outranks_a_failure_whose_gap_is_0(lab, teacher):
    student = lab.client(lab.join("Desk 33"))
    free_goal = {"G": {"kind": "goal", "reward": 0}}
    layout = new_layout(student, grid=["S.G"], tiles=free_goal, step_reward=0)
    optimal = []
    for action in ("left", "right", "left"):
        ok(student.post(f"/layouts/{layout}/evaluate", json={"actions": action}))
        [best] = row_of(teacher, student)["bests"]
        optimal.append((best["gap"], best["optimal"]))
    assert optimal == [(0, False), (0, True), (0, True)]


@pytest.mark.parametrize(
    ("settings", "asked_at", "expected"),
    [
        ({"address": "https://lab.example/"}, "http://localhost:8000/", "https://lab.example"),
        ({"address": "http://localhost:8000"}, "http://lab.example/", "http://lab.example"),
        ({"host": "0.0.0.0"}, "http://localhost:81/", "http://teachers-desk:81"),
        ({}, "http://localhost:81/", "http://localhost:81"),
    ],
)
def test_the_address_to_join_at_is_one_that_others_can_use(
    settings, asked_at, expected, monkeypatch
):
    monkeypatch.setattr(socket, "gethostname", lambda: "teachers-desk")
    request = SimpleNamespace(base_url=URL(asked_at))
    assert join_address(SimpleNamespace(settings=Settings(**settings), request=request)) == expected
