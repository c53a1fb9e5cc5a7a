"""Assignments, enrolments and submissions in the database."""

import secrets
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, func, select
from sqlalchemy.exc import IntegrityError

from app.assignments.marks.scores import rescored
from app.http.errors import not_found
from app.http.listing import AnyRow, read_page
from app.layouts.store import check_exists, set_shared
from app.storage.schema import assignments, enrolments, sessions, submissions
from rlcore.refusal import Refusal, quoted

_SET_STEPS = enrolments.update().where(
    enrolments.c.assignment == bindparam("id"), enrolments.c.person == bindparam("person_id")
)
_PUT_SUBMISSION = submissions.insert()
_SUBMISSION = select(submissions).filter_by(id=bindparam("id"))
_REPEATED = select(submissions).filter_by(
    **{name: bindparam(name) for name in ("assignment", "person", "form", "data")}
)
_WHOSE = submissions.c.assignment, submissions.c.person
_RESULTS = select(
    *_WHOSE, func.count(), func.max(submissions.c.score), func.max(submissions.c.old_score)
).group_by(*_WHOSE)


def create(connection: Connection, columns: dict[str, Any]) -> AnyRow:
    """Store an assignment, and stop sharing its layout."""
    check_exists(connection, columns["layout"])
    set_shared(connection, columns["layout"], False)
    connection.execute(assignments.insert(), columns)
    return connection.execute(select(assignments).filter_by(id=columns["id"])).one()


def change(connection: Connection, id: str, layout: str, columns: dict[str, Any]) -> None:
    if columns:
        connection.execute(assignments.update().filter_by(id=id).values(columns))
    if "released" in columns:
        _share_if_all_released(connection, layout)


def change_enrolment(connection: Connection, id: str, person: str, columns: dict[str, Any]) -> None:
    connection.execute(enrolments.update().filter_by(assignment=id, person=person).values(columns))


def remark(
    connection: Connection, id: str, old_floor_gap: float, floor_gap: float
) -> Sequence[AnyRow]:
    """Change the floor and the scores, and return each enrolment's results."""
    scores = select(submissions.c.id, submissions.c.score).filter_by(assignment=id)
    for submission, old in connection.execute(scores).all():
        if (new := rescored(old, old_floor_gap, floor_gap)) != old:
            connection.execute(
                submissions.update().filter_by(id=submission).values(score=new, old_score=old)
            )
    floor = {"floor_gap": floor_gap, "old_floor": False}
    connection.execute(assignments.update().filter_by(id=id).values(floor))
    return connection.execute(_RESULTS.where(submissions.c.assignment == id)).all()


def delete(connection: Connection, id: str, layout: str, released: bool) -> None:
    """Delete an assignment, with its enrolments, submissions and sessions."""
    connection.execute(assignments.delete().filter_by(id=id))
    if not released:
        _share_if_all_released(connection, layout)


def start_again(connection: Connection) -> list[str]:
    """Make every assignment a draft that nobody has worked on. The result lists their layouts."""
    connection.execute(sessions.delete().where(sessions.c.assignment.is_not(None)))
    connection.execute(submissions.delete())
    connection.execute(enrolments.delete())
    rows = connection.execute(select(assignments)).all()
    for row in rows:
        fresh = {"secret": secrets.token_bytes(32), "draft": True, "due": None, "released": False}
        # No new submission comes after a release, but the last class may pass on what it saw.
        fresh |= {"was_released": False, "was_shared": row.was_shared or row.was_released}
        change(connection, row.id, row.layout, fresh)
    return [row.layout for row in rows]


def _share_if_all_released(connection: Connection, layout: str) -> None:
    released = connection.scalars(select(assignments.c.released).filter_by(layout=layout)).all()
    set_shared(connection, layout, bool(released) and all(released))


def enrol(connection: Connection, id: str, person: str, slot: int, worlds: Any) -> None:
    row = {"assignment": id, "person": person, "slot": slot, "steps": 0, "own_terms": {}}
    connection.execute(enrolments.insert(), row | {"worlds": worlds})


def save_steps(connection: Connection, counts: list[dict[str, Any]]) -> None:
    connection.execute(_SET_STEPS, counts)


def read_all(connection: Connection) -> list[Sequence[AnyRow]]:
    """The assignments, the enrolments, and each enrolment's attempts and best scores."""
    queries = select(assignments).order_by(assignments.c.number), select(enrolments), _RESULTS
    return [connection.execute(query).all() for query in queries]


def find_repeated(connection: Connection, columns: dict[str, Any]) -> AnyRow | None:
    """The submission in which this person has already handed in the same answer."""
    return connection.execute(_REPEATED, columns).first()


def add_submission(connection: Connection, columns: dict[str, Any]) -> AnyRow:
    try:
        connection.execute(_PUT_SUBMISSION, columns)
    except IntegrityError:  # The assignment has just been deleted.
        raise not_found("assignment", columns["assignment"]) from None
    return connection.execute(_SUBMISSION, {"id": columns["id"]}).one()


def submissions_page(
    connection: Connection, id: str, person: str | None, cursor: str | None, limit: int
) -> tuple[Sequence[AnyRow], str | None]:
    query = select(submissions).filter_by(assignment=id)
    if person is not None:
        query = query.filter_by(person=person)
    return read_page(connection, query, cursor, limit, newest_first=False)


def best_submissions(connection: Connection, id: str) -> dict[str, AnyRow]:
    """Each person's submission with the highest score. Of equal ones, it is the earliest."""
    columns = submissions.c
    query = select(columns.id, columns.person, columns.created_at, columns.after_release)
    query = query.filter_by(assignment=id)
    rows = connection.execute(query.order_by(columns.score, columns.number.desc()))
    return {row.person: row for row in rows}


def find_submission(
    connection: Connection, id: str, submission: str | None, person: str | None
) -> AnyRow:
    """A submission to an assignment, or else the best one. With `person`, it must be theirs."""
    query = select(submissions).filter_by(assignment=id)
    if submission is not None:
        query = query.filter_by(id=submission)
    if person is not None:
        query = query.filter_by(person=person)
    query = query.order_by(submissions.c.score.desc(), submissions.c.number).limit(1)
    if (row := connection.execute(query).one_or_none()) is None:
        which = "yet" if submission is None else quoted(submission)
        raise Refusal("not_found", f"there is no submission {which}", "submission")
    return row
