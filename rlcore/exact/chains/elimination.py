"""Gaussian elimination without subtraction (Grassmann, Taksar and Heyman, 1985).

It solves x = gains + W x, where W is a chain's probabilities with the discount already in them.
The `ENDS` column must hold all the probability that leaves the system in one step. Then
1 − W[i, i] is a sum of positive terms, and every digit is kept even if an episode lasts 10^50
steps, or if one state is worth 10^-200 of another.
"""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Floats, Ints, Longs
from rlcore.exact.chains.chain import ENDS, Chain
from rlcore.exact.chains.priority_queue import pop, push, wide
from rlcore.kernel import bare, bare_kernel
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag

MAX_FILL = 40_000_000  # Entries of the eliminated rows, at 12 bytes each.
NEGLIGIBLE = 1e-290  # Smaller numbers are dropped, because subnormal floats are very slow.
_SCALE = 2.0**1000  # A row is multiplied by this, so that no product in it is subnormal.


class Triangle(NamedTuple):
    """A sparse triangular matrix. Row i has the entries `first[i]:first[i + 1]`."""

    first: Longs
    column: Ints
    entry: Floats


class Factors(NamedTuple):
    """I − W = (diag(pivots) − lower) (I − upper), with the nodes in the order of elimination."""

    lower: Triangle
    pivots: Floats
    upper: Triangle


def eliminate(
    system: Chain, order: Ints, rank: Ints, sums: Floats, work: int, keep_lower: bool = False
) -> tuple[Factors | None, int]:
    """Write the solution into `sums` (nodes, 4). Return the factors and the work done.

    There are no factors if the work or the memory ran out.
    """
    size = len(order)
    room = min(size * size // 2, max(work, 0), MAX_FILL // (1 + 3 * keep_lower)) + size
    lower, upper = (
        Triangle(np.zeros(size + 1, np.int64), np.empty(entries, np.int32), np.empty(entries))
        for entries in (room * keep_lower, room)
    )
    factors = Factors(lower, np.empty(size), upper)
    scratch = np.empty(size), np.full(size, -1, np.int32), np.empty((size, 2), np.int64)
    done, spent = _eliminate(system, order, rank, sums, work, factors, *scratch, stop_flag())
    raise_if_stopped()
    return factors if done else None, spent


@bare_kernel
def _eliminate(
    system: Chain,
    order: Ints,
    rank: Ints,
    sums: Floats,
    work: int,
    factors: Factors,
    row: Floats,
    seen: Ints,
    earlier: Longs,
    stop: StopFlag,
) -> tuple[bool, int]:
    """Take the rows in order. In each, replace a step to an earlier node by where that leads."""
    lower, pivots, (first, later, chance) = factors
    size, keep_lower, spent, kept = len(order), len(lower.entry) > 0, 0, 0
    for place in range(size):
        node, top, waiting = order[place], first[place], wide(0)
        if spent > work or max(top, kept) + size > len(later) or is_set(stop):
            return False, spent
        for column in range(4):
            sums[node, column] = system.gains[node, column]
        seen[place], row[place] = place, 0.0
        for edge in range(system.offsets[node], system.offsets[node + 1]):
            other = wide(rank[system.target[edge]])
            seen[other], row[other] = place, system.probability[edge] * _SCALE
            if other < place:
                waiting = push(earlier, waiting, other, other)
            elif other > place:
                later[top] = other
                top += 1
        while waiting:
            pivot = earlier[0, 0]
            waiting = pop(earlier, waiting)
            scaled = row[pivot]
            if abs(scaled) < NEGLIGIBLE * _SCALE:
                continue
            share = scaled / _SCALE
            if keep_lower:
                lower.column[kept], lower.entry[kept] = pivot, share
                kept += 1
            for column in range(4):
                sums[node, column] += share * sums[order[pivot], column]
            for entry in range(np.uint64(first[pivot]), np.uint64(first[pivot + 1])):
                onward = np.uint32(later[entry])
                if seen[onward] != place:
                    seen[onward], row[onward] = place, 0.0
                    if onward < place:
                        waiting = push(earlier, waiting, wide(onward), wide(onward))
                    else:
                        later[top] = onward
                        top += 1
                row[onward] += scaled * chance[entry]
            spent += 16 + first[pivot + 1] - first[pivot]
        leaves, end = sums[node, ENDS] * _SCALE, first[place]
        for entry in range(end, top):
            leaves += row[later[entry]]
        for entry in range(end, top):
            if abs(row[later[entry]]) > NEGLIGIBLE * leaves:
                later[end], chance[end] = later[entry], row[later[entry]] / leaves
                end += 1
        first[place + 1], lower.first[place + 1], pivots[place] = end, kept, leaves / _SCALE
        for column in range(4):
            sums[node, column] /= pivots[place]
    for place in range(size - 2, -1, -1):
        for entry in range(first[place], first[place + 1]):
            for column in range(3):
                sums[order[place], column] += chance[entry] * sums[order[later[entry]], column]
    return True, spent


@bare_kernel
def solve_transposed(factors: Factors, vector: Floats) -> None:
    """Replace a row vector v, given in the order of elimination, by v (I − W)⁻¹."""
    lower, pivots, upper = factors
    for place in range(len(vector)):
        share = vector[place] if abs(vector[place]) > NEGLIGIBLE else 0.0
        for entry in range(np.uint64(upper.first[place]), np.uint64(upper.first[place + 1])):
            vector[np.uint32(upper.column[entry])] += share * upper.entry[entry]
    for place in range(len(vector) - 1, -1, -1):
        share = vector[place] = vector[place] / pivots[place]
        for entry in range(np.uint64(lower.first[place]), np.uint64(lower.first[place + 1])):
            vector[np.uint32(lower.column[entry])] += share * lower.entry[entry]


@bare
def eliminate_small(system: Chain, size: int, matrix: Floats, ends_at: Longs, sums: Floats) -> None:
    """The same in a dense `matrix`, which is quicker for a small system, and quick to compile.

    Row i has no entries from `ends_at[i]` on.
    """
    for node in range(size):
        for other in range(size):
            matrix[node, other] = 0.0
        for column in range(4):
            sums[node, column] = system.gains[node, column]
        end = node + 1
        for edge in range(system.offsets[node], system.offsets[node + 1]):
            matrix[node, system.target[edge]] = system.probability[edge]
            end = max(end, system.target[edge] + 1)
        for pivot in range(node):
            share = matrix[node, pivot]
            if share > 0:
                end = max(end, ends_at[pivot])
                for onward in range(np.uint64(pivot + 1), np.uint64(ends_at[pivot])):
                    matrix[node, onward] += share * matrix[pivot, onward]
                for column in range(4):
                    sums[node, column] += share * sums[pivot, column]
        leaves, ends_at[node] = sums[node, ENDS], end
        for other in range(node + 1, end):
            leaves += matrix[node, other]
        for other in range(node + 1, end):
            matrix[node, other] /= leaves
        for column in range(4):
            sums[node, column] /= leaves
    for node in range(size - 2, -1, -1):
        for other in range(node + 1, ends_at[node]):
            for column in range(3):
                sums[node, column] += matrix[node, other] * sums[other, column]
