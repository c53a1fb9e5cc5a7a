"""Whether a run's greedy policy settled, and when; and whether its values ran away."""

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.solver.optimum import solve
from rlcore.kernel import inlined, kernel
from rlcore.learning.variants import Variant
from rlcore.worlds.compiler import World
from rlcore.worlds.table import Table


def episodes_to_converge(
    world: World, variant: Variant, greedy: Ints, left: Ints, optimal: Bools
) -> Floats:
    """For each run, the episode from which its greedy policy stayed the same, or stayed optimal.

    `greedy` is (runs, states), `left` holds each run's `Agent.left`, and `optimal` grades the
    final policies. A run has NaN if that episode is in the last tenth, or if it is stuck with the
    poor policy that it began with.
    """
    best = solve(world, variant.gamma).best
    settled = settling_episodes(world.table, best, greedy, left, optimal.copy(), variant.episodes)
    converged = (10 * settled <= 9 * variant.episodes) & (optimal | (settled > 0))
    return np.where(converged, settled, np.nan)


@kernel
def settling_episodes(
    table: Table, best: Bools, greedy: Ints, left: Ints, optimal: Bools, episodes: int
) -> Longs:
    """A policy that is steady after one episode is steady after any later one, so bisect."""
    settled = np.empty(len(greedy), np.int64)
    pending = np.empty(table.n_states, np.int64)
    reached = np.zeros(table.n_states, np.bool_)
    for run in range(len(greedy)):
        low, high = 0, episodes
        while low < high:
            middle = (low + high) // 2
            if _steady(table, best, greedy[run], left[run], optimal[run], middle, pending, reached):
                high = middle
            else:
                low = middle + 1
        settled[run] = low
    return settled


@inlined
def _steady(
    table: Table,
    best: Bools,
    greedy: Ints,
    left: Ints,
    optimal: bool,
    episode: int,
    pending: Longs,
    reached: Bools,
) -> bool:
    """Follow, from the starts, every action that was greedy at some time after `episode`.

    Steady means that they are the final policy's alone, or all optimal.
    """
    same, taken, count = True, 0, 0
    for start in table.starts:
        pending[count], reached[start] = start, True
        count += 1
    while taken < count and (same or optimal):
        state = pending[taken]
        taken += 1
        for action in range(table.n_actions):
            if action != greedy[state] and left[state, action] <= episode:
                continue
            same &= action == greedy[state]
            optimal &= best[state, action]
            row = state * table.n_actions + action
            for outcome in range(table.offsets[row], table.offsets[row + 1]):
                following = table.next_state[outcome]
                if not (table.terminated[outcome] or reached[following]):
                    pending[count], reached[following] = following, True
                    count += 1
    for position in range(count):
        reached[pending[position]] = False
    return same or optimal


def have_diverged(table: Table, variant: Variant, q: Floats, steps: Longs) -> Bools:
    """Whether each run holds a value a hundred times beyond what its rewards could add up to."""
    horizon = np.minimum(steps, np.inf if variant.gamma == 1 else 1 / (1 - variant.gamma))
    possible = abs(variant.initial_q) + horizon * np.abs(table.reward).max()
    diverged: Bools = np.abs(q).max(axis=(1, 2)) > 100 * possible
    return diverged
