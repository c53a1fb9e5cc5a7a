"""The FastAPI application: its routes, middleware and error handlers."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

from fastapi import APIRouter, FastAPI, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Route

import rlcore
from app.access import routes as access
from app.access.authentication import Authentication
from app.assignments import routes as assignments
from app.assignments import submissions
from app.assignments.marks import remarking
from app.assignments.marks import routes as marks
from app.gradebooks import routes as gradebooks
from app.http.context import Context
from app.http.errors import handle_error
from app.http.openapi import build_document, schemas
from app.http.responses import json_response
from app.jobs import exports, figures, results, summaries, tables, world_settings
from app.jobs import features as job_features
from app.jobs import routes as jobs
from app.layouts import exact, features, inspection
from app.layouts import routes as layouts
from app.lifecycle import Lifecycle
from app.sessions import history, openenv, stepping
from app.sessions import routes as sessions
from app.sessions.agents import checker
from app.sessions.agents import routes as agents
from app.term import routes as term
from app.web import routes as web
from rlcore.refusal import Refusal
from rlcore.view import View, to_json

DESCRIPTION = """Tabular reinforcement learning over REST.

Step a gridworld through a **session**, train agents in a **job**, and have any policy graded
exactly. Sessions also have a WebSocket, at `/v1/sessions/{id}/ws`.
"""

_FEATURES = [layouts, exact, inspection, features, checker]
_FEATURES += [sessions, stepping, history, agents, openenv]
_FEATURES += [jobs, world_settings, results, tables, job_features, figures, summaries, exports]
_FEATURES += [access, assignments, submissions, marks, remarking]
_FEATURES += [term, gradebooks]

router = APIRouter(tags=["server"])


@dataclass(frozen=True)
class Health(View):
    status: Literal["healthy"]


@router.get("/health", **schemas(Health))
async def health(context: Context) -> Response:
    """Respond with 503 if storage or the job runner has failed."""
    await context.service(Lifecycle).check_health()
    return json_response(Health("healthy"))


def create_app(lifecycle: Lifecycle) -> FastAPI:
    app = FastAPIOffline(
        title="gridlab",
        version=rlcore.__version__,
        description=DESCRIPTION,
        docs_url=None,  # `app/web` has the page, and uses the files that this serves.
        redoc_url=None,
        default_response_class=Response,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    document = cache(lambda: to_json(build_document(app)))
    app.router.routes[:0] = [
        *stepping.lean_routes,
        # This replaces FastAPI's own route, which would build the document on the event loop.
        Route("/openapi.json", lambda _: Response(document(), media_type="application/json")),
    ]
    for feature in _FEATURES:
        app.include_router(feature.router, prefix="/v1")
    app.include_router(router)
    web.add_page(app)

    for error in (Refusal, ValidationError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(error, handle_error)
    app.add_middleware(Authentication, services=lifecycle.services)
    if origins := lifecycle.settings.allowed_origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"]
        )
    return app
