"""The facts about a table's actions that need no values: their rewards, and where they lead.

A set of actions is a (states, actions) array of booleans.
"""

from functools import cached_property

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.chains.chain import CANCELLED
from rlcore.exact.solver.links import Links, Sources, links_of, source_at
from rlcore.kernel import bare_kernel
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.table import TransitionTable


class Choices:
    """A summary of each action in each state."""

    def __init__(self, table: TransitionTable) -> None:
        shape = (table.n_states, table.n_actions)
        self.table = table
        self.reward = np.empty(shape)  # The expected reward, or −∞ if it is not available.
        self.best_reward = np.empty(table.n_states)
        self.ends = np.empty(shape, np.bool_)  # Whether it can end the episode.
        self.wins = np.empty(shape, np.bool_)  # Whether it can end the episode at a goal.
        extremes = _survey(table, self.reward, self.best_reward, self.ends, self.wins)
        self.exists = self.reward > -np.inf
        self.step_cost = extremes[0]  # The least that a step costs if the episode goes on.
        self.last_reward = extremes[1]  # The most that the last step of an episode pays.
        self.largest_reward = extremes[2]  # The largest expected absolute reward.

    @cached_property
    def graph(self) -> tuple[Links, Sources]:
        return links_of(self.table)

    def confined(self, allowed: Bools) -> Bools:
        """Those of the allowed actions after which the agent will always have an allowed one."""
        raise_if_stopped()
        kept = allowed.copy()
        if kept.any():
            left, lost = first_and_count(kept)[1], np.empty(len(kept) + 1, np.int32)
            _confine(self.graph[1], kept, left, lost)
        return kept

    def resting(self) -> Bools:
        """The actions with which the agent can go on for ever, with an expected reward of 0."""
        return self.confined(~self.ends & (self.reward == 0))

    def steps_to_end(self, lowest: float) -> float:
        """A bound on the expected length of an episode whose return is at least `lowest`."""
        if self.step_cost <= 0:
            return np.inf
        return 1 + max(self.last_reward - lowest, 0.0) / self.step_cost


def is_deterministic(table: TransitionTable) -> bool:
    """Whether every action has only one outcome."""
    return bool(np.diff(table.offsets).max() == 1)


def first_of(actions: Bools) -> Ints:
    """Each state's lowest-numbered action in the set, or -1 if it has none."""
    lowest: Ints = first_and_count(actions)[0].copy()
    return lowest


def first_and_count(actions: Bools) -> Ints:
    """(2, states) each state's first action in the set, and how many it has in the set."""
    found = np.empty((2, len(actions)), np.int32)
    _first_and_count(actions, found)
    return found


def states_with(actions: Bools) -> Longs:
    """The states that have an action in the set."""
    states: Longs = np.flatnonzero(actions) // actions.shape[1]
    return np.concatenate((states[:1], states[1:][states[1:] > states[:-1]]))


@bare_kernel
def _first_and_count(actions: Bools, found: Ints) -> None:
    """This is a compiled loop, because numpy is ten times slower along such a short axis."""
    for state in range(len(actions)):
        lowest, count = -1, 0
        for action in range(actions.shape[1]):
            lowest = action if actions[state, action] & (count == 0) else lowest
            count += actions[state, action]
        found[0, state], found[1, state] = lowest, count


@bare_kernel
def _survey(
    table: TransitionTable, reward: Floats, best_reward: Floats, ends: Bools, wins: Bools
) -> tuple[float, float, float]:
    step_cost, last_reward, largest = np.inf, -np.inf, 0.0
    for state in range(table.n_states):
        most = -np.inf
        for action in range(table.n_actions):
            row = state * table.n_actions + action
            first, last = np.uint64(table.offsets[row]), np.uint64(table.offsets[row + 1])
            total, size = 0.0 if first < last else -np.inf, 0.0
            can_end = can_win = False
            for outcome in range(first, last):
                paid = table.reward[outcome]
                total += table.probability[outcome] * paid
                size += table.probability[outcome] * abs(paid)
                if table.terminated[outcome]:
                    can_end, can_win = True, can_win | table.goal[table.next_state[outcome]]
                    last_reward = max(last_reward, paid)
                else:
                    step_cost = min(step_cost, -paid)
            total = total if abs(total) > CANCELLED * size else 0.0
            reward[state, action], most, largest = total, max(most, total), max(largest, size)
            ends[state, action], wins[state, action] = can_end, can_win
        best_reward[state] = most
    return step_cost, last_reward, largest


@bare_kernel
def _confine(sources: Sources, allowed: Bools, left: Ints, lost: Ints) -> None:
    """Remove each action that can lead to a state with no action `left`, until there is none."""
    count = 0
    for state in range(len(allowed)):
        lost[count] = state
        count += left[state] == 0
    while count:
        count -= 1
        for entry in range(sources.first[lost[count]], sources.first[lost[count] + 1]):
            source, group, takers = source_at(sources, entry)
            for lane in range(4 * (takers > 0)):
                action = 4 * (group - source * sources.groups) + lane
                if takers >> lane & 1 and allowed[source, action]:
                    allowed[source, action] = False
                    left[source] -= 1
                    lost[count] = source
                    count += left[source] == 0
