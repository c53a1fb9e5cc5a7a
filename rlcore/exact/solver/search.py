"""Breadth-first search backward from the goals, and a policy that follows its distances."""

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.solver.choices import Choices, Sources, states_with
from rlcore.kernel import bare_kernel
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.table import Table

_FAR = 2**30  # The distance of a state that has not been reached.


class Search:
    """A search along the allowed actions. Each `reach` goes on from where the last one ended."""

    def __init__(self, choices: Choices, allowed: Bools) -> None:
        self.choices = choices
        self.allowed = allowed
        self.distance = np.full(len(allowed), _FAR, np.int32)
        self._order = np.empty(len(allowed), np.int32)
        self._count = 0
        self._ends = (_FAR, _FAR)  # The distances that stand for a goal, and for another end.

    @property
    def order(self) -> Ints:
        """The states reached so far, nearest first."""
        return self._order[: self._count]

    @property
    def reached(self) -> Bools:
        return self.distance < _FAR

    @property
    def depth(self) -> int:
        return int(self.distance[self.order[-1]]) if self._count else 0

    def reach(self, seeds: Longs) -> Longs:
        """Add these states and all that can get to them. Returns the seeds that were new."""
        seeds = np.compress(self.distance[seeds] == _FAR, seeds)
        if len(seeds):
            self.distance[seeds] = self.depth + 2
            head, tail = self._count, self._count + len(seeds)
            self._order[head:tail] = seeds
            sources = self.choices.sources
            raise_if_stopped()
            self._count = _reach(sources, self.allowed, self.distance, self._order, head, tail)
        return seeds

    def reach_ends(self) -> None:
        """Add the states that can get to a goal, and then those that can end in another way."""
        self.reach(states_with(self.choices.wins & self.allowed))
        self._ends = (0, self.depth + 1)
        self.reach(states_with(self.choices.ends & self.allowed))

    def steer(
        self, actions: Ints, costs: Floats | None = None, end_costs: tuple[float, float] = (0, 0)
    ) -> float:
        """Of the allowed actions that can get nearer, take the one with the least expected cost.

        A state's cost is its distance, unless there are `costs`, with `end_costs` for a goal and
        for another end. Returns how much the cost falls in a step, on average over the states
        that have such a choice.
        """
        raise_if_stopped()
        if costs is None:
            costs, end_costs = self.distance.astype(np.float64), self._ends
        ends = np.array([self._ends, end_costs], np.float64)
        return _steer(self.choices.table, self.allowed, self.distance, costs, ends, actions)


@bare_kernel
def _reach(
    sources: Sources, allowed: Bools, distance: Ints, order: Ints, head: int, tail: int
) -> int:
    while head < tail:
        state = order[head]
        head += 1
        for entry in range(np.uint64(sources.first[state]), np.uint64(sources.first[state + 1])):
            source = np.uint32(sources.state[entry])
            if distance[source] == _FAR and allowed[source, np.uint32(sources.action[entry])]:
                distance[source], order[tail] = distance[state] + 1, source
                tail += 1
    return tail


@bare_kernel
def _steer(
    table: Table, allowed: Bools, distance: Ints, costs: Floats, ends: Floats, actions: Ints
) -> float:
    """`ends` has the distances and then the costs, each for a goal and then for another end."""
    fall, choosing = 0.0, 0
    for state in range(table.n_states):
        least, options = np.inf, 0
        for action in range(table.n_actions if distance[state] < _FAR else 0):
            if not allowed[state, action]:
                continue
            row = state * table.n_actions + action
            change, nearer, options = 0.0, False, options + 1
            for outcome in range(np.uint64(table.offsets[row]), np.uint64(table.offsets[row + 1])):
                after = np.uint32(table.next_state[outcome])
                there, cost = np.float64(distance[after]), costs[after]
                if table.terminated[outcome]:
                    kind = 0 if table.goal[after] else 1
                    there, cost = ends[0, kind], ends[1, kind]
                change += table.probability[outcome] * (cost - costs[state])
                nearer |= there < distance[state]
            if nearer and change < least - 1e-9:
                least, actions[state] = change, action
        if options > 1 and least < np.inf:
            fall, choosing = fall - least, choosing + 1
    return fall / choosing if choosing else np.inf
