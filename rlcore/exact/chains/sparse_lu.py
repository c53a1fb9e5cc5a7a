"""SciPy's sparse LU factorisation, and the check that its answer has all its digits."""

from typing import Any, Literal

import numpy as np
import scipy

from rlcore.arrays import Floats, Ints
from rlcore.exact.chains.chain import STEPS, WINS
from rlcore.exact.chains.system import NEGLIGIBLE, SCALE, Matrix, System, edge_sources
from rlcore.stopping import raise_if_stopped

_QUICK_NODES, _QUICK_WORK = 300_000, 4e9  # A maze of 750×750, or an open grid of 300×300.
_ACCURACY = 1e-12  # Of the last correction, relative to each node's own sum.
_MOST_CORRECTIONS = 8


def factorize(matrix: Any) -> "scipy.sparse.linalg.SuperLU[np.float64]":
    """The factors of a matrix whose diagonal dominates its rows, so that it needs no pivoting."""
    options = {"SymmetricMode": True, "Equil": False}
    columns = matrix.astype(np.float64).tocsc()
    # The first order suits steps that can be taken back, as on a grid. The second suits a flow,
    # such as the mountain car's, where it is three times as fast.
    order: Literal["MMD_AT_PLUS_A", "COLAMD"]
    order = "MMD_AT_PLUS_A" if (columns + columns.T).nnz < 1.5 * columns.nnz else "COLAMD"
    return scipy.sparse.linalg.splu(columns, order, 0.0, relax=4, panel_size=4, options=options)


def is_quick(matrix: Matrix) -> bool:
    """Whether `factorize` is so quick that it does no harm that it cannot be stopped.

    This counts the operations in `narrow_order`. SuperLU's own order is nearly always better.
    """
    size = matrix.shape[0]
    if size**3 <= _QUICK_WORK or size > _QUICK_NODES:
        return size <= _QUICK_NODES
    order = narrow_order(matrix)
    rank, (sources, targets) = np.argsort(order), matrix.tocoo().coords
    lowest = np.arange(size)  # Each node's earliest neighbour.
    ends = rank[sources], rank[targets]
    np.minimum.at(lowest, np.maximum(*ends), np.minimum(*ends))
    # A pivot's work is the square of the number of later nodes that reach back to it.
    reaching = np.cumsum(np.bincount(lowest, minlength=size) - 1.0)
    return bool((reaching**2).sum() <= _QUICK_WORK)


def narrow_order(matrix: Matrix) -> Ints:
    """An order of the nodes in which the matrix has a narrow band.

    Nodes with very many neighbours, such as the start beside a long cliff, go last.
    """
    graph = (matrix + matrix.T).tocsr()
    neighbours = np.diff(graph.indptr)
    is_hub = neighbours > 8 * np.median(neighbours)
    others = np.flatnonzero(~is_hub)
    order = scipy.sparse.csgraph.reverse_cuthill_mckee(
        graph[others][:, others], symmetric_mode=True
    )
    return np.concatenate([others[order], np.flatnonzero(is_hub)]).astype(np.int32)


def solve_by_lu(system: System) -> Floats | None:
    """(nodes, 4) the sums, or None if episodes are so long that rounding hides their end.

    LU subtracts, and so loses a digit for each tenfold of an episode's length. Iterative refinement
    gets them back, for episodes of up to about 10^14 steps.
    """
    weights, sources = system.matrix(), edge_sources(system.offsets)
    try:
        factors = factorize(scipy.sparse.diags_array(system.leaves + weights.sum(axis=1)) - weights)
    except RuntimeError:  # Rounding has made the matrix singular.
        return None
    sums = factors.solve(system.gains)
    with np.errstate(all="ignore"):  # Sums that overflow fail the check.
        for _ in range(_MOST_CORRECTIONS):
            raise_if_stopped()
            residual = system.gains - system.leaves[:, None] * sums
            for column in range(4):
                own = sums[:, column]
                # Differences between neighbours are small, so they add little rounding error.
                rises = system.weight * (own[system.target] - own[sources])
                residual[:, column] += np.bincount(sources, rises, len(own))
            correction = factors.solve(residual)
            sums += correction
            scales = sums[:, [SCALE, STEPS, WINS, SCALE]]
            if (np.abs(correction) <= _ACCURACY * scales + NEGLIGIBLE).all():
                return np.ascontiguousarray(sums) if np.isfinite(sums).all() else None
    return None
