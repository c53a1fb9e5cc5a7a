"""What starting costs, and how time and memory grow with the work.

Each figure is one measurement. The very first start has an empty kernel cache. Memory is the
resident size of the largest process, sampled every 10 ms.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial

import psutil

from benchmarks import worlds
from benchmarks.harness import (
    Subject,
    duration,
    family,
    print_table,
    subject,
    timed,
    train,
    wait_until_idle,
)
from benchmarks.training import SWEEP
from tests.app.calls import HUGE, new_layout, new_session, play, start_job
from tests.server import Server

SESSIONS = 3000
Row = tuple[str, str]


def peak_megabytes(measure: Callable[[], float], work: Callable[[], object]) -> tuple[float, float]:
    """The seconds that some work takes, and the most that `measure` gives meanwhile."""
    seen, done = [measure()], threading.Event()

    def watch() -> None:
        while not done.wait(0.01):
            seen.append(measure())

    threading.Thread(target=watch).start()
    try:
        return timed(work), max(seen)
    finally:
        done.set()


def _largest(server: Server) -> float:
    return max(process.memory_info().rss for process in family(server)) / 1e6


def _starts() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as undo:
        os.environ["NUMBA_CACHE_DIR"] = f"{folder}/kernels"
        undo.callback(os.environ.pop, "NUMBA_CACHE_DIR")
        for name in ("The very first start", "A later start"):
            began = time.perf_counter()
            with Server(folder) as server:
                api = server.client()
                api.get(f"{server.url}/health").raise_for_status()
                yield f"{name}, to `/health`", duration(time.perf_counter() - began)
                play(api, new_session(api, "trap-4x3"), "up")
                yield f"{name}, to a first step", duration(time.perf_counter() - began)
                train(api, layout="trap-4x3")
                yield f"{name}, to a first job's end", duration(time.perf_counter() - began)
                wait_until_idle(server)


_FIRST_RESULT = """
import time
began = time.perf_counter()
import gridlab
lab = gridlab.local()
lab.train(["S..#G", ".#...", "...X."], seed=0).policy()
print(time.perf_counter() - began)
"""


def _notebook() -> Row:
    command = [sys.executable, "-c", _FIRST_RESULT]
    subprocess.check_output(command)  # This fills the cache.
    seconds = float(subprocess.check_output(command))
    return "`import gridlab`, to a first result of `local()`", duration(seconds)


def _sessions(own: Subject) -> Iterator[Row]:
    process = psutil.Process(own.server.process.pid)
    play(own.api, new_session(own.api, "cliff-walking"), "up")  # The others share its world.
    before = process.memory_info().rss
    for _ in range(SESSIONS):
        play(own.api, new_session(own.api, "cliff-walking"), "up")
    growth = process.memory_info().rss - before
    yield f"Each of {SESSIONS:,} open sessions", f"{growth / SESSIONS / 1e3:.1f} KB"


def _jobs(own: Subject) -> Iterator[Row]:
    for runs in (300, 3000, 30_000):
        work = partial(train, own.api, **SWEEP | {"runs": runs})
        seconds, peak = peak_megabytes(partial(_largest, own.server), work)
        yield f"{runs:,} runs of 2,000 episodes", f"{duration(seconds)}, in {peak:.0f} MB"
    huge = [start_job(own.api, **HUGE) for _ in range(10)]
    time.sleep(2)
    waits = [timed(partial(train, own.api, layout="trap-4x3")) for _ in range(20)]
    yield "A default job behind ten huge sweeps, the slowest of 20", duration(max(waits))
    slowest_response = max(timed(partial(own.api.post, f"{job}/cancel")) for job in huge)
    time.sleep(0.25)
    used = sum(family(own.server)[0].cpu_times()[:2])
    time.sleep(1)
    used = sum(family(own.server)[0].cpu_times()[:2]) - used
    yield (
        "Cancelling them, the slowest response",
        f"{duration(slowest_response)}; 0.25 s on, {used:.0%} of a core is busy",
    )


def _solving(own: Subject) -> Iterator[Row]:
    path = f"/layouts/{new_layout(own.api, **worlds.scattered(1000, slip=0.2))}/solution?gamma=0.99"
    _, peak = peak_megabytes(
        partial(_largest, own.server), lambda: own.api.get(path).raise_for_status()
    )
    yield "The process that solves a slippery 1000²", f"{peak:.0f} MB"


def _rows() -> Iterator[Row]:
    yield from _starts()
    yield _notebook()
    for measure in (_sessions, _jobs, _solving):
        with subject() as own:
            yield from measure(own)


def report() -> None:
    print_table(["Start, growth and memory", "Measured"], _rows())
