"""Keeping check of the layouts that a session or a socket uses for longer than one request."""

from app.layouts.store import Layouts
from app.person import Person


class Permit:
    """A person's right to use some layouts. It lapses whenever any layout changes.

    So a layout that has become private can no longer be stepped, and a step reads no database.
    """

    def __init__(self, layouts: Layouts, ids: list[str]) -> None:
        self._layouts, self._ids = layouts, ids
        self._granted: tuple[str, int] | None = None

    def holds_for(self, person_id: str) -> bool:
        return self._granted == (person_id, self._layouts.changes)

    async def require(self, person: Person) -> None:
        """Renew the permit if it has lapsed, or refuse a person who may not read the layouts."""
        if not self.holds_for(person.id):
            changes = self._layouts.changes
            for id in self._ids:
                await self._layouts.get(id, person)
            self._granted = person.id, changes
