"""A priority queue of states and actions, kept as a binary heap."""

from typing import Annotated

import numpy as np

from rlcore.algorithms.parts.agent import Agent
from rlcore.algorithms.parts.declarations import Index, Table
from rlcore.arrays import Floats, Ints

# A pair is the number `s * n_actions + a`. Position 0 of the heap is not used.
PerPair = Annotated[Ints, Table(lambda run: run.n_states * run.n_actions + 1, dtype=np.int32)]


class PairQueue(Agent):
    """An agent with a queue that holds each pair at most once, with its highest priority."""

    queue_length: Index
    __heap: PerPair
    __place: PerPair  # Each pair's position in the heap, or 0 if it is not in the queue.
    __priority: Annotated[Floats, Table(lambda run: run.n_states * run.n_actions)]

    def push(self, s: int, a: int, priority: float) -> None:
        """Add the pair to the queue. If it is already there, keep the higher priority."""
        pair = s * self.n_actions + a
        place = int(self.__place[pair])
        if place == 0:
            place = self.queue_length = self.queue_length + 1
        elif priority <= self.__priority[pair]:
            return
        self.__priority[pair] = priority
        while place > 1 and self.__priority[self.__heap[place // 2]] < priority:
            self.__put(self.__heap[place // 2], place)
            place //= 2
        self.__put(pair, place)

    def pop_most_urgent(self) -> tuple[int, int]:
        """Remove the state and action with the highest priority, and return them."""
        heap, priority = self.__heap, self.__priority
        first, last = heap[1], heap[self.queue_length]
        self.queue_length -= 1
        place, child = 1, 2
        while child <= self.queue_length:
            if child < self.queue_length and priority[heap[child + 1]] > priority[heap[child]]:
                child += 1
            if priority[heap[child]] <= priority[last]:
                break
            self.__put(heap[child], place)
            place, child = child, 2 * child
        self.__put(last, place)
        self.__place[first] = 0
        return first // self.n_actions, first % self.n_actions

    def __put(self, pair: int, place: int) -> None:
        self.__heap[place], self.__place[pair] = pair, place
