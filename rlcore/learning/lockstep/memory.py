"""The sizes of a learner's tables, and how many runs go together."""

import math
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlcore.algorithms.parts.declarations import Table
from rlcore.learning.lockstep.columns import LANES, array_columns
from rlcore.learning.variants import Variant

LOGGED = 2**18  # The log has room for this many episodes, over all of a group's runs.
_CACHE_BYTES = 3 * 2**19  # The tables that are in use should fit in the processor's cache.
_MOST_BYTES = 2**24
_MOST_RUNS = 1024
_GROUP_UPDATES = 16_000_000  # The estimated work of a group that has more runs than lanes.


class Sizes(NamedTuple):
    """How large a variant's runs are, and how they are grouped. No result depends on it."""

    tables: dict[str, tuple[Table, tuple[int, ...]]]  # Each declaration, and its shape in one run.
    run_bytes: int
    updates_per_step: int  # An upper bound.
    run_updates: int  # A rough guess at the updates that one run takes.
    lanes: int  # How many runs step at once.
    group_runs: int  # Short runs take turns in the lanes, because each group takes time to set up.


def sizes_of(variant: Variant, n_states: int, n_actions: int) -> Sizes:
    # This is what a `Table` may compute its size from.
    run = SimpleNamespace(**variant.settings, gamma=variant.gamma, max_steps=variant.max_steps)
    run.n_states, run.n_actions = n_states, n_actions
    tables, whole, busy = {}, 1, 1
    for name, column in array_columns(variant.algorithm.code).items():
        if isinstance(table := column.array, Table):
            shape = (table.rows(run), n_actions)[: 1 + table.per_action]
            tables[name], size = (table, shape), math.prod(shape) * np.dtype(table.dtype).itemsize
            whole, busy = whole + size, busy + size * (shape[0] == n_states)

    per_step = int(variant.algorithm.code.updates_per_step(run))
    episode = 1 if variant.by_steps else min(variant.max_steps, max(n_states, 20))
    updates = variant.length * episode * min(per_step, 50)
    lanes = min(LANES, _CACHE_BYTES // busy, _MOST_BYTES // whole)
    # A vector holds eight numbers. Fewer runs than that are faster one after another.
    lanes = 1 if min(lanes, variant.runs) < 8 else lanes - lanes % 8
    room = min(2 * _CACHE_BYTES // whole, LOGGED // variant.length, _GROUP_UPDATES // updates)
    turns = max(1, min(room, _MOST_RUNS) // lanes)
    return Sizes(tables, whole, per_step, updates, lanes, turns * lanes)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """An array that starts at a cache line, so that no row of four values lies across two."""
    if 0 in shape:
        return np.empty(shape, dtype)
    memory = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % 64)
