"""Limiting the memory of live sessions. Sessions on one layout share its compiled table."""

import contextlib
from collections import Counter
from collections.abc import Hashable, Iterator
from weakref import WeakValueDictionary

from app.assignments.numbering import Numbering, numbering_of
from app.assignments.state import Enrolment
from app.compute import warm
from app.compute.workers import Workers
from app.layouts.store import StoredLayout
from app.person import TEACHER, Person
from app.sessions.marked import Round, round_in
from app.settings import Settings
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World, compile_layout

# When large sessions have filled the server's memory, small ones are still allowed.
_ALWAYS_FITS = 3_000_000  # Bytes for each person.
_TINY = 50_000  # Bytes for one session.
_MOST_LOSS_BYTES = 32_000_000  # The limit on a world for regret keeps its losses below this.
_TEACHER = Person(TEACHER, "Teacher")


class MemoryLimits:
    def __init__(self, settings: Settings, workers: Workers) -> None:
        self._settings = settings
        self._workers = workers
        self._worlds = WeakValueDictionary[tuple[str, int], World]()
        self._numberings = WeakValueDictionary[Enrolment, Numbering]()
        self._rounds = WeakValueDictionary[tuple[Enrolment, int], Round]()
        self._holds = Counter[tuple[Person | None, Hashable]]()  # `None` stands for the server.
        self._bytes = Counter[Person | None]()
        self._can_step = False

    async def world(
        self, person: Person, stored: StoredLayout, holds: contextlib.ExitStack, number: int = 0
    ) -> World:
        """A compiled layout or world of a family. It counts until `holds` is closed."""
        key, size = (stored.id, number), stored.table_bytes
        holds.enter_context(self.hold(person, key, size))
        if not self._can_step:
            await warm.in_background(warm.stepping)
            self._can_step = True
        if (world := self._worlds.get(key)) is None:
            arguments = stored.layout, number
            world = await self._workers.run(person, compile_layout, *arguments, memory=size)
        return self._worlds.setdefault(key, world)

    async def hidden_world(
        self, stored: StoredLayout, enrolment: Enrolment, holds: contextlib.ExitStack
    ) -> World:
        """An assignment's world counts as the teacher's. An error must not tell its size."""
        assignment, number = enrolment.assignment, enrolment.worlds[0].number
        try:
            if assignment.episode_length is not None:  # The losses of the round in force.
                rows = assignment.numbered[0] * assignment.episode_length
                size = min(8 * rows * (assignment.n_actions + 1), _MOST_LOSS_BYTES)
                holds.enter_context(self.hold(_TEACHER, (stored.id, number, "losses"), size))
            return await self.world(_TEACHER, stored, holds, number)
        except Refusal as refusal:
            raise Refusal(refusal.code, "the server is short of memory; tell the teacher") from None

    async def round(self, person: Person, enrolment: Enrolment, stored: StoredLayout) -> Round:
        """A person's round in force, which all their sessions on the assignment share."""
        index = enrolment.round
        if (round := self._rounds.get((enrolment, index))) is None:
            arguments = stored.layout, enrolment.worlds[index].number, enrolment.key, index
            round = await self._workers.run(person, round_in, *arguments)
        return self._rounds.setdefault((enrolment, index), round)

    async def numbering(
        self, person: Person, enrolment: Enrolment, holds: contextlib.ExitStack
    ) -> Numbering:
        """A person's numbering, which all their sessions on the assignment share."""
        assignment = enrolment.assignment
        holds.enter_context(self.hold(person, enrolment, 4 * assignment.n_states))
        if (numbering := self._numberings.get(enrolment)) is None:
            sizes = assignment.numbered
            numbering = await self._workers.run(person, numbering_of, enrolment.key, *sizes)
        return self._numberings.setdefault(enrolment, numbering)

    @contextlib.contextmanager
    def hold(self, person: Person, key: Hashable, size: int) -> Iterator[None]:
        """Count `size` bytes once for each key, however many sessions hold that key."""
        own = self._bytes[person] + size
        if not person.teacher and not self._holds[person, key]:
            what = (
                "delete the sessions that you no longer need: yours would take {} bytes of memory"
            )
            self._settings.check("student_session_memory", own, what, "over_quota")
        if own > _ALWAYS_FITS and size > _TINY and not self._holds[None, key]:
            what = "the server is short of memory: its open sessions would take {} bytes"
            self._settings.check("max_session_memory", self._bytes[None] + size, what, "busy")
        for holder in (person, None):
            self._bytes[holder] += 0 if self._holds[holder, key] else size
            self._holds[holder, key] += 1
        try:
            yield
        finally:
            for holder in (person, None):
                self._holds[holder, key] -= 1
                if not self._holds[holder, key]:
                    del self._holds[holder, key]
                    self._bytes[holder] -= size
