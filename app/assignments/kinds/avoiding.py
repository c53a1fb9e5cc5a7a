"""The best policy that avoids every goal as far as it can."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from app.assignments.marks.scores import unsuitable
from rlcore.arrays import Bools, Ints
from rlcore.exact.solver.optimum import Solution, optimum
from rlcore.worlds.table import TransitionTable

_TOLERANCE = 1e-12  # This is far below the solver's usual one, since the floor's gap may be small.


def goal_avoiding_actions(table: TransitionTable, optimal: Ints, gamma: float) -> Ints | None:
    """(states,) of the policies with the least chance of reaching a goal, the one of most value.

    The result is `None` if the `optimal` actions are among those policies. Then they reach no goal,
    or no policy can avoid one any better, so avoiding goals is no sign of a failure to learn.
    """
    # Where reaching a goal costs 1 and all else is free, the best actions are those that avoid it.
    state = np.repeat(np.arange(table.n_states), np.diff(table.offsets[:: table.n_actions]))
    succeeds = table.terminated & table.goal[table.next_state] & table.acts[state]
    if not succeeds.any():
        return None
    avoids = _solved(table._replace(reward=np.where(succeeds, -1.0, 0.0)), 1.0).best
    idle = ~table.acts[:, None]
    taken = optimal[:, None] == np.arange(table.n_actions)
    if not (taken & ~avoids & ~idle)[_reachable(_with_only(table, taken))].any():
        return None
    return _solved(_with_only(table, avoids | idle), gamma).actions


def _solved(table: TransitionTable, gamma: float) -> Solution:
    solution = optimum(table, float(gamma), _TOLERANCE)
    if np.isnan(solution.values[table.starts]).any():
        raise unsuitable("finding its floor would take too much work; make it smaller")
    return solution


def _with_only(table: TransitionTable, allowed: Bools) -> TransitionTable:
    """The same world, where only these (states, actions) are available."""
    counts = np.diff(table.offsets)
    kept = np.repeat(allowed.ravel(), counts)
    return table._replace(
        offsets=np.concatenate(([0], np.cumsum(counts * allowed.ravel()))),
        probability=table.probability[kept],
        next_state=table.next_state[kept],
        reward=table.reward[kept],
        terminated=table.terminated[kept],
    )


def _reachable(table: TransitionTable) -> Bools:
    """(states,) whether an episode can come to the state and go on from it."""
    columns = (~table.terminated, table.next_state, table.offsets[:: table.n_actions])
    moves = csr_array(columns, shape=(table.n_states, table.n_states), dtype=np.float64, copy=True)
    moves.eliminate_zeros()
    reached: Bools = np.isfinite(dijkstra(moves, indices=table.starts, min_only=True))
    return reached
