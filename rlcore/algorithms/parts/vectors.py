"""Processor instructions that numba does not use by itself, each with a plain Python version.

Finding the best of a few actions with a loop takes branches that the processor cannot predict, and
one wrong prediction costs more than a whole step of learning.
"""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from rlcore.arrays import Floats, Ints

WIDEST = 16  # The longest row that is ranked with vector instructions.


def rank_short_row(row: Floats) -> tuple[float, int]:
    """The largest of up to 16 values, and a set of bits that marks each value that equals it."""
    largest = max(row)
    return largest, sum(1 << place for place, value in enumerate(row) if value == largest)


def count_bits(bits: int) -> int:
    return int(bits).bit_count()


def lowest_bit(bits: int) -> int:
    """The position of the lowest bit that is 1. There must be one."""
    return (int(bits) & -int(bits)).bit_length() - 1


@type_callable(rank_short_row)
def _type_rank(_context: Any) -> Callable[[Any], Any]:
    def typer(row: Any) -> Any:
        fits = row.ndim == 1 and row.layout == "C" and row.dtype == numba.float64
        return numba.types.Tuple([numba.float64, numba.int64]) if fits else None

    return typer


@lower_builtin(rank_short_row, numba.types.Array)
def _compile_rank(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    row = context.make_array(signature.args[0])(context, builder, arguments[0])
    length = builder.extract_value(row.shape, 0)

    def ranked(width: int) -> Any:
        """The result for a row of at most `width` values. A narrower vector is faster."""
        largest, ties = _rank_vector(builder, _load_padded(builder, row.data, length, width))
        ties = builder.and_(ties, _low_bits(builder, length))
        return context.make_tuple(builder, signature.return_type, [largest, ties])

    result = cgutils.alloca_once(builder, context.get_value_type(signature.return_type))
    for least, width in ((0, 4), (5, 8), (9, WIDEST)):
        above_least = builder.sub(length, length.type(least))
        with builder.if_then(builder.icmp_unsigned("<=", above_least, length.type(width - least))):
            builder.store(ranked(width), result)
    return builder.load(result)


def _vector(width: int) -> Any:
    return ir.VectorType(ir.DoubleType(), width)


def _low_bits(builder: Any, count: Any) -> Any:
    return builder.sub(builder.shl(count.type(1), count), count.type(1))


def _load_padded(builder: Any, data: Any, length: Any, width: int) -> Any:
    """Load a row into a vector whose other places hold −∞, without reading beyond the row."""
    vector, flags = _vector(width), ir.VectorType(ir.IntType(1), width)
    inside = builder.bitcast(builder.trunc(_low_bits(builder, length), ir.IntType(width)), flags)
    pointer = builder.bitcast(data, vector.as_pointer())
    arguments = [pointer, ir.IntType(32)(8), inside, vector([float("-inf")] * width)]
    kind = ir.FunctionType(vector, [argument.type for argument in arguments])
    load = cgutils.get_or_insert_function(builder.module, kind, f"llvm.masked.load.v{width}f64.p0")
    return builder.call(load, arguments)


def _rank_vector(builder: Any, values: Any) -> list[Any]:
    width, largest = values.type.count, values
    for distance in (1, 2, 4, 8)[: width.bit_length() - 1]:
        order = ir.VectorType(ir.IntType(32), width)([place ^ distance for place in range(width)])
        other = builder.shuffle_vector(largest, largest, order)
        largest = builder.select(builder.fcmp_ordered(">", largest, other), largest, other)
    ties = builder.bitcast(builder.fcmp_ordered("==", values, largest), ir.IntType(width))
    return [builder.extract_element(largest, ir.IntType(32)(0)), builder.zext(ties, ir.IntType(64))]


@type_callable(count_bits)
@type_callable(lowest_bit)
def _type_bits(_context: Any) -> Callable[[Any], Any]:
    return lambda bits: numba.int64


@lower_builtin(count_bits, numba.int64)
def _compile_count(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.ctpop(arguments[0])


@lower_builtin(lowest_bit, numba.int64)
def _compile_lowest(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return builder.cttz(arguments[0], cgutils.true_bit)


def read_again(array: Ints, place: int) -> int:
    """`array[place]`, read from memory even if the compiler knows what was written there."""
    return int(array[place])


@type_callable(read_again)
def _type_read(_context: Any) -> Callable[[Any, Any], Any]:
    return lambda array, place: numba.int64


@lower_builtin(read_again, numba.types.Array, numba.types.Integer)
def _compile_read(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, place_kind = signature.args
    array = context.make_array(kind)(context, builder, arguments[0])
    place = context.cast(builder, arguments[1], place_kind, numba.intp)
    item = cgutils.get_item_pointer(context, builder, kind, array, [place], wraparound=True)
    return builder.zext(builder.load_atomic(item, "monotonic", 4), ir.IntType(64))
