"""A slice of a batch's runs: step them a group at a time, and collect what they produce."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Floats
from rlcore.learning.lockstep.columns import LANES
from rlcore.learning.lockstep.group import Group
from rlcore.learning.lockstep.memory import sizes_of
from rlcore.learning.lockstep.new_runs import new_group
from rlcore.learning.lockstep.stops import stops_of
from rlcore.learning.own.methods import check_schedules
from rlcore.learning.records import Checkpoint, Chunk, Slice, episode_series
from rlcore.learning.running.endings import final_chunks, snapshot_chunks
from rlcore.learning.running.pacing import Pace
from rlcore.learning.running.series import NEED_TABLES, point_series
from rlcore.learning.running.snapshots import snapshot_schedule
from rlcore.learning.variants import Batch, Variant
from rlcore.statistics.moments import POINTS, Gatherer, batch_gatherer, gather, widened
from rlcore.worlds.compiler import World

_QUICK_WORK = 2**20  # Values that a built-in learner reads and writes in a few milliseconds.


def advance_runs(
    worlds: Sequence[World],
    variant: Variant,
    batch: Batch,
    checkpoint: Checkpoint,
    pace: Pace,
    compiled: bool,
) -> Slice:
    """Advance one group, until its runs end or the time is up."""
    table = worlds[0].table
    sizes = sizes_of(variant, table.n_states, table.n_actions)
    if variant.algorithm.digest:
        check_schedules(variant)
    elif compiled:
        pace.begin_with(_QUICK_WORK // (sizes.lanes * sizes.updates_per_step * table.n_actions))
    # The runs that the batch has finished, and the steps that those took.
    finished = checkpoint.setdefault("finished", np.zeros(2, np.int64))
    runs, steps = finished.tolist()
    if "moments" not in checkpoint and not variant.by_steps:
        gatherer = batch_gatherer(batch.runs, variant.length, len(episode_series(variant)))
        checkpoint |= gatherer._asdict() if gatherer else {}
    if "cells" not in checkpoint:
        count = min(batch.runs - runs, sizes.group_runs if compiled else 1)
        checkpoint |= new_group(worlds[0], variant, sizes, batch.first_run + runs, count)

    group = Group(worlds, variant, sizes.lanes, checkpoint, compiled)
    chunks = _advance_group(group, batch.first_run + runs, pace)
    steps += int(group.variables["steps"].sum())
    runs += int(group.clock.sum()) / variant.length
    if group.clock.min() == variant.length:
        finished[:] = runs, steps
        for name in [name for name in checkpoint if name.startswith(("cells", "table."))]:
            del checkpoint[name]
    moments = checkpoint.get("moments")
    return Slice(
        checkpoint=checkpoint,
        chunks=chunks,
        steps=steps,
        progress=runs / batch.runs,
        done=bool(finished[0] == batch.runs),
        moments=None if moments is None else moments.transpose(0, 2, 1).copy(),
    )


def _advance_group(group: Group, first_run: int, pace: Pace) -> list[Chunk]:
    """Take all the runs from stop to stop: the curve's points, the snapshots, and the end."""
    variant, table, series = group.variant, group.worlds[0].table, point_series(group.variant)
    points = min(variant.length, POINTS) if series else 1
    schedule = () if first_run else snapshot_schedule(variant, table.n_states * table.n_actions)
    stops = stops_of(
        variant.length, points, bool(NEED_TABLES & series.keys()), schedule, group.count
    )
    now = int(group.clock.min())
    passed, snapshot = bisect_right(stops.at, now), bisect_right(schedule, now)
    first_point = int(stops.for_point[stops.copies_in(passed)].sum()) // group.count
    stops = stops.without(passed)

    measured: dict[str, list[Floats]] = defaultdict(list)  # Each part is (points, runs).
    chunks: list[Chunk] = []
    while True:
        rounds = pace.offer()
        reached, unused, sample = group.advance(stops, rounds)
        pace.used(rounds - unused)
        copies, stops = stops.copies_in(reached), stops.without(reached)
        if series and stops.for_point[copies].any():
            at_points = sample.only(stops.for_point[copies])
            for name, measure in series.items():
                measured[name].append(measure(group, at_points).reshape(-1, group.count))
        if taken := int(stops.for_snapshot[copies].sum()):
            chunks += snapshot_chunks(variant, snapshot, sample.only(stops.for_snapshot[copies]))
            snapshot += taken
        ended, log_is_full = len(stops.at) == 0, unused and not reached
        if ended or log_is_full or pace.spent:
            break

    chunks += _episode_chunks(group, first_run, ended)
    for name, parts in measured.items():
        values = np.concatenate(parts)
        chunks += _run_chunks(name, values.T.copy(), first_run, points, first_point)
        if name == "errors":  # `cumsum` adds in order, so no bit depends on the slices.
            values[0] += group.variables["_total_error"]
            group.variables["_total_error"] = values.cumsum(axis=0)[-1]
    if ended:
        at_the_end = sample.only(np.arange(len(sample.variables))[::-1] < group.count)
        chunks += final_chunks(group, first_run, at_the_end.tables, len(schedule))
    return chunks


def _episode_chunks(group: Group, first_run: int, ended: bool) -> list[Chunk]:
    """Empty the log of the episodes that can be stored now."""
    variant, logged_from = group.variant, group.variables["_logged_from"]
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
    kind: str, rows: NDArray[Any], first_run: int, length: int, first: int
) -> list[Chunk]:
    """Chunks for (runs, n) rows. Each run has `length` rows in all, and these start at `first`."""
    if rows.shape[1] == length:
        return [Chunk(kind, first_run * length, rows.ravel())]
    starts = (first_run + np.arange(len(rows))) * length + first
    return [
        Chunk(kind, start, own)
        for start, own in zip(starts.tolist(), rows, strict=True)
        if len(own)
    ]
