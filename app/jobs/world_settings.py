"""The route that says what a job takes from a layout, and which of its numbers it may sweep."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Response
from pydantic import TypeAdapter
from pydantic.fields import FieldInfo

from app.http.context import Context
from app.http.openapi import schemas
from app.layouts.routes import LayoutId
from app.layouts.store import find_layout
from rlcore.learning.layout_numbers import numbers_of
from rlcore.learning.spec import value_type
from rlcore.learning.variants import FALLBACK_CAP
from rlcore.view import View
from rlcore.worlds.layout import Layout

router = APIRouter(tags=["jobs"])


@dataclass(frozen=True)
class LayoutNumber(View):
    name: str
    description: str
    schema: dict[str, Any]
    value: Any
    """The layout's own."""
    of_family: bool


@dataclass(frozen=True)
class WorldSettings(View):
    id: str
    n_states: int
    is_family: bool
    automatic: dict[str, Any]
    """The values that a job takes from the layout unless it gives its own, such as `gamma`."""
    numbers: list[LayoutNumber]
    """Those that a job may sweep."""


def _number(name: str, field: FieldInfo, value: Any) -> LayoutNumber:
    schema = TypeAdapter(value_type(field)).json_schema()
    return LayoutNumber(
        name, field.description or "", schema, value, name not in Layout.model_fields
    )


def _settings(id: str, layout: Layout) -> WorldSettings:
    automatic: dict[str, Any] = {
        "gamma": layout.gamma,
        "max_steps": layout.step_cap or FALLBACK_CAP,
    }
    if layout.features is not None:
        automatic["features"] = layout.features.model_dump(exclude_none=True)
    numbers = [_number(name, *about) for name, about in numbers_of(layout).items()]
    return WorldSettings(id, layout.n_states, layout.family is not None, automatic, numbers)


@router.get("/layouts/{id}/settings", **schemas(WorldSettings))
async def get_world_settings(context: Context, id: LayoutId) -> Response:
    """What a form for a job on this layout needs to know."""
    stored = await find_layout(context, id)
    return await context.respond(_settings, stored.id, stored.layout)
