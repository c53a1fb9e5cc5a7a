"""Jobs in the database: making, finding and ending them."""

import time
from collections.abc import Sequence
from typing import Any

import orjson
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Integer,
    bindparam,
    func,
    literal,
    literal_column,
    or_,
    select,
)

from app.access.quotas import RECORD_BYTES, check_room
from app.exports.labels import job_title, label_in_job
from app.http.context import REVOKED
from app.http.errors import not_found
from app.http.listing import AnyRow, Filter, read_page
from app.jobs.plans import layout_ids, stored_algorithms
from app.jobs.views import ACTIVE, JobList, JobView, Status, VariantView, job_summary
from app.layouts.store import check_exists
from app.person import Person
from app.settings import Settings
from app.storage.schema import DELETED, batches, job_blocks, jobs, new_id, people, variants
from rlcore.learning.plan import Plan
from rlcore.refusal import Refusal
from rlcore.view import to_json

MOST_CRASHES = 3
_PURGE_BYTES = 4 * 2**20
_ROW_BYTES = 120  # About what a row takes besides its contents: its key, and its index entry.

# These are built once, because building a statement costs more than running it.
_ID = bindparam("job_id", type_=jobs.c.id.type)
_IS_ACTIVE = or_(*(jobs.c.status == status for status in ACTIVE))
_ACTIVE_COUNT = select(func.count(), func.total(jobs.c.owner == bindparam("owner"))).where(
    _IS_ACTIVE
)
_TOKEN = select(people.c.token_hash).filter_by(id=bindparam("owner"))
_INSERT_JOB = jobs.insert()
_SHOWN = select(jobs).where(jobs.c.status != DELETED)
_JOB = _SHOWN.filter_by(id=_ID)
_VARIANTS = (
    select(variants.c.params, variants.c.summary).filter_by(job=_ID).order_by(variants.c.variant)
)
_MARK_RUNNING = jobs.update().filter_by(id=_ID, status="queued").values(status="running")
_DROP_CHECKPOINTS = batches.update().filter_by(job=_ID, done=False).values(checkpoint=None)


def _stored_bytes(*columns: Column[Any]) -> ColumnElement[int]:
    """What a job's rows take in the table of these columns."""
    row = sum((func.coalesce(func.length(each), 0) for each in columns), literal(_ROW_BYTES))
    return (
        select(func.coalesce(func.sum(row), 0))
        .where(columns[0].table.c.job == _ID)
        .scalar_subquery()
    )


_END = jobs.update().filter_by(id=_ID).where(_IS_ACTIVE)
_END = _END.values(
    bytes=RECORD_BYTES
    + func.length(jobs.c.spec)
    + func.coalesce(func.length(jobs.c.batch_starts), 0)
    + _stored_bytes(job_blocks.c.data)
    + _stored_bytes(batches.c.moments)
    + _stored_bytes(variants.c.params, variants.c.summary)
)


def create(
    connection: Connection, settings: Settings, person: Person, plan: Plan, reference: bool
) -> str:
    if not person.teacher and not connection.scalar(_TOKEN, {"owner": person.id}):
        raise Refusal(*REVOKED)  # The token was revoked while this write was waiting for its turn.
    spec = to_json(plan.spec).decode()
    for layout in layout_ids(spec):
        check_exists(connection, layout)
    params = [to_json(variant.params).decode() for variant in plan.variants]
    size = plan.stored_bytes + len(spec) + sum(RECORD_BYTES + len(each) for each in params)
    check_room(connection, settings, person, size)
    active, own = connection.execute(_ACTIVE_COUNT, {"owner": person.id}).one()
    what = "wait for some jobs to end, or cancel them: this would be unfinished job number {}"
    settings.check("max_active_jobs", active + 1, what, "busy")
    if not person.teacher:
        settings.check("student_active_jobs", own + 1, what, "over_quota")
    id = new_id("job")
    job = {"id": id, "owner": person.id, "created_at": time.time(), "bytes": size}
    job |= {"layout": plan.spec["layout"], "spec": spec, "reference": reference}
    named = {variant.algorithm.name: variant.algorithm for variant in plan.variants}
    job["learners"] = to_json([each.to_stored() for each in named.values() if each.digest]).decode()
    job["batch_starts"] = to_json(plan.batch_starts).decode()
    job |= {"status": "queued", "progress": 0, "steps": 0, "crashes": 0}
    connection.execute(_INSERT_JOB, job)
    rows = [{"job": id, "variant": number, "params": each} for number, each in enumerate(params)]
    connection.execute(variants.insert(), rows)
    return id


def read(connection: Connection, id: str, person: Person) -> AnyRow:
    row = connection.execute(_JOB, {"job_id": id}).one_or_none()
    if row is None or not person.sees(row.owner):
        raise not_found("job", id)
    return row


def read_to_change(connection: Connection, id: str, person: Person) -> AnyRow:
    row = read(connection, id, person)
    person.check_controls(row.owner)
    return row


def read_variants(connection: Connection, id: str) -> Sequence[AnyRow]:
    return connection.execute(_VARIANTS, {"job_id": id}).all()


def view(connection: Connection, id: str, person: Person) -> JobView:
    row = read(connection, id, person)
    spec, algorithms = orjson.loads(row.spec), stored_algorithms(row.learners)
    shown = [
        VariantView(
            orjson.Fragment(params),
            label_in_job(orjson.loads(params), spec, algorithms),
            summary and orjson.Fragment(summary),
        )
        for params, summary in read_variants(connection, id)
    ]
    return JobView(**vars(job_summary(row)), variants=shown)


def page(
    connection: Connection,
    person: Person,
    status: Status | None,
    wanted: Filter,
    cursor: str | None,
    limit: int,
) -> JobList:
    query = _SHOWN if person.staff else _SHOWN.filter_by(owner=person.id)
    if status is not None:
        query = query.filter_by(status=status)
    paths = ("$.name", "$.algorithm", "$.sweep.algorithm")
    texts = [func.json_extract(jobs.c.spec, path) for path in paths]
    query = wanted.apply(query, *texts, func.job_title(jobs.c.spec))
    sqlite: Any = connection.connection.driver_connection
    sqlite.create_function("job_title", 1, lambda spec: job_title(orjson.loads(spec)))
    rows, next_cursor = read_page(connection, query, cursor, limit)
    return JobList(items=list(map(job_summary, rows)), next_cursor=next_cursor)


def rename(connection: Connection, id: str, person: Person, name: str | None) -> None:
    spec = orjson.loads(read_to_change(connection, id, person).spec) | {"name": name}
    if name is None:
        del spec["name"]
    connection.execute(jobs.update().filter_by(id=id).values(spec=to_json(spec).decode()))


def mark_running(connection: Connection, id: str) -> None:
    connection.execute(_MARK_RUNNING, {"job_id": id})


def end(connection: Connection, id: str, status: Status, error: str | None = None) -> None:
    """End a job, unless it has already ended. Its results are kept, and its checkpoints are not."""
    ending = {"job_id": id, "status": status, "error": error, "ended_at": time.time()}
    if status == "succeeded":
        ending["progress"] = 1
    else:
        connection.execute(_DROP_CHECKPOINTS, {"job_id": id})
    connection.execute(_END, ending)


def hide(connection: Connection, id: str) -> None:
    connection.execute(jobs.update().filter_by(id=id).values(status=DELETED))


def purge(connection: Connection) -> bool:
    """Remove a small part of a deleted job, so other writes need not wait. False when done."""
    id = connection.scalar(select(jobs.c.id).filter_by(status=DELETED).limit(1))
    if id is None:
        return False
    row_id = literal_column("rowid", Integer)
    sized = select(row_id, func.length(job_blocks.c.data)).where(job_blocks.c.job == id).limit(1000)
    chunks, size = [], 0
    for number, length in connection.execute(sized).all():
        if size < _PURGE_BYTES:
            chunks.append(number)
            size += length
    connection.execute(job_blocks.delete().where(row_id.in_(chunks)))
    if not chunks:
        connection.execute(jobs.delete().filter_by(id=id))
    return True


def requeue(connection: Connection, crashed: bool) -> None:
    """Put the running jobs back in the queue. After a crash, count it against each of them."""
    running = jobs.update().filter_by(status="running")
    connection.execute(running.values(status="queued", crashes=jobs.c.crashes + int(crashed)))


def recover(connection: Connection) -> Sequence[AnyRow]:
    """Tidy up at start-up, and return the jobs that should go on."""
    connection.execute(jobs.delete().filter_by(status=DELETED))
    requeue(connection, crashed=True)
    hopeless = select(jobs.c.id).where(_IS_ACTIVE, jobs.c.crashes >= MOST_CRASHES)
    for id in connection.scalars(hopeless).all():
        error = f"the server went down {MOST_CRASHES} times in a row before this job made progress"
        end(connection, id, "failed", error)
    return connection.execute(select(jobs).where(_IS_ACTIVE).order_by(jobs.c.number)).all()
