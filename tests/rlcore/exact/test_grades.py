"""Grades are judged at each state's own scale, and their parts never contradict each other."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcore.exact.chains.chain import Policy, chain_of
from rlcore.exact.evaluation.grading import grade_actions, policy_gaps
from rlcore.exact.evaluation.mistakes import wrong_states
from rlcore.exact.evaluation.policies import actions_view, random_view
from rlcore.exact.evaluation.regrets import regret_table
from rlcore.exact.evaluation.report import EvaluationSpec, evaluate
from rlcore.exact.solver.optimum import solve
from tests.rlcore.exact.solver.test_scales import lake
from tests.rlcore.exact.worlds import builtin, grid, report, room, table


def sparse_world(rng):
    """A lake or a room of up to 100 × 100, with rewards from 1e-9 to 1e9."""
    size = int(2 * 50 ** rng.random())
    cells = rng.choice(list(".#XB"), (size, size), p=[0.9, 0.05, 0.048, 0.002])
    cells[0, 0], cells[-1, -1] = "S", "G"
    goal, other, trap, step = 10.0 ** rng.integers(-9, 10, 4)
    tiles = {
        "G": {"kind": "goal", "reward": goal},
        "B": {"kind": "goal", "reward": other},
        "X": {"kind": "trap", "reward": -trap * rng.integers(2)},
    }
    step = -step if rng.random() < 0.3 else 0.0
    return grid(
        *map("".join, cells), tiles=tiles, step_reward=step, slip=rng.choice([0, 0.2, 2 / 3])
    )


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 2**32), st.sampled_from([0.5, 0.9, 0.99, 1]))
def test_optimal_gap_and_mistakes_never_contradict_each_other(seed, gamma):
    rng = np.random.default_rng(seed)
    world = sparse_world(rng)
    solution, n_states = solve(world, gamma), world.table.n_states
    tied = (solution.best * rng.random(solution.best.shape)).argmax(axis=1)
    slightly_off = np.where(rng.random(n_states) < 3 / n_states, 0, solution.actions)
    for actions in (solution.actions, tied, slightly_off, np.ones(n_states, np.int32)):
        got = evaluate(world, EvaluationSpec(actions=actions, gamma=gamma), episodes=False)
        grade, wrong = got.evaluation, wrong_states(world, got)
        assert got.mistake_count == len(wrong)
        if grade.gap is None:
            assert (gamma, grade.optimal) == (1, False)
            continue
        reached = chain_of(world.table, Policy(got.actions), world.table.starts).states
        errs, margin = bool(np.isin(reached, wrong).any()), solution.margin[0]
        assert grade.value <= grade.optimal_value
        assert grade.gap == pytest.approx(grade.optimal_value - grade.value, abs=2 * margin)
        assert grade.gap == policy_gaps(world, got.actions[None], gamma)[0]
        assert errs or grade.gap == 0
        assert not (grade.optimal and (errs or grade.gap > 0))
        assert grade.optimal or grade.gap > 0 or "not optimal" in " ".join(grade.notes)
        if actions is solution.actions:
            assert (grade.optimal, wrong) == (True, [])


def test_on_a_large_lake_always_down_and_the_random_policy_are_not_optimal():
    world = lake(48)
    best = report(world, policy="optimal", gamma=0.9)
    assert (best.evaluation.optimal, best.mistake_count) == (True, 0)
    assert best.evaluation.value == pytest.approx(3.659389e-12, rel=1e-6, abs=0)
    assert best.evaluation.expected_length == pytest.approx(346.92, abs=0.005)
    for poor in ({"actions": "down"}, {"policy": "random"}):
        grade = report(world, gamma=0.9, **poor).evaluation
        assert not grade.optimal
        assert 0.9 * 3.659389e-12 < grade.gap <= 3.66e-12


def test_a_detour_to_a_goal_that_is_worth_very_little_is_not_optimal():
    world = grid("S" + "." * 98 + "G", *["." * 100] * 19, step_reward=0, gamma=0.8)
    detour = np.full((20, 100), 3)
    detour[:19, 0], detour[:, 99] = 1, 0
    grade = report(world, actions=detour.ravel()).evaluation
    assert (grade.optimal, grade.expected_length) == (False, 137)
    assert grade.gap == pytest.approx(0.8**98 - 0.8**136, rel=1e-7, abs=0)


def test_a_huge_reward_behind_a_wall_hides_no_mistake():
    world = grid("S..G#.B", "....#..", tiles={"B": {"kind": "goal", "reward": 1e9}}, gamma=0.9999)
    got = report(world, actions=[1, 3, 3, -1, -1, 3, -1, 3, 3, 3, 0, -1, 3, 0])
    assert got.evaluation.gap == pytest.approx(0.08, abs=1e-3)
    assert [mistake.state for mistake in got.mistakes] == [0]


def test_a_tiny_mistake_after_a_huge_reward_has_its_own_gap():
    world = table([[(1, 1, 1e9, False)]] * 2, [[(1, 1, 0, True)], [(1, 1, 1e-9, True)]], gamma=0.5)
    grade = report(world, actions=0).evaluation
    assert (grade.optimal, grade.gap) == (False, pytest.approx(0.5e-9, rel=1e-12, abs=0))


def test_a_cycle_of_huge_rewards_that_pays_a_little_gains_without_bound():
    world = table([[(1, 1, 1e9, False)]], [[(1, 0, -1e9 + 1e-3, False)]])
    assert "gain without bound" in random_view(world, 1).notes[0]


@pytest.mark.parametrize("size", [8, 60])
def test_tiny_values_keep_their_digits(size):
    world, gamma = room(size, step_reward=0), 0.3
    chain = chain_of(
        world.table, Policy(np.full(size**2, 3, np.int32)), np.arange(size**2 - 1, dtype=np.int32)
    )
    sources, expected = np.repeat(chain.states, np.diff(chain.offsets)), np.zeros(size**2 - 1)
    for _ in range(8 * size):
        ahead = np.bincount(sources, chain.probability * expected[chain.target])
        expected = chain.gains[:, 0] + gamma * ahead
    assert 0 < expected[0] < 0.1**size
    values = actions_view(world, np.full(size**2, 3), gamma).values[:-1]
    assert values == pytest.approx(expected, rel=1e-11, abs=0)


def test_values_of_a_wandering_policy_keep_their_digits_far_from_the_goal():
    world = room(60, step_reward=0)
    values = random_view(world, 0.5).values
    square = np.pad(values.reshape(60, 60), 1, "edge")
    around = square[:-2, 1:-1] + square[2:, 1:-1] + square[1:-1, :-2] + square[1:-1, 2:]
    assert 0 < values[0] < 1e-60
    assert values[:-120] == pytest.approx(0.5 * around.ravel()[:-120] / 4, rel=1e-12, abs=0)


def test_regrets_are_zero_exactly_for_the_actions_that_tie():
    regrets = regret_table(grid("S.", ".G", step_reward=0), 0.5)
    assert regrets.tolist() == [
        [0.25, 0, 0.25, 0],
        [0.5, 0, 0.75, 0.5],
        [0.75, 0.5, 0.5, 0],
        [0] * 4,
    ]


def test_a_mistake_is_found_where_the_values_underflow():
    got = report(grid("S" + "." * 400 + "G", step_reward=0), actions="left", gamma=0.1)
    assert (got.evaluation.gap, got.evaluation.optimal, got.mistake_count) == (0, False, 401)
    assert "rounds to 0" in got.evaluation.notes[0]


def test_gaps_and_brief_grades_agree_with_full_grades_in_any_batch():
    world, rng = builtin("frozen-lake-8x8"), np.random.default_rng(0)
    actions = rng.integers(4, size=(600, 64)).repeat(2, axis=0)
    actions[5:9] = solve(world, 0.99).actions
    full, brief = (grade_actions(world, actions, 0.99, cap) for cap in (200, None))
    for row in (0, 4, 5, 8, 9, 777, 1199):
        assert grade_actions(world, actions[row, None], 0.99, 200).tobytes() == full[row].tobytes()
    assert policy_gaps(world, actions, 0.99).tolist() == full["gap"].tolist()
    assert brief[["gap", "optimal"]].tolist() == full[["gap", "optimal"]].tolist()
    assert np.flatnonzero(full["optimal"]).tolist() == [5, 6, 7, 8]
    assert np.isnan([brief["expected_return"], brief["path_length"]]).all()


@pytest.mark.parametrize("size", [201, 202, 203, 204])
def test_a_large_component_whose_episodes_last_very_long(size):
    # Each step goes forward or starts again, so each state doubles the wait: 2^(n + 1) − 2 steps.
    chain = [[[(0.5, s + 1, 1, s + 1 == size), (0.5, 0, 1, False)]] for s in range(size)]
    values = random_view(table(*chain, [[(1, size, 0, True)]]), 1).values
    expected = 2.0 ** (size + 1) - 2.0 ** np.arange(1, size + 2)
    assert values == pytest.approx(expected, rel=1e-12, abs=0)
