"""Gaussian elimination without subtraction (Grassmann, Taksar and Heyman, 1985).

It does two things that SciPy's LU cannot. It solves thousands of tiny systems in one compiled call.
And each pivot is a sum of positive terms, so every digit is kept even if an episode lasts 10^50
steps. It stores the whole band of the matrix, so it is slow for a wide system.
"""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Floats, Longs
from rlcore.exact.chains.system import NEGLIGIBLE, System
from rlcore.kernel import bare, bare_kernel, index
from rlcore.stopping import StopFlag, is_set


class Band(NamedTuple):
    """Room for the eliminated rows. Row i is `entries[first[i]:first[i + 1]]`.

    It holds the chances of going on from node i to the nodes i + 1, i + 2, and so on.
    """

    first: Longs  # (nodes + 1,)
    entries: Floats
    row: Floats  # (nodes,) the row that is being eliminated; all 0 between rows
    leaves: Floats  # (nodes,) each eliminated row's chance of leaving the system


def new_band(nodes: int, entries: int) -> Band:
    return Band(np.zeros(nodes + 1, np.int64), np.empty(entries), np.zeros(nodes), np.empty(nodes))


@bare
def _lay_out(system: System, size: int, first: Longs) -> int:
    """Fill in `Band.first`, and return the number of operations that elimination takes."""
    end = work = 0
    for node in range(size):
        lowest, end = node, max(end, node + 1)
        for edge in range(system.offsets[node], system.offsets[node + 1]):
            lowest, end = min(lowest, system.target[edge]), max(end, system.target[edge] + 1)
        first[node + 1] = first[node] + end - node - 1
        work += first[node + 1] - first[lowest] + 8 * (node - lowest)
    return work


@bare_kernel
def eliminate(
    system: System, size: int, band: Band, sums: Floats, most_work: int, stop: StopFlag
) -> int:
    """Write the solution for the first `size` nodes into `sums`, and return the work done.

    If that would take more than `most_work` or the band's room, do nothing and return -1.
    """
    first, entries, row, leaves = band
    work = _lay_out(system, size, first)
    if work > most_work or first[size] > len(entries):
        return -1
    for node in range(size):
        if is_set(stop):
            return 0
        lowest, left = node, system.leaves[node]
        for column in range(4):
            sums[node, column] = system.gains[node, column]
        for edge in range(system.offsets[node], system.offsets[node + 1]):
            row[system.target[edge]] = system.weight[edge]
            lowest = min(lowest, system.target[edge])
        # Replace each step to an earlier node by the steps that follow it.
        for pivot in range(lowest, node):
            share, row[pivot] = row[pivot], 0.0
            if share > NEGLIGIBLE:
                onward, chances = row[pivot + 1 :], entries[first[pivot] : first[pivot + 1]]
                for step in range(len(chances)):
                    onward[step] += share * chances[step]
                for column in range(4):
                    sums[node, column] += share * sums[pivot, column]
                left += share * leaves[pivot]
        # A step back to this node only repeats it, so divide by the chance of any other step.
        onward, chances = row[node + 1 :], entries[first[node] : first[node + 1]]
        row[node], moves = 0.0, left
        for step in range(len(chances)):
            moves += onward[step]
        for step in range(len(chances)):
            chances[step], onward[step] = onward[step] / moves, 0.0
        for column in range(4):
            sums[node, column] /= moves
        leaves[node] = left / moves
    for node in range(size - 2, -1, -1):
        for step in range(first[node + 1] - first[node]):
            chance, later = entries[index(first[node] + step)], index(node + 1 + step)
            for column in range(4):
                sums[node, column] += chance * sums[later, column]
    return work
