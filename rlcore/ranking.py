"""Finding the best actions in a row of values.

The processor cannot predict which action is best, and a wrong guess costs more than a whole step of
learning. So these loops count, and do not branch. Even if a row holds NaN, they give a position
inside the row, because NaN counts as at least any number.
"""

from rlcore.arrays import Bools, Floats
from rlcore.generator import pick
from rlcore.kernel import bare, index


@bare
def best_of(row: Floats) -> tuple[int, float]:
    """The lowest-numbered action with the largest value, and that value."""
    best, top = 0, row[0]
    for a in range(1, len(row)):
        best = a if row[a] > top else best
        top = row[a] if row[a] > top else top
    return index(best), top


@bare
def first_best(row: Floats) -> int:
    return best_of(row)[0]


@bare
def largest(row: Floats) -> float:
    return best_of(row)[1]


@bare
def random_best(row: Floats, half: int) -> int:
    """One of the actions with the largest value, chosen by 32 random bits."""
    best, top = best_of(row)
    # Usually one action is best, so this branch is predictable.
    return best if count_at_least(row, top) == 1 else random_at_least(row, top, half)


@bare
def random_at_least(row: Floats | Bools, least: float, half: int) -> int:
    """One of the actions whose value is at least `least`, chosen by 32 random bits."""
    skipped, seen, action = pick(half, count_at_least(row, least)), 0, 0
    for a in range(len(row) - 1):
        seen += int(not row[a] < least)
        action += int(seen <= skipped)
    return index(action)


@bare
def count_at_least(row: Floats | Bools, least: float) -> int:
    count = 0
    for a in range(len(row)):
        count += int(not row[a] < least)
    return count
