"""A session's snapshots and the tally of its steps, in the database."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, func, select

from app.access.quotas import RECORD_BYTES, check_room
from app.http.errors import not_found
from app.http.listing import AnyRow
from app.person import Person
from app.sessions.agents.recording import Recorded
from app.settings import Settings
from app.storage.blobs import pack_named, unpack_named
from app.storage.database import reader
from app.storage.schema import session_snapshots, session_tallies, sessions
from rlcore.arrays import Floats
from rlcore.checker.diagnosis import Earnings
from rlcore.checker.tally import Tally
from rlcore.refusal import Refusal

_TALLY = select(session_tallies.c.data).where(session_tallies.c.session == bindparam("id"))
_PUT_TALLY = session_tallies.insert().prefix_with("OR REPLACE")


class Snapshot(NamedTuple):
    """A row of `session_snapshots`."""

    session: str
    episodes: int
    layout: str
    gamma: float
    max_steps: int
    gap: float | None
    form: str
    data: bytes


def read_tally(connection: Connection, id: str) -> bytes | None:
    return connection.execute(_TALLY, {"id": id}).scalar_one_or_none()


def read_earnings(connection: Connection, id: str) -> Earnings:
    query = select(*(sessions.c[name] for name in Earnings._fields)).filter_by(id=id)
    if (row := connection.execute(query).one_or_none()) is None:
        raise not_found("session", id)
    return Earnings(*row)


def tally_of(blob: bytes | None) -> Tally:
    return Tally() if blob is None else Tally.from_arrays(unpack_named(blob))


def add_to_tally(connection: Connection, id: str, parts: list[Recorded]) -> tuple[Floats, int]:
    """Return the regrets of the episodes that finished, and how many bytes the tally grew."""
    old = read_tally(connection, id)
    tally = tally_of(old)
    finished = [
        tally.add(np.asarray(events), world.layout.digest, regrets, world.table.available)
        for world, regrets, events in parts
    ]
    new = pack_named(tally.arrays())
    connection.execute(_PUT_TALLY, {"session": id, "data": new})
    return np.concatenate(finished), len(new) - len(old or b"")


def put_snapshot(
    connection: Connection, settings: Settings, person: Person, snapshot: Snapshot
) -> None:
    """A snapshot replaces an earlier one with the same number of finished episodes."""
    columns, id = session_snapshots.c, snapshot.session
    key = {"session": id, "episodes": snapshot.episodes}
    size = RECORD_BYTES + len(snapshot.data)
    more = size - (connection.scalar(select(columns.bytes).filter_by(**key)) or 0)
    connection.execute(session_snapshots.delete().filter_by(**key))
    count = connection.execute(select(func.count()).where(columns.session == id)).scalar_one()
    what = "take snapshots less often, in a new session: this would be snapshot {} of this one"
    settings.check("max_session_snapshots", count + 1, what, "history_full")
    check_room(connection, settings, person, more)
    grown = sessions.update().filter_by(id=id).values(bytes=sessions.c.bytes + more)
    if not connection.execute(grown).rowcount:
        raise not_found("session", id)
    connection.execute(session_snapshots.insert(), snapshot._asdict() | {"bytes": size})


def list_snapshots(connection: Connection, id: str) -> Sequence[AnyRow]:
    columns = session_snapshots.c
    query = select(columns.episodes, columns.gap, columns.layout).filter_by(session=id)
    return connection.execute(query.order_by(columns.episodes)).all()


def find_snapshot(connection: Connection, id: str, at: int | None) -> AnyRow:
    """The number of episodes and the layout of a snapshot. By default, of the latest."""
    rows = list_snapshots(connection, id)
    if not rows:
        detail = "this session has no snapshot; post your Q-table or policy to its `/snapshots`"
        raise Refusal("not_ready" if at is None else "unknown_snapshot", detail, "at")
    nearest = rows[-1] if at is None else min(rows, key=lambda row: abs(row.episodes - at))
    if at not in (None, nearest.episodes):
        detail = f"there is no snapshot at {at}; the nearest is at {nearest.episodes}"
        raise Refusal("unknown_snapshot", detail, "at")
    return nearest


def read_snapshot(database: Path, id: str, at: int) -> Snapshot:
    query = select(*(session_snapshots.c[name] for name in Snapshot._fields))
    with reader(database).connect() as connection:
        row = connection.execute(query.filter_by(session=id, episodes=at)).one_or_none()
    if row is None:
        raise not_found("session", id)
    return Snapshot(*row)
