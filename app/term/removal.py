"""Removing people with all their work: one of them, or the whole class at the end of a term."""

import asyncio
import itertools
import time
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import Connection

from app.access.people import People
from app.assignments import store as assignments_store
from app.assignments.registry import Assignments
from app.errors import StartError, log
from app.http.context import REVOKED, RequestContext
from app.layouts.store import Layouts, delete_or_hand_over
from app.person import Person
from app.sessions.registry import Sessions
from app.storage import schema
from app.storage.backup import back_up
from rlcore.refusal import Refusal

BACKUPS_FOLDER = "backups"

_OWNERS = [table.c.owner for table in (schema.jobs, schema.sessions, schema.bests)]
_OWNERS += [table.c.person for table in (schema.submissions, schema.enrolments)]


async def remove_person(context: RequestContext, person: Person) -> None:
    """The caller holds the lock `People.changing`."""
    people, assignments = context.service(People), context.service(Assignments)
    async with assignments.changing:
        with people.leaving([person]):
            await _stop_work(context, [person])
            layouts = await context.database.delete(_delete_people, [person.id])
        assignments.forget(person.id)
    _forget_layouts(context, layouts)
    log.info("%r was removed", person.name)


async def end_term(context: RequestContext) -> Path:
    """Back up the database, remove all but the teacher, and return the backup's path.

    The caller holds the lock `People.changing`.
    """
    people, assignments = context.service(People), context.service(Assignments)
    leavers = [*people.students(), *people.assistants()]

    def clear(connection: Connection) -> list[str]:
        hidden = assignments_store.start_again(connection)
        return hidden + _delete_people(connection, [each.id for each in leavers])

    async with assignments.changing:
        # They are shut out first, so that nothing is added between the backup and the removal.
        with people.leaving(leavers):
            await assignments.save_steps()
            await context.service(Sessions).save()
            backup = await asyncio.to_thread(_back_up, context.settings.data)
            await _stop_work(context, leavers)
            await people.set_join_code(context.settings.join_code)
            layouts = await context.database.delete(clear)
        _forget_layouts(context, layouts)
        await assignments.load_again()
    log.info("The term has ended. Its backup is %s", backup)
    return backup


async def _stop_work(context: RequestContext, persons: Sequence[Person]) -> None:
    for person in persons:
        context.interrupt(person.id, *REVOKED)
        await context.service(People).stop_work(person)


def _forget_layouts(context: RequestContext, ids: list[str]) -> None:
    for id in ids:
        context.service(Layouts).forget(id)


def _delete_people(connection: Connection, ids: list[str]) -> list[str]:
    """Delete people and their work, and return the ids of the layouts that were theirs."""
    for owner, id in itertools.product(_OWNERS, ids):
        connection.execute(owner.table.delete().where(owner == id))
    layouts = [layout for id in ids for layout in delete_or_hand_over(connection, id)]
    for id in ids:
        connection.execute(schema.people.delete().filter_by(id=id))
    return layouts


def _back_up(data: Path) -> Path:
    folder, today = data / BACKUPS_FOLDER, time.strftime("%Y-%m-%d")
    names = (folder / f"term-{today}-{number}.sqlite" for number in itertools.count(1))
    try:
        folder.mkdir(exist_ok=True)
        back_up(data, backup := next(name for name in names if not name.exists()))
    except (OSError, StartError) as error:
        raise Refusal("no_backup", f"the backup failed, so nothing was removed: {error}") from None
    return backup.resolve()
