"""Repeated squaring, which adds up very many steps of a small chain.

A row of the matrix describes k steps from one node. It holds the probability of being in each node
after them, and then the four columns of `Chain.gains`, summed over them. The rows for 2k steps
follow from those for k steps.
"""

import numpy as np

from rlcore.arrays import Floats, Longs
from rlcore.exact.chains.chain import ENDS, Chain
from rlcore.exact.chains.system import NEGLIGIBLE
from rlcore.kernel import bare, bare_kernel
from rlcore.stopping import StopFlag, is_set, raise_if_stopped, stop_flag

MOST_SQUARED = 400  # Nodes.


def by_squaring(
    chain: Chain, first: Longs, which: Longs, mass: Floats, sums: Floats, left: Longs
) -> None:
    """Finish the episodes of the chains `which`. Chain k has the nodes `first[k]:first[k + 1]`.

    `mass` is the probability of being in each node. What chain k collects in its `left[k]` steps is
    added to `sums[k]`.
    """
    if len(which):
        room = int(np.diff(first)[which].max()) + 4
        matrix, spare = np.empty((2, room, room))
        _square(chain, first, which, mass, sums, left, matrix, spare, stop_flag())
        raise_if_stopped()


@bare_kernel
def _square(
    chain: Chain,
    first: Longs,
    which: Longs,
    mass: Floats,
    sums: Floats,
    left: Longs,
    matrix: Floats,
    spare: Floats,
    stop: StopFlag,
) -> None:
    for k in which:
        low, size = first[k], first[k + 1] - first[k]
        for row in range(size + 1):  # The row after those of the nodes describes the agent.
            for column in range(size + 4):
                matrix[row, column] = 0.0
        for row in range(size):
            matrix[size, row] = mass[low + row]
            for edge in range(chain.offsets[low + row], chain.offsets[low + row + 1]):
                matrix[row, chain.target[edge] - low] = chain.probability[edge]
            for column in range(4):
                matrix[row, size + column] = chain.gains[low + row, column]
        while left[k] and not is_set(stop):
            # Squaring costs as much as `size` single steps, and halves the steps that are left.
            squares = left[k] % 2 == 0 and left[k] > 2 * size
            begin, end = (0, size) if squares else (size, size + 1)
            for row in range(begin, end):
                _extend(matrix, row, size, spare)
            for row in range(begin, end):
                total = spare[row, size + ENDS] if squares else 1.0
                for column in range(size * squares):
                    total += spare[row, column]
                factor = 1 / total  # Rounding must not make a row's probability drift from 1.
                for column in range(size):
                    chance = spare[row, column] * factor
                    matrix[row, column] = chance if chance > NEGLIGIBLE else 0.0
                for column in range(size, size + 4):
                    matrix[row, column] = spare[row, column]
                matrix[row, size + ENDS] *= factor
            left[k] = left[k] // 2 if squares else left[k] - 1
        for column in range(3):
            sums[k, column] += matrix[size, size + column]


@bare
def _extend(matrix: Floats, row: int, size: int, result: Floats) -> None:
    """Write into `result[row]` the steps of `matrix[row]`, followed by those of the matrix."""
    for column in range(size + 4):
        result[row, column] = 0.0
    for node in range(size):
        chance = matrix[row, node]
        if chance > 0:
            for column in range(size + 4):
                result[row, column] += chance * matrix[node, column]
    for column in range(size, size + 4):
        result[row, column] += matrix[row, column]
