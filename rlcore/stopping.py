"""Stopping a long computation from another thread.

Whoever runs the work wraps it in `watching(flag)`, and sets the flag to stop it. Python code calls
`raise_if_stopped()` between its steps. A kernel cannot raise without leaking its arrays, so it
takes `stop_flag()` as an argument and returns early once `is_set(flag)`. Its result then means
nothing, and its caller must call `raise_if_stopped()` before it uses or caches it.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from rlcore.kernel.intrinsics import is_set as is_set

StopFlag = NDArray[np.uint8]  # (1,) Writing 1 asks the work to stop.
Result = TypeVar("Result")


class Stopped(Exception):
    """The work was asked to stop, because nobody needs its result any more."""


def new_stop_flag() -> StopFlag:
    return np.zeros(1, np.uint8)


_NEVER_SET = new_stop_flag()
_watched = ContextVar[StopFlag]("stop_flag", default=_NEVER_SET)


@contextmanager
def watching(flag: StopFlag) -> Iterator[None]:
    """Let this flag stop the work that the current thread does inside the block."""
    token = _watched.set(flag)
    try:
        yield
    finally:
        _watched.reset(token)


def stop_flag() -> StopFlag:
    """The flag that the current thread watches."""
    return _watched.get()


def raise_if_stopped() -> None:
    if stop_flag()[0]:
        raise Stopped


def interruptibly(work: Callable[[], Result]) -> Result:
    """Do the work on another thread, so that Ctrl+C stops it even inside compiled code."""
    flag, threads = new_stop_flag(), ThreadPoolExecutor(1)

    def watched() -> Result:
        with watching(flag):
            return work()

    try:
        running = threads.submit(watched)
        while not wait([running], 0.1).done:  # On Windows, a long wait cannot be interrupted.
            pass
        return running.result()
    finally:
        flag[0] = 1
        threads.shutdown(wait=False)
