"""The sizes of a learner's tables, and how many runs can go at once."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.algorithms.parts.declarations import Table
from rlcore.learning.lockstep.columns import LANES, array_columns
from rlcore.learning.variants import Variant

_CACHE_BYTES = 2**20  # The tables of a group should fit in the processor's cache.
_MOST_BYTES = 2**24
_SHORT_RUN = 1000  # In episodes or steps.


def run_view(variant: Variant, n_states: int, n_actions: int) -> SimpleNamespace:
    """What a `Table` may compute its size from."""
    sizes = {"n_states": n_states, "n_actions": n_actions}
    return SimpleNamespace(
        **variant.settings, **sizes, gamma=variant.gamma, max_steps=variant.max_steps
    )


def table_shapes(
    variant: Variant, n_states: int, n_actions: int
) -> dict[str, tuple[Table, tuple[int, ...]]]:
    """Each table's declaration, and its shape in one run."""
    run = run_view(variant, n_states, n_actions)
    return {
        name: (table, (table.rows(run), n_actions) if table.per_action else (table.rows(run),))
        for name, column in array_columns(variant.algorithm.code).items()
        if isinstance(table := column.array, Table)
    }


def run_bytes(variant: Variant, n_states: int, n_actions: int) -> tuple[int, int]:
    """The size of one run's tables, and of only those that have a row for each state."""
    sizes = [
        (math.prod(shape) * np.dtype(table.dtype).itemsize, shape[0] == n_states)
        for table, shape in table_shapes(variant, n_states, n_actions).values()
    ]
    return sum(size for size, _ in sizes), sum(size for size, by_state in sizes if by_state)


def lanes_for(variant: Variant, n_states: int, n_actions: int) -> int:
    """How many runs to step at once. No result depends on it."""
    whole, busy = run_bytes(variant, n_states, n_actions)
    lanes = max(1, min(LANES, _CACHE_BYTES // (busy + 1), _MOST_BYTES // (whole + 1)))
    # A vector holds eight numbers. Fewer runs than that are faster one after another, unless they
    # are so short that setting up a group for each would take most of the time.
    one_by_one = lanes < 8 or (variant.runs < 8 and variant.length > _SHORT_RUN)
    return 1 if one_by_one else lanes - lanes % 8


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> NDArray[Any]:
    """An array that starts at a cache line, so that no row of four values lies across two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    aligned: NDArray[Any] = memory[start : start + size].view(dtype).reshape(shape)
    return aligned
