"""Finding the best actions in a row of values, quickly.

In a short row, a set of actions is a whole number with one bit for each action. Even if a row holds
NaN, every function here gives a position inside the row.
"""

import numpy as np

from rlcore.algorithms.parts.generator import pick
from rlcore.algorithms.parts.vectors import WIDEST, count_bits, lowest_bit, rank_short_row
from rlcore.arrays import Bools, Floats
from rlcore.kernel import bare, index

# `_MEMBERS[bits, n]` is the n-th action of the set `bits`.
_MEMBERS = np.array(
    [
        ([action for action in range(WIDEST) if bits >> action & 1] + [0] * WIDEST)[:WIDEST]
        for bits in range(2**WIDEST)
    ],
    np.uint8,
)


@bare
def largest(row: Floats) -> float:
    if len(row) <= WIDEST:
        return rank_short_row(row)[0]
    return float(row[first_best(row)])


@bare
def first_best(row: Floats) -> int:
    """The lowest-numbered action with the largest value."""
    if len(row) <= WIDEST:
        return index(lowest_bit(rank_short_row(row)[1] | 1 << (len(row) - 1)))
    best = 0
    for action in range(len(row)):
        if row[action] > row[best]:
            best = action
    return index(best)


@bare
def random_best(row: Floats, half: int) -> int:
    """One of the actions with the largest value, chosen by 32 random bits."""
    if len(row) <= WIDEST:
        return _random_member(rank_short_row(row)[1], half)
    action = first_best(row)
    best, skipped = row[action], pick(half, count_equal(row, row[action]))
    while skipped > 0:
        action += 1
        skipped -= int(row[action] == best)
    return index(action)


@bare
def random_available(available: Bools, half: int) -> int:
    """One of the available actions, chosen by 32 random bits."""
    action, skipped = -1, pick(half, count_equal(available, True))
    while skipped >= 0:
        action += 1
        skipped -= int(available[action])
    return index(action)


@bare
def any_or_best(row: Floats, explore: bool, half: int) -> int:
    """Any action if `explore`, and otherwise a best one, chosen by 32 random bits.

    The processor cannot predict `explore`, so a short row uses arithmetic and not a branch.
    """
    if len(row) <= WIDEST:
        everything = (1 << len(row)) - 1
        return _random_member(rank_short_row(row)[1] | everything * int(explore), half)
    return pick(half, len(row)) if explore else random_best(row, half)


@bare
def count_equal(row: Floats | Bools, value: float) -> int:
    count = 0
    for action in range(len(row)):
        count += int(row[action] == value)
    return count


@bare
def _random_member(bits: int, half: int) -> int:
    return index(_MEMBERS[index(bits), pick(half, count_bits(bits))])
