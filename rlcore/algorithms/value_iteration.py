"""Value iteration."""

from typing import Annotated

import numpy as np
from pydantic import Field

from rlcore.algorithms.parts.planner import Planner
from rlcore.arrays import Floats
from rlcore.kernel import inlined, kernel
from rlcore.worlds.table import TransitionTable


class ValueIteration(Planner):
    """Backs up every state from the known table, starting from zero, until the values settle.

    V(s) ← max_a Σ p(s′, r | s, a) [r + γ V(s′)]    (equation 4.10)
    """

    title = "Value iteration"
    section = (4, 4)

    theta: Annotated[float, Field(gt=0)] = 1e-10
    """Stop when the largest change in a sweep is smaller than this.

    At 1e-10 or less, also wait for values under 1e-6 to stop growing by this share of themselves.
    """

    def iterate(self, most: int) -> tuple[Floats, bool]:
        residuals, before = np.empty(most), np.empty_like(self.values)
        # Far from the only reward, a value can be smaller than theta and still be growing. So
        # the sweeps also wait until the values below `tiny` stop growing.
        tiny = 1e-6 if self.theta <= 1e-10 else 0.0
        table, values = self.world.table, self.values
        count, converged = sweep(table, self.gamma, self.theta, tiny, values, before, residuals)
        return residuals[:count], converged


@inlined
def action_value(table: TransitionTable, s: int, a: int, values: Floats, gamma: float) -> float:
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
    table: TransitionTable,
    gamma: float,
    theta: float,
    tiny: float,
    values: Floats,
    before: Floats,
    residuals: Floats,
) -> tuple[int, bool]:
    """Do up to `len(residuals)` synchronous sweeps. Return how many, and whether they converged."""
    for count in range(len(residuals)):
        for s in range(table.n_states):
            before[s] = values[s]
        change, growing = 0.0, False
        for s in range(table.n_states):
            if table.acts[s]:
                best = -np.inf
                for a in range(table.n_actions):
                    best = max(best, action_value(table, s, a, before, gamma))
                values[s], change = best, max(change, abs(best - before[s]))
                growing |= abs(before[s]) * (1 + theta) < abs(best) < tiny
        residuals[count] = change
        if change < theta and not growing:
            return count + 1, True
    return len(residuals), False
