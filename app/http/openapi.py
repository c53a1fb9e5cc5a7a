"""The OpenAPI document.

Routes read their own bodies and write their own JSON, so each names its types with `schemas`. The
schemas are built when the document is first asked for, and not at start-up.
"""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import TypeAdapter
from pydantic.json_schema import JsonSchemaMode

from app.http import errors
from app.http.responses import MEDIA_TYPES

_REFERENCE = "#/components/schemas/{model}"
_named: dict[type, JsonSchemaMode] = {errors.Problem: "serialization"}
_query_fields: dict[object, list[str]] = {}  # By each route's function.


def _json(kind: type, mode: JsonSchemaMode, media_type: str = "application/json") -> Any:
    _named[kind] = mode
    return {media_type: {"schema": {"$ref": _REFERENCE.format(model=kind.__name__)}}}


def schemas(
    gives: type | tuple[str, ...] | None, takes: type | str | None = None, status: int = 200
) -> dict[str, Any]:
    """Options for a route's decorator: its response's view or formats, and its body's spec.

    If the body is a file of text, `takes` is an example of it.
    """
    response: dict[str, Any] = {}
    if isinstance(gives, tuple):
        response["content"] = {MEDIA_TYPES[format]: {} for format in gives}
    elif gives is not None:
        response["content"] = _json(gives, "serialization")
    extra: dict[str, Any] = {"responses": {str(status): response}}
    if isinstance(takes, str):
        file = {"schema": {"type": "string"}, "example": takes}
        extra["requestBody"] = {"content": {"text/plain": file}}
    elif takes is not None:
        extra["requestBody"] = {"content": _json(takes, "validation")}
    return {"status_code": status, "openapi_extra": extra}


def query_fields(route: APIRoute) -> list[str]:
    """The names of the query fields that a route takes, as its documentation lists them."""
    if route.endpoint not in _query_fields:
        [operations] = get_openapi(title="route", version="1", routes=[route])["paths"].values()
        parameters = next(iter(operations.values())).get("parameters", [])
        _query_fields[route.endpoint] = [
            each["name"] for each in parameters if each["in"] == "query"
        ]
    return _query_fields[route.endpoint]


def build_document(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(
        title=app.title, version=app.version, description=app.description, routes=app.routes
    )
    adapters: list[tuple[type, JsonSchemaMode, TypeAdapter[Any]]] = [
        (kind, mode, TypeAdapter(kind)) for kind, mode in _named.items()
    ]
    definitions = TypeAdapter.json_schemas(adapters, ref_template=_REFERENCE)[1]["$defs"]
    token = {"type": "http", "scheme": "bearer", "description": "Needed only in a lab."}
    document["components"] = {"schemas": definitions, "securitySchemes": {"token": token}}
    document["security"] = [{"token": []}, {}]
    problem = _json(errors.Problem, "serialization", errors.MEDIA_TYPE)
    for path in document["paths"].values():
        for operation in path.values():
            operation["responses"].pop("422", None)
            operation["responses"]["4XX"] = {"description": "Refused", "content": problem}
            operation["responses"]["5XX"] = {"description": "Failed", "content": problem}
    return document
