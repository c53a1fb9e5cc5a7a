"""Reading and writing a number at any place in an array of bytes, without bounds checks.

A kernel that handles records in this way is compiled once for all types of record.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable

from rlcore.arrays import Bytes


def read_at(data: Bytes, offset: int, kind: type[np.generic]) -> Any:
    return np.frombuffer(data, kind, 1, offset)[0]


def write_at(data: Bytes, offset: int, number: np.generic) -> None:
    np.frombuffer(data, number.dtype, 1, offset)[0] = number


@type_callable(read_at)
def _type_read(_context: Any) -> Callable[[Any, Any, Any], Any]:
    return lambda data, offset, kind: kind.instance_type


@type_callable(write_at)
def _type_write(_context: Any) -> Callable[[Any, Any, Any], Any]:
    return lambda data, offset, number: types.none


@lower_builtin(read_at, types.Array, types.Integer, types.NumberClass)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(
        _place(context, builder, signature, arguments, signature.return_type), align=1
    )


@lower_builtin(write_at, types.Array, types.Integer, types.Number)  # type: ignore[untyped-decorator]
def _write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    place = _place(context, builder, signature, arguments, signature.args[2])
    builder.store(arguments[2], place, align=1)
    return context.get_dummy_value()


def _place(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    pointer = context.get_data_type(kind).as_pointer()
    return builder.bitcast(builder.gep(data, [arguments[1]]), pointer)
