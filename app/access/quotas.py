"""What each person has stored, and a student's limit on it."""

from sqlalchemy import Connection, bindparam, func, select

from app.person import Person
from app.settings import Settings
from app.storage.schema import jobs, layouts, sessions

RECORD_BYTES = 1000  # Each record counts as this many bytes, on top of its arrays.

_TOTALS = select(
    *(
        select(func.total(table.c.bytes)).filter_by(owner=bindparam("owner")).scalar_subquery()
        for table in (layouts, sessions, jobs)
    )
)


def stored_bytes(connection: Connection, owner: str) -> int:
    return int(sum(connection.execute(_TOTALS, {"owner": owner}).one()))


def check_room(connection: Connection, settings: Settings, person: Person, more: int) -> None:
    """Refuse to exceed a student's quota. Call this in the transaction that stores the bytes."""
    if not person.teacher:
        what = "delete some of your jobs, sessions or layouts: with this you would store {} bytes"
        total = stored_bytes(connection, person.id) + more
        settings.check("student_stored_bytes", total, what, "over_quota")
