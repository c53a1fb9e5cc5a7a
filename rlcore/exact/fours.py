"""Four floats that a kernel holds in one register, and computes with in one instruction.

numba does not find these instructions by itself in loops as short as a backup's. Each of the four
results has the same bits as if it were computed alone.
"""

import operator
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_VECTOR, _LANES = ir.VectorType(ir.DoubleType(), 4), ir.VectorType(ir.IntType(32), 4)


class _FourType(numba.types.Type):
    pass


_FOUR = _FourType("Four")
register_model(_FourType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, rows: Any, arguments: Any) -> Any:
    data = context.make_array(rows)(context, builder, arguments[0]).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [arguments[1]])


def _four_at(_context: Any, rows: Any, row: Any) -> Any:
    """One row of a contiguous (n, 4) array."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, rows, arguments), align=8)

    return _FOUR(rows, numba.int64), generate


def _store_four(_context: Any, rows: Any, row: Any, four: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, rows, arguments), align=8)

    return numba.void(rows, numba.int64, four), generate


def _four_of(_context: Any, number: Any) -> Any:
    """The same number four times."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _LANES(None))

    return _FOUR(numba.float64), generate


def _largest(_context: Any, four: Any, floor: Any) -> Any:
    """The largest number in `four` and `floor`. NaN in `four` is ignored."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        def larger(left: Any, right: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", left, right), left, right)

        most = larger(*arguments)
        for order in ([2, 3, 0, 1], [1, 0, 3, 2]):
            most = larger(most, builder.shuffle_vector(most, most, _LANES(order)))
        return builder.extract_element(most, ir.IntType(32)(0))

    return numba.float64(four, floor), generate


def _define(operation: Any, instruction: str) -> None:
    type_callable(operation)(
        lambda _: lambda left, right: _FOUR if left == right == _FOUR else None
    )
    lower_builtin(operation, _FOUR, _FOUR)(
        lambda _context, builder, _signature, operands: getattr(builder, instruction)(*operands)
    )


_define(operator.add, "fadd")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
four_at: Any = intrinsic(_four_at)
store_four: Any = intrinsic(_store_four)
four_of: Any = intrinsic(_four_of)
largest: Any = intrinsic(_largest)
