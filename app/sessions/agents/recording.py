"""Recording a live session's steps until they are added to its tally on disk.

A step only appends one number. Regrets need the solver, which runs in the background, so the
recorded steps wait in memory until the solver has finished and it is the session's turn.
"""

import asyncio
import heapq
import time
from array import array
from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from app.compute.workers import Workers, working_bytes
from app.errors import log
from app.person import Person
from rlcore.arrays import Floats
from rlcore.checker.tally import MAX_STATES
from rlcore.exact.evaluation.regrets import regret_table
from rlcore.worlds.compiler import World

# A routine save updates at least this many tallies, and enough to reach all in this many saves.
_FEWEST_TALLIES, _SAVES_FOR_ALL = 4, 40


class Recorded(NamedTuple):
    """Some events in one world, encoded as `rlcore.checker.tally` describes."""

    world: World
    regrets: Floats  # (states, actions)
    events: "array[int]"


class Recording:
    __slots__ = ("_earlier", "_tables", "events", "tallied_at", "world")

    def __init__(self, world: World, tables: dict[str, asyncio.Task[Floats]]) -> None:
        self.world, self.events = world, array("i")
        self.tallied_at = time.monotonic()
        self._tables = tables  # The regret table of each of the session's layouts, by digest.
        self._earlier: list[tuple[World, array[int]]] = []

    @property
    def is_empty(self) -> bool:
        return not (self.events or self._earlier)

    @property
    def is_ready(self) -> bool:
        """Whether the solver has finished."""
        return all(task.done() for task in self._tables.values())

    async def wait_until_ready(self) -> None:
        await asyncio.wait(self._tables.values())

    def continue_in(self, world: World) -> None:
        self._earlier.append((self.world, self.events))
        self.world, self.events = world, array("i")

    def unsaved(self) -> list[Recorded]:
        """The events so far. They are kept until `forget` says that they are on disk."""
        if self.events:
            self.continue_in(self.world)
        return [
            Recorded(world, self._tables[world.layout.digest].result(), events)
            for world, events in self._earlier
        ]

    def forget(self, saved: list[Recorded]) -> None:
        del self._earlier[: len(saved)]
        if saved:
            self.tallied_at = time.monotonic()


def longest_waiting(recordings: list[Recording]) -> list[Recording]:
    """The recordings whose turn it is to be tallied in a routine save."""
    count = max(_FEWEST_TALLIES, len(recordings) // _SAVES_FOR_ALL)
    return heapq.nsmallest(count, recordings, key=lambda each: each.tallied_at)


class Recorder:
    """Starts recordings. All sessions on one layout share its regret table."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        # The solving takes turns as one person, so that it never delays a student's own requests.
        self._person = Person("recorder", "recorder")
        self._tables = WeakValueDictionary[str, asyncio.Task[Floats]]()

    def start(self, world: World, all_worlds: Iterable[World]) -> Recording | None:
        if world.table.n_states > MAX_STATES:
            return None
        return Recording(world, {each.layout.digest: self._table(each) for each in all_worlds})

    def _table(self, world: World) -> asyncio.Task[Floats]:
        if (task := self._tables.get(world.layout.digest)) is None:
            task = self._tables[world.layout.digest] = asyncio.create_task(self._solve(world))
        return task

    async def _solve(self, world: World) -> Floats:
        table, gamma = world.table, world.layout.gamma
        memory = working_bytes(len(table.reward), table.n_states)
        try:
            return await self._workers.run(self._person, regret_table, world, gamma, memory=memory)
        except Exception as error:  # The session must still be saved, with unknown regrets.
            log.warning("Cannot find the regrets of a session's layout: %r", error)
            return np.full((table.n_states, table.n_actions), np.nan)
