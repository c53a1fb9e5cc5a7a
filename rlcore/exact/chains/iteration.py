"""Two kinds of Gauss–Seidel sweep that solve x = gains + W x on a large component.

Each node's error is judged against its own `SCALE`.
Both kernels write `sums` (nodes, 4), and return whether they converged and the work that they did.
"""

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.chains.chain import REWARD, STEPS, WINS
from rlcore.exact.chains.system import NEGLIGIBLE, SCALE, System
from rlcore.kernel import bare_kernel, kernel
from rlcore.stopping import StopFlag, is_set

_UNCHANGED = 2e-15  # A change this small, relative to a node's scale, is only rounding error.
_ACCURACY = 1e-13
_LEFT, _STAYS = 4, 5  # Two more columns: the chances of having left, and of being still inside.


@bare_kernel
def sweep_changes(
    system: System,
    sources: tuple[Longs, Ints],
    order: Ints,
    rank: Ints,
    sums: Floats,
    active: Bools,
    work: int,
    stop: StopFlag,
) -> tuple[bool, int]:
    """Improve a first guess, and visit only the nodes that lead to one that changed.

    This suits a chain that drifts toward its exits, or whose values are the same nearly everywhere.
    """
    first, source = sources
    spent = 0
    while spent < work and not is_set(stop):
        changed = False
        for place in range(len(order)):
            if not active[place]:
                continue
            node, active[place] = np.uint32(order[place]), False
            reward, steps = system.gains[node, REWARD], system.gains[node, STEPS]
            wins, leaves, size = system.gains[node, WINS], system.leaves[node], abs(reward)
            for edge in range(np.uint64(system.offsets[node]), np.uint64(system.offsets[node + 1])):
                chance, other = system.weight[edge], np.uint32(system.target[edge])
                leaves += chance
                reward += chance * sums[other, REWARD]
                steps += chance * sums[other, STEPS]
                wins += chance * sums[other, WINS]
                size += chance * sums[other, SCALE]
                spent += 8
            reward, steps, wins, size = (
                reward / leaves,
                steps / leaves,
                wins / leaves,
                size / leaves,
            )
            if (
                abs(steps - sums[node, STEPS]) > _UNCHANGED * steps
                or abs(reward - sums[node, REWARD]) > _UNCHANGED * size + NEGLIGIBLE
                or abs(wins - sums[node, WINS]) > _UNCHANGED * wins + NEGLIGIBLE
                or abs(size - sums[node, SCALE]) > size / 2 + NEGLIGIBLE
            ):
                sums[node, REWARD], sums[node, STEPS] = reward, steps
                sums[node, WINS], sums[node, SCALE], changed = wins, size, True
                for entry in range(np.uint64(first[node]), np.uint64(first[node + 1])):
                    active[np.uint32(rank[np.uint32(source[entry])])] = True
        if not changed:
            return True, spent
        spent += len(order) // 4
    return False, spent


@kernel
def sweep_with_bounds(
    system: System, order: Ints, sums: Floats, work: int, stop: StopFlag
) -> tuple[bool, int]:
    """Sweep from zero, until bounds on all that later sweeps would add are close enough.

    Suppose that a sweep adds between `low` and `high` to a sum for each unit of probability that
    leaves. Then so will every later sweep, and a node's chance of still being inside says how much
    has yet to leave. The bounds meet as fast as the chain mixes, however slowly it ends.
    """
    added = np.empty((len(order), 6), np.float64)  # What the latest sweep added.
    for node in range(len(order)):
        for column in range(4):
            sums[node, column] = added[node, column] = 0.0
        added[node, _LEFT], added[node, _STAYS] = 0.0, 1.0
    cost = 4 * (len(order) + system.offsets[len(order)])
    for sweep in range(work // cost):
        if is_set(stop):
            break
        for node in order:
            reward = steps = wins = size = left = stays = 0.0
            leaves = system.leaves[node]
            if sweep == 0:
                reward, steps = system.gains[node, REWARD], system.gains[node, STEPS]
                wins, size, left = system.gains[node, WINS], abs(reward), leaves
            for edge in range(np.uint64(system.offsets[node]), np.uint64(system.offsets[node + 1])):
                chance, other = system.weight[edge], np.uint32(system.target[edge])
                leaves += chance
                reward += chance * added[other, REWARD]
                steps += chance * added[other, STEPS]
                wins += chance * added[other, WINS]
                size += chance * added[other, SCALE]
                left += chance * added[other, _LEFT]
                stays += chance * added[other, _STAYS]
            scale = 1 / leaves
            for column, gain in enumerate((reward, steps, wins, size, left, stays)):
                added[node, column] = gain * scale if abs(gain) > NEGLIGIBLE else 0.0
            for column in range(4):
                sums[node, column] += added[node, column]
        if sweep % 8 == 7 and _add_the_rest(added, sums):
            return True, (sweep + 1) * cost
    return False, work


@kernel
def _add_the_rest(added: Floats, sums: Floats) -> bool:
    """Add what later sweeps would add, if that is known closely enough."""
    middle = np.empty(3, np.float64)
    for column in range(3):
        low, high = np.inf, -np.inf
        for node in range(len(sums)):
            if added[node, _STAYS] > 1e-200:
                if added[node, _LEFT] == 0:
                    return False
                ratio = added[node, column] / added[node, _LEFT]
                low, high = min(low, ratio), max(high, ratio)
        middle[column] = (low + high) / 2 if low <= high else 0.0
        for node in range(len(sums)):
            scale = sums[node, SCALE if column == REWARD else column] + NEGLIGIBLE
            rest = added[node, _STAYS] * abs(middle[column])
            if added[node, _STAYS] * max(high - low, 0.0) > _ACCURACY * (scale + rest):
                return False
    for node in range(len(sums)):
        for column in range(3):
            sums[node, column] += added[node, _STAYS] * middle[column]
    return True
