"""An assignment, through the command, the client and Gymnasium."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import gymnasium
import pytest

import gridlab
from tests.app.assignments.homework import MAZE


def test_a_teacher_and_a_student_take_an_assignment_from_start_to_end(run, lab, monkeypatch):
    def as_teacher(*arguments, **options):
        return run(
            *arguments, "--url", lab.url, "--token", lab.settings["teacher_token"], **options
        )

    def as_student(*arguments, status=0):
        return run("assignment", *arguments, "--url", lab.url, "--token", token, status=status)

    joined = run("join", "ROOM-101", "Desk 60", "--student-id", "S60", "--url", lab.url, "--json")
    token = json.loads(joined)["token"]
    with gridlab.Client(lab.url, lab.settings["teacher_token"]) as teacher:
        layout = teacher.add_layout(**MAZE).id
    assert "is shared" in as_teacher("share", layout)
    assert "typically scores 1.00" in as_teacher("assignment", "preview", layout)
    terms = ["--step-budget", 1, "--due", "2999-01-01T01:00+01:00", "--json"]
    id = json.loads(as_teacher("assignment", "add", "Lab 1", layout, *terms))["id"]
    as_teacher("assignment", "change", id, "--student", "s60", "--step-budget", "+1")

    env = gymnasium.make("gridlab:Remote-v0", assignment=id, url=lab.url, token=token)
    env.reset(seed=0)
    assert [env.step(0)[4], env.step(0)[4]] == [{"steps": 1}, {"steps": 2}]
    with pytest.raises(gridlab.Refused, match="all 2 steps"):
        env.step(0)
    with pytest.raises(gridlab.Error, match="hidden"):
        print(env.unwrapped.P)
    env.close()
    assert env.unwrapped.client.assignment(id).due == datetime(2999, 1, 1, tzinfo=UTC)
    assert "hidden" in run("sessions", "--url", lab.url, "--token", token)

    Path("policy.txt").write_text("0\n" * 9)
    assert "Score 0.000" in as_student("submit", id, "policy.txt")
    assert "2 of 3" in as_student("show", id)
    assert "Lab 1" in as_student("list")
    assert id in as_student("starter", id)
    assert "hidden" in as_student("mistakes", id, status=1)
    as_teacher("assignment", "release", id)
    assert "mistake" in as_student("mistakes", id)

    assert "S60" in as_teacher("assignment", "marks", id)
    with monkeypatch.context() as patch:  # At a terminal, the teacher is asked first.
        patch.setattr(
            "gridlab.cli.assignments.sys", SimpleNamespace(stdin=Mock(isatty=lambda: True))
        )
        assert "may have seen" in as_teacher("assignment", "reopen", id, input="n\n", status=1)
    assert "closed and released" in as_student("show", id)
    assert "may have seen" in as_teacher("assignment", "reopen", id)
    Path("in.csv").write_text("Name,Id,Lab\nDesk 60,s60,\nDesk 61,s61,\n")
    columns = ["--id-column", "Id", "--mark-column", "Lab"]
    report = as_teacher("assignment", "gradebook", id, "in.csv", "out.csv", *columns)
    assert "No student for row 3: Desk 61 (s61)." in report
    assert Path("out.csv").read_text() == "Name,Id,Lab\nDesk 60,s60,0.00\nDesk 61,s61,\n"
    as_teacher("delete", "assignment", id)
    assert "no assignment" in as_student("show", id, status=1)


def test_values_and_regret_through_the_command_and_the_client(run, lab):
    who = ["--url", lab.url, "--token", lab.settings["teacher_token"]]
    with gridlab.Client(lab.url, lab.settings["teacher_token"]) as teacher:
        layout = teacher.add_layout(grid=["S.G"], step_reward=0, gamma=0.5)
        Path("right.json").write_text('{"actions": "right"}')
        terms = ["--kind", "values", "--target-policy", "right.json", "--show-coordinates"]
        assert "a draft" in run("assignment", "add", "Lab 2", layout.id, *terms, "--draft", *who)
        assert teacher.evaluate(layout, actions=3, values=[0.5, 1, 0]).prediction.score == 1
        assert teacher.evaluate(layout, values={0: 0.5, 1: 1}).estimates[1] == 1
        Path("values.csv").write_text("1\n1\n1\n")
        assert "Score: 0." in run("evaluate", layout.id, "values.csv", "--as", "values", *who)
        run("assignment", "change", teacher.assignments(1)[0].id, "--publish", *who)
        bandits = teacher.add_assignment(
            "Lab 3", {"family": {"kind": "bandit"}}, kind="regret", step_budget=10, rounds=10
        )

    with gridlab.Client(lab.url, token := lab.join("Desk 62")) as student:
        values = student.assignments(2)[1]
        assert values.target_policy.probabilities.shape == (3, 4)
        assert values.submit(values=0.5 * (1 + values.coordinates()["column"])).mark == 100
    env = gymnasium.make("gridlab:Remote-v0", assignment=bandits.id, url=lab.url, token=token)
    for round in range(10):
        assert env.reset(seed=0)[1]["round"] == env.step(0)[4]["round"] == round
    env.close()
    assert re.search(r"Mark +\d", run("assignment", "show", bandits.id, *who[:3], token))
