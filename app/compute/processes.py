"""Worker processes, for work that would hold the GIL against the event loop."""

import asyncio
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from app.compute import allocator, priority
from rlcore.stopping import new_stop_flag, watching

Result = TypeVar("Result")

_SPAWN = multiprocessing.get_context("spawn")
_STOP_SECONDS = 0.5  # A process that has not stopped by then is killed.

_own_flag = new_stop_flag()  # In a worker process, this is memory that the server shares.


def _set_up(shared_flag: Any, urgent: bool) -> None:
    global _own_flag
    _own_flag = np.frombuffer(shared_flag, np.uint8)
    priority.tie_to_server()
    if not urgent:
        priority.lower_process()


def _run_watching(work: Callable[[], Result]) -> Result:
    with watching(_own_flag):
        return work()


class Process:
    """One worker. It has a pool of its own, so that killing it harms no other work."""

    def __init__(self, urgent: bool = False) -> None:
        self._flag = _SPAWN.RawArray("B", 1)
        self._pool = ProcessPoolExecutor(1, _SPAWN, _set_up, (self._flag, urgent))
        others = set(multiprocessing.active_children())
        with priority.ctrl_c_held_back():
            self._pool.submit(os.getpid)  # A pool starts its process when it is first given work.
        self._children = set(multiprocessing.active_children()) - others
        self.alive = True

    def queue(self, work: Callable[[], object]) -> None:
        """Start some work whose result nobody needs."""
        with suppress(RuntimeError):  # The process has ended.
            self._pool.submit(work)

    async def responds(self) -> bool:
        """Wait until the process is idle, and say whether it is still there."""
        with suppress(BrokenProcessPool):
            await asyncio.wrap_future(self._pool.submit(os.getpid))
            return True
        return False

    async def run(self, work: Callable[[], Result]) -> Result:
        """Cancelling this sets the work's stop flag, and kills the process if that fails."""
        self._flag[0] = 0
        running = asyncio.wrap_future(self._pool.submit(_run_watching, work))
        try:
            await asyncio.wait([running])
            return running.result()
        except asyncio.CancelledError:
            self._flag[0] = 1
            try:
                with suppress(Exception):
                    await asyncio.wait_for(running, _STOP_SECONDS)
            finally:
                if running.cancelled():
                    self.kill()
            raise
        except BrokenProcessPool:
            self.kill()
            raise
        finally:
            self.queue(allocator.trim)

    def kill(self, wait: bool = False) -> None:
        self.alive = False
        for child in self._children:
            child.kill()
        self._pool.shutdown(wait, cancel_futures=True)


class Processes:
    """Processes that start when there is work for them. Up to `count` then wait for more."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._all: set[Process] = set()
        self._idle: list[Process] = []

    async def run(self, work: Callable[[], Result]) -> Result:
        """`work` must be picklable."""
        # The process that was used last is the most likely to have the world in its cache.
        process = self._idle.pop() if self._idle else self._new()
        try:
            if not await process.responds():  # It died while idle, so this work is not to blame.
                self._end(process)
                process = self._new()
            return await process.run(work)
        finally:
            if process.alive and len(self._idle) < self._count:
                self._idle.append(process)
            else:
                self._end(process)

    def close(self) -> None:
        for process in self._all:
            process.kill(wait=True)

    def _new(self) -> Process:
        process = Process()
        self._all.add(process)
        return process

    def _end(self, process: Process) -> None:
        process.kill()
        self._all.discard(process)
