"""Routes that put a job's summaries and comparisons into words."""

from collections.abc import Sequence

import orjson
from fastapi import APIRouter, Response

from app.exports.curves import Column, chosen_column, columns_of, quantity_of
from app.exports.summaries import StatisticList, statistics_of, summaries_text
from app.exports.verdicts import CurveEnd, Verdict, verdict_on
from app.http.context import Context
from app.http.listing import AnyRow
from app.http.openapi import schemas
from app.jobs import store
from app.jobs.figures import usual_column
from app.jobs.reading import Results
from app.jobs.results import Index, Job
from rlcore.learning.results.curves import last_points
from rlcore.refusal import Refusal

router = APIRouter(prefix="/jobs/{id}", tags=["results"])


def _statistics(job: Results) -> StatisticList:
    return StatisticList(statistics_of(job.variants, job.stored.layout.has_goals))


@router.get("/statistics", **schemas(StatisticList))
async def get_statistics(context: Context, job: Job) -> Response:
    """The statistics of the summaries that say something about this job, and their meanings."""
    return await context.respond(_statistics, job)


def _summary_text(job: Results, rows: Sequence[AnyRow]) -> bytes:
    summaries = [orjson.loads(row.summary or "{}") for row in rows]
    labelled = [(job.label(number), summary) for number, summary in enumerate(summaries)]
    return summaries_text(labelled, _statistics(job).items).encode()


@router.get("/summary.txt", **schemas(("txt",)))
async def export_summary_text(context: Context, job: Job) -> Response:
    """The means of the job's `/statistics`, with a row for each variant."""
    rows = await context.database.read(store.read_variants, job.id)
    return await context.respond(_summary_text, job, rows, format="txt")


def _verdict(job: Results, a: int, b: int, column: str | None) -> Verdict:
    numbers, variants = (a, b), [job.variant(a, field="a"), job.variant(b, field="b")]
    if not job.complete:
        raise Refusal("not_ready", "curves are compared at their ends; wait for the job to succeed")
    curves = [job.curve(number, None, None, None) for number in numbers]
    column = chosen_column(column or usual_column(variants), columns_of(curves))
    if column == "residuals" or not all(column in curve.bands for curve in curves):
        return Verdict(None, "")
    ends = [
        CurveEnd(
            job.label(number),
            f"{'step' if variant.by_steps else 'episode'} {variant.length:,}",
            last_points(variant, job.reader(number), column, curve.window),
        )
        for number, variant, curve in zip(numbers, variants, curves, strict=True)
    ]
    quantity, _, smoothing = quantity_of(column, curves).partition(", ")
    return verdict_on(ends[0], ends[1], column, quantity + f" ({smoothing})" * bool(smoothing))


@router.get("/curve/verdict", **schemas(Verdict))
async def get_verdict(
    context: Context, job: Job, a: Index = 0, b: Index = 1, column: Column = None
) -> Response:
    """Compare the ends of two variants' curves. If one lacks the column, the sentence is empty."""
    return await context.respond(_verdict, job, a, b, column)
