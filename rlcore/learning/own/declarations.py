"""Finding the wrong declarations in a user's learner, and saying which form is right."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rlcore.algorithms import Learner, Table
from rlcore.algorithms.parts.declarations import NAMED_SIZES, Fact
from rlcore.learning.declared import Declared, declarations, is_users
from rlcore.learning.own.methods import names_read, reachable_methods
from rlcore.learning.spec import RESERVED_NAMES

_FORM = 'write `{}: Annotated[Floats, Table(shape=("states", "actions"))]`, with the sizes you need'


def wrong_declarations(code: type) -> Iterator[tuple[str, str]]:
    """Each name that is declared wrongly, and what is wrong."""
    declared = declarations(code)
    for name, each in declared.items():
        if is_users(each.owner) and (problem := _problem(each, declared)):
            yield name, problem
    read = {name for method in reachable_methods(code).values() for name in names_read(method)}
    for name in sorted(read - declared.keys()):
        if isinstance(getattr(code, name, None), Table | np.ndarray | list | dict | set):
            yield name, f"would be shared by all the runs; {_FORM.format(name)}"


def _problem(declared: Declared, others: dict[str, Declared]) -> str | None:
    name, inherited = declared.name, declarations(Learner).get(declared.name)
    if inherited and Fact in inherited.markers:
        inherited = None
    if name in RESERVED_NAMES and (declared.is_parameter or inherited):
        return "is a field of the job; set it there, or choose another name"
    if inherited and not inherited.is_parameter and name != "q":
        return "is kept by gridlab; choose another name"
    if declared.is_parameter and name.startswith(("_", "model_")):
        return "is not allowed as the name of a parameter; choose another name"
    if table := declared.marker(Table):
        if declared.is_parameter:
            return "is a table, so it cannot have a default; give `Table` a `start`"
        problem = _table_problem(table, others)
        return problem and f"{problem}; {_FORM.format(name)}"
    if Table in declared.markers or isinstance(declared.default, Table):
        return f"is not yet a table; {_FORM.format(name)}"
    if declared.choices and not declared.is_parameter:
        return f"is a `Literal`, so it needs a default, such as `= {declared.choices[0]!r}`"
    if declared.base not in (float, int, bool) and not declared.choices:
        return f"must be a `float`, `int`, `bool` or `Literal`; for a table, {_FORM.format(name)}"
    return None


def _table_problem(table: Table, others: dict[str, Declared]) -> str | None:
    parameters = {name: each.base for name, each in others.items() if each.is_parameter}
    names = [
        *(size for size, fact in NAMED_SIZES.items() if fact in others),
        *(name for name, base in parameters.items() if base is int),
        "max_steps",
    ]
    if table.per_action not in (True, False) or not table.sizes:
        return "needs its sizes in one tuple"
    for size in table.sizes:
        is_number = isinstance(size, int | np.integer) and size >= 0
        if not (is_number or callable(size) or (isinstance(size, str) and size in names)):
            known = ", ".join(f'"{name}"' for name in dict.fromkeys(names))
            return f"has the size {size!r}, but a size is a whole number or one of {known}"
    if not _holds_numbers(table.dtype):
        return f"has the `dtype` {table.dtype!r}, but a table holds numbers, such as `np.int64`"
    if isinstance(table.start, str) and parameters.get(table.start) not in (float, int, bool):
        return f"has the `start` {table.start!r}, which is neither a number nor a parameter's name"
    if table.unavailable is not None and table.sizes[:2] != ("states", "actions"):
        return "can have `unavailable` only if its sizes begin with the states and the actions"
    return None


def _holds_numbers(dtype: Any) -> bool:
    try:
        return np.dtype(dtype).kind in "biufcV"  # The last is a record.
    except TypeError:
        return False
