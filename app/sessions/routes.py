"""Routes that make, show, list and delete sessions and vector sessions."""

from fastapi import APIRouter, Response

from app.http.context import Call, Context
from app.http.listing import AnyRow, Cursor, PageSize
from app.http.openapi import shapes
from app.http.responses import answer, no_content
from app.sessions import store
from app.sessions.live import Single
from app.sessions.registry import stored_totals
from app.sessions.specs import SessionSpec, VectorSessionSpec
from app.sessions.views import (
    ActionSpace,
    ObservationSpace,
    SessionList,
    SessionSummary,
    SessionView,
)
from app.storage.schema import moment

router = APIRouter(tags=["sessions"])


def _summary(call: Context, row: AnyRow) -> SessionSummary:
    live = call.service.sessions.live.get(row.id)
    totals = stored_totals(row) if live is None else live.totals
    single = live if isinstance(live, Single) and live.path else None
    return SessionSummary(
        id=row.id,
        layout=row.layout,
        owner=row.owner,
        created_at=moment(row.created_at),
        max_steps=row.max_steps,
        num_envs=row.num_envs,
        reset_required=live is None or not live.environment.running,
        observation=single.environment.state if single else None,
        episode_steps=single.environment.steps if single else None,
        episode_return=single.episode_return if single else None,
        episodes=totals.episodes,
        successes=totals.successes,
        mean_return=totals.return_sum / totals.episodes if totals.episodes else None,
        steps=totals.steps,
    )


async def _shown(call: Context, row: AnyRow, status: int = 200) -> Response:
    layout = (await call.layout(row.layout)).layout
    live = call.service.sessions.live.get(row.id)
    view = SessionView(
        **vars(_summary(call, row)),
        observation_space=ObservationSpace(layout.n_states),
        action_space=ActionSpace(len(layout.actions), layout.actions),
        path=list(live.path) if isinstance(live, Single) else [],
    )
    return answer(view, status)


async def _create(call: Context, spec: SessionSpec, num_envs: int | None) -> Response:
    layout = (await call.layout(spec.layout)).layout
    cap = layout.step_cap if spec.max_steps is None else spec.max_steps
    row = await call.database.write(
        store.create, call.settings, call.person, spec.layout, cap, num_envs
    )
    return await _shown(call, row, 201)


async def _list(call: Context, vector: bool, cursor: str | None, limit: int) -> Response:
    rows, next_cursor = await call.database.read(store.page, call.person, vector, cursor, limit)
    return answer(SessionList(items=[_summary(call, row) for row in rows], next_cursor=next_cursor))


async def _delete(call: Context, id: str, vector: bool) -> Response:
    await call.service.sessions.row(id, call.person, vector)
    await call.service.sessions.delete(id)
    return no_content()


@router.post("/sessions", **shapes(SessionView, SessionSpec, 201))
async def create_session(call: Call) -> Response:
    """Make an environment to reset and step."""
    return await _create(call, await call.spec(SessionSpec), None)


@router.get("/sessions", **shapes(SessionList))
async def list_sessions(call: Call, cursor: Cursor = None, limit: PageSize = 100) -> Response:
    """Newest first."""
    return await _list(call, False, cursor, limit)


@router.get("/sessions/{id}", **shapes(SessionView))
async def get_session(call: Call, id: str) -> Response:
    return await _shown(call, await call.service.sessions.row(id, call.person, vector=False))


@router.delete("/sessions/{id}", **shapes(None, status=204))
async def delete_session(call: Call, id: str) -> Response:
    """Delete a session and its episodes."""
    return await _delete(call, id, vector=False)


@router.post("/vector-sessions", **shapes(SessionView, VectorSessionSpec, 201))
async def create_vector_session(call: Call) -> Response:
    """Make many environments that step together, as in Gymnasium's `SyncVectorEnv`."""
    spec = await call.spec(VectorSessionSpec)
    call.settings.check("max_envs", spec.num_envs, "`num_envs` is {}")
    return await _create(call, spec, spec.num_envs)


@router.get("/vector-sessions", **shapes(SessionList))
async def list_vector_sessions(
    call: Call, cursor: Cursor = None, limit: PageSize = 100
) -> Response:
    """Newest first."""
    return await _list(call, True, cursor, limit)


@router.get("/vector-sessions/{id}", **shapes(SessionView))
async def get_vector_session(call: Call, id: str) -> Response:
    return await _shown(call, await call.service.sessions.row(id, call.person, vector=True))


@router.delete("/vector-sessions/{id}", **shapes(None, status=204))
async def delete_vector_session(call: Call, id: str) -> Response:
    return await _delete(call, id, vector=True)
