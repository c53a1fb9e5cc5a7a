"""A group of runs that go in lockstep, as Python sees it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.algorithms import Learner
from rlcore.algorithms.parts.fixed_policies import probabilities_of
from rlcore.algorithms.parts.generator import USED, first_states
from rlcore.algorithms.parts.schedules import ByVisits, Schedule, recurrence_of
from rlcore.algorithms.parts.vectors import WIDEST
from rlcore.arrays import Bools, Floats, Longs
from rlcore.exact.evaluation.regrets import regret_table
from rlcore.learning.lockstep import loop
from rlcore.learning.lockstep.columns import (
    COLUMN_CELLS,
    array_columns,
    column_count,
    columns_of,
    scheduled_columns,
)
from rlcore.learning.lockstep.compiled_runs import CompiledRuns, Constants
from rlcore.learning.lockstep.course import course_of
from rlcore.learning.lockstep.errors import LearnerError, runtime_error
from rlcore.learning.lockstep.memory import aligned_zeros, table_shapes
from rlcore.learning.lockstep.plain_runs import plain_runs
from rlcore.learning.records import Checkpoint, episode_series
from rlcore.learning.variants import Variant
from rlcore.worlds.compiler import World

_LOGGED = 2**18  # The log has room for this many episodes, over all of a group's runs.
_LANE_NUMBERS = np.arange(COLUMN_CELLS)
_LONG_JOB = (400_000, 20_000_000)  # In episodes, and in steps, over all runs.
_USUALLY_ZERO = ("_counts_visits", "exploration")  # Exploration 0 is ε-greedy.
_ACTING = ("act", "epsilon_greedy", "random_halves", "_choose_in_vectors")
_NO_LIMIT = 2**62
_NO_REGRETS = np.empty(0)


def new_group(world: World, variant: Variant, first_run: int, count: int) -> Checkpoint:
    """The arrays of `count` runs that have not begun."""
    code, table, available = variant.algorithm.code, world.table, course_of(world).available
    restricted = not available.all()
    arrays = {"cells": aligned_zeros((column_count(code), COLUMN_CELLS), np.float64)}
    for name, (declared, shape) in table_shapes(variant, table.n_states, table.n_actions).items():
        array = arrays[f"table.{name}"] = aligned_zeros((count, *shape), declared.dtype)
        start = declared.start
        if start != 0:
            array[:] = variant.settings[start] if isinstance(start, str) else start
        if declared.unavailable is not None and restricted:
            array[:, ~available] = declared.unavailable
    arrays["unstored"] = np.empty((len(episode_series(variant)), count, 0))

    seeds = np.arange(count, dtype=np.uint64) + np.uint64(variant.seed + first_run)
    alpha = variant.settings.get("alpha")
    values = {f"_word_{number}": words for number, words in enumerate(first_states(seeds))}
    values |= variant.settings | {
        "gamma": variant.gamma,
        "max_steps": variant.max_steps,
        "n_states": table.n_states,
        "restricted": restricted,
        "_slot": np.arange(count),
        "_bits_used": USED,
        "_alpha_power": alpha.power if isinstance(alpha, ByVisits) else 0,
        "_counts_visits": len(arrays.get("table._tries", [[]])[0]) > 0,
    }
    columns, cells = columns_of(code), _views(arrays["cells"], count)
    for name in values.keys() & columns.keys():
        column = columns[name]
        cells[column.dtype][column.number] = _first_value(values[name], column.declared.choices)
    return arrays


def _views(cells: Floats, count: int) -> dict[Any, NDArray[Any]]:
    """The cells of the first lanes, read as each type that a column may have."""
    return {dtype: cells[:, :count].view(dtype) for dtype in (np.float64, np.int64, np.uint64)}


def _first_value(value: Any, choices: tuple[Any, ...]) -> Any:
    if isinstance(value, Schedule | ByVisits):
        return getattr(value, "start", 1.0)
    return choices.index(value) if choices else value


class Group:
    """Advances the arrays that `new_group` made. Its results are (runs, ...) arrays."""

    def __init__(
        self, worlds: Sequence[World], variant: Variant, arrays: Checkpoint, compiled: bool
    ) -> None:
        self.worlds, self.variant, self.arrays, self.compiled = worlds, variant, arrays, compiled
        series, self.count, waiting = arrays["unstored"].shape
        # The log begins with the episodes that an earlier slice finished but could not store yet.
        self.log = np.zeros((series, self.count, min(variant.length, _LOGGED // self.count)))
        self.log[:, :, :waiting] = arrays["unstored"]
        self.code = variant.algorithm.code
        self.courses = [course_of(world, phase > 0) for phase, world in enumerate(worlds)]
        self._cells, self._columns = _views(arrays["cells"], self.count), columns_of(self.code)
        self._tables: Checkpoint = {"available": self.courses[0].available}
        if variant.algorithm.kind == "prediction":
            self._tables["pi"] = probabilities_of(
                variant.settings["policy"], worlds[0], variant.gamma
            )
        self.true_values: dict[str, Floats] = {}  # By world, once a metric has needed them.
        self._runs = self._connect()
        schedules = [
            (column.number, *recurrence_of(schedule, variant.length))
            for column in scheduled_columns(self.code)
            if isinstance(schedule := variant.settings.get(column.declared.name), Schedule)
        ]
        self._setup = loop.Setup(
            lanes=self.count,
            log=self.log,
            schedules=np.array(schedules, loop.SCHEDULE),
            total_steps=variant.length * variant.by_steps,
            final_from=_final_from(variant),
        )

    def __getitem__(self, name: str) -> NDArray[Any]:
        """One variable or table of every run. Writing to it changes the runs."""
        column = self._columns[name]
        if column.array:
            return self._tables[name]
        cells: NDArray[Any] = self._cells[column.dtype][column.number]
        return cells

    @property
    def clock(self) -> NDArray[Any]:
        """How far each run is, in the unit of the variant's `length`."""
        return self["steps" if self.variant.by_steps else "episode"]

    def advance(self, stop: int, rounds: int) -> int:
        """Run until `clock` reaches `stop` or the log is full. Returns the rounds not used."""
        variant, room = self.variant, self["_logged_from"] + self.log.shape[2]
        self["_episode_limit"][:] = room if variant.by_steps else np.minimum(room, stop)
        for phase, change in enumerate((*variant.change_steps, _NO_LIMIT)):
            wanted, course = "regrets" in variant.metrics, self.courses[phase]
            regrets = regret_table(self.worlds[phase], variant.gamma) if wanted else _NO_REGRETS
            step_limit = min(change, stop) if variant.by_steps else change
            rounds = self._call(
                loop.run_rounds, self._setup, course, regrets.ravel(), step_limit, rounds
            )
        return rounds

    def by_world(self, steps: Longs) -> Iterator[tuple[World, Bools | slice]]:
        """Each world that is in force for runs with this many steps, and which runs those are."""
        if len(self.worlds) == 1:
            yield self.worlds[0], slice(None)  # Indexing with a slice makes no copy.
            return
        phases = np.searchsorted(self.variant.change_steps, steps)
        for phase, world in enumerate(self.worlds):
            if (chosen := phases == phase).any():
                yield world, chosen

    def probabilities(self) -> Floats:
        """(runs, states, actions) the policy of a learner that defines `final_policy`."""
        available = self._tables["available"]
        weights = np.zeros((self.count, *available.shape))
        self._call(loop.write_policies, weights)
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
        """Give each lane the address of its part of each table."""
        cells = self.arrays["cells"]
        numbers = cells.view(np.int64)
        for name, column in array_columns(self.code).items():
            shared = name in self._tables
            array = self._tables[name] = (
                self._tables[name] if shared else self.arrays[f"table.{name}"]
            )
            stride = 0 if shared else array.strides[0]
            numbers[column.number] = array.ctypes.data + _LANE_NUMBERS * stride
            numbers[column.number + 1] = array.shape[0 if shared else 1]
        n_actions = self.worlds[0].table.n_actions
        self["n_actions"][:] = n_actions
        if self.compiled:
            return CompiledRuns(self.code, cells, n_actions, self._constants(n_actions))
        return plain_runs(self.code, cells, self._tables)

    def _constants(self, n_actions: int) -> Constants:
        """The values to compile into the loop as constants, which makes it faster.

        ε-greedy has such a loop if every state has four actions. For any other world, compiling one
        is worth the time only in a long job.
        """
        long = self.variant.runs * self.variant.length >= _LONG_JOB[self.variant.by_steps]
        usual = {name: 0 for name in _USUALLY_ZERO if name in self._columns}
        restricted = int(self["restricted"][0])
        fits = (n_actions == 4 and not restricted) or (long and n_actions <= WIDEST)
        if not fits or any(self[name].any() for name in usual):
            return (("_alone", 0), ("_acts_in_vectors", 0))
        acts_as_usual = all(getattr(self.code, n, None) is getattr(Learner, n) for n in _ACTING)
        usual |= {"n_actions": n_actions, "restricted": restricted}
        must_check = restricted and self.code._users_own  # Its table may favour a missing action.
        usual["_acts_in_vectors"] = int(acts_as_usual and self.count > 1 and not must_check)
        return (*usual.items(), ("_alone", int(self.count == 1)))

    def _call(self, function: Any, *arguments: Any) -> Any:
        if not self.compiled:
            with np.errstate(all="ignore"):  # Compiled code gives no such warnings either.
                return function(self._runs, *arguments)
        try:
            return loop.compiled_for(self._runs.type, function)(self._runs, *arguments)
        except Exception as error:
            if isinstance(error, LearnerError) or not self.code._users_own:
                raise
            raise runtime_error(self.code, int(self["_line"][0]), error) from None


def _final_from(variant: Variant) -> int:
    """A run's final statistics cover its last fifth, but at most 100 episodes."""
    if variant.baseline:
        return 0
    fifth = -(-variant.length // 5)
    return variant.length - (fifth if variant.by_steps else min(100, fifth))
