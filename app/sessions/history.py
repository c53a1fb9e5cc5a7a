"""Routes that show what a session has done: its grid, its episodes and their curve."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Response
from numpy.typing import ArrayLike, NDArray

from app.exports.curves import (
    CURVE_FORMATS,
    CurveAxes,
    CurveFields,
    CurveFormat,
    CurveQuery,
    Points,
    Window,
    curves_csv,
    draw_curves,
)
from app.exports.episodes import (
    LIMIT,
    Episodes,
    Limit,
    Offset,
    episode_columns,
    episode_series,
    episodes_page,
)
from app.exports.tables import TableFormat, export_table
from app.http.context import Context, RequestContext
from app.http.openapi import schemas
from app.http.responses import Picture, streamed
from app.layouts.store import StoredLayout, find_layout, find_world
from app.sessions.live import Single
from app.sessions.registry import Sessions
from app.sessions.store import changes_of, read_episodes, read_regrets, world_of
from rlcore.arrays import Floats
from rlcore.checker.tally import MAX_STATES, TOO_MANY_STATES
from rlcore.exact.evaluation.regret_notes import regret_notes
from rlcore.learning.records import EPISODE, Chunk
from rlcore.pictures.text import visits_text, world_text
from rlcore.refusal import Refusal
from rlcore.statistics.curves import Band, Curve, episodes_curve
from rlcore.worlds.compiler import compile_layout

router = APIRouter(prefix="/sessions/{id}", tags=["sessions"])

Visits = Annotated[bool, Query(description="Show how often this episode has been in each cell.")]


@dataclass(frozen=True)
class History:
    """A session's finished episodes: the saved ones, and then the ones that are not yet saved."""

    database: Path
    id: str
    stored: StoredLayout | None  # `None` if the world is hidden, or each round has another.
    later: list[StoredLayout]  # Those of the session's `changes`.
    max_steps: int
    saved: int
    unsaved: list[tuple[float, int, bool]]

    @property
    def total(self) -> int:
        return self.saved + len(self.unsaved)

    @property
    def _has_goals(self) -> bool:
        return self.stored is not None and self.stored.layout.has_goals

    def _regrets(self, start: int, stop: int) -> Floats | None:
        return None if self.stored is None else read_regrets(self.database, self.id, start, stop)

    def _notes(self, regrets: Floats | None) -> list[str]:
        if self.stored is None:
            return []
        if self.stored.layout.n_states > MAX_STATES:
            return [TOO_MANY_STATES]
        worlds = (compile_layout(each.layout) for each in (self.stored, *self.later))
        return regret_notes(worlds, None, regrets)

    def read(self, start: int, stop: int) -> Iterator[Chunk]:
        yield from read_episodes(self.database, self.id, start, min(stop, self.saved))
        first = max(start, self.saved)
        recent = self.unsaved[first - self.saved : max(stop - self.saved, 0)]
        yield Chunk("episodes", first, np.array(recent, EPISODE))

    def page(self, offset: int, limit: int) -> Episodes:
        chunks, has_goals = self.read(offset, offset + limit), self._has_goals
        regrets = self._regrets(offset, min(offset + limit, self.total))
        page = episodes_page(chunks, offset, self.total, has_goals)
        return replace(page, regrets=regrets, notes=self._notes(regrets))

    def table(self) -> Iterator[dict[str, ArrayLike]]:
        for _, first, rows in self.read(0, self.total):
            columns = episode_columns(rows, self._has_goals)
            yield {"episode": first + 1 + np.arange(len(rows)), **columns}

    def curve(self, points: int | None, window: int | None) -> Curve:
        names = episode_series(EPISODE, self._has_goals)
        curve = episodes_curve(self.read(0, self.total), self.total, points, window, names)
        regrets = self._regrets(0, self.total)
        curve = replace(curve, notes=self._notes(regrets))
        if regrets is None:
            return curve
        means = _window_means(regrets, np.asarray(curve.episodes), curve.window)
        band = Band(means, None, None, np.isfinite(means).astype(np.int32))
        changes: dict[str, Any] = {"regrets": band}
        return replace(curve, **changes)

    def curve_file(self, format: CurveFormat | Literal["json"], query: CurveFields) -> bytes:
        curve, stored = self.curve(query.points, query.window), self.stored
        if format == "csv":
            return curves_csv({0: curve})
        if stored is None:
            return draw_curves([("your agent", curve)], format, query, "Assignment", None)
        rules = None if stored.large else (stored.layout, self.max_steps)
        return draw_curves([("your agent", curve)], format, query, stored.title, rules)


def _window_means(values: Floats, ends: NDArray[np.integer], window: int) -> Floats:
    """The mean of the `window` values before each end. It is NaN if one of them is not finite."""
    known, starts = np.isfinite(values), np.maximum(ends - window, 0)
    sums, counts = (np.append(0, np.cumsum(each)) for each in (np.where(known, values, 0), known))
    all_known = counts[ends] - counts[starts] == ends - starts
    return np.where(all_known, (sums[ends] - sums[starts]) / (ends - starts), np.nan)


async def _history(context: RequestContext, id: str, regrets: bool = False) -> History:
    sessions = context.service(Sessions)
    row = await sessions.row_even_if_hidden(id, context.person, vector=False)
    has_one_world = row.layout is not None and not sessions.has_rounds(row)
    stored = await find_world(context, row.layout, world_of(row)) if has_one_world else None
    changes = changes_of(row) if stored else []
    later = [await find_layout(context, change.layout) for change in changes]
    if regrets and stored is not None:
        with suppress(Refusal):  # If the disk is full, the episodes can still be shown.
            await context.while_connected(sessions.save_with_regrets(id))
    live = sessions.live.get(id)
    saved, unsaved = (
        (live.saved.episodes, live.unsaved[:]) if isinstance(live, Single) else (row.episodes, [])
    )
    return History(context.database.path, id, stored, later, row.max_steps, saved, unsaved)


@router.get("/episodes", **schemas(Episodes))
async def get_session_episodes(
    context: Context, id: str, offset: Offset = 0, limit: Limit = LIMIT
) -> Response:
    """The finished episodes."""
    history = await _history(context, id, regrets=True)
    return await context.respond(history.page, offset, limit)


@router.get("/episodes.{format}", **schemas(("csv", "npy")))
async def export_session_episodes(context: Context, id: str, format: TableFormat) -> Response:
    history = await _history(context, id)
    return streamed(context.chunks(export_table(format, history.total, history.table())), format)


@router.get("/curve", **schemas(Curve))
async def get_session_curve(
    context: Context, id: str, points: Points = None, window: Window = None
) -> Response:
    """The finished episodes, smoothed and thinned."""
    history = await _history(context, id, regrets=True)
    return await context.respond(history.curve, points, window)


@router.get("/curve.{format}", **schemas(CURVE_FORMATS))
async def export_session_curve(
    context: Context, id: str, format: CurveFormat, query: CurveQuery
) -> Response:
    history = await _history(context, id, regrets=True)
    return await context.respond(history.curve_file, format, query, format=format)


@router.get("/curve/axes", **schemas(CurveAxes))
async def get_session_curve_axes(context: Context, id: str, query: CurveQuery) -> Response:
    """The labels, limits and reference lines of `curve.png`, for drawing the curve yourself."""
    history = await _history(context, id, regrets=True)
    return await context.respond(history.curve_file, "json", query)


def _draw(
    stored: StoredLayout,
    path: list[int],
    visits: dict[int, int] | None,
    format: Literal["txt", Picture],
) -> bytes | str:
    world, counts = compile_layout(stored.layout), None
    if visits is not None:
        counts = np.zeros(world.table.n_states, np.int64)
        counts[list(visits)] = list(visits.values())
    agent = path[-1] if path else None
    if format == "txt":
        return world_text(world, agent) if counts is None else visits_text(world, counts)
    from rlcore.pictures.grids import episode_figure

    return episode_figure(world, counts, path, agent, title=stored.title, format=format)


@router.get("/render.{format}", **schemas(("txt", "png", "svg")))
async def render_session_as(
    context: Context, id: str, format: Literal["txt", Picture], visits: Visits = False
) -> Response:
    """The grid with the agent on it. A picture shows this episode's path too."""
    sessions = context.service(Sessions)
    row = await sessions.row(id, context.person, vector=False)
    stored = await find_world(context, sessions.current_layout(row), sessions.current_world(row))
    live = sessions.live.get(id)
    path, counts = (list(live.path), dict(live.visits)) if isinstance(live, Single) else ([], {})
    return await context.respond(
        _draw, stored, path, counts if visits else None, format, format=format
    )


@router.get("/render", **schemas(("txt",)))
async def render_session(context: Context, id: str, visits: Visits = False) -> Response:
    """The grid as text, with `@` for the agent."""
    return await render_session_as(context, id, "txt", visits)
