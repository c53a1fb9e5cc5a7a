"""Value iteration."""

from typing import Annotated

import numpy as np
from pydantic import Field

from rlcore.algorithms.parts.planner import Planner
from rlcore.arrays import Floats
from rlcore.kernel import inlined, kernel
from rlcore.worlds.table import Table


class ValueIteration(Planner):
    """Backs up every state from the known table, starting from zero, until the values settle.

    V(s) ← max_a Σ p(s′, r | s, a) [r + γ V(s′)]    (equation 4.10)
    """

    title = "Value iteration"
    section = (4, 4)

    theta: Annotated[float, Field(gt=0)] = 1e-10
    """Stop when the largest change in a sweep is smaller than this."""

    def iterate(self, most: int) -> tuple[Floats, bool]:
        residuals, before = np.empty(most), np.empty_like(self.values)
        count = sweep(self.world.table, self.gamma, self.theta, self.values, before, residuals)
        return residuals[:count], bool(residuals[count - 1] < self.theta)


@inlined
def action_value(table: Table, s: int, a: int, values: Floats, gamma: float) -> float:
    """The Bellman backup: Σ p (r + γ V(s′)). It is −∞ for an action that is not available."""
    row = s * table.n_actions + a
    first, stop = table.offsets[row], table.offsets[row + 1]
    total = 0.0 if first < stop else -np.inf
    for outcome in range(first, stop):
        future = 0.0 if table.terminated[outcome] else gamma * values[table.next_state[outcome]]
        total += table.probability[outcome] * (table.reward[outcome] + future)
    return total


@kernel
def sweep(
    table: Table, gamma: float, theta: float, values: Floats, before: Floats, residuals: Floats
) -> int:
    """Do up to `len(residuals)` synchronous sweeps, and return how many were done."""
    for count in range(len(residuals)):
        for s in range(table.n_states):
            before[s] = values[s]
        change = 0.0
        for s in range(table.n_states):
            if table.acts[s]:
                best = -np.inf
                for a in range(table.n_actions):
                    best = max(best, action_value(table, s, a, before, gamma))
                values[s], change = best, max(change, abs(best - before[s]))
        residuals[count] = change
        if change < theta:
            return count + 1
    return len(residuals)
