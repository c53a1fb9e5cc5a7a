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

    __first: Annotated[Ints, Table(dtype=np.int32, start=NO_PAIR)]
    __next: _Links
    __successor: _Links  # The state whose list holds the pair.

    def first_predecessor(self, s: int) -> int:
        return int(self.__first[s])

    def next_predecessor(self, pair: int) -> int:
        return int(self.__next[pair])

    def set_successor(self, s: int, a: int, s2: int) -> None:
        """Note that action `a` in state `s` leads to `s2`, and no longer to any other state."""
        pair = s * self.n_actions + a
        old = self.__successor[pair]
        if old == s2:
            return
        if old != NO_PAIR and self.__first[old] == pair:
            self.__first[old] = self.__next[pair]
        elif old != NO_PAIR:
            before = self.__first[old]
            while self.__next[before] != pair:
                before = self.__next[before]
            self.__next[before] = self.__next[pair]
        self.__successor[pair], self.__next[pair] = s2, self.__first[s2]
        self.__first[s2] = pair
