"""Routes for the tables that a job keeps."""

from typing import Any

from fastapi import APIRouter, Response
from numpy.typing import NDArray

from app.http.context import Context
from app.http.openapi import schemas
from app.jobs.reading import Results
from app.jobs.results import At, Index, Job
from app.jobs.views import JobTable, JobTableHistory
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
