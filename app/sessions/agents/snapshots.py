"""Routes that take snapshots of the user's own agent, and show them as a job's are shown."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Response

from app.access.classroom import Best, record_best
from app.exports.drawings import Drawing, drawing_of
from app.exports.policies import (
    POLICY_FORMATS,
    PictureFields,
    PictureQuery,
    PolicyFormat,
    write_learned_policy,
)
from app.exports.tables import TableFormat, export_q_table, q_table_bytes
from app.http.context import Context, RequestContext
from app.http.listing import AnyRow
from app.http.openapi import schemas
from app.http.responses import encoded, json_response, streamed
from app.layouts.posted_policies import Options, PolicyQuery, graded, own_result, posted_policy
from app.layouts.store import StoredLayout, find_world
from app.sessions.agents import store
from app.sessions.agents.lookup import SessionRow
from app.sessions.registry import Sessions
from app.sessions.store import world_of
from app.settings import Settings
from app.storage.blobs import pack, unpack
from rlcore.arrays import Floats
from rlcore.exact.evaluation.mistakes import wrong_states
from rlcore.exact.evaluation.report import evaluate
from rlcore.exact.evaluation.request import EvaluationSpec, read_q
from rlcore.exact.solver.optimum import solve
from rlcore.exact.views import Report
from rlcore.learning.results.policies import Snapshots
from rlcore.refusal import Refusal
from rlcore.view import FloatRows, View, to_json
from rlcore.worlds.compiler import World, compile_layout

router = APIRouter(tags=["your own agent"])

At = Annotated[
    int | None, Query(ge=0, le=2**53, description="One of `/snapshots`. By default, the latest.")
]


@dataclass(frozen=True, kw_only=True)
class SessionPolicy(Report):
    at: int
    """The number of episodes that had finished when the snapshot was taken."""
    layout: str
    """The layout that it is graded on. With `changes`, that is the one in force at the time."""
    wrong_states: list[int]
    """Every state where the policy makes a mistake."""
    drawing: Drawing


@dataclass(frozen=True)
class SessionSnapshots(Snapshots):
    """The snapshots that a session's agent has sent."""

    digest: str | None
    """Of the latest snapshot. It changes if another one takes that snapshot's place."""


@dataclass(frozen=True)
class SessionQ(View):
    at: int
    q: FloatRows


@dataclass(frozen=True)
class _Place:
    """A moment of a session, with the layout that was in force then."""

    database: Path
    id: str
    at: int
    stored: StoredLayout

    def read(self) -> store.Snapshot:
        return store.read_snapshot(self.database, self.id, self.at)


def _shown(world: World, report: Report, place: _Place, q: Floats | None) -> SessionPolicy:
    wrong, optimum = wrong_states(world, report), solve(world, report.gamma).values
    drawing = drawing_of(world, report, wrong, name="max Q", q=q, truth=optimum)
    return SessionPolicy(
        **vars(report), at=place.at, layout=place.stored.id, wrong_states=wrong, drawing=drawing
    )


def _take(
    place: _Place, max_steps: int, body: bytes, query: PolicyQuery, settings: Settings
) -> tuple[bytes, store.Snapshot, Best | None]:
    world = compile_layout(place.stored.layout)
    posted = posted_policy(body, query, world, settings)
    if posted.spec.max_steps is None:
        posted = posted._replace(spec=posted.spec.model_copy(update={"max_steps": max_steps}))
    report = graded(world, posted)
    values: Any
    if posted.spec.q is not None:
        form, values = "q", read_q(world.table, posted.spec.q)
    elif report.probabilities is not None:
        form, values = "probabilities", report.probabilities
    else:
        form, values = "actions", report.actions
    grade = report.evaluation
    rules = (place.stored.id, grade.gamma, grade.max_steps)
    snapshot = store.Snapshot(place.id, place.at, *rules, grade.gap, form, pack(values))
    shown = _shown(world, report, place, values if form == "q" else None)
    return to_json(shown), snapshot, own_result(world, posted, report)


@router.post("/snapshots", **schemas(SessionPolicy, EvaluationSpec, 201))
async def take_snapshot(context: Context, row: SessionRow, query: Options) -> Response:
    """Grade your agent's Q-table or policy, and keep it. The body is that of `/evaluate`."""
    sessions, person, settings = context.service(Sessions), context.person, context.settings
    person.check_controls(row.owner)
    at = sessions.totals(row).episodes
    stored = await find_world(context, sessions.current_layout(row), world_of(row))
    place = _Place(context.database.path, row.id, at, stored)
    async with context.upload() as body:
        arguments = (place, row.max_steps, body, query, settings)
        content, snapshot, best = await context.compute(_take, *arguments)
    await sessions.save(row.id)  # After a crash, no snapshot may be ahead of the episodes.
    await context.database.write(store.put_snapshot, settings, person, snapshot)
    if best is not None and not stored.world and not person.teacher:
        await context.database.write(record_best, person.id, stored.id, best)
    return encoded(content, status=201)


def _digest(database: Path, id: str, at: int) -> str:
    snapshot = store.read_snapshot(database, id, at)
    digest = sha256(snapshot.data)
    digest.update(to_json([snapshot.layout, snapshot.gamma, snapshot.max_steps, snapshot.form]))
    return digest.hexdigest()[:16]


@router.get("/snapshots", **schemas(SessionSnapshots))
async def get_session_snapshots(context: Context, row: SessionRow) -> Response:
    """The numbers of episodes after which there is a snapshot, and each snapshot's exact gap."""
    rows = await context.database.read(store.list_snapshots, row.id)
    episodes, gaps = [each.episodes for each in rows], [each.gap for each in rows]
    path = context.database.path
    digest = await context.compute(_digest, path, row.id, episodes[-1]) if rows else None
    return json_response(SessionSnapshots(np.array(episodes, int), np.array(gaps, float), digest))


async def _find(context: RequestContext, row: AnyRow, at: int | None) -> _Place:
    found = await context.database.read(store.find_snapshot, row.id, at)
    stored = await find_world(context, found.layout, world_of(row))
    return _Place(context.database.path, row.id, found.episodes, stored)


def _policy(
    place: _Place, name: str | None, format: PolicyFormat | Literal["json"], query: PictureFields
) -> bytes:
    snapshot, world = place.read(), compile_layout(place.stored.layout)
    rules = {"gamma": snapshot.gamma, "max_steps": snapshot.max_steps}
    values = unpack(snapshot.data)
    spec = EvaluationSpec.model_validate({snapshot.form: values, **rules})
    report = evaluate(world, spec, format == "json")
    view = _shown(world, report, place, values if snapshot.form == "q" else None)
    title = f"{place.stored.title}: {name or 'your agent'}, after episode {place.at:,}"
    return write_learned_policy(world, view, view.drawing, format, title, query)


@router.get("/policy", **schemas(SessionPolicy))
async def get_session_policy(context: Context, row: SessionRow, at: At = None) -> Response:
    """A snapshot's policy, with its exact values and evaluation."""
    place = await _find(context, row, at)
    return await context.respond(_policy, place, row.name, "json", PictureFields())


@router.get("/policy.{format}", **schemas(POLICY_FORMATS))
async def export_session_policy(
    context: Context, row: SessionRow, format: PolicyFormat, query: PictureQuery, at: At = None
) -> Response:
    place = await _find(context, row, at)
    return await context.respond(_policy, place, row.name, format, query, format=format)


def _q(place: _Place) -> SessionQ:
    if (snapshot := place.read()).form != "q":
        detail = f"the snapshot at {place.at} holds a policy and no Q-table; read its `/policy`"
        raise Refusal("no_q_table", detail)
    return SessionQ(place.at, unpack(snapshot.data))


def _q_file(place: _Place, format: TableFormat) -> Iterator[bytes]:
    return export_q_table(format, _q(place).q, place.stored.layout.actions)


@router.get("/q", **schemas(SessionQ))
async def get_session_q(context: Context, row: SessionRow, at: At = None) -> Response:
    """A snapshot's Q-table: a row for each state, and a column for each action."""
    return await context.respond(_q, await _find(context, row, at))


@router.get("/q.{format}", **schemas(("csv", "npy")))
async def export_session_q(
    context: Context, row: SessionRow, format: TableFormat, at: At = None
) -> Response:
    place = await _find(context, row, at)
    file = await context.compute(_q_file, place, format)
    return streamed(context.chunks(file), format, q_table_bytes(place.stored.layout))
