"""Compiling the methods of ordinary classes, whose instances lie side by side in one array.

The array is (columns, `LANE_ROOM`) 8-byte cells. Each lane holds one instance of each of a few
classes. So the same variable of all the lanes is contiguous, and the processor can update many
lanes at once. Compiled, `self` is the address of a lane: reading `self.alpha` loads one cell, and
calling `self.max_q(s)` inlines the method that the class has under that name.
"""

import inspect
import operator
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload,
    register_model,
    type_callable,
    unbox,
)
from numba.np.arrayobj import populate_array

from rlcore.kernel import INLINED
from rlcore.kernel.fields import LANE_ROOM, Array, Cells, Field, Link, Number
from rlcore.stopping import StopFlag, Stopped, raise_if_stopped

# A method may set this attribute, which no source code can name. It is kept in the spare cell at
# the end of the first column, for all the lanes together.
LINE = "line number"

_CELL = ir.IntType(64)


class Member(NamedTuple):
    """One of the classes that has an instance in each lane."""

    code: type
    fields: dict[str, Field]
    constants: dict[str, int]  # Their values are compiled in, so code for other values disappears.


class LaneType(types.Type):
    """The type of `self` in the methods of `members[place]`. Its name must be unique."""

    def __init__(
        self,
        label: str,
        members: tuple[Member, ...],
        compile_method: Callable[[Any], Any],
        place: int = 0,
    ) -> None:
        self.label, self.members, self.compile_method = label, members, compile_method
        self.code, self.fields, self.constants = members[place]
        super().__init__(f"Lane{place}[{label}]")

    def member(self, place: int) -> "LaneType":
        return LaneType(self.label, self.members, self.compile_method, place)


class CompiledLanes:
    """The lanes, as compiled code receives them. There, `lanes[k]` is lane k's first member."""

    def __init__(self, kind: LaneType, cells: Any) -> None:
        self.type = self._numba_type_ = kind  # numba reads the second name.
        self.cells, self.address = cells, cells.ctypes.data

    def watch(self, flag: StopFlag) -> None:
        """Let this flag stop the calls that follow. The caller must keep it alive during them."""
        self.cells.view(np.int64)[1, -1] = flag.ctypes.data

    @property
    def line(self) -> int:
        """The `LINE` that was set last."""
        return int(self.cells.view(np.int64)[0, -1])


def inlined_method(method: Any, checked: bool = False, **options: Any) -> Any:
    """Compile a method into its callers. If `checked`, it checks bounds, and may make arrays."""
    options = INLINED | {"boundscheck": checked, "_nrt": checked} | options
    return numba.njit(**options)(method)


def first_lane(lanes: int) -> int:
    """The first of a set of lanes, which has a bit for each and is not empty."""
    return (lanes & -lanes).bit_length() - 1


@overload(first_lane, jit_options=cast(Any, INLINED), strict=False)
def _compile_first_lane(lanes: Any) -> Any:
    return lambda lanes: trailing_zeros(lanes)  # type: ignore[call-arg]


def stop_if_asked(lane: Any) -> None:
    """Raise `Stopped` if the flag that the lanes `watch` is set."""
    raise_if_stopped()


@type_callable(stop_if_asked)
def _type_stop_if_asked(_context: Any) -> Callable[[Any], Any]:
    return lambda lane: types.none


@lower_builtin(stop_if_asked, LaneType)
def _stop_if_asked(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    cell = builder.gep(builder.extract_value(arguments[0], 1), [_CELL(2 * LANE_ROOM - 1)])
    flag = builder.inttoptr(builder.load(cell), ir.IntType(8).as_pointer())
    byte = builder.load_atomic(flag, "monotonic", 1)  # An ordinary read might never be repeated.
    with cgutils.if_unlikely(builder, builder.icmp_unsigned("!=", byte, byte.type(0))):
        context.call_conv.return_user_exc(builder, Stopped, ())
    return context.get_dummy_value()


class ChoiceType(types.Type):
    """A `Literal` parameter. It is held as a position, and compares with a string at no cost."""

    def __init__(self, choices: tuple[Any, ...]) -> None:
        self.choices = choices
        super().__init__(f"Choice{choices}")


class BoundMethod(types.BoundFunction):
    """`self.method`. A call passes the lane on to the compiled function, as its first argument."""

    def __init__(self, lane: LaneType, function: Any) -> None:
        super().__init__(type("Method", (AbstractTemplate,), {"key": function}), lane)
        self.function = numba.typeof(function)

    def get_call_type(self, context: Any, arguments: Any, named: Any) -> Any:
        arguments = (self.this, *map(types.unliteral, arguments))
        return self.function.get_call_type(context, arguments, named).as_method()

    def get_impl_key(self, signature: Any) -> Any:
        return self.function.get_impl_key(signature)


@register_model(LaneType)
class _LaneModel(models.StructModel):
    def __init__(self, manager: Any, kind: LaneType) -> None:
        address = types.CPointer(types.int64)
        super().__init__(manager, kind, [("cells", address), ("first_lane", address)])


@register_model(ChoiceType)
class _ChoiceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: ChoiceType) -> None:
        super().__init__(manager, kind, _CELL)


register_model(BoundMethod)(lambda manager, method: manager[method.this])


@unbox(LaneType)
def _unbox_lanes(_kind: LaneType, lanes: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(lanes, "address")
    cells = c.builder.inttoptr(c.pyapi.long_as_longlong(address), _CELL.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(cgutils.make_anonymous_struct(c.builder, [cells, cells]))


@type_callable(operator.getitem)
def _type_lane(_context: Any) -> Callable[[Any, Any], Any]:
    return lambda lanes, number: lanes if isinstance(lanes, LaneType) else None


@lower_builtin(operator.getitem, LaneType, types.Integer)
def _lane(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    lanes, number = arguments
    cells = builder.gep(builder.extract_value(lanes, 0), [number], inbounds=True)
    return builder.insert_value(lanes, cells, 0)


def _compare_choices(comparison: Any, sign: str) -> None:
    @infer_global(comparison)
    class _Comparison(AbstractTemplate):
        def generic(self, arguments: Any, _named: Any) -> Any:
            choice, text = arguments
            fits = isinstance(choice, ChoiceType) and isinstance(text, types.Literal)
            return types.boolean(choice, text) if fits else None

    @lower_builtin(comparison, ChoiceType, types.Literal)
    def _compare(_context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        choice, text = signature.args
        position = (*choice.choices, text.literal_value).index(text.literal_value)
        return builder.icmp_signed(sign, arguments[0], _CELL(position))


_compare_choices(operator.eq, "==")
_compare_choices(operator.ne, "!=")


@cache
def _method_type(kind: LaneType, method: Any) -> BoundMethod:
    return BoundMethod(kind, kind.compile_method(method))


def _type_of(kind: LaneType, field: Field) -> Any:
    if isinstance(field, Array):
        return types.Array(numba.from_dtype(field.dtype), field.ndim, "C", field.read_only)
    if isinstance(field, Cells):
        return types.float64[:]
    if isinstance(field, Link):
        return kind.member(field.place)
    return ChoiceType(field.choices) if field.choices else numba.typeof(field.base(0))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = LaneType

    def generic_resolve(self, kind: LaneType, name: str) -> Any:  # type: ignore[override]
        if name == LINE:
            return types.int64
        if name in kind.fields:
            return _type_of(kind, kind.fields[name])
        member = getattr(kind.code, name, None)
        if inspect.isfunction(member):
            return _method_type(kind, member)
        return numba.typeof(member) if isinstance(member, int | float) else None


def _cell(builder: Any, lane: Any, column: int, holds: Any = _CELL) -> Any:
    cell = builder.gep(builder.extract_value(lane, 0), [_CELL(column * LANE_ROOM)], inbounds=True)
    return builder.bitcast(cell, holds.as_pointer())


def _load_not_negative(builder: Any, cell: Any) -> Any:
    number = builder.load(cell)
    number.set_metadata("range", builder.module.add_metadata([_CELL(0), _CELL(2**32)]))
    return number


def _n_actions(context: Any, builder: Any, kind: LaneType, lane: Any) -> Any:
    place = next(place for place, each in enumerate(kind.members) if "n_actions" in each.fields)
    return _read(context, builder, kind.member(place), lane, "n_actions")


def _read_array(context: Any, builder: Any, kind: LaneType, lane: Any, field: Array) -> Any:
    own = _type_of(kind, field)
    array, item = context.make_array(own)(context, builder), context.get_data_type(own.dtype)
    sizes = range(field.column + 1, field.column + field.width)
    shape = [_load_not_negative(builder, _cell(builder, lane, column)) for column in sizes]
    if field.per_action:
        shape.append(_n_actions(context, builder, kind, lane))
    strides = [_CELL(context.get_abi_sizeof(item))]
    for size in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], size))
    data = builder.load(_cell(builder, lane, field.column, item.as_pointer()))
    populate_array(array, data, shape, strides, strides[-1], None)
    return array._getvalue()


def _read_cells(context: Any, builder: Any, kind: LaneType, lane: Any, field: Cells) -> Any:
    used = sum(each.width for member in kind.members for each in member.fields.values())
    count = _n_actions(context, builder, kind, lane) if field.spare else _CELL(used)
    array = context.make_array(_type_of(kind, field))(context, builder)
    data = _cell(builder, lane, used if field.spare else 0, ir.DoubleType())
    populate_array(array, data, [count], [_CELL(8 * LANE_ROOM)], _CELL(8), None)
    return array._getvalue()


@lower_getattr_generic(LaneType)
def _read(context: Any, builder: Any, kind: LaneType, lane: Any, name: str) -> Any:
    if (field := kind.fields.get(name)) is None:
        constant = getattr(kind.code, name)
        return context.get_constant(numba.typeof(constant), constant)
    if isinstance(field, Array):
        return _read_array(context, builder, kind, lane, field)
    if isinstance(field, Cells):
        return _read_cells(context, builder, kind, lane, field)
    if isinstance(field, Link):
        return lane
    holds = context.get_value_type(_type_of(kind, field))
    if name in kind.constants:
        return holds(kind.constants[name])
    if field.base is bool:
        return builder.icmp_signed("!=", builder.load(_cell(builder, lane, field.column)), _CELL(0))
    cell = _cell(builder, lane, field.column, holds)
    return _load_not_negative(builder, cell) if field.not_negative else builder.load(cell)


@lower_setattr_generic(LaneType)
def _write(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (kind, given), (lane, value) = signature.args, arguments
    field = kind.fields.get(name)
    if name == LINE:
        builder.store(value, builder.gep(builder.extract_value(lane, 1), [_CELL(LANE_ROOM - 1)]))
    elif isinstance(field, Array):  # As in `self.table *= 0.9`, the table stays where it is.
        table, own = _read_array(context, builder, kind, lane, field), _type_of(kind, field)
        context.compile_internal(builder, _copy_into, types.none(own, given), [table, value])
    elif isinstance(field, Number):
        value = context.cast(builder, value, given, _type_of(kind, field))
        value = builder.zext(value, _CELL) if field.base is bool else value
        builder.store(value, _cell(builder, lane, field.column, value.type))
    else:
        raise TypingError(f"Cannot resolve setattr: ({kind}).{name}")


def _copy_into(table: Any, values: Any) -> None:
    if table.ctypes.data != values.ctypes.data:
        table[:] = values
