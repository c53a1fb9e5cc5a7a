"""Two operations that compiled code needs, and that numba has no function for."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from numba.extending import intrinsic, lower_builtin, type_callable

from rlcore.arrays import Bytes


def index(number: Any) -> int:
    """A state or action as an `int` that is known not to be negative, so indexing skips a check."""
    return int(np.int64(np.uint32(number)))


# Kernels call `index` very often, and numba takes longer to compile a call than a conversion.
@type_callable(index)
def _type_index(_context: Any) -> Callable[[Any], Any]:
    return lambda number: numba.int64 if isinstance(number, numba.types.Number) else None


@lower_builtin(index, numba.types.Number)
def _compile_index(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    unsigned = context.cast(builder, arguments[0], signature.args[0], numba.uint32)
    return context.cast(builder, unsigned, numba.uint32, numba.int64)


def _type_is_set(_context: Any, flag: Any) -> Any:
    """An atomic read. The compiler may move an ordinary read out of a loop, and never repeat it."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        address = context.make_array(flag)(context, builder, arguments[0]).data
        byte = builder.load_atomic(address, "monotonic", 1)
        return builder.icmp_unsigned("!=", byte, byte.type(0))

    return numba.boolean(flag), generate


# Whether another thread has set a flag of one byte. Only kernels can call it.
is_set = cast(Callable[[Bytes], bool], intrinsic(_type_is_set))
