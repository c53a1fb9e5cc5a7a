"""A semaphore that is fair between people."""

import asyncio
import heapq
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from itertools import count

from app.person import Person


class FairSemaphore:
    """Each free place goes to the waiting person who holds fewest, and among those in rotation.

    However much one person queues, another waits for one place to come free and no longer.
    """

    def __init__(self, places: Callable[[], int], each_student: int | None = None) -> None:
        self._places = places
        self._each_student = each_student
        self._held = Counter[Person]()
        self._waiting: dict[Person, list[tuple[float, int, asyncio.Future[None]]]] = {}
        self._arrivals = count()

    @asynccontextmanager
    async def take(self, person: Person, rank: float = 0) -> AsyncIterator[None]:
        """Hold a place. Of one person's own requests, the lowest rank goes first."""
        granted = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting.setdefault(person, []), (rank, next(self._arrivals), granted))
        self._grant()
        try:
            await granted
            yield
        finally:
            if not granted.cancelled():
                self._held -= Counter([person])
                self._grant()

    def _grant(self) -> None:
        while self._held.total() < self._places():
            person = min(
                filter(self._may_hold_more, self._waiting), key=self._held.__getitem__, default=None
            )
            if person is None:
                return
            queue = self._waiting.pop(person)
            granted = heapq.heappop(queue)[2]
            if queue:
                self._waiting[person] = queue  # Now last in the rotation.
            if not granted.cancelled():
                self._held[person] += 1
                granted.set_result(None)

    def _may_hold_more(self, person: Person) -> bool:
        return person.teacher or self._held[person] != self._each_student
