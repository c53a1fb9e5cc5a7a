"""The linear equations of one strongly connected component: sums = gains + W sums."""

from typing import NamedTuple, TypeAlias

import numpy as np
import scipy  # It imports each of its packages, such as `scipy.sparse`, only at first use.

from rlcore.arrays import Floats, Ints, Longs

Matrix: TypeAlias = "scipy.sparse.csr_array[np.float64]"

# Sums have the columns `REWARD`, `STEPS` and `WINS` of a chain, and then this one. It adds up the
# absolute rewards, and the error of the `REWARD` column is judged against it.
SCALE = 3
NEGLIGIBLE = 1e-290  # Smaller numbers are dropped, because subnormal floats are very slow.


class System(NamedTuple):
    """Row i of W has the entries `offsets[i]:offsets[i + 1]`, and none on the diagonal.

    The diagonal of I − W is `leaves` plus the row's weights. It is never found by subtracting from
    1, which would lose the digits of a tiny chance to leave.
    """

    offsets: Longs  # (nodes + 1,)
    target: Ints  # (edges,)
    weight: Floats  # (edges,) the discounted probability
    gains: Floats  # (nodes, 4) what one step adds to each sum
    leaves: Floats  # (nodes,) the chance to leave the component, or to be ended by the discount

    def first(self, nodes: int) -> "System":
        """The system that fills the first rows of these arrays."""
        edges = self.offsets[nodes]
        rows = self.offsets[: nodes + 1], self.target[:edges], self.weight[:edges]
        return System(*rows, self.gains[:nodes], self.leaves[:nodes])

    def matrix(self) -> Matrix:
        return square_matrix(self.offsets, self.target, self.weight)

    def reordered(self, order: Ints) -> "System":
        matrix = self.matrix()[order][:, order]
        rows = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data
        return System(*rows, self.gains[order], self.leaves[order])


def square_matrix(offsets: Longs, target: Ints, entries: Floats) -> Matrix:
    """SciPy's form of a graph's edges. It shares their memory, so never sort it in place."""
    size = len(offsets) - 1
    return scipy.sparse.csr_array((entries, target, offsets.astype(np.int32)), shape=(size, size))


def edge_sources(offsets: Longs) -> Ints:
    """(edges,) the node that each edge leaves."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def mixes_fast(offsets: Longs, target: Ints) -> bool:
    """Whether many nodes are reached by a long jump, as in a random table but not in a grid."""
    size = len(offsets) - 1
    jumps = np.abs(target - edge_sources(offsets)) > size // 10
    return bool(20 * np.count_nonzero(np.bincount(target[jumps])) > size)
