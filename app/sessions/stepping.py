"""Routes that reset and step sessions, over HTTP and over a socket."""

from functools import lru_cache
from typing import Any

from fastapi import APIRouter, Request, Response, WebSocket
from starlette.routing import Route

from app.http import bodies
from app.http.context import RequestContext, refuse_unknown_query
from app.http.openapi import schemas
from app.http.responses import encoded
from app.sessions.registry import Sessions, is_vector_route
from app.sessions.sockets import converse
from app.sessions.specs import ResetSpec, StepSpec, VectorResetSpec, VectorStepSpec
from app.sessions.views import ResetResponse, StepResponse, VectorResetResponse, VectorStepResponse
from rlcore.refusal import Refusal
from rlcore.view import to_json

router = APIRouter(tags=["sessions"])


async def _act(request: Request) -> Response:
    """Serve all four routes. Starlette calls this directly, which is much faster than FastAPI."""
    context, scope = RequestContext(request), request.scope
    if scope["query_string"]:
        refuse_unknown_query(request, [])
    fields = bodies.decode(await bodies.receive(request, context.settings), context.settings)
    sessions = context.service(Sessions)
    act = sessions.step if scope["path"].endswith("/step") else sessions.reset
    vector = is_vector_route(request)
    return encoded(await act(scope["path_params"]["id"], context.person, vector, fields))


async def _documented(request: Request, id: str) -> Response:
    """FastAPI writes the OpenAPI document from this form of the route."""
    return await _act(request)


lean_routes = []
for path, name, description, options in [
    ("/sessions/{id}/step", "step", "Take one action.", schemas(StepResponse, StepSpec)),
    ("/sessions/{id}/reset", "reset", "Start an episode.", schemas(ResetResponse, ResetSpec)),
    (
        "/vector-sessions/{id}/step",
        "step_vector",
        "Take one action in each environment. One whose episode has ended is reset instead.",
        schemas(VectorStepResponse, VectorStepSpec),
    ),
    (
        "/vector-sessions/{id}/reset",
        "reset_vector",
        "Start an episode in each environment. Environment `i` is seeded with `seed + i`.",
        schemas(VectorResetResponse, VectorResetSpec),
    ),
]:
    lean_routes.append(Route(f"/v1{path}", _act, methods=["POST"]))
    router.post(path, name=name, description=description, **options)(_documented)


@lru_cache(maxsize=256)
def _action_in(message: bytes) -> int | str:
    """The result is cached, because an agent sends the same few messages again and again."""
    return StepSpec.model_validate_json(message).action


@router.websocket("/vector-sessions/{id}/ws")
@router.websocket("/sessions/{id}/ws")
async def session_socket(socket: WebSocket, id: str) -> None:
    sessions: Sessions = socket.scope["services"].get(Sessions)
    person, vector = socket.scope["person"], is_vector_route(socket)
    await sessions.row_to_step(id, person, vector)

    async def reply(message: Any) -> bytes:
        if isinstance(message, dict) and "reset" in message:
            fields = message.pop("reset")
            if not any(value is not None for value in message.values()):
                return await sessions.reset(id, person, vector, fields)
            if fields is not None:
                raise Refusal("invalid_field", "a message with `reset` holds nothing else", "reset")
        return await sessions.step(id, person, vector, message)

    await converse(socket, reply, to_json, lambda data: sessions.step_if_live(id, _action_in(data)))
