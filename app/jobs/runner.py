"""Running jobs as short tasks. People take turns, and each task is saved before its next starts."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Connection

from app.compute.fair_semaphore import FairSemaphore
from app.compute.workers import Workers, working_bytes
from app.errors import log
from app.http.listing import AnyRow
from app.jobs import progress, store
from app.jobs.engine import open_engine
from app.jobs.learners import Learners
from app.jobs.listener import Listener
from app.jobs.plans import layout_ids, resumed_plan
from app.jobs.task import PackedBatch, Task
from app.layouts.store import Layouts
from app.person import Person
from app.settings import Settings
from app.storage.database import Arguments, Database
from rlcore.learning.plan import Plan
from rlcore.learning.variants import Batch
from rlcore.refusal import Refusal
from rlcore.worlds.layout import Layout

_MOST_BATCHES = 32  # In one task.
_TASK_SECONDS = 0.25
_LEAST_SECONDS = 0.02
_CHECKPOINT_BYTES_A_SECOND = 16e6  # A large checkpoint is slow to save, so its tasks are longer.
_OVERDUE = 2  # A task gives up its slot once it has run for this many times its usual length.

# A job's first task is shorter and has its own slots, so a small job never queues behind sweeps.
_FIRST_SECONDS = 0.1
_FIRST_SLOTS = 2


@dataclass(eq=False)
class Job:
    """A job that has not ended."""

    id: str
    person: Person
    crashes: int = 0
    error: str | None = None
    ended: asyncio.Event = field(default_factory=asyncio.Event)
    coroutine: asyncio.Task[None] = field(init=False)  # Cancelling it stops the job's work.


@dataclass(eq=False)
class Backlog:
    """What is left of a job. Each worker takes a few batches at a time, and finishes them."""

    job: Job
    layouts: list[Layout]  # The job's, and then those of its `changes`.
    plan: Plan
    pending: deque[Batch]
    begun: set[Batch]  # The batches that have a checkpoint.
    seconds: float = 0.0  # How long the job's tasks have run so far.
    finished: int = 0  # How many batches they have finished.
    workers: int = 0
    running: bool = False


class Runner:
    def __init__(
        self,
        settings: Settings,
        database: Database,
        layouts: Layouts,
        workers: Workers,
        learners: Learners,
        listener: Listener,
    ) -> None:
        self._database = database
        self._layouts = layouts
        self._workers = workers
        self._learners = learners
        self._listener = listener
        self._engine = open_engine(settings)
        self._slots = FairSemaphore(lambda: self._engine.slots)
        self._first_slots = FairSemaphore(lambda: _FIRST_SLOTS)
        self._unsaved = asyncio.Semaphore(4)  # This bounds memory when the disk is the slow part.
        self._suspects = asyncio.Lock()
        self._coroutines: set[asyncio.Task[None]] = set()
        self.jobs: dict[str, Job] = {}
        self.closing = False
        # Counts of the jobs deleted, and of those purged from disk.
        self._hidden = self._purged = 0

    @property
    def failure(self) -> str | None:
        return self._engine.failure

    def start(self, id: str, person: Person, layouts: list[Layout], plan: Plan) -> None:
        job = Job(id, person)
        self._launch(
            job, partial(self._run, Backlog(job, layouts, plan, deque(plan.batches), set()))
        )

    def resume(self, row: AnyRow, person: Person) -> None:
        async def run() -> None:
            layouts = [(await self._layouts.read(id)).layout for id in layout_ids(row.spec)]
            plan = await self._workers.run(person, resumed_plan, row, layouts, self._learners)
            begun = await self._database.read(progress.read_begun, job.id, plan)
            if begun is None or row.batch_starts is None:
                begun = {}
                await self._write(progress.start_again, job.id, plan)
            pending = deque(batch for batch in plan.batches if not begun.get(batch))
            await self._run(Backlog(job, layouts, plan, pending, set(begun)))

        job = Job(row.id, person, row.crashes)
        self._launch(job, run)

    async def wait(self, id: str, seconds: float) -> None:
        """Wait until the job ends, the time is up or the server stops."""
        if seconds and id in self.jobs and not self.closing:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.jobs[id].ended.wait(), seconds)

    async def cancel(self, id: str) -> None:
        await self._database.write(store.end, id, "cancelled")
        self._stop(id)

    async def cancel_all(self, person: Person) -> None:
        for job in [job for job in self.jobs.values() if job.person is person]:
            await self.cancel(job.id)

    async def delete(self, id: str) -> None:
        await self._database.delete(store.hide, id)
        self._stop(id)
        self._hidden += 1
        with contextlib.suppress(Refusal):  # The job is gone, and a chore will free its space.
            await self.purge()
            await self._database.shrink()

    async def purge(self) -> None:
        """Remove the rows of the jobs that have been deleted."""
        if (hidden := self._hidden) > self._purged:
            while await self._database.delete(store.purge, durable=False):
                pass
            self._purged = hidden

    def stop(self) -> None:
        """Stop every job. After a restart, each one goes on from its last saved task."""
        self.closing = True
        for id in list(self.jobs):
            self._stop(id)

    async def close(self) -> None:
        self.stop()
        if self._coroutines:
            await asyncio.wait(self._coroutines, timeout=1)
        self._engine.close()
        with contextlib.suppress(Refusal):
            await self._database.write(store.requeue, False)

    def _stop(self, id: str) -> None:
        if job := self.jobs.pop(id, None):
            job.ended.set()
            job.coroutine.cancel()

    def _launch(self, job: Job, run: Callable[[], Awaitable[None]]) -> None:
        self.jobs[job.id] = job
        job.coroutine = asyncio.create_task(self._run_to_end(job, run))
        self._coroutines.add(job.coroutine)
        job.coroutine.add_done_callback(self._coroutines.discard)

    async def _run_to_end(self, job: Job, run: Callable[[], Awaitable[None]]) -> None:
        """An error fails this job, and no other."""
        try:
            await run()
            await self._write(store.end, job.id, "succeeded")
        except* Exception as errors:
            error = errors.exceptions[0]
            known = isinstance(error, Refusal)
            log.error("Job %s failed: %s", job.id, error, exc_info=None if known else error)
            job.error = str(error) if known else f"{type(error).__name__}: {error}"
        while job.error is not None:
            try:
                await self._database.write(store.end, job.id, "failed", job.error)
                break
            except Refusal:  # The disk has no room even for this. The routes show `job.error`.
                job.ended.set()
                await asyncio.sleep(1)
        self.jobs.pop(job.id, None)
        job.ended.set()

    async def _run(self, backlog: Backlog) -> None:
        job, batches = backlog.job, self._take(backlog)
        if job.crashes and batches:
            # This job was running when the server crashed. Such jobs start one at a time, so that
            # the next crash is blamed on the right one.
            async with self._suspects:
                await self._advance(backlog, batches, first=True)
        async with asyncio.TaskGroup() as workers:
            backlog.workers = 1
            workers.create_task(self._worker(backlog, workers, batches, first=True))
        if change := await self._listener.job_finished(
            job.id, job.person, backlog.layouts[0], backlog.plan
        ):
            await self._write(change)

    async def _worker(
        self, backlog: Backlog, workers: asyncio.TaskGroup, batches: list[Batch], first: bool
    ) -> None:
        while batches := batches or self._take(backlog):
            # There are more workers than slots, so the slots stay busy while tasks are saved.
            if backlog.pending and backlog.workers < 2 * self._engine.slots:
                backlog.workers += 1
                workers.create_task(self._worker(backlog, workers, [], first=False))
            await self._advance(backlog, batches, first)
            first = False
        backlog.workers -= 1

    def _take(self, backlog: Backlog) -> list[Batch]:
        """Take many batches at first and few near the end, so that the workers finish together."""
        share = len(backlog.pending) // (4 * self._engine.slots)
        if backlog.finished:  # Saving a task takes time too, so quick batches are not taken singly.
            share = max(share, int(_LEAST_SECONDS * backlog.finished / max(backlog.seconds, 1e-6)))
        share = max(1, min(share, _MOST_BATCHES))
        return [backlog.pending.popleft() for _ in range(min(share, len(backlog.pending)))]

    async def _advance(self, backlog: Backlog, batches: list[Batch], first: bool) -> None:
        """Run one task on some batches and save it. Only an unfinished batch stays in the list."""
        job, plan, layout = backlog.job, backlog.plan, backlog.layouts[0]
        runs_ended = partial(self._listener.runs_ended, job.id, job.person, layout)
        slots, seconds = (
            (self._first_slots, _FIRST_SECONDS) if first else (self._slots, _TASK_SECONDS)
        )
        memory = working_bytes(plan.most_outcomes, plan.most_states) + plan.working_bytes
        async with (
            slots.take(job.person, backlog.seconds, seconds=_OVERDUE * seconds),
            self._workers.reserve(job.person, memory, backlog.seconds),
        ):
            packed = await self._run_task(backlog, batches, seconds)
            await self._unsaved.acquire()
        try:
            # If a power cut loses this write, the work is done again and gives the same bits.
            saved = (job.id, plan, layout, packed, runs_ended)
            await self._write(progress.save, *saved, durable=False)
        finally:
            self._unsaved.release()
        backlog.begun.add(packed[-1].batch)
        backlog.finished += sum(each.done for each in packed)
        backlog.pending.extendleft(reversed(batches[len(packed) :]))
        batches[:] = [each.batch for each in packed if not each.done]

    async def _run_task(
        self, backlog: Backlog, batches: list[Batch], seconds: float
    ) -> list[PackedBatch]:
        if not backlog.running:
            backlog.running = True
            await self._write(store.mark_running, backlog.job.id, durable=False)
        seconds += backlog.plan.working_bytes / _CHECKPOINT_BYTES_A_SECOND
        variants = {each.variant: backlog.plan.variants[each.variant] for each in batches}
        checkpoints = {each: await self._checkpoint(backlog, each) for each in batches}
        task = Task(backlog.layouts, variants, checkpoints, seconds)
        began = time.monotonic()
        packed = await self._workers.on_thread(partial(self._engine.run, task))
        backlog.seconds += time.monotonic() - began
        return packed

    async def _checkpoint(self, backlog: Backlog, batch: Batch) -> bytes | None:
        if batch not in backlog.begun:
            return None
        return await self._database.read(progress.read_checkpoint, backlog.job.id, batch)

    async def _write(
        self,
        change: Callable[[Connection, *Arguments], None],
        *arguments: *Arguments,
        durable: bool = True,
    ) -> None:
        """Write to the database, and keep trying while another program has locked it."""
        while True:
            try:
                return await self._database.write(change, *arguments, durable=durable)
            except Refusal as refusal:
                if refusal.code != "locked":
                    raise
