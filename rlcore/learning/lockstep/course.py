"""A world's table in the form that the loop reads fastest."""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Longs
from rlcore.kernel import bare, index, kernel
from rlcore.memory import remember
from rlcore.worlds.compiler import World
from rlcore.worlds.table import Table

_FEW = 8  # With more outcomes than this, a binary search is faster.


class Course(NamedTuple):
    table: Table
    # (outcomes,) each outcome's cumulative probability within its row, but ∞ for a row's last one.
    # It is empty if every action has only one outcome.
    thresholds: Floats
    wide: bool  # Whether any action has many outcomes.


class _Derived(NamedTuple):
    thresholds: Floats
    wide: bool
    available: Bools

    @property
    def nbytes(self) -> int:
        return self.thresholds.nbytes + self.available.nbytes


def course_of(world: World) -> Course:
    thresholds, wide, _ = _derived(world)
    return Course(world.table, thresholds, wide)


def choices_of(world: World) -> Bools:
    """(states, actions) what a learner may take. A wall allows all, since it may open later."""
    return _derived(world).available


def _derived(world: World) -> _Derived:
    def derive() -> _Derived:
        table = world.table
        available, most = table.available, int(np.diff(table.offsets).max())
        thresholds = np.empty(len(table.probability) if most > 1 else 0)
        if most > 1:
            _accumulate(table.offsets, table.probability, thresholds)
        return _Derived(thresholds, most > _FEW, available | ~available.any(axis=1, keepdims=True))

    return remember(("course", world.layout.digest), derive)


@kernel
def _accumulate(offsets: Longs, probability: Floats, thresholds: Floats) -> None:
    for row in range(len(offsets) - 1):
        total = 0.0
        for outcome in range(offsets[row], offsets[row + 1]):
            total += probability[outcome]
            thresholds[outcome] = total if outcome + 1 < offsets[row + 1] else np.inf


@bare
def find_outcome(course: Course, row: int, uniform: float) -> int:
    """The first outcome of a row whose cumulative probability exceeds `uniform`."""
    thresholds, outcome = course.thresholds, index(course.table.offsets[row])
    if course.wide:
        count = course.table.offsets[row + 1] - outcome
        while count > _FEW:
            half = count >> 1
            outcome += half * int(thresholds[index(outcome + half - 1)] <= uniform)
            count -= half
    # Most rows have at most three outcomes. Adding is faster than an unpredictable branch.
    outcome = index(outcome) + int(thresholds[index(outcome)] <= uniform)
    outcome += int(thresholds[outcome] <= uniform)
    while thresholds[outcome] <= uniform:
        outcome = index(outcome + 1)
    return outcome
