"""The Bellman backup: what each action is worth, given the values of the states."""

import numpy as np

from rlcore.arrays import Bools, Floats
from rlcore.kernel import inlined, kernel
from rlcore.worlds.table import Table

ROUNDING = 1e-15  # What one backup may be off by, relative to the size of its terms.
TIE = 1e-12  # Action values this close, relative to the size of their terms, are equal.


@inlined
def backup(table: Table, row: int, values: Floats, gamma: float) -> tuple[float, float]:
    """Σ p (r + γ V(s′)) for one state and action, and the sum of its terms' sizes.

    An action that is not available is worth −∞.
    """
    total, size = 0.0 if table.offsets[row] < table.offsets[row + 1] else -np.inf, 0.0
    for outcome in range(np.uint64(table.offsets[row]), np.uint64(table.offsets[row + 1])):
        after = gamma * values[np.uint32(table.next_state[outcome])]
        after = 0.0 if table.terminated[outcome] else after
        total += table.probability[outcome] * (table.reward[outcome] + after)
        size += table.probability[outcome] * (abs(table.reward[outcome]) + abs(after))
    return total, size


@kernel
def _action_values(table: Table, values: Floats, gamma: float, q: Floats) -> None:
    for row in range(len(q)):
        q[row] = backup(table, row, values, gamma)[0]


def action_values(table: Table, values: Floats, gamma: float) -> Floats:
    """(states, actions) Q(s, a) = Σ p (r + γ V(s′)); −∞ if not available, but 0 on walls."""
    q = np.empty((table.n_states, table.n_actions))
    _action_values(table, np.ascontiguousarray(values, np.float64), float(gamma), q.ravel())
    q[np.diff(table.offsets[:: table.n_actions]) == 0] = 0
    return q


@kernel
def _mark_best(table: Table, values: Floats, gamma: float, slack: float, best: Bools) -> float:
    q = np.empty(table.n_actions, np.float64)
    residual = 0.0
    for state in range(table.n_states):
        most, margin = -np.inf, 0.0
        for action in range(table.n_actions):
            total, size = backup(table, state * table.n_actions + action, values, gamma)
            q[action] = total if total == total else -np.inf
            if total > most:
                most, margin = total, (slack + TIE * size if size < np.inf else 0.0)
        for action in range(table.n_actions):
            row = state * table.n_actions + action
            available = table.offsets[row] < table.offsets[row + 1]
            best[state, action] = available and q[action] >= most - margin
        if table.acts[state] and abs(values[state]) < np.inf:
            residual = max(residual, abs(most - values[state]))
    return residual


def best_actions(
    table: Table, values: Floats, gamma: float, slack: float = 0.0
) -> tuple[Bools, float]:
    """(states, actions) which are within `slack`, and rounding, of their state's best.

    With them comes the Bellman residual: the most that a backup would change a finite value.
    """
    best = np.empty((table.n_states, table.n_actions), np.bool_)
    return best, _mark_best(table, values, float(gamma), float(slack), best)
