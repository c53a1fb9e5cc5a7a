"""Sessions and their finished episodes in the database."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Table, bindparam, case, func, select
from sqlalchemy.exc import IntegrityError

from app.access.quotas import RECORD_BYTES, check_room
from app.http.errors import not_found
from app.http.listing import AnyRow, Filter, read_page
from app.layouts.store import check_exists
from app.person import Person
from app.sessions.agents.recording import Recorded
from app.sessions.agents.store import add_to_tally
from app.sessions.live import Totals
from app.sessions.specs import SessionSpec
from app.settings import Settings
from app.storage.blobs import pack, unpack
from app.storage.chunks import read_chunks
from app.storage.schema import assignments, new_id, session_blocks, session_regrets, sessions
from rlcore.arrays import Floats
from rlcore.learning.records import EPISODE, Chunk
from rlcore.worlds.changes import Change

_CHUNK_EPISODES = 1024  # New episodes are added to the last chunk until it has this many.

# Every read of a session goes through this query. The owner of a session on an assignment gets
# `None` for its layout and world until every assignment on that layout is released. So no response,
# filter or search can reveal it.
_IS_HIDDEN = (
    (sessions.c.owner == bindparam("viewer"))
    & sessions.c.assignment.is_not(None)
    & sessions.c.layout.in_(select(assignments.c.layout).filter_by(released=False))
)
_AS_SEEN = select(
    *(
        case((_IS_HIDDEN, None), else_=column).label(column.name)
        if column.name in ("layout", "world")
        else column
        for column in sessions.c
    )
)
_ONE = _AS_SEEN.where(sessions.c.id == bindparam("id"))

_EXISTS = select(sessions.c.id).filter_by(id=bindparam("id"))
_SET_TOTALS = sessions.update().filter_by(id=bindparam("session"))
_SET_TOTALS = _SET_TOTALS.values(bytes=sessions.c.bytes + bindparam("more_bytes"))


class Unsaved(NamedTuple):
    """What a session has done since it was last saved."""

    id: str
    totals: Totals
    episodes: list[tuple[float, int, bool]] | None  # `None` for a vector session, which keeps none.
    recorded: list[Recorded]  # The steps up to `totals`, or none if they must wait.
    on_assignment: bool


class _NewRows(NamedTuple):
    """One row for each of a session's latest episodes, up to episode `stop`."""

    id: str
    stop: int
    rows: NDArray[Any]


def create(
    connection: Connection,
    settings: Settings,
    person: Person,
    spec: SessionSpec,
    layout: str,
    world: int | None,
    max_steps: int,
    num_envs: int | None,
) -> AnyRow:
    for id in {layout, *(change.layout for change in spec.changes)}:
        check_exists(connection, id)
    check_room(connection, settings, person, RECORD_BYTES)
    if not person.teacher:
        count = connection.execute(select(func.count()).where(sessions.c.owner == person.id))
        what = "delete some of your sessions: this would be number {}"
        settings.check("student_sessions", count.scalar_one() + 1, what, "over_quota")
    row = Totals(0, 0, 0, 0.0)._asdict() | {
        "id": new_id("session"),
        "owner": person.id,
        "created_at": time.time(),
        "bytes": RECORD_BYTES,
        "layout": layout,
        "world": None if world is None else str(world),
        "assignment": spec.assignment,
        "max_steps": max_steps,
        "num_envs": num_envs,
        "name": spec.name,
        "changes": [change.model_dump() for change in spec.changes] or None,
    }
    try:
        connection.execute(sessions.insert(), row)
    except IntegrityError:  # The assignment has just been deleted.
        raise not_found("assignment", spec.assignment or "") from None
    return connection.execute(_ONE, {"viewer": person.id, "id": row["id"]}).one()


def read(connection: Connection, id: str, person: Person) -> AnyRow | None:
    return connection.execute(_ONE, {"viewer": person.id, "id": id}).one_or_none()


def world_of(row: AnyRow) -> int:
    """The number of the session's world. A layout that is not a family has only world 0."""
    return int(row.world or 0)


def changes_of(row: AnyRow) -> list[Change]:
    return [Change(**change) for change in row.changes or []]


def page(
    connection: Connection,
    person: Person,
    vector: bool,
    wanted: Filter,
    cursor: str | None,
    limit: int,
) -> tuple[Sequence[AnyRow], str | None]:
    query = _AS_SEEN.params(viewer=person.id).where(sessions.c.num_envs.is_not(None) == vector)
    if not person.staff:
        query = query.where(sessions.c.owner == person.id)
    return read_page(connection, wanted.apply(query, sessions.c.name), cursor, limit)


def rename(connection: Connection, id: str, name: str | None) -> None:
    connection.execute(sessions.update().filter_by(id=id).values(name=name))


def delete(connection: Connection, id: str) -> None:
    connection.execute(sessions.delete().filter_by(id=id))


def save(connection: Connection, changes: list[Unsaved]) -> None:
    totals, episodes, regrets = [], [], []
    for change in changes:
        id, stop, more_bytes = change.id, change.totals.episodes, 0
        if change.episodes:
            episodes.append(_NewRows(id, stop, np.array(change.episodes, EPISODE)))
            more_bytes += episodes[-1].rows.nbytes
        if change.recorded:
            try:
                finished, growth = add_to_tally(connection, id, change.recorded)
            except IntegrityError:  # The session has just been deleted.
                continue
            # The owner can read their stored bytes, and a packed tally's size depends on regrets.
            more_bytes += 0 if change.on_assignment else growth
            if change.episodes is not None and len(finished):
                regrets.append(_NewRows(id, stop, finished))
                more_bytes += finished.nbytes
        totals.append({"session": id, "more_bytes": more_bytes} | change.totals._asdict())
    _append(connection, session_blocks, episodes)
    _append(connection, session_regrets, regrets)
    if totals:
        connection.execute(_SET_TOTALS, totals)


def _append(connection: Connection, table: Table, additions: list[_NewRows]) -> None:
    """Add each session's rows to its last chunk or, if that is full, start a new chunk."""
    last = table.c.session == bindparam("id"), table.c.stop == bindparam("old_stop")
    unfilled = select(table.c.data).where(*last, table.c.stop - table.c.first < _CHUNK_EPISODES)
    extended, added = [], []
    for id, stop, rows in additions:
        key = {"id": id, "old_stop": stop - len(rows)}
        if (data := connection.scalar(unfilled, key)) is not None:
            joined = np.concatenate([unpack(data), rows])
            extended.append(key | {"stop": stop, "data": pack(joined)})
        elif connection.scalar(_EXISTS, {"id": id}):  # The session may have just been deleted.
            added.append(
                {"session": id, "first": stop - len(rows), "stop": stop, "data": pack(rows)}
            )
    if extended:
        connection.execute(table.update().where(*last), extended)
    if added:
        connection.execute(table.insert(), added)


def read_regrets(database: Path, id: str, start: int, stop: int) -> Floats | None:
    """The regrets of these episodes, with NaN where one was not kept. `None` if none was."""
    regrets = np.full(max(stop - start, 0), np.nan)
    for _, first, rows in read_chunks(database, session_regrets, {"session": id}, "", start, stop):
        regrets[first - start : first - start + len(rows)] = rows
    return None if np.isnan(regrets).all() else regrets


def read_episodes(database: Path, id: str, start: int, stop: int) -> Iterator[Chunk]:
    return read_chunks(database, session_blocks, {"session": id}, "episodes", start, stop)
