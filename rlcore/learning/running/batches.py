"""Advancing a batch for a bounded time: the one step that every way of running a job repeats."""

import sys
from collections.abc import Sequence

from rlcore.learning.records import Advanced, Checkpoint, Chunk
from rlcore.learning.running.checkpoints import can_resume, new_checkpoint
from rlcore.learning.running.groups import advance_group
from rlcore.learning.running.iterations import advance_planner
from rlcore.learning.running.pacing import Pace
from rlcore.learning.variants import Batch, Variant
from rlcore.worlds.compiler import World

ENOUGH_BYTES = 6 * 2**20  # Once this much is waiting to be stored, no more work begins.


def advance(
    worlds: Sequence[World],
    variant: Variant,
    batch: Batch,
    checkpoint: Checkpoint | None,
    seconds: float = 0.25,
    budget: int = sys.maxsize,
    compiled: bool = True,
) -> Advanced:
    """Work for about this long, and for at most `budget` steps of each run, or iterations.

    Start with no checkpoint, and pass each call's to the next until one is `done`. Its arrays must
    be writable, and are changed in place. No result depends on where the calls end.

    On a family, `worlds` may be those of any run, since each run draws its own.
    """
    checkpoint = checkpoint or new_checkpoint(variant)
    if not can_resume(checkpoint, variant):
        raise ValueError(f"the checkpoint was not written by this {variant.algorithm.name}")
    pace = Pace(seconds, budget)
    chunks: list[Chunk] = []
    size = 0
    while True:
        if variant.planner:
            advanced = advance_planner(worlds[0], variant, batch, checkpoint, pace)
        else:
            advanced = advance_group(worlds, variant, batch, checkpoint, pace, compiled)
        chunks += advanced.chunks
        size += sum(chunk.rows.nbytes for chunk in advanced.chunks)
        # A group that is cut short makes a large checkpoint, so none begins late.
        if advanced.done or pace.half_spent or size > ENOUGH_BYTES:
            return advanced._replace(chunks=chunks)
