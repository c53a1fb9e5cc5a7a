"""Running jobs: task by task, in fair turns, each saved before the next begins."""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from sqlalchemy import Connection

from app.compute import priority
from app.compute.workers import Workers
from app.errors import log
from app.http.listing import AnyRow
from app.jobs import progress, store
from app.jobs.engine import open_engine
from app.jobs.plans import stored_plan
from app.jobs.slots import Slots
from app.jobs.task import Part, Task
from app.layouts.store import Layouts, StoredLayout
from app.person import Person
from app.settings import Settings
from app.storage.database import Arguments, Database
from rlcore.learning.plan import Plan
from rlcore.learning.variants import Batch
from rlcore.refusal import Refusal

_MOST_PARTS = 32


@dataclass(eq=False)
class Job:
    """A job that has not ended."""

    id: str
    person: Person
    crashes: int = 0
    stopped: bool = False
    error: str | None = None
    ended: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass(eq=False)
class Work:
    """What is left of a job. Each worker takes a few batches at a time and sees them through."""

    job: Job
    stored: StoredLayout
    plan: Plan
    pending: deque[Batch]
    begun: set[Batch]  # Those with a checkpoint.
    seconds: float = 0.0
    workers: int = 0
    running: bool = False


class Runner:
    def __init__(
        self, settings: Settings, database: Database, layouts: Layouts, workers: Workers
    ) -> None:
        self._database = database
        self._layouts = layouts
        self._workers = workers
        self._engine = open_engine(settings)
        self._threads = ThreadPoolExecutor(
            1024, "task", priority.lower_thread
        )  # FairSemaphore bound it.
        self._slots = Slots(lambda: self._engine.slots)
        self._unsaved = asyncio.Semaphore(4)  # Bounds memory when the disk is the slow part.
        self._suspects = asyncio.Lock()
        self._coroutines: set[asyncio.Task[None]] = set()
        self.jobs: dict[str, Job] = {}
        self.kernels_ready = asyncio.Event()
        self.closing = False

    @property
    def failure(self) -> str | None:
        return self._engine.failure

    def start(self, id: str, person: Person, stored: StoredLayout, plan: Plan) -> None:
        job = Job(id, person)
        self._launch(job, self._run(Work(job, stored, plan, deque(plan.batches), set())))

    def resume(self, row: AnyRow, person: Person) -> None:
        async def run() -> None:
            stored = await self._layouts.get(row.layout, person)
            plan = await self._workers.run(person, stored_plan, row.spec, stored.layout)
            begun = await self._database.read(progress.read_begun, job.id)
            pending = deque(batch for batch in plan.batches if not begun.get(batch))
            await self._run(Work(job, stored, plan, pending, set(begun)))

        job = Job(row.id, person, row.crashes)
        self._launch(job, run())

    async def wait(self, id: str, seconds: float) -> None:
        """Until the job ends, the time is up or the server stops."""
        if seconds and id in self.jobs and not self.closing:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.jobs[id].ended.wait(), seconds)

    async def cancel(self, id: str) -> None:
        await self._database.write(store.end, id, "cancelled")
        self._forget(id)

    async def cancel_all(self, person: Person) -> None:
        for job in [job for job in self.jobs.values() if job.person is person]:
            await self.cancel(job.id)

    async def delete(self, id: str) -> None:
        await self._database.write(store.hide, id)
        self._forget(id)
        while await self._database.write(store.purge, durable=False):
            pass

    def stop(self) -> None:
        """Have each job save what it has done, and let go of those who wait for it."""
        self.closing = True
        for id in list(self.jobs):
            self._forget(id)

    async def close(self) -> None:
        self.stop()
        if self._coroutines and self.kernels_ready.is_set():
            await asyncio.wait(self._coroutines, timeout=2)
        for each in self._coroutines:
            each.cancel()
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._engine.close()
        with contextlib.suppress(Refusal):
            await self._database.write(store.requeue, False)

    def _forget(self, id: str) -> None:
        if job := self.jobs.pop(id, None):
            job.stopped = True
            job.ended.set()

    def _launch(self, job: Job, work: Awaitable[None]) -> None:
        self.jobs[job.id] = job
        task = asyncio.create_task(self._see_through(job, work))
        self._coroutines.add(task)
        task.add_done_callback(self._coroutines.discard)

    async def _see_through(self, job: Job, work: Awaitable[None]) -> None:
        with _failing(job):
            await work
            if not job.stopped:
                await self._write(job, store.end, job.id, "succeeded")
        while job.error is not None and job.id in self.jobs:
            try:
                await self._database.write(store.end, job.id, "failed", job.error)
                break
            except Refusal:  # The disk has no room even for this. The routes show `job.error`.
                job.ended.set()
                await asyncio.sleep(1)
        self._forget(job.id)

    async def _run(self, work: Work) -> None:
        await self.kernels_ready.wait()
        batches = self._take(work)
        if work.job.crashes and batches:
            # One suspect at a time, so that the next crash is blamed on the right one.
            async with self._suspects:
                await self._task(work, batches, first=True)
        async with asyncio.TaskGroup() as workers:
            work.workers = 1
            workers.create_task(self._worker(work, workers, batches, first=True))

    async def _worker(
        self, work: Work, workers: asyncio.TaskGroup, batches: list[Batch], first: bool
    ) -> None:
        with _failing(work.job):
            while not work.job.stopped and (batches := batches or self._take(work)):
                # More workers than slots, so that the slots stay busy while tasks are being saved.
                if work.pending and work.workers < 2 * self._engine.slots:
                    work.workers += 1
                    workers.create_task(self._worker(work, workers, [], first=False))
                await self._task(work, batches, first)
                first = False

    def _take(self, work: Work) -> list[Batch]:
        """Many batches at first and few near the end, so that the workers finish together."""
        share = max(1, min(len(work.pending) // (4 * self._engine.slots), _MOST_PARTS))
        return [work.pending.popleft() for _ in range(min(share, len(work.pending)))]

    async def _task(self, work: Work, batches: list[Batch], first: bool) -> None:
        """Advance some batches, save them, and drop those that are done from the list."""
        job = work.job
        turns, seconds = self._slots.choose(work.plan, first)
        async with turns.take(job.person, work.seconds):
            if job.stopped:
                return
            if not work.running:
                work.running = True
                await self._write(job, store.mark_running, job.id, durable=False)
            parts = [await self._part(work, batch) for batch in batches]
            task = Task(work.stored.layout, parts, seconds)
            began = time.monotonic()
            running = self._threads.submit(self._engine.run, task, lambda: job.stopped)
            advanced = await asyncio.wrap_future(running)
            work.seconds += time.monotonic() - began
            if not advanced:
                return
            await self._unsaved.acquire()
        try:
            # If a power cut loses this, the work is done again, to the same bits.
            saved = (job.id, work.plan, task.layout, advanced)
            await self._write(job, progress.save, *saved, durable=False)
        finally:
            self._unsaved.release()
        work.begun.add(advanced[-1].batch)
        del batches[: sum(each.done for each in advanced)]

    async def _write(
        self,
        job: Job,
        change: Callable[[Connection, *Arguments], None],
        *arguments: *Arguments,
        durable: bool = True,
    ) -> None:
        """Outwait a program that has locked the database."""
        while True:
            try:
                return await self._database.write(change, *arguments, durable=durable)
            except Refusal as refusal:
                if refusal.code != "locked" or job.stopped:
                    raise

    async def _part(self, work: Work, batch: Batch) -> Part:
        checkpoint = None
        if batch in work.begun:
            checkpoint = await self._database.read(progress.read_checkpoint, work.job.id, batch)
        return Part(batch, work.plan.variants[batch.variant], checkpoint)


@contextlib.contextmanager
def _failing(job: Job) -> Iterator[None]:
    """An error stops this job, and no other."""
    try:
        yield
    except Exception as error:
        known = isinstance(error, Refusal)
        log.error("Job %s failed: %s", job.id, error, exc_info=not known)
        job.stopped = True
        job.error = job.error or (str(error) if known else f"{type(error).__name__}: {error}")
