"""The ways in which students could come to know a world that an assignment is to hide."""

import hashlib
from collections.abc import Sequence
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from app.assignments.registry import Assignments
from app.assignments.state import Assignment
from app.http.context import RequestContext
from app.layouts.store import Layouts, StoredLayout, reserve_memory
from app.person import TEACHER
from app.storage.schema import assignments, layouts
from rlcore.refusal import quoted
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout
from rlcore.worlds.tiles import Kind

REOPENED = (
    "This assignment has been released, so students may have seen the world and can solve it "
    "without learning. Submissions that come after a release are shown as such."
)
ONE_WORLD = (
    "All students have the same world, so one who has learned it can pass a route to another. On "
    "a family, each student has their own world."
)


async def exposure_notes(
    context: RequestContext, stored: StoredLayout, assignment: Assignment | None = None
) -> list[str]:
    """The warnings for an assignment on this layout: a given one, or one that is yet to be set."""
    if stored.layout.family is not None:  # Knowing a family tells nothing of one's own world.
        return [REOPENED] if assignment is not None and assignment.was_released else []
    every, notes = context.service(Assignments), []
    copies = await _copies(context, stored)
    others = [
        other
        for other in every.by_id.values()
        if other is not assignment and (other.layout in copies or other.layout == stored.id)
    ]
    released = {other.layout for other in others if other.released}
    if stored.owner is None:
        notes.append(
            "This layout is built in, so students can read it, and may recognise it by its size "
            "and rewards. For marks that count, make a layout of your own."
        )
    elif stored.owner != TEACHER:
        notes.append("This layout is a student's, and that student can still read it.")
    elif (assignment.was_shared if assignment else stored.shared) and stored.id not in released:
        notes.append("This layout has been shared, so students may have kept it or its solution.")
    if assignment is not None and assignment.was_released:
        notes.append(REOPENED)
    readable = [copy for copy in copies.values() if copy.shared and copy.id not in released]
    if readable and stored.owner is not None:
        copy = readable[0]
        notes.append(
            f"This world is a copy of the {'shared' if copy.owner else 'built-in'} layout "
            f"{quoted(copy.title)}, which students can read and solve."
        )
    for other in others:
        if other.released and not every.hiding(other.layout):
            notes.append(f"Releasing {quoted(other.name)} has shown a copy of this world.")
        elif other.was_released:
            notes.append(f"{quoted(other.name)} was released, so students may know this world.")
        elif other.layout != stored.id:
            notes.append(f"Releasing {quoted(other.name)} will show a copy of this world.")
        if other.target_policy == "optimal" and not other.was_released:
            notes.append(f"{quoted(other.name)} gives students this world's optimal policy.")
    return notes


async def _copies(context: RequestContext, stored: StoredLayout) -> dict[str, StoredLayout]:
    """The shared layouts, and those of assignments, that have the same world as this one."""
    copies = {}
    for id in await context.database.read(_of_a_fitting_size, stored):
        other = await context.service(Layouts).read(id)
        if other.layout.base_states != stored.layout.base_states:
            continue
        if await _fingerprints(context, other) & await _fingerprints(context, stored):
            copies[id] = other
    return copies


def _of_a_fitting_size(connection: Connection, stored: StoredLayout) -> Sequence[str]:
    """A copy may have another horizon, which multiplies the number of states."""
    fits = layouts.c.n_states % stored.layout.base_states == 0
    known = layouts.c.shared | layouts.c.id.in_(select(assignments.c.layout))
    query = select(layouts.c.id).filter_by(n_actions=len(stored.layout.actions))
    query = query.where(fits, known, layouts.c.id != stored.id)
    return connection.scalars(query.order_by(layouts.c.number)).all()


async def _fingerprints(context: RequestContext, stored: StoredLayout) -> set[bytes]:
    found = context.service(Assignments).fingerprints
    if stored.id not in found:
        reserve_memory(context, stored)
        found[stored.id] = await context.compute(_fingerprints_of, stored.layout)
    return found[stored.id]


def _fingerprints_of(layout: Layout) -> set[bytes]:
    """A copy shares one of these: that of the transitions or, for a grid, that of the map.

    So it may have other names, symbols, γ, horizon or step cap, and a grid other rewards or slip.
    """
    if layout.family is not None:
        return set()
    world = compile_layout(layout.changed(horizon=0) if layout.horizon else layout)
    table = world.table
    found = {
        _digest(table.offsets, table.probability, table.next_state, table.reward, table.terminated)
    }
    if (grid := world.grid) is not None:
        found.add(_digest(np.array(grid.width), *(grid.where(kind) for kind in get_args(Kind))))
    return found


def _digest(*arrays: NDArray[Any]) -> bytes:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array).data)
    return digest.digest()
