"""Bounds on an episode's return and length, which keep confidence intervals in a possible range."""

from collections.abc import Sequence

import numpy as np

from rlcore.arrays import Floats, Ints
from rlcore.cache import remember
from rlcore.exact.evaluation.best_return import best_return
from rlcore.kernel import kernel
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable


def possible_episodes(worlds: Sequence[World], max_steps: int) -> tuple[float, float, float]:
    """A return that no policy falls below, the best expected return, and the least length."""
    worst, best, shortest = zip(
        *(_bounds(each, max_steps).tolist() for each in worlds), strict=True
    )
    return min(worst), max(best), min(shortest)


def _bounds(world: World, max_steps: int) -> Floats:
    def find() -> Floats:
        table = world.table
        going_on, ending = table.reward[~table.terminated], table.reward[table.terminated]
        worst = max_steps * going_on.min(initial=0) + ending.min(initial=0)
        if (best := best_return(world, max_steps).value) is None:
            best = max_steps * going_on.max(initial=0) + ending.max(initial=0)
        scratch = np.zeros((2, table.n_states), np.int32)
        return np.array([worst, best, _fewest_steps(table, max_steps, *scratch)])

    return remember(("possible", world.layout.digest, max_steps), find)


@kernel
def _fewest_steps(table: TransitionTable, max_steps: int, queue: Ints, steps: Ints) -> int:
    """The length of the shortest episode, by a breadth-first search from the starts."""
    head = tail = 0
    for start in table.starts:
        queue[tail], steps[start] = start, 1
        tail += 1
    while head < tail:
        state, first_row = queue[head], queue[head] * table.n_actions
        head += 1
        for outcome in range(table.offsets[first_row], table.offsets[first_row + table.n_actions]):
            following = table.next_state[outcome]
            if table.terminated[outcome]:
                return min(int(steps[state]), max_steps)
            if steps[following] == 0:
                queue[tail], steps[following] = following, steps[state] + 1
                tail += 1
    return max_steps
