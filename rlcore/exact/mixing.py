"""Modified policy iteration, for tables in which any state is a few steps from any other.

There, the error of a sweep soon becomes the same in every state. Sweeps alone would shrink it by
only γ each, but a common shift of all values removes it at once.
"""

import numpy as np

from rlcore.arrays import Floats
from rlcore.exact.backups import ROUNDING, action_values
from rlcore.exact.chains import ENDS, Policy, sweep, whole_chain
from rlcore.worlds.table import Table

_ROUNDS = 30
_SWEEPS = 40


def looks_well_mixed(table: Table) -> bool:
    """Whether a step tends to jump across the states, as no step on a grid does."""
    if table.n_states < 32 or len(table.states) < table.n_states:
        return False
    states = np.arange(0, table.n_states, table.n_states // 32)
    after = table.next_state[table.offsets[states * table.n_actions]]
    return bool(np.median(np.abs(after - states)) > table.n_states / 8)


def shifted_iteration(table: Table, gamma: float, threshold: float) -> Floats | None:
    """Values that no backup changes by more than `threshold`, or None if they are slow to come."""
    states = np.arange(table.n_states)
    values, updated = np.zeros(table.n_states), np.empty(table.n_states)
    actions, residuals = None, [np.inf] * 3
    for _ in range(_ROUNDS):
        q = action_values(table, values, gamma)
        greedy = q.argmax(axis=1).astype(np.int32)
        best = q[states, greedy]
        residual = float(np.abs(best - values).max())
        enough = threshold + 4 * ROUNDING * float(np.abs(best).max())
        if residual <= enough:
            return values
        if residual > residuals[-3] / 2:
            return None
        residuals.append(residual)
        changed = 1.0 if actions is None else float(np.mean(greedy != actions))
        if changed:
            actions, chain = greedy, whole_chain(table, Policy(greedy))
            stays = gamma * (1 - chain.gains[:, ENDS])
            inner = (stays > 0).astype(np.float64)
            leak = float(np.sum(inner * (1 - stays))) or 1.0
        # While the policy is still changing, its exact values are not worth having.
        aim = max(enough / 2, residual * min(changed, 0.1))
        values = best
        for _ in range(_SWEEPS):
            if sweep(chain, gamma, values, updated) <= aim:
                break
            shift = float(np.sum((updated - values) * inner)) / leak
            values = updated + shift * stays
    return None
