"""Where the runs of a group keep their numbers.

A run's variables and parameters are a row of 8-byte cells. A table is an array with one part for
each run, and the run's cells hold the address of its own part.

While a run is being stepped, its cells are in a lane of a (columns, lanes) array. So the same
variable of all lanes is contiguous, and the processor can update many lanes at once.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Annotated, Any

import numpy as np

from rlcore.algorithms.parts.declarations import Index, Shared, Table
from rlcore.algorithms.parts.schedules import MayFollowSchedule
from rlcore.arrays import Floats, Records
from rlcore.learning.declared import Declared, declarations

LANES = 64  # A set of lanes fits in one 64-bit number.
# Columns are padded, because access to addresses exactly 4,096 bytes apart is slow (4K aliasing).
COLUMN_CELLS = LANES + 8


class LoopVariables:
    """What the loop itself remembers of each run."""

    _slot: Index  # Which of the group's runs is in this lane.
    _running: bool  # Whether an episode is under way.
    _placed: bool  # Whether the agent is in a state, and need not go to a start.
    _state: Index
    _action: Index
    _outcome: Index  # The step's place in the table: first its row, and then its outcome.
    _uniform: float  # The random number that chooses the outcome.
    _place_in_row: Index  # Which outcome was drawn, if the rows have common thresholds.
    _reward: float
    _terminal: bool
    _return: float  # Of the episode so far.
    _regret: float  # Of the episode so far.
    _total_regret: float  # Of the finished episodes.
    _total_return: float  # Of the finished episodes.
    _total_error: float  # Of the curve's points so far.
    _final_episodes: float  # How many episodes the next three sums cover.
    _final_return: float
    _final_length: float
    _final_successes: float
    _logged_from: Index  # The number of the first episode in the log.
    _episode_limit: int  # The run pauses when it has finished this many episodes.
    _estimates: Annotated[Floats, Table(lambda run: 0)]  # `q` or `v` again, as one row.
    _line: int  # In the first lane, the line of a user's learner that ran last.


@dataclass(frozen=True)
class Column:
    number: int
    declared: Declared

    @cached_property
    def dtype(self) -> Any:
        """How to read the column's cells."""
        return {float: np.float64, np.uint64: np.uint64}.get(self.declared.base, np.int64)

    @cached_property
    def array(self) -> Table | Shared | None:
        """An array takes two columns: its address, and its number of rows."""
        return self.declared.marker(Table) or self.declared.marker(Shared)

    @cached_property
    def is_users_int(self) -> bool:
        """Storing a float in such a variable is an error, because it would lose its fraction."""
        return self.declared.base is int and getattr(self.declared.owner, "_users_own", False)


@cache
def columns_of(code: type) -> dict[str, Column]:
    """The columns of a learner, by name. Compiled code cannot hold any other parameter."""
    columns, number = {}, 0
    for name, declared in (declarations(LoopVariables) | declarations(code)).items():
        column = Column(number, declared)
        if column.array or declared.choices or declared.base in (float, int, bool, np.uint64):
            columns[name] = column
            number += 2 if column.array else 1
    return columns


@cache
def column_count(code: type) -> int:
    return max(column.number for column in columns_of(code).values()) + 2


def by_name(cells: Floats, code: type) -> Records:
    """A view of (runs, columns) cells as one record for each run."""
    return np.frombuffer(cells, _record_of(code))


@cache
def _record_of(code: type) -> np.dtype[np.void]:
    fields = {name: (each.dtype, 8 * each.number) for name, each in columns_of(code).items()}
    formats, offsets = zip(*fields.values(), strict=True)
    size = 8 * column_count(code)
    return np.dtype({"names": [*fields], "formats": formats, "offsets": offsets, "itemsize": size})


@cache
def array_columns(code: type) -> dict[str, Column]:
    return {name: column for name, column in columns_of(code).items() if column.array}


@cache
def scheduled_columns(code: type) -> list[Column]:
    return [
        each for each in columns_of(code).values() if MayFollowSchedule in each.declared.markers
    ]
