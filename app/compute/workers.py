"""Where a request's computing happens: small work on threads, the rest in processes.

Python code in a thread would hold the GIL against the event loop, and a thread cannot be killed.
"""

import asyncio
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import TypeVar, TypeVarTuple

from app.compute import allocator, priority, warm
from app.compute.fair_semaphore import FairSemaphore
from app.errors import log
from app.person import Person
from app.settings import Settings
from rlcore.refusal import Refusal

_THREADS = 4
_LONG_BODY = 100_000  # Bytes. Parsing more than this would hold the GIL for too long.
_PATIENCE = 2  # Seconds: about what a new process takes to start.

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")


class _Process:
    """One worker, in a pool of its own so that killing it harms no other."""

    def __init__(self) -> None:
        spawn = multiprocessing.get_context("spawn")
        self.pool = ProcessPoolExecutor(1, spawn, priority.lower_process)
        self.pid = self.pool.submit(os.getpid)
        self.pool.submit(warm.worker)

    async def answers(self) -> bool:
        """Wait until it is warm and idle."""
        try:
            await asyncio.wrap_future(self.pool.submit(os.getpid))
        except BrokenProcessPool:
            return False
        return True

    def kill(self) -> None:
        for child in multiprocessing.active_children():
            if self.pid.done() and not self.pid.exception() and child.pid == self.pid.result():
                child.kill()
        self.pool.shutdown(wait=False, cancel_futures=True)


class Workers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._threads = ThreadPoolExecutor(_THREADS, "worker", priority.lower_thread)
        self._thread_turns = FairSemaphore(lambda: _THREADS, each_student=1)
        self._process_turns = FairSemaphore(lambda: settings.processes, each_student=1)
        self._idle: list[_Process] = []
        self._started = 0

    def start_processes(self, count: int) -> None:
        """Have this many running before they are needed."""
        while self._started < count:
            self._idle.insert(0, _Process())
            self._started += 1

    async def run(
        self,
        person: Person,
        work: Callable[[*Arguments], Result],
        *arguments: *Arguments,
        draws: bool = False,
    ) -> Result:
        """`work(*arguments)`, in this person's turn. Large work must be picklable."""
        try:
            if draws or any(
                isinstance(each, bytes) and len(each) > _LONG_BODY for each in arguments
            ):
                async with self._process_turns.take(person):
                    return await self._in_process(work, *arguments)
            async with self._thread_turns.take(person):
                return await asyncio.wrap_future(self._threads.submit(work, *arguments))
        except (MemoryError, BrokenProcessPool) as error:
            log.warning("%r ran out of memory or crashed: %r", work, error)
            detail = "this takes more memory than the server has; ask for something smaller"
            raise Refusal("too_large", detail) from None

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for child in multiprocessing.active_children():
            child.kill()
        for process in self._idle:
            process.pool.shutdown(cancel_futures=True)

    async def _in_process(
        self, work: Callable[[*Arguments], Result], *arguments: *Arguments
    ) -> Result:
        if not self._idle:
            self.start_processes(self._started + 1)
        process = self._idle.pop()  # The one used last, whose cache is the likeliest to help.
        seconds, working = self._settings.max_compute_seconds, None
        try:
            if not await process.answers():  # It died while idle, through no fault of this work.
                process = _Process()
                await process.answers()
            working = process.pool.submit(work, *arguments)
            return await asyncio.wait_for(asyncio.shield(asyncio.wrap_future(working)), seconds)
        except asyncio.CancelledError:  # Nobody is waiting. Unless it is nearly done, stop it.
            if (
                working
                and (await asyncio.wait([asyncio.wrap_future(working)], timeout=_PATIENCE))[1]
            ):
                process.kill()
                process = _Process()
            raise
        except (TimeoutError, BrokenProcessPool) as error:
            process.kill()
            process = _Process()
            if isinstance(error, BrokenProcessPool):
                raise
            raise Refusal(
                "too_slow",
                f"this takes more than {seconds:g} s (the server's setting "
                "GRIDLAB_MAX_COMPUTE_SECONDS); ask for something smaller",
            ) from None
        finally:
            with suppress(RuntimeError):  # It has died, or the server is stopping.
                process.pool.submit(allocator.trim)
            self._idle.append(process)
