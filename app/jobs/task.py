"""A task: slices of a few batches, one after another, for a fraction of a second.

A task takes bytes and returns bytes, and does not touch the database. So it can run on a thread or
on a cluster's worker, and running it twice does no harm.
"""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from app.storage.blobs import pack, pack_named, unpack_named
from rlcore.learning.records import Chunk
from rlcore.learning.running.slices import advance
from rlcore.learning.variants import Batch, Variant
from rlcore.worlds.layout import Layout

_CHUNK_BYTES = 2**20  # Reading one run unpacks a whole chunk, so chunks are kept small.
_TASK_BYTES = 6 * 2**20


class Part(NamedTuple):
    batch: Batch
    variant: Variant
    checkpoint: bytes | None


class Task(NamedTuple):
    layouts: list[Layout]  # The job's, and then those of its `changes`.
    parts: list[Part]
    seconds: float


class StoredChunk(NamedTuple):
    """Rows `first:stop` of one stream of results, compressed for storage."""

    kind: str
    first: int
    stop: int
    data: bytes


class Advanced(NamedTuple):
    """Where a batch now stands, and what it has added to its variant's streams."""

    batch: Batch
    resumed: bool  # Whether an earlier task had begun it.
    steps: int
    progress: float
    done: bool
    moments: bytes | None
    checkpoint: bytes | None
    chunks: list[StoredChunk]
    results: bytes  # The `RESULT` records among the chunks, not compressed.


def run_task(task: Task) -> list[Advanced]:
    """Advance the parts in order until the time is up. The result lists those that were reached."""
    deadline, size = time.monotonic() + task.seconds, 0
    advanced = []
    for batch, variant, saved in task.parts:
        worlds = variant.worlds(task.layouts)
        checkpoint = None if saved is None else unpack_named(saved)
        chunks: list[Chunk] = []
        while True:
            piece = advance(worlds, variant, batch, checkpoint, deadline - time.monotonic())
            checkpoint = piece.checkpoint
            chunks += piece.chunks
            size += sum(chunk.rows.nbytes for chunk in piece.chunks)
            # No slice begins in the task's second half, so that few are cut short.
            over = time.monotonic() > deadline - task.seconds / 2 or size > _TASK_BYTES
            if over or piece.done:
                break
        moments = None if piece.moments is None else pack(piece.moments)
        unfinished = None if piece.done else pack_named(checkpoint)
        results = b"".join(chunk.rows.tobytes() for chunk in chunks if chunk.kind == "results")
        state = (saved is not None, piece.steps, piece.progress, piece.done, moments, unfinished)
        advanced.append(Advanced(batch, *state, list(_packed(chunks)), results))
        if over:
            break
    return advanced


def _packed(chunks: list[Chunk]) -> Iterator[StoredChunk]:
    """Join the rows that follow on from each other, and cut them into chunks of an even size."""
    spans: list[list[Chunk]] = []
    for chunk in sorted(chunks, key=lambda chunk: (chunk.kind, chunk.first)):
        last = spans[-1][-1] if spans else None
        if not (last and (last.kind, last.first + len(last.rows)) == (chunk.kind, chunk.first)):
            spans.append([])
        spans[-1].append(chunk)
    for span in spans:
        kind, first, rows = span[0]
        if len(span) > 1:  # numpy joins bytes far faster than it joins records.
            joined = np.concatenate([chunk.rows.ravel().view(np.uint8) for chunk in span])
            rows = joined.view(rows.dtype).reshape(-1, *rows.shape[1:])
        step = max(1, _CHUNK_BYTES // rows[:1].nbytes)
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            yield StoredChunk(kind, first + start, first + start + len(part), pack(part))
