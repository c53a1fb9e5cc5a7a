"""Routes that make, show, list, rename and delete sessions and vector sessions."""

from collections.abc import Iterable

from fastapi import APIRouter, Response

from app.assignments.registry import Assignments
from app.http.context import Context, RequestContext
from app.http.listing import AnyRow, Cursor, Filtered, NameSpec, PageSize
from app.http.openapi import schemas
from app.http.responses import json_response, no_content
from app.layouts.store import find_layout
from app.layouts.views import ActionSpace, ObservationSpace, numbered_actions
from app.sessions import store
from app.sessions.hidden import Hidden
from app.sessions.live import Single
from app.sessions.registry import Sessions, is_vector_route
from app.sessions.specs import SessionSpec, VectorSessionSpec
from app.sessions.views import ChangeView, SessionList, SessionSummary, SessionView
from app.storage.schema import moment
from rlcore.worlds.changes import check_layouts_match
from rlcore.worlds.families.numbered import check_world, shown_world

router = APIRouter(tags=["sessions"])


def _numbered(live: Single, row: AnyRow, states: Iterable[int]) -> list[int]:
    """Some states, in the numbering that the person who asks may see."""
    if isinstance(live, Hidden) and row.layout is None:
        return [live.numbering.states.item(state) for state in states]
    return list(states)


def _summary(context: RequestContext, row: AnyRow) -> SessionSummary:
    sessions = context.service(Sessions)
    live, totals = sessions.live.get(row.id), sessions.totals(row)
    single = live if isinstance(live, Single) and live.path else None
    return SessionSummary(
        id=row.id,
        name=row.name,
        layout=row.layout,
        world=None if row.world is None else shown_world(sessions.current_world(row)),
        assignment=row.assignment,
        owner=row.owner,
        created_at=moment(row.created_at),
        max_steps=row.max_steps,
        num_envs=row.num_envs,
        reset_required=live is None or not live.environment.running,
        observation=_numbered(single, row, [single.environment.state])[0] if single else None,
        episode_steps=single.environment.steps if single else None,
        episode_return=single.episode_return if single else None,
        episodes=totals.episodes,
        successes=None if row.layout is None else totals.successes,
        mean_return=totals.return_sum / totals.episodes if totals.episodes else None,
        steps=totals.steps,
    )


async def _shown(context: RequestContext, row: AnyRow, status: int = 200) -> Response:
    if row.layout is None:
        assignment = context.service(Assignments).get(row.assignment)
        n_states, actions = assignment.n_states, numbered_actions(assignment.n_actions)
    else:
        layout = (await find_layout(context, row.layout)).layout
        n_states, actions = layout.n_states, ActionSpace(len(layout.actions), layout.actions)
    live = context.service(Sessions).live.get(row.id)
    view = SessionView(
        **vars(_summary(context, row)),
        observation_space=ObservationSpace(n_states),
        action_space=actions,
        changes=[ChangeView(**change) for change in row.changes or []],
        current_layout=row.layout and context.service(Sessions).current_layout(row),
        path=_numbered(live, row, live.path) if isinstance(live, Single) else [],
    )
    return json_response(view, status)


async def _world_and_cap(context: RequestContext, spec: SessionSpec) -> tuple[str, int | None, int]:
    """A new session's layout by id, its world if that is a family, and its default step cap."""
    if spec.layout is None:
        assignment = context.service(Assignments).find(spec.assignment or "", context.person)
        assignment.check_open()
        assignment.check_step_cap(spec.max_steps)
        if not assignment.is_family:
            return assignment.layout, None, assignment.max_steps
        enrolment = await context.service(Assignments).enrol(assignment.id, context.person)
        return assignment.layout, enrolment.worlds[enrolment.round].number, assignment.max_steps
    layout = (await find_layout(context, spec.layout)).layout
    check_world(layout, spec.world)
    layout.check_step_cap(spec.max_steps)
    for id in dict.fromkeys(change.layout for change in spec.changes):
        other = (await find_layout(context, id)).layout
        await context.compute(check_layouts_match, layout, other, id)
    return spec.layout, None if layout.family is None else spec.world, layout.step_cap


async def _create(context: RequestContext, spec: SessionSpec, num_envs: int | None) -> Response:
    layout, world, default_cap = await _world_and_cap(context, spec)
    cap = default_cap if spec.max_steps is None else spec.max_steps
    row = await context.database.write(
        store.create, context.settings, context.person, spec, layout, world, cap, num_envs
    )
    return await _shown(context, row, 201)


async def _row(context: RequestContext, id: str) -> AnyRow:
    vector = is_vector_route(context.request)
    return await context.service(Sessions).row_even_if_hidden(id, context.person, vector)


@router.post("/sessions", **schemas(SessionView, SessionSpec, 201))
async def create_session(context: Context) -> Response:
    """Make an environment to reset and step."""
    return await _create(context, await context.spec(SessionSpec), None)


@router.post("/vector-sessions", **schemas(SessionView, VectorSessionSpec, 201))
async def create_vector_session(context: Context) -> Response:
    """Make many environments that step together, as in Gymnasium's `SyncVectorEnv`."""
    spec = await context.spec(VectorSessionSpec)
    context.settings.check("max_envs", spec.num_envs, "`num_envs` is {}")
    return await _create(context, spec, spec.num_envs)


@router.get("/vector-sessions", name="list_vector_sessions", **schemas(SessionList))
@router.get("/sessions", **schemas(SessionList))
async def list_sessions(
    context: Context, wanted: Filtered, cursor: Cursor = None, limit: PageSize = 100
) -> Response:
    """Newest first. `search` looks in the names of the session and of its layout."""
    rows, next_cursor = await context.database.read(
        store.page, context.person, is_vector_route(context.request), wanted, cursor, limit
    )
    return json_response(
        SessionList(items=[_summary(context, row) for row in rows], next_cursor=next_cursor)
    )


@router.get("/vector-sessions/{id}", name="get_vector_session", **schemas(SessionView))
@router.get("/sessions/{id}", **schemas(SessionView))
async def get_session(context: Context, id: str) -> Response:
    return await _shown(context, await _row(context, id))


@router.patch(
    "/vector-sessions/{id}", name="rename_vector_session", **schemas(SessionView, NameSpec)
)
@router.patch("/sessions/{id}", **schemas(SessionView, NameSpec))
async def rename_session(context: Context, id: str) -> Response:
    spec = await context.spec(NameSpec)
    context.person.check_controls((await _row(context, id)).owner)
    await context.database.write(store.rename, id, spec.name)
    return await _shown(context, await _row(context, id))


@router.delete("/vector-sessions/{id}", name="delete_vector_session", **schemas(None, status=204))
@router.delete("/sessions/{id}", **schemas(None, status=204))
async def delete_session(context: Context, id: str) -> Response:
    """Delete a session and its episodes."""
    context.person.check_controls((await _row(context, id)).owner)
    await context.service(Sessions).delete(id)
    context.interrupt(id)
    return no_content()
