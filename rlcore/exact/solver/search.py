"""Breadth-first search backward from the goals, and a policy that follows its distances."""

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.solver.choices import Choices, states_with
from rlcore.exact.solver.links import Bits, Sources, as_bits, source_at
from rlcore.kernel import bare_kernel, index
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.table import TransitionTable

_FAR = 2**30  # The distance of a state that has not been reached.
_MOST_SWEEPS = 1000


class Search:
    """A search along the allowed actions. Each `reach` goes on from where the last one ended."""

    def __init__(self, choices: Choices, allowed: Bools) -> None:
        self.choices = choices
        self.allowed = allowed
        self.distance = np.full(len(allowed), _FAR, np.int32)
        self._order = np.empty(len(allowed) + 1, np.int32)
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
            sources, allowed = self.choices.graph[1], as_bits(self.allowed)
            raise_if_stopped()
            self._count = _reach(sources, allowed, self.distance, self._order, head, tail)
        return seeds

    def reach_ends(self) -> None:
        """Add the states that can get to a goal, and then those that can end in another way."""
        self.reach(states_with(self.choices.wins & self.allowed))
        self._ends = (0, self.depth + 1)
        self.reach(states_with(self.choices.ends & self.allowed))

    def steer(
        self,
        actions: Ints,
        among: Bools | bool = True,
        costs: Floats | None = None,
        end_costs: tuple[float, float] = (0, 0),
    ) -> float:
        """Of the allowed actions that can get nearer, take the one with the least expected cost.

        A state's cost is its distance, unless there are `costs`, with `end_costs` for a goal and
        for another end. Returns how much a step lowers the cost, on average `among` these states.
        """
        if costs is None:
            costs, end_costs = self.distance.astype(np.float64), self._ends
        return self._steer(np.flatnonzero(self.reached & among), actions, costs, end_costs, False)

    def steer_by_steps(self, actions: Ints) -> None:
        """Like `steer`, but sweeps turn the distances into expected numbers of steps."""
        order, steps = self.order.astype(np.int64), self.distance.astype(np.float64)
        for _ in range(_MOST_SWEEPS):
            if self._steer(order, actions, steps, self._ends, refine=True) > 0.999:
                return

    def _steer(
        self,
        states: Longs,
        actions: Ints,
        costs: Floats,
        end_costs: tuple[float, float],
        refine: bool,
    ) -> float:
        raise_if_stopped()
        ends = np.array([self._ends, end_costs], np.float64)
        graph = self.choices.table, self.allowed, self.distance
        return _steer(*graph, states, costs, ends, actions, refine)


@bare_kernel
def _reach(
    sources: Sources, allowed: Bits, distance: Ints, order: Ints, head: int, tail: int
) -> int:
    """This has no branches, which the processor would often predict wrongly among walls."""
    while head < tail:
        state = index(order[index(head)])
        head, further = head + 1, distance[state] + 1
        entry, end = sources.first[state], sources.first[state + 1]
        while entry < end:
            for step in range(4):
                source, group, takers = source_at(sources, entry + step)
                known = distance[source]
                new = (known == _FAR) & (allowed[group] & takers != 0)
                distance[source], order[index(tail)] = known + new * (further - _FAR), source
                tail += new
            entry += 4
    return tail


@bare_kernel
def _steer(
    table: TransitionTable,
    allowed: Bools,
    distance: Ints,
    states: Longs,
    costs: Floats,
    ends: Floats,
    actions: Ints,
    refine: bool,
) -> float:
    """`ends` has the distances and then the costs, each for a goal and then for another end."""
    fall = 0.0
    for state in states:
        least = np.inf
        for action in range(table.n_actions):
            if not allowed[state, action]:
                continue
            row = state * table.n_actions + action
            change, nearer = 0.0, False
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
    return fall / len(states) if len(states) else 1.0
