"""A copy of the table that is laid out for fast sweeps.

Actions are packed in groups of four. On a grid they share their four next states, so one backup
reads each of those once, in loops of a fixed length that the processor can predict. Indices are
unsigned, so that numba need not test whether they are negative.
"""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.kernel import bare, bare_kernel
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag
from rlcore.worlds.table import Table

WIDTH = 4
_1, _2, _3, _4 = np.arange(1, 5, dtype=np.uint64)


class Packed(NamedTuple):
    """The discounted table in the order of the sweeps. A node is a place in that order.

    An action's chance of staying in place is solved in closed form, so no node leads to itself.
    Each group's entries, and each node's sources, are padded to a multiple of four.
    """

    reward: Floats  # (groups * 4,) −∞ for an action that must not be taken
    offsets: Longs  # (groups + 1,) each group's entries; every node has equally many groups
    target: Ints  # (entries,) a node; padding is the node itself
    weight: Floats  # (entries * 4,) for each action of the group
    first_source: Longs  # (nodes + 1,)
    source: Ints  # the nodes that lead to each node, lowest first; padding is `nodes`


def packed_table(
    table: Table, rewards: Floats, allowed: Bools, gamma: float, states: Longs
) -> Packed:
    """The allowed actions of these states. They must not lead to any other state."""
    size = len(states)
    groups = size * -(-table.n_actions // WIDTH)
    most = len(table.probability) + WIDTH * groups
    # Most grids fit in less room, and asking the system for memory takes longer than packing.
    for room in (min(most, (WIDTH + 1) * groups + WIDTH), most):
        packed = Packed(
            np.full(groups * WIDTH, -np.inf),
            np.zeros(groups + 1, np.int64),
            np.empty(room, np.int32),
            np.empty(room * WIDTH),
            np.zeros(size + 1, np.int64),
            np.empty(room + WIDTH * size, np.int32),
        )
        node_of, entry_of = np.full((2, table.n_states), -1, np.int32)
        node_of[states] = np.arange(size)
        fits = _pack(table, rewards, allowed, gamma, states, node_of, entry_of, packed, stop_flag())
        raise_if_stopped()
        if fits:
            break
    _add_sources(packed)
    return packed


@bare
def best_value(
    packed: Packed, groups: np.uint64, node: np.uint64, values: Floats
) -> tuple[float, int]:
    """The value of a node's best action, and how many entries that took."""
    reward, offsets, target, weight = packed.reward, packed.offsets, packed.target, packed.weight
    best, group, last = -np.inf, node * groups, (node + _1) * groups
    entry = first = np.uint64(offsets[group])
    while group < last:
        at = group * _4
        q0, q1, q2, q3 = reward[at], reward[at + _1], reward[at + _2], reward[at + _3]
        group += _1
        while entry < np.uint64(offsets[group]):
            for step in range(WIDTH):
                at = entry + np.uint64(step)
                value, at = values[np.uint32(target[at])], at * _4
                q0, q1 = q0 + weight[at] * value, q1 + weight[at + _1] * value
                q2, q3 = q2 + weight[at + _2] * value, q3 + weight[at + _3] * value
            entry += _4
        best = max(best, max(max(q0, q1), max(q2, q3)))
    return best, int(np.int64(entry - first))


@bare
def mark_sources(packed: Packed, node: np.uint64, marks: Bools) -> int:
    """Mark the nodes that lead to a node, and return the lowest. `marks` has a spare place."""
    entry = first = np.uint64(packed.first_source[node])
    while entry < np.uint64(packed.first_source[node + _1]):
        for step in range(WIDTH):
            marks[np.uint32(packed.source[entry + np.uint64(step)])] = True
        entry += _4
    return int(packed.source[first])


@bare_kernel
def _pack(
    table: Table,
    reward: Floats,
    allowed: Bools,
    gamma: float,
    states: Longs,
    node_of: Ints,
    entry_of: Ints,
    packed: Packed,
    stop: StopFlag,
) -> bool:
    """Return whether the entries fit. This also counts each node's sources, in `first_source`."""
    group = entries = first = padded = 0
    for node in range(len(states)):
        if is_set(stop):
            return False
        state = np.uint32(states[node])
        for action in range(table.n_actions):
            row, lane = np.uint64(state * table.n_actions + action), action % WIDTH
            begin, end = np.uint64(table.offsets[row]), np.uint64(table.offsets[row + _1])
            leaves, stays = 1 - gamma, False
            for outcome in range(begin, end if allowed[state, action] else begin):
                after, chance = np.uint32(table.next_state[outcome]), table.probability[outcome]
                if (after == state) & (not table.terminated[outcome]):
                    stays = True
                    continue
                leaves += gamma * chance
                if table.terminated[outcome]:
                    continue
                if entry_of[after] < first:
                    if entries == padded:
                        if padded + WIDTH > len(packed.target):
                            return False
                        for step in range(WIDTH):
                            packed.target[np.uint64(padded + step)] = node
                        for step in range(WIDTH * WIDTH):
                            packed.weight[np.uint64(padded * WIDTH + step)] = 0.0
                        padded += WIDTH
                    entry_of[after], packed.target[np.uint64(entries)] = entries, node_of[after]
                    packed.first_source[np.uint32(node_of[after])] += 1
                    entries += 1
                packed.weight[np.uint64(entry_of[after] * WIDTH + lane)] += gamma * chance
            if allowed[state, action] and leaves > 0:
                divisor = leaves if stays else 1.0
                packed.reward[np.uint64(group * WIDTH + lane)] = reward[state, action] / divisor
                for entry in range(first, entries if stays else first):
                    packed.weight[np.uint64(entry * WIDTH + lane)] /= divisor
            if lane == WIDTH - 1 or action == table.n_actions - 1:
                group += 1
                packed.offsets[np.uint64(group)] = entries = first = padded
    return True


@bare_kernel
def _add_sources(packed: Packed) -> None:
    """A counting sort of the entries by their target."""
    first, size, end = packed.first_source, len(packed.first_source) - 1, 0
    for node in range(size):
        first[node] += end
        end += (max(first[node] - end, 1) + WIDTH - 1) // WIDTH * WIDTH
        for step in range(WIDTH):
            packed.source[end - 1 - step] = size
    first[size] = end
    groups = (len(packed.offsets) - 1) // max(size, 1)
    for node in range(size - 1, -1, -1):
        for entry in range(packed.offsets[node * groups], packed.offsets[(node + 1) * groups]):
            target = np.uint32(packed.target[np.uint64(entry)])
            if target != node:
                first[target] -= 1
                packed.source[np.uint64(first[target])] = node
