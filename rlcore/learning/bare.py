"""Decorators for the episode loop, which is compiled without reference counting.

numba would count references to every array that a step passes on, at several times the cost of
the step. The price is that code under these decorators cannot allocate or return an array.
"""

from typing import Any, cast

import numba
import numpy as np
from numba.extending import register_jitable

from rlcore.kernel import Function

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}

Record = Any  # One element of a record array. In a kernel, its fields are attributes.


def bare_kernel(function: Function) -> Function:
    """Compile a loop, as `kernel` does."""
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def bare(function: Function) -> Function:
    """Let bare kernels call a function, at no cost."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


@bare
def index(number: Any) -> int:
    """A state or action as an `int` that is known not to be negative, so indexing need not ask."""
    return int(np.int64(np.uint32(number)))
