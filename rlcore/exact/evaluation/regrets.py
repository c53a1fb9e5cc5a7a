"""What each action is worth if the best policy follows it, and how much it loses."""

import numpy as np

from rlcore.arrays import Floats
from rlcore.exact.solver.backups import action_values
from rlcore.exact.solver.optimum import DEFAULT_TOLERANCE, solve
from rlcore.memory import remember
from rlcore.worlds.compiler import World


def optimal_q(world: World, gamma: float, tolerance: float = DEFAULT_TOLERANCE) -> Floats:
    """(states, actions) Q*(s, a). It is −∞ for an action that is not available."""
    q = action_values(world.table, solve(world, gamma, tolerance).values, gamma)
    q[~world.table.available] = -np.inf
    return q


def regret_table(world: World, gamma: float) -> Floats:
    """(states, actions) V*(s) − Q*(s, a). The array is cached and shared, so never change it.

    The regret is exactly 0 for the actions that tie for best, and where the agent never acts. It
    is ∞ for an action that is not available, and NaN if the optimum is not known.
    """
    return remember(("regrets", world.layout.digest, gamma), lambda: _regrets(world, gamma))


def _regrets(world: World, gamma: float) -> Floats:
    table, q = world.table, optimal_q(world, gamma)
    best = np.fmax.reduce(q, axis=1)[:, None]
    with np.errstate(invalid="ignore"):  # Equal infinities give NaN here, but they tie.
        regrets: Floats = best - q
    regrets[solve(world, gamma).best | (q == best)] = 0.0
    regrets[~table.available] = np.inf
    regrets[~table.acts] = 0.0
    return regrets
