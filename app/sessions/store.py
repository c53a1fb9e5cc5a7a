"""Sessions and their finished episodes in the database."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, Executable, Table, bindparam, case, func, select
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

_CHUNK_EPISODES = 4096  # New episodes are added to the last chunk until it has this many.

# Every read of a session goes through this query. The owner of a session on an assignment gets
# `None` for its layout until every assignment on that layout is released. So no response, filter or
# search can reveal it.
_IS_HIDDEN = (
    (sessions.c.owner == bindparam("viewer"))
    & sessions.c.assignment.is_not(None)
    & sessions.c.layout.in_(select(assignments.c.layout).filter_by(released=False))
)
_AS_SEEN = select(
    *(column for column in sessions.c if column is not sessions.c.layout),
    case((_IS_HIDDEN, None), else_=sessions.c.layout).label("layout"),
)
_ONE = _AS_SEEN.where(sessions.c.id == bindparam("id"))

_SET_TOTALS = (
    sessions.update()
    .where(sessions.c.id == bindparam("session"))
    .values(bytes=sessions.c.bytes + bindparam("more_bytes"))
)


class Unsaved(NamedTuple):
    """What a session has done since it was last saved."""

    id: str
    totals: Totals
    episodes: list[tuple[float, int, bool]] | None  # `None` for a vector session, which keeps none.
    recorded: list[Recorded]  # The steps up to `totals`, or none if they must wait.
    on_assignment: bool


def create(
    connection: Connection,
    settings: Settings,
    person: Person,
    spec: SessionSpec,
    layout: str,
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
    if not person.teacher:
        query = query.where(sessions.c.owner == person.id)
    return read_page(connection, wanted.apply(query, sessions.c.name), cursor, limit)


def rename(connection: Connection, id: str, name: str | None) -> None:
    connection.execute(sessions.update().filter_by(id=id).values(name=name))


def delete(connection: Connection, id: str) -> None:
    connection.execute(sessions.delete().filter_by(id=id))


def save(connection: Connection, changes: list[Unsaved]) -> None:
    rows = []
    for change in changes:
        with suppress(IntegrityError):  # The session has just been deleted.
            more_bytes = _save_arrays(connection, change)
            rows.append(change.totals._asdict() | {"session": change.id, "more_bytes": more_bytes})
    if rows:
        connection.execute(_SET_TOTALS, rows)


def _save_arrays(connection: Connection, change: Unsaved) -> int:
    """Return the number of bytes that this adds to the session."""
    id, totals, episodes, recorded, on_assignment = change
    size = 0
    if episodes:
        size += _append(
            connection, session_blocks, id, totals.episodes, np.array(episodes, EPISODE)
        )
    if recorded:
        regrets, growth = add_to_tally(connection, id, recorded)
        # The owner can read their stored bytes, and a compressed tally's size depends on regrets.
        size += 0 if on_assignment else growth
        if episodes is not None and len(regrets):
            size += _append(connection, session_regrets, id, totals.episodes, regrets)
    return size


@cache
def _statements(table: Table) -> tuple[Executable, Executable, Executable]:
    """The statements that read the last chunk, extend it, and add a new one."""
    is_last = (table.c.session == bindparam("id")) & (table.c.stop == bindparam("at"))
    return select(table).where(is_last), table.update().where(is_last), table.insert()


def _append(connection: Connection, table: Table, id: str, stop: int, rows: NDArray[Any]) -> int:
    """Store the rows of the episodes that end at `stop`, and return their size."""
    read_last, extend, insert = _statements(table)
    place = {"id": id, "at": stop - len(rows)}
    last = connection.execute(read_last, place).one_or_none()
    if last is not None and last.stop - last.first < _CHUNK_EPISODES:
        data = pack(np.concatenate([unpack(last.data), rows]))
        connection.execute(extend, place | {"stop": stop, "data": data})
    else:
        chunk = {"session": id, "first": place["at"], "stop": stop, "data": pack(rows)}
        connection.execute(insert, chunk)
    return rows.nbytes


def read_regrets(database: Path, id: str, start: int, stop: int) -> Floats | None:
    """The regrets of these episodes, with NaN where one was not kept. `None` if none was."""
    regrets = np.full(max(stop - start, 0), np.nan)
    for _, first, rows in read_chunks(database, session_regrets, {"session": id}, "", start, stop):
        regrets[first - start : first - start + len(rows)] = rows
    return None if np.isnan(regrets).all() else regrets


def read_episodes(database: Path, id: str, start: int, stop: int) -> Iterator[Chunk]:
    return read_chunks(database, session_blocks, {"session": id}, "episodes", start, stop)
