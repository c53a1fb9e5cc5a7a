"""A policy's most probable route to an episode's end."""

import numpy as np

from rlcore.arrays import Ints
from rlcore.exact.chains.chain import Policy, actions_taken
from rlcore.exact.chains.priority_queue import pop, push, wide
from rlcore.kernel import kernel
from rlcore.worlds.table import Table

# Costs are whole numbers, so that equally probable routes tie whatever the order of their steps.
_UNITS = 2.0**28
_UNREACHED = 2**62


@kernel
def likeliest_path(table: Table, policy: Policy) -> Ints:
    """Its states from the first start, to a goal if there is a way; empty if it never ends.

    Dijkstra's algorithm on −log probability, with the shorter of equals. Node 2s is being in
    state s, and node 2s + 1 is having ended there.
    """
    size = 2 * table.n_states
    cost, chance = np.empty(size, np.int64), np.empty(size, np.float64)
    previous, touched = np.empty(size, np.int32), np.empty(size, np.int32)
    heap = np.empty((len(table.probability) + 1, 2), np.int64)
    for node in range(size):
        cost[node], chance[node] = _UNREACHED, 0.0
    origin, end = 2 * wide(table.starts[0]), -1
    cost[origin], previous[origin] = 0, -1
    waiting = push(heap, wide(0), cost[origin], origin)
    while waiting:
        so_far, node = heap[0, 0], heap[0, 1]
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
        first, last = actions_taken(policy, state, table.acts[state])
        for action in range(first, last):
            weight = policy.weights[state, action] if last - first > 1 else 1.0
            row = state * table.n_actions + action
            for outcome in range(table.offsets[row], table.offsets[row + 1]):
                other = 2 * table.next_state[outcome] + table.terminated[outcome]
                share = weight * table.probability[outcome]
                if chance[other] == 0 and share > 0:
                    touched[count] = other
                    count += 1
                chance[other] += share
        for other in touched[:count]:
            further = so_far + 1 + max(int(-np.log(chance[other]) * _UNITS), 0)
            chance[other] = 0.0
            if further < cost[other]:
                cost[other], previous[other] = further, node
                waiting = push(heap, waiting, further, wide(other))
    count = 0
    while end >= 0:
        touched[count], end = end >> 1, previous[end]
        count += 1
    path = np.empty(count, np.int32)
    for step in range(count):
        path[step] = touched[count - 1 - step]
    return path
