"""What `self` is when a learner runs in plain Python, for `print` and a debugger."""

import inspect
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Floats
from rlcore.kernel.arithmetic.rewriting import with_python_arithmetic
from rlcore.kernel.fields import Array, Field, Link, Number
from rlcore.kernel.users_methods import BAD_ACTION, NOT_WHOLE
from rlcore.learning.declared import is_users
from rlcore.learning.lockstep.columns import AGENT, LOOP, RUN_STATE, columns_of
from rlcore.learning.lockstep.errors import LearnerError
from rlcore.learning.lockstep.run_state import state_class


def plain_runs(code: type, cells: Floats, arrays: dict[str, NDArray[Any]]) -> list[Any]:
    """The `RunState` of a single lane, whose attributes are the lane's (columns,) cells."""
    objects: dict[int, Any] = {}

    def attribute(name: str, field: Field) -> property:
        if isinstance(field, Number):
            return _variable(name, cells.view(field.dtype), field)
        if isinstance(field, Array):
            return _table(arrays[name], field, objects)
        if isinstance(field, Link):
            return property(lambda _: objects[field.place])
        return property(lambda _: cells)

    states: dict[str, Any] = {"checked": _checked_action} if is_users(code) else {}
    agents: dict[str, Any] = {"__module__": code.__module__}
    for name, method in inspect.getmembers_static(code, inspect.isfunction):
        if is_users(method):
            agents[name] = with_python_arithmetic(method)
    for name, field in columns_of(code).fields.items():
        members = states if name.startswith(LOOP) else agents
        members[name.removeprefix(LOOP)] = attribute(name, field)
    objects[RUN_STATE] = type("RunState", (state_class(code),), states)()
    objects[AGENT] = type(code.__name__, (code,), agents)()
    return [objects[RUN_STATE]]


def _checked_action(run: Any, s: int, a: Any) -> int:
    agent = run.agent
    if not (isinstance(a, int | np.integer) and 0 <= a < agent.n_actions and agent.available[s, a]):
        code = agent.act.__code__
        problem = f"{BAD_ACTION}, but it returned {a} in state {s}"
        raise LearnerError(code.co_filename, code.co_firstlineno, problem)
    return int(a)


def _variable(name: str, cells: NDArray[Any], field: Number) -> property:
    column, choices, base = field.column, field.choices, field.base

    def read(_: Any) -> Any:
        value = cells[column]
        return choices[value] if choices else base(value) if base in (int, bool) else value

    def write(_: Any, value: Any) -> None:
        if field.refuses_floats and isinstance(value, float):
            raise TypeError(NOT_WHOLE.format(name))
        cells[column] = choices.index(value) if choices else value

    return property(read, write)


def _table(array: NDArray[Any], field: Array, objects: dict[int, Any]) -> property:
    """`array` has a part for each run, unless they all share it."""
    array = array.view(np.recarray if array.dtype.names else np.ndarray)
    array.flags.writeable &= not field.read_only  # Other jobs on this layout read the same array.

    def read(agent: Any) -> Any:
        return array if field.read_only else array[objects[RUN_STATE].slot]

    def write(agent: Any, values: Any) -> None:
        read(agent)[:] = values

    return property(read, write)
