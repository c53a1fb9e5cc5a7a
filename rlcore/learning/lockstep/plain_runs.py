"""What `self` is when a learner runs in plain Python, for `print` and a debugger."""

import inspect
from types import FunctionType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.learning.lockstep.columns import Column, columns_of
from rlcore.learning.lockstep.errors import BAD_ACTION, NOT_WHOLE, LearnerError, is_users


def plain_runs(code: type, cells: NDArray[Any], arrays: dict[str, NDArray[Any]]) -> list[Any]:
    """An instance of the learner for each lane. Its attributes are the lane's cells and tables."""
    members: dict[str, Any] = {"__module__": code.__module__}
    for name, method in inspect.getmembers_static(code, inspect.isfunction):
        if is_users(method):
            members[name] = _with_exact_roots(method)
    if getattr(code, "_users_own", False):
        members["_checked"] = _checked_action
    for name, column in columns_of(code).items():
        row = cells[column.number].view(column.dtype)
        members[name] = _table(arrays[name], column) if column.array else _variable(row, column)
    plain = type(code.__name__, (code,), members)
    runs = [plain() for _ in range(cells.shape[1])]
    for lane, run in enumerate(runs):
        run._lane, run._cells = lane, cells[:, lane].view(np.float64)
    return runs


def _checked_action(run: Any, s: int, a: Any) -> int:
    if not (isinstance(a, int | np.integer) and 0 <= a < run.n_actions and run.available[s, a]):
        code = run.act.__code__
        problem = f"{BAD_ACTION}, but it returned {a} in state {s}"
        raise LearnerError(code.co_filename, code.co_firstlineno, problem)
    return int(a)


def _variable(row: NDArray[Any], column: Column) -> property:
    choices, base = column.declared.choices, column.declared.base

    def read(run: Any) -> Any:
        value = row[run._lane]
        return choices[value] if choices else base(value) if base in (int, bool) else value

    def write(run: Any, value: Any) -> None:
        if column.is_users_int and isinstance(value, float):
            raise TypeError(NOT_WHOLE.format(column.declared.name))
        row[run._lane] = choices.index(value) if choices else value

    return property(read, write)


def _table(array: NDArray[Any], column: Column) -> property:
    shared = not hasattr(column.array, "rows")
    array = array.view(np.recarray if array.dtype.names else np.ndarray)
    array.flags.writeable &= not shared  # Every other job on this layout reads the same array.

    def read(run: Any) -> Any:
        return array if shared else array[run._slot]

    def write(run: Any, values: Any) -> None:
        read(run)[:] = values

    return property(read, write)


class _Half(np.float64):
    """Compiled, `x ** 0.5` is a square root. Python's power can differ in the last bit."""

    __array_priority__ = 1.0

    def __rpow__(self, base: Any, _modulus: None = None) -> Any:
        return np.sqrt(base)


def _with_exact_roots(method: Any) -> FunctionType:
    code = method.__code__
    constants = (_Half(0.5) if type(c) is float and c == 0.5 else c for c in code.co_consts)
    code = code.replace(co_consts=tuple(constants))
    return FunctionType(code, method.__globals__, None, method.__defaults__, method.__closure__)
