"""A task: advancing a few batches, one after another, for a fraction of a second.

A task takes bytes and returns bytes, and does not touch the database. So it can run on a thread or
on a cluster's worker, and running it twice does no harm.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from app.storage.blobs import pack, pack_named, unpack_named
from rlcore.learning.records import Advanced, Chunk
from rlcore.learning.running.batches import ENOUGH_BYTES, advance
from rlcore.learning.variants import Batch, Variant
from rlcore.worlds.layout import Layout

_CHUNK_BYTES = 2**20  # Reading one run unpacks a whole chunk, so chunks are kept small.


class Task(NamedTuple):
    layouts: list[Layout]  # The job's, and then those of its `changes`.
    variants: dict[int, Variant]  # Those of the batches, by number.
    checkpoints: dict[Batch, bytes | None]  # The batches in order, with `None` for a new one.
    seconds: float


class PackedChunk(NamedTuple):
    """Rows `first:stop` of one of a variant's arrays, as a row of the table `job_blocks`."""

    kind: str  # The array's name.
    first: int
    stop: int
    data: bytes


class PackedBatch(NamedTuple):
    """Where a batch now stands, and the chunks that it has made, compressed for storage."""

    batch: Batch
    steps: int
    progress: float
    done: bool
    moments: bytes | None
    checkpoint: bytes | None
    chunks: list[PackedChunk]
    results: bytes  # The `RESULT` records among the chunks, not compressed.


def run_task(task: Task) -> list[PackedBatch]:
    """Advance the batches in order until the time is up. The result lists those that it reached."""
    deadline, size, packed = time.monotonic() + task.seconds, 0, []
    for batch, saved in task.checkpoints.items():
        variant = task.variants[batch.variant]
        worlds = variant.worlds(task.layouts, batch.first_run)
        checkpoint = unpack_named(saved) if saved else None
        advanced = advance(worlds, variant, batch, checkpoint, deadline - time.monotonic())
        packed.append(_packed_batch(batch, advanced))
        size += sum(chunk.rows.nbytes for chunk in advanced.chunks)
        # No batch begins in the task's second half, so that few are cut short.
        if (
            not advanced.done
            or size > ENOUGH_BYTES
            or time.monotonic() > deadline - task.seconds / 2
        ):
            break
    return packed


def _packed_batch(batch: Batch, advanced: Advanced) -> PackedBatch:
    results = (chunk.rows.tobytes() for chunk in advanced.chunks if chunk.name == "results")
    return PackedBatch(
        batch=batch,
        steps=advanced.steps,
        progress=advanced.progress,
        done=advanced.done,
        moments=None if advanced.moments is None else pack(advanced.moments),
        checkpoint=None if advanced.done else pack_named(advanced.checkpoint),
        chunks=list(_packed_chunks(advanced.chunks)),
        results=b"".join(results),
    )


def _packed_chunks(chunks: list[Chunk]) -> Iterator[PackedChunk]:
    """Join the rows that follow on from each other, and cut them into chunks of an even size."""
    spans: list[list[Chunk]] = []
    for chunk in sorted(chunks, key=lambda chunk: (chunk.name, chunk.first)):
        last = spans[-1][-1] if spans else None
        if not (last and (last.name, last.first + len(last.rows)) == (chunk.name, chunk.first)):
            spans.append([])
        spans[-1].append(chunk)
    for span in spans:
        name, first, rows = span[0]
        if len(span) > 1:  # numpy joins bytes far faster than it joins records.
            joined = np.concatenate([chunk.rows.ravel().view(np.uint8) for chunk in span])
            rows = joined.view(rows.dtype).reshape(-1, *rows.shape[1:])
        step = max(1, _CHUNK_BYTES // rows[:1].nbytes)
        for start in range(0, len(rows), step):
            own = rows[start : start + step]
            yield PackedChunk(name, first + start, first + start + len(own), pack(own))
