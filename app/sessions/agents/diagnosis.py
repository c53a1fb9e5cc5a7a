"""Routes that show what a session's steps say about its agent."""

from dataclasses import replace
from typing import Literal

from fastapi import APIRouter, Response

from app.exports.policies import Panels, chosen_panels
from app.http.context import Context, RequestContext
from app.http.listing import AnyRow
from app.http.openapi import schemas
from app.http.responses import Picture
from app.layouts.store import StoredLayout, find_world
from app.sessions.agents import store
from app.sessions.agents.lookup import SessionRow
from app.sessions.registry import Sessions
from app.sessions.store import world_of
from rlcore.checker.diagnosis import Diagnosis, Earnings, diagnose
from rlcore.pictures.text import visits_text
from rlcore.refusal import Refusal
from rlcore.view import to_json
from rlcore.worlds.compiler import compile_layout

router = APIRouter(tags=["your own agent"])

Format = Literal["json", "txt", Picture]

_HAS_ROUNDS = "There is no diagnosis, because each round of this assignment has another world."


def _diagnosis(
    stored: StoredLayout,
    tally: bytes | None,
    earnings: Earnings,
    cap: int,
    has_rounds: bool,
    format: Format,
    panels: Panels,
) -> bytes | str:
    world = compile_layout(stored.layout)
    diagnosis = diagnose(store.tally_of(tally), earnings, world, cap)
    if has_rounds:
        diagnosis = replace(diagnosis, findings=[], visits=None, notes=[_HAS_ROUNDS])
    if format == "json":
        return to_json(diagnosis)
    if diagnosis.visits is None:
        raise Refusal("too_large", diagnosis.notes[0])
    visits = diagnosis.visits.sum(axis=1)
    chosen = chosen_panels(world, panels, format)
    if format == "txt":
        return visits_text(world, visits)
    from rlcore.pictures.grids import episode_figure

    title = f"{stored.title}: {diagnosis.steps:,} steps"
    return episode_figure(world, visits, [], None, title=title, format=format, panels=chosen)


async def _respond(
    context: RequestContext, row: AnyRow, format: Format, panels: Panels = None
) -> Response:
    sessions = context.service(Sessions)
    await context.while_connected(sessions.save_with_regrets(row.id))
    stored = await find_world(context, sessions.current_layout(row), world_of(row))
    tally = await context.database.read(store.read_tally, row.id)
    earnings = await context.database.read(store.read_earnings, row.id)
    arguments = stored, tally, earnings, row.max_steps, sessions.has_rounds(row), format, panels
    return await context.respond(_diagnosis, *arguments, format=format)


@router.get("/diagnosis", **schemas(Diagnosis))
async def get_diagnosis(context: Context, row: SessionRow) -> Response:
    """Where the agent has been, how well it chooses, and what seems to be wrong with it."""
    return await _respond(context, row, "json")


@router.get("/diagnosis.{format}", **schemas(("txt", "png", "svg")))
async def export_visits(
    context: Context, row: SessionRow, format: Literal["txt", Picture], panel: Panels = None
) -> Response:
    """A heat map of how often the agent has acted in each state."""
    return await _respond(context, row, format, panel)
