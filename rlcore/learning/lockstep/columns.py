"""Where the runs of a group keep their numbers.

A run's variables and parameters are a row of 8-byte cells. For a table, the cells hold its address
and its shape. The learner's columns have the names that it declares. Those of its `RunState` begin
with `loop.`, as in `loop.total_return`.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from rlcore.algorithms.parts.agent import Agent
from rlcore.algorithms.parts.declarations import NotNegative, Shared, Table
from rlcore.algorithms.parts.schedules import MayFollowSchedule
from rlcore.algorithms.parts.services import Loop
from rlcore.arrays import Floats, Records
from rlcore.kernel.fields import Array, Cells, Field, Link, Number
from rlcore.learning.declared import Declared, declarations, is_users
from rlcore.learning.lockstep.run_state import state_class

LOOP = "loop."
RUN_STATE, AGENT = 0, 1  # The places of a run's two objects.


@dataclass(frozen=True)
class Columns:
    """The columns of a learner's runs. Compiled code cannot hold any other parameter."""

    count: int
    fields: dict[str, Field]
    declared: dict[str, Declared]
    record: np.dtype[np.void]  # The numbers among them, as one record.

    def of_object(self, place: int) -> dict[str, Field]:
        """The fields of `RUN_STATE` or of `AGENT`, by the names that its methods use."""
        return {
            name.removeprefix(LOOP): field
            for name, field in self.fields.items()
            if name.startswith(LOOP) == (place == RUN_STATE)
        }

    @cached_property
    def tables(self) -> dict[str, Table]:
        found = {name: declared.marker(Table) for name, declared in self.declared.items()}
        return {name: table for name, table in found.items() if table}

    @cached_property
    def arrays(self) -> dict[str, Array]:
        """The tables, and the arrays that all the runs share."""
        return {name: field for name, field in self.fields.items() if isinstance(field, Array)}

    @cached_property
    def scheduled(self) -> dict[str, int]:
        """The column of each parameter that may follow a schedule."""
        return {
            name: field.column
            for name, field in self.fields.items()
            if isinstance(field, Number) and MayFollowSchedule in self.declared[name].markers
        }


@cache
def columns_of(code: type) -> Columns:
    state: type = state_class(code)
    own = {LOOP + name: each for name, each in declarations(state).items()}
    declared, fields, count = own | declarations(code), {}, 0
    for name, each in declared.items():
        if field := _field(each, count):
            fields[name] = field
            count += field.width
    numbers = {name: field for name, field in fields.items() if isinstance(field, Number)}
    record = {
        "names": [*numbers],
        "formats": [field.dtype for field in numbers.values()],
        "offsets": [8 * field.column for field in numbers.values()],
        "itemsize": 8 * count,
    }
    return Columns(count, fields, {name: declared[name] for name in fields}, np.dtype(record))  # type: ignore[call-overload]


def _field(declared: Declared, column: int) -> Field | None:
    base = declared.base
    if table := declared.marker(Table):
        per_action = table.sizes[-1] == "actions"
        return Array(column, np.dtype(table.dtype), len(table.sizes), per_action, read_only=False)
    if shared := declared.marker(Shared):
        return Array(column, np.dtype(shared.dtype), shared.ndim, shared.per_action, read_only=True)
    if cells := declared.marker(Cells):
        return cells
    if declared.choices:
        return Number(column, int, choices=declared.choices)
    if base in (float, int, bool, np.uint64):
        refuses_floats = base is int and is_users(declared.owner)
        return Number(column, base, NotNegative in declared.markers, refuses_floats)
    if base is Loop:
        return Link(RUN_STATE)
    return Link(AGENT) if isinstance(base, type) and issubclass(base, Agent) else None


def by_name(cells: Floats, code: type) -> Records:
    """A view of (runs, columns) cells as one record for each run."""
    return np.frombuffer(cells, columns_of(code).record)
