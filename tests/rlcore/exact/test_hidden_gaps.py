"""Discounting and rounding must not make a poor policy look optimal, or a good one aimless."""

import numpy as np
import pytest

from benchmarks.worlds import KINDS
from rlcore.exact.evaluation.mistakes import wrong_states
from rlcore.exact.evaluation.policies import actions_view
from rlcore.exact.evaluation.report import EvaluationSpec, evaluate
from rlcore.learning.train import train
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

CORRIDOR = Layout(grid=["S" + "." * 599 + "G"])
LONG_LAKE = catalogue()["frozen-lake"].changed(grid=["HS" + "F" * 40 + "G"], slip=0, gamma=0.5)


def graded(layout, **fields):
    return evaluate(compile_layout(layout), EvaluationSpec(**fields)).evaluation


@pytest.mark.parametrize(
    ("layout", "poor"), [(CORRIDOR, {"policy": "random"}), (LONG_LAKE, {"actions": "left"})]
)
def test_a_policy_that_misses_a_goal_that_the_discount_almost_hides_has_a_gap(layout, poor):
    evaluation = graded(layout, **poor)
    assert not evaluation.optimal
    assert 0 < evaluation.gap < 1e-12
    assert graded(layout, actions="right").optimal


def test_a_trap_that_pays_as_well_as_the_goal_is_as_good():
    assert graded(
        Layout(grid=["XSG"], tiles={"X": {"kind": "trap", "reward": 1}}), actions="left"
    ).optimal


def test_a_loop_of_equally_good_moves_is_a_wrong_state():
    world = compile_layout(Layout(grid=["S.G"], step_reward=0))
    assert wrong_states(world, actions_view(world, np.array([2, 3, 0]), 1.0)) == [0]


def test_a_wide_error_bound_does_not_hide_a_plain_gap():
    actions = [3, 3, 3, 0, 0, 0, 0, 0, 3, 3, 0, 2]
    near, at_one = (
        graded(catalogue()["russell-norvig-4x3"], actions=actions, gamma=gamma)
        for gamma in (1 - 1e-8, 1)
    )
    assert near.gap == pytest.approx(at_one.gap, abs=1e-5) != 0
    tiles = {"B": {"kind": "goal", "reward": 1e12}, "X": {"kind": "trap", "reward": 0}}
    assert graded(Layout(grid=["XS.G#B."], tiles=tiles), actions="left").gap == pytest.approx(0.91)


@pytest.mark.parametrize(
    ("layout", "gamma", "steps"), [("cliff-walking", 0.1, 13), (CORRIDOR, 0.95, 600)]
)
def test_policy_iteration_ends_with_a_policy_that_heads_for_the_goal(layout, gamma, steps):
    [planned] = train(layout, algorithm="policy_iteration", gamma=gamma)
    assert len(planned.policy().path) == steps + 1


def test_among_equal_actions_on_ice_the_solution_takes_quick_ones():
    room = Layout(grid=["S" + "." * 29] + ["." * 30] * 28 + ["." * 29 + "G"], slip=2 / 3)
    quickest = graded(room.changed(step_reward=-1), policy="optimal", gamma=1).expected_length
    assert graded(room, policy="optimal", gamma=0.5).expected_length < 1.05 * quickest


@pytest.mark.parametrize(
    "layout",
    [
        Layout(**KINDS["walls"]((170, 170))),
        Layout(**KINDS["lake"]((48, 48)), gamma=0.8),
    ],
    ids=["the goal is beyond the sweeps", "the start is worth less than theta"],
)
def test_converged_value_iteration_is_optimal(layout):
    policy = train(layout, algorithm="value_iteration")[0].policy()
    assert policy.converged
    assert (policy.evaluation.optimal, policy.evaluation.gap, policy.wrong_states) == (True, 0, [])


def test_an_agent_that_can_rest_takes_no_tiny_risk_of_a_loss():
    # Climbing all four rungs has a chance of 1e-400, but an agent that keeps trying will succeed.
    climb = [[[1e-100, rung + 1, 0, False], [1, 0, 0, False]] for rung in range(4)]
    rest, fall = [[1, 0, 0, False]], [[1, 4, -1, True]]
    states = [[climb[0], rest], *([rung, []] for rung in climb[1:]), [fall, []]]
    evaluation = graded(Layout(table=states, start=[1, 0, 0, 0, 0]), policy="optimal", gamma=1)
    assert (evaluation.value, evaluation.optimal_value, evaluation.optimal) == (0, 0, True)


def test_among_equal_actions_in_a_small_world_the_solution_takes_the_quickest():
    rows = [".#.....", "G..X#.C", ".S###..", "...C#..", "....C..", "......."]
    layout = Layout(grid=rows, slip=2 / 3, step_reward=0)
    assert graded(layout, policy="optimal", gamma=1).expected_length == pytest.approx(6)


def test_a_loop_is_a_mistake_even_if_the_solution_loops_somewhere_else():
    world = compile_layout(Layout(grid=["S.G#."]))
    assert wrong_states(world, actions_view(world, np.array([3, 2, 0, 0, 0]), 0.9)) == [0, 1]
