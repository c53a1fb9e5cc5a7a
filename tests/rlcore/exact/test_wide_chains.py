"""A policy's values keep their digits on chains that are too wide to eliminate at once."""

from fractions import Fraction

import numpy as np
import pytest

from rlcore.exact.evaluation.policies import random_view
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout


def walk(targets, chances, ends):
    """A world with one action, whose every step costs 1. The arrays are (states, outcomes)."""
    state = np.indices(targets.shape)[0]
    columns = {"state": state, "action": 0 * state, "next_state": targets, "terminated": ends}
    columns |= {"probability": np.broadcast_to(chances, state.shape), "reward": 0 * state - 1}
    transitions = {name: column.ravel().tolist() for name, column in columns.items()}
    return compile_layout(Layout.model_validate({"transitions": transitions}))


def steps_from_each_row(rows, back, onward):
    """The expected steps of a birth–death chain until it passes its last row, in fractions."""
    to_the_next = [1 / Fraction(onward)]
    for _ in range(rows - 1):
        to_the_next.append((1 + Fraction(back) * to_the_next[-1]) / Fraction(onward))
    return np.array([float(sum(to_the_next[row:])) for row in range(rows)])


@pytest.mark.parametrize(
    ("size", "drift", "least_steps"),
    [(80, 0, 1e4), (80, 1 / 32, 1e10), (90, 3 / 64, 1e15), (80, 1 / 8, 1e38), (330, 0, 1e5)],
)
def test_a_walk_against_a_drift_takes_the_steps_of_its_rows(size, drift, least_steps):
    row, column = np.divmod(np.arange(size * size), size)
    rows, columns = row[:, None] + [-1, 1, 0, 0], column[:, None] + [0, 0, -1, 1]
    targets = rows.clip(0, size - 1) * size + columns.clip(0, size - 1)
    world = walk(targets, [0.25 + drift, 0.25 - drift, 0.25, 0.25], rows == size)
    expected = steps_from_each_row(size, 0.25 + drift, 0.25 - drift)
    assert expected[0] > least_steps
    np.testing.assert_allclose(random_view(world, 1).values, -expected[row], rtol=1e-11)


def test_a_walk_on_a_binary_tree_takes_the_steps_of_its_levels():
    levels = 14
    node = np.arange(1, 2**levels)
    children = np.where(node < 2 ** (levels - 1), [2 * node, 2 * node + 1], node)
    targets = np.column_stack([node // 2, *children]) - 1
    world = walk(targets.clip(0), [0.5, 0.25, 0.25], targets < 0)
    expected = steps_from_each_row(levels, 0.5, 0.5)[::-1]
    level = np.log2(node).astype(int)
    np.testing.assert_allclose(random_view(world, 1).values, -expected[level], rtol=1e-11)


def test_a_random_table_that_ends_very_rarely():
    targets = np.random.default_rng(0).integers(20_000, size=(20_000, 4))
    ends = np.broadcast_to([False, False, False, True], targets.shape)
    world = walk(targets, [0.5, 0.25, 0.25 - 2**-40, 2**-40], ends)
    np.testing.assert_allclose(random_view(world, 1).values, -(2.0**40), rtol=1e-11)
