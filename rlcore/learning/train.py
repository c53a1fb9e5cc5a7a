"""Running a job to its end in memory, with no server."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rlcore.arrays import Floats, Records
from rlcore.learning.plan import plan_job
from rlcore.learning.records import EPISODE, RESULT, Block, read_all
from rlcore.learning.results import RunPolicy, Snapshots, run_policy, run_q, snapshots
from rlcore.learning.slices import advance
from rlcore.learning.spec import JobSpec
from rlcore.learning.variants import Batch, Variant
from rlcore.statistics.curves import Curve, variant_curve
from rlcore.statistics.summaries import Summary, summarize
from rlcore.worlds.catalogue import catalogue
from rlcore.worlds.compiler import World, compile_layout
from rlcore.worlds.layout import Layout


@dataclass(frozen=True)
class Trained:
    """A variant with all its results."""

    world: World
    variant: Variant
    blocks: list[Block]
    batches: list[tuple[Batch, Floats | None]]

    def read(self, kind: str, start: int, stop: int) -> Iterator[Block]:
        for block in self.blocks:
            low, high = max(start, block.first), min(stop, block.first + len(block.rows))
            if block.kind == kind and low < high:
                yield Block(kind, low, block.rows[low - block.first : high - block.first])

    def episodes(self) -> Records:
        """(runs, episodes) EPISODE"""
        runs, episodes = self.variant.runs, self.variant.episodes
        return read_all(self.read, "episodes", runs * episodes, EPISODE).reshape(runs, episodes)

    def results(self) -> Records:
        """(runs,) RESULT"""
        return read_all(self.read, "results", self.variant.runs, RESULT)

    def summary(self) -> Summary:
        return summarize(self.variant, self.results(), self.world.table.has_goals)

    def curve(self, points: int | None = None, window: int | None = None) -> Curve:
        has_goals = self.world.table.has_goals
        return variant_curve(self.variant, self.batches, self.read, points, window, has_goals)

    def policy(self, run: int = 0, at: int | None = None) -> RunPolicy:
        return run_policy(self.world, self.variant, self.read, run, at)

    def q(self, run: int = 0, at: int | None = None) -> Floats:
        return run_q(self.variant, self.read, run, at)

    def snapshots(self) -> Snapshots:
        return snapshots(self.variant, self.read)


def train(layout: Layout | str, budget: int = 2_000_000, **job_fields: Any) -> list[Trained]:
    """Each variant of a job, on a layout or a built-in one's id. `budget` is each slice's.

    >>> [agent] = train("cliff-walking", algorithm="sarsa", episodes=2000, seed=0)
    """
    layout = catalogue()[layout] if isinstance(layout, str) else layout
    plan = plan_job(JobSpec(layout="in-memory", **job_fields), layout, sys.maxsize)
    trained = [
        Trained(compile_layout(layout.changed(**variant.changes)), variant, [], [])
        for variant in plan.variants
    ]
    for batch in plan.batches:
        own, piece = trained[batch.variant], None
        while not (piece and piece.done):
            piece = advance(own.world, own.variant, batch, piece and piece.checkpoint, budget)
            own.blocks.extend(piece.blocks)
        own.batches.append((batch, piece.moments))
    return trained


def warm_up() -> None:
    """Run every kernel once, so that no job waits for the compiler. The commonest come first."""
    algorithms = ["q_learning", "value_iteration", "policy_iteration", "random"]
    for gamma in (0.9, 1):  # Grading without discount has kernels of its own.
        for trained in train("slippery-5x5", gamma=gamma, runs=2, sweep={"algorithm": algorithms}):
            trained.policy()
            trained.curve()
