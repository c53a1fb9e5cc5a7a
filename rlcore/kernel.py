"""The decorators that compile inner loops.

Kernels release the GIL, are cached on disk, and check no bounds: validate before calling one.
There is no `fastmath`, so that results are the same bits on every machine.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a loop."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """Compile a small function into each kernel that calls it."""
    compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", inline="always")
    return cast(Function, compile_(function))
