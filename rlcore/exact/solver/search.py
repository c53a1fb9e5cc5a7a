"""Breadth-first search backward from the goals, and a policy that follows its distances."""

from typing import NamedTuple

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.solver.choices import Choices, Sources, states_with
from rlcore.kernel import bare_kernel
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.table import Table

_FAR = 2**30  # The distance of a state that has not been reached.
_MOST_SWEEPS = 1000


class Progress(NamedTuple):
    """How much one step lowers the cost, on average over some states."""

    everywhere: float
    with_a_choice: float  # Over the states that have several allowed actions.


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
    ) -> Progress:
        """Of the allowed actions that can get nearer, take the one with the least expected cost.

        A state's cost is its distance, unless there are `costs`, with `end_costs` for a goal and
        for another end.
        """
        if costs is None:
            costs, end_costs = self.distance.astype(np.float64), self._ends
        return self._steer(np.flatnonzero(self.reached), actions, costs, end_costs, refine=False)

    def steer_by_steps(self, actions: Ints) -> None:
        """Like `steer`, but sweeps turn the distances into expected numbers of steps."""
        order, steps = self.order.astype(np.int64), self.distance.astype(np.float64)
        for _ in range(_MOST_SWEEPS):
            if self._steer(order, actions, steps, self._ends, refine=True).everywhere > 0.999:
                return

    def _steer(
        self,
        states: Longs,
        actions: Ints,
        costs: Floats,
        end_costs: tuple[float, float],
        refine: bool,
    ) -> Progress:
        raise_if_stopped()
        ends = np.array([self._ends, end_costs], np.float64)
        graph = self.choices.table, self.allowed, self.distance
        return Progress(*_steer(*graph, states, costs, ends, actions, refine))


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
    table: Table,
    allowed: Bools,
    distance: Ints,
    states: Longs,
    costs: Floats,
    ends: Floats,
    actions: Ints,
    refine: bool,
) -> tuple[float, float]:
    """`ends` has the distances and then the costs, each for a goal and then for another end."""
    fall, chosen_fall, choosing = 0.0, 0.0, 0
    for state in states:
        least, options = np.inf, 0
        for action in range(table.n_actions):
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
        if least == np.inf:
            fall += 1
            continue
        fall -= least
        costs[state] += (1 + least) * refine
        if options > 1:
            chosen_fall, choosing = chosen_fall - least, choosing + 1
    return fall / len(states) if len(states) else 1.0, chosen_fall / choosing if choosing else 1.0
