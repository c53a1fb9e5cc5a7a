"""Graph algorithms that order a linear solve. Node i has edges `offsets[i]:offsets[i + 1]`."""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Ints, Longs
from rlcore.exact.chains.priority_queue import wide
from rlcore.kernel import bare, bare_kernel, index, kernel
from rlcore.stopping import StopFlag, is_set

_LEAF = 32  # A part this small is not worth dissecting.


class Components(NamedTuple):
    nodes: Ints  # Component k is `nodes[bounds[k]:bounds[k + 1]]`.
    bounds: Ints
    place_of: Ints  # Each node's index in `nodes`.


def components(offsets: Longs, target: Ints) -> Components:
    """The strongly connected components (Tarjan, 1972), each after all those that it leads to."""
    size = len(offsets) - 1
    nodes, bounds, place_of = np.empty((3, size + 1), np.int32)
    scratch = np.full((4, size), -1, np.int32)
    count = _tarjan(offsets, target, nodes, bounds, place_of, offsets.copy(), *scratch)
    return Components(nodes[:size], bounds[: count + 1], place_of[:size])


@bare_kernel
def _tarjan(
    offsets: Longs,
    target: Ints,
    nodes: Ints,
    bounds: Ints,
    place_of: Ints,
    cursor: Longs,
    found: Ints,
    low: Ints,
    stack: Ints,
    waiting: Ints,
) -> int:
    """A depth-first search without recursion. `cursor` holds each node's next edge."""
    size = len(found)
    clock = n_waiting = placed = count = bounds[0] = 0
    for root in range(size):
        depth = 0 if found[root] < 0 else -1
        stack[0] = root
        while depth >= 0:
            node = index(stack[index(depth)])
            if found[node] < 0:
                found[node] = low[node] = clock
                waiting[n_waiting] = node
                clock, n_waiting = clock + 1, n_waiting + 1
            if cursor[node] < offsets[node + 1]:
                other = index(target[index(cursor[node])])
                if found[other] < 0:  # The search will look at this edge again on its way back.
                    depth += 1
                    stack[depth] = other
                else:
                    low[node] = min(low[node], low[other])
                    cursor[node] += 1
                continue
            depth -= 1
            if low[node] == found[node]:
                while low[node] < size:
                    n_waiting -= 1
                    nodes[placed], low[waiting[n_waiting]] = waiting[n_waiting], size
                    place_of[waiting[n_waiting]] = placed
                    placed += 1
                count += 1
                bounds[count] = placed
    return count


@kernel
def undirected(offsets: Longs, target: Ints) -> tuple[Longs, Ints]:
    """The same graph with every edge in both directions."""
    size = len(offsets) - 1
    first, neighbour = np.empty(size + 1, np.int64), np.empty(2 * offsets[size], np.int32)
    for node in range(size):
        first[node] = offsets[node + 1] - offsets[node]
    first[size] = 0
    for edge in range(offsets[size]):
        first[target[edge]] += 1
    for node in range(size):
        first[node + 1] += first[node]
    for node in range(size):
        for edge in range(offsets[node], offsets[node + 1]):
            other = target[edge]
            first[node] -= 1
            neighbour[first[node]] = other
            first[other] -= 1
            neighbour[first[other]] = node
    return first, neighbour


@bare
def _swap(order: Ints, rank: Ints, here: int, there: int) -> None:
    """Exchange two places of `order`, and keep `rank` its inverse."""
    leaving, coming = index(order[index(here)]), index(order[index(there)])
    order[index(here)], order[index(there)] = coming, leaving
    rank[coming], rank[leaving] = here, there


@bare_kernel
def spread(
    offsets: Longs, neighbour: Ints, order: Ints, rank: Ints, span: tuple[int, int, int]
) -> tuple[int, int, int]:
    """For `span = (first, tail, last)`, sort `order[first:last]` outward from `order[first:tail]`.

    Returns the bounds of the breadth-first level at the middle, and the end of what was reached.
    """
    first, tail, last = span
    middle, low, high = (first + last) // 2, first, tail
    while first < tail:
        level_end = tail
        if first <= middle:
            low, high = first, level_end
        for place in range(first, level_end):
            node = index(order[index(place)])
            for edge in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
                other = wide(rank[index(neighbour[edge])])
                if np.uint64(other - tail) < np.uint64(last - tail):  # tail ≤ other < last
                    _swap(order, rank, tail, other)
                    tail += 1
        first = level_end
    return low, high, tail


@kernel
def dissect(offsets: Longs, neighbour: Ints, order: Ints, rank: Ints, stop: StopFlag) -> None:
    """Nested dissection (George and Liu, 1978): put each separator after the parts that it splits.

    Eliminating a grid of n nodes in this order takes about n^1.5 operations, not n².
    """
    part_end = np.empty(len(order) + 1, np.int64)  # The parts that wait lie side by side.
    first, parts = wide(0), 1
    part_end[0] = len(order)
    while parts and not is_set(stop):
        last = part_end[parts - 1]
        if last - first <= _LEAF:
            first, parts = last, parts - 1
            continue
        reached = spread(offsets, neighbour, order, rank, (first, first + 1, last))[2]
        if reached < last:
            part_end[parts] = reached
            parts += 1
            continue
        _swap(order, rank, first, last - 1)  # Levels from a far corner are the narrowest.
        low, high, _ = spread(offsets, neighbour, order, rank, (first, first + 1, last))
        if 2 * (high - low) > last - first:
            first, parts = last, parts - 1
            continue
        for step in range(1, min(high - low, last - high) + 1):
            _swap(order, rank, low + step - 1, last - step)
        part_end[parts], part_end[parts + 1] = last - (high - low), low
        parts += 1 if low == last - (high - low) else 2
