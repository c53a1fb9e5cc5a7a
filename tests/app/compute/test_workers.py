"""Work stops when nobody waits for it, and long work keeps nobody else waiting."""

import asyncio
import os
import threading
import time

import psutil
import pytest

from app.compute.workers import Workers
from app.person import Person
from app.settings import MB, Settings
from rlcore.refusal import Refusal
from rlcore.stopping import raise_if_stopped
from tests.server import eventually

STUDENTS = [Person(str(number), f"Desk {number}") for number in range(9)]


def until_stopped(started=None):
    if started is not None:
        started.set()
    while True:
        raise_if_stopped()
        time.sleep(0.002)


def with_workers(test, **settings):
    async def main():
        workers = Workers(Settings(processes=1, **settings))
        try:
            await asyncio.wait_for(test(workers), 60)
        finally:
            workers.close()

    asyncio.run(main())


async def start(workers, person, **options):
    """Endless work, once it is running on its thread."""
    started = threading.Event()
    task = asyncio.create_task(workers.run(person, until_stopped, started, **options))
    assert await asyncio.to_thread(started.wait, 30)
    return task


async def cancel(*tasks):
    """A cancelled task ends only when its work has ended."""
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)


def test_endless_requests_of_many_students_keep_nobody_waiting():
    async def test(workers):
        endless = [await start(workers, person) for person in STUDENTS[:8]]
        assert await workers.run(STUDENTS[8], pow, 2, 5) == 32
        assert not any(task.done() for task in endless)
        await cancel(*endless)

    with_workers(test)


def test_large_work_waits_for_memory_and_small_work_does_not():
    async def test(workers):
        running = [await start(workers, person, memory=50 * MB) for person in STUDENTS[:2]]
        large = asyncio.create_task(workers.run(STUDENTS[2], pow, 2, 3, memory=50 * MB))
        assert await workers.run(STUDENTS[3], pow, 2, 5, memory=MB) == 32
        assert not (await asyncio.wait([large], timeout=0.1))[0]
        await cancel(running[0])
        assert await large == 8
        await cancel(running[1])

    with_workers(test, max_compute_memory=100 * MB)


def test_work_on_a_thread_is_stopped_at_the_time_limit():
    async def test(workers):
        with pytest.raises(Refusal, match="GRIDLAB_MAX_COMPUTE_SECONDS"):
            await workers.run(STUDENTS[0], until_stopped)

    with_workers(test, max_compute_seconds=0.05)


def test_a_process_stops_at_its_flag_and_is_killed_only_if_it_ignores_the_flag(
    tmp_path, monkeypatch
):
    async def test(workers):
        async def cancelled(*work):
            started = tmp_path / work[0].__name__
            task = asyncio.create_task(workers.run(STUDENTS[0], begin, started, *work, draws=True))
            await asyncio.to_thread(eventually, started.exists)
            await cancel(task)
            return await workers.run(STUDENTS[0], os.getpid, draws=True)

        first = await workers.run(STUDENTS[0], process_id, draws=True)
        with monkeypatch.context() as patch:  # On a busy machine, a process may be slow to stop.
            patch.setattr("app.compute.processes._STOP_SECONDS", 30)
            assert await cancelled(until_stopped) == first != os.getpid()
        assert await cancelled(time.sleep, 1000) != first
        eventually(lambda: not psutil.pid_exists(first))

    with_workers(test)


def begin(started, work, *arguments):
    started.touch()
    work(*arguments)


def process_id():
    """Running this makes a worker import this module."""
    return os.getpid()


def test_a_long_body_is_parsed_in_a_process():
    async def test(workers):
        assert await workers.run(STUDENTS[0], parser_id, b" " * 1000) == os.getpid()
        assert await workers.run(STUDENTS[0], parser_id, b" " * 10**6) != os.getpid()

    with_workers(test)


def parser_id(_body):
    return os.getpid()
