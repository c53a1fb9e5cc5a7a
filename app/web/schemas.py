"""The defaults and bounds that the page's forms need, so that the page does not repeat them."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel

from app.assignments.specs import AssignmentSpec
from app.http.context import Context
from app.http.openapi import schemas
from rlcore.learning.registry import built_in_algorithms
from rlcore.learning.spec import job_spec
from rlcore.statistics.metrics import METRICS
from rlcore.view import View, to_json
from rlcore.worlds.families.kinds import FAMILIES, GridFamily
from rlcore.worlds.layout import GRID_NUMBERS, Layout
from rlcore.worlds.tiles import Tile

router = APIRouter(tags=["server"])

Fields = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class FamilySchemas(View):
    about: str
    is_grid: bool
    """Whether a grid's rules, such as `slip`, apply to it."""
    fields: Fields
    """Its numbers."""


@dataclass(frozen=True)
class FieldSchemas(View):
    """The JSON schema of each field. `/algorithms` has those of the algorithms' parameters."""

    layout: Fields
    tile: Fields
    job: Fields
    assignment: Fields
    grid_numbers: list[str]
    """The fields of a grid that a job may sweep."""
    metrics: dict[str, dict[str, str]]
    """The `title` and the `description` of each metric."""
    families: dict[str, FamilySchemas]
    max_preview_cells: int
    """The most cells of a layout that is solved without being stored."""


def _fields(model: type[BaseModel]) -> Fields:
    """An optional field is described by the schema of its value, without the choice of `null`."""
    fields: Fields = model.model_json_schema()["properties"]
    for schema in fields.values():
        if schema.get("anyOf", [])[1:] == [{"type": "null"}]:
            schema |= schema.pop("anyOf")[0]
    return {name: schema for name, schema in fields.items() if b'"$ref"' not in to_json(schema)}


@cache
def _field_schemas(max_preview_cells: int) -> bytes:
    layout, tile, job = _fields(Layout), _fields(Tile), _fields(job_spec(built_in_algorithms()))
    assignment, numbers = _fields(AssignmentSpec), list(GRID_NUMBERS)
    metrics = {
        name: {"title": each.title, "description": each.description}
        for name, each in METRICS.items()
    }
    families = {
        kind: FamilySchemas(
            about=family.__doc__ or "",
            is_grid=issubclass(family, GridFamily),
            fields={name: each for name, each in _fields(family).items() if name != "kind"},
        )
        for kind, family in FAMILIES.items()
    }
    return to_json(
        FieldSchemas(layout, tile, job, assignment, numbers, metrics, families, max_preview_cells)
    )


@router.get("/schemas", **schemas(FieldSchemas))
async def get_field_schemas(context: Context) -> Response:
    """The defaults and bounds of the simple fields of a layout, a tile, a job and an assignment."""
    return await context.respond(_field_schemas, context.settings.max_preview_cells)
