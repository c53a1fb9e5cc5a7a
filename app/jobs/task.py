"""A task: slices of a few batches, one after another, for a fraction of a second.

A task takes bytes and returns bytes, and does not touch the database. So it can run on a thread or
on a cluster's worker, and running it twice does no harm.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from app.storage.blobs import pack, pack_named, unpack_named
from rlcore.learning.records import Block
from rlcore.learning.slices import advance
from rlcore.learning.variants import Batch, Variant
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

_SLICE_UPDATES = 2_000_000  # About 20 ms.
_CHUNK_BYTES = 2**20  # Reading one run unpacks a whole chunk, so chunks are kept small.
_TASK_BYTES = 6 * 2**20


class Part(NamedTuple):
    batch: Batch
    variant: Variant
    checkpoint: bytes | None


class Task(NamedTuple):
    layout: Layout
    parts: list[Part]
    seconds: float


class Chunk(NamedTuple):
    """Rows `first:stop` of one stream of results, compressed for storage."""

    kind: str
    first: int
    stop: int
    data: bytes


class Advanced(NamedTuple):
    """Where a batch now stands, and what it has added to its variant's streams."""

    batch: Batch
    steps: int
    progress: float
    done: bool
    moments: bytes | None
    checkpoint: bytes | None
    chunks: list[Chunk]


def run_task(task: Task) -> list[Advanced]:
    """Advance the parts in order until the time is up. The result lists those that were reached."""
    deadline, size = time.monotonic() + task.seconds, 0
    advanced = []
    for batch, variant, saved in task.parts:
        world = compile_layout(task.layout.changed(**variant.changes))
        checkpoint = None if saved is None else unpack_named(saved)
        blocks: list[Block] = []
        while True:
            raise_if_stopped()
            piece = advance(world, variant, batch, checkpoint, _SLICE_UPDATES)
            checkpoint = piece.checkpoint
            blocks += piece.blocks
            size += sum(block.rows.nbytes for block in piece.blocks)
            over = time.monotonic() > deadline or size > _TASK_BYTES
            if over or piece.done:
                break
        moments = None if piece.moments is None else pack(piece.moments)
        saved = None if piece.done else pack_named(checkpoint)
        chunks = list(_chunks(blocks))
        advanced.append(
            Advanced(batch, piece.steps, piece.progress, piece.done, moments, saved, chunks)
        )
        if over:
            break
    return advanced


def _chunks(blocks: list[Block]) -> Iterator[Chunk]:
    """Join a batch's rows of each kind, which are consecutive, and cut them into even chunks."""
    by_kind = defaultdict(list)
    for block in blocks:
        if len(block.rows):
            by_kind[block.kind].append(block)
    for kind, own in by_kind.items():
        rows = own[0].rows if len(own) == 1 else np.concatenate([block.rows for block in own])
        step = max(1, _CHUNK_BYTES // rows[:1].nbytes)
        for start in range(0, len(rows), step):
            first, part = own[0].first + start, rows[start : start + step]
            yield Chunk(kind, first, first + len(part), pack(part))
