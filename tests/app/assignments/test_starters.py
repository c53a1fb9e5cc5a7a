"""Each kind's starter runs on Python alone, and scores what the preview says."""

import os
import subprocess
import sys

import pytest

from tests.app.assignments.homework import new_assignment, new_student
from tests.app.calls import ok


def run(folder, student, *arguments):
    """Run the starter with no installed package in reach, and return what it says."""
    token = student.headers["Authorization"].removeprefix("Bearer ")
    command = [sys.executable, "-I", "-S", "starter.py", *arguments]
    environment = {"PATH": os.environ["PATH"], "GRIDLAB_TOKEN": token}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("kind", "world", "terms"),
    [
        ("policy", {"grid": ["S..", "##.", "X.G"]}, {}),
        ("values", {"grid": ["S.#", "#.#", "#.G"], "gamma": 0.7}, {"target_policy": "optimal"}),
        ("regret", {"family": {"kind": "garnet", "states": 1, "branching": 1}, "max_steps": 1}, {}),
    ],
)
def test_a_starter_scores_what_the_preview_says(lab, teacher, tmp_path, kind, world, terms):
    terms = terms | {"kind": kind, "step_budget": 160 if kind == "values" else 600}
    assignment, student = new_assignment(teacher, world, **terms), new_student(lab)
    layout = ok(teacher.get(assignment))["layout"]
    scores = ok(teacher.post("/assignments/preview", json=terms | {"layout": layout}))["scores"]
    (tmp_path / "starter.py").write_text(student.get(f"{assignment}/starter.py").text)

    assert "Nothing was handed in" in run(tmp_path, student, "submit")
    run(tmp_path, student, "learn", "80")
    assert "Nothing was handed in" in run(tmp_path, new_student(lab), "submit")
    said = run(tmp_path, student, "learn", "9999") + run(tmp_path, student, "submit")
    assert "Steps left: 0." in said
    assert "Your mark is" in said
    slack = 0.25 if kind == "regret" else 1e-9  # Only there is the result a matter of chance.
    assert scores[0] - slack <= ok(student.get(assignment))["score"] <= scores[-1] + slack
    assert scores[len(scores) // 2] > 0.3
    assert "whole budget" in run(tmp_path, student, "learn", "1")
