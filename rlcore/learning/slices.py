"""Advancing a batch by one bounded slice: the one step that every way of running a job repeats."""

from rlcore.learning.iterations import advance_planner
from rlcore.learning.records import Checkpoint, Slice
from rlcore.learning.runs import advance_runs
from rlcore.learning.variants import Batch, Variant
from rlcore.worlds.compiler import World

__all__ = ["Checkpoint", "Slice", "advance"]


def advance(
    world: World, variant: Variant, batch: Batch, checkpoint: Checkpoint | None, budget: int
) -> Slice:
    """Do about `budget` updates, of roughly 10 ns each. No result depends on the budget.

    Start with no checkpoint, and pass each slice's to the next until one is `done`. Its arrays
    must be writable, and are changed in place.
    """
    if variant.planner:
        return advance_planner(world, variant, checkpoint, budget)
    return advance_runs(world, variant, batch, checkpoint, budget)
