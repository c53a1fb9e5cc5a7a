"""Sessions and their finished episodes in the database."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, func, select
from sqlalchemy.exc import IntegrityError

from app.access.quotas import RECORD_BYTES, check_room
from app.http.listing import AnyRow, Filter, read_page
from app.layouts.store import check_exists
from app.person import Person
from app.sessions.live import Totals
from app.sessions.specs import SessionSpec
from app.settings import Settings
from app.storage.blobs import pack, unpack
from app.storage.chunks import read_chunks
from app.storage.schema import new_id, session_blocks, sessions
from rlcore.arrays import Records
from rlcore.learning.records import EPISODE, Chunk
from rlcore.worlds.changes import Change

_BLOCK_EPISODES = 4096  # A shorter last block takes in the next episodes too.

_LAST_BLOCK = select(session_blocks).where(
    session_blocks.c.session == bindparam("id"), session_blocks.c.stop == bindparam("at")
)
_PUT_BLOCK = session_blocks.insert()
_GROW_BLOCK = session_blocks.update().where(
    session_blocks.c.session == bindparam("id"), session_blocks.c.stop == bindparam("at")
)
_SET_TOTALS = sessions.update().where(sessions.c.id == bindparam("session"))


class Unsaved(NamedTuple):
    """What a session has done since it was last saved."""

    id: str
    totals: Totals
    episodes: list[tuple[float, int, bool]] | None  # `None` for a vector session, which keeps none.


def create(
    connection: Connection,
    settings: Settings,
    person: Person,
    spec: SessionSpec,
    max_steps: int,
    num_envs: int | None,
) -> AnyRow:
    for layout in {spec.layout, *(change.layout for change in spec.changes)}:
        check_exists(connection, layout)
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
        "layout": spec.layout,
        "max_steps": max_steps,
        "num_envs": num_envs,
        "name": spec.name,
        "changes": [change.model_dump() for change in spec.changes] or None,
    }
    return connection.execute(sessions.insert().returning(sessions), row).one()


def read(connection: Connection, id: str) -> AnyRow | None:
    return connection.execute(select(sessions).filter_by(id=id)).one_or_none()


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
    query = select(sessions).where(sessions.c.num_envs.is_not(None) == vector)
    if not person.teacher:
        query = query.filter_by(owner=person.id)
    return read_page(connection, wanted.apply(query, sessions.c.name), cursor, limit)


def rename(connection: Connection, id: str, name: str | None) -> None:
    connection.execute(sessions.update().filter_by(id=id).values(name=name))


def delete(connection: Connection, id: str) -> None:
    connection.execute(sessions.delete().filter_by(id=id))


def save(connection: Connection, changes: list[Unsaved]) -> None:
    rows = []
    for id, totals, episodes in changes:
        size = RECORD_BYTES + (0 if episodes is None else totals.episodes * EPISODE.itemsize)
        rows.append(totals._asdict() | {"session": id, "bytes": size})
        if episodes:
            with suppress(IntegrityError):  # The session has just been deleted.
                _append(connection, id, totals.episodes, np.array(episodes, EPISODE))
    connection.execute(_SET_TOTALS, rows)


def _append(connection: Connection, id: str, stop: int, episodes: Records) -> None:
    place = {"id": id, "at": stop - len(episodes)}
    last = connection.execute(_LAST_BLOCK, place).one_or_none()
    if last is not None and last.stop - last.first < _BLOCK_EPISODES:
        data = pack(np.concatenate([unpack(last.data), episodes]))
        connection.execute(_GROW_BLOCK, place | {"stop": stop, "data": data})
    else:
        block = {"session": id, "first": place["at"], "stop": stop, "data": pack(episodes)}
        connection.execute(_PUT_BLOCK, block)


def read_episodes(database: Path, id: str, start: int, stop: int) -> Iterator[Chunk]:
    return read_chunks(database, session_blocks, {"session": id}, "episodes", start, stop)
