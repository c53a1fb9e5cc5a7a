"""Estimates of the work and the bytes that a variant needs. None of them affects a result."""

import math
from typing import NamedTuple

from rlcore.learning.lockstep.memory import lanes_for, run_bytes, run_view
from rlcore.learning.records import RESULT, SNAPSHOT, episode_record
from rlcore.learning.running.series import point_series
from rlcore.learning.running.snapshots import snapshot_schedule
from rlcore.learning.variants import Variant
from rlcore.spec import MAX_REWARD
from rlcore.statistics.moments import POINTS

MOST_BATCHES = 64  # For each variant.
_FEWEST_BATCHES = 4  # For a whole job, if it is long enough.
_BATCH_WORK = 4_000_000  # A batch should hold about this many updates, or more.


class Size(NamedTuple):
    """How large a world is."""

    states: int
    actions: int
    outcomes: int

    @property
    def pairs(self) -> int:
        return self.states * self.actions


def batch_starts(variant: Variant, size: Size, n_variants: int) -> list[int]:
    """The first run of each batch. Short runs share a batch, and long ones run in parallel."""
    if variant.planner:
        return [0]
    steps = variant.length * (
        1 if variant.by_steps else min(variant.max_steps, max(size.states, 20))
    )
    work = steps * min(_updates_per_step(variant, size), 50) + 1000 + 15 * size.outcomes
    wanted = max(1, min(variant.runs * work // _BATCH_WORK, MOST_BATCHES))
    runs, lanes = -(-variant.runs // wanted), lanes_for(variant, size.states, size.actions)
    # Runs are fastest in full groups, but even a few long runs should reach several cores.
    fewest = -(-_FEWEST_BATCHES // n_variants)
    unit = max(1, min(lanes, variant.runs // fewest))
    unit = min(max(unit - unit % 8, 8), lanes)
    return list(range(0, variant.runs, -(-runs // unit) * unit))


def most_steps(variant: Variant, size: Size) -> int:
    """An upper bound on the updates in all of a variant's runs."""
    if variant.planner:
        return _most_iterations(variant) * size.pairs
    steps = variant.length * (1 if variant.by_steps else variant.max_steps)
    return variant.runs * steps * _updates_per_step(variant, size)


def stored_bytes(variant: Variant, size: Size) -> int:
    """An upper estimate of what a variant stores."""
    algorithm = variant.algorithm
    table = 8 * size.pairs * (algorithm.has_q + algorithm.has_policy)
    table += 12 * size.states * (algorithm.kind in ("planner", "prediction"))
    schedule = snapshot_schedule(variant, size.pairs)
    if variant.planner:
        iterations = _most_iterations(variant)
        schedule = schedule[: iterations // (variant.snapshot_every or 1)]
        curve = 8 * iterations
    else:
        curve = variant.runs * variant.length * episode_record(variant).itemsize
        curve += curve // 2  # Moments are gathered only where they are smaller than this.
        curve += 8 * variant.runs * min(variant.length, POINTS) * len(point_series(variant))
    snapshots = len(schedule) * table + (len(schedule) + 1) * SNAPSHOT.itemsize
    return curve + snapshots + variant.runs * (table + RESULT.itemsize)


def working_bytes(variant: Variant, size: Size) -> int:
    """About the size of the tables in a checkpoint of the variant."""
    if variant.planner:
        return 12 * size.states
    lanes = min(variant.runs, lanes_for(variant, size.states, size.actions))
    return lanes * run_bytes(variant, size.states, size.actions)[0]


def _updates_per_step(variant: Variant, size: Size) -> int:
    return int(
        variant.algorithm.code.updates_per_step(run_view(variant, size.states, size.actions))
    )


def _most_iterations(variant: Variant) -> int:
    """Each sweep shrinks the residual by γ, and policy iteration is no slower."""
    most: int = variant.settings["max_iterations"]
    if variant.gamma == 1:
        return most
    shrinkage = max(variant.settings.get("theta", 1e-10) / (2 * MAX_REWARD), 1e-300)
    return min(most, 2 + max(0, math.ceil(math.log(shrinkage, max(variant.gamma, 1e-300)))))
