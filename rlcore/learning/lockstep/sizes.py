"""The sizes of a learner's tables, and how many runs go together."""

import math
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rlcore.algorithms.parts.declarations import Table
from rlcore.arrays import Longs
from rlcore.exact.chains.chain import SMALL_WORLD
from rlcore.kernel.fields import LANES
from rlcore.learning.declared import declarations
from rlcore.learning.lockstep.columns import columns_of
from rlcore.learning.variants import Variant
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import count_outcomes

LOGGED = 2**18  # The log has room for this many episodes, over all of a group's runs.
_CACHE_LINE = 64  # Bytes.
_CACHE_BYTES = 3 * 2**19  # The tables that are in use should fit in the processor's cache.
_MOST_BYTES = 2**24
_OUTCOME_BYTES = 13  # What the loop reads of one: its reward, its next state and whether it ends.
_MOST_RUNS = 1024
_MOST_TABLE_BYTES = 2**29  # A run's tables must fit in one checkpoint.
_GROUP_UPDATES = 16_000_000  # The estimated work of a group that has more runs than lanes.


class PlacedTable(NamedTuple):
    """One table of a run. All of a run's tables lie together, in one row of 8-byte words."""

    declared: Table
    shape: tuple[int, ...]
    start: int  # In words.
    stop: int

    @property
    def nbytes(self) -> int:
        return 8 * (self.stop - self.start)

    def within(self, words: Longs) -> NDArray[Any]:
        """A view of this table in each of these (runs, words) rows."""
        dtype = np.dtype(self.declared.dtype)
        size = math.prod(self.shape) * dtype.itemsize
        own = words[:, self.start : self.stop].view(np.uint8)[:, :size]
        return own.view(dtype).reshape(len(words), *self.shape)


class Sizes(NamedTuple):
    """How large a variant's runs are, and how they are grouped. No result depends on it."""

    tables: dict[str, PlacedTable]
    copied: list[str]  # The tables that are copied at a stop. They come first.
    run_bytes: int
    updates_per_step: int  # An upper bound.
    run_updates: int  # A rough guess at the updates that one run takes.
    lanes: int  # How many runs step at once.
    group_runs: int  # Short runs take turns in the lanes, because each group takes time to set up.


def settings_of(variant: Variant) -> dict[str, Any]:
    """The values of all the learner's parameters, including any that a job cannot set."""
    parameters = declarations(variant.algorithm.code).items()
    defaults = {name: each.default for name, each in parameters if each.is_parameter}
    return defaults | variant.settings | {"gamma": variant.gamma, "max_steps": variant.max_steps}


def facts_of(variant: Variant, n_states: int, n_actions: int) -> dict[str, Any]:
    """The sizes of the world, by the names that a learner knows them."""
    facts = {"n_states": n_states, "n_actions": n_actions, "horizon": variant.horizon}
    facts |= variant.features.counts._asdict() if variant.features else {}
    return facts | {"base_states": n_states // max(variant.horizon, 1)}


def sizes_of(variant: Variant, n_states: int, n_actions: int) -> Sizes:
    # This is what a `Table` may compute its size from.
    run = SimpleNamespace(**facts_of(variant, n_states, n_actions) | settings_of(variant))
    declared = columns_of(variant.algorithm.code).tables
    copied = [*variant.algorithm.estimate_tables, *variant.kept]
    tables, whole, busy = {}, 0, 1
    for name in dict.fromkeys([*copied, *declared]):
        shape = declared[name].shape_in(run)
        size = math.prod(shape) * np.dtype(declared[name].dtype).itemsize
        _check_table(variant, name, declared[name], shape, size)
        tables[name] = PlacedTable(declared[name], shape, whole // 8, (whole + size + 7) // 8)
        whole += size + -size % _CACHE_LINE
        busy += size * (shape[0] == n_states or (bool(variant.features) and name == "weights"))

    per_step = int(variant.algorithm.code.updates_per_step(run))
    episode = 1 if variant.by_steps else min(variant.max_steps, max(n_states, 20))
    updates = variant.length * episode * min(per_step, 50)
    # Only small worlds lie side by side, and not if a given policy has to be found for each.
    if variant.family and (n_states > SMALL_WORLD or variant.produces.policy == "given"):
        return Sizes(tables, copied, whole, per_step, updates, lanes=1, group_runs=1)
    own_world = _OUTCOME_BYTES * count_outcomes(variant.family) if variant.family else 0
    most = _MOST_BYTES // max(whole + estimate_bytes(variant, n_states, n_actions), 1)
    lanes = min(LANES, _CACHE_BYTES // (busy + own_world), most)
    # A vector holds eight numbers. Fewer runs than that are faster one after another.
    lanes = 1 if min(lanes, variant.runs) < 8 else lanes - lanes % 8
    fit = 2 * _CACHE_BYTES // max(whole + own_world, 1)
    room = min(fit, most, LOGGED // variant.length, _GROUP_UPDATES // updates)
    turns = max(1, min(room, _MOST_RUNS) // lanes)
    return Sizes(tables, copied, whole, per_step, updates, lanes, turns * lanes)


def estimate_bytes(variant: Variant, n_states: int, n_actions: int) -> int:
    """The room that a copy of a run needs once its weights have been turned into estimates."""
    return 8 * n_states * n_actions if variant.features else 0


def _check_table(
    variant: Variant, name: str, table: Table, shape: tuple[int, ...], size: int
) -> None:
    what = f"the table `{name}` of {variant.algorithm.name}"
    if "horizon" in table.sizes and not (variant.horizon or "horizon" in variant.settings):
        raise Refusal("invalid_field", f"{what} needs a layout that has a `horizon`", "layout")
    if min(shape) < 0:
        raise Refusal("invalid_field", f"{what} cannot have the shape {shape}", "algorithm")
    if size > _MOST_TABLE_BYTES:
        fix = (
            "fewer features"
            if "features" in table.sizes
            else "a smaller layout or a lower `max_steps`"
        )
        detail = (
            f"{what} would have the shape {shape}, which takes {size:,} bytes in each run; the "
            f"limit is {_MOST_TABLE_BYTES:,}, so choose {fix}"
        )
        raise Refusal("too_large", detail, "algorithm")


def aligned_zeros(rows: int, words: int, dtype: Any) -> NDArray[Any]:
    """An array of 8-byte words that starts at a cache line, so that short rows lie within one."""
    memory = np.zeros(8 * rows * words + _CACHE_LINE, np.uint8)
    return np.ndarray((rows, words), dtype, memory, -memory.ctypes.data % _CACHE_LINE)
