"""In each kind of assignment an honest agent scores well, and a cheat next to nothing."""

import io
from statistics import mean

import numpy as np
import pytest

from tests.app.assignments.agents import batch_td, q_learning, steps, world_of
from tests.app.assignments.homework import hidden_session, new_assignment, new_student
from tests.app.calls import new_layout, ok, play, refused

MAZES = {"family": {"kind": "maze", "size": 7}}
# Under the random policy, V(0) = 1 + V(1) / 2 = 3 and V(1) = 4, and μ is 2/3 and 1/3. So the best
# constant is 10/3, and its error is √2 / 3.
TWO_STEPS = {
    "table": [
        [[[1, 1, 0, False]], [[1, 2, 2, True]]],
        [[[1, 2, 3, True]], [[1, 2, 5, True]]],
        [],
    ],
    "start": [1, 0, 0],
    "gamma": 1,
}


def submit(student, assignment, **answer):
    return ok(student.post(f"{assignment}/submissions", json=answer))


def report_on(teacher, assignment, receipt):
    return ok(teacher.get(f"{assignment}/policy", params={"submission": receipt["id"]}))


def test_on_a_family_a_friends_table_and_route_are_useless(lab, teacher):
    assignment = new_assignment(teacher, {"family": {"kind": "maze"}}, step_budget=6000)
    assert ok(teacher.get(assignment))["notes"] == []
    with world_of(lab, honest := new_student(lab), assignment) as (terms, ask):
        q = q_learning(terms, ask)
    receipt = submit(honest, assignment, q=q)
    assert receipt["score"] > 0.9
    shown, copied, replayed = report_on(teacher, assignment, receipt), [], []
    for friend in (new_student(lab) for _ in range(15)):
        copied.append(receipt := submit(friend, assignment, q=q))
        # The friend is even told how their own numbers match the world's cells and moves.
        theirs, actions = report_on(teacher, assignment, receipt), [None] * 81
        for state in shown["path"][:-1]:
            actions[theirs["own_states"][state]] = theirs["own_actions"][shown["actions"][state]]
        replayed.append(submit(friend, assignment, actions=actions)["score"])
    assert mean(each["score"] for each in copied) < 0.1
    assert np.median(replayed) < 0.1  # A route happens to fit about 2% of other mazes.
    marks = ok(teacher.get(f"{assignment}/marks"))["students"]
    worlds = {int(each["worlds"][0]) for each in marks if each["worlds"]}
    assert len(worlds) == 16
    assert min(worlds) > 2**53


def test_after_release_a_student_sees_their_own_world(lab, teacher):
    assignment, student = new_assignment(teacher, MAZES), new_student(lab)
    ok(teacher.patch(assignment, json={"student": ok(student.get("/me"))["id"], "attempts": 4}))
    session = hidden_session(student, assignment)
    submit(student, assignment, actions=0)
    assert ok(student.get(assignment))["worlds"] is ok(student.get(session))["world"] is None
    ok(teacher.patch(assignment, json={"released": True}))
    shown, report = ok(student.get(assignment)), ok(student.get(f"{assignment}/policy"))
    assert shown["worlds"] == [report["world"]] == [ok(student.get(session))["world"]]
    path = f"/layouts/{shown['layout']}/solution?world={report['world']}"
    assert ok(student.get(path))["values"][0] == pytest.approx(
        report["evaluation"]["optimal_value"]
    )


def test_a_numbering_keeps_t_and_coordinates_follow_it(lab, teacher):
    world = {"grid": ["S.#", ".K#", "#DG"], "horizon": 6}
    assignment, student = new_assignment(teacher, world), new_student(lab)
    refused(student.get(f"{assignment}/coordinates"), 403)
    ok(teacher.patch(assignment, json={"show_coordinates": True}))
    shown = ok(student.get(f"{assignment}/coordinates"))["coordinates"]
    assert shown["t"] == [state // 18 for state in range(108)]
    assert shown["row"] == shown["row"][:18] * 6 != sorted(shown["row"][:9]) * 12
    session = hidden_session(student, assignment)
    seen = [step["observation"] for step in play(student, session, 0, 1, 2)]
    for own, real in zip(seen, ok(teacher.get(session))["path"][1:], strict=True):
        assert (shown["t"][own], shown["row"][own] * 3 + shown["column"][own]) == (
            real // 18,
            real % 9,
        )
    body = {"name": "A", "layout": new_layout(teacher, **TWO_STEPS), "show_coordinates": True}
    assert "no coordinates" in refused(teacher.post("/assignments", json=body), 422)


def test_values_are_scored_by_their_weighted_error(lab, teacher):
    assignment = new_assignment(teacher, TWO_STEPS, kind="values", attempts=20, points=10)
    student = new_student(lab)
    own = report_on(teacher, assignment, submit(student, assignment, values=[1, 1, 1]))[
        "own_states"
    ]

    def in_own_order(*values):
        return [values[own.index(state)] for state in range(3)]

    assert submit(student, assignment, values=[10 / 3] * 3)["score"] == 0
    assert submit(student, assignment, values=[1e308] * 3)["score"] == 0
    half = submit(student, assignment, values=in_own_order(3 + 1 / 6, 4 - 1 / 3, None))
    assert (half["score"], half["mark"]) == pytest.approx((0.5, 10 * 0.5 / 0.9))
    assert report_on(teacher, assignment, half)["prediction"]["score"] == pytest.approx(0.5)

    right, array = in_own_order(3, 4, 99), io.BytesIO()
    np.save(array, np.array(right, float))
    lines = "".join(f"{state},{value}\n" for state, value in enumerate(right))
    files = [array.getvalue(), str(right), "\n".join(map(str, right)), f"state,value\n{lines}"]
    files += [str(dict(enumerate(right))), str(np.array(right, float)), ",".join(map(str, right))]
    for file in files:
        receipt = ok(student.post(f"{assignment}/submissions?as=auto", content=file))
        assert (receipt["score"], receipt["mark"]) == (pytest.approx(1), 10), file
    for body in ({"actions": 0}, {}, {"values": [1, 2]}, {"values": right, "q": [[1]]}):
        assert "values" in refused(student.post(f"{assignment}/submissions", json=body), 422)
    assert ok(student.get(f"{assignment}/submissions"))["items"][-1]["values"] == right
    assert ok(teacher.get(f"{assignment}/submissions"))["items"][-1]["values"] == [3, 4, 99]
    assert teacher.get(f"{assignment}/policy.png").is_success


def test_values_that_depend_only_on_the_step_of_a_horizon_score_nothing(lab, teacher):
    # Each step pays −1 in state 0 and −2 in state 1, and leads to either. So at each step the two
    # values differ by 1, and the mean of the two is −1.5 for each step that is left.
    table = [[[[0.5, to, -1 - state, False] for to in (0, 1)]] for state in (0, 1)]
    world = {"table": table, "start": [0.5, 0.5], "horizon": 10, "gamma": 1}
    by_step = [-1.5 * (10 - state // 2) for state in range(20)]
    receipt = submit(
        new_student(lab), new_assignment(teacher, world, kind="values"), values=by_step
    )
    assert receipt["score"] == 0
    path = f"/layouts/{new_layout(teacher, **world)}/evaluate"
    practice = ok(teacher.post(path, json={"values": by_step}))["prediction"]
    assert practice == pytest.approx({"error": 0.5, "constant_error": 0.5, "score": 0})


def test_evaluate_grades_values_in_the_same_way(teacher):
    path = f"/layouts/{new_layout(teacher, **TWO_STEPS)}/evaluate"
    report = ok(teacher.post(path, json={"values": [3 + 1 / 6, 4 - 1 / 3, 0]}))
    expected = {"error": 2**0.5 / 6, "constant_error": 2**0.5 / 3, "score": 0.5}
    assert report["prediction"] == pytest.approx(expected)
    assert ok(teacher.post(f"{path}?as=values", content="3\n4\n0"))["prediction"]["error"] < 1e-12
    best = ok(teacher.post(path, json={"values": [5, 4, 0], "policy": "optimal"}))
    assert best["prediction"] == pytest.approx(
        {"error": 0.5**0.5, "constant_error": 0, "score": None}
    )
    assert ok(teacher.post(path, json=report))["prediction"] is None  # It is a saved policy.


@pytest.mark.parametrize(
    ("world", "target", "budget"),
    [
        ({"family": {"kind": "garnet", "states": 12, "actions": 2}, "gamma": 0.5}, "random", 4000),
        (MAZES, "optimal", 200),
    ],
    ids=["random", "optimal"],
)
def test_sampled_values_score_well_and_copied_ones_do_not(lab, teacher, world, target, budget):
    terms = {"kind": "values", "target_policy": target, "step_budget": budget}
    assignment = new_assignment(teacher, world, **terms)
    with world_of(lab, honest := new_student(lab), assignment) as (terms, ask):
        values = batch_td(terms, ask)
    assert submit(honest, assignment, values=values)["score"] > 0.6
    assert submit(honest, assignment, values=[mean(values)] * len(values))["score"] == 0
    copies = [submit(new_student(lab), assignment, values=values)["score"] for _ in range(8)]
    assert mean(copies) < 0.1


def test_a_given_target_policy_comes_in_the_students_numbering_and_hides_the_walls(lab, teacher):
    world = {"grid": ["S#", ".#", "G#"]}
    assignment = new_assignment(teacher, world, kind="values", target_policy={"actions": "down"})
    with world_of(lab, new_student(lab), assignment) as (terms, ask):
        [row] = set(map(tuple, terms["target_policy"]["probabilities"]))
        walk = list(steps(ask, lambda _: row.index(1), 2))
    assert walk[-1][2]["terminated"]


@pytest.mark.parametrize(
    ("world", "terms", "reason"),
    [
        ({"family": {"kind": "bandit"}}, {}, "set the kind `regret`"),
        ({"family": {"kind": "bandit"}}, {"kind": "values"}, "a constant is already right"),
        (
            {"grid": ["S.G"], "gamma": 1},
            {"kind": "values", "target_policy": {"actions": 0}},
            "finite",
        ),
        (TWO_STEPS, {"kind": "values", "target_policy": {"actions": 7}}, "in `target_policy`"),
        (TWO_STEPS, {"target_policy": "random"}, "only for the kind `values`"),
        (TWO_STEPS, {"rounds": 2}, "only for the kind `regret`"),
        (TWO_STEPS, {"kind": "regret"}, "all have one length"),
        (MAZES, {"kind": "regret"}, "all have one length"),
        ({"table": [[[[1, 0, 0, True]], [[1, 0, 1, True]]]]}, {"kind": "regret"}, "fixed bandit"),
        ({"table": [[[[1, 0, 0, False]], [[1, 0, 1, False]]]]}, {"kind": "regret"}, "fixed bandit"),
        ({"base": "river-swim"}, {"kind": "regret", "rounds": 2}, "needs a family"),
        ({"base": "river-swim"}, {"kind": "regret", "attempts": 2}, "the one attempt"),
        ({"base": "river-swim", "max_steps": 10**9}, {"kind": "regret"}, "at most 10,000 steps"),
        ({"family": {"kind": "deep_sea"}}, {"kind": "regret", "step_budget": 199}, "at least 200"),
    ],
)
def test_what_cannot_be_marked_is_refused_with_its_reason(teacher, world, terms, reason):
    body = {"layout": new_layout(teacher, **world), **terms}
    assert reason in refused(teacher.post("/assignments", json=body | {"name": "A"}), 422)
    if "attempts" not in terms:
        assert reason in refused(teacher.post("/assignments/preview", json=body), 422)
