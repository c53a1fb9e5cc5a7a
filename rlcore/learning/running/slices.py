"""Advancing a batch by one bounded slice: the one step that every way of running a job repeats."""

import sys
from collections.abc import Sequence

from rlcore.learning.records import Checkpoint, Slice
from rlcore.learning.running.checkpoints import can_resume, new_checkpoint
from rlcore.learning.running.iterations import advance_planner
from rlcore.learning.running.pacing import Pace
from rlcore.learning.running.runs import advance_runs
from rlcore.learning.variants import Batch, Variant
from rlcore.worlds.compiler import World


def advance(
    worlds: Sequence[World],
    variant: Variant,
    batch: Batch,
    checkpoint: Checkpoint | None,
    seconds: float = 0.25,
    budget: int = sys.maxsize,
    compiled: bool = True,
) -> Slice:
    """Work for about this long, and for at most `budget` steps of each run, or iterations.

    Start with no checkpoint, and pass each slice's to the next until one is `done`. Its arrays must
    be writable, and are changed in place. No result depends on where the slices end.
    """
    checkpoint = checkpoint or new_checkpoint(variant)
    if not can_resume(checkpoint, variant):
        raise ValueError(f"the checkpoint was not written by this {variant.algorithm.name}")
    if variant.planner:
        return advance_planner(worlds[0], variant, checkpoint, Pace(seconds, budget))
    return advance_runs(worlds, variant, batch, checkpoint, Pace(seconds, budget), compiled)
