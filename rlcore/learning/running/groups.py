"""Advancing the group of a batch's runs whose turn it is, and collecting what it produces."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Floats
from rlcore.kernel.fields import LANES
from rlcore.learning.lockstep.group import Group
from rlcore.learning.lockstep.new_runs import new_group
from rlcore.learning.lockstep.sizes import sizes_of
from rlcore.learning.lockstep.stops import stops_of
from rlcore.learning.own.ignored import check_settings_are_read
from rlcore.learning.own.methods import check_schedules
from rlcore.learning.records import Advanced, Checkpoint, Chunk, episode_series
from rlcore.learning.running.endings import final_chunks
from rlcore.learning.running.measuring import measure, snapshot_chunks, stored_arrays
from rlcore.learning.running.pacing import Pace
from rlcore.learning.running.snapshots import snapshot_schedule
from rlcore.learning.variants import Batch, Variant
from rlcore.statistics.moments import POINTS, Gatherer, batch_gatherer, gather, widened
from rlcore.worlds.compiler import World
from rlcore.worlds.families.side_by_side import side_by_side

# What a checkpoint keeps between two groups. Its other arrays belong to the group.
_BATCH_ARRAYS = {"label", "finished", *Gatherer._fields}
_QUICK_WORK = 2**20  # Values that a built-in learner reads and writes in a few milliseconds.


def advance_group(
    worlds: Sequence[World],
    variant: Variant,
    batch: Batch,
    checkpoint: Checkpoint,
    pace: Pace,
    compiled: bool,
) -> Advanced:
    """Advance one group, until its runs end or the time is up."""
    table = worlds[0].table
    sizes = sizes_of(variant, table.n_states, table.n_actions)
    if variant.algorithm.digest:
        check_schedules(variant)
        check_settings_are_read(variant)
    elif compiled:
        pace.begin_with(_QUICK_WORK // (sizes.lanes * sizes.updates_per_step * table.n_actions))
    # The runs that the batch has finished, and the steps that those took.
    finished = checkpoint.setdefault("finished", np.zeros(2, np.int64))
    runs, steps = finished.tolist()
    count = min(batch.runs - runs, sizes.group_runs if compiled else 1)
    count = len(checkpoint["cells"]) if "cells" in checkpoint else count
    if variant.family:
        worlds = [side_by_side(variant.family, variant.seed + batch.first_run + runs, count)]
    if "moments" not in checkpoint and not variant.by_steps:
        gatherer = batch_gatherer(batch.runs, variant.length, len(episode_series(variant)))
        checkpoint |= gatherer._asdict() if gatherer else {}
    if "cells" not in checkpoint:
        checkpoint |= new_group(worlds[0], variant, sizes, batch.first_run + runs, count)
        checkpoint["metric_sums"] = np.zeros((len(variant.point_metrics), count))

    group = Group(worlds, variant, sizes, checkpoint, compiled)
    chunks = _through_stops(group, batch.first_run + runs, pace)
    steps += int(group.variables["steps"].sum())
    runs += int(group.clock.sum()) / variant.length
    if group.clock.min() == variant.length:
        finished[:] = runs, steps
        for name in checkpoint.keys() - _BATCH_ARRAYS:
            del checkpoint[name]
    moments = checkpoint.get("moments")
    return Advanced(
        checkpoint=checkpoint,
        chunks=chunks,
        steps=steps,
        progress=runs / batch.runs,
        done=bool(finished[0] == batch.runs),
        moments=None if moments is None else moments.transpose(0, 2, 1).copy(),
    )


def _through_stops(group: Group, first_run: int, pace: Pace) -> list[Chunk]:
    """Take all the runs from stop to stop: the curve's points, the snapshots, and the end."""
    variant, metrics = group.variant, group.variant.point_metrics
    points = min(variant.length, POINTS) if metrics else 1
    schedule = () if first_run else snapshot_schedule(variant, group.shared["available"].size)
    stops = stops_of(
        variant.length, points, any(each.reads_outputs for each in metrics), schedule, group.count
    )
    now = int(group.clock.min())
    passed, snapshot = bisect_right(stops.at, now), bisect_right(schedule, now)
    first_point = int(stops.for_point[stops.copies_in(passed)].sum()) // group.count
    stops = stops.without(passed)

    measured: list[Floats] = []  # Each is (metrics, points * runs).
    chunks: list[Chunk] = []
    while True:
        steps = pace.offer()
        reached, unused, sample = group.advance(stops, steps)
        pace.used(steps - unused)
        copies, stops = stops.copies_in(reached), stops.without(reached)
        if metrics and stops.for_point[copies].any():
            measured.append(measure(group, sample.only(stops.for_point[copies])))
        if taken := int(stops.for_snapshot[copies].sum()):
            chunks += snapshot_chunks(group, snapshot, sample.only(stops.for_snapshot[copies]))
            snapshot += taken
        ended, log_is_full = len(stops.at) == 0, unused and not reached
        if ended or log_is_full or pace.spent:
            break

    chunks += _episode_chunks(group, first_run, ended)
    sums = group.arrays["metric_sums"]
    if measured:
        values = np.hstack(measured).reshape(len(metrics), -1, group.count)
        for metric, own in zip(metrics, values, strict=True):
            chunks += _run_chunks(metric.name, own.T.copy(), first_run, points, first_point)
        with np.errstate(all="ignore"):  # A metric may be infinite.
            values[:, 0] += sums
            # `cumsum` adds in order, so no bit depends on where the tasks end.
            sums[:] = values.cumsum(axis=1)[:, -1]
    if ended:
        at_the_end = sample.only(np.arange(len(sample.variables))[::-1] < group.count)
        arrays = stored_arrays(group, at_the_end)
        chunks += final_chunks(group, first_run, arrays, sums, len(schedule))
    return chunks


def _episode_chunks(group: Group, first_run: int, ended: bool) -> list[Chunk]:
    """Empty the log of the episodes that can be stored now."""
    variant, logged_from = group.variant, group.variables["loop.logged_from"]
    counts = group.variables["episode"] - logged_from
    # A curve over episodes adds up the runs in order, so store only what every run has reached.
    # A group with more runs than lanes is quick, and its log is large enough. It waits for its end.
    shared = counts.min() if ended or group.count <= LANES else 0
    stored = counts if variant.by_steps else np.full_like(counts, shared)
    most, first = int(stored.max()), int(logged_from[0])
    rows = group.take_episodes(most, keep_until=int(counts.max()))
    if variant.by_steps:
        chunks = [
            Chunk(
                "episodes", (first_run + run) * variant.length + int(logged_from[run]), own[:count]
            )
            for run, (own, count) in enumerate(zip(rows, counts.tolist(), strict=True))
            if count
        ]
    else:
        chunks = _run_chunks("episodes", rows, first_run, variant.length, first)
        if "moments" in group.arrays and most:
            gatherer = Gatherer(*(group.arrays[name] for name in Gatherer._fields))
            if most < variant.length and len(gatherer.sums) < group.count:
                gatherer = widened(gatherer, group.count)
                group.arrays |= gatherer._asdict()
            gather(gatherer, rows, episode_series(variant), first)
    logged_from += stored
    return chunks


def _run_chunks(
    name: str, rows: NDArray[Any], first_run: int, length: int, first: int
) -> list[Chunk]:
    """Chunks for (runs, n) rows. Each run has `length` rows in all, and these start at `first`."""
    if rows.shape[1] == length:
        return [Chunk(name, first_run * length, rows.ravel())]
    starts = (first_run + np.arange(len(rows))) * length + first
    return [
        Chunk(name, start, own)
        for start, own in zip(starts.tolist(), rows, strict=True)
        if len(own)
    ]
