"""A group of runs that go in lockstep, as Python sees it."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlcore.algorithms.parts.schedules import Schedule, recurrence_of
from rlcore.arrays import Bools, Floats, Longs, Records
from rlcore.exact.evaluation.regrets import regret_table
from rlcore.kernel.fields import LANE_ROOM
from rlcore.learning.declared import is_users
from rlcore.learning.lockstep import loop
from rlcore.learning.lockstep.columns import by_name, columns_of
from rlcore.learning.lockstep.compiled_runs import compiled_loop, compiled_runs
from rlcore.learning.lockstep.episode_log import EpisodeLog
from rlcore.learning.lockstep.errors import LearnerError, explained
from rlcore.learning.lockstep.plain_runs import plain_runs
from rlcore.learning.lockstep.run_state import WIDEST_ROW
from rlcore.learning.lockstep.sizes import LOGGED, Sizes, aligned_zeros, estimate_bytes
from rlcore.learning.lockstep.step_table import step_table_of
from rlcore.learning.lockstep.stops import Copies, Stops
from rlcore.learning.records import Checkpoint
from rlcore.learning.variants import Variant
from rlcore.statistics.metrics import METRICS
from rlcore.stopping import Stopped, stop_flag
from rlcore.worlds.compiler import World

_COPIED_BYTES = 2**20  # For one call of the loop, unless a single stop needs more.
_LONG_JOB = (400_000, 20_000_000)  # In episodes, and in steps, over all runs.
_NO_LIMIT = 2**62
_NO_REGRETS = np.empty(0)


class Sample(NamedTuple):
    """Copies of runs, as they were at some stops."""

    variables: Records  # (copies,)
    with_tables: Bools  # (copies,) whether the copy has a row in the tables
    # The tables that are copied, by name, and `probabilities` if the learner has a `final_policy`.
    tables: dict[str, Floats]

    def only(self, chosen: Bools) -> "Sample":
        if chosen.all():
            return self
        rows = chosen[self.with_tables]
        tables = {name: table[rows] for name, table in self.tables.items()}
        return Sample(self.variables.compress(chosen), self.with_tables[chosen], tables)


class Group:
    """Advances the arrays that `new_group` made."""

    def __init__(
        self,
        worlds: Sequence[World],
        variant: Variant,
        sizes: Sizes,
        arrays: Checkpoint,
        compiled: bool,
    ) -> None:
        self.worlds, self.variant, self.arrays, self.compiled = worlds, variant, arrays, compiled
        self.code, self.count = variant.algorithm.code, len(arrays["cells"])
        self.variables = by_name(arrays["cells"], self.code)  # (runs,)
        self.tables = {name: each.within(arrays["tables"]) for name, each in sizes.tables.items()}
        self._copied = {name: sizes.tables[name] for name in sizes.copied}
        self._step_tables = [step_table_of(world, phase > 0) for phase, world in enumerate(worlds)]
        self.shared = {"available": self._step_tables[0].available}
        self.shared |= variant.shared_arrays(worlds[0])
        with_regrets = any(METRICS[name].needs_regrets for name in METRICS.keys() & variant.metrics)
        room = min(variant.length, LOGGED // self.count)
        self._log = EpisodeLog(arrays["unstored"], room, with_regrets)
        self._runs = self._connect()
        schedules = [
            (column, *recurrence_of(schedule, variant.length))
            for name, column in columns_of(self.code).scheduled.items()
            if isinstance(schedule := variant.settings.get(name), Schedule)
        ]
        self._setup = loop.Setup(
            lanes=sizes.lanes if compiled else 1,
            saved=arrays["cells"],
            tables=arrays["tables"],
            log=self._log.episodes,
            regret_log=self._log.regrets,
            schedules=np.array(schedules, loop.SCHEDULE),
            total_steps=variant.length * variant.by_steps,
            final_from=variant.final_from,
        )

    @property
    def clock(self) -> NDArray[Any]:
        """How far each run is, in the unit of the variant's `length`."""
        return self.variables["steps" if self.variant.by_steps else "episode"]

    def take_episodes(self, count: int, keep_until: int) -> Records:
        """The first (runs, count) records of the log. The later ones go into the checkpoint."""
        self.arrays["unstored"] = self._log.between(count, keep_until)
        return self._log.between(0, count)

    def advance(self, stops: Stops, steps: int) -> tuple[int, int, Sample]:
        """Go through some of these stops, in at most `steps` steps of each lane.

        Returns how many stops were reached, the steps not used, and the copies that were made.
        """
        variant, before = self.variant, stops.before
        count, copies = self._room_for(before)
        reached = made = tables = 0
        changes = (*variant.change_steps, _NO_LIMIT)
        for world, table, change in zip(self.worlds, self._step_tables, changes, strict=True):
            wanted = self._log.regrets.size
            regrets = regret_table(world, variant.gamma).ravel() if wanted else _NO_REGRETS
            ahead = stops.at[reached:count], before[reached : count + 1]
            room = Copies(
                copies.cells[made:], copies.tables[tables:], copies.probabilities[tables:]
            )
            more, steps = self._call(self._setup, table, regrets, *ahead, room, change, steps)
            reached += more
            made, tables = (before[reached] - before[0]).tolist()
        variables = by_name(copies.cells, self.code)[:made]
        with_tables = stops.with_tables[stops.copies_in(reached)]
        return reached, steps, Sample(variables, with_tables, self._tables_in(copies, tables))

    def _room_for(self, before: Longs) -> tuple[int, Copies]:
        """How many stops to pass in one call, and empty arrays for their copies."""
        variant, (n_states, n_actions) = self.variant, self.shared["available"].shape
        columns = columns_of(self.code).count
        words = max((each.stop for each in self._copied.values()), default=0)
        policy = (n_states * variant.algorithm.has_policy, n_actions)
        estimates = estimate_bytes(variant, n_states, n_actions)
        sizes = before @ (8 * columns, 8 * (words + math.prod(policy)) + estimates)
        count = max(bisect_right(sizes, sizes[0] + _COPIED_BYTES) - 1, 1)
        if variant.change_steps and not variant.by_steps:
            count = 1  # On the way to any episode, some runs may be in each of the worlds.
        made, tables = (before[count] - before[0]).tolist()
        return count, Copies(
            cells=np.empty((made, columns)),
            tables=np.empty((tables, words), np.int64),
            probabilities=np.empty((tables, *policy)),
        )

    def _tables_in(self, copies: Copies, rows: int) -> dict[str, Floats]:
        tables = {
            name: np.ascontiguousarray(each.within(copies.tables[:rows]))
            for name, each in self._copied.items()
        }
        if self.variant.algorithm.has_policy:
            tables["probabilities"] = self._checked(copies.probabilities[:rows])
        return tables

    def _checked(self, weights: Floats) -> Floats:
        """The (runs, states, actions) probabilities, given what `final_policy` wrote."""
        available = self.shared["available"]
        totals = weights.sum(axis=2, keepdims=True)
        valid = (weights >= 0).all(axis=2) & (abs(totals[..., 0] - 1) < 1e-6)
        if len(wrong := np.argwhere(~valid | ((weights > 0) & ~available).any(axis=2))):
            problem = f"`final_policy` must give the available actions of state {wrong[0, 1]} "
            method = self.code.final_policy.__code__
            raise LearnerError(
                method.co_filename, method.co_firstlineno, problem + "chances that sum to 1"
            )
        return np.asarray(weights / totals, np.float64)

    def _connect(self) -> Any:
        """Give each run the address and the shape of each of its arrays, and make the lanes."""
        columns, numbers = columns_of(self.code), self.arrays["cells"].view(np.int64)
        offsets = self.variables["loop.slot"] * self.arrays["tables"].strides[0]
        arrays = self.tables | self.shared
        for name, field in columns.arrays.items():
            array, first = arrays[name], field.column
            numbers[:, first] = array.ctypes.data + (0 if field.read_only else offsets)
            numbers[:, first + 1 : first + field.width] = array.shape[-field.ndim :][
                : field.width - 1
            ]
        if not self.compiled:
            return plain_runs(self.code, np.zeros(columns.count), arrays)
        lanes = aligned_zeros(columns.count + WIDEST_ROW, LANE_ROOM, np.float64)
        long_job = self.variant.runs * self.variant.length >= _LONG_JOB[self.variant.by_steps]
        return compiled_runs(self.code, lanes, self.variables[0], long_job)

    def _call(self, *arguments: Any) -> Any:
        if not self.compiled:
            with np.errstate(all="ignore"):  # Compiled code gives no such warnings either.
                return loop.run_to_stops(self._runs, *arguments)
        self._runs.watch(stop_flag())
        try:
            return compiled_loop(self._runs.type)(self._runs, *arguments)
        except Exception as error:
            if isinstance(error, Stopped) or not is_users(self.code):
                raise
            raise explained(self.code, self._runs.line, error) from None
