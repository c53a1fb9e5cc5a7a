"""What a chain collects for ever after, from each node: the linear solve of policy evaluation.

The chain is solved one strongly connected block at a time, last first. Without discount, a block
that is never left is worth 0 if no step in it pays, +∞ or −∞ if its mean reward is above or
below 0, and NaN if its rewards go on cancelling. Whatever can reach such a block inherits that.
"""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats
from rlcore.exact.chains.chain import ENDS, REWARD, STEPS, WINS, Chain
from rlcore.exact.chains.components import eliminate, iterate
from rlcore.exact.chains.graphs import components, dissect, spread, swap, undirected
from rlcore.exact.chains.priority_queue import wide
from rlcore.kernel import inlined, kernel

WORK_LIMIT = 16_000_000_000  # Operations for one chain.
_NIL_MEAN = 1e-12  # A loop's mean reward is 0 if it is this small beside its largest.
_MAX_STEPS = 1e100  # Beyond this, the chances that `eliminate` neglects could matter.


class Totals(NamedTuple):
    sums: Floats  # (nodes, 3) discounted, by the columns of `gains`; `STEPS` is NaN if unknown
    looping: Bools  # (nodes,) whether the node is in a loop that is never left
    work: int


@kernel
def totals_of(chain: Chain, gamma: float) -> Totals:
    """Solve sums = gains + γ P sums. Successes are counted only at γ = 1."""
    size = len(chain.states)
    nodes, bounds = components(chain.offsets, chain.target)
    sums, looping = np.empty((size, 3), np.float64), np.empty(size, np.bool_)
    place_of, beyond = np.empty(size, np.int32), np.empty(3, np.float64)
    offsets, target = np.empty(size + 1, np.int64), np.empty(len(chain.target), np.int32)
    weight = np.empty(len(chain.target), np.float64)
    gains, solved = np.empty((size, 4), np.float64), np.empty((size, 4), np.float64)
    for place in range(size):
        place_of[nodes[place]] = place
    work = size + len(target)
    for component in range(len(bounds) - 1):
        first, count = bounds[component], bounds[component + 1] - bounds[component]
        edges = offsets[0] = 0
        beyond[REWARD] = beyond[STEPS] = beyond[WINS] = 0.0  # What is not finite, further on.
        closed, lowest, highest, wins = True, 0.0, 0.0, 0.0
        for member in range(count):
            node = nodes[first + member]
            for column in range(3):
                gains[member, column] = chain.gains[node, column]
            leaves = chain.gains[node, ENDS]
            for edge in range(chain.offsets[node], chain.offsets[node + 1]):
                other, chance = chain.target[edge], chain.probability[edge]
                if place_of[other] < first:
                    leaves += chance
                    for column in range(3):
                        if abs(sums[other, column]) < np.inf:
                            gains[member, column] += gamma * chance * sums[other, column]
                        else:
                            beyond[column] += sums[other, column]
                elif other != node:
                    target[edges], weight[edges] = place_of[other] - first, gamma * chance
                    edges += 1
            offsets[member + 1] = edges
            gains[member, WINS] *= gamma == 1
            gains[member, ENDS] = 1 - gamma + gamma * leaves
            closed, wins = closed and leaves == 0, wins + gains[member, WINS]
            lowest = min(lowest, gains[member, REWARD])
            highest = max(highest, gains[member, REWARD])

        endless, known = closed and gamma == 1, True
        if endless:
            beyond[STEPS] = np.inf
            beyond[REWARD] = (np.inf if highest else 0.0) - (np.inf if lowest else 0.0)
            needed = lowest < 0 < highest
        else:
            needed = wins > 0 or beyond[STEPS] == 0 or (beyond[REWARD] == 0 and lowest < highest)
        if needed and count > 1:
            # A loop's mean reward is that of a round trip: end on coming back to its first node.
            for member in range(count if endless else 0):
                for edge in range(offsets[member], offsets[member + 1]):
                    if target[edge] == 0:
                        gains[member, ENDS], weight[edge] = weight[edge], 0.0
            block = Chain(nodes[:count], offsets, target, weight, gains)
            known, spent = _solve(block, solved[:count], WORK_LIMIT - work)
            work += spent
            known = known and solved[0, STEPS] < _MAX_STEPS
            if endless:
                mean = solved[0, REWARD] / solved[0, STEPS]
                if abs(mean) > _NIL_MEAN * max(highest, -lowest):
                    beyond[REWARD] = mean * np.inf
        for member in range(count):
            node = nodes[first + member]
            looping[node] = closed
            for column in range(3):
                total = 0.0
                if needed and not endless:
                    total = solved[member, column] if count > 1 else gains[0, column] / gains[0, 3]
                sums[node, column] = total + beyond[column] if known else np.nan
    return Totals(sums, looping, work)


@inlined
def _solve(block: Chain, totals: Floats, work: int) -> tuple[bool, int]:
    """Try each method in turn, for about as long as the next would take."""
    size = len(totals)
    offsets, entries = block.offsets[: size + 1], size + block.offsets[size]
    order, rank = np.empty(size, np.int32), np.empty(size, np.int32)
    for node in range(size):
        order[node] = rank[node] = node
    # Small blocks, corridors and trees fill in little as they stand.
    done, spent = eliminate(block, order, rank, totals, 200_000 + 20 * entries)
    if done or work <= 0:
        return done, spent

    # Sweeps suit a chain that drifts toward its exits, or mixes fast.
    first, neighbour = undirected(offsets, block.target)
    least, exits = np.inf, wide(0)
    for node in range(size):
        least = min(least, block.gains[node, ENDS])
    for node in range(size):
        if block.gains[node, ENDS] > least:
            swap(order, rank, exits, wide(rank[node]))
            exits += 1
    spread(first, neighbour, order, rank, (wide(0), exits, size))
    sweeps = 100 + int(np.sqrt(size)) // 4
    done, more = iterate(block, order, totals, min(work // 4, 4 * entries * sweeps))
    spent += more
    if not done:  # Elimination suits one that wanders on a plane.
        dissect(first, neighbour, order, rank)
        done, more = eliminate(block, order, rank, totals, (work - spent) * 3 // 4)
        spent += more
    if not done:
        done, more = iterate(block, order, totals, work - spent)
        spent += more
    return done, spent
