"""The decorators that compile inner loops. Only this folder uses numba's internals.

Kernels release the GIL, are cached on disk, and check no bounds: validate before calling one.
There is no `fastmath`, so that results are the same bits on every machine.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from rlcore.kernel.cache import KernelCache
from rlcore.kernel.inlining import InlineOnlyCompiler
from rlcore.kernel.intrinsics import index as index

Function = TypeVar("Function", bound=Callable[..., Any])
Record = Any  # One element of a record array. In a kernel, its fields are attributes.

INLINED: dict[str, Any] = {
    "forceinline": True,
    "error_model": "numpy",
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": InlineOnlyCompiler,
}


def _compiled(function: Function, cache: bool = True, **options: Any) -> Function:
    defaults: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher: Any = numba.njit(**defaults | options)(function)
    if cache:
        dispatcher._cache = KernelCache(function)  # numba has no public way to choose a cache.
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile a loop."""
    return _compiled(function)


def inlined(function: Function) -> Function:
    """Compile a small function into each kernel that calls it.

    A call from Python keeps the GIL, because getting it back could take far longer than the call.
    """
    return _compiled(function, inline="always", nogil=False)


def bare_kernel(function: Function, **options: Any) -> Function:
    """Compile a loop without reference counting, so it cannot allocate or return an array.

    numba would count references to every array that a learner's step passes on, at several times
    the cost of the step.
    """
    return _compiled(function, _nrt=False, **options)


def bare(function: Function) -> Function:
    """Let bare kernels call a function, at no cost."""
    return register_jitable(**INLINED, _nrt=False)(function)
