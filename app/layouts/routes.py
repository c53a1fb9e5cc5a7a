"""Routes that make, show, rename and delete layouts."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Response
from pydantic import ConfigDict

from app.access.roles import TeacherContext
from app.http import bodies
from app.http.context import Context, RequestContext
from app.http.listing import Cursor, NameSpec, Owner, PageSize, Search
from app.http.openapi import schemas
from app.http.responses import Picture, json_response, no_content
from app.layouts.store import (
    Layouts,
    StoredLayout,
    check_size,
    find_layout,
    find_world,
    to_columns,
)
from app.layouts.views import Coordinates, LayoutList, LayoutView, layout_view
from app.settings import Settings
from rlcore.pictures.text import world_text
from rlcore.refusal import Refusal
from rlcore.spec import Flag, Spec, is_given
from rlcore.view import to_json
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.coordinates import coordinates_of
from rlcore.worlds.families.kinds import MAX_WORLD
from rlcore.worlds.layout import Layout
from rlcore.worlds.maps import MapOptions, may_hold_table, read_map
from rlcore.worlds.tables.long_json import parse_layout_json

router = APIRouter(prefix="/layouts", tags=["layouts"])

LayoutId = Annotated[str, Path(examples=["trap-4x3"])]
WorldQuery = Annotated[int, Query(ge=0, le=MAX_WORLD, description="Which world of a family.")]


_MAP_EXAMPLE = "...G\n.#.X\nS...\n"


class Sharing(Spec):
    model_config = ConfigDict(json_schema_extra={"examples": [{"shared": True}]})

    shared: Flag
    """Whether students can read the layout."""


class NewLayout(Layout):
    """A world: give `grid`, `table`, `P` and `R`, `transitions`, `family`, or a `base`."""

    shared: Flag = False
    """For the teacher: whether students can read the layout."""


class ImportOptions(MapOptions):
    shared: bool = False
    """For the teacher: whether students can read the layout."""


def _parse_layout(body: bytes, settings: Settings) -> tuple[Layout, bool]:
    parse = partial(bodies.decode, settings=settings)
    fields = parse_layout_json(body, parse, settings.max_outcomes)
    shared = fields.pop("shared", None) if isinstance(fields, dict) else None
    return Layout.model_validate(fields), is_given(shared) and Sharing(shared=shared).shared


async def posted_layout(context: RequestContext, body: bytes) -> tuple[Layout, bool]:
    """The layout that a body describes, with its base filled in, and whether to share it."""
    layout, shared = await context.compute(_parse_layout, body, context.settings)
    if layout.base is None:
        return layout, shared
    base = await find_layout(context, layout.base)
    return await context.compute(layout.over, base.layout), shared


def _checked_columns(layout: Layout, settings: Settings) -> dict[str, Any]:
    return to_columns(layout, check_size(layout, settings))


async def _shown(
    context: RequestContext, stored: StoredLayout, status: int = 200, world: int = 0
) -> Response:
    layout = stored.layout
    view = partial(layout_view, stored.id, stored.owner, stored.shared, stored.created_at, layout)
    is_quick = layout.grid is not None or (layout.table is not None and not stored.large)
    return json_response(view(world) if is_quick else await context.compute(view, world), status)


async def _store(context: RequestContext, layout: Layout, shared: bool) -> Response:
    if shared and not context.person.teacher:
        raise Refusal("forbidden", "only the teacher can share a layout; remove `shared`", "shared")
    columns = await context.compute(_checked_columns, layout, context.settings)
    columns["shared"] = shared
    return await _shown(context, await context.service(Layouts).add(context.person, columns), 201)


@router.get("", **schemas(LayoutList))
async def list_layouts(
    context: Context,
    search: Search = "",
    owner: Owner = None,
    cursor: Cursor = None,
    limit: PageSize = 100,
) -> Response:
    """The built-in layouts, then the others, oldest first. With `owner`, newest first.

    `search` looks in names and descriptions.
    """
    page = await context.service(Layouts).page(context.person, search, owner, cursor, limit)
    return json_response(page)


@router.post("", **schemas(LayoutView, NewLayout, 201))
async def create_layout(context: Context) -> Response:
    """Store a grid, or any finite MDP as a table. Its rules cannot change later."""
    async with context.upload() as body:
        return await _store(context, *await posted_layout(context, body))


def _read_file(body: bytes, options: MapOptions, base: Layout | None, settings: Settings) -> Layout:
    if len(body) > settings.max_map_bytes and not may_hold_table(body, options):
        settings.check("max_map_bytes", len(body), "the map file has {} bytes", "body_too_large")
    return read_map(body, options, base, settings.max_cells, settings.max_outcomes)


@router.post("/import", **schemas(LayoutView, _MAP_EXAMPLE, 201))
async def import_layout(context: Context, options: Annotated[ImportOptions, Query()]) -> Response:
    """Store a map (text, CSV, JSON, Pacman or Moving AI), or a table as a CSV of transitions.

    The response shows how the file was read.
    """
    base = None if options.base is None else (await find_layout(context, options.base)).layout
    async with context.upload() as body:
        layout = await context.compute(_read_file, body, options, base, context.settings)
        return await _store(context, layout, options.shared)


@router.get("/{id}", **schemas(LayoutView))
async def get_layout(context: Context, id: LayoutId, world: WorldQuery = 0) -> Response:
    return await _shown(context, await find_layout(context, id), world=world)


def _coordinates(layout: Layout) -> Coordinates:
    return Coordinates(coordinates_of(layout))


@router.get("/{id}/coordinates", **schemas(Coordinates))
async def get_coordinates(context: Context, id: LayoutId, world: WorldQuery = 0) -> Response:
    """Named numbers for each state: a table's own or `row` and `column`, the items, and `t`."""
    stored = await find_world(context, id, world)
    return await context.respond(_coordinates, stored.layout)


def _spec(layout: Layout) -> bytes:
    return to_json(layout.spec())


@router.get("/{id}/spec", **schemas(("json",)))
async def get_layout_spec(
    context: Context,
    id: LayoutId,
    world: Annotated[int | None, Query(ge=0, le=MAX_WORLD)] = None,
) -> Response:
    """The layout as it was given, without the defaults. It can be posted or imported again.

    With `world`, it is that world of a family, as an ordinary grid or table.
    """
    stored = await (find_layout(context, id) if world is None else find_world(context, id, world))
    if stored.layout.table is not None:
        what = "the table has {} outcomes to list"
        context.settings.check(
            "max_mdp_entries", stored.n_outcomes // (stored.layout.horizon or 1), what
        )
    return await context.respond(_spec, stored.layout)


@router.patch("/{id}", **schemas(LayoutView, NameSpec))
async def rename_layout(context: Context, id: str) -> Response:
    spec = await context.spec(NameSpec)
    return await _shown(
        context, await context.service(Layouts).rename(id, context.person, spec.name)
    )


@router.put("/{id}/shared", **schemas(LayoutView, Sharing))
async def share_layout(context: TeacherContext, id: str) -> Response:
    """Let students read a layout, or make it private again."""
    spec = await context.spec(Sharing)
    return await _shown(
        context, await context.service(Layouts).share(id, context.person, spec.shared)
    )


@router.delete("/{id}", **schemas(None, status=204))
async def delete_layout(context: Context, id: str) -> Response:
    """A layout that sessions, jobs or assignments depend on cannot be deleted."""
    await context.service(Layouts).delete(id, context.person)
    context.interrupt(id)
    return no_content()


def _render(stored: StoredLayout, format: Literal["txt"] | Picture) -> bytes | str:
    world = compile_layout(stored.layout)
    if format == "txt":
        return world_text(world)
    from rlcore.pictures.grids import layout_figure

    return layout_figure(world, title=stored.title, format=format)


@router.get("/{id}/render.{format}", **schemas(("txt", "png", "svg")))
async def render_layout(
    context: Context, id: LayoutId, format: Literal["txt", Picture], world: WorldQuery = 0
) -> Response:
    """The grid, as text or as a picture."""
    stored = await find_world(context, id, world)
    return await context.respond(_render, stored, format, format=format)
