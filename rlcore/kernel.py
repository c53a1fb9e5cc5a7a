"""The decorators that compile inner loops.

Kernels release the GIL, are cached on disk, and check no bounds: validate before calling one.
There is no `fastmath`, so that results are the same bits on every machine.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import lower_builtin, register_jitable, type_callable

from rlcore.inlining import InlineOnlyCompiler
from rlcore.kernel_cache import KernelCache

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


def index(number: Any) -> int:
    """A state or action as an `int` that is known not to be negative, so indexing skips a check."""
    return int(np.int64(np.uint32(number)))


# Kernels call `index` very often, and numba takes longer to compile a call than a conversion.
@type_callable(index)
def _type_index(_context: Any) -> Callable[[Any], Any]:
    return lambda number: numba.int64 if isinstance(number, numba.types.Number) else None


@lower_builtin(index, numba.types.Number)  # type: ignore[untyped-decorator]
def _compile_index(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    unsigned = context.cast(builder, arguments[0], signature.args[0], numba.uint32)
    return context.cast(builder, unsigned, numba.uint32, numba.int64)
