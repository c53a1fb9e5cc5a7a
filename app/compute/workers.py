"""Running computations off the event loop: shared fairly, within a memory limit, and stoppable.

There is one way to stop any of them. Cancel the coroutine that waits for it, and its stop flag
(see `rlcore.stopping`) is set.
"""

import asyncio
import traceback
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TypeVar, TypeVarTuple

from app.compute import allocator, priority
from app.compute.fair_semaphore import FairSemaphore
from app.compute.processes import Processes
from app.errors import log
from app.person import Person
from app.settings import MB, Settings
from rlcore.refusal import Refusal
from rlcore.stopping import new_stop_flag, watching

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

_THREAD_SLOTS = 4
_THREAD_SECONDS = 0.1  # After this long, a request gives its slot to the next one.
_PROCESS_SECONDS = 5
_PROCESS_BYTES = 150 * MB  # What a worker process takes before it has done any work.
_LONG_BODY = 100_000  # Parsing more bytes than this would hold the GIL for too long.
_LITTLE_MEMORY = 32 * MB  # Work that needs less than this never waits for memory.
_MUCH_MEMORY = 300 * MB  # After work that needs more, the freed memory goes back to the system.


def working_bytes(n_outcomes: int, n_states: int) -> int:
    """About how much memory it takes to compile a world, and solve it or grade a policy on it."""
    return 40 * n_outcomes + 700 * n_states


class Workers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # The semaphores decide how many threads run. The pool only reuses idle ones.
        self._threads = ThreadPoolExecutor(10_000, "worker", priority.lower_thread)
        self._thread_slots = FairSemaphore(lambda: _THREAD_SLOTS, each_student=2)
        self._process_slots = FairSemaphore(lambda: settings.processes, each_student=1)
        self._memory = FairSemaphore(
            lambda: settings.max_compute_memory, each_student=settings.max_compute_memory // 4
        )
        self.processes = Processes(settings.processes)

    async def run(
        self,
        person: Person,
        work: Callable[[*Arguments], Result],
        *arguments: *Arguments,
        memory: int = 0,
        draws: bool = False,
    ) -> Result:
        """Run `work(*arguments)` for a request, within the time limit.

        It runs on a thread, unless it draws a figure or is given a long body to parse. Those hold
        the GIL, so they run in a process, and the work and its arguments must be picklable.
        """
        if draws or any(isinstance(each, bytes) and len(each) > _LONG_BODY for each in arguments):
            run, slot = (
                self.processes.run,
                self._process_slots.take(person, seconds=_PROCESS_SECONDS),
            )
            memory += _PROCESS_BYTES
        else:
            run, slot = self.on_thread, self._thread_slots.take(person, seconds=_THREAD_SECONDS)
        seconds = self._settings.max_compute_seconds
        try:
            async with slot, self.reserve(person, memory), asyncio.timeout(seconds):
                return await run(partial(work, *arguments))
        except TimeoutError:
            detail = (
                f"this takes more than {seconds:g} s (the server's setting "
                "GRIDLAB_MAX_COMPUTE_SECONDS); ask for something smaller"
            )
            raise Refusal("too_slow", detail) from None
        except (MemoryError, BrokenProcessPool) as error:
            log.warning("%r ran out of memory or crashed: %r", work, error)
            detail = "this takes more memory than the server has; ask for something smaller"
            raise Refusal("too_large", detail) from None

    @asynccontextmanager
    async def reserve(self, person: Person, size: int, rank: float = 0) -> AsyncIterator[None]:
        """Wait until this many bytes fit in the memory that all computations share."""
        if size < _LITTLE_MEMORY:
            yield
            return
        async with self._memory.take(person, rank, size=size):
            try:
                yield
            finally:
                if size > _MUCH_MEMORY:
                    self.trim()

    def trim(self) -> None:
        """Give freed memory back to the system, in the background."""
        with suppress(RuntimeError):  # The server is stopping.
            self._threads.submit(allocator.trim)

    async def on_thread(self, work: Callable[[], Result]) -> Result:
        """Run work on a thread, for a caller who already holds a slot."""
        flag = new_stop_flag()

        def run() -> Result:
            try:
                with watching(flag):
                    return work()
            except Exception as error:
                traceback.clear_frames(error.__traceback__)  # This frees the work's arrays at once.
                raise

        running = asyncio.wrap_future(self._threads.submit(run))
        try:
            await asyncio.wait([running])
        except asyncio.CancelledError:
            flag[0] = 1
            with suppress(Exception):
                await running  # The caller keeps its slot until the work has ended.
            raise
        return running.result()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self.processes.close()
