"""The Bellman backup: what each action is worth, given the values of the states."""

import numpy as np

from rlcore.arrays import Floats
from rlcore.kernel import bare, bare_kernel
from rlcore.worlds.table import TransitionTable


@bare
def backup(table: TransitionTable, row: int, values: Floats, gamma: float) -> tuple[float, float]:
    """Σ p (r + γ V(s′)) for one state and action, and the same sum over absolute values.

    An action that is not available is worth −∞.
    """
    first, last = np.uint64(table.offsets[row]), np.uint64(table.offsets[row + 1])
    total, size = 0.0 if first < last else -np.inf, 0.0
    for outcome in range(first, last):
        after = gamma * values[np.uint32(table.next_state[outcome])]
        after = 0.0 if table.terminated[outcome] else after
        total += table.probability[outcome] * (table.reward[outcome] + after)
        size += table.probability[outcome] * (abs(table.reward[outcome]) + abs(after))
    return total, size


@bare_kernel
def _action_values(table: TransitionTable, values: Floats, gamma: float, q: Floats) -> None:
    for row in range(len(q)):
        q[row] = backup(table, row, values, gamma)[0]


def action_values(table: TransitionTable, values: Floats, gamma: float) -> Floats:
    """(states, actions) Q(s, a) = Σ p (r + γ V(s′)); −∞ if not available, but 0 on walls."""
    q = np.empty((table.n_states, table.n_actions))
    _action_values(table, np.ascontiguousarray(values, np.float64), float(gamma), q.ravel())
    q[np.diff(table.offsets[:: table.n_actions]) == 0] = 0
    return q
