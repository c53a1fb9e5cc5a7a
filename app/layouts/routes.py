"""Routes that make, show and delete layouts."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Response

from app.http import bodies
from app.http.context import LARGE_BODY, Call, Context
from app.http.listing import Cursor, PageSize
from app.http.openapi import shapes
from app.http.responses import Picture, answer, encoded, no_content
from app.layouts.store import SMALL_OUTCOMES, StoredLayout, check_size, to_columns
from app.layouts.views import LayoutList, LayoutView, layout_view
from app.settings import Settings
from rlcore.pictures.text import world_text
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout
from rlcore.worlds.maps import MapOptions, read_map

router = APIRouter(prefix="/layouts", tags=["layouts"])

LayoutId = Annotated[str, Path(examples=["trap-4x3"])]


async def posted_layout(call: Context, body: bytes) -> Layout:
    """The layout that a body describes, with its base filled in."""
    large = len(body) > LARGE_BODY
    layout = await call.compute(bodies.parse, Layout, body, call.settings, large=large)
    if layout.base is None:
        return layout
    base = await call.layout(layout.base)
    return await call.compute(layout.over, base.layout, large=large or base.large)


def _checked_columns(layout: Layout, settings: Settings) -> dict[str, Any]:
    return to_columns(layout, check_size(layout, settings))


def _shown(stored: StoredLayout, status: int = 200) -> Response:
    return answer(layout_view(stored.id, stored.owner, stored.created_at, stored.layout), status)


async def _store(call: Context, layout: Layout) -> Response:
    large = layout.n_states > SMALL_OUTCOMES
    columns = await call.compute(_checked_columns, layout, call.settings, large=large)
    return _shown(await call.service.layouts.add(call.person, columns), 201)


@router.get("", **shapes(LayoutList))
async def list_layouts(call: Call, cursor: Cursor = None, limit: PageSize = 100) -> Response:
    """The built-in layouts, then the others, oldest first."""
    return answer(await call.service.layouts.page(call.person, cursor, limit))


@router.post("", **shapes(LayoutView, Layout, 201))
async def create_layout(call: Call) -> Response:
    """Store a grid, or any finite MDP as a table. A layout never changes once made."""
    async with call.upload() as body:
        return await _store(call, await posted_layout(call, body))


@router.post("/import", **shapes(LayoutView, bytes, 201))
async def import_layout(call: Call, options: Annotated[MapOptions, Query()]) -> Response:
    """Store a map file: text, CSV, JSON, Pacman or Moving AI. The answer shows how it was read."""
    base = None if options.base is None else (await call.layout(options.base)).layout
    async with call.upload("max_map_bytes") as body:
        cells, large = call.settings.max_cells, len(body) > LARGE_BODY // 10
        return await _store(
            call, await call.compute(read_map, body, options, base, cells, large=large)
        )


@router.get("/{id}", **shapes(LayoutView))
async def get_layout(call: Call, id: LayoutId) -> Response:
    return _shown(await call.layout(id))


@router.delete("/{id}", **shapes(None, status=204))
async def delete_layout(call: Call, id: str) -> Response:
    """A layout that sessions or jobs depend on cannot be deleted."""
    await call.service.layouts.delete(id, call.person)
    return no_content()


def _render(stored: StoredLayout, format: Literal["txt"] | Picture) -> bytes | str:
    world = compile_layout(stored.layout)
    if format == "txt":
        return world_text(world)
    from rlcore.pictures.grids import layout_figure

    return layout_figure(world, title=stored.title, format=format)


@router.get("/{id}/render.{format}", **shapes(("txt", "png", "svg")))
async def render_layout(call: Call, id: LayoutId, format: Literal["txt", Picture]) -> Response:
    """The grid, as text or as a picture."""
    stored = await call.layout(id)
    large = stored.large or format != "txt"
    return encoded(await call.compute(_render, stored, format, large=large), format)
