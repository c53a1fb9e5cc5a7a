"""Routes that post, follow, cancel and delete jobs."""

from collections.abc import AsyncIterator
from dataclasses import replace
from functools import cache
from typing import Annotated, TypeVar

from fastapi import APIRouter, Query, Response

from app.http.context import Call, Context
from app.http.listing import Cursor, PageSize
from app.http.openapi import shapes
from app.http.responses import answer, encoded, no_content, streamed
from app.jobs import store
from app.jobs.plans import checked_plan
from app.jobs.views import (
    ACTIVE,
    AlgorithmList,
    JobList,
    JobProgress,
    JobView,
    Status,
    job_progress,
)
from rlcore.learning.algorithms import describe_algorithms
from rlcore.learning.spec import JobSpec
from rlcore.refusal import Refusal
from rlcore.view import to_json

router = APIRouter(tags=["jobs"])

Wait = Annotated[float, Query(ge=0, le=86_400, description="Seconds to wait for the job to end.")]
Shown = TypeVar("Shown", bound=JobProgress)

_EVENT_SECONDS = 0.25
_QUIET_EVENTS = 40  # After this many with no news, one is sent anyway, or a proxy would hang up.


def _current(call: Context, shown: Shown) -> Shown:
    """A job can fail at a time when the disk has no room to record it."""
    job = call.service.runner.jobs.get(shown.id)
    return replace(shown, status="failed", error=job.error) if job and job.error else shown


async def _shown(call: Context, id: str, status: int = 200) -> Response:
    return answer(_current(call, await call.database.read(store.view, id, call.person)), status)


async def _wait(call: Context, id: str, seconds: float) -> None:
    if seconds:
        await call.while_connected(call.service.runner.wait(id, seconds))


@cache
def _algorithms() -> bytes:
    return to_json(AlgorithmList(items=describe_algorithms(), next_cursor=None))


@router.get("/algorithms", **shapes(AlgorithmList))
async def list_algorithms(call: Call) -> Response:
    """The learners and planners, and the parameters of each."""
    return encoded(await call.compute(_algorithms))


@router.post("/jobs", **shapes(JobView, JobSpec, 202))
async def create_job(call: Call, wait: Wait = 0) -> Response:
    """Train or plan in the background. Once accepted, a job outlasts any restart of the server."""
    spec = await call.spec(JobSpec)
    stored = await call.layout(spec.layout)
    plan = await call.compute(checked_plan, spec, stored.layout, call.settings)
    id = await call.database.write(store.create, call.settings, call.person, plan)
    call.service.runner.start(id, call.person, stored, plan)
    await _wait(call, id, wait)
    return await _shown(call, id, 202)


@router.get("/jobs", **shapes(JobList))
async def list_jobs(
    call: Call, status: Status | None = None, cursor: Cursor = None, limit: PageSize = 100
) -> Response:
    """Newest first."""
    page = await call.database.read(store.page, call.person, status, cursor, limit)
    return answer(replace(page, items=[_current(call, item) for item in page.items]))


@router.get("/jobs/{id}", **shapes(JobView))
async def get_job(call: Call, id: str, wait: Wait = 0) -> Response:
    """A job's status, and the summary of each variant."""
    if wait:
        await call.database.read(store.read, id, call.person)
        await _wait(call, id, wait)
    return await _shown(call, id)


@router.get("/jobs/{id}/events", **shapes(("events",)))
async def follow_job(call: Call, id: str) -> Response:
    """Server-sent events, each with `id`, `status`, `progress`, `steps` and `error`, to the end."""
    runner, token_hash = call.service.runner, call.person.token_hash

    async def read() -> JobProgress:
        return _current(call, job_progress(await call.database.read(store.read, id, call.person)))

    async def events(latest: JobProgress) -> AsyncIterator[bytes]:
        while call.person.token_hash == token_hash:
            sent = latest
            yield b"data: " + to_json(sent) + b"\n\n"
            for _ in range(_QUIET_EVENTS):
                if sent.status not in ACTIVE or runner.closing:
                    return
                await runner.wait(id, _EVENT_SECONDS)
                try:
                    latest = await read()
                except Refusal:  # It was deleted.
                    latest = replace(sent, status="cancelled")
                if latest != sent:
                    break

    return streamed(events(await read()), "events")


@router.post("/jobs/{id}/cancel", **shapes(JobView))
async def cancel_job(call: Call, id: str) -> Response:
    """Stop a job and keep its results so far. A job that has ended stays as it is."""
    await call.database.read(store.read, id, call.person)
    await call.service.runner.cancel(id)
    return await _shown(call, id)


@router.delete("/jobs/{id}", **shapes(None, status=204))
async def delete_job(call: Call, id: str) -> Response:
    """Stop a job and delete its results."""
    await call.database.read(store.read, id, call.person)
    await call.service.runner.delete(id)
    return no_content()
