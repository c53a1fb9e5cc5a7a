"""Breadth-first search backward from the goals, and a policy that follows its distances."""

import numpy as np

from rlcore.arrays import Bools, Floats, Ints, Longs
from rlcore.exact.solver.choices import Choices, Sources, states_with
from rlcore.kernel import bare_kernel
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.table import Table

_FAR = 2**30  # The distance of a state that has not been reached.
_STEADY_PROGRESS = 0.4  # Where the average move gets less near than this, the agent may wander.
_MOST_SWEEPS, _SWEEP_WORK = 1000, 300_000_000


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
        seeds = seeds[self.distance[seeds] == _FAR]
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

    def steer(self, actions: Ints, refine: bool = True) -> None:
        """Wherever an allowed action can get nearer, take the one that gets nearest on average.

        Where moves slip so much that the agent may wander, `refine` first improves the distances
        by sweeps, until they are close to the expected numbers of steps.
        """
        table = self.choices.table
        arguments = (table, self.allowed, self.order, self.distance, self._ends, actions)
        steps = self.distance.astype(np.float64)
        raise_if_stopped()
        if _steer(*arguments, steps, False) > 1 - _STEADY_PROGRESS and refine:
            for _ in range(min(_MOST_SWEEPS, _SWEEP_WORK // len(table.probability))):
                raise_if_stopped()
                if _steer(*arguments, steps, True) < 0.001:
                    break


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
    order: Ints,
    distance: Ints,
    ends: tuple[int, int],
    actions: Ints,
    steps: Floats,
    refine: bool,
) -> float:
    """Choose the actions by `steps`. Returns the mean of what a backup adds to `steps`."""
    added = 0.0
    for place in range(len(order) if refine else table.n_states):  # The order in memory is faster.
        state, least = order[place] if refine else place, np.inf
        for action in range(table.n_actions if distance[state] < _FAR else 0):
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
                nearer |= there < distance[state]
            if nearer and mean < least - 1e-9:
                least, actions[state] = mean, action
        if least < np.inf:
            added += least
            steps[state] += least * refine
    return added / max(len(order), 1)
