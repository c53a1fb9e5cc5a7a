"""For each state, a linked list of the states and actions that are known to lead to it."""

from typing import Annotated

import numpy as np

from rlcore.algorithms.parts.agent import Agent
from rlcore.algorithms.parts.declarations import Table
from rlcore.arrays import Ints

NO_PAIR = -1  # Any other pair is the number `s * n_actions + a`.

_Links = Annotated[
    Ints, Table(lambda run: run.n_states * run.n_actions, dtype=np.int32, start=NO_PAIR)
]


class Predecessors(Agent):
    """An agent that can list the pairs that lead to a state. Each list ends with `NO_PAIR`."""

    _first: Annotated[Ints, Table(dtype=np.int32, start=NO_PAIR)]
    _next: _Links
    _successor: _Links  # The state whose list holds the pair.

    def first_predecessor(self, s: int) -> int:
        return int(self._first[s])

    def next_predecessor(self, pair: int) -> int:
        return int(self._next[pair])

    def set_successor(self, s: int, a: int, s2: int) -> None:
        """Note that action `a` in state `s` leads to `s2`, and no longer to any other state."""
        pair = s * self.n_actions + a
        old = self._successor[pair]
        if old == s2:
            return
        if old != NO_PAIR and self._first[old] == pair:
            self._first[old] = self._next[pair]
        elif old != NO_PAIR:
            before = self._first[old]
            while self._next[before] != pair:
                before = self._next[before]
            self._next[before] = self._next[pair]
        self._successor[pair], self._next[pair] = s2, self._first[s2]
        self._first[s2] = pair
