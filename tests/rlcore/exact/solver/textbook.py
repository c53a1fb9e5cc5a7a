"""Plain value iteration and policy evaluation, to compare the solver with."""

import numpy as np
from scipy.sparse import csr_array


def matrices(table, dtype=np.float64):
    """P, and the expected reward and absolute reward, with a row for each state and action."""
    count = table.n_states * table.n_actions
    rows = np.repeat(np.arange(count), np.diff(table.offsets))
    going_on = (table.probability * ~table.terminated).astype(dtype)
    moves = csr_array((going_on, (rows, table.next_state)), (count, table.n_states))
    paid = table.probability * table.reward
    return moves, np.bincount(rows, paid, count), np.bincount(rows, np.abs(paid), count)


def _fixed_point(step, start):
    """Repeat a step until it changes nothing but the last digits."""
    for _ in range(10_000):
        before = start
        for _ in range(20):
            start = step(start)
        if np.all(np.abs(start - before) <= 1e-13 * np.abs(start)):
            return start
    raise AssertionError("the textbook method did not converge")


def optimal_q(table, gamma, dtype=np.float64):
    """(states, actions) Q*, by synchronous value iteration from 0."""
    moves, rewards, _ = matrices(table, dtype)
    available, is_wall = table.available, ~table.available.any(axis=1)
    rewards = np.where((available | is_wall[:, None]).ravel(), rewards, -np.inf)
    by_action = np.arange(len(rewards)).reshape(available.shape).T.ravel()
    moves, rewards = moves[by_action], rewards[by_action]

    def q_of(values):
        return (rewards + gamma * (moves @ values)).reshape(table.n_actions, -1)

    return q_of(_fixed_point(lambda v: q_of(v).max(axis=0), np.zeros(table.n_states, dtype))).T


def evaluated(table, actions, gamma):
    """A policy's values, and the same for its absolute rewards, which are the states' scales."""
    moves, *rewards = matrices(table)
    rows = np.arange(table.n_states) * table.n_actions + np.maximum(actions, 0)
    moves = gamma * moves[rows]
    return [
        _fixed_point(lambda v, paid=each[rows]: paid + moves @ v, np.zeros(table.n_states))
        for each in rewards
    ]
