"""What each action is worth if the best policy follows it, and how much it loses."""

from functools import reduce

import numpy as np

from rlcore.arrays import Floats
from rlcore.cache import remember
from rlcore.exact import notes
from rlcore.exact.solver.backups import action_values
from rlcore.exact.solver.optimum import DEFAULT_TOLERANCE, solve
from rlcore.exact.views import OptimalQ
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World

TINY_REGRET = 1e-300  # Stands for a regret that is above 0, but too small for floating point.


def why_no_optimum(world: World, gamma: float, tolerance: float = DEFAULT_TOLERANCE) -> str | None:
    """Why the optimal value of the start is not finite, or `None` if it is."""
    if gamma < 1:
        return None
    at_starts = solve(world, gamma, tolerance).values[world.table.starts]
    if np.isposinf(at_starts).any():
        return f"at γ = 1 a policy {notes.GAINS}"
    return f"at γ = 1, {notes.NO_WAY_OUT}" if np.isneginf(at_starts).any() else None


def check_optimum(world: World, gamma: float) -> None:
    """Refuse a request for the optimal policy, if there is none."""
    if cause := why_no_optimum(world, gamma):
        detail = f"there is no optimal policy: {cause}; use a `gamma` below 1"
        raise Refusal("no_optimum", detail, "policy")


def optimal_q(world: World, gamma: float, tolerance: float = DEFAULT_TOLERANCE) -> Floats:
    """(states, actions) Q*(s, a). It is −∞ for an action that is not available."""
    q = action_values(world.table, solve(world, gamma, tolerance).values, gamma)
    q[~world.table.available] = -np.inf
    return q


def optimal_q_view(world: World, gamma: float, tolerance: float = DEFAULT_TOLERANCE) -> OptimalQ:
    q = optimal_q(world, gamma, tolerance)
    return OptimalQ(gamma=gamma, q=q, notes=solve(world, gamma, tolerance).notes)


def regret_table(world: World, gamma: float) -> Floats:
    """(states, actions) V*(s) − Q*(s, a). The array is cached and shared, so never change it.

    The regret is exactly 0 for the actions that tie for best, and where the agent never acts. It
    is ∞ for an action that is not available, or that gives up a finite optimum. It is NaN in a
    state whose optimal value is not finite, or not known.
    """
    return remember(("regrets", world.layout.digest, gamma), lambda: _regrets(world, gamma))


def row_maxima(q: Floats) -> Floats:
    """Each row's largest number, ignoring NaN. numpy reduces short rows slowly, so go by column."""
    maxima: Floats = reduce(np.fmax, q.T) if q.shape[1] < 16 else np.fmax.reduce(q, axis=1)
    return maxima


def _regrets(world: World, gamma: float) -> Floats:
    table, solution, q = world.table, solve(world, gamma), optimal_q(world, gamma)
    best = row_maxima(q)[:, None]
    with np.errstate(invalid="ignore"):  # The difference of equal infinities is NaN.
        regrets: Floats = best - q
    if solution.error < np.inf:
        # The solver knows the best actions even where the values are too small for a float.
        np.maximum(regrets, TINY_REGRET, out=regrets)
        np.copyto(regrets, 0.0, where=solution.best)
        regrets[np.arange(table.n_states), solution.actions] = 0.0
    regrets[~np.isfinite(solution.values)] = np.nan
    regrets[~table.available] = np.inf
    regrets[~table.acts] = 0.0
    return regrets
