"""Layouts in the database."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import orjson
from cachetools import LRUCache
from sqlalchemy import Connection, bindparam, func, or_, select
from sqlalchemy.exc import IntegrityError

from app.access.quotas import RECORD_BYTES, check_room
from app.compute.workers import working_bytes
from app.http.context import RequestContext
from app.http.errors import not_found
from app.http.listing import read_page, searched
from app.layouts.views import LayoutList, layout_summary
from app.person import TEACHER, Person
from app.settings import Settings
from app.storage.blobs import pack_named, unpack_named
from app.storage.database import Database
from app.storage.schema import assignments, bests, jobs, layouts, new_id, sessions
from rlcore.refusal import Refusal, quoted
from rlcore.worlds.catalogue import LARGE_LAYOUTS, Outline, catalogue
from rlcore.worlds.compiler import count_outcomes
from rlcore.worlds.families.numbered import check_world, numbered_world
from rlcore.worlds.features.kinds import GivenFeatures
from rlcore.worlds.features.matrix import count_features
from rlcore.worlds.layout import Layout
from rlcore.worlds.outcomes import Outcomes

_CACHE_BYTES = 100 * 2**20
SMALL_OUTCOMES = 40_000
_EXISTS = select(layouts.c.id).filter_by(id=bindparam("id"))
_SUMMARY = [column for column in layouts.c if column.name not in ("fields", "arrays")]


@dataclass(frozen=True)
class StoredLayout:
    id: str
    owner: str | None
    shared: bool
    created_at: float
    n_outcomes: int
    layout: Layout
    world: int | None = None  # If it is set, `layout` is this world of the stored family.

    @property
    def title(self) -> str:
        name = self.layout.name or self.id
        return name if self.world is None else f"{name}, world {self.world}"

    @property
    def large(self) -> bool:
        """Whether the layout is so large that figures leave out their exact reference lines."""
        return max(self.n_outcomes, self.layout.n_states) > SMALL_OUTCOMES

    @property
    def table_bytes(self) -> int:
        """The memory that its compiled table takes."""
        return 21 * self.n_outcomes + self.layout.n_states * (8 * len(self.layout.actions) + 4)

    @property
    def nbytes(self) -> int:
        layout = self.layout
        coordinates = 8 * layout.n_places * len(layout.coordinates or {})
        rows = layout.features.rows.nbytes if isinstance(layout.features, GivenFeatures) else 0
        own = self.table_bytes + coordinates if layout.table else 4 * layout.n_places
        return 10_000 + own + rows


def check_size(layout: Layout, settings: Settings) -> int:
    """Refuse a layout that is too large to compile, and return the length of its table."""
    states = f"states ({layout.size_in_words})" if layout.has_layers else "cells or states"
    settings.check("max_cells", layout.n_states, f"the layout has {{}} {states}")
    height, width = layout.shape or (0, 0)
    settings.check("max_cells", height * width, "the layout's `cells` cover an area of {} cells")
    n_outcomes = count_outcomes(layout)
    settings.check("max_outcomes", n_outcomes, "the layout's table has {} outcomes")
    if layout.features is not None:
        count_features(layout, layout.features)
    return n_outcomes


def to_columns(layout: Layout, n_outcomes: int) -> dict[str, Any]:
    """A layout's row, except for its id, its owner and its time."""
    fields = layout.model_dump_json(exclude={"table", "start"}, exclude_unset=True)
    arrays = None
    if (start := layout.start_probabilities) is not None:
        arrays = pack_named(vars(layout.table) | {"start": start})
    height, width = layout.shape or (None, None)
    sizes = height, width, layout.n_states, len(layout.actions), n_outcomes
    return _columns(Outline(layout.name, layout.description, *sizes), fields, arrays)


def _columns(outline: Outline, fields: str, arrays: bytes | None) -> dict[str, Any]:
    size = RECORD_BYTES + len(fields) + len(arrays or b"")
    return outline._asdict() | {"bytes": size, "fields": fields, "arrays": arrays}


def _built_in_columns(id: str) -> dict[str, Any]:
    if id in LARGE_LAYOUTS:  # Only its outline is stored. `_read` takes it from the catalogue.
        return _columns(LARGE_LAYOUTS[id], "{}", None)
    layout = catalogue()[id]
    return to_columns(layout, count_outcomes(layout))


class Layouts:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings = settings
        self._database = database
        self._cache = LRUCache[str, StoredLayout](_CACHE_BYTES, lambda stored: stored.nbytes)
        self.changes = 0  # How often a layout has changed since the server started.

    async def add_built_ins(self) -> None:
        """Store the missing built-in layouts. A stored one never changes: results depend on it."""

        def add(connection: Connection) -> None:
            stored = set(connection.scalars(select(layouts.c.id).where(layouts.c.owner.is_(None))))
            for id in catalogue():
                if id not in stored:
                    _insert(connection, id, None, _built_in_columns(id) | {"shared": True})

        await self._database.write(add)

    async def add(self, person: Person, columns: dict[str, Any]) -> StoredLayout:
        def add(connection: Connection, id: str) -> None:
            check_room(connection, self._settings, person, columns["bytes"])
            _insert(connection, id, person.id, columns)

        id = new_id("layout")
        await self._database.write(add, id)
        return await self.get(id, person)

    async def get(self, id: str, person: Person) -> StoredLayout:
        """A layout that is built in, shared, or this person's own. The staff can read all."""
        stored = await self.read(id)
        if not (stored.shared or person.sees(stored.owner)):
            raise not_found("layout", id)
        return stored

    async def read(self, id: str) -> StoredLayout:
        """Any layout, for the server's own use. To show one to a person, use `get`."""
        stored = self._cache.get(id)
        if stored is None:
            changes = self.changes
            stored = await self._database.read(_read, id)
            if stored and changes == self.changes and stored.nbytes < _CACHE_BYTES:
                self._cache[id] = stored
        if stored is None:
            raise not_found("layout", id)
        return stored

    async def page(
        self, person: Person, search: str, owner: str | None, cursor: str | None, limit: int
    ) -> LayoutList:
        def read(connection: Connection) -> LayoutList:
            query = searched(select(*_SUMMARY), search, layouts.c.name, layouts.c.description)
            if owner is not None:
                query = query.where(layouts.c.owner == owner)
            if not person.staff:
                query = query.where(or_(layouts.c.shared, layouts.c.owner == person.id))
            rows, next_cursor = read_page(
                connection, query, cursor, limit, newest_first=owner is not None
            )
            return LayoutList(items=list(map(layout_summary, rows)), next_cursor=next_cursor)

        return await self._database.read(read)

    async def rename(self, id: str, person: Person, name: str | None) -> StoredLayout:
        await self._owner(id, person, "rename")
        await self._database.write(_rename, id, name)
        self.forget(id)
        return await self.get(id, person)

    async def share(self, id: str, person: Person, shared: bool) -> StoredLayout:
        await self._owner(id, person, "share or hide")
        await self._database.write(_share, id, shared)
        self.forget(id)
        return await self.get(id, person)

    async def delete(self, id: str, person: Person) -> None:
        await self._database.delete(_delete, id, await self._owner(id, person, "delete"))
        self.forget(id)

    async def _owner(self, id: str, person: Person, verb: str) -> str:
        """The layout's owner, if this person may change the layout."""
        owner = (await self.get(id, person)).owner
        if owner is None or not person.controls(owner):
            whose = "built in" if owner is None else "not yours"
            raise Refusal("forbidden", f"this layout is {whose}, so you cannot {verb} it")
        return owner

    def forget(self, id: str) -> None:
        """Call this after changing a layout's row."""
        self.changes += 1
        self._cache.pop(id, None)


async def find_layout(context: RequestContext, id: str) -> StoredLayout:
    """The layout with this id, if the person who is asking may read it.

    From then on, the request reserves enough memory for this layout whenever it computes.
    """
    stored = await context.service(Layouts).get(id, context.person)
    reserve_memory(context, stored)
    return stored


async def find_world(context: RequestContext, id: str, number: int) -> StoredLayout:
    """Like `find_layout`, but of a family it gives the world with this number."""
    stored = await find_layout(context, id)
    check_world(stored.layout, number)
    if stored.layout.family is None:
        return stored
    layout = await context.compute_briefly(numbered_world, stored.layout, number)
    return replace(stored, layout=layout, world=number)


def reserve_memory(context: RequestContext, stored: StoredLayout) -> None:
    context.memory = max(context.memory, working_bytes(stored.n_outcomes, stored.layout.n_states))


def check_exists(connection: Connection, id: str) -> None:
    """Call this in any transaction that stores a reference to a layout."""
    if connection.scalar(_EXISTS, {"id": id}) is None:
        raise not_found("layout", id)


def set_shared(connection: Connection, id: str, shared: bool) -> None:
    """A built-in layout stays shared."""
    owned = layouts.update().filter_by(id=id).where(layouts.c.owner.is_not(None))
    connection.execute(owned.values(shared=shared))


def _share(connection: Connection, id: str, shared: bool) -> None:
    hiding = select(assignments.c.name).filter_by(layout=id, released=False)
    if shared and (name := connection.scalar(hiding)) is not None:
        detail = f"the assignment {quoted(name)} hides this layout; release it to share the layout"
        raise Refusal("in_use", detail)
    set_shared(connection, id, shared)


def _rename(connection: Connection, id: str, name: str | None) -> None:
    fields = func.json_set(layouts.c.fields, "$.name", name)
    connection.execute(layouts.update().filter_by(id=id).values(name=name, fields=fields))


def _delete(connection: Connection, id: str, owner: str) -> None:
    if connection.scalar(select(bests.c.owner).filter_by(layout=id).where(bests.c.owner != owner)):
        raise Refusal("in_use", "students' results in the class view depend on this layout")
    # A foreign key protects a session's first layout, but not the ones that its changes name.
    if connection.scalar(
        select(sessions.c.id).where(func.instr(sessions.c.changes, f'"{id}"') > 0)
    ):
        raise Refusal("in_use", "a session's `changes` name this layout; delete that session first")
    changes = func.json_extract(jobs.c.spec, "$.changes")
    if connection.scalar(select(jobs.c.id).where(func.instr(changes, f'"{id}"') > 0)):
        raise Refusal("in_use", "a job's `changes` name this layout; delete that job first")
    try:
        connection.execute(layouts.delete().filter_by(id=id))
    except IntegrityError:
        detail = "sessions, jobs or assignments depend on this layout; delete those first"
        raise Refusal("in_use", detail) from None


def delete_or_hand_over(connection: Connection, owner: str) -> list[str]:
    """Delete a person's layouts, and return their ids. The teacher gets those that others use."""
    ids = list(connection.scalars(select(layouts.c.id).filter_by(owner=owner)))
    for id in ids:
        with suppress(Refusal):
            _delete(connection, id, owner)
    connection.execute(layouts.update().filter_by(owner=owner).values(owner=TEACHER))
    return ids


def _insert(connection: Connection, id: str, owner: str | None, columns: dict[str, Any]) -> None:
    connection.execute(
        layouts.insert(), columns | {"id": id, "owner": owner, "created_at": time.time()}
    )


def _read(connection: Connection, id: str) -> StoredLayout | None:
    row = connection.execute(select(layouts).filter_by(id=id)).one_or_none()
    if row is None:
        return None
    if id in LARGE_LAYOUTS:
        return StoredLayout(id, None, True, row.created_at, row.n_outcomes, catalogue()[id])
    fields = orjson.loads(row.fields)
    if row.arrays is not None:
        arrays = unpack_named(row.arrays)
        fields |= {"start": arrays.pop("start"), "table": Outcomes(**arrays)}
        if row.owner is None and "coordinates" not in fields:  # An earlier release stored it.
            fields["coordinates"] = catalogue()[id].coordinates
    return StoredLayout(
        row.id, row.owner, row.shared, row.created_at, row.n_outcomes, Layout(**fields)
    )
