"""Worlds for the tests of exact answers, and ways to plan in them."""

import random

import numpy as np

from rlcore.algorithms.policy_iteration import PolicyIteration
from rlcore.algorithms.value_iteration import ValueIteration
from rlcore.exact.evaluation.report import EvaluationSpec, evaluate
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout


def builtin(name, **changes):
    return compile_layout(catalogue()[name].changed(**changes))


def grid(*rows, **fields):
    return compile_layout(Layout(grid=list(rows), **fields))


def room(size, **fields):
    """An open, slippery square with the start and the goal in opposite corners."""
    rows = ["S" + "." * (size - 1), *["." * size] * (size - 2), "." * (size - 1) + "G"]
    return grid(*rows, slip=0.2, **fields)


def every_move_costs_one(*rows):
    return grid(*rows, step_reward=-1, tiles={"G": {"kind": "goal", "reward": -1}})


def table(*states, **fields):
    fields.setdefault("start", [1] + [0] * (len(states) - 1))
    return compile_layout(Layout(table=states, **fields))


def maze(size):
    """The rows of a maze with no loops, and the length of its one route."""
    rng, cells = random.Random(0), [["#"] * size for _ in range(size)]
    goal, trail = (size - 2, size - 2), [(0, 0)]
    cells[0][0] = "S"
    while trail:
        r, c = trail[-1]
        ways = [(r + 2, c), (r - 2, c), (r, c + 2), (r, c - 2)]
        ways = [(y, x) for y, x in ways if 0 <= y < size and 0 <= x < size and cells[y][x] == "#"]
        if (r, c) == goal:
            cells[r][c], length, ways = "G", 2 * (len(trail) - 1), []
        if ways:
            y, x = rng.choice(ways)
            cells[y][x] = cells[(r + y) // 2][(c + x) // 2] = "."
            trail.append((y, x))
        else:
            trail.pop()
    return ["".join(row) for row in cells], length


def report(world, **fields):
    return evaluate(world, EvaluationSpec(**fields))


def by_value_iteration(world, gamma, theta=1e-10):
    values = np.zeros(world.table.n_states)
    planner = ValueIteration(world, gamma, values, np.zeros(len(values), np.int32))
    planner.theta = theta
    return values, len(planner.iterate(100_000)[0])


def by_policy_iteration(world, gamma):
    values, actions = np.zeros(world.table.n_states), np.zeros(world.table.n_states, np.int32)
    planner = PolicyIteration(world, gamma, values, actions)
    assert any(planner.iterate(1)[1] for _ in range(100))
    return values
