"""Running a job to its end in memory, with no server."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Floats, Records
from rlcore.learning.own.loading import own_learner, with_present_values
from rlcore.learning.plan import plan_job
from rlcore.learning.records import RESULT, Chunk, episode_record, read_all
from rlcore.learning.registry import Algorithm, built_in_algorithms, with_built_ins
from rlcore.learning.results.curves import Gathered, variant_curve
from rlcore.learning.results.policies import (
    RunPolicy,
    Snapshots,
    run_policy,
    run_q,
    run_table,
    snapshots,
)
from rlcore.learning.results.summaries import summarize
from rlcore.learning.running.batches import advance
from rlcore.learning.spec import job_spec
from rlcore.learning.variants import Batch, Variant
from rlcore.refusal import Refusal
from rlcore.spec import several
from rlcore.statistics.curves import Curve
from rlcore.statistics.summaries import Summary
from rlcore.stopping import interruptibly
from rlcore.worlds.any_layout import as_layout
from rlcore.worlds.compiler import World


@dataclass(frozen=True)
class Trained:
    """A variant with all its results."""

    worlds: list[World]  # The first run's, and then those of the job's `changes`.
    variant: Variant
    chunks: list[Chunk]
    batches: Gathered

    def __repr__(self) -> str:
        variant = self.variant
        return f"Trained({variant.algorithm.name!r}, params={variant.params}, runs={variant.runs})"

    def _repr_png_(self) -> bytes:
        """A notebook shows the curve of the returns or, for a planner, of the residuals."""
        from rlcore.pictures.curves import Series, curve_figure  # matplotlib is slow to load.

        curve, title = self.curve(), self.variant.algorithm.name
        name, band = next(iter(curve.bands.items()))
        unit, points = ("episode", curve.episodes) if curve.steps is None else ("step", curve.steps)
        series = Series(title, np.asarray(points), band.mean, band.low, band.high)
        x_label = "iteration" if self.variant.planner else unit
        return curve_figure([series], title=title, x_label=x_label, y_label=name, format="png")

    @property
    def world(self) -> World:
        return self.worlds[0]

    def read(self, name: str, start: int, stop: int) -> Iterator[Chunk]:
        for chunk in self.chunks:
            low, high = max(start, chunk.first), min(stop, chunk.first + len(chunk.rows))
            if chunk.name == name and low < high:
                yield Chunk(name, low, chunk.rows[low - chunk.first : high - chunk.first])

    def episodes(self, run: int | None = None) -> Records:
        """(runs, episodes) records, or one run's. With `total_steps`, a `run` must be given."""
        runs, length, record = self.variant.runs, self.variant.length, episode_record(self.variant)
        if run is not None:
            return read_all(self.read, "episodes", (run + 1) * length, record, run * length)
        if self.variant.by_steps:
            raise ValueError("with `total_steps`, runs differ in their episodes; give a `run`")
        return read_all(self.read, "episodes", runs * length, record).reshape(runs, length)

    def results(self) -> Records:
        """(runs,) records."""
        return read_all(self.read, "results", self.variant.runs, RESULT)

    def summary(self) -> Summary:
        return summarize(self.variant, self.results(), self.world.table.has_goals)

    def curve(self, points: int | None = None, window: int | None = None) -> Curve:
        has_goals = self.world.table.has_goals
        return variant_curve(self.variant, self.batches, self.read, points, window, has_goals)

    def policy(self, run: int = 0, at: int | None = None) -> RunPolicy:
        family = self.variant.family
        worlds = self.variant.worlds([family], run) if family else self.worlds
        return run_policy(worlds, self.variant, self.read, run, at)

    def q(self, run: int = 0, at: int | None = None) -> Floats:
        return run_q(self.variant, self.read, run, at)

    def table(self, name: str, run: int = 0, at: int | None = None) -> NDArray[Any]:
        """One of the tables that `keep` names."""
        return run_table(self.variant, self.read, name, run, at)

    def snapshots(self) -> Snapshots:
        return snapshots(self.worlds, self.variant, self.read)


def train(
    layout: Any, budget: int = sys.maxsize, compiled: bool = True, **fields: Any
) -> list[Trained]:
    """Each variant of a job, on a layout in any form. The other fields are a job's.

    An `algorithm`, set or swept, may be your own class. With `compiled=False` the learner runs in
    plain Python, so `print` and a debugger work. `budget` bounds the steps between checkpoints.

    >>> [agent] = train("cliff-walking", algorithm="sarsa", episodes=2000, seed=0)
    """
    own: list[Algorithm] = []
    names: set[str] = set()

    def named(algorithm: Any) -> Any:
        if not isinstance(algorithm, type):
            names.add(str(algorithm))
            return algorithm
        own.append(own_learner(with_present_values(algorithm)))
        if any(each.name == own[-1].name and each.code is not own[-1].code for each in own):
            raise Refusal("bad_learner", f"two classes are named {algorithm.__name__}; rename one")
        return own[-1].name

    def with_names(sweep: Any) -> Any:
        if isinstance(sweep, list | tuple):
            return list(map(with_names, sweep))
        if not isinstance(sweep, dict) or "algorithm" not in sweep:
            return sweep
        return sweep | {"algorithm": list(map(named, several(sweep["algorithm"])))}

    if "algorithm" in fields:
        fields["algorithm"] = named(fields["algorithm"])
    fields["sweep"] = with_names(fields.get("sweep"))
    for each in own:
        if each.digest and each.name in names & built_in_algorithms().keys():
            detail = f"`{each.name}` is both your class and a built-in algorithm; rename the class"
            raise Refusal("bad_learner", detail)
    changes = [dict(change) for change in several(fields.pop("changes", None) or [])]
    layouts = [as_layout(layout), *(as_layout(change.get("layout")) for change in changes)]
    fields["changes"] = [change | {"layout": "in-memory"} for change in changes]

    algorithms = with_built_ins(own)
    spec = job_spec(algorithms)(layout="in-memory", **fields)
    plan = plan_job(spec, layouts, algorithms, sys.maxsize)
    trained = [Trained(variant.worlds(layouts), variant, [], []) for variant in plan.variants]
    work = partial(_run_batches, plan.batches, trained, budget, compiled)
    if own and compiled:  # The user's code may hold a loop that never ends.
        interruptibly(work)
    else:
        work()
    return trained


def _run_batches(batches: list[Batch], trained: list[Trained], budget: int, compiled: bool) -> None:
    for batch in batches:
        each, checkpoint = trained[batch.variant], None
        while True:
            advanced = advance(
                each.worlds, each.variant, batch, checkpoint, budget=budget, compiled=compiled
            )
            each.chunks.extend(advanced.chunks)
            checkpoint = advanced.checkpoint
            if advanced.done:
                break
        each.batches.append((batch, advanced.moments))
    for each in trained:
        each.chunks.sort(key=lambda chunk: (chunk.name, chunk.first))


def warm_up(*names: str) -> None:
    """Compile these algorithms, and all that their results need."""
    for name in names:
        algorithm = built_in_algorithms()[name]
        many, fields = 1 if algorithm.planner else 8, dict[str, Any](algorithm=name, seed=0)
        if algorithm.produces.linear:
            fields |= {"features": {"kind": "groups", "bins": 5}, "episodes": 10}
        # A single run uses separate compiled code, and so does grading at γ = 1.
        for gamma, runs in ((0.9, 1), (1, many)):
            [trained] = train("slippery-5x5", gamma=gamma, runs=runs, **fields)
            trained.policy()
            trained.curve()
