"""A policy's most probable path to the end of an episode."""

import math

import numpy as np

from rlcore.arrays import Floats, Ints, Longs
from rlcore.exact.chains.chain import Policies, Policy, actions_taken
from rlcore.exact.chains.priority_queue import pop, push, wide
from rlcore.kernel import bare_kernel, index
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag
from rlcore.worlds.table import TransitionTable

# Costs are whole numbers, so that equally probable paths tie whatever the order of their steps.
_UNITS = 2.0**28
_UNREACHED = 2**62


def likeliest_path(table: TransitionTable, policy: Policy) -> Ints:
    """The states from the first start to a goal, or else to another end. Empty if there is none."""
    lengths, backward = _search(table, policy.as_batch())
    return backward[: lengths[0] + 1][::-1].copy()


def path_lengths(table: TransitionTable, policies: Policies) -> Floats:
    """(n,) the number of steps in each policy's path; NaN if it has none."""
    lengths = _search(table, policies)[0]
    return np.where(lengths < 0, np.nan, lengths)


def _search(table: TransitionTable, policies: Policies) -> tuple[Longs, Ints]:
    """The length of each path, and the last policy's path from its end to its start."""
    size, lengths = 2 * table.n_states, np.empty(len(policies.actions), np.int64)
    cost, chance = np.empty(size, np.int64), np.zeros(size)
    previous, touched = np.empty((2, size), np.int32)
    heap = np.empty((len(table.probability) + 1, 2), np.int64)
    _dijkstra(table, *policies, lengths, cost, chance, previous, touched, heap, stop_flag())
    raise_if_stopped()
    return lengths, touched


@bare_kernel
def _dijkstra(
    table: TransitionTable,
    actions: Ints,
    weights: Floats,
    first_states: Longs,
    lengths: Longs,
    cost: Longs,
    chance: Floats,
    previous: Ints,
    touched: Ints,
    heap: Longs,
    stop: StopFlag,
) -> None:
    """Dijkstra's algorithm on −log probability. Of equally probable paths, it takes the shorter.

    Node 2s means being in state s, and node 2s + 1 means that the episode has ended there.
    """
    n_actions, stochastic = table.n_actions, weights.size > 0
    for policy in range(len(actions)):
        base = first_states[policy] if len(first_states) else 0
        for node in range(2 * base, 2 * (base + actions.shape[1])):
            cost[index(node)] = _UNREACHED
        origin, end = 2 * wide(base + table.starts[0]), -1
        cost[origin], previous[origin] = 0, -1
        waiting = push(heap, wide(0), cost[origin], origin)
        while waiting and not is_set(stop):
            so_far, node = heap[0, 0], index(heap[0, 1])
            waiting = pop(heap, waiting)
            state, count = node >> 1, 0
            if so_far > cost[node]:
                continue
            if node & 1:
                if end < 0 or table.goal[state]:
                    end = node
                if table.goal[state]:
                    break
                continue
            own = index(state - base)
            first, last = actions_taken(table, state, actions[policy, own], stochastic)
            for action in range(first, last):
                weight = weights[policy, own, action] if last - first > 1 else 1.0
                row = index(state * n_actions + action)
                begin, stop_at = np.uint64(table.offsets[row]), np.uint64(table.offsets[row + 1])
                for outcome in range(begin, stop_at):
                    other = index(2 * table.next_state[outcome] + table.terminated[outcome])
                    share = weight * table.probability[outcome]
                    if chance[other] == 0 and share > 0:
                        touched[count] = other
                        count += 1
                    chance[other] += share
            for entry in range(count):
                other = index(touched[entry])
                share, chance[other] = chance[other], 0.0
                if so_far + int(max(1 - share, 0.0) * _UNITS) < cost[other]:  # −log p ≥ 1 − p
                    further = so_far + 1 + max(int(-math.log(share) * _UNITS), 0)
                    if further < cost[other]:
                        cost[other], previous[other] = further, node
                        waiting = push(heap, waiting, further, other)
        count = 0
        while end >= 0:
            touched[count], end = end >> 1, previous[end]
            count += 1
        lengths[policy] = count - 1
