"""Estimates of the work and the bytes that a variant needs. None of them affects a result."""

import math
from typing import NamedTuple

from rlcore.learning.lockstep.sizes import sizes_of
from rlcore.learning.records import RESULT, SNAPSHOT, episode_record
from rlcore.learning.running.snapshots import snapshot_schedule
from rlcore.learning.variants import Variant
from rlcore.spec import MAX_REWARD
from rlcore.statistics.moments import POINTS
from rlcore.statistics.outputs import output_bytes

MOST_BATCHES = 64  # For each variant.
_FEWEST_BATCHES = 4  # For a whole job, if it is long enough.
_BATCH_WORK = (2_000_000, 16_000_000)  # About the fewest and the most updates in a batch.
_LEAST_DIVIDED_WORK = 8_000_000
_WORLD_WORK = 50  # Drawing and solving a world costs about this many updates for each outcome.
_PULL_WORK = 10  # Each pull of a bandit is an episode, which takes time to gather and to store.
_PLANNER_WORK = 300_000  # What a planner's run costs on even the smallest world.


class Size(NamedTuple):
    """How large a world is."""

    states: int
    actions: int
    outcomes: int

    @property
    def pairs(self) -> int:
        return self.states * self.actions


class Costs(NamedTuple):
    """What one variant needs."""

    batch_starts: list[int]  # The first run of each batch.
    most_steps: int  # An upper bound on the updates in all of its runs.
    stored_bytes: int  # An upper estimate.
    working_bytes: int  # About the size of the tables in a checkpoint.


def costs_of(variant: Variant, size: Size, n_variants: int, n_later: int) -> Costs:
    """The job has `n_variants`, of which `n_later` come after this one."""
    stored = _stored_bytes(variant, size)
    own_world = _WORLD_WORK * size.outcomes if variant.family else 0
    if variant.planner:
        starts = _batch_starts(variant.runs, _PLANNER_WORK + own_world, 1, n_variants, n_later)
        most = variant.runs * (_most_iterations(variant) * size.pairs + own_world)
        return Costs(starts, most, stored, 12 * size.states)
    sizes = sizes_of(variant, size.states, size.actions)
    steps = variant.runs * variant.length * (1 if variant.by_steps else variant.max_steps)
    run_work = sizes.run_updates + 1000 + 15 * size.outcomes + own_world
    matrix = 8 * size.states * variant.features.counts.n_active if variant.features else 0
    if variant.family and variant.max_steps == 1:
        run_work += _PULL_WORK * variant.length
    return Costs(
        batch_starts=_batch_starts(variant.runs, run_work, sizes.lanes, n_variants, n_later),
        most_steps=steps * sizes.updates_per_step + variant.runs * own_world,
        stored_bytes=stored,
        working_bytes=min(variant.runs, sizes.group_runs) * sizes.run_bytes + matrix,
    )


def _batch_starts(runs: int, run_work: int, lanes: int, n_variants: int, n_later: int) -> list[int]:
    """Short runs share a batch, and long ones run in parallel.

    Batches get smaller toward the end of the job, so that the cores finish together.
    """
    # Runs are fastest in full lanes, but even a few long runs should reach several cores.
    fewest = -(-_FEWEST_BATCHES // n_variants)
    unit = max(1, min(lanes, runs // fewest))
    unit = min(max(unit - unit % 8, 8), lanes)
    if runs * run_work < _LEAST_DIVIDED_WORK:
        return [0]
    least, most = (max(work // run_work, -(-runs // MOST_BATCHES)) for work in _BATCH_WORK)
    starts = [0]
    while starts[-1] < runs:
        share = ((1 + n_later) * runs - starts[-1]) // _FEWEST_BATCHES
        starts.append(starts[-1] + -(-min(max(share, least), most) // unit) * unit)
    return starts[:-1]


def _stored_bytes(variant: Variant, size: Size) -> int:
    table = output_bytes(variant.produces, size.states, size.actions)
    schedule = snapshot_schedule(variant, size.pairs)
    if variant.kept:
        tables = sizes_of(variant, size.states, size.actions).tables
        table += sum(tables[name].nbytes for name in variant.kept)
    if variant.planner:
        iterations = _most_iterations(variant)
        schedule = schedule[: iterations // (variant.snapshot_every or 1)]
        curve = 8 * iterations
    else:
        curve = variant.runs * variant.length * episode_record(variant).itemsize
        curve += curve // 2  # Moments are gathered only where they are smaller than this.
        curve += 8 * variant.runs * min(variant.length, POINTS) * len(variant.point_metrics)
    snapshots = len(schedule) * table + (len(schedule) + 1) * SNAPSHOT.itemsize
    return curve + snapshots + variant.runs * (table + RESULT.itemsize)


def _most_iterations(variant: Variant) -> int:
    """Each sweep shrinks the residual by γ, and policy iteration is no slower."""
    most: int = variant.settings["max_iterations"]
    if variant.gamma == 1:
        return most
    shrinkage = max(variant.settings.get("theta", 1e-10) / (2 * MAX_REWARD), 1e-300)
    return min(most, 2 + max(0, math.ceil(math.log(shrinkage, max(variant.gamma, 1e-300)))))
