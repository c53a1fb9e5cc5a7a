"""Gauss–Seidel value iteration that rises from a lower bound, outward from the goals.

Value flows outward from the goals, and only a little of it flows back. So the sweeps follow a
front that moves slowly outward, and finish the states behind it while these are still in the
processor's cache. A state is backed up only after a state that it leads to has risen.
"""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.solver.accuracy import Accuracy, allowance
from rlcore.exact.solver.choices import Choices, states_with
from rlcore.exact.solver.search import Search
from rlcore.kernel import kernel
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag
from rlcore.worlds.table import Table

_LEVELS_A_SWEEP = 2  # How fast the front moves.
_WIDTH = 4  # Actions in a group. On a grid they share their next states, which are read once.
_ONE = np.uint64(1)  # numba need not test whether an unsigned index is negative.


class _Packed(NamedTuple):
    """The table, discounted and in the order of the sweeps. A node is a place in that order.

    An action's chance of staying in place is solved in closed form, so no node leads to itself.
    """

    reward: Floats  # (nodes * groups, _WIDTH) −∞ for an action that must not be taken
    offsets: Longs  # (nodes * groups + 1,) each group's entries
    target: Ints  # (entries,) a node
    weight: Floats  # (entries, _WIDTH)
    first_source: Longs  # (nodes + 1,)
    source: Ints  # the nodes that lead to each node, in ascending order


class GaussSeidel:
    """Sweeps over the states that have an allowed action."""

    def __init__(self, choices: Choices, allowed: Bools, gamma: float) -> None:
        table, search = choices.table, Search(choices, allowed)
        search.reach_ends()
        if len(cut_off := np.flatnonzero(~search.reached & table.acts)):
            # With no end in reach, value flows from the best rewards.
            rewards = choices.best_reward[cut_off]
            search.reach(cut_off[(rewards == rewards.max()) & allowed[cut_off].any(axis=1)])
            search.reach(states_with(allowed))
        self.states, self.depth = search.order.astype(np.int64), search.depth
        self._level_ends = np.cumsum(np.bincount(search.distance[self.states]), dtype=np.int64)
        size, entries = len(self.states), len(table.probability)
        groups = size * -(-table.n_actions // _WIDTH)
        self._packed = _Packed(  # Memory that is never written costs nothing.
            np.full((groups, _WIDTH), -np.inf),
            np.zeros(groups + 1, np.int64),
            np.empty(entries, np.int32),
            np.empty((entries, _WIDTH)),
            np.zeros(size + 1, np.int64),
            np.empty(entries, np.int32),
        )
        node_of, entry_of = np.full((2, table.n_states), -1, np.int32)
        node_of[self.states] = np.arange(size)
        if size:
            inputs = table, choices.reward, allowed, gamma, self.states, node_of, entry_of
            _pack(*inputs, self._packed, stop_flag())
        raise_if_stopped()

    @property
    def sweep_cost(self) -> int:
        """The operations of one sweep over all the states."""
        return int(_WIDTH * self._packed.offsets[-1] + 16 * len(self.states) + 200)

    @property
    def rewards(self) -> Floats:
        """(nodes, at least actions) the rewards that the sweeps use. They may be changed."""
        return self._packed.reward.reshape(len(self.states), -1)

    def run(self, values: Floats, threshold: Accuracy, work: int) -> tuple[bool, int]:
        """Raise `values` until no backup adds more than `threshold` allows, or `work` is spent.

        Returns whether they converged, and the work done.
        """
        if not len(self.states):
            return True, 0
        ordered, stale = values[self.states], np.ones(len(self.states), np.bool_)
        done = _sweep(self._packed, self._level_ends, ordered, stale, threshold, work, stop_flag())
        raise_if_stopped()
        values[self.states] = ordered
        return done


@kernel
def _pack(
    table: Table,
    reward: Floats,
    allowed: Bools,
    gamma: float,
    states: Longs,
    node_of: Ints,
    entry_of: Ints,
    packed: _Packed,
    stop: StopFlag,
) -> None:
    groups, entries = len(packed.reward) // len(states), 0
    for node in range(len(states)):
        if is_set(stop):
            return
        state = np.uint32(states[node])
        for action in range(table.n_actions):
            group, lane = np.uint64(node * groups + action // _WIDTH), np.uint64(action % _WIDTH)
            row = np.uint64(state * table.n_actions + action)
            outcomes = range(np.uint64(table.offsets[row]), np.uint64(table.offsets[row + _ONE]))
            leaves = 0.0
            for outcome in outcomes:
                moves = table.terminated[outcome] | (table.next_state[outcome] != state)
                leaves += table.probability[outcome] * moves
            leaves = 1 - gamma + gamma * leaves
            if allowed[state, action] and leaves > 0:
                packed.reward[group, lane], discount = (
                    reward[state, action] / leaves,
                    gamma / leaves,
                )
                for outcome in outcomes:
                    after = np.uint32(table.next_state[outcome])
                    if table.terminated[outcome] | (after == state):
                        continue
                    if entry_of[after] < packed.offsets[group]:
                        entry_of[after], packed.target[entries] = entries, node_of[after]
                        packed.first_source[np.uint32(node_of[after])] += 1
                        for other in range(_WIDTH):
                            packed.weight[entries, other] = 0.0
                        entries += 1
                    entry = np.uint32(entry_of[after])
                    packed.weight[entry, lane] += discount * table.probability[outcome]
            packed.offsets[group + _ONE] = entries
    for node in range(len(states)):
        packed.first_source[node + 1] += packed.first_source[node]
    for node in range(len(states) - 1, -1, -1):
        for entry in range(packed.offsets[node * groups], packed.offsets[(node + 1) * groups]):
            target = np.uint32(packed.target[entry])
            packed.first_source[target] -= 1
            packed.source[np.uint64(packed.first_source[target])] = node


@kernel
def _sweep(
    packed: _Packed,
    level_ends: Longs,
    values: Floats,
    stale: Bools,
    threshold: Accuracy,
    work: int,
    stop: StopFlag,
) -> tuple[bool, int]:
    size = len(values)
    reward, offsets, target, weight, first_source, source = packed
    groups = np.uint64(len(reward) // size)
    low = front = level = spent = 0
    while low < size:
        if spent > work or is_set(stop):
            return False, spent
        # Passing over finished states is cheap, but must not outweigh the progress of the front.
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
            best = -np.inf
            for group in range(node * groups, (node + _ONE) * groups):
                q0, q1, q2, q3 = (
                    reward[group, 0],
                    reward[group, 1],
                    reward[group, 2],
                    reward[group, 3],
                )
                for entry in range(np.uint64(offsets[group]), np.uint64(offsets[group + _ONE])):
                    value = values[np.uint32(target[entry])]
                    q0, q1 = q0 + weight[entry, 0] * value, q1 + weight[entry, 1] * value
                    q2, q3 = q2 + weight[entry, 2] * value, q3 + weight[entry, 3] * value
                best = max(best, max(max(q0, q1), max(q2, q3)))
                spent += _WIDTH * (offsets[group + _ONE] - offsets[group]) + 16
            if best - values[node] > allowance(threshold, abs(best)):
                values[node] = best
                last = np.uint64(first_source[node + _ONE])
                for entry in range(np.uint64(first_source[node]), last):
                    stale[np.uint32(source[entry])] = True
                    low = min(low, source[entry])
    return True, spent
