"""The solver uses only the actions that are available in each state."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlcore.exact.solver.backups import action_values
from rlcore.exact.solver.optimum import solve
from tests.rlcore.exact.worlds import builtin, grid, table


def test_an_action_that_is_not_available_is_worth_minus_infinity_and_a_wall_0():
    world = table([[], [(1, 0, -2, True)]])
    assert action_values(world.table, np.zeros(1), 0.9).tolist() == [[-np.inf, -2]]
    assert action_values(grid("S#G").table, np.zeros(3), 0.9)[1].tolist() == [0] * 4


@pytest.mark.parametrize(("reward", "value"), [(-1, -np.inf), (0, 0), (1, np.inf)])
def test_an_endless_state_takes_its_only_action(reward, value):
    solution = solve(table([[], [(1, 0, reward, False)]]), 1)
    assert (solution.values[0], solution.actions[0]) == (value, 1)
    assert solution.best.tolist() == [[False, True]]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 2**32), st.integers(1, 80), st.sampled_from([0, 0.9, 0.999, 1]))
def test_leaving_an_action_out_is_the_same_as_making_it_ruinous(seed, size, gamma):
    rng = np.random.default_rng(seed)
    available = rng.random((size, 6)) < 0.4
    available[np.arange(size), rng.integers(6, size=size)] = True

    def action():
        going_on = [(0.45, rng.integers(size), rng.normal(), False) for _ in range(2)]
        return [*going_on, (0.1, 0, -1, True)]

    rows = [[action() if each else [] for each in row] for row in available]
    ruinous = [[outcomes or [(1, 0, -1e6, True)] for outcomes in row] for row in rows]
    masked, expected = solve(table(*rows), gamma), solve(table(*ruinous), gamma)
    assert masked.values == pytest.approx(expected.values, abs=1e-9)
    assert np.array_equal(masked.best, expected.best)
    assert np.array_equal(masked.actions, expected.actions)


def test_the_gambler_of_sutton_and_barto():
    solution = solve(builtin("gambler"), 1)
    expected = [0.002066, 0.043463, 0.16, 0.4, 0.64, 0.964333]
    assert solution.values[[1, 10, 25, 50, 75, 99]] == pytest.approx(expected, abs=5e-7)
    stakes = [(np.flatnonzero(solution.best[capital]) + 1).tolist() for capital in (50, 51)]
    assert stakes == [[50], [1, 49]]


def test_the_car_rental_of_sutton_and_barto():
    solution = solve(builtin("car-rental"), 0.9)
    assert solution.values[[0, 220, 440]] == pytest.approx([421.4141, 574.9483, 636.9896], abs=1e-4)
    moved = [5, 5, 5, 5, 4, 4, 3, 3, 3, 3, 2, 2, 2, 2, 2, 1, 1, 1, 0, 0, 0]
    assert (solution.actions[420:] - 5).tolist() == moved
