"""Compiling the kernels, or loading them from numba's cache, before a request needs them."""

import asyncio
import gc
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing import get_context

import numpy as np

from app.compute.processes import Process
from app.errors import log
from rlcore.exact import warm as exact
from rlcore.exact.chains.paths import likeliest_path
from rlcore.exact.evaluation.policies import random_policy
from rlcore.garbage import collector_paused
from rlcore.kernel.activity import is_compiling
from rlcore.learning import train
from rlcore.learning.registry import built_in_algorithms
from rlcore.learning.running.convergence import episodes_to_converge
from rlcore.worlds import vector
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.environment import Environment


async def in_background(compile_: Callable[[], None]) -> None:
    """Compile on a daemon thread, so that the server can exit without waiting for it."""
    done = Future[None]()

    def run() -> None:
        done.set_running_or_notify_cancel()
        try:
            compile_()
            done.set_result(None)
        except Exception as error:
            done.set_exception(error)

    threading.Thread(target=run, name="compiler", daemon=True).start()
    await asyncio.wrap_future(done)


def stepping() -> None:
    """Sessions step on the event loop, which must never wait for the compiler."""
    world = compile_layout(catalogue()["trap-4x3"])
    single, many = Environment(world), vector.VectorEnvironment(world, 1)
    single.reset()
    single.step(0)
    many.reset()
    many.step([0])


def first_job() -> None:
    with collector_paused():  # Collecting garbage takes a sixth of numba's time.
        # The job would need this last. By then, the other process would be compiling it too.
        table = compile_layout(catalogue()["cliff-walking"]).table
        likeliest_path(table, random_policy(table))
        train.train("cliff-walking", episodes=10, seed=0)


def everything() -> None:
    first_job()
    stepping()
    exact.warm_up()
    train.warm_up("q_learning", "value_iteration", "policy_iteration")
    train.train("river-swim", episodes=1, seed=0)  # A world without four actions has its own loop.


def _convergence() -> None:
    """The last kernel that a job needs."""
    world = compile_layout(catalogue()["cliff-walking"])
    notes = np.zeros((1, *world.table.available.shape), np.int32)
    greedy, optimal = np.zeros(notes.shape[:2], np.int32), np.zeros(1, np.bool_)
    episodes_to_converge(world, 0.9, greedy, notes, optimal, np.ones(1, np.int64))


def _help_to_compile() -> None:
    gc.disable()  # This process ends soon.
    exact.warm_up_grading()
    _convergence()
    stepping()
    exact.warm_up()


async def at_start() -> None:
    """Load what the first job and the first step need. Other kernels load when they are needed.

    If they must be compiled, this process takes the learner while a second one takes grading.
    With one process, the first job after a first start takes 1.5 times as long.
    """
    first = asyncio.create_task(in_background(first_job))
    while not first.done() and not is_compiling():
        await asyncio.wait([first], timeout=0.02)
    if is_compiling():
        helper = Process(urgent=True)
        try:
            await helper.run(_help_to_compile)
        except BrokenProcessPool:
            log.warning("The process that was compiling the kernels has died")
        finally:
            helper.kill(wait=True)
    await first
    await in_background(stepping)


def fill_cache() -> None:
    """Compile every algorithm ahead of time, on two cores, for the image and the tests."""
    with ProcessPoolExecutor(2, get_context("spawn"), gc.disable) as pool:
        tasks = [pool.submit(everything), pool.submit(_help_to_compile)]
        tasks += [pool.submit(train.warm_up, name) for name in built_in_algorithms()]
    for task in tasks:
        task.result()


if __name__ == "__main__":
    fill_cache()
