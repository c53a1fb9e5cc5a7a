"""Routes that stream a job's results as CSV or `.npy` files."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
import orjson
from fastapi import APIRouter, Query, Response
from numpy.typing import ArrayLike, NDArray

from app.exports.episodes import episode_columns
from app.exports.labels import row_of, swept_columns
from app.exports.sweeps import PARTS, STATISTICS
from app.exports.tables import TableFormat, check_whole, export_q_table, export_table, q_table_bytes
from app.http.context import Context
from app.http.listing import AnyRow
from app.http.openapi import schemas
from app.http.responses import csv_rows, streamed
from app.jobs import store
from app.jobs.reading import Results
from app.jobs.results import At, Index, Job, read_q
from app.storage.blobs import npy_header
from rlcore.arrays import Records
from rlcore.learning.records import RESULT, episode_record
from rlcore.refusal import Refusal
from rlcore.statistics.outputs import WEIGHTS

router = APIRouter(prefix="/jobs/{id}", tags=["results"])

Everything = Annotated[bool, Query(alias="all", description="Every run of every variant.")]
Columns = dict[str, ArrayLike]

_GRADED = (
    "value",
    "optimal_value",
    "gap",
    "optimal",
    "expected_return",
    "success_rate",
    "path_length",
)
_MEASURED = [name for name in RESULT.names or () if name not in ("grade", "estimate", "possible")]


def _swept(job: Results, taken: Sequence[str]) -> dict[str, NDArray[Any]]:
    return swept_columns([variant.params for variant in job.variants], taken)


def _q_file(
    job: Results, number: int, run: int, at: int | None, format: TableFormat
) -> Iterator[bytes]:
    return export_q_table(format, read_q(job, number, run, at).q, job.layout(number).actions)


def _all_q_file(job: Results) -> Iterator[bytes]:
    """(runs, states, actions) in the order of `runs.npy`. A run without a Q-table is all NaN.

    If the variants differ in size, NaN also fills what a smaller table lacks.
    """
    layouts = job.distinct_layouts()
    shape = max(each.n_states for each in layouts), max(len(each.actions) for each in layouts)
    finished = [job.runs(number)[0] for number in range(len(job.variants))]
    count = sum(map(len, finished))

    def chunks() -> Iterator[bytes]:
        yield npy_header(np.dtype("<f8"), (count, *shape))
        for number, (variant, runs) in enumerate(zip(job.variants, finished, strict=True)):
            if not variant.algorithm.has_q:
                yield from (np.full(shape, np.nan).tobytes() for _ in runs)
                continue
            written = 0
            name = WEIGHTS if variant.features else "q"
            for _, first, tables in job.reader(number)(name, 0, variant.runs):
                kept = tables[np.isin(first + np.arange(len(tables)), runs)]
                written += len(kept)
                if not variant.features and kept.shape[1:] == shape:
                    yield kept.tobytes()
                    continue
                for own in kept:  # One at a time, because the tables that are sent are far larger.
                    q = variant.features.estimates(own[None])[0] if variant.features else own
                    lacking = [(0, shape[0] - q.shape[0]), (0, shape[1] - q.shape[1])]
                    yield np.pad(q, lacking, constant_values=np.nan).tobytes()
            check_whole(written, len(runs))

    return chunks()


@router.get("/q.{format}", **schemas(("csv", "npy")))
async def export_q(
    context: Context,
    job: Job,
    format: TableFormat,
    variant: Index = 0,
    run: Index = 0,
    at: At = None,
    everything: Everything = False,
) -> Response:
    """One run's Q-table or, with `all`, every run's final one, in the order of `runs.npy`."""
    if not everything:
        file = await context.compute(_q_file, job, variant, run, at, format)
    elif format == "npy" and (variant, run, at) == (0, 0, None):
        file = await context.compute(_all_q_file, job)
    else:
        detail = "`all` gives every run's final Q-table; ask for `q.npy`, with no other field"
        raise Refusal("invalid_field", detail, "all")
    layouts = await context.compute(Results.distinct_layouts, job)
    return streamed(context.chunks(file), format, max(map(q_table_bytes, layouts)))


def _episodes_file(
    job: Results, number: int, run: int, everything: bool, format: TableFormat
) -> Iterator[bytes]:
    length, has_goals = job.variant(number, run).length, job.stored.layout.has_goals
    wanted = [(number, run * length, (run + 1) * length)]
    if everything:
        wanted = [
            (each, 0, variant.runs * variant.length) for each, variant in enumerate(job.variants)
        ]
    # A .npy file starts with its number of rows, so choose them now, while the job adds more.
    spans = [
        (each, *span)
        for each, start, stop in wanted
        for span in job.episode_spans(each, start, stop)
    ]
    record = episode_record(*(job.variant(each) for each, _, _ in wanted))
    # In a .npy file, text would make each row several times longer.
    swept = (
        _swept(job, ["variant", "run", "episode", *(record.names or ())]) if format == "csv" else {}
    )

    def columns(number: int, first: int, rows: Records) -> Columns:
        runs, episodes = np.divmod(first + np.arange(len(rows)), job.variant(number).length or 1)
        place: Columns = {"variant": number, "run": runs} if everything else {}
        return {
            **place,
            "episode": episodes + 1,
            **episode_columns(rows, has_goals),
            **row_of(swept, number),
        }

    def parts() -> Iterator[Columns]:
        yield columns(number, 0, np.empty(0, record))
        for each, start, stop in spans:
            for _, first, rows in job.reader(each)("episodes", start, stop):
                yield columns(each, first, rows)

    return export_table(format, sum(stop - start for _, start, stop in spans), parts(), swept)


@router.get("/episodes.{format}", **schemas(("csv", "npy")))
async def export_episodes(
    context: Context,
    job: Job,
    format: TableFormat,
    variant: Index = 0,
    run: Index = 0,
    everything: Everything = False,
) -> Response:
    """One run's episodes or, with `all`, the whole job's."""
    file = await context.compute(_episodes_file, job, variant, run, everything, format)
    return streamed(context.chunks(file), format)


def _runs_file(job: Results, format: TableFormat) -> Iterator[bytes]:
    parts: list[Columns] = []
    count, swept = 0, _swept(job, ["variant", "run", "seed", *_GRADED, *_MEASURED])
    for number, variant in enumerate(job.variants):
        runs, results = job.runs(number)
        count += len(runs)
        part: Columns = {"variant": number, "run": runs, "seed": variant.seed + runs}
        if (world := variant.world_of(0)) is not None:
            part["world"] = part["seed"] if variant.family else np.full(len(runs), world, np.uint64)
        part |= {name: results["grade"][name] for name in _GRADED}
        parts.append(
            {**part, **{name: results[name] for name in _MEASURED}, **row_of(swept, number)}
        )
    return export_table(format, count, parts, swept)


@router.get("/runs.{format}", **schemas(("csv", "npy")))
async def export_runs(context: Context, job: Job, format: TableFormat) -> Response:
    """A row for each finished run of each variant. The summaries are means of these rows."""
    file = await context.compute(_runs_file, job, format)
    held_bytes = RESULT.itemsize * sum(variant.runs for variant in job.variants)
    return streamed(context.chunks(file), format, held_bytes)


def _summary_csv(variants: Sequence[AnyRow]) -> bytes:
    statistics = [(name, part) for name in STATISTICS for part in PARTS]
    counts = ("runs", "converged_runs", "diverged_runs", "iterations")
    swept = swept_columns([orjson.loads(variant.params) for variant in variants], counts)
    rows: list[list[Any]] = [["variant", *swept, *counts, *map("_".join, statistics)]]
    for number, variant in enumerate(variants):
        summary = orjson.loads(variant.summary or "{}")
        row = [number, *(column.item(number) for column in swept.values())]
        row += [summary.get(name) for name in counts]
        rows.append(row + [(summary.get(name) or {}).get(part) for name, part in statistics])
    return csv_rows(rows)


@router.get("/summary.csv", **schemas(("csv",)))
async def export_summary(context: Context, job: Job) -> Response:
    """A row for each variant."""
    variants = await context.database.read(store.read_variants, job.id)
    return await context.respond(_summary_csv, variants, format="csv")
