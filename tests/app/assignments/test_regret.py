"""A `regret` assignment: the student only acts."""

from statistics import mean

import pytest

from tests.app.assignments.agents import steps, ucb, world_of
from tests.app.assignments.homework import hidden_session, new_assignment, new_student, socket_of
from tests.app.calls import ok, play, refused
from tests.app.releases.record import LAB
from tests.server import Server

BANDITS = {"family": {"kind": "bandit", "arms": 4}}
# In each of three steps, one action pays 1 and the other 0. So the random policy loses 1/2 a step.
ROW = {
    "table": [[[[1, 1 - state, 1, False]], [[1, 1 - state, 0, False]]] for state in (0, 1)],
    "start": [1, 0],
    "max_steps": 3,
}


def regret_assignment(teacher, world, step_budget, **terms):
    return new_assignment(teacher, world, kind="regret", step_budget=step_budget, **terms)


def score(student, assignment):
    return ok(student.get(assignment))["score"]


def test_ucb_scores_well_and_a_constant_or_a_friends_pulls_do_not(lab, teacher):
    assignment = regret_assignment(teacher, BANDITS, 1200)
    with world_of(lab, student := new_student(lab), assignment) as (terms, ask):
        assert (terms["rounds"], terms["attempts"], terms["full_marks"]) == (20, 1, 0.9)
        ucb(terms, ask)
    shown = ok(student.get(assignment))
    assert shown["score"] > 0.55
    assert shown["mark"] == pytest.approx(min(100, 100 * shown["score"] / 0.9))

    assignment, scores = regret_assignment(teacher, BANDITS, 50, rounds=50), []
    for cheat in range(10):
        with world_of(lab, student := new_student(lab), assignment) as (_, ask):
            pulls = steps(ask, lambda last, n=cheat % 2: n * last["info"]["round"] % 4, 50)
            assert [step["info"]["round"] for *_, step in pulls] == list(range(50))
        scores.append(score(student, assignment))
    assert mean(scores) < 0.2  # Each is about normal around 0, with a deviation of 0.12, cut at 0.


def test_the_score_is_exact_and_appears_only_when_it_is_final(lab, teacher):
    assignment, student = regret_assignment(teacher, ROW, 13), new_student(lab)
    session = hidden_session(student, assignment)
    terms = ok(student.get(assignment))
    assert (terms["step_budget"], terms["episode_length"], terms["gamma"]) == (12, 3, 1)
    first = [step["reward"] for step in play(student, session, 0, 0, 0)]
    best = [int(reward == 0) for reward in first]
    play(student, session, best[0])  # Left unfinished, it costs 1/2 for each of two steps.
    assert ok(student.get(assignment))["steps_left"] == 6
    assert "cannot change" in refused(teacher.patch(assignment, json={"step_budget": 30}), 409)
    play(student, session, *best)
    play(student, session, *best[:2])
    assert (ok(student.get(assignment))["steps_left"], score(student, assignment)) == (0, None)
    ok(student.post(f"{session}/step", json={"action": best[2]}))
    assert score(student, assignment) == pytest.approx(1 - (3 - sum(first) + 1) / 6)
    ok(student.post(f"{session}/reset"))
    refused(student.post(f"{session}/step", json={"action": 0}), 409, "budget_spent")
    refused(student.post(f"{assignment}/submissions", json={"actions": 0}), 422)


def test_stopping_early_earns_only_what_was_played(lab, teacher):
    assignment, student, absent = regret_assignment(teacher, ROW, 300), *map(new_student, [lab] * 2)
    session = hidden_session(student, assignment)
    best = [int(step["reward"] == 0) for step in play(student, session, 0, 0, 0)]
    for _ in range(3):
        play(student, session, *best)
    assert score(student, assignment) is None
    ok(teacher.patch(assignment, json={"due": "2001-01-01T00:00Z"}))
    assert score(student, assignment) == pytest.approx((4 * 1.5 - sum(best)) / 150)
    assert score(absent, assignment) is None
    ok(student.post(f"{session}/reset"))
    refused(student.post(f"{session}/step", json={"action": 0}), 409, "past_due")


def test_resetting_early_and_one_action_earn_nothing_on_a_deep_sea(lab, teacher):
    world = {"family": {"kind": "deep_sea", "size": 12}}
    assignment = regret_assignment(teacher, world, 240)
    for length in (1, 12):
        with world_of(lab, student := new_student(lab), assignment) as (_, ask):
            for _ in range(20):
                ask(reset={})
                assert all("reward" in ask(action=0) for _ in range(length))
            ask(reset={})
        assert score(student, assignment) < 0.11


def test_each_state_has_its_own_numbering_of_the_actions(lab, teacher):
    ring = [[[[1, (s + 1) % 40, 1, False]], [[1, (s + 1) % 40, 0, False]]] for s in range(40)]
    assignment = regret_assignment(teacher, {"table": ring, "max_steps": 80}, 80)
    with world_of(lab, new_student(lab), assignment) as (_, ask):
        rewards = [step["reward"] for *_, step in steps(ask, lambda _: 0, 80)]
    assert rewards[:40] == rewards[40:]
    assert 3 < sum(rewards[:40]) < 37


def test_neither_a_seed_nor_a_second_session_chooses_the_luck(lab, teacher):
    world = {"family": {"kind": "garnet"}, "max_steps": 2, "reward_noise": 1}
    assignment, student = regret_assignment(teacher, world, 40, rounds=1), new_student(lab)
    sessions = [hidden_session(student, assignment) for _ in range(2)]
    with socket_of(lab, student, sessions[0]) as one, socket_of(lab, student, sessions[1]) as two:
        starts = {
            ask(reset={"seed": seed})["observation"] for ask in (one, two) for seed in range(9)
        }
        assert len(starts) == 1
        assert "reward" in one(action=0)
        assert two(action=1)["code"] == "reset_required"
        two(reset={})
        assert "reward" in two(action=1)
        assert one(action=0)["code"] == "reset_required"
    assert ok(student.get(assignment))["steps_used"] == 4

    assignment = regret_assignment(teacher, BANDITS, 9, rounds=1)
    assert "by luck" in ok(teacher.get(assignment))["notes"][0]
    with world_of(lab, student, assignment) as (_, ask):
        assert len({ask(reset={"seed": 0}) and ask(action=0)["reward"] for _ in range(9)}) == 9


def test_the_teacher_sees_a_session_in_the_world_of_its_round(lab, teacher):
    assignment, student = regret_assignment(teacher, BANDITS, 3, rounds=3), new_student(lab)
    session, shown = hidden_session(student, assignment), []
    for _ in range(3):
        play(student, session, 0)
        shown.append(ok(teacher.get(session))["world"])
    assert shown in [each["worlds"] for each in ok(teacher.get(f"{assignment}/marks"))["students"]]
    # No one world's optimum belongs on a curve of several.
    assert ok(teacher.get(f"{session}/curve/axes")) == ok(student.get(f"{session}/curve/axes"))


def test_the_mark_and_the_worlds_outlast_a_kill(tmp_path):
    with Server(tmp_path, join_code="ROOM-1", **LAB) as lab:
        teacher, student = lab.client(lab.settings["teacher_token"]), new_student(lab)
        row, bandits = regret_assignment(teacher, ROW, 30), regret_assignment(teacher, BANDITS, 20)
        play(student, hidden_session(student, bandits), 0)
        worlds = ok(teacher.get(f"{bandits}/marks"))["students"][0]["worlds"]
        session = hidden_session(student, row)
        best = [int(step["reward"] == 0) for step in play(student, session, 0, 0, 0)]
        for _ in range(8):
            play(student, session, *best)
        play(student, session, best[0])
        lab.kill()
        lab.start()
        assert score(student, row) == pytest.approx(1 - (sum(best) + 1) / 15)
        assert ok(teacher.get(f"{bandits}/marks"))["students"][0]["worlds"] == worlds
        assert ok(student.post(f"{hidden_session(student, bandits)}/reset"))["info"]["round"] == 1
