"""Routes that post, follow, rename, cancel and delete jobs."""

from collections.abc import AsyncIterator
from dataclasses import replace
from functools import lru_cache
from typing import Annotated, TypeVar

from fastapi import APIRouter, Query, Response

from app.http.context import Context, RequestContext
from app.http.listing import Cursor, Filtered, NameSpec, PageSize
from app.http.openapi import schemas
from app.http.responses import json_response, no_content, streamed
from app.jobs import store
from app.jobs.learners import Learners
from app.jobs.plans import checked_plan
from app.jobs.runner import Runner
from app.jobs.views import (
    ACTIVE,
    AlgorithmList,
    JobList,
    JobProgress,
    JobView,
    Status,
    job_progress,
)
from app.layouts.store import Layouts
from rlcore.learning.descriptions import describe_algorithms
from rlcore.learning.registry import built_in_algorithms
from rlcore.learning.spec import job_spec
from rlcore.refusal import Refusal
from rlcore.view import to_json

router = APIRouter(tags=["jobs"])

Wait = Annotated[float, Query(ge=0, le=86_400, description="Seconds to wait for the job to end.")]
Reference = Annotated[
    bool, Query(description="The job is only for comparison, so the class view leaves it out.")
]
Shown = TypeVar("Shown", bound=JobProgress)

_EVENT_SECONDS = 0.25
_QUIET_EVENTS = 40  # An event is sent after this many checks with no change, so proxies stay open.


def _current(context: RequestContext, shown: Shown) -> Shown:
    """Show a failure that could not be stored because the disk was full."""
    job = context.service(Runner).jobs.get(shown.id)
    return replace(shown, status="failed", error=job.error) if job and job.error else shown


async def _shown(context: RequestContext, id: str, status: int = 200) -> Response:
    return json_response(
        _current(context, await context.database.read(store.view, id, context.person)), status
    )


async def _wait(context: RequestContext, id: str, seconds: float) -> None:
    if seconds:
        await context.while_connected(context.service(Runner).wait(id, seconds))


@lru_cache(maxsize=1)
def _algorithms(learners: Learners, _digests: tuple[str | None, ...]) -> bytes:
    return to_json(AlgorithmList(items=describe_algorithms(learners.algorithms), next_cursor=None))


@router.get("/algorithms", **schemas(AlgorithmList))
async def list_algorithms(context: Context) -> Response:
    """The learners and planners, and the parameters of each."""
    learners = context.service(Learners)
    digests = tuple(each.digest for each in learners.algorithms.values())
    return await context.respond(_algorithms, learners, digests)


@router.post("/jobs", **schemas(JobView, job_spec(built_in_algorithms()), 202))
async def create_job(context: Context, wait: Wait = 0, reference: Reference = False) -> Response:
    """Train or plan in the background. Once accepted, a job survives any restart of the server."""
    learners = context.service(Learners)
    spec = await context.spec(learners.job_spec)
    ids = [spec.layout, *(change.layout for change in spec.changes)]
    layouts = [(await context.service(Layouts).get(id, context.person)).layout for id in ids]
    plan = await context.compute(checked_plan, spec, layouts, learners, context.settings)
    id = await context.database.write(
        store.create, context.settings, context.person, plan, reference
    )
    context.service(Runner).start(id, context.person, layouts, plan)
    await _wait(context, id, wait)
    return await _shown(context, id, 202)


@router.get("/jobs", **schemas(JobList))
async def list_jobs(
    context: Context,
    wanted: Filtered,
    status: Status | None = None,
    cursor: Cursor = None,
    limit: PageSize = 100,
) -> Response:
    """Newest first. `search` looks in the job's name and title, and in its layout's name."""
    page = await context.database.read(store.page, context.person, status, wanted, cursor, limit)
    return json_response(replace(page, items=[_current(context, item) for item in page.items]))


@router.get("/jobs/{id}", **schemas(JobView))
async def get_job(context: Context, id: str, wait: Wait = 0) -> Response:
    """A job's status, and the summary of each variant."""
    if wait:
        await context.database.read(store.read, id, context.person)
        await _wait(context, id, wait)
    return await _shown(context, id)


@router.get("/jobs/{id}/events", **schemas(("events",)))
async def follow_job(context: Context, id: str) -> Response:
    """Send events with `id`, `status`, `progress`, `steps` and `error`, until the job ends."""
    runner, token_hash = context.service(Runner), context.person.token_hash

    async def read() -> JobProgress:
        return _current(
            context, job_progress(await context.database.read(store.read, id, context.person))
        )

    async def events(latest: JobProgress) -> AsyncIterator[bytes]:
        while context.person.token_hash == token_hash:
            sent = latest
            yield b"data: " + to_json(sent) + b"\n\n"
            for _ in range(_QUIET_EVENTS):
                if sent.status not in ACTIVE or runner.closing:
                    return
                await runner.wait(id, _EVENT_SECONDS)
                try:
                    latest = await read()
                except Refusal:  # The job was deleted.
                    latest = replace(sent, status="cancelled")
                if latest != sent:
                    break

    return streamed(events(await read()), "events")


@router.patch("/jobs/{id}", **schemas(JobView, NameSpec))
async def rename_job(context: Context, id: str) -> Response:
    spec = await context.spec(NameSpec)
    await context.database.write(store.rename, id, context.person, spec.name)
    return await _shown(context, id)


@router.post("/jobs/{id}/cancel", **schemas(JobView))
async def cancel_job(context: Context, id: str) -> Response:
    """Stop a job and keep its results so far. A job that has ended stays as it is."""
    await context.database.read(store.read_to_change, id, context.person)
    await context.service(Runner).cancel(id)
    return await _shown(context, id)


@router.delete("/jobs/{id}", **schemas(None, status=204))
async def delete_job(context: Context, id: str) -> Response:
    """Stop a job and delete its results."""
    await context.database.read(store.read_to_change, id, context.person)
    context.interrupt(id)
    await context.service(Runner).delete(id)
    return no_content()
