"""Reading one job's results out of the database, on a worker's thread or in its process."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from sqlalchemy import select

from app.exports.labels import label_in_job
from app.jobs.plans import stored_algorithms, stored_variants, sweeps_sizes
from app.jobs.views import Origin
from app.layouts.store import SMALL_OUTCOMES, StoredLayout
from app.storage.blobs import unpack
from app.storage.chunks import read_chunks
from app.storage.database import reader
from app.storage.schema import batches, job_blocks
from rlcore.arrays import Floats, Longs, Records
from rlcore.exact.evaluation.regret_notes import regret_notes
from rlcore.learning.records import RESULT, Chunk, Read
from rlcore.learning.registry import Algorithms
from rlcore.learning.results.curves import variant_curve
from rlcore.learning.results.policies import latest_snapshot
from rlcore.learning.variants import Batch, Variant
from rlcore.refusal import Refusal
from rlcore.statistics.curves import Curve
from rlcore.worlds.compiler import World, count_outcomes
from rlcore.worlds.families.numbered import SomeWorlds, numbered_world, shown_world
from rlcore.worlds.layout import Layout

_MOST_COMPARED_OUTCOMES = 700_000  # In all the worlds together, such as 2,000 default mazes.


@dataclass(frozen=True)
class Results:
    database: Path
    id: str
    spec: str
    learners: str
    stored: StoredLayout
    later_layouts: list[Layout]  # Those of the job's `changes`.
    complete: bool

    @property
    def layouts(self) -> list[Layout]:
        return [self.stored.layout, *self.later_layouts]

    @cached_property
    def fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = orjson.loads(self.spec)
        return fields

    @cached_property
    def algorithms(self) -> Algorithms:
        return stored_algorithms(self.learners)

    @property
    def variants(self) -> list[Variant]:
        return stored_variants(self.spec, self.learners, self.layouts)

    def variant(self, number: int, run: int | None = None, field: str = "variant") -> Variant:
        """A variant. If it or the run does not exist, the request is refused."""
        variants = self.variants
        if number >= len(variants):
            detail = f"there is no variant {number}; this job's are 0 to {len(variants) - 1}"
            raise Refusal("not_found", detail, field)
        if run is not None and run >= variants[number].runs:
            detail = f"there is no run {run}; this variant's are 0 to {variants[number].runs - 1}"
            raise Refusal("not_found", detail, "run")
        return variants[number]

    def origin(self, number: int, run: int | None) -> Origin:
        variant = self.variant(number, run)
        seed = variant.seed + (run or 0)
        return Origin(
            variant=number,
            params=variant.params,
            label=self.label(number),
            run=run,
            seed=seed,
            world=shown_world(variant.world if run is None else variant.world_of(run)),
            complete=self.complete,
        )

    def label(self, number: int) -> str:
        return label_in_job(self.variant(number).params, self.fields, self.algorithms)

    def layout(self, number: int) -> Layout:
        """The job's layout, with a variant's numbers."""
        return self.variant(number).layout(self.stored.layout)

    def distinct_layouts(self) -> list[Layout]:
        """A layout of each size that the variants have."""
        if not sweeps_sizes(self.spec):
            return [self.stored.layout]
        distinct = {str(each.layout_numbers): each for each in self.variants}
        return [variant.layout(self.stored.layout) for variant in distinct.values()]

    def layout_to_compare_with(self, number: int, run: int | None) -> Layout | None:
        """The worlds of one run or of all, for a curve's reference lines, if that is affordable."""
        variant, layout = self.variant(number, run), self.layout(number)
        count = variant.runs if variant.family and run is None else 1
        size = max(count_outcomes(layout), layout.n_states)
        if self.later_layouts or size > SMALL_OUTCOMES or count * size > _MOST_COMPARED_OUTCOMES:
            return None
        if count > 1:
            return SomeWorlds.of(layout, variant.seed, count)
        return numbered_world(layout, variant.world_of(run or 0) or 0)

    def worlds(self, number: int, run: int = 0) -> list[World]:
        return self.variant(number, run).worlds(self.layouts, run)

    def regret_notes(self, number: int, run: int, regrets: Floats | None) -> list[str]:
        """What to read beside these regrets of a run, if it measures any."""
        if regrets is None:
            return []
        return regret_notes(self.worlds(number, run), self.variant(number).gamma, regrets)

    def reader(self, number: int) -> Read:
        def read(name: str, start: int, stop: int) -> Iterator[Chunk]:
            key: dict[str, str | int] = {"job": self.id, "variant": number, "kind": name}
            return read_chunks(self.database, job_blocks, key, name, start, stop)

        return read

    def moment(self, number: int, run: int, at: int | None) -> int | None:
        """The snapshot to show. While the first run is unfinished, the default is its latest."""
        self.variant(number, run)
        read = self.reader(number)
        if at is not None or run > 0 or self.complete or next(read("results", 0, 1), None):
            return at
        return latest_snapshot(read)

    def episode_spans(self, number: int, start: int, stop: int) -> list[tuple[int, int]]:
        """Which of these rows of a variant's episodes are stored so far."""
        query = select(job_blocks.c.first, job_blocks.c.stop).order_by(job_blocks.c.stop)
        query = query.filter_by(job=self.id, variant=number, kind="episodes")
        spans: list[tuple[int, int]] = []
        with reader(self.database).connect() as connection:
            found = connection.execute(
                query.where(job_blocks.c.stop > start, job_blocks.c.first < stop)
            )
            for first, end in found:
                begin = spans.pop()[0] if spans and spans[-1][1] == first else max(first, start)
                spans.append((begin, min(end, stop)))
        return spans

    def runs(self, number: int) -> tuple[Longs, Records]:
        """The runs of a variant that have finished, and their results."""
        chunks = list(self.reader(number)("results", 0, self.variant(number).runs))
        runs = (first + np.arange(len(rows)) for _, first, rows in chunks)
        return (
            np.concatenate([np.empty(0, np.int64), *runs]),
            np.concatenate([np.empty(0, RESULT), *(chunk.rows for chunk in chunks)]),
        )

    def curve(self, number: int, run: int | None, points: int | None, window: int | None) -> Curve:
        """The curve of one run, or of all the variant's runs if `run` is `None`."""
        variant, read = self.variant(number, run), self.reader(number)
        draw = partial(variant_curve, variant, read=read, points=points, window=window)
        has_goals = self.stored.layout.has_goals
        if run and variant.planner:
            detail = "only a planner's first run keeps its residuals; leave `run` out"
            raise Refusal("not_found", detail, "run")
        if run is not None:
            return draw([(Batch(number, run, 1), None)], has_goals=has_goals)
        query = select(batches.c.first_run, batches.c.runs, batches.c.moments)
        with reader(self.database).connect() as connection:
            rows = connection.execute(query.filter_by(job=self.id, variant=number)).all()
        gathered = [
            (Batch(number, first, runs), blob and unpack(blob)) for first, runs, blob in rows
        ]
        return draw(gathered, has_goals=has_goals)
