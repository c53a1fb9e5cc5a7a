"""Making the server's parts, starting them, checking their health and stopping them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from sqlalchemy import Connection, select
from sqlalchemy.exc import DatabaseError

from app.access.people import People
from app.assignments.registry import Assignments
from app.compute import warm
from app.errors import log
from app.http.services import Services
from app.jobs.learners import Learners
from app.jobs.runner import Runner
from app.jobs.store import recover
from app.layouts.store import Layouts
from app.sessions.registry import Sessions
from app.settings import Settings
from app.storage import schema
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
        self.assignments = services.add(Assignments(settings, self.database, self.layouts))
        self.sessions = services.add(
            Sessions(settings, self.database, self.layouts, self.workers, self.assignments)
        )
        self.runner = services.add(
            Runner(settings, self.database, self.layouts, self.workers, learners)
        )
        self.people.on_revoke += [self.runner.cancel_all, self.sessions.drop_all]
        services.add(self)
        self._broken: str | None = None

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        await self.people.load()
        await self.layouts.add_built_ins()
        await self.assignments.load(len(self.people.by_id))
        for job in await self.database.write(recover):
            self.runner.resume(job, self.people.by_id[job.owner])
        background = [asyncio.create_task(self._warm_up()), asyncio.create_task(self._do_chores())]
        try:
            yield
        finally:
            for task in background:
                task.cancel()
            await self.runner.close()
            with contextlib.suppress(Refusal):  # The disk is full, and that is logged.
                await self.assignments.save_steps()
                await self.sessions.close()
            self.workers.close()
            self.database.close()

    def stop_work(self) -> None:
        """Stop the jobs, and the requests that are computing."""
        self.runner.stop()
        self.services.interruptions.close()

    async def check_health(self) -> None:
        try:
            await self.database.read(lambda c: c.execute(select(schema.people.c.id).limit(1)).all())
        except DatabaseError as error:
            raise Refusal("unhealthy", f"the database cannot be read: {error.orig}") from None
        if self.database.write_failure is not None:
            with contextlib.suppress(Refusal):
                await self.database.write(_probe)
        if failure := self.database.write_failure or self._broken or self.runner.failure:
            raise Refusal("unhealthy", failure)

    async def _warm_up(self) -> None:
        try:
            await warm.at_start()
            self.workers.processes.start()
        except Exception as error:
            log.exception("Cannot compile the kernels")
            self._broken = f"the kernels cannot be compiled: {error}"

    async def _do_chores(self) -> None:
        while True:
            await asyncio.sleep(_CHORE_SECONDS)
            try:
                self.people.read_teacher_token()
                await self.assignments.save_steps()
                await self.sessions.save_routinely()
                self.sessions.drop_idle()
            except Refusal:
                pass  # The disk is full. That is logged, and the episodes wait in memory.
            except Exception:
                log.exception("Cannot save the sessions")


def _probe(connection: Connection) -> None:
    """Write a page, to learn whether the disk has room again."""
    connection.exec_driver_sql("PRAGMA user_version = 0")
