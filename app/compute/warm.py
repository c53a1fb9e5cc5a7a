"""Compiling the kernels, or loading them from numba's cache, before a request needs them."""

import asyncio
import importlib
import threading
from collections.abc import Callable
from concurrent.futures import Future

from rlcore.exact import warm as exact
from rlcore.learning import train
from rlcore.worlds import vector
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.environment import Environment


async def in_background(compile_: Callable[[], None]) -> None:
    """Use a daemon thread, so that a stop during the first start need not wait for the compiler."""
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
    """These run on the event loop, which must never wait for the compiler."""
    world = compile_layout(catalogue()["trap-4x3"])
    single, many = Environment(world), vector.VectorEnvironment(world, 1)
    single.reset()
    single.step(0)
    many.reset()
    many.step([0])


def jobs() -> None:
    """On a first start, a worker compiles the exact kernels while this compiles the learners."""
    train.warm_up()
    exact.warm_up()


def worker() -> None:
    from rlcore.pictures.grids import layout_figure  # Only workers load matplotlib.

    exact.warm_up()
    importlib.import_module("app.main")  # The work that it is sent is defined beside the routes.
    layout_figure(compile_layout(catalogue()["trap-4x3"]), title="warm", format="png")


if __name__ == "__main__":  # Fills the cache ahead of time, for the image and the tests.
    stepping()
    jobs()
