"""A world's table in the form that the loop reads fastest.

A random number u draws the first outcome of a row whose threshold exceeds u. A threshold is the
cumulative probability within the row, except that the row's last threshold is ∞.
"""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.cache import remember
from rlcore.kernel import bare, index, kernel
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable

_FEW = 4  # A row with more outcomes than this is not searched from its beginning.
_MOST_COPIED_ROWS = 2**20


class Draws(NamedTuple):
    """How to draw from the rows."""

    # If it is not 0, the step table has its own copy of the outcomes, with this many in every row.
    # Then row r begins at r × width, and the table's offsets need not be read.
    width: int = 0
    # If all rows with several outcomes have the same thresholds, as on most slippery grids, the
    # first three are kept here, and `thresholds` is empty.
    common: tuple[float, float, float] = (np.inf, np.inf, np.inf)
    thresholds: Floats = np.empty(0)  # (outcomes,)
    # For a row of n outcomes, entry i says where to begin the search if i ≤ n u < i + 1. This is
    # the guide table of Chen and Asau (1974). It is empty if every row is short.
    guide: Ints = np.empty(0, np.int32)


class StepTable(NamedTuple):
    """What the loop reads of a world.

    If the table holds several worlds side by side, `next_state` and `available` number the states
    as each run's learner does, from 0. The worlds have the same starts, goals and actions.
    """

    table: TransitionTable
    reward: Floats  # (outcomes,)
    next_state: Ints  # (outcomes,)
    terminated: Bools  # (outcomes,)
    available: Bools  # (states, actions) A wall allows every action, since it may open later.
    draws: Draws
    noise: float  # The standard deviation of what is added to each reward.


class _Additions(NamedTuple):
    """The arrays that a step table adds to the world's table. The cache holds only these."""

    copies: tuple[Floats, Ints, Bools] | tuple[()]
    available: Bools
    draws: Draws

    @property
    def nbytes(self) -> int:
        arrays = (*self.copies, self.available, self.draws.thresholds, self.draws.guide)
        return sum(array.nbytes for array in arrays)


def step_table_of(world: World, after_a_change: bool = False) -> StepTable:
    """After a change of the world, an agent may be in a state that it could not have reached."""
    table = world.table
    copies, available, draws = remember(
        ("step table", world.layout.digest),
        lambda: _additions(table, table.n_states // world.count),
    )
    if after_a_change and draws.width > 1:  # That state's rows may have a single outcome.
        copies, draws = (), draws._replace(width=0)
    outcomes = copies or (table.reward, table.next_state, table.terminated)
    return StepTable(table, *outcomes, available, draws, float(world.layout.noise))


def _additions(table: TransitionTable, n_states: int) -> _Additions:
    available, draws = table.available[:n_states], _draws(table)
    available = available | ~available.any(axis=1, keepdims=True)
    next_state = table.next_state
    if n_states < table.n_states:
        next_state = next_state % np.int32(n_states)
    if not draws.width:
        copies = table.reward, next_state, table.terminated
        return _Additions(() if next_state is table.next_state else copies, available, draws)
    # A shorter row repeats its last outcome.
    own = np.minimum(table.offsets[:-1, None] + np.arange(draws.width), table.offsets[1:, None] - 1)
    own = own.ravel()
    copies = table.reward[own], next_state[own], table.terminated[own]
    return _Additions(copies, available, draws)


def _draws(table: TransitionTable) -> Draws:
    counts = np.diff(table.offsets)
    most = int(counts.max())
    if most == 1:
        return Draws(width=1)
    if most <= _FEW and not ((counts > 1) & (counts < most)).any():
        rows = table.probability[np.repeat(counts > 1, counts)].reshape(-1, most)
        if (rows == rows[0]).all():
            copied = len(counts) <= _MOST_COPIED_ROWS and _always_draws(table, counts)
            low, middle, high = np.append(np.cumsum(rows[0, :-1]), [np.inf] * 2)[:3].tolist()
            return Draws(width=most if copied else 0, common=(low, middle, high))
    size = len(table.probability)
    thresholds, guide = np.empty(size), np.empty(size if most > _FEW else 0, np.int32)
    _accumulate(table.offsets, table.probability, thresholds, guide)
    return Draws(thresholds=thresholds, guide=guide)


def _always_draws(table: TransitionTable, counts: Longs) -> bool:
    """Whether no step can have a single outcome. Such a step must not use a random number."""
    single = (counts.reshape(table.n_states, table.n_actions) == 1).any(axis=1)
    return not (single[table.starts].any() or single[table.next_state[~table.terminated]].any())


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
def find_outcome(draws: Draws, first: int, count: int, uniform: float) -> int:
    """The outcome that `uniform` draws from a row, which has `count` outcomes from `first` on."""
    outcome, thresholds = first, draws.thresholds
    if len(draws.guide):
        outcome = index(draws.guide[first + index(int(uniform * count))])
    # Two steps are usually enough. Adding is faster than an unpredictable branch.
    outcome += int(thresholds[outcome] <= uniform)
    outcome += int(thresholds[outcome] <= uniform)
    while thresholds[outcome] <= uniform:
        outcome = index(outcome + 1)
    return outcome
