"""The solution lists every action that ties, and takes a quick one."""

import numpy as np
import pytest

from rlcore.exact.solver.optimum import solve
from tests.rlcore.exact.worlds import grid, report

MIRRORED = [2, 3, 0, 1]  # Up and left change places, and so do down and right.


def symmetric_rows(size):
    cells = np.random.default_rng(0).choice(list(".#X"), (size, size), p=[0.9, 0.08, 0.02])
    cells = np.where(np.tri(size, dtype=bool), cells, cells.T)
    cells[:2, :2] = cells[-2:, -2:] = "."
    cells[0, 0], cells[-1, -1] = "S", "G"
    return ["".join(row) for row in cells]


@pytest.mark.parametrize("gamma", [0.5, 0.999, 1])
@pytest.mark.parametrize(("slip", "step_reward"), [(0, -0.04), (0.2, -0.01), (2 / 3, 0)])
def test_mirrored_actions_tie_on_the_diagonal_of_a_symmetric_grid(slip, step_reward, gamma):
    world = grid(*symmetric_rows(50), slip=slip, step_reward=step_reward)
    diagonal = solve(world, gamma).best[::51]
    assert np.array_equal(diagonal, diagonal[:, MIRRORED])


def test_where_the_discount_hides_the_goal_the_solution_still_takes_a_quick_way():
    rows = "S" + "." * 119, *["." * 120] * 118, "." * 119 + "G"
    world = grid(*rows, slip=2 / 3, max_steps=0)
    assert solve(world, 0.5).best[0].all()
    quickest, taken = (report(world, policy="optimal", gamma=each) for each in (1, 0.5))
    assert taken.evaluation.expected_length < 1.01 * quickest.evaluation.expected_length
