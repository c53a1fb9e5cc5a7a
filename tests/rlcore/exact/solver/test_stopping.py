"""A solve can be stopped, and leaves nothing half done behind."""

import threading

import numpy as np
import pytest

from rlcore.exact.solver.optimum import optimum, solve
from rlcore.stopping import Stopped, new_stop_flag, watching
from tests.rlcore.exact.worlds import grid


def icy_room(size):
    rows = "S" + "." * (size - 1), *["." * size] * (size - 2), "." * (size - 1) + "G"
    return grid(*rows, slip=2 / 3)


@pytest.mark.parametrize("gamma", [0.99, 1])
def test_a_solve_that_is_stopped_is_not_cached(gamma):
    world, flag = icy_room(21), new_stop_flag()
    flag[0] = 1
    with watching(flag), pytest.raises(Stopped):
        solve(world, gamma)
    assert np.array_equal(solve(world, gamma).values, optimum(world.table, gamma, 1e-8).values)


def test_another_thread_stops_a_solve_that_has_begun():
    table, flag = icy_room(500).table, new_stop_flag()  # A whole solve takes about a second.
    threading.Timer(0.1, flag.fill, [1]).start()
    with watching(flag), pytest.raises(Stopped):
        optimum(table, 0.999, 1e-12)
