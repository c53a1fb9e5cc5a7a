"""Routes that draw a job's variants together: their curves, and a statistic of the sweep."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import orjson
from fastapi import APIRouter, Query, Response

from app.exports.axes import AxisFields, AxisQuery
from app.exports.curves import (
    CURVE_FORMATS,
    CurveAxes,
    CurveFields,
    CurveFormat,
    CurveQuery,
    curves_csv,
    draw_curves,
)
from app.exports.sweeps import MOST_LINES, STATISTICS, SweepLines, write_sweep
from app.http.context import Context
from app.http.listing import AnyRow
from app.http.openapi import schemas
from app.jobs import store
from app.jobs.reading import Results
from app.jobs.results import AnyIndex, Index, Job
from rlcore.learning.results.fit_lines import fit_lines
from rlcore.learning.sweeps import used_params
from rlcore.learning.variants import Variant
from rlcore.refusal import Refusal
from rlcore.statistics.metrics import METRICS, Metric

router = APIRouter(prefix="/jobs/{id}", tags=["results"])

Variants = Annotated[
    list[Index] | None, Query(description="Repeat it for several. By default, all.")
]
Parameter = Annotated[str | None, Query(description="By default, the first swept number.")]
Statistic = Annotated[str | None, Query(description=f"One of {', '.join(STATISTICS)}.")]


def _title(job: Results) -> str:
    return job.stored.title + ("" if job.complete else " (unfinished)")


def _main_metric(variants: Collection[Variant]) -> Metric | None:
    """The first metric that every variant's algorithm always has, if there is one."""
    for name, metric in METRICS.items():
        if all(name in variant.produces.metrics for variant in variants):
            return metric
    return None


def usual_column(variants: Collection[Variant]) -> str | None:
    """The column that shows progress best, where that is not the first one."""
    if metric := _main_metric(variants):
        return metric.name
    return "cumulative_rewards" if any(variant.by_steps for variant in variants) else None


def _curves(
    job: Results,
    chosen: list[int] | None,
    run: int | None,
    format: CurveFormat | Literal["json"],
    query: CurveFields,
) -> bytes:
    variants = {number: job.variant(number) for number in chosen or range(len(job.variants))}
    if format != "csv" and len(variants) > MOST_LINES:
        detail = f"a figure holds at most {MOST_LINES} variants; choose some with `variant`"
        raise Refusal("too_large", detail, "variant")
    # Beside learners, a planner ignores `run` and `window`. Alone, it refuses them.
    has_learners = not all(variant.planner for variant in variants.values())
    curves = {
        number: job.curve(number, None, query.points, None)
        if has_learners and variant.planner
        else job.curve(number, run, query.points, query.window)
        for number, variant in variants.items()
    }
    if format == "csv":
        return curves_csv(curves, [variant.params for variant in job.variants])
    (number, first), rules = next(iter(variants.items())), None
    alike = (
        (each.layout_numbers, each.max_steps) == (first.layout_numbers, first.max_steps)
        for each in variants.values()
    )
    if all(alike) and (layout := job.layout_to_compare_with(number, run)):
        rules = (layout, first.max_steps)
    labelled = [(job.label(number), curve) for number, curve in curves.items()]
    query = replace(query, column=query.column or usual_column(variants.values()))
    fits = partial(fit_lines, [*variants.values()], job.stored.layout)
    return draw_curves(labelled, format, query, _title(job), rules, fits)


@router.get("/curve.{format}", **schemas(CURVE_FORMATS))
async def export_curve(
    context: Context,
    job: Job,
    format: CurveFormat,
    query: CurveQuery,
    variant: Variants = None,
    run: AnyIndex = None,
) -> Response:
    """The curves of all variants, or of the chosen ones."""
    return await context.respond(_curves, job, variant, run, format, query, format=format)


@router.get("/curve/axes", **schemas(CurveAxes))
async def get_curve_axes(
    context: Context, job: Job, query: CurveQuery, variant: Variants = None, run: AnyIndex = None
) -> Response:
    """The labels, limits and reference lines of `curve.png`, for drawing the curves yourself."""
    return await context.respond(_curves, job, variant, run, "json", query)


def _sweep(
    job: Results,
    rows: Sequence[AnyRow],
    format: CurveFormat | Literal["json"],
    x: str | None,
    y: str | None,
    query: AxisFields,
) -> bytes:
    variants = [(orjson.loads(params), orjson.loads(summary or "{}")) for params, summary in rows]
    if y is None and (metric := _main_metric(job.variants)):
        y = metric.mean_as
    used = [used_params(params, job.fields, job.algorithms) for params, _ in variants]
    return write_sweep(variants, used, format, x, y, query, _title(job))


@router.get("/sweep", **schemas(SweepLines))
async def get_sweep(
    context: Context, job: Job, query: AxisQuery, x: Parameter = None, y: Statistic = None
) -> Response:
    """The lines of `sweep.png`, for drawing them yourself."""
    rows = await context.database.read(store.read_variants, job.id)
    return await context.respond(_sweep, job, rows, "json", x, y, query)


@router.get("/sweep.{format}", **schemas(CURVE_FORMATS))
async def export_sweep(
    context: Context,
    job: Job,
    format: CurveFormat,
    query: AxisQuery,
    x: Parameter = None,
    y: Statistic = None,
) -> Response:
    """Statistic `y` against swept parameter `x`, with a line for each combination of the others."""
    rows = await context.database.read(store.read_variants, job.id)
    return await context.respond(_sweep, job, rows, format, x, y, query, format=format)
