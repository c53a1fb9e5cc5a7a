"""Saving a task's checkpoints, chunks of results and summaries, all in one transaction."""

from collections.abc import Callable

import numpy as np
from cachetools import LRUCache, cached
from sqlalchemy import Connection, bindparam, select

from app.jobs.task import PackedBatch
from app.jobs.views import ACTIVE
from app.storage.blobs import unpack, unpack_named
from app.storage.schema import batches, job_blocks, jobs, variants
from rlcore.arrays import Records
from rlcore.learning.plan import Plan
from rlcore.learning.records import RESULT
from rlcore.learning.results.summaries import summarize
from rlcore.learning.running.checkpoints import can_resume
from rlcore.learning.variants import Batch, Variant
from rlcore.view import to_json
from rlcore.worlds.layout import Layout

# These are built once, because building a statement costs more than running it.
_THIS_BATCH = [column == bindparam(column.name) for column in batches.primary_key]
_CHECKPOINT = select(batches.c.checkpoint).where(*_THIS_BATCH)
_STATE = select(batches.c.steps, batches.c.progress).where(*_THIS_BATCH)
_RESULTS = select(job_blocks.c.data).order_by(job_blocks.c.stop)
_RESULTS = _RESULTS.filter_by(job=bindparam("job"), variant=bindparam("variant"), kind="results")
_JOB = select(jobs.c.status, jobs.c.steps, jobs.c.progress).filter_by(id=bindparam("job"))
_ADVANCE_JOB = jobs.update().filter_by(id=bindparam("job"))


# A summary needs all of a variant's results again each time that more of its runs end.
@cached(LRUCache[bytes, bytes](2**25, getsizeof=len), key=lambda chunk: chunk)
def _records(chunk: bytes) -> bytes:
    return unpack(chunk).tobytes()


def _key(id: str, batch: Batch) -> dict[str, str | int]:
    return {"job": id, "variant": batch.variant, "first_run": batch.first_run}


def read_begun(connection: Connection, id: str, plan: Plan) -> dict[Batch, bool] | None:
    """The batches that have had a task, and whether each is done; `None` if one cannot go on."""
    planned, begun = set(plan.batches), {}
    columns = (batches.c.variant, batches.c.first_run, batches.c.runs)
    query = select(*columns, batches.c.checkpoint).filter_by(job=id)
    for *place, checkpoint in connection.execute(query):
        batch = Batch(*place)
        variant, begun[batch] = plan.variants[batch.variant], checkpoint is None
        if batch not in planned or (
            checkpoint and not can_resume(unpack_named(checkpoint), variant)
        ):
            return None
    return begun


def start_again(connection: Connection, id: str, plan: Plan) -> None:
    """Forget a job's work so far. Doing it again gives the same results."""
    for table in (batches, job_blocks):
        connection.execute(table.delete().filter_by(job=id))
    connection.execute(variants.update().filter_by(job=id).values(summary=None))
    starts = to_json(plan.batch_starts).decode()
    connection.execute(_ADVANCE_JOB, {"job": id, "steps": 0, "progress": 0, "batch_starts": starts})


def read_checkpoint(connection: Connection, id: str, batch: Batch) -> bytes | None:
    checkpoint: bytes | None = connection.scalar(_CHECKPOINT, _key(id, batch))
    return checkpoint


def save(
    connection: Connection,
    id: str,
    plan: Plan,
    layout: Layout,
    task: list[PackedBatch],
    runs_ended: Callable[[Connection, Variant, Records], None],
) -> None:
    """Store a task, unless its job has ended meanwhile."""
    job = connection.execute(_JOB, {"job": id}).one_or_none()
    if job is None or job.status not in ACTIVE:
        return
    steps, progress = job.steps, job.progress
    states, chunks = [], []
    for packed in task:
        batch, state = packed.batch, packed._asdict()
        before = connection.execute(_STATE, _key(id, batch)).one_or_none() or (0, 0)
        steps += packed.steps - before[0]
        progress += (packed.progress - before[1]) * batch.runs / plan.runs
        del state["batch"], state["chunks"], state["results"]
        states.append(state | {"job": id} | batch._asdict())
        chunks += [{"job": id, "variant": batch.variant} | each._asdict() for each in packed.chunks]
    connection.execute(batches.insert().prefix_with("OR REPLACE"), states)
    if chunks:
        connection.execute(job_blocks.insert(), chunks)
    change = {"job": id, "steps": steps, "progress": min(progress, 1.0), "crashes": 0}
    connection.execute(_ADVANCE_JOB, change)

    summaries = []
    ended = {each.batch.variant: each.results for each in task if each.results}
    for number, records in ended.items():
        variant, key = plan.variants[number], {"job": id, "variant": number}
        if len(records) < variant.runs * RESULT.itemsize:  # Other tasks or batches have the rest.
            records = b"".join(map(_records, connection.scalars(_RESULTS, key)))
        results = np.frombuffer(records, RESULT)
        summary = to_json(summarize(variant, results, layout.has_goals)).decode()
        summaries.append(key | {"params": to_json(variant.params).decode(), "summary": summary})
        runs_ended(connection, variant, results)
    if summaries:
        connection.execute(variants.insert().prefix_with("OR REPLACE"), summaries)
