"""Modified policy iteration, for tables in which any state is a few steps from any other.

In such a table the error soon becomes the same in every state. Each sweep would shrink that error
only by the factor γ, but shifting all values by the same amount removes it at once.
"""

import numpy as np

from rlcore.arrays import Floats, Ints
from rlcore.exact.chains.chain import ENDS, REWARD, Chain, sweep
from rlcore.exact.solver.accuracy import ROUNDING
from rlcore.exact.solver.backups import backup
from rlcore.kernel import bare_kernel
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.table import Table

_FEWEST_STATES = 256  # Smaller tables are quick to solve by any method.
_ROUNDS = 30
_SWEEPS = 40
_PATIENCE = 5  # Rounds in which the residual must halve.
_WIDEST_RANGE = 1000  # Of the states' scales.


def looks_well_mixed(table: Table) -> bool:
    """Whether steps tend to jump far across the states, which steps on a grid never do."""
    if table.n_states < _FEWEST_STATES or len(table.states) < table.n_states:
        return False
    states = np.arange(0, table.n_states, table.n_states // 32)
    after = table.next_state[table.offsets[states * table.n_actions]]
    return bool(np.median(np.abs(after - states)) > table.n_states / 8)


def shifted_iteration(table: Table, gamma: float, threshold: float) -> Floats | None:
    """Values that no backup changes by more than `threshold`, or None if this method fails.

    All states share one error here. So the threshold is scaled to the smallest state, and the
    method fails if the rounding of the largest state is too much for that one.
    """
    size, entries = table.n_states, len(table.probability)
    values, updated, actions = np.zeros(size), np.empty(size), np.full(size, -1, np.int32)
    offsets, gains = np.zeros(size + 1, np.int64), np.zeros((size, 4))
    states = np.arange(size, dtype=np.int32)
    chain = Chain(states, offsets, np.empty(entries, np.int32), np.empty(entries), gains)
    residuals = [np.inf] * _PATIENCE
    for _ in range(_ROUNDS):
        changed = _improve(table, gamma, values, updated, actions, chain) / size
        residual = float(np.abs(updated - values).max())
        stays = gamma * (1 - gains[:, ENDS])
        scales = (np.abs(updated) + np.abs(gains[:, REWARD]))[stays > 0]
        smallest, largest = float(scales.min(initial=np.inf)), float(scales.max(initial=0))
        enough = threshold * min(smallest, 1.0) + 4 * ROUNDING * largest
        if residual <= enough:
            return values if largest <= _WIDEST_RANGE * smallest else None
        if residual > residuals[-_PATIENCE] / 2:
            return None
        residuals.append(residual)
        inner = (stays > 0).astype(np.float64)
        leak = float(np.sum(inner * (1 - stays))) or 1.0
        # While the policy is still changing, rough values are good enough.
        aim = max(enough / 2, residual * min(changed, 0.1))
        values, updated = updated, values
        for _ in range(_SWEEPS):
            raise_if_stopped()
            if (change := sweep(chain, gamma, values, updated)) <= aim:
                break
            if change > residual / (1 - gamma):  # Where the table mixes badly, shifts overshoot.
                return None
            np.subtract(updated, values, out=values)
            values *= inner
            np.multiply(stays, float(values.sum()) / leak, out=values)
            values += updated
    return None


@bare_kernel
def _improve(
    table: Table, gamma: float, values: Floats, best: Floats, actions: Ints, chain: Chain
) -> int:
    """Back up `values` into `best`, and lay out the greedy `actions` in `chain`, for `sweep`.

    Returns how many actions changed. This takes half as long as calling `chain_of` would.
    """
    changed = edges = 0
    for state in range(table.n_states):
        most, greedy = -np.inf, 0
        for action in range(table.n_actions):
            total = backup(table, state * table.n_actions + action, values, gamma)[0]
            greedy, most = action if total > most else greedy, max(most, total)
        changed += greedy != actions[state]
        best[state], actions[state] = most, greedy
        row, reward, ends = state * table.n_actions + greedy, 0.0, 0.0
        for outcome in range(np.uint64(table.offsets[row]), np.uint64(table.offsets[row + 1])):
            chance = table.probability[outcome]
            reward += chance * table.reward[outcome]
            ends += chance * table.terminated[outcome]
            chain.target[edges], chain.probability[edges] = table.next_state[outcome], chance
            edges += not table.terminated[outcome]
        chain.offsets[state + 1] = edges
        chain.gains[state, REWARD], chain.gains[state, ENDS] = reward, ends
    return changed
