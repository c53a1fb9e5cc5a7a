"""Each known bug is named, no other bug is, and right agents of every style are left alone."""

import json
import random
from functools import cache
from pathlib import Path

import pytest
from pydantic import ValidationError

from rlcore.checker.bugs import BUGS
from rlcore.checker.verdict import UpdateLog, check_updates
from rlcore.refusal import Refusal
from tests.rlcore.checker.students import LAYOUTS, learn, step

SEEDS = range(20)
CODES = [*dict.fromkeys(bug.code for bug in BUGS), "state_not_advanced"]


def check(log, **changes):
    return check_updates(UpdateLog(**log | changes))


def codes(verdict):
    return [cause.code for cause in verdict.causes]


@cache
def right_log(layout, **settings):
    return learn(layout, **settings)


def settings_that_show(code):
    """A table of zeros hides a terminal state's value, and looks the same if it never changes."""
    starts = {"bootstraps_past_terminal": 1.0, "missing_reward": 0.7, "never_stored": 0.7}
    starts["integer_table"] = 5.0
    algorithms = {"next_action_not_taken": "sarsa", "epsilon_not_divided": "expected_sarsa"}
    return {
        "algorithm": algorithms.get(code, "q_learning"),
        "start": starts.get(code, 0.0),
        "steps": 100,
    }


@pytest.mark.parametrize("code", CODES)
def test_a_bug_that_shows_is_named_and_no_other_is(code):
    shown = named = 0
    for layout in LAYOUTS:
        for seed in SEEDS:
            log = learn(layout, [code], seed=seed, **settings_that_show(code))
            verdict = check(log)
            if log == right_log(layout, seed=seed, **settings_that_show(code)):
                assert verdict.right
                continue
            shown += 1
            named += codes(verdict) == [code]
            # Other bugs may be listed beside it only as alternatives that give the same log.
            assert verdict.right or code in codes(verdict), (layout, seed, verdict.message)
            assert ("Likely cause" in verdict.message) == (codes(verdict) == [code])
    assert shown >= 20
    assert named >= 0.9 * shown


@pytest.mark.parametrize("algorithm", ["q_learning", "sarsa", "expected_sarsa"])
def test_a_right_learner_is_never_accused(algorithm):
    for layout in LAYOUTS:
        for seed in SEEDS:
            assert check(learn(layout, algorithm=algorithm, seed=seed, steps=100)).right


@pytest.mark.parametrize(
    "pair",
    [
        ("same_action", "missing_gamma"),
        ("truncation_as_terminal", "swapped_alpha"),
        ("min_for_max", "table_reset"),
        ("state_not_advanced", "missing_alpha"),
    ],
)
def test_two_bugs_are_named_together(pair):
    verdict = check(learn("cliff", pair, steps=400))
    assert [(c.code, c.explains_all) for c in verdict.causes] == [(code, False) for code in pair]
    assert "Likely causes" in verdict.message


@pytest.mark.parametrize("wrong", [{"alpha": 0.25}, {"gamma": 0.8}, {"initial_q": 0.5}])
def test_a_fault_that_is_not_known_gets_no_cause(wrong):
    for layout in LAYOUTS:
        verdict = check(learn(layout), **wrong)
        assert (verdict.right, verdict.causes) == (False, [])


@pytest.mark.parametrize("code", ["missing_reward", "never_stored", "integer_table"])
def test_a_table_that_stays_at_zero_is_not_blamed_on_one_cause(code):
    verdict = check(learn("open", [code]))
    assert codes(verdict) == ["missing_reward", "never_stored", "integer_table"]
    assert "Several causes fit" in verdict.message


def test_values_may_be_text_as_javascripts_to_fixed_gives_them():
    log = learn("cliff")
    assert check(log, transitions=[r | {"q": f"{r['q']:.4f}"} for r in log["transitions"]]).right


FILES = {
    "argmax": ["argmax_for_max"],
    "cells-and-names": [],
    "epsilon-not-divided": ["epsilon_not_divided"],
    "minus-target": ["flipped_sign"],
    "next-action-not-taken": ["next_action_not_taken"],
    "same-action": ["same_action"],
    "sarsa-draws-twice": ["next_action_not_taken"],
    "sign": ["flipped_sign"],
    "stale-state": ["state_not_advanced"],
    "whole-numbers": ["integer_table"],
}


@pytest.mark.parametrize("name", FILES)
def test_a_short_log_gets_its_cause(name):
    verdict = check(json.loads((Path(__file__).parent / f"logs/log-{name}.json").read_text()))
    assert (verdict.right, codes(verdict)) == (not FILES[name], FILES[name])
    assert (verdict.first_wrong is None) == verdict.right


def relearned(rows, alpha_of, q, algorithm="q_learning"):
    """The same steps in the given order, with right updates of the given table."""
    for number, row in enumerate(rows):
        following = q[row["next_state"]]
        value = following[row["next_action"]] if algorithm == "sarsa" else max(following)
        target = row["reward"] + (0 if row["terminated"] else 0.9 * value)
        entries, action = q[row["state"]], row["action"]
        entries[action] += alpha_of(number, row) * (target - entries[action])
        yield row | {"q": entries[action]}


def zeros():
    return [[0.0] * 4 for _ in range(6)]


LOG = learn("slippery")
ROWS = LOG["transitions"]


@pytest.mark.parametrize("algorithm", ["q_learning", "sarsa"])
def test_a_replay_buffers_log_jumps_and_is_right(algorithm):
    rng = random.Random(0)
    drawn = [rng.choice(ROWS[: n + 1]) | {"next_action": rng.randrange(4)} for n in range(150)]
    rows = list(relearned(drawn, lambda *_: 0.3, zeros(), algorithm))
    verdict = check(LOG, transitions=rows, algorithm=algorithm)
    assert verdict.right
    assert "replay buffer" in verdict.notes[0]


def test_alpha_may_go_by_visits():
    def by_visits(number, row):
        pairs = [(each["state"], each["action"]) for each in ROWS[: number + 1]]
        return pairs.count((row["state"], row["action"])) ** -0.7

    rows = list(relearned(ROWS, by_visits, zeros()))
    assert check(LOG, transitions=rows, alpha={"kind": "visits", "power": 0.7}).right
    assert not check(LOG, transitions=rows, alpha={"kind": "visits"}).right


def test_alpha_may_be_given_in_each_row_and_rounded_like_the_values():
    rows = relearned(ROWS, lambda number, _: 0.99**number, zeros())
    rows = [r | {"alpha": round(0.99**n, 4), "q": round(r["q"], 4)} for n, r in enumerate(rows)]
    assert check(LOG, transitions=rows, alpha=None).right
    with pytest.raises(ValidationError, match="`alpha` is required"):
        check(LOG, alpha=None)


def test_the_first_table_may_be_given_by_number_or_by_name():
    rng, names = random.Random(0), ["up", "down", "left", "right"]
    first = [[rng.random() for _ in names] for _ in range(6)]
    rows = list(relearned(ROWS, lambda *_: 0.3, [list(row) for row in first]))
    assert check(LOG, transitions=rows, initial_q=first).right
    assert not check(LOG, transitions=rows, initial_q=first[::-1]).right
    with pytest.raises(Refusal, match="no row for state"):
        check(LOG, transitions=rows, initial_q=first[:2])

    for row in rows:
        row.update({name: list(divmod(row[name], 3)) for name in ("state", "next_state")})
    assert check(LOG, transitions=rows, initial_q=[first[:3], first[3:]]).right
    rows = [row | {"action": names[row["action"]]} for row in rows]
    keyed = {str(divmod(s, 3)): dict(zip(names, first[s], strict=True)) for s in range(6)}
    assert check(LOG, transitions=rows, initial_q=keyed).right


@pytest.mark.parametrize("bugs", [[], ["truncation_as_terminal"]])
def test_done_does_not_say_why_an_episode_ended_so_both_targets_are_right(bugs):
    log = learn("cliff", bugs)
    for row in log["transitions"]:
        row["done"] = row.pop("terminated") | row.pop("truncated")
    assert check(log).right


def test_sarsa_with_a_step_cap_that_the_log_does_not_mark_is_right():
    log = learn("cliff", algorithm="sarsa", steps=600)
    assert check(log, transitions=[r | {"truncated": False} for r in log["transitions"]]).right


@pytest.mark.parametrize("reward", [0, 1e-4])
def test_a_log_of_zeros_is_right_if_the_values_are_zero_or_round_to_it(reward):
    assert check(LOG, transitions=[row | {"reward": reward, "q": 0} for row in ROWS]).right


@pytest.mark.parametrize("value", [None, float("nan"), float("-inf"), "NaN", "Infinity", ["NA"]])
def test_a_value_that_is_not_a_number_is_reported_as_divergence(value):
    verdict = check(LOG, transitions=[*ROWS[:9], ROWS[9] | {"q": value}, *ROWS[10:]])
    assert (verdict.right, verdict.diverged_at, verdict.first_wrong.index) == (False, 9, 9)
    assert "diverged" in verdict.message


def test_the_bug_that_made_a_table_diverge_is_named():
    rows = [step(0, 0, 1, 0, 0.0)]
    for _ in range(1500):
        rows.append(step(0, 0, 1, 0, rows[-1]["q"] + 0.9 * (1 + 0.9 * rows[-1]["q"])))
    verdict = check(LOG, transitions=rows[1:], alpha=0.9)
    assert (verdict.diverged_at is not None, codes(verdict)) == (True, ["missing_old_value"])
