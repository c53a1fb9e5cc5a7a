"""Gauss–Seidel value iteration that climbs from a lower bound, outward from the goals.

Value flows from the goals outward, and only a little of it flows back. So the sweeps follow a
front that creeps outward, and settle the states behind it while these are still in the cache.
A state is backed up only when one that it leads to has risen.
"""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.solver.backups import ROUNDING
from rlcore.exact.solver.choices import Choices, Search, states_with
from rlcore.kernel import kernel
from rlcore.worlds.table import Table

_LEVELS_A_SWEEP = 2  # How fast the front advances.


class _Packed(NamedTuple):
    """The table in sweep order, discounted, with each action's self-loop solved in closed form."""

    offsets: Longs  # (nodes * actions + 1,)
    reward: Floats  # (nodes * actions,) −∞ for an action that is not to be taken
    target: Ints  # (entries,)
    weight: Floats  # (entries,)
    first_source: Longs  # (nodes + 1,)
    source: Ints  # the nodes that lead to each node


class Ascent:
    """Sweeps over the states that have an allowed action."""

    def __init__(self, choices: Choices, allowed: Bools, gamma: float) -> None:
        table = choices.table
        search = Search(choices, allowed)
        search.reach_ends()
        astray = allowed & ~search.reached[:, None]
        if astray.any():  # With no end in reach, value flows from the best rewards.
            search.reach(states_with(astray & (choices.reward == choices.reward[astray].max())))
            search.reach(states_with(astray))
        self.states, self.depth = search.order, search.depth
        size, entries = len(self.states), len(table.probability)
        self._level_ends = np.cumsum(np.bincount(search.distance[self.states]), dtype=np.int64)
        node_of = np.full(table.n_states, -1, np.int32)
        node_of[self.states] = np.arange(size)
        self._packed = _Packed(
            np.zeros(size * table.n_actions + 1, np.int64),
            np.empty(size * table.n_actions),
            np.empty(entries, np.int32),
            np.empty(entries),
            np.zeros(size + 1, np.int64),
            np.empty(entries, np.int32),
        )
        _pack(table, choices.reward, allowed, gamma, node_of, self.states, self._packed)
        _pack_sources(*choices.sources, table.n_actions, node_of, self.states, self._packed)

    def climb(self, values: Floats, threshold: float, work: int) -> tuple[bool, int]:
        """Raise `values` until no backup adds more than `threshold`, or `work` is spent.

        Returns whether they settled, and the work done.
        """
        if not len(self.states):
            return True, 0
        ordered, stale = values[self.states], np.ones(len(self.states), np.bool_)
        done = _climb(self._packed, self._level_ends, ordered, stale, float(threshold), work)
        values[self.states] = ordered
        return done


@kernel
def _pack(
    table: Table,
    reward: Floats,
    allowed: Bools,
    gamma: float,
    node_of: Ints,
    states: Ints,
    packed: _Packed,
) -> None:
    n_actions = table.n_actions
    entries = 0
    for node in range(len(states)):
        packed.offsets[node * n_actions] = entries
        row = states[node] * n_actions
        entries += table.offsets[row + n_actions] - table.offsets[row]
    for state in range(table.n_states):
        node = node_of[state]
        if node < 0:
            continue
        entry = packed.offsets[node * n_actions]
        for action in range(n_actions):
            row = state * n_actions + action
            outcomes = range(np.uint64(table.offsets[row]), np.uint64(table.offsets[row + 1]))
            leaves = 0.0
            for outcome in outcomes:
                moves = table.terminated[outcome] | (table.next_state[outcome] != state)
                leaves += table.probability[outcome] * moves
            leaves = 1 - gamma + gamma * leaves
            usable = allowed[state, action] and leaves > 0
            scale = gamma / leaves if usable else 0.0
            # Entries that add nothing stay, with weight 0: rows of one length are faster.
            for outcome in outcomes:
                after = np.uint32(table.next_state[outcome])
                moves = (not table.terminated[outcome]) & (after != state)
                packed.target[entry] = max(node_of[after], 0)
                packed.weight[entry] = scale * table.probability[outcome] * moves
                entry += 1
            row = node * n_actions + action
            packed.reward[row] = reward[state, action] / leaves if usable else -np.inf
            packed.offsets[row + 1] = entry


@kernel
def _pack_sources(
    first: Longs, rows: Ints, n_actions: int, node_of: Ints, states: Ints, packed: _Packed
) -> None:
    count = 0
    for node in range(len(states)):
        latest = node
        for entry in range(np.uint64(first[states[node]]), np.uint64(first[states[node] + 1])):
            source = node_of[np.uint32(rows[entry]) // np.uint32(n_actions)]
            packed.source[count] = source
            count += (source != latest) & (source != node) & (source >= 0)
            latest = source
        packed.first_source[node + 1] = count


@kernel
def _climb(
    packed: _Packed, level_ends: Longs, values: Floats, stale: Bools, threshold: float, work: int
) -> tuple[bool, int]:
    size = len(values)
    offsets, reward, target, weight, first_source, source = packed
    n_actions = len(reward) // size
    low = front = level = spent = 0
    while low < size:
        if spent > work:
            return False, spent
        # Passing over settled states is cheap, but must not outweigh the progress of the front.
        least = min(front + (front - low) // 256 + 1, size)
        level = min(level + _LEVELS_A_SWEEP, len(level_ends) - 1)
        while level_ends[level] < least:
            level += 1
        front = level_ends[level]
        first, low = low, front
        spent += 8 + (front - first) // 2
        for node in range(np.uint64(first), np.uint64(front)):
            if not stale[node]:
                continue
            stale[node] = False
            rows = np.int64(node) * n_actions
            best = -np.inf
            for row in range(np.uint64(rows), np.uint64(rows + n_actions)):
                total = reward[row]
                for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + np.uint64(1)])):
                    total += weight[entry] * values[np.uint32(target[entry])]
                best = max(best, total)
            spent += 2 * (offsets[rows + n_actions] - offsets[rows]) + 8
            if best - values[node] > threshold + ROUNDING * abs(best):
                values[node] = best
                last = np.uint64(first_source[node + np.uint64(1)])
                for entry in range(np.uint64(first_source[node]), last):
                    stale[np.uint32(source[entry])] = True
                    low = min(low, source[entry])
    return True, spent
