"""Q-learning and SARSA agents, right and wrong, whose steps are given to the diagnosis."""

import random
from typing import NamedTuple

import numba
import numpy as np

from rlcore.checker.diagnosis import Earnings
from rlcore.checker.tally import RESET, TERMINATED, TRUNCATED, Tally
from rlcore.exact.evaluation.regrets import regret_table
from rlcore.worlds.table import draw_outcome, draw_start


class Agent(NamedTuple):
    first_epsilon: float
    last_epsilon: float
    alpha: float = 0.5
    random_ties: bool = True
    sign: int = 1  # With -1, it takes the action of the smallest Q-value.
    sarsa: bool = False
    falls_for: float = 0.8  # The share of the episodes in which ε changes.


@numba.njit
def _choose(row, available, epsilon, agent):
    exploring, chosen, best, ties = random.random() < epsilon, 0, -np.inf, 0
    for a in range(len(row)):
        value = 0.0 if exploring else agent.sign * row[a]
        if available[a] and value >= best:
            ties, best = 1 if value > best else ties + 1, value
            if ties == 1 or ((exploring or agent.random_ties) and random.random() * ties < 1):
                chosen = a
    return chosen


@numba.njit
def _learn(table, available, gamma, cap, episodes, seed, agent):
    random.seed(seed)
    q, events, successes, total = np.where(available, 0.0, -np.inf), [RESET], 0, 0.0
    for episode in range(episodes):
        share = min(episode / (agent.falls_for * episodes), 1)
        epsilon = agent.first_epsilon + (agent.last_epsilon - agent.first_epsilon) * share
        s = draw_start(table.starts, table.start_cumulative, random.random())
        a = _choose(q[s], available[s], epsilon, agent)
        for _ in range(cap):
            events.append(s * table.n_actions + a)
            outcome = draw_outcome(table.offsets, table.probability, events[-1], random.random())
            s2, ends = table.next_state[outcome], table.terminated[outcome]
            a2 = _choose(q[s2], available[s2], epsilon, agent)
            total += table.reward[outcome]
            later = 0.0 if ends else q[s2, a2] if agent.sarsa else q[s2].max()
            q[s, a] += agent.alpha * (table.reward[outcome] + gamma * later - q[s, a])
            s, a = s2, a2 if agent.sarsa else _choose(q[s2], available[s2], epsilon, agent)
            if ends:
                successes += table.goal[s]
                break
        events.append(TERMINATED if ends else TRUNCATED)
    return np.array(events), Earnings(episodes, successes, total), q


def played(world, agent, seed, episodes, cap):
    """The events of an agent's episodes, what those earned, and its Q-table."""
    table = world.table
    return _learn(table, table.available, world.layout.gamma, cap, episodes, seed, agent)


def tallied(world, *parts):
    tally, regrets = Tally(), regret_table(world, world.layout.gamma)
    added = [tally.add(part, world.layout.digest, regrets, world.table.available) for part in parts]
    return tally, np.concatenate(added)
