"""A slice of a batch's runs: step them a group at a time, and collect what they produce."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Floats
from rlcore.learning.lockstep.group import Group, new_group
from rlcore.learning.lockstep.memory import lanes_for
from rlcore.learning.own.methods import check_schedules
from rlcore.learning.records import Checkpoint, Chunk, Slice, episode_record, episode_series
from rlcore.learning.running.endings import Moment, capture, final_chunks, snapshot_chunks
from rlcore.learning.running.pacing import Pace
from rlcore.learning.running.series import point_series
from rlcore.learning.running.snapshots import snapshot_schedule
from rlcore.learning.variants import Batch, Variant
from rlcore.statistics.moments import POINTS, Gatherer, batch_gatherer, gather, spread, widened
from rlcore.worlds.compiler import World

_MOST_BYTES = 2**21  # A slice ends once it has produced this much.


def advance_runs(
    worlds: Sequence[World],
    variant: Variant,
    batch: Batch,
    checkpoint: Checkpoint,
    pace: Pace,
    compiled: bool,
) -> Slice:
    if variant.algorithm.digest:
        check_schedules(variant)
    table = worlds[0].table
    lanes = lanes_for(variant, table.n_states, table.n_actions) if compiled else 1
    # The runs that the batch has finished, and the steps that those took.
    finished = checkpoint.setdefault("finished", np.zeros(2, np.int64))
    series_count = len(episode_series(variant))
    if "moments" not in checkpoint and not variant.by_steps:
        gatherer = batch_gatherer(batch.runs, variant.length, series_count)
        checkpoint |= gatherer._asdict() if gatherer else {}

    chunks: list[Chunk] = []
    ended: list[Moment] = []
    first_ended, size = batch.first_run + int(finished[0]), 0
    while True:
        first_run, left = batch.first_run + int(finished[0]), batch.runs - int(finished[0])
        if "cells" not in checkpoint:
            checkpoint |= new_group(worlds[0], variant, first_run, min(left, lanes))
        group = Group(worlds, variant, checkpoint, compiled)
        produced = _advance_group(group, first_run, pace)
        chunks += produced
        if (group.clock < variant.length).any():
            break
        ended.append(capture(group))
        finished += (group.count, group["steps"].sum())
        del checkpoint["cells"]
        size += sum(chunk.rows.nbytes for chunk in produced) + ended[-1].nbytes
        if finished[0] == batch.runs or pace.half_spent or size > _MOST_BYTES:
            break
    if ended:
        chunks += final_chunks(group, first_ended, ended)

    under_way = "cells" in checkpoint
    runs_done = finished[0] + under_way * group.clock.sum() / variant.length
    moments = checkpoint.get("moments")
    return Slice(
        checkpoint=checkpoint,
        chunks=chunks,
        steps=int(finished[1] + under_way * group["steps"].sum()),
        progress=float(runs_done / batch.runs),
        done=bool(finished[0] == batch.runs),
        moments=None if moments is None else moments.transpose(0, 2, 1).copy(),
    )


def _advance_group(group: Group, first_run: int, pace: Pace) -> list[Chunk]:
    """Take all the runs from one stop to the next: a curve's point, a snapshot, or the end."""
    variant, table = group.variant, group.worlds[0].table
    series = point_series(variant)
    points = spread(variant.length, POINTS).tolist() if series else [variant.length]
    schedule = (
        snapshot_schedule(variant, table.n_states * table.n_actions) if first_run == 0 else []
    )
    now = int(group.clock.min())
    first_point, first_snapshot = bisect_right(points, now), bisect_right(schedule, now)
    measured: list[list[Floats]] = []  # By point, and then by series.
    snapshots: list[Moment] = []
    while True:
        point, number = points[first_point + len(measured)], first_snapshot + len(snapshots)
        snapshot = schedule[number] if number < len(schedule) else variant.length
        stop, rounds = min(point, snapshot), pace.offer()
        unused = group.advance(stop, rounds)
        pace.used(rounds - unused)
        reached = group.clock.min() == stop
        if reached and stop == point:
            measured.append([measure(group) for measure in series.values()])
            if "errors" in series:
                group["_total_error"][:] += measured[-1][list(series).index("errors")]
        if reached and stop == snapshot < variant.length:
            snapshots.append(capture(group, runs=1))
        log_is_full = unused and not reached
        if log_is_full or (reached and stop == variant.length) or pace.spent:
            break

    chunks = _episode_chunks(group, first_run)
    for name, values in zip(series, zip(*measured, strict=True), strict=False):
        chunks += _run_chunks(name, np.stack(values, axis=1), first_run, len(points), first_point)
    if snapshots:
        chunks += snapshot_chunks(group, first_snapshot, snapshots)
    return chunks


def _episode_chunks(group: Group, first_run: int) -> list[Chunk]:
    """Empty the log of the episodes that can be stored now."""
    variant, log, logged_from = group.variant, group.log, group["_logged_from"]
    counts = group["episode"] - logged_from
    # A curve over episodes adds up the runs in order, so store only what every run has reached.
    stored = counts if variant.by_steps else np.full_like(counts, counts.min())
    most, first = int(stored.max()), int(logged_from[0])
    rows = np.empty((group.count, most), episode_record(variant))
    for name, values in zip(episode_series(variant), log, strict=True):
        rows[name] = values[:, :most]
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
            gather(gatherer, log, first, most)
        group.arrays["unstored"] = log[:, :, most : counts.max()].copy()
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
