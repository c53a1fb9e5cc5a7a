"""Where a table's actions can lead, whatever the chances: reaching, staying and steering.

Sets of actions are (states, actions) arrays of booleans.
"""

from functools import cached_property

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.chains.chain import CANCELLED
from rlcore.kernel import kernel
from rlcore.worlds.table import Table

FAR = 2**30  # The distance of a state that has not been reached.
_STEADY_PROGRESS = 0.4  # How much nearer a move gets, on average over the states.
_MOST_SWEEPS, _SWEEP_WORK = 1000, 300_000_000


class Choices:
    """What is known of a table's actions before any value is."""

    def __init__(self, table: Table) -> None:
        shape = (table.n_states, table.n_actions)
        self.table = table
        self.reward = np.empty(shape)  # Expected.
        self.ends = np.empty(shape, np.bool_)  # Whether it can end the episode.
        self.wins = np.empty(shape, np.bool_)  # Whether it can end it at a goal.
        self.exists = np.diff(table.offsets).reshape(shape) > 0
        # The least that a step costs if the episode goes on, and the most that a last one pays.
        self.step_cost, self.last_reward = _survey(table, self.reward, self.ends, self.wins)

    @cached_property
    def sources(self) -> tuple[Longs, Ints]:
        """`first` and `rows`: the rows `rows[first[s]:first[s + 1]]` can go on in state s."""
        first = np.zeros(self.table.n_states + 1, np.int64)
        rows = np.empty(len(self.table.next_state), np.int32)
        _invert(self.table, first, rows)
        return first, rows

    def confined(self, allowed: Bools) -> Bools:
        """Those of the allowed actions with which the agent is sure never to need another."""
        kept = allowed.copy()
        _confine(*self.sources, kept)
        return kept

    def steps_to_end(self, lowest: float) -> float:
        """A bound on the expected length of an episode whose return is at least `lowest`."""
        if self.step_cost <= 0:
            return np.inf
        return 1 + max(self.last_reward - lowest, 0.0) / self.step_cost


class Search:
    """A search backward along allowed actions. Each `reach` goes on from where the last ended."""

    def __init__(self, choices: Choices, allowed: Bools) -> None:
        self.choices = choices
        self.allowed = allowed
        self.distance = np.full(len(allowed), FAR, np.int32)
        self._order = np.empty(len(allowed), np.int32)
        self._count = 0
        self._ends = (FAR, FAR)  # The distances that stand for a goal, and for another end.

    @property
    def order(self) -> Ints:
        """The states reached so far, nearest first."""
        return self._order[: self._count]

    @property
    def reached(self) -> Bools:
        return self.distance < FAR

    @property
    def depth(self) -> int:
        return int(self.distance[self.order[-1]]) if self._count else 0

    def reach(self, seeds: Longs) -> Longs:
        """Add these states and all that can get to them. Returns those of them that were new."""
        seeds = np.extract(self.distance[seeds] == FAR, seeds)
        if len(seeds):
            self.distance[seeds] = self.depth + 2
            head, tail = self._count, self._count + len(seeds)
            self._order[head:tail] = seeds
            graph = (*self.choices.sources, self.allowed)
            self._count = _reach(*graph, self.distance, self._order, head, tail)
        return seeds

    def reach_ends(self) -> None:
        """Add the states that can get to a goal, and then those that can end otherwise."""
        self.reach(states_with(self.choices.wins & self.allowed))
        self._ends = (0, self.depth + 1)
        self.reach(states_with(self.choices.ends & self.allowed))

    def steer(self, actions: Ints) -> None:
        """Wherever an allowed action can get nearer, take the one that gets there soonest.

        Mostly that is the one that gets nearest on average. But where moves slip so much that the
        agent can dither, the distances are refined by sweeps toward expected numbers of steps.
        """
        table = self.choices.table
        arguments = (table, self.allowed, self.order, self.distance, self._ends, actions)
        steps = self.distance.astype(np.float64)
        if _steer(*arguments, steps, False) > 1 - _STEADY_PROGRESS:
            for _ in range(min(_MOST_SWEEPS, _SWEEP_WORK // len(table.probability))):
                if _steer(*arguments, steps, True) < 0.001:
                    break


def states_with(actions: Bools) -> Longs:
    """The states that have one of these actions."""
    states: Longs = np.flatnonzero(actions) // actions.shape[1]
    return states[np.diff(states, prepend=-1) > 0]


def first_of(actions: Bools) -> Ints:
    """Each state's lowest-numbered one of these actions."""
    lowest: Ints = actions.argmax(axis=1).astype(np.int32)
    return lowest


@kernel
def _survey(table: Table, reward: Floats, ends: Bools, wins: Bools) -> tuple[float, float]:
    step_cost, last_reward = np.inf, -np.inf
    for state in range(table.n_states):
        for action in range(table.n_actions):
            row = state * table.n_actions + action
            total = size = 0.0
            can_end = can_win = False
            for outcome in range(np.uint64(table.offsets[row]), np.uint64(table.offsets[row + 1])):
                paid = table.reward[outcome]
                total += table.probability[outcome] * paid
                size += table.probability[outcome] * abs(paid)
                if table.terminated[outcome]:
                    can_end, can_win = True, can_win or table.goal[table.next_state[outcome]]
                    last_reward = max(last_reward, paid)
                else:
                    step_cost = min(step_cost, -paid)
            reward[state, action] = total if abs(total) > CANCELLED * size else 0.0
            ends[state, action], wins[state, action] = can_end, can_win
    return step_cost, last_reward


@kernel
def _invert(table: Table, first: Longs, rows: Ints) -> None:
    for outcome in range(len(table.next_state)):
        first[np.uint32(table.next_state[outcome])] += not table.terminated[outcome]
    for state in range(table.n_states):
        first[state + 1] += first[state]
    for row in range(len(table.offsets) - 2, -1, -1):
        for outcome in range(np.uint64(table.offsets[row]), np.uint64(table.offsets[row + 1])):
            if not table.terminated[outcome]:
                after = np.uint32(table.next_state[outcome])
                first[after] -= 1
                rows[np.uint64(first[after])] = row


@kernel
def _reach(
    first: Longs, rows: Ints, allowed: Bools, distance: Ints, order: Ints, head: int, tail: int
) -> int:
    n_actions = np.uint32(allowed.shape[1])
    while head < tail:
        state = order[head]
        head += 1
        for entry in range(np.uint64(first[state]), np.uint64(first[state + 1])):
            source = np.uint32(rows[entry]) // n_actions
            if distance[source] == FAR and allowed[source, np.uint32(rows[entry]) % n_actions]:
                distance[source], order[tail] = distance[state] + 1, source
                tail += 1
    return tail


@kernel
def _confine(first: Longs, rows: Ints, allowed: Bools) -> None:
    n_states, n_actions = allowed.shape
    left, lost = np.empty(n_states, np.int32), np.empty(n_states, np.int32)
    count = 0
    for state in range(n_states):
        left[state] = 0
        for action in range(n_actions):
            left[state] += allowed[state, action]
        lost[count] = state
        count += left[state] == 0
    while count:
        count -= 1
        for row in rows[first[lost[count]] : first[lost[count] + 1]]:
            source, action = row // n_actions, row % n_actions
            if allowed[source, action]:
                allowed[source, action] = False
                left[source] -= 1
                if left[source] == 0:
                    lost[count] = source
                    count += 1


@kernel
def _steer(
    table: Table,
    allowed: Bools,
    order: Ints,
    distance: Ints,
    ends: tuple[int, int],
    actions: Ints,
    steps: Floats,
    refine: bool,
) -> float:
    """Choose by `steps`, and give the mean of what a backup would add to them."""
    added = 0.0
    for place in range(len(order) if refine else table.n_states):  # In memory's order is faster.
        state, least = order[place] if refine else place, np.inf
        for action in range(table.n_actions if distance[state] < FAR else 0):
            if not allowed[state, action]:
                continue
            row = state * table.n_actions + action
            mean, nearer = 1.0, False
            for outcome in range(np.uint64(table.offsets[row]), np.uint64(table.offsets[row + 1])):
                after = np.uint32(table.next_state[outcome])
                there, left = distance[after], steps[after]
                if table.terminated[outcome]:
                    there = ends[0] if table.goal[after] else ends[1]
                    left = float(there)
                mean += table.probability[outcome] * (left - steps[state])
                nearer = nearer or there < distance[state]
            if nearer and mean < least - 1e-9:
                least, actions[state] = mean, action
        if least < np.inf:
            added += least
            steps[state] += least * refine
    return added / max(len(order), 1)
