"""The solution is right on each state's own scale, however large or small that is."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from rlcore.exact.solver.optimum import solve
from tests.rlcore.exact.solver.textbook import evaluated, optimal_q
from tests.rlcore.exact.worlds import grid, report, table

UP, DOWN, LEFT, RIGHT = range(4)


def tile(kind, reward):
    return {"kind": kind, "reward": reward}


def with_corners(cells, **fields):
    cells[0, 0], cells[-1, -1] = "S", "G"
    return grid(*map("".join, cells), max_steps=0, **fields)


def lake(size):
    """A hole wherever the row and the column are both 2 modulo 4."""
    cells = np.full((size, size), ".")
    cells[2::4, 2::4] = "X"
    return with_corners(cells, slip=2 / 3, step_reward=0, tiles={"X": tile("trap", 0)})


def sparse_world(seed, size, is_lake):
    """Each reward is drawn from 18 orders of magnitude."""
    rng = np.random.default_rng(seed)
    goal, bonus, trap, step = 10.0 ** rng.uniform(-9, 9, 4)
    shares = [0.95, 0, 0.05, 0] if is_lake else [0.838, 0.15, 0.01, 0.002]
    tiles = {"G": tile("goal", goal), "B": tile("goal", bonus)}
    return with_corners(
        rng.choice(list(".#XB"), (size, size), p=shares),
        slip=2 / 3 if is_lake else rng.choice([0, 0.2]),
        step_reward=-step * (rng.random() < 0.25),
        tiles={**tiles, "X": tile("trap", -trap * rng.integers(2))},
    )


def assert_as_good_as_the_textbook(world, gamma, tolerance=1e-8):
    solution, acts = solve(world, gamma, tolerance), world.table.acts
    q = optimal_q(world.table, gamma)
    worth, scale = (each[acts] for each in evaluated(world.table, solution.actions, gamma))
    optimal = q.max(axis=1)[acts]
    allowed = tolerance * np.minimum(scale, 1) + 1e-11 * scale + 1e-280
    assert np.all(np.abs(solution.values[acts] - optimal) <= allowed)
    assert np.all(optimal - worth <= allowed)
    loss, best = optimal[:, None] - q[acts], solution.best[acts]
    assert np.all(best[(loss == 0) & (scale > 1e-250)[:, None]])
    assert not np.any(best & (loss > 3 * allowed[:, None] + 1e-13 * np.abs(q).max()))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 2**32), st.integers(3, 50), st.booleans(), st.sampled_from([0.5, 0.9, 0.99]))
@example(1, 100, True, 0.95)
@example(2, 100, False, 0.95)
def test_sparse_rewards_of_any_size_are_solved_in_relative_terms(seed, size, is_lake, gamma):
    assert_as_good_as_the_textbook(sparse_world(seed, size, is_lake), gamma)


def test_the_far_goal_of_a_lake_is_always_reached():
    world = lake(48)
    assert solve(world, 0.9).values[0] == pytest.approx(3.659389e-12, rel=1e-6, abs=0)
    played = report(world, policy="optimal", gamma=0.9).evaluation
    assert (played.success_rate, played.expected_length) == pytest.approx((1, 346.92), abs=0.005)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-8])
def test_a_large_lake_is_right_at_the_default_discount(tolerance):
    assert_as_good_as_the_textbook(lake(100), 0.95, tolerance)


def test_a_detour_to_a_far_goal_does_not_tie():
    solution = solve(grid("S" + "." * 98 + "G", *["." * 100] * 19, step_reward=0), 0.8)
    assert solution.values[0] == pytest.approx(3.182869e-10, rel=1e-6, abs=0)
    assert solution.best[0].tolist() == [False, False, False, True]


@pytest.mark.parametrize("gamma", [0.9999, 1])
def test_a_large_reward_behind_a_wall_changes_nothing(gamma):
    solution = solve(grid("S..G#.B", "....#..", tiles={"B": tile("goal", 1e9)}), gamma)
    assert np.flatnonzero(solution.best[0]).tolist() == [RIGHT]
    assert solution.margin[0] < 1e-9


@pytest.mark.skipif(np.finfo(np.longdouble).minexp > -2000, reason="needs a wider float")
def test_actions_are_optimal_where_values_underflow():
    world, gamma = lake(40), 1e-12  # The start is worth less than 1e-900.
    solution, acts = solve(world, gamma), world.table.acts
    q = optimal_q(world.table, gamma, np.longdouble)[acts]
    share = q / q.max(axis=1, keepdims=True)
    assert solution.values[0] == 0
    assert np.all(share[np.arange(len(q)), solution.actions[acts]] > 1 - 1e-8)
    assert np.all(share[solution.best[acts]] > 1 - 1e-7)


@pytest.mark.parametrize("noise", [-2e-7, 2e-7])
def test_a_value_that_is_0_because_large_rewards_cancel_ties_with_0(noise):
    def both(state, reward, ends=False):
        return [[(1, state, reward, ends)]] * 2

    choice = [[(1, 1, 0, False)], [(1, 0, 0, True)]]
    world = table(choice, both(2, 0), both(3, 0), both(4, 9e8), both(4, -1e9 + noise, True))
    assert solve(world, 0.9).best[0].tolist() == [True, True]


def test_a_table_that_mixes_fast_keeps_the_digits_of_its_small_half():
    rng = np.random.default_rng(0)

    def action(state):  # Even states lead only to even states, and pay much less.
        after = 2 * rng.integers(300, size=4) + state % 2
        return [(0.25, each, rng.random() * (1e9 if state % 2 else 1e-9), False) for each in after]

    world = table(*([action(state) for _ in range(3)] for state in range(600)))
    assert_as_good_as_the_textbook(world, 0.9)


def test_a_tiny_reward_for_bumping_is_unbounded_beside_a_large_cost():
    solution = solve(grid("S.G", step_reward=-1000, bump_reward=1e-9), 1)
    assert solution.values.tolist() == [np.inf, np.inf, 0]


@pytest.mark.parametrize(
    ("there", "back", "value", "notes"),
    [
        (2e-9, -1e-9, np.inf, ["pays"]),
        (1e9, -1e9 + 0.01, np.inf, ["pays"]),
        (1e-9, -1e-9, 1e9, ["cancel"]),
        (1e-9, -2e-9, 1e9, []),
    ],
)
def test_a_cycle_is_judged_by_its_own_rewards(there, back, value, notes):
    """States 0 and 1 form the cycle. Either can leave it for a prize, and pay more to return."""
    prize = [(1, 2, 1e9, False)]
    after_prize = [[(1, 3, -1e9, False)], [(1, 2, 0, True)]]
    way_back = [[(1, 0, -1e9, False)]] * 2
    cycle = [[(1, 1, there, False)], prize], [[(1, 0, back, False)], prize]
    solution = solve(table(*cycle, after_prize, way_back), 1)
    assert solution.values[0] == pytest.approx(value)
    assert len(solution.notes) <= len(notes) + 1  # One may say that 1e9 has too few digits.
    found = [word for word in ("pays", "cancel") if word in " ".join(solution.notes)]
    assert found == notes


@pytest.mark.parametrize("share_that_differs", [0.1, 1])
@pytest.mark.parametrize("n_actions", [2, 6])
def test_states_whose_moves_are_only_nearly_alike(n_actions, share_that_differs):
    rng, size = np.random.default_rng(0), 1200

    def actions(state):
        change = rng.integers(3) if rng.random() < share_that_differs else None
        chance = rng.random() if change == 0 else 0.7
        rows = [
            [
                (chance, (state + action) % size, rng.random(), False),
                (1 - chance, (state - 1) % size, 0, change == 1),
            ]
            for action in range(n_actions)
        ]
        if change == 2:  # The outcomes have the same next states, but belong to other actions.
            rows[:2] = [
                [(1, *rows[0][0][1:])],
                [(1 / 3, *each[1:]) for each in rows[0][1:] + rows[1]],
            ]
        return rows

    assert_as_good_as_the_textbook(table(*map(actions, range(size))), 0.9)
