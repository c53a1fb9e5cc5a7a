"""Every assignment of a running server. A change goes to the database first, then to memory."""

import asyncio
import secrets
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AsyncExitStack
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from app.assignments import store
from app.assignments.counters import StepCounters
from app.assignments.exercise import OwnWorld
from app.assignments.marks.scores import score_of
from app.assignments.state import Assignment, Enrolment
from app.compute.workers import Workers, working_bytes
from app.http.errors import not_found
from app.http.listing import AnyRow
from app.layouts.store import Layouts, StoredLayout
from app.person import Person
from app.settings import Settings
from app.storage.backup import STEPS_FOLDER
from app.storage.database import Database
from app.storage.schema import new_id
from rlcore.refusal import Refusal
from rlcore.worlds.layout import Layout

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Change = Callable[Concatenate["Assignments", Parameters], Coroutine[Any, Any, Result]]


def _one_at_a_time(change: Change[Parameters, Result]) -> Change[Parameters, Result]:
    """Run changes in turn, and each to its end, so that memory always agrees with the database."""

    @wraps(change)
    async def run(
        self: "Assignments", /, *args: Parameters.args, **kwargs: Parameters.kwargs
    ) -> Result:
        async def in_turn() -> Result:
            async with self.changing:
                return await change(self, *args, **kwargs)

        return await asyncio.shield(in_turn())

    return run


class Assignments:
    def __init__(
        self, settings: Settings, database: Database, layouts: Layouts, workers: Workers
    ) -> None:
        self._workers = workers
        self._settings = settings
        self._database = database
        self._layouts = layouts
        self.changing = asyncio.Lock()
        self.by_id: dict[str, Assignment] = {}  # The oldest comes first.
        self.on_delete: list[Callable[[Assignment], None]] = []  # Other features clean up here.
        self.fingerprints: dict[str, set[bytes]] = {}  # By layout, for finding copies of a world.
        self._slots = 0

    async def load(self, n_people: int) -> None:
        self._slots = max(n_people, self._settings.max_students + 1)
        rows, enrolments, results = await self._database.read(store.read_all)
        for row in rows:
            layout = (await self._layouts.read(row.layout)).layout
            self._keep(row._asdict(), layout, self._counters(row.id))
        for row in enrolments:
            assignment = self.by_id[row.assignment]
            saved, worlds = (
                (row.steps, row.gain),
                row.worlds and list(map(OwnWorld._make, row.worlds)),
            )
            enrolment = assignment.enrolments[row.person] = Enrolment(
                assignment, row.person, row.slot, row.own_terms, row.limits, saved, worlds
            )
            if enrolment.steps_used < row.steps:  # The counters were lost, or are older.
                assignment.counters.used[row.slot], assignment.counters.gains[row.slot] = saved
        self._keep_results(results)

    async def load_again(self) -> None:
        """Call this after `store.start_again`, and hold `changing` over both."""
        layouts = {id: await self._layouts.read(each.layout) for id, each in self.by_id.items()}
        rows, _, _ = await self._database.read(store.read_all)
        for row in rows:
            old = self.by_id[row.id]
            for callback in self.on_delete:
                callback(old)
            self._keep(row._asdict(), layouts[row.id].layout, old.counters)

    def forget(self, person_id: str) -> None:
        """Call this after deleting a person's enrolments, and hold `changing` over both."""
        for assignment in self.by_id.values():
            assignment.enrolments.pop(person_id, None)

    def get(self, id: str) -> Assignment:
        if id not in self.by_id:
            raise not_found("assignment", id)
        return self.by_id[id]

    def find(self, id: str, person: Person) -> Assignment:
        """Like `get`, but to a student a draft does not exist."""
        if not (assignment := self.get(id)).is_shown_to(person):
            raise not_found("assignment", id)
        return assignment

    def hiding(self, layout: str) -> list[Assignment]:
        """The assignments on a layout that are not released. While there is one, it is hidden."""
        return [each for each in self.by_id.values() if each.layout == layout and not each.released]

    @_one_at_a_time
    async def add(self, columns: dict[str, Any], stored: StoredLayout) -> Assignment:
        id = new_id("assignment")
        columns = columns | {
            "id": id,
            "layout": stored.id,
            "created_at": time.time(),
            "secret": secrets.token_bytes(32),
            "released": False,
            "was_shared": stored.shared,
        }
        counters = await asyncio.to_thread(self._counters, id)
        try:
            row = await self._database.write(store.create, columns)
        except Exception:
            counters.delete()
            raise
        self._layouts.forget(stored.id)
        return self._keep(row._asdict(), stored.layout, counters)

    @_one_at_a_time
    async def change_for_class(self, id: str, columns: dict[str, Any]) -> None:
        assignment = self.get(id)
        if columns.get("draft", assignment.draft) and columns.get("released", assignment.released):
            detail = "an assignment cannot be both a draft and released; set one of them to `false`"
            raise Refusal("invalid_field", detail, "draft")
        if columns.get("released"):
            columns = columns | {"was_released": True}
        await self._database.write(store.change, id, assignment.layout, columns)
        self._layouts.forget(assignment.layout)
        for name, value in columns.items():
            setattr(assignment, name, value)

    @_one_at_a_time
    async def change_for_one(self, id: str, person_id: str, terms: dict[str, Any]) -> None:
        enrolment = await self._enrol(id, person_id)
        own = {name: to for name, to in (enrolment.own_terms | terms).items() if to is not None}
        limits = [name for name in enrolment.limits if name not in terms]
        is_limit = enrolment.assignment.is_limit
        limits += [name for name, to in terms.items() if to is not None and is_limit(name, to)]
        columns = {"own_terms": own, "limits": limits}
        await self._database.write(store.change_enrolment, id, person_id, columns)
        enrolment.own_terms, enrolment.limits = own, limits

    @_one_at_a_time
    async def remark(self, id: str, floor_gap: float) -> None:
        assignment = self.get(id)
        async with AsyncExitStack() as paused:  # No submission may be scored while the floor moves.
            for enrolment in assignment.enrolments.values():
                await paused.enter_async_context(enrolment.submitting)
            results = await self._database.write(store.remark, id, assignment.floor_gap, floor_gap)
            assignment.floor_gap, assignment.old_floor = floor_gap, False
            self._keep_results(results)

    @_one_at_a_time
    async def delete(self, id: str) -> None:
        assignment = self.get(id)
        await self._database.delete(store.delete, id, assignment.layout, assignment.released)
        self._layouts.forget(assignment.layout)
        del self.by_id[id]
        for callback in self.on_delete:
            callback(assignment)
        assignment.counters.delete()

    async def enrol(self, id: str, person: Person) -> Enrolment:
        """A person's part in an assignment, with their worlds. It is stored when first needed."""
        assignment = self.find(id, person)
        enrolment, worlds = assignment.enrolment(person.id), None
        if enrolment.slot is not None and enrolment.worlds:
            return enrolment
        if not enrolment.worlds:
            stored = await self._layouts.read(assignment.layout)
            search = assignment.exercise(stored.layout).own_worlds
            memory = working_bytes(stored.n_outcomes, assignment.n_states)
            worlds = await self._workers.run(person, search, enrolment.key, memory=memory)
        return await self._enrol_with(id, person.id, worlds)

    @_one_at_a_time
    async def _enrol_with(
        self, id: str, person_id: str, worlds: list[OwnWorld] | None
    ) -> Enrolment:
        enrolment = await self._enrol(id, person_id, worlds)
        if not enrolment.worlds:  # The teacher gave them their own terms before they began.
            await self._database.write(store.change_enrolment, id, person_id, {"worlds": worlds})
            enrolment.own_worlds = worlds
        return enrolment

    async def submit(self, enrolment: Enrolment, columns: dict[str, Any], loss: float) -> AnyRow:
        """Score and store a row of `submissions`, if the person may still submit.

        If they have handed in the same answer before, the result is that earlier row.
        """
        return await asyncio.shield(self._submit(enrolment, columns, loss))

    async def _submit(self, enrolment: Enrolment, columns: dict[str, Any], loss: float) -> AnyRow:
        assignment = enrolment.assignment
        async with enrolment.submitting:  # Different students need not wait for each other.
            if (earlier := await self.repeated(enrolment, columns)) is not None:
                return earlier
            enrolment.check_submission(columns["created_at"])
            outcome = {
                "attempt": enrolment.attempts_used + 1,
                "score": score_of(loss, enrolment.worlds[0].floor_loss),
                "after_release": assignment.was_released,
            }
            row = await self._database.write(store.add_submission, columns | outcome)
            enrolment.attempts_used = row.attempt
            enrolment.best_score = max(enrolment.best_score or 0.0, row.score)
            return row

    async def repeated(self, enrolment: Enrolment, columns: dict[str, Any]) -> AnyRow | None:
        """The earlier submission that has the same `form` and `data`, if there is one."""
        if not enrolment.attempts_used:
            return None
        return await self._database.read(store.find_repeated, columns)

    async def save_steps(self) -> None:
        changed = {
            enrolment: counted
            for assignment in self.by_id.values()
            for enrolment in assignment.enrolments.values()
            if (counted := (enrolment.steps_used, enrolment.gain)) != enrolment.saved
        }
        if changed:
            counts = [
                {
                    "id": each.assignment.id,
                    "person_id": each.person_id,
                    "steps": steps,
                    "gain": gain,
                }
                for each, (steps, gain) in changed.items()
            ]
            await self._database.write(store.save_steps, counts, durable=False)
        for enrolment, counted in changed.items():
            enrolment.saved = counted

    async def _enrol(
        self, id: str, person_id: str, worlds: list[OwnWorld] | None = None
    ) -> Enrolment:
        assignment = self.get(id)
        if person_id not in assignment.enrolments:
            taken = {each.slot for each in assignment.enrolments.values()}
            slot = next(free for free in range(self._slots) if free not in taken)
            # The files may be newer than a restored backup.
            assignment.counters.used[slot], assignment.counters.gains[slot] = 0, 0.0
            await self._database.write(store.enrol, id, person_id, slot, worlds)
            assignment.enrolments[person_id] = Enrolment(
                assignment, person_id, slot, own_worlds=worlds
            )
        return assignment.enrolments[person_id]

    def _keep_results(self, results: Sequence[AnyRow]) -> None:
        for id, person, *result in results:
            enrolment = self.by_id[id].enrolments[person]
            enrolment.attempts_used, enrolment.best_score, enrolment.old_score = result

    def _counters(self, id: str) -> StepCounters:
        return StepCounters(self._settings.data / STEPS_FOLDER / id, self._slots)

    def _keep(self, columns: dict[str, Any], layout: Layout, counters: StepCounters) -> Assignment:
        assignment = self.by_id[columns["id"]] = Assignment(
            **columns,
            is_family=layout.family is not None,
            horizon=layout.horizon or 0,
            n_states=layout.n_states,
            n_actions=len(layout.actions),
            gamma=1.0 if columns["kind"] == "regret" else layout.gamma,
            max_steps=layout.step_cap,
            counters=counters,
        )
        return assignment
