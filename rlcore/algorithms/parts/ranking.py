"""Finding the best actions in a row of values, quickly.

In a short row, a set of actions is a whole number with one bit for each action. Even if a row holds
NaN, every function here gives a position inside the row.
"""

from rlcore.algorithms.parts.generator import pick
from rlcore.algorithms.parts.vectors import WIDEST, count_bits, lowest_bit, rank_short_row
from rlcore.arrays import Bools, Floats
from rlcore.kernel import bare, index


@bare
def rank(row: Floats) -> tuple[float, int]:
    """The largest value of a short row, and the set of the actions that have it.

    A row of four is read one value at a time, because a vector load is slow just after a write.
    """
    if len(row) != 4:
        return rank_short_row(row)
    a, b, c, d = row[0], row[1], row[2], row[3]
    top = _larger(_larger(a, b), _larger(c, d))
    return top, (int(a == top) | int(b == top) << 1) | (int(c == top) << 2 | int(d == top) << 3)


@bare
def _larger(a: float, b: float) -> float:
    return a if a > b else b


@bare
def largest(row: Floats) -> float:
    if len(row) <= WIDEST:
        return rank(row)[0]
    return float(row[first_best(row)])


@bare
def first_best(row: Floats) -> int:
    """The lowest-numbered action with the largest value."""
    if len(row) == 4:  # Two rounds of a tournament take less time than finding all that tie.
        a, b, c, d = row[0], row[1], row[2], row[3]
        return either_action(_larger(c, d) > _larger(a, b), 2 + int(d > c), int(b > a))
    if len(row) <= WIDEST:
        return first_member(rank(row)[1], len(row))
    best = 0
    for action in range(len(row)):
        if row[action] > row[best]:
            best = action
    return index(best)


@bare
def random_best(row: Floats, half: int) -> int:
    """One of the actions with the largest value, chosen by 32 random bits."""
    if len(row) <= WIDEST:
        ties = rank(row)[1]
        if ties & (ties - 1) == 0:  # Usually one action is best, so this branch is predictable.
            return first_best(row)
        return random_member(ties, len(row), half)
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
    """Any action if `explore`, and otherwise a best one, chosen by 32 random bits."""
    return either_action(explore, pick(half, len(row)), random_best(row, half))


@bare
def any_or_member(actions: int, n_actions: int, explore: bool, half: int) -> int:
    """Any action if `explore`, and otherwise one of a set that usually has a single member."""
    member = first_member(actions, n_actions)
    if actions & (actions - 1):
        member = random_member(actions, n_actions, half)
    return either_action(explore, pick(half, n_actions), member)


@bare
def either_action(condition: bool, if_true: int, if_false: int) -> int:
    """The processor cannot predict a random condition, so this has no branch."""
    return index(if_false ^ (if_false ^ if_true) & -int(condition))


@bare
def count_equal(row: Floats | Bools, value: float) -> int:
    count = 0
    for action in range(len(row)):
        count += int(row[action] == value)
    return count


@bare
def set_of(flags: Bools) -> int:
    actions = 0
    for action in range(len(flags)):
        actions |= int(flags[action]) << action
    return actions


@bare
def first_member(actions: int, n_actions: int) -> int:
    """The lowest-numbered action of a set, or the last action if the set is empty."""
    return index(lowest_bit(actions | 1 << (n_actions - 1)))


@bare
def random_member(actions: int, n_actions: int, half: int) -> int:
    """One action of a set, chosen by 32 random bits.

    The processor cannot predict a random branch, so this uses arithmetic on bits instead.
    """
    skipped, chosen = pick(half, count_bits(actions)), 0
    if n_actions > 8:  # A binary search. Written as a loop, it would not be vectorised.
        skipped, chosen = _pass_over(actions, 8, skipped, chosen)
    if n_actions > 4:
        skipped, chosen = _pass_over(actions, 4, skipped, chosen)
    skipped, chosen = _pass_over(actions, 2, skipped, chosen)
    skipped, chosen = _pass_over(actions, 1, skipped, chosen)
    return index(min(chosen, n_actions - 1))


@bare
def _pass_over(actions: int, width: int, skipped: int, chosen: int) -> tuple[int, int]:
    """Skip the next `width` actions, unless the wanted member of the set is among them."""
    members = count_bits(actions >> chosen & (1 << width) - 1)
    passes = -int(members <= skipped)  # All ones, or all zeros.
    return skipped - (members & passes), chosen + (width & passes)
