"""A group of runs that go in lockstep, as Python sees it."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlcore.algorithms import Learner
from rlcore.algorithms.parts.schedules import Schedule, recurrence_of
from rlcore.algorithms.parts.vectors import WIDEST
from rlcore.arrays import Bools, Floats, Longs, Records
from rlcore.exact.evaluation.regrets import regret_table
from rlcore.learning.lockstep import loop
from rlcore.learning.lockstep.columns import (
    COLUMN_CELLS,
    array_columns,
    by_name,
    column_count,
    columns_of,
    scheduled_columns,
)
from rlcore.learning.lockstep.compiled_runs import CompiledRuns, Constants
from rlcore.learning.lockstep.course import course_of
from rlcore.learning.lockstep.errors import LearnerError, runtime_error
from rlcore.learning.lockstep.memory import LOGGED, aligned_zeros
from rlcore.learning.lockstep.plain_runs import plain_runs
from rlcore.learning.lockstep.stops import Copies, Stops
from rlcore.learning.records import EPISODE, Checkpoint, episode_record
from rlcore.learning.variants import Variant
from rlcore.worlds.compiler import World

_COPIED_BYTES = 2**20  # For one call of the loop, unless a single stop needs more.
_LONG_JOB = (400_000, 20_000_000)  # In episodes, and in steps, over all runs.
_USUALLY_ZERO = ("_counts_visits", "exploration")  # Exploration 0 is ε-greedy.
_ACTING = ("act", "epsilon_greedy", "random_halves", "_any_or_best", "_choose_from_sets")
_NO_LIMIT = 2**62
_NO_REGRETS = np.empty(0)


class Sample(NamedTuple):
    """Copies of runs, as they were at some stops."""

    variables: Records  # (copies,)
    with_tables: Bools  # (copies,) whether the copy has a row in the tables
    tables: dict[str, Floats]  # Those of `q`, `values` and `probabilities` that the learner has.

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
        lanes: int,
        arrays: Checkpoint,
        compiled: bool,
    ) -> None:
        self.worlds, self.variant, self.arrays, self.compiled = worlds, variant, arrays, compiled
        self.count, self._n_lanes = len(arrays["cells"]), lanes
        # The log begins with the episodes that an earlier slice finished but could not store yet.
        waiting, room = arrays["unstored"], min(variant.length, LOGGED // self.count)
        self._log = np.zeros((self.count, room), EPISODE)
        self._regret_log = np.zeros((self.count, room * ("regrets" in variant.metrics)))
        for name in waiting.dtype.names or ():
            self._logged(name)[:, : waiting.shape[1]] = waiting[name]
        self.code = variant.algorithm.code
        self.courses = [course_of(world, phase > 0) for phase, world in enumerate(worlds)]
        self.variables = by_name(arrays["cells"], self.code)
        self.shared: Checkpoint = {"available": self.courses[0].available}
        self.shared |= variant.shared_arrays(worlds[0])
        self._estimate_table = "".join(variant.algorithm.estimate_tables)
        self._estimates = arrays.get(f"table.{self._estimate_table}")
        self._lanes = aligned_zeros((column_count(self.code), COLUMN_CELLS), np.float64)
        self._runs = self._connect()
        schedules = [
            (column.number, *recurrence_of(schedule, variant.length))
            for column in scheduled_columns(self.code)
            if isinstance(schedule := variant.settings.get(column.declared.name), Schedule)
        ]
        self._setup = loop.Setup(
            lanes=lanes,
            saved=arrays["cells"],
            log=self._log,
            regret_log=self._regret_log,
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
        self.arrays["unstored"] = self._episodes(count, keep_until)
        return self._episodes(0, count)

    def _episodes(self, first: int, stop: int) -> Records:
        if not self._regret_log.size:
            is_whole = stop - first == self._log.shape[1]
            return self._log if is_whole else self._log[:, first:stop].copy()
        episodes = np.empty((self.count, max(stop - first, 0)), episode_record(self.variant))
        for name in episodes.dtype.names or ():
            episodes[name] = self._logged(name)[:, first:stop]
        return episodes

    def _logged(self, name: str) -> NDArray[Any]:
        return self._regret_log if name == "regrets" else self._log[name]

    def advance(self, stops: Stops, rounds: int) -> tuple[int, int, Sample]:
        """Go through some of these stops, in at most `rounds` rounds.

        Returns how many stops were reached, the rounds not used, and the copies that were made.
        """
        variant, before = self.variant, stops.before
        count, copies = self._room_for(before)
        reached = made = tables = 0
        changes = (*variant.change_steps, _NO_LIMIT)
        for world, course, change in zip(self.worlds, self.courses, changes, strict=True):
            wanted = "regrets" in variant.metrics
            regrets = regret_table(world, variant.gamma).ravel() if wanted else _NO_REGRETS
            ahead = stops.at[reached:count], before[reached : count + 1]
            room = Copies(copies.cells[made:], *(each[tables:] for each in copies[1:]))
            more, rounds = self._call(self._setup, course, regrets, *ahead, room, change, rounds)
            reached += more
            made, tables = (before[reached] - before[0]).tolist()
        variables = by_name(copies.cells, self.code)[:made]
        with_tables = stops.with_tables[stops.copies_in(reached)]
        return reached, rounds, Sample(variables, with_tables, self._tables_in(copies, tables))

    def _room_for(self, before: Longs) -> tuple[int, Copies]:
        """How many stops to pass in one call, and empty arrays for their copies."""
        variant, (n_states, n_actions) = self.variant, self.shared["available"].shape
        columns, values = (
            len(self._lanes),
            0 if self._estimates is None else self._estimates[0].size,
        )
        policy = (n_states * variant.algorithm.has_policy, n_actions)
        sizes = before @ (8 * columns, 8 * (values + math.prod(policy)))
        count = max(bisect_right(sizes, sizes[0] + _COPIED_BYTES) - 1, 1)
        if variant.change_steps and not variant.by_steps:
            count = 1  # On the way to any episode, some runs may be in each of the worlds.
        made, tables = (before[count] - before[0]).tolist()
        shapes = (made, columns), (tables, values), (tables, *policy)
        return count, Copies(*map(np.empty, shapes))

    def _tables_in(self, copies: Copies, rows: int) -> dict[str, Floats]:
        tables = {}
        if self._estimates is not None:
            estimates = copies.estimates[:rows].reshape(rows, *self._estimates.shape[1:])
            tables[self._estimate_table] = estimates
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
        """Give each run the address of its part of each table."""
        numbers, tables = self.arrays["cells"].view(np.int64), dict(self.shared)
        if self._estimates is not None:
            tables["_estimates"] = self._estimates.reshape(self.count, -1)
        for name, column in array_columns(self.code).items():
            array = tables[name] = tables[name] if name in tables else self.arrays[f"table.{name}"]
            if name in self.shared:
                numbers[:, column.number : column.number + 2] = array.ctypes.data, len(array)
            elif array.size:
                offsets = self.variables["_slot"] * array.strides[0]
                numbers[:, column.number] = array.ctypes.data + offsets
                numbers[:, column.number + 1] = array.shape[1]
        n_actions = self.worlds[0].table.n_actions
        if self.compiled:
            return CompiledRuns(self.code, self._lanes, n_actions, self._constants(n_actions))
        return plain_runs(self.code, self._lanes, tables)

    def _constants(self, n_actions: int) -> Constants:
        """The values to compile into the loop as constants, which makes it faster.

        ε-greedy has such a loop if every state has four actions. For any other world, compiling one
        is worth the time only in a long job.
        """
        long = self.variant.runs * self.variant.length >= _LONG_JOB[self.variant.by_steps]
        usual = {name: 0 for name in _USUALLY_ZERO if name in columns_of(self.code)}
        restricted = int(self.variables["restricted"][0])
        fits = (n_actions == 4 and not restricted) or (long and n_actions <= WIDEST)
        if not fits or any(self.variables[name][0] for name in usual):
            return (("_alone", 0), ("_acts_from_sets", 0))
        acts_as_usual = all(getattr(self.code, n, None) is getattr(Learner, n) for n in _ACTING)
        usual |= {"n_actions": n_actions, "restricted": restricted}
        must_check = restricted and self.code._users_own  # Its table may favour a missing action.
        usual["_acts_from_sets"] = int(acts_as_usual and not must_check)
        return (*usual.items(), ("_alone", int(self._n_lanes == 1)))

    def _call(self, *arguments: Any) -> Any:
        if not self.compiled:
            with np.errstate(all="ignore"):  # Compiled code gives no such warnings either.
                return loop.run_to_stops(self._runs, *arguments)
        try:
            return loop.compiled_for(self._runs.type)(self._runs, *arguments)
        except Exception as error:
            if isinstance(error, LearnerError) or not self.code._users_own:
                raise
            line = self._lanes.view(np.int64)[columns_of(self.code)["_line"].number, 0]
            raise runtime_error(self.code, int(line), error) from None
