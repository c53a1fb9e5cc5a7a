"""Routes that take a student's policy, list what was submitted, and show its mistakes."""

import time
from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from fastapi import APIRouter, Query, Response

from app.access.people import People
from app.assignments import store
from app.assignments.kinds.policy import gap_of
from app.assignments.numbering import Numbering, numbering_of, personal_key
from app.assignments.policies import Submitted, in_world, read_submitted
from app.assignments.registry import Assignments
from app.assignments.specs import SubmissionSpec
from app.assignments.state import Assignment, not_released
from app.assignments.views import (
    Receipt,
    SubmissionList,
    SubmissionReport,
    SubmissionView,
    SubmittedPolicy,
    progress_of,
    submission_summary,
)
from app.exports.policies import POLICY_FORMATS, PolicyFormat, write_policy
from app.http.context import Context, RequestContext
from app.http.listing import AnyRow, Cursor, PageSize
from app.http.openapi import schemas
from app.http.responses import json_response
from app.layouts.posted_policies import As
from app.layouts.store import Layouts, find_layout, reserve_memory
from app.person import Person
from app.settings import Settings
from app.storage.blobs import pack, unpack
from app.storage.schema import new_id
from rlcore.exact.chains.chain import Policy
from rlcore.exact.evaluation.mistakes import wrong_states
from rlcore.exact.evaluation.policies import greedy_actions
from rlcore.exact.evaluation.report import evaluate
from rlcore.exact.evaluation.request import EvaluationSpec
from rlcore.policy_files.contents import Form
from rlcore.policy_files.reader import Stated
from rlcore.stopping import raise_if_stopped
from rlcore.view import to_json
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

router = APIRouter(prefix="/assignments/{id}", tags=["assignments"])

Student = Annotated[str | None, Query(description="For the teacher: an `id` or a `student_id`.")]
SubmissionId = Annotated[str | None, Query(description="By default, the best one.")]


class _Key(NamedTuple):
    """What is needed to translate a student's policy into the world's own numbering."""

    layout: Layout
    secret: bytes

    def numbering(self, person_id: str) -> Numbering:
        key = personal_key(self.secret, person_id)
        return numbering_of(key, self.layout.n_states, len(self.layout.actions))

    def policy(self, person_id: str, submitted: Submitted) -> Policy:
        return in_world(submitted, self.numbering(person_id), compile_layout(self.layout).table)


def _submitted(row: AnyRow) -> Submitted:
    return Submitted(row.form, unpack(row.data))


def _read(
    body: bytes, stated: Stated | None, n_states: int, n_actions: int, limits: Settings
) -> tuple[Form, bytes, list[str]]:
    """A submission's `form` and `data`, and the notes on how its body was read."""
    submitted, notes = read_submitted(body, stated, n_states, n_actions, limits)
    return submitted.form, pack(submitted.values), notes


def _loss(key: _Key, person_id: str, form: Form, data: bytes) -> float:
    return gap_of(compile_layout(key.layout), key.policy(person_id, Submitted(form, unpack(data))))


@router.post("/submissions", **schemas(Receipt, SubmissionSpec, 201))
async def submit_policy(context: Context, id: str, stated: As = None) -> Response:
    """Hand in a policy in your own numbering, as JSON or as a file. It is marked at once.

    Sending the same policy again costs no attempt, so it is safe to retry.
    """
    assignments, person = context.service(Assignments), context.person
    assignment = assignments.find(id, person)
    stored = await context.service(Layouts).read(assignment.layout)
    reserve_memory(context, stored)
    async with context.upload() as body:
        now, steps = time.time(), assignment.enrolment(person.id).steps_used
        size = assignment.n_states, assignment.n_actions
        form, data, notes = await context.compute(_read, body, stated, *size, context.settings)
    columns: dict[str, Any] = {"id": new_id("submission"), "assignment": id, "person": person.id}
    columns |= {"created_at": now, "steps": steps, "form": form, "data": data}
    enrolment = assignment.enrolment(person.id)
    async with enrolment.submitting:  # The request that this one repeats may just be being stored.
        if (row := await assignments.repeated(enrolment, columns)) is None:
            enrolment.check_submission(now)
    if row is None:
        key = _Key(stored.layout, assignment.secret)
        row = await assignments.submit(
            columns, await context.compute(_loss, key, person.id, form, data)
        )
    if repeated := row.id != columns["id"]:
        notes.append(
            f"You handed in this policy as attempt {row.attempt}, so it has used no other."
        )
    progress = progress_of(assignment.enrolment(person.id))
    receipt = Receipt(
        **vars(submission_summary(row)),
        mark=progress.mark or 0.0,
        attempts_left=progress.attempts_left,
        repeated=repeated,
        notes=notes,
    )
    return json_response(receipt, 201)


def _whose(context: RequestContext, student: str | None) -> str | None:
    """The id of the person whose submissions are wanted, or `None` for everyone's."""
    if not context.person.teacher:
        return context.person.id
    return None if student is None else context.service(People).student(student).id


def _shown_policy(row: AnyRow, key: _Key | None) -> SubmittedPolicy:
    submitted = _submitted(row)
    if key is not None:
        actions, weights = key.policy(row.person, submitted)
        acts = compile_layout(key.layout).table.acts
        probabilities = weights * acts[:, None] if len(weights) else None
        return SubmittedPolicy(np.where(acts, actions, np.int32(-1)), probabilities)
    if submitted.form == "actions":
        return SubmittedPolicy(submitted.values.astype(np.int32), None)
    stochastic = submitted.form == "probabilities"
    return SubmittedPolicy(
        greedy_actions(submitted.values), submitted.values if stochastic else None
    )


def _page(
    rows: Sequence[AnyRow],
    next_cursor: str | None,
    people: dict[str, Person],
    points: float,
    key: _Key | None,
) -> bytes:
    items = []
    for row in rows:
        raise_if_stopped()
        view = SubmissionView(
            **vars(submission_summary(row)),
            name=people[row.person].name,
            student_id=people[row.person].student_id,
            mark=points * row.score,
            policy=_shown_policy(row, key),
        )
        items.append(view)
    return to_json(SubmissionList(items=items, next_cursor=next_cursor))


async def _key_if_allowed(context: RequestContext, assignment: Assignment) -> _Key | None:
    """The key to the world's numbering. A student gets it only after release."""
    if not context.person.teacher and context.service(Assignments).hiding(assignment.layout):
        return None
    return _Key((await find_layout(context, assignment.layout)).layout, assignment.secret)


@router.get("/submissions", **schemas(SubmissionList))
async def list_submissions(
    context: Context, id: str, student: Student = None, cursor: Cursor = None, limit: PageSize = 100
) -> Response:
    """Your own submissions, or for the teacher everyone's, oldest first.

    On a large world, a page has fewer than `limit` items.
    """
    assignment = context.service(Assignments).find(id, context.person)
    fitting = context.settings.max_mdp_entries // (assignment.n_states * assignment.n_actions)
    wanted = (id, _whose(context, student), cursor, min(limit, max(fitting, 1)))
    rows, next_cursor = await context.database.read(store.submissions_page, *wanted)
    key, people = await _key_if_allowed(context, assignment), context.service(People).by_id
    return await context.respond(_page, rows, next_cursor, people, assignment.points, key)


def _report(key: _Key, row: AnyRow, title: str, format: PolicyFormat | Literal["json"]) -> bytes:
    world = compile_layout(key.layout)
    actions, weights = key.policy(row.person, _submitted(row))
    given = {"probabilities": weights} if len(weights) else {"actions": actions}
    report = evaluate(world, EvaluationSpec.model_validate(given), episodes=format == "json")
    numbering = key.numbering(row.person)
    view = SubmissionReport(
        **vars(report),
        submission=submission_summary(row),
        wrong_states=wrong_states(world, report),
        own_states=numbering.states,
        own_actions=numbering.actions,
    )
    return write_policy(world, view, format, title, "values", view.wrong_states)


async def _respond_with_policy(
    context: RequestContext,
    id: str,
    submission: str | None,
    student: str | None,
    format: PolicyFormat | Literal["json"],
) -> Response:
    assignment = context.service(Assignments).find(id, context.person)
    if (key := await _key_if_allowed(context, assignment)) is None:
        raise not_released()
    whose = _whose(context, student)
    row = await context.database.read(store.find_submission, id, submission, whose)
    name = context.service(People).by_id[row.person].name
    title = f"{assignment.name}: {name}, attempt {row.attempt}"
    return await context.respond(_report, key, row, title, format, format=format)


@router.get("/policy", **schemas(SubmissionReport))
async def get_submitted_policy(
    context: Context, id: str, submission: SubmissionId = None, student: Student = None
) -> Response:
    """A submitted policy on the real world, with its mistakes. Students get it after release."""
    return await _respond_with_policy(context, id, submission, student, "json")


@router.get("/policy.{format}", **schemas(POLICY_FORMATS))
async def export_submitted_policy(
    context: Context,
    id: str,
    format: PolicyFormat,
    submission: SubmissionId = None,
    student: Student = None,
) -> Response:
    return await _respond_with_policy(context, id, submission, student, format)
