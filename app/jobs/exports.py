"""Routes that stream a job's results as CSV or `.npy` files."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
import orjson
from fastapi import APIRouter, Query, Response
from numpy.typing import ArrayLike

from app.exports.episodes import episode_columns
from app.exports.tables import TableFormat, export_table
from app.http.context import Context
from app.http.listing import AnyRow
from app.http.openapi import schemas
from app.http.responses import csv_rows, streamed
from app.jobs import store
from app.jobs.reading import Results
from app.jobs.results import At, Index, Job, read_q
from app.storage.blobs import to_npy
from rlcore.arrays import Records
from rlcore.learning.records import EPISODE, RESULT
from rlcore.statistics.summaries import Figures
from rlcore.view import to_json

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
_MEASURED = [name for name in RESULT.names or () if name not in ("grade", "estimate")]


def _q_file(
    job: Results, number: int, run: int, at: int | None, format: TableFormat
) -> Iterator[bytes]:
    q = read_q(job, number, run, at).q
    if format == "npy":
        return iter([to_npy(q)])
    names = job.stored.layout.actions
    state = "state" + "_" * any(name == "state" for name in names)
    return export_table(
        format, len(q), [{state: np.arange(len(q)), **dict(zip(names, q.T, strict=True))}]
    )


@router.get("/q.{format}", **schemas(("csv", "npy")))
async def export_q(
    context: Context,
    job: Job,
    format: TableFormat,
    variant: Index = 0,
    run: Index = 0,
    at: At = None,
) -> Response:
    return streamed(
        context.chunks(await context.compute(_q_file, job, variant, run, at, format)), format
    )


def _episodes_file(
    job: Results, number: int, run: int, everything: bool, format: TableFormat
) -> Iterator[bytes]:
    length, has_goals = job.variant(number, run).episodes, job.stored.layout.has_goals
    wanted = [(number, run * length, (run + 1) * length)]
    if everything:
        wanted = [
            (each, 0, variant.runs * variant.episodes) for each, variant in enumerate(job.variants)
        ]
    # A running job goes on adding rows, and a .npy file states their number first.
    spans = [
        (each, *span)
        for each, start, stop in wanted
        for span in job.episode_spans(each, start, stop)
    ]

    def columns(number: int, first: int, rows: Records) -> Columns:
        runs, episodes = np.divmod(first + np.arange(len(rows)), job.variant(number).episodes or 1)
        place: Columns = {"variant": number, "run": runs} if everything else {}
        return place | {"episode": episodes + 1} | episode_columns(rows, has_goals)

    def parts() -> Iterator[Columns]:
        yield columns(number, 0, np.empty(0, EPISODE))
        for each, start, stop in spans:
            for _, first, rows in job.reader(each)("episodes", start, stop):
                yield columns(each, first, rows)

    return export_table(format, sum(stop - start for _, start, stop in spans), parts())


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
    count = 0
    for number, variant in enumerate(job.variants):
        runs, results = job.runs(number)
        count += len(runs)
        part: Columns = {"variant": number, "run": runs, "seed": variant.seed + runs}
        part |= {name: results["grade"][name] for name in _GRADED}
        parts.append(part | {name: results[name] for name in _MEASURED})
    return export_table(format, count, parts)


@router.get("/runs.{format}", **schemas(("csv", "npy")))
async def export_runs(context: Context, job: Job, format: TableFormat) -> Response:
    """A row for each finished run of each variant: what the summaries are means of."""
    return streamed(context.chunks(await context.compute(_runs_file, job, format)), format)


def _summary_csv(variants: Sequence[AnyRow]) -> bytes:
    figures = [
        (name, part) for name in Figures.__dataclass_fields__ for part in ("mean", "low", "high")
    ]
    counts = ("runs", "converged_runs", "diverged_runs", "iterations")
    swept = list(orjson.loads(variants[0].params))
    rows: list[list[Any]] = [["variant", *swept, *counts, *map("_".join, figures)]]
    for number, variant in enumerate(variants):
        params, summary = (
            orjson.loads(variant.params).values(),
            orjson.loads(variant.summary or "{}"),
        )
        row = [
            number,
            *(to_json(value).decode() if isinstance(value, dict) else value for value in params),
        ]
        row += [summary.get(name) for name in counts]
        rows.append(row + [(summary.get(name) or {}).get(part) for name, part in figures])
    return csv_rows(rows)


@router.get("/summary.csv", **schemas(("csv",)))
async def export_summary(context: Context, job: Job) -> Response:
    """A row for each variant."""
    variants = await context.database.read(store.read_variants, job.id)
    return await context.respond(_summary_csv, variants, format="csv")
