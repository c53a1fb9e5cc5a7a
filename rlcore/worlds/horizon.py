"""A finite horizon: the table with one copy of each state for every step of an episode."""

import numpy as np

from rlcore.kernel import bare_kernel
from rlcore.worlds.table import TransitionTable


def with_horizon(table: TransitionTable, horizon: int, n: int) -> TransitionTable:
    """The table whose state is `t * n + s`. If it holds several worlds, each has `n` states."""
    size, (world, start) = horizon * len(table.probability), np.divmod(table.starts, n)
    timed = table._replace(
        n_states=horizon * table.n_states,
        offsets=np.zeros(horizon * table.n_states * table.n_actions + 1, np.int64),
        probability=np.empty(size),
        next_state=np.empty(size, np.int32),
        reward=np.empty(size),
        terminated=np.empty(size, np.bool_),
        goal=np.tile(table.goal.reshape(-1, n), horizon).ravel(),
        acts=np.tile(table.acts.reshape(-1, n), horizon).ravel(),
        starts=(world * horizon * n + start).astype(np.int32),
    )
    _fill(timed, table, horizon, n, int(table.goal.argmin()))
    return timed


@bare_kernel
def _fill(
    timed: TransitionTable, table: TransitionTable, horizon: int, n: int, not_a_goal: int
) -> None:
    at = 0
    for state in range(timed.n_states):
        first, t = state // (horizon * n) * n, state // n % horizon  # `first` begins its world.
        here, is_last = first + state % n, t == horizon - 1
        next_t = t if is_last or not table.acts[here] else t + 1
        for action in range(table.n_actions):
            row = here * table.n_actions + action
            for outcome in range(table.offsets[row], table.offsets[row + 1]):
                there, ends = table.next_state[outcome], table.terminated[outcome]
                if is_last and not ends and table.goal[there]:
                    # To end at a goal is a success, and this step would not have been one.
                    there = not_a_goal if table.goal[here] else here
                timed.next_state[at] = first * horizon + next_t * n + there - first
                timed.probability[at] = table.probability[outcome]
                timed.reward[at] = table.reward[outcome]
                timed.terminated[at] = ends or is_last
                at += 1
            timed.offsets[state * table.n_actions + action + 1] = at
