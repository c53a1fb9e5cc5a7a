"""Choosing a method for a strongly connected component that is too large for a dense matrix.

The kernels that this module calls are compiled only when the first such component is met.
"""

import math

import numpy as np

from rlcore.arrays import Floats, Ints
from rlcore.exact.chains.chain import ENDS, REWARD, Chain
from rlcore.exact.chains.elimination import eliminate
from rlcore.exact.chains.graphs import dissect, spread, undirected
from rlcore.exact.chains.iteration import sweep_changes, sweep_with_bounds
from rlcore.stopping import raise_if_stopped, stop_flag

DISSECTION_WORK = 4  # Eliminating a grid of n nodes takes about this times n^1.5 operations.


def solve_component(system: Chain, sums: Floats, work: int) -> tuple[bool, int]:
    """Write the solution into `sums`. Return whether it was found, and the work done.

    The quicker methods are tried first, each for a limited time.
    """
    size, edges = len(sums), len(system.target)
    order, rank = np.arange(size, dtype=np.int32), np.arange(size, dtype=np.int32)
    spent = 0
    if size < 1000 or edges < 2.5 * size:  # Corridors and trees fill in little in their own order.
        factors, spent = eliminate(system, order, rank, sums, 200_000 + 20 * (size + edges))
        if factors or work <= 0:
            return factors is not None, spent

    # Sweeps go outward from the nodes that differ from the rest, because values flow from there.
    graph, ends = undirected(system.offsets, system.target), system.gains[:, ENDS]
    order = np.argsort(ends == ends.min(), kind="stable").astype(np.int32)
    rank[order] = np.arange(size, dtype=np.int32)
    exits = max(int(np.count_nonzero(ends > ends.min())), 1)
    raise_if_stopped()
    low, high, _ = spread(*graph, order, rank, (0, exits, size))
    raise_if_stopped()
    elimination_work = int(DISSECTION_WORK * size * math.sqrt(size))
    # On a huge grid, sweeps that do not converge soon are not likely to converge at all.
    budget = min(work // 4, max(400 * edges, min(4 * elimination_work, 100_000_000)))
    if 8 * (high - low) > size:  # A wide search level means that the chain mixes fast.
        budget = max(budget, min(work // 4, 3 * elimination_work))
        done, more = sweep_with_bounds(system, order, sums, budget, stop_flag())
    elif _needs_every_step(system, exits) and not _drifts(system, rank):
        done, more = False, 0  # Sweeps would take about as many steps as the episode does.
    else:
        _guess(system, sums)
        active = np.ones(size, np.bool_)
        done, more = sweep_changes(system, graph, order, rank, sums, active, budget, stop_flag())
    raise_if_stopped()
    spent += more

    if not done:  # Nested dissection suits a random walk on a grid.
        dissect(*graph, order, rank, stop_flag())
        factors, more = eliminate(system, order, rank, sums, (work - spent) * 7 // 8)
        done, spent = factors is not None, spent + more
    if not done:
        done, more = sweep_with_bounds(system, order, sums, work - spent, stop_flag())
        raise_if_stopped()
        spent += more
    return done, spent


def _needs_every_step(system: Chain, exits: int) -> bool:
    """Whether episodes are long, and the first guess of the sweeps is wrong nearly everywhere."""
    ends, rewards = system.gains[:, ENDS], system.gains[:, REWARD]
    if ends.min() == 0:
        return 1000 * exits < len(ends)
    return bool(ends.mean() < 0.2 and np.mean(~np.isclose(rewards[1:], rewards[:-1], atol=0)) > 0.5)


def _drifts(system: Chain, rank: Ints) -> bool:
    """Whether clearly more probability moves to nodes of a lower rank than to higher ones."""
    nearer = rank[system.target] < np.repeat(rank, np.diff(system.offsets))
    return bool(system.probability[nearer].sum() > 0.53 * system.probability.sum())


def _guess(system: Chain, sums: Floats) -> None:
    """With a discount, guess that each node's own step repeats for ever. Without one, guess 0."""
    ends = system.gains[:, ENDS]
    if ends.min() > 0:
        np.divide(system.gains, ends[:, None], out=sums)
        sums[:, ENDS] = np.abs(sums[:, REWARD])
    else:
        sums[:] = 0
