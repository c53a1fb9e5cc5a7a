"""Gaussian elimination without subtraction (Grassmann, Taksar and Heyman, 1985).

It solves x = gains + W x, where W is a chain's probabilities with the discount already in them.
The `ENDS` column must hold all the probability that leaves the system in one step. Then
1 − W[i, i] is a sum of positive terms, and every digit is kept even if an episode lasts 10^50
steps, or if one state is worth 10^-200 of another.

A large system is eliminated in panels of four rows, which share one list of columns. So one lookup
of a column is enough for sixteen multiplications.
"""

from typing import Any, NamedTuple

import numpy as np

from rlcore.arrays import Floats, Ints, Longs
from rlcore.exact.chains.chain import ENDS, Chain
from rlcore.exact.chains.priority_queue import pop, push, wide
from rlcore.exact.fours import four_at, four_of, store_four
from rlcore.kernel import bare, bare_kernel, index
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag

MAX_FILL = 16_000_000  # Entries of the eliminated panels, at 36 bytes each.
NEGLIGIBLE = 1e-290  # Smaller numbers are dropped, because subnormal floats are very slow.
_SCALE = 2.0**1000  # A row is multiplied by this, so that no product in it is subnormal.


class Triangle(NamedTuple):
    """A sparse triangular matrix. Panel i has the entries `first[i]:first[i + 1]`."""

    first: Longs
    column: Ints
    entry: Floats  # (entries, 4) one column of the panel


class Factors(NamedTuple):
    """I − W = (pivots − lower) (I − upper), with the nodes in the order of elimination."""

    lower: Triangle
    inverses: Floats  # (4 * panels, 4) the columns of the inverse of each panel's 4×4 pivot
    upper: Triangle


def eliminate(
    system: Chain, order: Ints, rank: Ints, sums: Floats, work: int, keep_lower: bool = False
) -> tuple[Factors | None, int]:
    """Write the solution into `sums` (nodes, 4). Return the factors and the work done.

    There are no factors if the work or the memory ran out.
    """
    panels = -(-len(order) // 4)
    size = 4 * panels
    room = min(panels * size // 2, max(work, 0), MAX_FILL // (1 + 2 * keep_lower)) + size
    lower, upper = (
        Triangle(np.zeros(panels + 1, np.int64), np.empty(count, np.int32), np.empty((count, 4)))
        for count in (room * keep_lower, room)
    )
    gains = np.tile(np.eye(4)[ENDS], (size, 1))  # The rows that fill up the last panel end at once.
    gains[: len(order)] = system.gains.take(order, axis=0)
    gains = gains.reshape(-1, 4, 4).transpose(0, 2, 1).reshape(-1, 4).copy()
    factors = Factors(lower, np.empty((size, 4)), upper)
    scratch = np.zeros((size, 4)), np.full(size, -1, np.int32), np.empty((panels + 1, 2), np.int64)
    done, spent = _eliminate(system, order, rank, gains, work, factors, *scratch, stop_flag())
    raise_if_stopped()
    if done:
        sums[:] = gains.reshape(-1, 4, 4).transpose(0, 2, 1).reshape(-1, 4).take(rank, axis=0)
    return factors if done else None, spent


@bare
def _block(columns: Floats, first: int) -> Any:
    """A 4×4 matrix, as its columns."""
    left = four_at(columns, first), four_at(columns, first + 1)
    return (*left, four_at(columns, first + 2), four_at(columns, first + 3))


@bare
def _times(block: Any, vectors: Floats, which: int) -> Any:
    """The product of a 4×4 matrix and one of the vectors."""
    row = index(which)
    left = block[0] * four_of(vectors[row, 0]) + block[1] * four_of(vectors[row, 1])
    return left + (block[2] * four_of(vectors[row, 2]) + block[3] * four_of(vectors[row, 3]))


@bare
def _unscale(vectors: Floats, which: int) -> bool:
    """Divide a vector by `_SCALE`, and drop what is negligible. Return whether anything is left."""
    left = False
    for lane in range(4):
        scaled = vectors[index(which), lane]
        matters = not abs(scaled) < NEGLIGIBLE * _SCALE
        vectors[index(which), lane], left = scaled * matters / _SCALE, left | matters
    return left


@bare_kernel
def _eliminate(
    system: Chain,
    order: Ints,
    rank: Ints,
    gains: Floats,
    work: int,
    factors: Factors,
    columns: Floats,
    seen: Ints,
    earlier: Longs,
    stop: StopFlag,
) -> tuple[bool, int]:
    """Take the panels in order. In each, replace a step to an earlier panel by where that leads.

    `gains` has each panel's four columns of gains, and later of sums. `columns` holds the present
    panel, and is 0 between panels. `earlier` is a heap of the panels that it still leads to.
    """
    lower, inverses, (first, later, chance) = factors
    size, keep_lower, spent, kept = len(columns), len(lower.entry) > 0, 0, 0
    for panel in range(size // 4):
        own, top, waiting = 4 * panel, first[panel], wide(0)
        if spent > work or max(top, kept) + size > len(later) or is_set(stop):
            return False, spent
        for lane in range(min(4, len(order) - own)):
            node = order[own + lane]
            for edge in range(system.offsets[node], system.offsets[node + 1]):
                other = index(rank[system.target[edge]])
                columns[other, lane] = system.probability[edge] * _SCALE
                if seen[other] != panel:
                    top, waiting = _meet(other, panel, seen, later, top, earlier, waiting)
        while waiting:
            pivot = earlier[0, 0]
            waiting = pop(earlier, waiting)
            scaled, matters = _block(columns, 4 * pivot), False
            for column in range(4 * pivot, 4 * pivot + 4):
                if _unscale(columns, column):
                    matters = True
                    if keep_lower:
                        store_four(lower.entry, kept, four_at(columns, column))
                        lower.column[kept], kept = column, kept + 1
            shares = _block(columns, 4 * pivot)
            for kind in range(4):
                store_four(columns, 4 * pivot + kind, four_of(0.0))
                more = _times(shares, gains, 4 * pivot + kind)
                store_four(gains, own + kind, four_at(gains, own + kind) + more)
            for entry in range(first[pivot], first[pivot + matters]):
                onward = index(later[index(entry)])
                store_four(
                    columns, onward, four_at(columns, onward) + _times(scaled, chance, entry)
                )
                if seen[onward] != panel:
                    top, waiting = _meet(onward, panel, seen, later, top, earlier, waiting)
            spent += 48 + 4 * (first[pivot + matters] - first[pivot])

        leaves, end = four_of(0.0), first[panel]
        for entry in range(end, top):
            leaves = leaves + four_at(columns, later[index(entry)])
        store_four(chance, top, leaves / four_of(_SCALE) + four_at(gains, own + ENDS))
        _invert(columns[own : own + 4], chance[top], inverses[own : own + 4])
        inverse = _block(inverses, own)
        for kind in range(4):
            store_four(gains, own + kind, _times(inverse, gains, own + kind))
            store_four(columns, own + kind, four_of(0.0))
        for entry in range(end, top):
            later[index(end)] = onward = later[index(entry)]
            store_four(chance, end, _times(inverse, columns, onward))
            store_four(columns, onward, four_of(0.0))
            end += _unscale(chance, end)
        first[panel + 1], lower.first[panel + 1] = end, kept
    for panel in range(size // 4 - 1, -1, -1):
        for entry in range(first[panel], first[panel + 1]):
            other = index(later[index(entry)])
            for kind in range(3):
                more = four_at(chance, entry) * four_of(gains[other // 4 * 4 + kind, other % 4])
                store_four(gains, 4 * panel + kind, four_at(gains, 4 * panel + kind) + more)
    return True, spent


@bare
def _meet(
    column: int, panel: int, seen: Ints, later: Ints, top: int, earlier: Longs, waiting: int
) -> tuple[int, int]:
    """Note a new column of a panel in `later` or in `earlier`, and return their new sizes."""
    other = column // 4
    if other > panel:
        seen[column], later[top] = panel, column
        return top + 1, waiting
    for lane in range(4):
        seen[4 * other + lane] = panel
    return top, push(earlier, waiting, other, other) if other < panel else waiting


@bare
def _invert(steps: Floats, leaves: Floats, inverse: Floats) -> None:
    """Write the columns of (I − steps)⁻¹ into `inverse`.

    `steps` holds the chances of moving between a panel's four states, column by column. `leaves`
    holds each state's chance of moving out of the panel.
    """
    for row in range(4):
        _unscale(steps, row)
        for column in range(4):
            inverse[column, row] = row == column
    for pivot in range(4):
        total = leaves[pivot]
        for column in range(pivot + 1, 4):
            total += steps[column, pivot]
        leaves[pivot] /= total
        for column in range(4):
            steps[column, pivot] /= total
            inverse[column, pivot] /= total
        for row in range(4):
            share = steps[pivot, row] * (row != pivot)
            leaves[row] += share * leaves[pivot]
            for column in range(4):
                steps[column, row] += share * steps[column, pivot] * (column > pivot)
                inverse[column, row] += share * inverse[column, pivot]


@bare_kernel
def solve_transposed(factors: Factors, vector: Floats) -> None:
    """Replace a row vector v by v (I − W)⁻¹. It is (panels, 4), in the order of elimination."""
    lower, inverses, upper = factors
    for panel in range(len(vector)):
        _pass_on(upper, panel, vector)
    for panel in range(len(vector) - 1, -1, -1):
        a, b, c, d = vector[panel]
        for lane in range(4):
            column = inverses[4 * panel + lane]
            vector[panel, lane] = a * column[0] + b * column[1] + c * column[2] + d * column[3]
        _pass_on(lower, panel, vector)


@bare
def _pass_on(triangle: Triangle, panel: int, vector: Floats) -> None:
    """Add to a row vector the product of its part for one panel, and that panel."""
    for lane in range(4):
        vector[panel, lane] *= abs(vector[panel, lane]) > NEGLIGIBLE
    a, b, c, d = vector[panel]
    for entry in range(np.uint64(triangle.first[panel]), np.uint64(triangle.first[panel + 1])):
        other, column = index(triangle.column[entry]), triangle.entry[entry]
        vector[other // 4, other % 4] += (a * column[0] + b * column[1]) + (
            c * column[2] + d * column[3]
        )


@bare
def eliminate_small(system: Chain, size: int, matrix: Floats, ends_at: Longs, sums: Floats) -> None:
    """Do what `eliminate` does, in a dense `matrix`. For a small system, that is quicker.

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
