"""Stopping a long computation from another thread.

Whoever runs the work wraps it in `watching(flag)`, and sets the flag to stop it. Python code calls
`raise_if_stopped()` between its steps. A kernel cannot raise without leaking its arrays, so it
takes `stop_flag()` as an argument and returns early once `is_set(flag)`. Its result then means
nothing, and its caller must call `raise_if_stopped()` before it uses or caches it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, cast

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

StopFlag = NDArray[np.uint8]  # (1,) Writing 1 asks the work to stop.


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


def _type_is_set(_context: Any, flag: Any) -> Any:
    """An atomic read. The compiler may move an ordinary read out of a loop, and never repeat it."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address = context.make_array(flag)(context, builder, arguments[0]).data
        byte = builder.load_atomic(address, "monotonic", 1)
        return builder.icmp_unsigned("!=", byte, byte.type(0))

    return numba.boolean(flag), generate


is_set = cast(Callable[[StopFlag], bool], intrinsic(_type_is_set))  # For kernels only.
