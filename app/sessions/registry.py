"""Which sessions are in memory: loading, stepping, saving and dropping them."""

import asyncio
import time
from collections import OrderedDict
from contextlib import ExitStack, suppress
from typing import Any

from starlette.requests import HTTPConnection

from app.access.quotas import check_room
from app.assignments.registry import Assignments
from app.assignments.state import Assignment, not_released
from app.compute.workers import Workers
from app.http.errors import not_found
from app.http.listing import AnyRow
from app.layouts.permits import Permit
from app.layouts.store import Layouts
from app.person import Person
from app.sessions import store
from app.sessions.agents.recording import Recorder, longest_waiting
from app.sessions.hidden import Hidden
from app.sessions.live import Single, Totals, Vector
from app.sessions.marked import Marked
from app.sessions.memory_limits import MemoryLimits
from app.sessions.specs import ResetSpec, StepSpec, VectorResetSpec, VectorStepSpec
from app.settings import Settings
from app.storage.database import Database
from rlcore.refusal import Refusal
from rlcore.view import to_json
from rlcore.worlds.changes import layout_in_force
from rlcore.worlds.compiler import World
from rlcore.worlds.environment import ChangingEnvironment, Environment
from rlcore.worlds.vector import VectorEnvironment

_QUOTA_EPISODES = 1000  # The owner's storage quota is checked once in this many episodes.
_CLOSING_SECONDS = 3  # When the server stops, it waits this long for regret tables.


def is_vector_route(connection: HTTPConnection) -> bool:
    """Sessions and vector sessions share their routes' code, so the path says which is meant."""
    return bool(connection.scope["path"].startswith("/v1/vector-"))


def _stored_totals(row: AnyRow) -> Totals:
    return Totals(row.steps, row.episodes, row.successes, row.return_sum)


class Sessions:
    """A session is loaded at its first reset or step, and dropped when it has long been idle."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        layouts: Layouts,
        workers: Workers,
        assignments: Assignments,
    ) -> None:
        self._settings = settings
        self._database = database
        self._layouts = layouts
        self._workers = workers
        self._assignments = assignments
        assignments.on_delete.append(self._drop_assignment)
        self.memory = MemoryLimits(settings, workers)
        self._recorder = Recorder(workers)
        self.live = OrderedDict[str, Single | Vector]()  # The least recently used comes first.
        self._holds: dict[str, ExitStack] = {}
        self._permits: dict[str, Permit] = {}
        self._changed: set[str] = set()
        self._saving = asyncio.Lock()

    async def row(self, id: str, person: Person, vector: bool) -> AnyRow:
        """A session as stored. `vector` says whether it should be a vector session.

        This refuses a session whose world is hidden from the person by an assignment.
        """
        row = await self.row_even_if_hidden(id, person, vector)
        if row.layout is None:
            raise not_released()
        return row

    async def row_to_step(self, id: str, person: Person, vector: bool) -> AnyRow:
        row = await self.row_even_if_hidden(id, person, vector)
        person.check_controls(row.owner)
        if row.assignment is not None and row.owner != person.id:
            raise Refusal("forbidden", "stepping this session would spend its owner's budget")
        return row

    async def row_even_if_hidden(self, id: str, person: Person, vector: bool) -> AnyRow:
        """Like `row`, for a route that can work without the layout, which may be `None`."""
        row = await self._database.read(store.read, id, person)
        if row is None or not person.sees(row.owner) or (row.num_envs is not None) != vector:
            raise not_found("vector session" if vector else "session", id)
        return row

    def totals(self, row: AnyRow) -> Totals:
        """A session's totals, including what is not on disk yet."""
        return self.live[row.id].totals if row.id in self.live else _stored_totals(row)

    def current_layout(self, row: AnyRow) -> str:
        """The id of the layout in force, after the changes that have happened so far."""
        steps = self.totals(row).steps
        return layout_in_force(row.layout, store.changes_of(row), steps // (row.num_envs or 1))

    def current_world(self, row: AnyRow) -> int:
        """The number of the world in force. In a `regret` assignment, each round has another."""
        session = self.live.get(row.id)
        if isinstance(session, Marked) and session.round is not None:
            return session.enrolment.worlds[session.round.index].number
        return store.world_of(row)

    def has_rounds(self, row: AnyRow) -> bool:
        """Whether the session is on an assignment that has several worlds for each student."""
        return (
            row.assignment is not None and (self._assignments.get(row.assignment).rounds or 1) > 1
        )

    async def reset(self, id: str, person: Person, vector: bool, fields: Any) -> bytes:
        session = await self._open(id, person, vector)
        if isinstance(session, Single):
            seed = ResetSpec.model_validate(fields).seed
            what = "make a new session: this would be episode {} of this one"
            self._settings.check("max_session_episodes", session.episodes + 1, what, "history_full")
            if (session.episodes + 1) % _QUOTA_EPISODES == 0:
                await self._database.read(check_room, self._settings, person, 0)
            while isinstance(session, Marked) and session.needs_round:
                stored = await self._layouts.read(session.enrolment.assignment.layout)
                session.enter(await self.memory.round(person, session.enrolment, stored))
            return to_json(session.reset(seed))
        spec = VectorResetSpec.model_validate(fields)
        random = None
        if spec.seed is not None:
            random = await self._workers.run(person, session.environment.random_numbers, spec.seed)
        return to_json(session.reset(random, spec.info))

    async def step(self, id: str, person: Person, vector: bool, fields: Any) -> bytes:
        session = await self._open(id, person, vector)
        if isinstance(session, Single):
            return to_json(session.step(StepSpec.model_validate(fields).action))
        return to_json(session.step(VectorStepSpec.model_validate(fields)))

    def step_if_live(self, id: str, action: int | str) -> bytes | None:
        """Step without waiting, for a caller who is known to control the session."""
        session = self.live.get(id)
        if not isinstance(session, Single) or not self._permits[id].holds_for(session.owner):
            return None
        self._touch(id, session)
        return to_json(session.step(action))

    async def delete(self, id: str) -> None:
        await self._database.delete(store.delete, id)
        self._drop(id)

    async def save(self, only: str | None = None) -> None:
        """Save what the sessions have done. Cancelling the caller does not interrupt the save."""
        await asyncio.shield(self._save(only, every_tally=True))

    async def save_routinely(self) -> None:
        """Save every session's episodes, but only the tallies that have waited longest.

        Updating a tally is slow, and takes about as long for many steps as for a few.
        """
        await asyncio.shield(self._save(None, every_tally=False))

    async def save_with_regrets(self, id: str) -> None:
        """Save one session, after waiting for the solver if its steps still need it."""
        if (session := self.live.get(id)) is not None and session.recording is not None:
            await session.recording.wait_until_ready()
        await self.save(id)

    async def close(self) -> None:
        recordings = [self.live[id].recording for id in self._changed]
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLOSING_SECONDS):
                for recording in filter(None, recordings):
                    await recording.wait_until_ready()
        await self.save()

    async def drop_all(self, person: Person) -> None:
        """Free the memory of a person's sessions."""
        await self.save()
        for id, session in list(self.live.items()):
            if session.owner == person.id and session.totals == session.saved:
                self._drop(id)

    def drop_idle(self) -> None:
        cutoff = time.monotonic() - self._settings.max_idle_seconds
        while self.live:
            id, session = next(iter(self.live.items()))
            if session.touched > cutoff or session.totals != session.saved or id in self._changed:
                return
            self._drop(id)

    async def _open(self, id: str, person: Person, vector: bool) -> Single | Vector:
        session = self.live.get(id)
        if session is None or session.owner != person.id or isinstance(session, Vector) != vector:
            row = await self.row_to_step(id, person, vector)
            load = self._load if row.assignment is None else self._load_hidden
            session = self.live.get(id) or await load(row, person)
        await self._permits[id].require(person)
        if self.live.get(id) is not session:  # It was dropped during the check.
            return await self._open(id, person, vector)
        self._touch(id, session)
        return session

    def _touch(self, id: str, session: Single | Vector) -> None:
        session.touched = time.monotonic()
        self.live.move_to_end(id)
        self._changed.add(id)

    async def _load(self, row: AnyRow, person: Person) -> Single | Vector:
        with ExitStack() as holds:
            worlds = await self._worlds(row, person, holds)
            row = await self.row(row.id, person, row.num_envs is not None)  # It may be deleted.
            if row.id in self.live:
                return self.live[row.id]
            world, steps = worlds[self.current_layout(row)], row.steps // (row.num_envs or 1)
            changes = [
                (change.after_steps, worlds[change.layout])
                for change in store.changes_of(row)
                if change.after_steps > steps
            ]
            recording = self._recorder.start(world, worlds.values())
            session: Single | Vector
            if row.num_envs is None:
                environment = (
                    ChangingEnvironment(world, row.max_steps, changes, steps)
                    if changes
                    else Environment(world, row.max_steps)
                )
                session = Single(row.owner, environment, _stored_totals(row), recording)
            else:
                copies = VectorEnvironment(world, row.num_envs, row.max_steps, changes)
                holds.enter_context(self.memory.hold(person, row.id, copies.nbytes))
                session = Vector(row.owner, copies, _stored_totals(row), recording)
            self._keep(row.id, session, holds, list(worlds))
            return session

    async def _load_hidden(self, row: AnyRow, person: Person) -> Single | Vector:
        enrolment = await self._assignments.enrol(row.assignment, person)
        assignment = enrolment.assignment
        assignment.check_step_cap(row.max_steps)  # gridlab 0.2.0 stored any.
        stored = await self._layouts.read(assignment.layout)
        with ExitStack() as holds:
            world = await self.memory.hidden_world(stored, enrolment, holds)
            numbering = await self.memory.numbering(person, enrolment, holds)
            row = await self.row_to_step(row.id, person, vector=False)  # It may be deleted.
            if row.id not in self.live:
                environment, totals = Environment(world, row.max_steps), _stored_totals(row)
                # A tally is about one world, so a session of several rounds has none.
                recording = None if self.has_rounds(row) else self._recorder.start(world, [world])
                kind = Marked if assignment.kind == "regret" else Hidden
                session = kind(person, enrolment, numbering, environment, totals, recording)
                self._keep(row.id, session, holds, [])
            return self.live[row.id]

    def _keep(
        self, id: str, session: Single | Vector, holds: ExitStack, layouts: list[str]
    ) -> None:
        """`layouts` are those that a person must be allowed to read, to step the session."""
        self.live[id], self._holds[id] = session, holds.pop_all()
        self._permits[id] = Permit(self._layouts, layouts)

    def _drop_assignment(self, assignment: Assignment) -> None:
        for id, session in list(self.live.items()):
            if isinstance(session, Hidden) and session.enrolment.assignment is assignment:
                self._drop(id)

    async def _worlds(self, row: AnyRow, person: Person, holds: ExitStack) -> dict[str, World]:
        """Every world that the session uses, by the id of its layout."""
        ids = dict.fromkeys([row.layout, *(change.layout for change in store.changes_of(row))])
        number = store.world_of(row)
        return {
            id: await self.memory.world(person, await self._layouts.get(id, person), holds, number)
            for id in ids
        }

    def _drop(self, id: str) -> None:
        self._changed.discard(id)
        if (session := self.live.pop(id, None)) is not None:
            if isinstance(session, Marked):
                session.abandon()
            self._holds.pop(id).close()
            del self._permits[id]

    async def _save(self, only: str | None, every_tally: bool) -> None:
        async with self._saving:
            ids = self._changed if only is None else self._changed & {only}
            recordings = [self.live[id].recording for id in ids]
            ready = [each for each in recordings if each and each.is_ready and not each.is_empty]
            tallied = set(ready if every_tally else longest_waiting(ready))
            changed = {
                id: session
                for id in ids
                if (session := self.live[id]).totals != session.saved
                or session.recording in tallied
            }
            self._changed -= {id for id in ids if not _has_recorded(self.live[id])}
            changes = [
                _unsaved(id, each, each.recording in tallied) for id, each in changed.items()
            ]
            try:
                if changes:
                    await self._database.write(store.save, changes)
            except Exception:
                self._changed |= changed.keys() & self.live.keys()
                raise
            for session, change in zip(changed.values(), changes, strict=True):
                session.saved = change.totals
                if isinstance(session, Single):
                    del session.unsaved[: len(change.episodes or ())]
                if session.recording is not None:
                    session.recording.forget(change.recorded)


def _has_recorded(session: Single | Vector) -> bool:
    """Whether it has steps that are not in its tally yet."""
    return session.recording is not None and not session.recording.is_empty


def _unsaved(id: str, session: Single | Vector, with_tally: bool) -> store.Unsaved:
    episodes = session.unsaved[:] if isinstance(session, Single) else None
    recorded = session.recording.unsaved() if session.recording and with_tally else []
    return store.Unsaved(id, session.totals, episodes, recorded, isinstance(session, Hidden))
