"""Choosing a method for a system that is too wide to eliminate at once.

| The system | Its method |
|---|---|
| mixes fast, as a random table does | sweeps with bounds, since its factors would be dense |
| drifts toward its exits, or is strongly discounted | sweeps of the nodes that still change |
| any other, such as a random walk on a grid | SciPy's sparse LU |
| has episodes too long for LU's rounding | elimination, however slow it is |
"""

from functools import cache

import numpy as np
import scipy

from rlcore.arrays import Floats, Ints, Longs
from rlcore.exact.chains.chain import REWARD
from rlcore.exact.chains.elimination import eliminate, new_band
from rlcore.exact.chains.iteration import sweep_changes, sweep_with_bounds
from rlcore.exact.chains.sparse_lu import is_quick, narrow_order, solve_by_lu
from rlcore.exact.chains.system import System, edge_sources, mixes_fast, square_matrix
from rlcore.exact.child_process import call_in_child
from rlcore.stopping import raise_if_stopped, stop_flag

_LARGEST_BAND = 64_000_000  # Entries, at 8 bytes each. A grid of 450×450 fits.


def solve_large(system: System, sums: Floats, work: int) -> tuple[bool, int]:
    """Write the solution into `sums`. Return whether it was found, and the work done."""
    size, edges, matrix = len(sums), len(system.target), system.matrix()
    lu_work = int(4 * size**1.5)  # This is right for a grid.
    quick = cache(lambda: is_quick(matrix))
    if mixes_fast(system.offsets, system.target):
        order = np.arange(size - 1, -1, -1, dtype=np.int32)
        # The more edges each node has, the fewer sweeps a chain that really mixes will need.
        budget = min(work // 2, 4000 * size + 130 * edges)
        done, spent = sweep_with_bounds(system, order, sums, budget, stop_flag())
        if not done and not quick():
            done, more = sweep_with_bounds(system, order, sums, work // 2, stop_flag())
            spent += more
    else:
        budget = min(work // 4, max(400 * edges, min(4 * lu_work, 100_000_000)))
        done, spent = _sweep_from_exits(system, sums, budget)
    raise_if_stopped()
    if done or spent + lu_work > work:
        return done, spent

    solved = solve_by_lu(system) if quick() else call_in_child(solve_by_lu, system)
    spent += lu_work
    if solved is not None:
        sums[:] = solved
        return True, spent

    order, solved = narrow_order(matrix), np.empty_like(sums)
    band = new_band(size, min(size * size // 2, _LARGEST_BAND))
    more = eliminate(system.reordered(order), size, band, solved, work - spent, stop_flag())
    raise_if_stopped()
    sums[order] = solved
    return more >= 0, spent + max(more, 0)


def _sweep_from_exits(system: System, sums: Floats, work: int) -> tuple[bool, int]:
    """Sweep outward from the nodes that leave more than the rest, since values flow from there."""
    leaves, backward = system.leaves, system.matrix().T.tocsr()
    sources = backward.indptr.astype(np.int64), backward.indices.astype(np.int32)
    exits = np.flatnonzero(leaves > leaves.min()) if np.ptp(leaves) else np.zeros(1, np.int64)
    order, rank = _outward(*sources, exits), np.empty(len(sums), np.int32)
    rank[order] = np.arange(len(sums))
    if _needs_every_step(system, len(exits)) and not _drifts(system, rank):
        return False, 0  # Sweeps would take about as many steps as the episode does.
    # With a discount, guess that each node's own step repeats for ever. Without one, guess 0.
    sums[:] = system.gains / leaves[:, None] if leaves.min() > 0 else 0
    active = np.ones(len(sums), np.bool_)
    return sweep_changes(system, sources, order, rank, sums, active, work, stop_flag())


def _outward(offsets: Longs, target: Ints, seeds: Longs) -> Ints:
    """The nodes in breadth-first order. SciPy starts from one node, so add one before the seeds."""
    offsets = np.append(offsets, offsets[-1] + len(seeds))
    target = np.append(target, seeds.astype(np.int32))
    graph = square_matrix(offsets, target, np.ones(len(target)))
    order, _ = scipy.sparse.csgraph.breadth_first_order(graph, len(offsets) - 2)
    return order[1:]


def _needs_every_step(system: System, exits: int) -> bool:
    """Whether episodes are long, and the first guess of the sweeps is wrong nearly everywhere."""
    leaves, rewards = system.leaves, system.gains[:, REWARD]
    if leaves.min() == 0:
        return 1000 * exits < len(leaves)
    varies = np.mean(~np.isclose(rewards[1:], rewards[:-1], atol=0)) > 0.5
    return bool(leaves.mean() < 0.2 and varies)


def _drifts(system: System, rank: Ints) -> bool:
    """Whether clearly more probability moves to nodes of a lower rank than to higher ones."""
    nearer = rank[system.target] < rank[edge_sources(system.offsets)]
    return bool(system.weight[nearer].sum() > 0.53 * system.weight.sum())
