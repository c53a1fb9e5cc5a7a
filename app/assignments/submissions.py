"""Routes that take a student's answer, list what was submitted, and show its mistakes."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from fastapi import APIRouter, Query, Response

from app.access.people import People
from app.assignments import store
from app.assignments.exercise import Exercise, Kind
from app.assignments.kinds.policy import gap_of
from app.assignments.kinds.values import target_probabilities, truth_of
from app.assignments.numbering import Numbering, numbering_of
from app.assignments.policies import Submitted, in_world, read_submitted, read_values
from app.assignments.registry import Assignments
from app.assignments.specs import SubmissionSpec
from app.assignments.state import Assignment, Enrolment, not_released
from app.assignments.views import (
    Receipt,
    SubmissionList,
    SubmissionReport,
    SubmissionView,
    SubmittedPolicy,
    progress_of,
    submission_summary,
)
from app.exports.policies import POLICY_FORMATS, Panels, PolicyFormat, write_policy
from app.http.context import Context, RequestContext
from app.http.listing import AnyRow, Cursor, PageSize
from app.http.openapi import schemas
from app.http.responses import json_response
from app.layouts.posted_values import AsAnswer, estimates_drawing, with_prediction
from app.layouts.store import Layouts, find_layout, reserve_memory
from app.person import Person
from app.settings import Settings
from app.storage.blobs import pack, unpack
from app.storage.schema import new_id
from rlcore.exact.evaluation.mistakes import wrong_states
from rlcore.exact.evaluation.policies import greedy_actions
from rlcore.exact.evaluation.report import evaluate
from rlcore.exact.evaluation.request import EvaluationSpec
from rlcore.refusal import Refusal
from rlcore.stopping import raise_if_stopped
from rlcore.view import to_json
from rlcore.worlds.compiler import World, compile_layout
from rlcore.worlds.layout import Layout

router = APIRouter(prefix="/assignments/{id}", tags=["assignments"])

Student = Annotated[str | None, Query(description="For the teacher: an `id` or a `student_id`.")]
SubmissionId = Annotated[str | None, Query(description="By default, the best one.")]


class _Key(NamedTuple):
    """What is needed to put one student's answer on their world."""

    exercise: Exercise
    world_number: int
    personal_key: bytes
    sizes: tuple[int, int, int]

    @property
    def world(self) -> World:
        return compile_layout(self.exercise.layout, self.world_number)

    @property
    def numbering(self) -> Numbering:
        return numbering_of(self.personal_key, *self.sizes)


def _key(layout: Layout, enrolment: Enrolment) -> _Key:
    assignment, world = enrolment.assignment, enrolment.worlds[0].number
    return _Key(assignment.exercise(layout), world, enrolment.key, assignment.numbered)


def _submitted(row: AnyRow) -> Submitted:
    return Submitted(row.form, unpack(row.data))


def _read(
    body: bytes, kind: Kind, stated: Any, size: tuple[int, int], limits: Settings
) -> tuple[Any, bytes, list[str]]:
    """A submission's `form` and `data`, and the notes on how its body was read."""
    if kind == "policy" and stated != "values":
        submitted, notes = read_submitted(body, stated, *size, limits)
    elif kind == "values" and stated in (None, "auto", "values"):
        submitted, notes = read_values(body, size[0], limits)
    else:
        raise Refusal(
            "bad_policy", f"`as={stated}` does not fit the kind `{kind}`; remove it", "as"
        )
    return submitted.form, pack(submitted.values), notes


def _loss(key: _Key, form: Any, data: bytes) -> float:
    submitted, world, numbering = Submitted(form, unpack(data)), key.world, key.numbering
    if submitted.form == "values":
        truth = truth_of(world, key.exercise.target_policy)
        return truth.error_of(submitted.values[numbering.states])
    return gap_of(world, in_world(submitted, numbering, world.table))


@router.post("/submissions", **schemas(Receipt, SubmissionSpec, 201))
async def submit_policy(context: Context, id: str, stated: AsAnswer = None) -> Response:
    """Hand in a policy or values in your own numbering, as JSON or as a file. It is marked at once.

    Sending the same answer again costs no attempt, so it is safe to retry.
    """
    assignments, person = context.service(Assignments), context.person
    assignment = assignments.find(id, person)
    if assignment.kind == "regret":
        detail = "a `regret` assignment takes no submission: your steps themselves are marked"
        raise Refusal("invalid_field", detail)
    stored = await context.service(Layouts).read(assignment.layout)
    reserve_memory(context, stored)
    async with context.upload() as body:
        now, steps = time.time(), assignment.enrolment(person.id).steps_used
        expected = assignment.kind, stated, (assignment.n_states, assignment.n_actions)
        form, data, notes = await context.compute(_read, body, *expected, context.settings)
    columns: dict[str, Any] = {"id": new_id("submission"), "assignment": id, "person": person.id}
    columns |= {"created_at": now, "steps": steps, "form": form, "data": data}
    enrolment = await assignments.enrol(id, person)
    async with enrolment.submitting:  # The request that this one repeats may just be being stored.
        if (row := await assignments.repeated(enrolment, columns)) is None:
            enrolment.check_submission(now)
    if row is None:
        loss = await context.compute(_loss, _key(stored.layout, enrolment), form, data)
        row = await assignments.submit(enrolment, columns, loss)
    if repeated := row.id != columns["id"]:
        notes.append(f"You handed this in as attempt {row.attempt}, so it has used no other.")
    progress = progress_of(enrolment)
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
    if not context.person.staff:
        return context.person.id
    people = context.service(People)  # The teacher and the assistants can submit too.
    return student if student is None or student in people.by_id else people.student(student).id


def _shown_policy(submitted: Submitted, key: _Key | None) -> SubmittedPolicy:
    if key is not None:
        table = key.world.table
        actions, weights = in_world(submitted, key.numbering, table)
        probabilities = weights * table.acts[:, None] if len(weights) else None
        return SubmittedPolicy(np.where(table.acts, actions, np.int32(-1)), probabilities)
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
    assignment: Assignment,
    layout: Layout | None,
) -> bytes:
    items = []
    for row in rows:
        raise_if_stopped()
        submitted, policy, values = _submitted(row), None, None
        key = None if layout is None else _key(layout, assignment.enrolment(row.person))
        if submitted.form != "values":
            policy = _shown_policy(submitted, key)
        else:
            values = submitted.values if key is None else submitted.values[key.numbering.states]
        view = SubmissionView(
            **vars(submission_summary(row)),
            name=people[row.person].name,
            student_id=people[row.person].student_id,
            mark=assignment.mark_of(row.score),
            policy=policy,
            values=values,
        )
        items.append(view)
    return to_json(SubmissionList(items=items, next_cursor=next_cursor))


async def _layout_if_allowed(context: RequestContext, assignment: Assignment) -> Layout | None:
    """A student gets the layout only after release."""
    if not context.person.staff and context.service(Assignments).hiding(assignment.layout):
        return None
    return (await find_layout(context, assignment.layout)).layout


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
    layout, people = await _layout_if_allowed(context, assignment), context.service(People).by_id
    return await context.respond(_page, rows, next_cursor, people, assignment, layout)


def _report(
    key: _Key, row: AnyRow, title: str, format: PolicyFormat | Literal["json"], panels: Panels
) -> bytes:
    world, numbering, submitted = key.world, key.numbering, _submitted(row)
    if submitted.form == "values":
        target = target_probabilities(world, key.exercise.target_policy)
        report = evaluate(world, EvaluationSpec(probabilities=target))
        report = with_prediction(world, report, submitted.values[numbering.states])
        # The target policy's mistakes are not the student's.
        report, wrong = replace(report, mistakes=[], mistake_count=0, reached_mistakes=0), []
    else:
        actions, weights = in_world(submitted, numbering, world.table)
        given = {"probabilities": weights} if len(weights) else {"actions": actions}
        report = evaluate(world, EvaluationSpec.model_validate(given), episodes=format == "json")
        wrong = wrong_states(world, report)
    view = SubmissionReport(
        **vars(report),
        world=None if key.exercise.layout.family is None else str(key.world_number),
        submission=submission_summary(row),
        wrong_states=wrong,
        own_states=numbering.states,
        own_actions=numbering.actions,
    )
    drawing = None if view.prediction is None else estimates_drawing(world, view)
    return write_policy(
        world, view, format, title, "estimates", wrong, drawing=drawing, panels=panels
    )


async def _respond_with_policy(
    context: RequestContext,
    id: str,
    submission: str | None,
    student: str | None,
    format: PolicyFormat | Literal["json"],
    panels: Panels = None,
) -> Response:
    assignment = context.service(Assignments).find(id, context.person)
    if (layout := await _layout_if_allowed(context, assignment)) is None:
        raise not_released()
    whose = _whose(context, student)
    row = await context.database.read(store.find_submission, id, submission, whose)
    name = context.service(People).by_id[row.person].name
    title = f"{assignment.name}: {name}, attempt {row.attempt}"
    key = _key(layout, assignment.enrolment(row.person))
    return await context.respond(_report, key, row, title, format, panels, format=format)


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
    panel: Panels = None,
) -> Response:
    return await _respond_with_policy(context, id, submission, student, format, panel)
