"""Endless policies, ties, cycles, far goals and bad requests, worked by hand."""

import numpy as np
import pytest

from rlcore.exact import work
from rlcore.exact.evaluation.grading import grade_q_tables
from rlcore.exact.evaluation.policies import solution_view
from rlcore.exact.solver.optimum import optimum, solve
from tests.rlcore.exact import worlds
from tests.rlcore.exact.worlds import builtin, by_policy_iteration, grid, report, table


def goes(state, reward, ends=False):
    return [(1, state, reward, ends)]


def test_policy_iteration_recovers_from_a_policy_that_never_ends():
    assert by_policy_iteration(worlds.every_move_costs_one("S.G"), 1)[0] == -2


def test_policy_iteration_does_not_cycle_on_ties():
    world = grid("G...G", ".....", "..S..", ".....", "G...G", slip=0.2)
    assert by_policy_iteration(world, 0.9) == pytest.approx(solve(world, 0.9).values)


def test_a_goal_behind_a_wall():
    world = worlds.every_move_costs_one("S#G")
    planned = worlds.by_value_iteration(world, 0.99)[0], by_policy_iteration(world, 0.99)
    assert [values[0] for values in (*planned, solve(world, 0.99).values)] == pytest.approx(
        [-100] * 3
    )
    view = solution_view(world, 1)
    assert (np.isnan(view.values[0]), view.values[2], len(view.path)) == (True, 0, 0)
    assert "no goal can be reached" in view.notes[0]


def test_when_every_action_ties_the_solution_ends_and_a_loop_is_a_mistake():
    world = builtin("trap-4x3", step_reward=0, gamma=1)
    assert solution_view(world, 1).path[-1] == 3
    left = report(world, actions="left")
    assert (left.evaluation.gap, left.evaluation.optimal) == (pytest.approx(1), False)
    assert {(m.state, m.in_loop) for m in left.mistakes} == {
        (0, True),
        (4, True),
        (8, True),
        (6, True),
    }


@pytest.mark.parametrize(("back", "value", "note"), [(-0.5, np.inf, "pays"), (-1, -2, "cancel")])
def test_a_cycle_of_gains_and_losses(back, value, note):
    world = table([goes(1, 1), goes(0, -5, True)], [goes(0, back), goes(1, -3, True)], gamma=1)
    assert solve(world, 1).values[0] == value
    assert note in solve(world, 1).notes[0]
    circling = report(world, actions=0, max_steps=2**31 - 2).evaluation
    assert (circling.value, circling.expected_return) == (None, (2**30 - 1) * (1 + back))


def test_a_free_loop_beats_a_gain_that_is_lost_again():
    world = table([goes(0, 0), goes(1, 1)], [goes(1, -2, True)] * 2)
    assert solve(world, 1).values.tolist() == by_policy_iteration(world, 1).tolist() == [0, -2]
    assert worlds.by_value_iteration(world, 1)[0][0] == 1


@pytest.mark.parametrize("gamma", [0, 0.9, 1])
def test_no_rewards_give_values_of_zero(gamma):
    world = grid("S.G", step_reward=0, tiles={"G": {"kind": "goal", "reward": 0}})
    view = solution_view(world, gamma)
    assert (view.values.tolist(), view.path.tolist()) == ([0, 0, 0], [0, 1, 2])


def test_a_tiny_success_rate_keeps_its_digits():
    world = grid("X" * 41, "S" + "." * 39 + "G", "X" * 41, slip=2 / 3)
    rate = report(world, actions="right").evaluation.success_rate
    assert rate == pytest.approx(3.0**-40, rel=1e-9, abs=0)


def test_a_large_maze_is_solved_by_its_shortest_path_though_far_values_tie():
    rows, length = worlds.maze(512)
    assert len(solution_view(grid(*rows), 0.95).path) == length + 1


def test_never_ending_is_not_optimal_even_if_discounting_hides_the_goal():
    got = report(grid("S" + "." * 99 + "G"), actions="left", gamma=0.5).evaluation
    assert (got.gap, got.optimal) == (0, False)


def test_past_the_work_limit_values_are_null(monkeypatch):
    monkeypatch.setattr(work, "WORK_LIMIT", 10)
    solution = optimum(builtin("frozen-lake").table, 0.99, 1e-8)
    assert np.isnan(solution.values).all()
    assert "work limit" in solution.notes[0]


def test_a_tolerance_below_rounding_is_noted():
    assert "Floating point" in solve(builtin("frozen-lake"), 0.99, 1e-20).notes[0]


def test_grades_do_not_depend_on_the_batch_and_survive_diverged_tables():
    world, q = builtin("frozen-lake"), np.random.default_rng(0).normal(size=(9, 16, 4))
    q[0], q[1, :, 2] = np.nan, np.inf
    alone = [grade_q_tables(world, one[None], 0.99, 100).tobytes() for one in q]
    assert grade_q_tables(world, q, 0.99, 100).tobytes() == b"".join(alone)


def test_a_q_table_may_leave_out_the_walls():
    got = report(grid("S.G", "##."), q=[[0, 0, 0, 2]] * 3 + [[0, 1, 0, 0]])
    assert (got.arrows, got.evaluation.optimal) == (["→→G", "##↓"], True)
    assert [(m.cell, m.action, m.best_actions) for m in got.mistakes] == [((1, 2), 1, [0])]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "exactly one"),
        ({"actions": [0, 1]}, "2 entries"),
        ({"actions": [0, None, None]}, "state 1 has no action"),
        ({"actions": [0, 1.5, 0]}, "entry 1"),
        ({"actions": True}, "not an action"),
        ({"probabilities": [0.5, 0.4, 0, 0]}, "sum to 0.9"),
        ({"q": [[0, 0]] * 3}, "row of 4"),
    ],
)
def test_a_bad_policy_is_refused_with_the_cause(fields, cause):
    with pytest.raises(ValueError, match=cause):
        report(grid("S.G"), **fields)
