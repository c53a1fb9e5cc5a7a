"""Whether a run's greedy policy settled, and when; and whether its values diverged."""

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.solver.optimum import solve
from rlcore.kernel import kernel
from rlcore.learning.variants import Variant
from rlcore.worlds.compiler import World
from rlcore.worlds.table import TransitionTable


def episodes_to_converge(
    world: World, gamma: float, greedy: Ints, last_greedy: Ints, optimal: Bools, episodes: Longs
) -> Floats:
    """For each run, the episode from which its greedy policy stayed the same, or stayed optimal.

    `greedy` is (runs, states), `last_greedy` holds each run's table of that name, and `optimal`
    grades the final policies. A run has NaN if that episode is in the last tenth of its `episodes`,
    or if it still has the poor policy that it began with.
    """
    table, settled = world.table, np.empty(len(greedy), np.int64)
    scratch = np.empty(table.n_states, np.int64), np.zeros(table.n_states, np.bool_)
    best, optimal, episodes = solve(world, gamma).best, optimal.copy(), episodes.copy()
    first_states = np.resize(np.arange(world.count) * greedy.shape[1], len(greedy))
    _find_settling(
        table, best, first_states, greedy, last_greedy, optimal, episodes, settled, *scratch
    )
    converged = (10 * settled <= 9 * episodes) & (optimal | (settled > 0))
    return np.where(converged, settled, np.nan)


@kernel
def _find_settling(
    table: TransitionTable,
    best: Bools,
    first_states: Longs,
    greedy: Ints,
    last_greedy: Ints,
    optimal: Bools,
    episodes: Longs,
    settled: Longs,
    pending: Longs,
    reached: Bools,
) -> None:
    """Find by bisection the first episode after which each run is steady.

    To test an episode, follow from the starts every action that was greedy at some time after it.
    The run is steady if those actions are all the final policy's, or are all optimal. Each run's
    world begins at its entry of `first_states`.
    """
    for run in range(len(greedy)):
        low, high, first = 0, episodes[run], first_states[run]
        while low < high:
            episode = (low + high) // 2
            same, all_optimal, taken, count = True, optimal[run], 0, 0
            for start in table.starts:
                pending[count], reached[first + start] = first + start, True
                count += 1
            while taken < count and (same or all_optimal):
                state = pending[taken]
                taken += 1
                for action in range(table.n_actions):
                    final = action == greedy[run, state - first]
                    if not final and last_greedy[run, state - first, action] <= episode:
                        continue
                    same &= final
                    all_optimal &= best[state, action]
                    row = state * table.n_actions + action
                    for outcome in range(table.offsets[row], table.offsets[row + 1]):
                        following = table.next_state[outcome]
                        if not (table.terminated[outcome] or reached[following]):
                            pending[count], reached[following] = following, True
                            count += 1
            for position in range(count):
                reached[pending[position]] = False
            low, high = (low, episode) if same or all_optimal else (episode + 1, high)
        settled[run] = low


def have_diverged(variant: Variant, largest_reward: Floats, values: Floats, steps: Longs) -> Bools:
    """Whether each run holds a value far beyond what its start and its rewards could add up to."""
    horizon = np.minimum(steps, np.inf if variant.gamma == 1 else 1 / (1 - variant.gamma))
    first = variant.settings.get("initial_q", variant.settings.get("initial_v", 0))
    times = 100
    if variant.features:
        first, times = variant.features.largest_estimate(variant.settings["initial_weights"]), 10
    possible = abs(first) + horizon * largest_reward
    diverged: Bools = ~(np.abs(values).reshape(len(values), -1).max(axis=1) <= times * possible)
    return diverged
