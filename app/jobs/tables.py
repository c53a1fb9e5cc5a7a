"""Routes for the tables that a job keeps."""

from typing import Any, Literal

from fastapi import APIRouter, Response
from numpy.typing import NDArray

from app.exports.axes import AxisFields, AxisQuery
from app.exports.curves import CURVE_FORMATS, CurveFormat
from app.exports.histories import TableChart, write_history
from app.http.context import Context
from app.http.openapi import schemas
from app.jobs.reading import Results
from app.jobs.results import At, Index, Job
from app.jobs.views import JobTable, JobTableHistory, KeptTables
from app.storage.blobs import to_npy
from rlcore.learning.results.policies import run_table, table_history

router = APIRouter(prefix="/jobs/{id}/tables", tags=["results"])


def _table(job: Results, name: str, number: int, run: int, at: int | None) -> JobTable:
    at = job.moment(number, run, at)
    table: NDArray[Any] = run_table(job.variant(number), job.reader(number), name, run, at)
    return JobTable(**vars(job.origin(number, run)), name=name, at=at, table=table)


def _table_file(job: Results, name: str, number: int, run: int, at: int | None) -> bytes:
    return to_npy(_table(job, name, number, run, at).table)


@router.get("/{name}.npy", **schemas(("npy",)))
async def export_table(
    context: Context, job: Job, name: str, variant: Index = 0, run: Index = 0, at: At = None
) -> Response:
    return await context.respond(_table_file, job, name, variant, run, at, format="npy")


@router.get("/{name}", **schemas(JobTable))
async def get_table(
    context: Context, job: Job, name: str, variant: Index = 0, run: Index = 0, at: At = None
) -> Response:
    """A table that the job's `keep` names, or a linear learner's `weights`, as a run left it."""
    return await context.respond(_table, job, name, variant, run, at)


def _history(job: Results, name: str, number: int) -> JobTableHistory:
    at, tables = table_history(job.variant(number), job.reader(number), name)
    return JobTableHistory(**vars(job.origin(number, 0)), name=name, at=at, tables=tables)


@router.get("/{name}/history", **schemas(JobTableHistory))
async def get_table_history(context: Context, job: Job, name: str, variant: Index = 0) -> Response:
    """A table at all the first run's snapshots, such as the weights over time."""
    return await context.respond(_history, job, name, variant)


@router.get("", **schemas(KeptTables))
async def list_tables(context: Context, job: Job, variant: Index = 0) -> Response:
    """The names of the tables that a variant keeps."""
    return await context.respond(_names, job, variant)


def _names(job: Results, number: int) -> KeptTables:
    return KeptTables(list(job.variant(number).kept))


def _chart(
    job: Results, name: str, number: int, format: CurveFormat | Literal["json"], query: AxisFields
) -> bytes:
    variant = job.variant(number)
    at, tables = table_history(variant, job.reader(number), name)
    by_action = name == "weights" and variant.features is not None and tables.ndim == 3
    return write_history(
        name,
        at,
        tables,
        format,
        query,
        unit="step" if variant.by_steps else "episode",
        title=f"{job.stored.title}: {job.label(number)}",
        row_names=job.layout(number).actions if by_action else (),
    )


@router.get("/{name}/chart", **schemas(TableChart))
async def get_table_chart(
    context: Context, job: Job, name: str, query: AxisQuery, variant: Index = 0
) -> Response:
    """The lines and axes of `chart.png`, for drawing them yourself."""
    return await context.respond(_chart, job, name, variant, "json", query)


@router.get("/{name}/chart.{format}", **schemas(CURVE_FORMATS))
async def export_table_chart(
    context: Context, job: Job, name: str, format: CurveFormat, query: AxisQuery, variant: Index = 0
) -> Response:
    """A table's entries over the first run's snapshots."""
    return await context.respond(_chart, job, name, variant, format, query, format=format)
