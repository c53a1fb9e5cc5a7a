"""Routes that set, show, change and delete assignments."""

from importlib.resources import files
from string import Template

from fastapi import APIRouter, Response

from app.access.addresses import join_address
from app.access.people import People
from app.access.roles import TeacherContext
from app.assignments.exposure import REOPENED, exposure_notes, refuse_if_known
from app.assignments.kinds.policy import floor_gap_of
from app.assignments.marks.remarking import OLD_FLOOR
from app.assignments.marks.typical import TypicalScores, typical_scores
from app.assignments.registry import Assignments
from app.assignments.specs import AssignmentChange, AssignmentSpec, PreviewSpec
from app.assignments.state import Assignment
from app.assignments.views import AssignmentList, AssignmentView, progress_of
from app.http.context import Context, RequestContext
from app.http.listing import Cursor, PageSize
from app.http.openapi import schemas
from app.http.responses import encoded, json_response, no_content
from app.layouts.store import Layouts, find_layout
from app.layouts.views import ObservationSpace, numbered_actions
from app.storage.schema import moment

router = APIRouter(prefix="/assignments", tags=["assignments"])

_STARTER = Template((files("app.assignments") / "starter.py.txt").read_text("utf-8"))


async def _warnings(context: RequestContext, assignment: Assignment) -> list[str]:
    """What the teacher should know: mostly, how students could come to know a hidden world."""
    if assignment.released:
        notes = [
            f"Students will see the world once you release {other.name!r}, which also uses it."
            for other in context.service(Assignments).hiding(assignment.layout)
        ]
    else:
        stored = await context.service(Layouts).read(assignment.layout)
        notes = await exposure_notes(context, stored, assignment)
    return [OLD_FLOOR, *notes] if assignment.old_floor else notes


async def _view(context: RequestContext, assignment: Assignment, person_id: str) -> AssignmentView:
    teacher = context.person.teacher
    hidden = not teacher and context.service(Assignments).hiding(assignment.layout)
    return AssignmentView(
        **vars(progress_of(assignment.enrolment(person_id))),
        id=assignment.id,
        name=assignment.name,
        description=assignment.description,
        created_at=moment(assignment.created_at),
        layout=None if hidden else assignment.layout,
        draft=assignment.draft,
        released=assignment.released,
        old_floor=assignment.old_floor,
        points=assignment.points,
        observation_space=ObservationSpace(assignment.n_states),
        action_space=numbered_actions(assignment.n_actions),
        gamma=assignment.gamma,
        max_steps=assignment.max_steps,
        notes=await _warnings(context, assignment) if teacher else [],
    )


@router.post("", **schemas(AssignmentView, AssignmentSpec, 201))
async def create_assignment(context: TeacherContext) -> Response:
    """Set an assignment. Its layout stops being shared until the assignment is released."""
    spec = await context.spec(AssignmentSpec)
    stored = await find_layout(context, spec.layout)
    floor_gap = await context.compute(floor_gap_of, stored.layout)
    if not spec.allow_known:
        refuse_if_known(await exposure_notes(context, stored))
    assignment = await context.service(Assignments).add(spec, stored, floor_gap)
    return json_response(await _view(context, assignment, context.person.id), 201)


@router.post("/preview", **schemas(TypicalScores, PreviewSpec))
async def preview_assignment(context: TeacherContext) -> Response:
    """What Q-learning typically scores on a layout within a budget. Nothing is stored."""
    spec = await context.spec(PreviewSpec)
    stored = await find_layout(context, spec.layout)
    notes = await exposure_notes(context, stored)
    return json_response(
        await context.compute(typical_scores, stored.layout, spec.step_budget, notes)
    )


@router.get("", **schemas(AssignmentList))
async def list_assignments(
    context: Context, cursor: Cursor = None, limit: PageSize = 100
) -> Response:
    """Newest first."""
    newest_first = reversed(context.service(Assignments).by_id.values())
    every = [each for each in newest_first if each.is_shown_to(context.person)]
    found = [each for each in every if cursor is None or each.number < int(cursor)]
    items = [await _view(context, each, context.person.id) for each in found[:limit]]
    next_cursor = str(found[limit - 1].number) if len(found) > limit else None
    return json_response(AssignmentList(items=items, next_cursor=next_cursor))


@router.get("/{id}", **schemas(AssignmentView))
async def get_assignment(context: Context, id: str) -> Response:
    """The assignment, with your own deadline, steps, attempts and mark."""
    assignment = context.service(Assignments).find(id, context.person)
    return json_response(await _view(context, assignment, context.person.id))


@router.patch("/{id}", **schemas(AssignmentView, AssignmentChange))
async def change_assignment(context: TeacherContext, id: str) -> Response:
    """Change the terms or release the assignment. With `student`, the response has their terms."""
    change, assignments = await context.spec(AssignmentChange), context.service(Assignments)
    if change.allow_known is False and change.released is False and assignments.get(id).released:
        refuse_if_known([REOPENED])
    if change.student is None:
        person = context.person
        await assignments.change_for_class(id, change.columns())
    else:
        person = context.service(People).student(change.student)
        await assignments.change_for_one(id, person.id, change.columns())
    return json_response(await _view(context, assignments.get(id), person.id))


@router.delete("/{id}", **schemas(None, status=204))
async def delete_assignment(context: TeacherContext, id: str) -> Response:
    """Delete an assignment, with its submissions, its marks and its sessions."""
    await context.service(Assignments).delete(id)
    context.interrupt(id)
    return no_content()


@router.get("/{id}/starter.py", **schemas(("txt",)))
async def get_starter_script(context: Context, id: str) -> Response:
    """A Python script to start from. It learns by Q-learning, and can submit its Q-table."""
    assignment = context.service(Assignments).find(id, context.person)
    url = repr(join_address(context))
    return encoded(_STARTER.substitute(url=url, assignment=repr(assignment.id)), "txt")
