"""Making the server's parts, starting them, checking their health and stopping them."""

import asyncio
import contextlib
import gc
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any

from app.access.people import People
from app.access.practice import Practice
from app.assignments.registry import Assignments
from app.compute import warm
from app.errors import StartError, log
from app.http.services import Services
from app.jobs.learners import Learners
from app.jobs.runner import Runner
from app.jobs.store import recover
from app.layouts.store import Layouts
from app.sessions.registry import Sessions
from app.settings import Settings
from rlcore.refusal import Refusal

_CHORE_SECONDS = 0.5


class Lifecycle:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        learners = Learners(settings)  # A mistake in their file stops the start before all else.
        self.services = services = Services(settings)
        services.add(learners)
        self.database, self.workers = services.database, services.workers
        self.people = services.add(People(settings, self.database))
        self.layouts = services.add(Layouts(settings, self.database))
        self.assignments = services.add(
            Assignments(settings, self.database, self.layouts, self.workers)
        )
        self.sessions = services.add(
            Sessions(settings, self.database, self.layouts, self.workers, self.assignments)
        )
        practice = Practice(settings, self.database, self.workers)
        self.runner = services.add(
            Runner(settings, self.database, self.layouts, self.workers, learners, practice)
        )
        self.people.on_revoke += [self.runner.cancel_all, self.sessions.drop_all]
        services.add(self)
        self._broken: str | None = None
        self._background: list[asyncio.Task[None]] = []

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            await self.people.load()
            await self.layouts.add_built_ins()
            await self.assignments.load(len(self.people.by_id))
            unfinished = await self.database.write(recover)
        except (Refusal, OSError) as error:
            self.database.close()
            raise StartError(f"cannot use {self.settings.data}: {error}") from None
        for job in unfinished:
            self.runner.resume(job, self.people.by_id[job.owner])
        chores = [self._read_token, self.assignments.save_steps, self._save_sessions, self._tidy]
        for work in (*map(_repeat, chores), self._warm_up()):
            self.in_background(work)
        try:
            yield
        finally:
            for task in self._background:
                task.cancel()
            await self.runner.close()
            for save in (self.assignments.save_steps, self.sessions.close):
                with contextlib.suppress(Refusal):  # The disk is full, and that is logged.
                    await save()
            self.workers.close()
            self.database.close()

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        """Run this until it ends, or the server stops."""
        self._background.append(asyncio.create_task(work))

    def stop_work(self) -> None:
        """Stop the jobs, and the requests that are computing."""
        self.runner.stop()
        self.services.interruptions.close()

    async def check_health(self) -> None:
        if failure := await self.database.failure() or self._broken or self.runner.failure:
            raise Refusal("unhealthy", failure)

    async def _warm_up(self) -> None:
        try:
            await warm.at_start()
            # Each full garbage collection would pause the server to look at all of numba's objects.
            gc.collect()
            gc.freeze()
        except Exception as error:
            log.exception("Cannot compile the kernels")
            self._broken = f"the kernels cannot be compiled: {error}"

    async def _read_token(self) -> None:
        self.people.read_teacher_token()

    async def _save_sessions(self) -> None:
        await self.sessions.save_routinely()
        self.sessions.drop_idle()

    async def _tidy(self) -> None:
        await self.runner.purge()
        await self.database.shrink()


async def _repeat(chore: Callable[[], Awaitable[None]]) -> None:
    """Each chore repeats by itself, so one that fails or is slow never holds up another."""
    failing = False
    while True:
        await asyncio.sleep(_CHORE_SECONDS)
        try:
            await chore()
            failing = False
        except Refusal:
            pass  # The database has failed, and that is logged. Unsaved episodes wait in memory.
        except Exception:
            if not failing:
                log.exception("The chore %s failed, and will be repeated", chore.__name__)
            failing = True
