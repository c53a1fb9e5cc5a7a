"""Whether a run's greedy policy settled, and when; and whether its values ran away."""

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.kernel import kernel
from rlcore.learning.variants import Variant
from rlcore.worlds.table import Table

_EQUALLY_GOOD = 1e-7  # Above the solver's error.


@kernel
def last_changes(table: Table, optimal_q: Floats, greedy: Ints, left: Ints) -> Longs:
    """For each run, the last episode that changed its greedy action in a state that it can reach.

    `greedy` is (runs, states), and `left` is each run's `Agent.left`. A change between actions
    that are equally good by `optimal_q` does not count.
    """
    changes = np.zeros(len(greedy), np.int64)
    reached_by = np.zeros(table.n_states, np.int64)
    pending = np.zeros(table.n_states, np.int64)
    for run in range(len(greedy)):
        count = 0
        for start in table.starts:
            pending[count], reached_by[start] = start, run + 1
            count += 1
        while count:
            count -= 1
            state = pending[count]
            chosen = greedy[run, state]
            for action in range(table.n_actions):
                if abs(optimal_q[state, action] - optimal_q[state, chosen]) > _EQUALLY_GOOD:
                    changes[run] = max(changes[run], left[run, state, action])
            row = state * table.n_actions + chosen
            for outcome in range(table.offsets[row], table.offsets[row + 1]):
                following = table.next_state[outcome]
                if not table.terminated[outcome] and reached_by[following] <= run:
                    pending[count], reached_by[following] = following, run + 1
                    count += 1
    return changes


def have_converged(variant: Variant, changes: Longs, optimal: Bools) -> Bools:
    """No change in the last tenth of the episodes. A poor policy that never changed is stuck."""
    return (10 * changes <= 9 * variant.episodes) & (optimal | (changes > 0))


def have_diverged(table: Table, variant: Variant, q: Floats, steps: Longs) -> Bools:
    """Whether each run holds a value a hundred times beyond what its rewards could add up to."""
    horizon = np.minimum(steps, np.inf if variant.gamma == 1 else 1 / (1 - variant.gamma))
    possible = abs(variant.initial_q) + horizon * np.abs(table.reward).max()
    diverged: Bools = np.abs(q).max(axis=(1, 2)) > 100 * possible
    return diverged
