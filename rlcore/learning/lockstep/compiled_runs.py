"""Teaching numba what `self` is inside a learner's methods.

Compiled, a run is the address of its lane. Reading `self.alpha` loads one cell, and calling
`self.max_q(s)` inlines the method that the learner's class has under that name.
"""

import inspect
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_global
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)
from numba.np.arrayobj import populate_array

from rlcore.algorithms.parts.declarations import NotNegative, Shared
from rlcore.kernel import INLINED
from rlcore.learning.lockstep.columns import COLUMN_CELLS, Column, column_count, columns_of
from rlcore.learning.lockstep.errors import UsersCompiler, is_users

# Variables whose values are compiled in, so that the code for any other value disappears.
Constants = tuple[tuple[str, int], ...]

_CELL = ir.IntType(64)
_LANE_CELLS = types.float64[:]


class CompiledRuns:
    """A group's runs, as compiled code receives them. There, `runs[k]` is the run in lane k."""

    def __init__(self, code: type, cells: Any, n_actions: int, constants: Constants) -> None:
        self.type = self._numba_type_ = _run_type(code, constants)  # numba reads the second name.
        self.address, self.n_actions = cells.ctypes.data, n_actions


class RunType(types.Type):
    def __init__(self, code: Any, constants: Constants) -> None:
        self.code, self.constants = code, dict(constants)
        learner = f"{code.__name__}{id(code) if code._users_own else ''}"
        super().__init__(f"Run[{learner}{''.join(f'_{value}' for _, value in constants)}]")


_run_type = cache(RunType)


class ChoiceType(types.Type):
    """A `Literal` parameter. It is held as a position, and compares with a string at no cost."""

    def __init__(self, choices: tuple[Any, ...]) -> None:
        self.choices = choices
        super().__init__(f"Choice{choices}")


class BoundMethod(types.BoundFunction):
    """`self.method`. A call passes the run on to the compiled function, as its first argument."""

    def __init__(self, run: RunType, function: Any) -> None:
        super().__init__(type("Method", (AbstractTemplate,), {"key": function}), run)
        self.function = numba.typeof(function)

    def get_call_type(self, context: Any, arguments: Any, named: Any) -> Any:
        arguments = (self.this, *map(types.unliteral, arguments))
        return self.function.get_call_type(context, arguments, named).as_method()

    def get_impl_key(self, signature: Any) -> Any:
        return self.function.get_impl_key(signature)


@register_model(RunType)
class _RunModel(models.StructModel):
    def __init__(self, manager: Any, kind: RunType) -> None:
        address = types.CPointer(types.int64)
        members = [("cells", address), ("n_actions", types.int64), ("first_lane", address)]
        super().__init__(manager, kind, members)


@register_model(ChoiceType)
class _ChoiceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: ChoiceType) -> None:
        super().__init__(manager, kind, _CELL)


register_model(BoundMethod)(lambda manager, method: manager[method.this])


@unbox(RunType)
def _unbox_runs(kind: RunType, runs: Any, c: Any) -> Any:
    def number(name: str) -> Any:
        boxed = c.pyapi.object_getattr_string(runs, name)
        value = c.pyapi.long_as_longlong(boxed)
        c.pyapi.decref(boxed)
        return value

    cells = c.builder.inttoptr(number("address"), _CELL.as_pointer())
    return NativeValue(
        cgutils.make_anonymous_struct(c.builder, [cells, number("n_actions"), cells])
    )


@type_callable(operator.getitem)
def _type_lane(_context: Any) -> Callable[[Any, Any], Any]:
    return lambda runs, lane: runs if isinstance(runs, RunType) else None


@lower_builtin(operator.getitem, RunType, types.Integer)
def _lane(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    runs, lane = arguments
    cells = builder.gep(builder.extract_value(runs, 0), [lane], inbounds=True)
    return builder.insert_value(runs, cells, 0)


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
def _method_type(kind: RunType, method: Any) -> BoundMethod:
    """A user's learner runs with bounds checks, in the methods that it inherits too."""
    checked = kind.code._users_own
    options = INLINED | {"boundscheck": checked, "_nrt": checked}
    if is_users(method):
        options["pipeline_class"] = UsersCompiler
    return BoundMethod(kind, numba.njit(**options)(method))


def _type_of(column: Column) -> Any:
    declared, array = column.declared, column.array
    if array is not None:
        shared = isinstance(array, Shared)
        dimensions = 2 if isinstance(array, Shared) or array.per_action else 1
        return types.Array(numba.from_dtype(np.dtype(array.dtype)), dimensions, "C", shared)
    if declared.choices:
        return ChoiceType(declared.choices)
    return numba.typeof(declared.base(0))


@infer_getattr
class _Attributes(AttributeTemplate):
    key = RunType

    def generic_resolve(self, run: RunType, name: str) -> Any:  # type: ignore[override]
        if name == "_cells":
            return _LANE_CELLS
        if column := columns_of(run.code).get(name):
            return _type_of(column)
        member = getattr(run.code, name, None)
        if inspect.isfunction(member):
            return _method_type(run, member)
        return numba.typeof(member) if isinstance(member, int | float) else None


def cell_of(builder: Any, run: Any, column: int, kind: Any = _CELL) -> Any:
    cell = builder.gep(builder.extract_value(run, 0), [_CELL(column * COLUMN_CELLS)], inbounds=True)
    return builder.bitcast(cell, kind.as_pointer())


def _in_first_lane(builder: Any, run: Any) -> Any:
    """Every lane writes its line number to the first lane, so that one holds the latest line."""
    return builder.insert_value(run, builder.extract_value(run, 2), 0)


def _load_not_negative(builder: Any, cell: Any) -> Any:
    number = builder.load(cell)
    number.set_metadata("range", builder.module.add_metadata([_CELL(0), _CELL(2**32)]))
    return number


def _all_cells(context: Any, builder: Any, kind: RunType, run: Any) -> Any:
    """A lane's cells as an array of floats, with one entry for each column."""
    array = context.make_array(_LANE_CELLS)(context, builder)
    data, count = cell_of(builder, run, 0, ir.DoubleType()), _CELL(column_count(kind.code))
    populate_array(array, data, [count], [_CELL(8 * COLUMN_CELLS)], _CELL(8), None)
    return array._getvalue()


@lower_getattr_generic(RunType)
def _read(context: Any, builder: Any, kind: RunType, run: Any, name: str) -> Any:
    n_actions = builder.and_(builder.extract_value(run, 1), _CELL(2**32 - 1))
    if "n_actions" in kind.constants:
        n_actions = _CELL(kind.constants["n_actions"])
    if name == "n_actions":
        return n_actions
    if name == "_cells":
        return _all_cells(context, builder, kind, run)
    if (column := columns_of(kind.code).get(name)) is None:
        constant = getattr(kind.code, name)
        return context.get_constant(numba.typeof(constant), constant)
    own = _type_of(column)
    if name in kind.constants:
        return context.get_value_type(own)(kind.constants[name])
    if isinstance(own, types.Array):
        array, item = context.make_array(own)(context, builder), context.get_data_type(own.dtype)
        rows = _load_not_negative(builder, cell_of(builder, run, column.number + 1))
        size = _CELL(context.get_abi_sizeof(item))
        data = builder.load(cell_of(builder, run, column.number, item.as_pointer()))
        strides = [builder.mul(size, n_actions), size][-own.ndim :]
        populate_array(array, data, [rows, n_actions][: own.ndim], strides, size, None)
        return array._getvalue()
    if own == types.boolean:
        return builder.icmp_signed(
            "!=", builder.load(cell_of(builder, run, column.number)), _CELL(0)
        )
    cell = cell_of(builder, run, column.number, context.get_value_type(own))
    return (
        _load_not_negative(builder, cell)
        if NotNegative in column.declared.markers
        else builder.load(cell)
    )


@lower_setattr_generic(RunType)
def _write(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    (kind, given), (run, value) = signature.args, arguments
    if (column := columns_of(kind.code).get(name)) is None:
        raise TypingError(f"Cannot resolve setattr: ({kind}).{name}")
    own = _type_of(column)
    if isinstance(own, types.Array):  # As in `self.table *= 0.9`, the table stays where it is.
        table = _read(context, builder, kind, run, name)
        context.compile_internal(builder, _copy_into, types.none(own, given), [table, value])
        return
    if name == "_line":
        run = _in_first_lane(builder, run)
    value = context.cast(builder, value, given, own)
    value = builder.zext(value, _CELL) if own == types.boolean else value
    builder.store(value, cell_of(builder, run, column.number, value.type))


def _copy_into(table: Any, values: Any) -> None:
    if table.ctypes.data != values.ctypes.data:
        table[:] = values
