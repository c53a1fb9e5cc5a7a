"""Two ways to solve x = gains + W x on one strongly connected block of a chain.

A block is a `Chain` whose probabilities are discounted and which has no edge from a node to
itself. Its `ENDS` column holds all that leaks out of it in a step: by ending, leaving or
discounting. So 1 − W[i, i] is a sum of positive terms, and is never found by subtracting.
Both ways write `totals` (nodes, 4), and return whether they succeeded and the work that they did.
"""

import numpy as np

from rlcore.arrays import Floats, Ints
from rlcore.exact.chains.chain import ENDS, REWARD, STEPS, WINS, Chain
from rlcore.exact.chains.priority_queue import pop, push, wide
from rlcore.kernel import kernel

MAX_FILL = 40_000_000  # Entries of the eliminated rows, at 12 bytes each.
ACCURACY = 1e-13  # Of an iterated total, relative to the largest.
_NEGLIGIBLE = 1e-150  # A product of two is still a normal float; subnormal ones are very slow.
_STAYS = 4


@kernel
def eliminate(block: Chain, order: Ints, rank: Ints, totals: Floats, work: int) -> tuple[bool, int]:
    """Gaussian elimination without subtraction (Grassmann, Taksar and Heyman, 1985).

    It keeps every digit even where an episode lasts 10^50 steps.
    """
    size = len(order)
    room = min(size * size // 2, work, MAX_FILL) + size
    first, later = np.empty(size + 1, np.int64), np.empty(room, np.int32)
    chance, row = np.empty(room, np.float64), np.empty(size, np.float64)
    seen, earlier = np.empty(size, np.int32), np.empty((size, 2), np.int64)
    for place in range(size):
        seen[place] = -1
    spent = first[0] = 0
    for place in range(size):
        node, top, waiting = order[place], first[place], wide(0)
        if spent > work or top + size > room:
            return False, spent
        for column in range(4):
            totals[node, column] = block.gains[node, column]
        seen[place], row[place] = place, 0.0
        for edge in range(block.offsets[node], block.offsets[node + 1]):
            other = wide(rank[block.target[edge]])
            seen[other], row[other] = place, block.probability[edge]
            if other < place:
                waiting = push(earlier, waiting, other, other)
            else:
                later[top] = other
                top += 1
        while waiting:  # Replace a step to an earlier node by where that node leads.
            pivot = earlier[0, 0]
            waiting = pop(earlier, waiting)
            share = row[pivot]
            if share < _NEGLIGIBLE:
                continue
            for column in range(4):
                totals[node, column] += share * totals[order[pivot], column]
            for entry in range(np.uint64(first[pivot]), np.uint64(first[pivot + 1])):
                onward = np.uint32(later[entry])
                if seen[onward] != place:
                    seen[onward], row[onward] = place, 0.0
                    if onward < place:
                        waiting = push(earlier, waiting, wide(onward), wide(onward))
                    else:
                        later[top] = onward
                        top += 1
                row[onward] += share * chance[entry]
            spent += 16 + first[pivot + 1] - first[pivot]
        leaves, kept = totals[node, ENDS], first[place]
        for entry in range(kept, top):
            leaves += row[later[entry]]
        for entry in range(kept, top):
            if row[later[entry]] > _NEGLIGIBLE * leaves:
                later[kept], chance[kept] = later[entry], row[later[entry]] / leaves
                kept += 1
        first[place + 1] = kept
        for column in range(4):
            totals[node, column] /= leaves
    for place in range(size - 2, -1, -1):
        for column in range(4):
            total = totals[order[place], column]
            for entry in range(first[place], first[place + 1]):
                total += chance[entry] * totals[order[later[entry]], column]
            totals[order[place], column] = total
    return True, spent


@kernel
def iterate(block: Chain, order: Ints, totals: Floats, work: int) -> tuple[bool, int]:
    """Gauss–Seidel sweeps, with bounds on what is still to come.

    If a sweep adds between `low` and `high` to each total for each unit that leaks, so will all
    later ones, and the chance of still being inside says how much is left to leak. The bounds
    meet as fast as the chain mixes, however slowly it leaks.
    """
    size = len(order)
    added = np.empty((size, 5), np.float64)  # By the latest sweep; and the chance to stay inside.
    for node in range(size):
        for column in range(4):
            totals[node, column] = added[node, column] = 0.0
        added[node, _STAYS] = 1.0
    cost = 4 * (size + block.offsets[size])
    for sweep in range(work // cost):
        for node in order:
            reward = steps = wins = ends = stays = 0.0
            leaves = block.gains[node, ENDS]
            if sweep == 0:
                reward, steps = block.gains[node, REWARD], block.gains[node, STEPS]
                wins, ends = block.gains[node, WINS], leaves
            for edge in range(np.uint64(block.offsets[node]), np.uint64(block.offsets[node + 1])):
                chance, other = block.probability[edge], np.uint32(block.target[edge])
                leaves += chance
                reward += chance * added[other, REWARD]
                steps += chance * added[other, STEPS]
                wins += chance * added[other, WINS]
                ends += chance * added[other, ENDS]
                stays += chance * added[other, _STAYS]
            scale = 1 / leaves
            for column, gain in enumerate((reward, steps, wins, ends)):
                totals[node, column] += gain * scale
                added[node, column] = gain * scale if abs(gain) > _NEGLIGIBLE**2 else 0.0
            added[node, _STAYS] = stays * scale if stays > _NEGLIGIBLE else 0.0
        if sweep % 8 == 7 and _add_the_rest(added, totals):
            return True, (sweep + 1) * cost
    return False, work


@kernel
def _add_the_rest(added: Floats, totals: Floats) -> bool:
    """Add what later sweeps would, if that is known closely enough."""
    middle = np.empty(3, np.float64)
    for column in range(3):
        low, high, largest = np.inf, -np.inf, 0.0
        for node in range(len(totals)):
            largest = max(largest, abs(totals[node, column]))
            if added[node, _STAYS] > _NEGLIGIBLE**0.5:
                if added[node, ENDS] == 0:
                    return False
                ratio = added[node, column] / added[node, ENDS]
                low, high = min(low, ratio), max(high, ratio)
        middle[column] = (low + high) / 2 if low <= high else 0.0
        for node in range(len(totals)):
            rest = added[node, _STAYS] * abs(middle[column])
            # A tiny success rate is worth knowing; a tiny part of a return is not.
            scale = totals[node, column] + _NEGLIGIBLE if column == WINS else largest
            if added[node, _STAYS] * max(high - low, 0.0) > ACCURACY * (scale + rest):
                return False
    for node in range(len(totals)):
        for column in range(3):
            totals[node, column] += added[node, _STAYS] * middle[column]
    return True
