"""A world's table in the form that the loop reads fastest.

A random number u draws the first outcome of a row whose threshold exceeds u. A threshold is the
cumulative probability within the row, except that the row's last threshold is ∞.
"""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.kernel import bare, index, kernel
from rlcore.memory import remember
from rlcore.worlds.compiler import World
from rlcore.worlds.table import Table

_FEW = 4  # A row with more outcomes than this is not searched from its beginning.


class Course(NamedTuple):
    table: Table
    reward: Floats  # (outcomes,)
    next_state: Ints  # (outcomes,)
    terminated: Bools  # (outcomes,)
    available: Bools  # (states, actions) A wall allows every action, since it may open later.
    is_random: bool  # If it is not, each row is its own outcome, and the fields below are unused.
    # On a slippery grid, all rows with several outcomes have the same thresholds. The first three
    # are then kept here, and `thresholds` is empty.
    common: tuple[float, float, float]
    thresholds: Floats  # (outcomes,)
    # For a row of n outcomes, entry i says where to begin the search if i ≤ n u < i + 1. This is
    # the guide table of Chen and Asau (1974). It is empty if every row is short.
    guide: Ints

    @property
    def nbytes(self) -> int:
        copies = () if self.is_random else (self.reward, self.next_state, self.terminated)
        arrays = (self.available, self.thresholds, self.guide, *copies)
        return self.table.nbytes + sum(array.nbytes for array in arrays)


def course_of(world: World) -> Course:
    return remember(("course", world.layout.digest), lambda: _course(world.table))


def _course(table: Table) -> Course:
    available, counts = table.available, np.diff(table.offsets)
    available = available | ~available.any(axis=1, keepdims=True)
    most, longest_row = int(counts.max()), table.offsets[counts.argmax()]
    own = slice(None) if most > 1 else np.minimum(table.offsets[:-1], len(table.reward) - 1)
    outcomes = table.reward[own], table.next_state[own], table.terminated[own]

    chances = table.probability[longest_row : longest_row + most]
    alike = most <= _FEW and _all_rows_have(chances, table.offsets, table.probability)
    common = (*np.cumsum(chances[:-1]).tolist(), np.inf, np.inf, np.inf)[:3]
    size = 0 if alike else len(table.probability)
    thresholds, guide = np.empty(size), np.empty(size * (most > _FEW), np.int32)
    if not alike:
        _accumulate(table.offsets, table.probability, thresholds, guide)
    return Course(table, *outcomes, available, most > 1, common, thresholds, guide)


@kernel
def _all_rows_have(chances: Floats, offsets: Longs, probability: Floats) -> bool:
    """Whether each row with more than one outcome has exactly these probabilities."""
    for row in range(len(offsets) - 1):
        count = offsets[row + 1] - offsets[row]
        for place in range(count if count > 1 else 0):
            if count != len(chances) or probability[offsets[row] + place] != chances[place]:
                return False
    return True


@kernel
def _accumulate(offsets: Longs, probability: Floats, thresholds: Floats, guide: Ints) -> None:
    for row in range(len(offsets) - 1):
        first, stop, total = offsets[row], offsets[row + 1], 0.0
        for outcome in range(first, stop):
            total += probability[outcome]
            thresholds[outcome] = total if outcome + 1 < stop else np.inf
        outcome = first
        for entry in range(stop - first if len(guide) else 0):
            # The product is rounded as in `find_outcome`, so no possible outcome is passed over.
            while thresholds[outcome] * (stop - first) < entry:
                outcome += 1
            guide[first + entry] = outcome


@bare
def find_outcome(course: Course, first: int, count: int, uniform: float) -> int:
    """The outcome that `uniform` draws from a row, which has `count` outcomes from `first` on."""
    outcome, thresholds = first, course.thresholds
    if len(course.guide):
        outcome = index(course.guide[first + index(int(uniform * count))])
    # Two steps are usually enough. Adding is faster than an unpredictable branch.
    outcome += int(thresholds[outcome] <= uniform)
    outcome += int(thresholds[outcome] <= uniform)
    while thresholds[outcome] <= uniform:
        outcome = index(outcome + 1)
    return outcome
