"""What each person has stored, and a student's limit on it."""

from sqlalchemy import Connection, func, select

from app.access.person import Person
from app.schema import jobs, layouts, sessions
from app.settings import Settings

RECORD_BYTES = 1000  # Charged for each record beyond its arrays, so that none is free.


def stored_bytes(connection: Connection, owner: str) -> int:
    totals = (
        select(func.total(table.c.bytes)).where(table.c.owner == owner).scalar_subquery()
        for table in (layouts, sessions, jobs)
    )
    return int(sum(connection.execute(select(*totals)).one()))


def check_room(connection: Connection, settings: Settings, person: Person, more: int) -> None:
    """Call this in the transaction that stores the bytes."""
    if not person.teacher:
        what = "delete some of your jobs, sessions or layouts: with this you would store {} bytes"
        total = stored_bytes(connection, person.id) + more
        settings.check("student_stored_bytes", total, what, "over_quota")
