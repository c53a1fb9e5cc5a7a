"""A world's table in the form that the loop reads fastest."""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.kernel import bare, index, kernel
from rlcore.memory import remember
from rlcore.worlds.compiler import World
from rlcore.worlds.table import Table

_FEW = 8  # With more outcomes than this, a binary search is faster.


class Course(NamedTuple):
    """If every action has one outcome, `thresholds` is empty, and a row is its own outcome."""

    table: Table
    reward: Floats  # (outcomes,)
    next_state: Ints  # (outcomes,)
    terminated: Bools  # (outcomes,)
    thresholds: Floats  # (outcomes,) the cumulative probability within a row, but ∞ at its end
    wide: bool  # Whether any action has many outcomes.
    available: Bools  # (states, actions) A wall allows every action, since it may open later.

    @property
    def nbytes(self) -> int:
        copies = () if len(self.thresholds) else (self.reward, self.next_state, self.terminated)
        arrays = (self.thresholds, self.available, *copies)
        return self.table.nbytes + sum(array.nbytes for array in arrays)


def course_of(world: World) -> Course:
    return remember(("course", world.layout.digest), lambda: _course(world.table))


def _course(table: Table) -> Course:
    available, most = table.available, int(np.diff(table.offsets).max())
    available = available | ~available.any(axis=1, keepdims=True)
    if most == 1:
        own = np.minimum(table.offsets[:-1], len(table.reward) - 1)
        outcomes = table.reward[own], table.next_state[own], table.terminated[own]
        return Course(table, *outcomes, np.empty(0), False, available)
    thresholds = np.empty(len(table.probability))
    _accumulate(table.offsets, table.probability, thresholds)
    outcomes = table.reward, table.next_state, table.terminated
    return Course(table, *outcomes, thresholds, most > _FEW, available)


@kernel
def _accumulate(offsets: Longs, probability: Floats, thresholds: Floats) -> None:
    for row in range(len(offsets) - 1):
        total = 0.0
        for outcome in range(offsets[row], offsets[row + 1]):
            total += probability[outcome]
            thresholds[outcome] = total if outcome + 1 < offsets[row + 1] else np.inf


@bare
def narrow_down(course: Course, row: int, uniform: float) -> int:
    """An outcome of a long row that is at most a few before the one that `uniform` draws."""
    outcome = index(course.table.offsets[row])
    count = course.table.offsets[row + 1] - outcome
    while count > _FEW:
        half = count >> 1
        outcome += half * int(course.thresholds[index(outcome + half - 1)] <= uniform)
        count -= half
    return index(outcome)


@bare
def find_outcome(course: Course, outcome: int, uniform: float) -> int:
    """The first outcome from this one on whose threshold exceeds `uniform`."""
    thresholds = course.thresholds
    # Most rows have at most three outcomes. Adding is faster than an unpredictable branch.
    outcome += int(thresholds[outcome] <= uniform)
    outcome += int(thresholds[outcome] <= uniform)
    while thresholds[outcome] <= uniform:
        outcome = index(outcome + 1)
    return outcome
