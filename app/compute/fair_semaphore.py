"""A semaphore that is fair between people."""

import asyncio
import heapq
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count
from typing import NamedTuple

from app.person import Person

_TEACHERS_SHARE = 4  # The teacher may hold this many times the slots, counting overdue ones.


class _Waiter(NamedTuple):
    rank: float
    arrival: int
    size: int
    granted: asyncio.Future[None]


class FairSemaphore:
    """Each free slot goes to the waiting person who holds the fewest. Equals take turns.

    A slot can be taken for a given time. A holder who is still working after that time is overdue.
    Their work goes on, and it counts against their own limit, but the slot is free for the next
    person. So long work cannot fill the slots, and nobody has to know beforehand what is long.
    """

    def __init__(self, slots: Callable[[], int], each_student: int | None = None) -> None:
        self._slots = slots
        self._each_student = each_student
        self._in_use = 0  # Overdue holders are not counted here.
        self._held = Counter[Person]()
        self._waiting: dict[Person, list[_Waiter]] = {}
        self._arrivals = count()

    @asynccontextmanager
    async def take(
        self, person: Person, rank: float = 0, *, size: int = 1, seconds: float | None = None
    ) -> AsyncIterator[None]:
        """Hold `size` slots. Among one person's own requests, the lowest rank goes first."""
        loop = asyncio.get_running_loop()
        waiter = _Waiter(rank, next(self._arrivals), size, loop.create_future())
        heapq.heappush(self._waiting.setdefault(person, []), waiter)
        self._grant()
        counted, timer = size, None

        def free_slots() -> None:
            nonlocal counted
            self._in_use -= counted
            counted = 0
            self._grant()

        try:
            await waiter.granted
            if seconds is not None:
                timer = loop.call_later(seconds, free_slots)
            yield
        finally:
            if timer is not None:
                timer.cancel()
            if waiter.granted.cancelled():
                counted = 0
            else:
                self._held -= Counter({person: size})
            free_slots()

    def _grant(self) -> None:
        while self._in_use < self._slots():
            ready = filter(self._may_go, self._waiting)
            person = min(ready, key=self._held.__getitem__, default=None)
            if person is None:
                return
            queue = self._waiting.pop(person)
            waiter = heapq.heappop(queue)
            if queue:
                self._waiting[person] = queue  # This puts the person last in the rotation.
            if not waiter.granted.cancelled():
                self._held[person] += waiter.size
                self._in_use += waiter.size
                waiter.granted.set_result(None)

    def _may_go(self, person: Person) -> bool:
        """Whether this person's first waiter can leave the queue."""
        waiter, slots = self._waiting[person][0], self._slots()
        limit = _TEACHERS_SHARE * slots if person.teacher else self._each_student or slots
        # Work that needs more than all the slots runs when nothing else does.
        fits = self._in_use + waiter.size <= slots or self._in_use == 0
        return waiter.granted.cancelled() or (fits and self._held[person] < limit)
