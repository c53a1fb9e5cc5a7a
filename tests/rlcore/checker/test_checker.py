"""The update checker: its arithmetic, rounding and messages, on the logs of a simple learner."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from rlcore.checker.verdict import UpdateLog, Verdict, check_updates
from rlcore.refusal import Refusal
from rlcore.view import to_json
from tests.rlcore.checker.students import step

WRITERS = {
    "exact": (float, float),
    "float32": (np.float32, float),
    "2 decimals": (float, lambda q: round(q, 2)),
    "4 decimals": (float, lambda q: round(q, 4)),
    "4 digits": (float, lambda q: float(f"{q:.4g}")),
    "float32 to 3 decimals": (np.float32, lambda q: float(np.round(q, 3))),
}
BUGS = [
    "bootstraps_past_terminal",
    "truncation_as_terminal",
    "other_algorithm",
    "max_in_old_state",
    "missing_gamma",
    "missing_old_value",
]


def student(
    algorithm, bug=None, writer="exact", steps=600, alpha=0.3, gamma=0.9, start=1.0, scale=1, seed=0
):
    """The log of a learner in a corridor of five cells, with a cap of eight steps."""
    kind, write = WRITERS[writer]
    rng = random.Random(seed)
    table = [[kind(start)] * 3 for _ in range(5)]
    transitions, state, action, age = [], 0, rng.randrange(3), 0
    for _ in range(steps):
        after = max(0, state + (-1, 1, 1)[action])
        age += 1
        terminated, truncated = after == 4, age == 8
        reward = scale * (5 if terminated else -1 - action)
        chosen = rng.randrange(3)
        if (algorithm == "sarsa") != (bug == "other_algorithm"):
            future = table[after][chosen]
        else:
            future = max(table[state if bug == "max_in_old_state" else after])
        if terminated and bug != "bootstraps_past_terminal":
            future = kind(0)
        if truncated and bug == "truncation_as_terminal":
            future = kind(0)
        target = kind(reward) + (future if bug == "missing_gamma" else kind(gamma) * future)
        if bug != "missing_old_value":
            target -= table[state][action]
        table[state][action] += kind(alpha) * target
        transitions.append(
            step(state, action, reward, after, write(table[state][action]))
            | {"terminated": terminated, "truncated": truncated}
        )
        state, action = after, chosen
        if terminated or truncated:
            state, action, age = 0, rng.randrange(3), 0
    rates = {"alpha": alpha, "gamma": gamma, "initial_q": start}
    return {"algorithm": algorithm, "transitions": transitions, **rates}


def check(*transitions, **fields):
    log = {"alpha": 0.5, "gamma": 0.9, "transitions": list(transitions)} | fields
    return check_updates(UpdateLog(**log))


def codes(verdict):
    return [cause.code for cause in verdict.causes]


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("algorithm", ["q_learning", "sarsa"])
def test_a_right_log_is_right_after_thousands_of_updates(algorithm, writer):
    verdict = check(**student(algorithm, writer=writer, steps=3000, alpha=0.05))
    assert (verdict.right, verdict.updates, verdict.causes) == (True, 3000, [])


@given(
    algorithm=st.sampled_from(["q_learning", "sarsa"]),
    writer=st.sampled_from(list(WRITERS)),
    steps=st.integers(1, 120),
    alpha=st.floats(0, 1),
    gamma=st.floats(0, 1),
    start=st.floats(-1000, 1000),
    scale=st.sampled_from([1e-6, 0.04, 1, 1e6]),
    seed=st.integers(0, 99),
)
@settings(derandomize=True, deadline=None, max_examples=150)
def test_no_right_log_is_accused(**how):
    assert check(**student(**how), n_actions=3).right


@pytest.mark.parametrize("writer", ["exact", "float32", "2 decimals"])
@pytest.mark.parametrize(
    ("algorithm", "bug"),
    [("q_learning", bug) for bug in BUGS] + [("sarsa", bug) for bug in BUGS if "max" not in bug],
)
def test_each_bug_is_named_alone(algorithm, bug, writer):
    verdict = check(**student(algorithm, bug, writer))
    assert codes(verdict) == [bug]
    assert verdict.causes[0].explains_all
    assert verdict.causes[0].mend in verdict.message


@pytest.mark.parametrize("bug", BUGS)
def test_the_first_wrong_update_is_where_the_log_leaves_the_right_one(bug):
    right, wrong = student("q_learning"), student("q_learning", bug)
    pairs = list(zip(right["transitions"], wrong["transitions"], strict=True))
    index = next(index for index, (a, b) in enumerate(pairs) if a != b)
    first = check(**wrong, n_actions=3).first_wrong
    assert first.index == index
    assert first.expected == pytest.approx(pairs[index][0]["q"])


def test_the_documented_example_shows_its_arithmetic():
    example = UpdateLog.model_json_schema()["examples"][0]
    verdict = check_updates(UpdateLog(**example))
    assert codes(verdict) == ["missing_gamma"]
    assert verdict.first_wrong.arithmetic == (
        "Q(0, 3) + α × [r + γ × max Q(1, ·) − Q(0, 3)] = 0 + 0.5 × [0 + 0.9 × 0.5 − 0] = 0.225"
    )
    assert TypeAdapter(Verdict).validate_json(to_json(verdict)) == verdict


def test_several_causes_are_all_named():
    verdict = check(step(1, 0, 1, 2, 0.5, terminated=True), step(0, 0, 0, 1, 0, truncated=True))
    assert codes(verdict)[:2] == ["truncation_as_terminal", "max_in_old_state"]
    assert "Several causes fit" in verdict.message


def test_one_stray_value_has_no_known_cause_and_spoils_few_updates():
    log = student("q_learning")
    log["transitions"][300]["q"] += 7
    verdict = check(**log)
    assert (verdict.first_wrong.index, verdict.causes) == (300, [])
    assert "None of the known causes" in verdict.message
    assert verdict.wrong_updates < 10


def test_a_cause_that_leaves_one_update_unexplained_is_not_named():
    log = student("q_learning", "missing_gamma")
    log["transitions"][-1]["q"] += 7
    verdict = check(**log)
    assert (verdict.right, verdict.causes) == (False, [])


def test_a_right_log_says_which_bugs_it_could_not_have_shown():
    assert check(**student("q_learning")).untested == []
    assert check(**student("q_learning", start=0)).untested == ["bootstraps_past_terminal"]


def test_a_pass_that_rests_on_rounding_is_noted_and_can_be_withdrawn():
    log = step(1, 0, 1, 2, 0.1, terminated=True), step(0, 0, 0, 1, 0.01)  # 0.009, or no γ
    assert "taken as rounded" in check(*log, alpha=0.1).notes[0]
    assert codes(check(*log, alpha=0.1, decimals=15)) == ["missing_gamma"]


def test_sarsa_uses_the_next_action_that_is_given():
    first = step(1, 0, 1, 2, 0.5, terminated=True)
    assert check(first, step(0, 0, 0, 1, 0, next_action=1), algorithm="sarsa").right
    wrong = check(first, step(0, 1, 0, 1, 0.225, next_action=1), algorithm="sarsa")
    assert codes(wrong) == ["other_algorithm"]


def test_the_number_of_actions_is_asked_for_only_when_it_decides():
    log = step(0, 0, -1, 0, -0.5), step(0, 0, -1, 0, -0.75)
    with pytest.raises(Refusal, match="give `n_actions`"):
        check(*log)
    assert check(*log, n_actions=4).right
    assert check(*log, n_actions=1).first_wrong.expected == pytest.approx(-0.975)
    with pytest.raises(ValidationError, match="3 different actions"):
        check(**student("sarsa"), n_actions=2)


def test_states_may_be_huge_and_actions_may_count_from_one():
    log = student("q_learning", steps=200)
    for row in log["transitions"]:
        row.update({name: row[name] << 50 for name in ("state", "next_state")})
        row["action"] += 1
    assert check(**log).right
    assert check(**log, n_actions=3).right


def test_a_table_that_has_blown_up_is_still_judged():
    verdict = check(*(step(0, 0, 1, 0, q) for q in (1.7e308, -1.7e308, 5e-324)))
    assert (verdict.first_wrong.index, verdict.first_wrong.expected) == (0, 0.5)


def test_a_table_that_never_changes_is_not_taken_for_a_rounded_one():
    step = {"state": 0, "action": 0, "reward": -0.04, "next_state": 1, "terminated": 0, "q": 0}
    log = UpdateLog(alpha=0.1, gamma=0.99, n_actions=4, transitions=[step] * 3)
    assert check_updates(log).first_wrong.expected == pytest.approx(-0.004)


def test_a_log_that_takes_one_action_is_not_called_right_on_a_guess():
    first = {"state": 0, "action": 1, "reward": -1, "next_state": 1, "q": -0.5}
    last = first | {"state": 1, "next_state": 2, "terminated": True}
    log = UpdateLog(alpha=0.5, gamma=0.9, transitions=[first, last, first | {"q": -0.975}])
    with pytest.raises(Refusal, match="update 2"):
        check_updates(log)
