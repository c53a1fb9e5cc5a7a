"""Routes that show and apply the present floor, for an assignment that gridlab 0.2.0 stored."""

from dataclasses import dataclass

from fastapi import APIRouter, Response

from app.access.people import Identity, People
from app.access.roles import StaffContext, TeacherContext
from app.assignments.kinds.policy import floor_gap_of
from app.assignments.marks.scores import rescored
from app.assignments.registry import Assignments
from app.assignments.state import Assignment
from app.http.context import RequestContext
from app.http.openapi import schemas
from app.http.responses import json_response
from app.layouts.store import find_layout
from rlcore.view import View

router = APIRouter(prefix="/assignments/{id}", tags=["assignments"])

OLD_FLOOR = (
    "This assignment keeps the floor of gridlab 0.2.0, which can give marks to a policy that never "
    "reaches the goal. Its page, or `gridlab assignment remark`, shows what marking again changes."
)


@dataclass(frozen=True, kw_only=True)
class ChangedMark(Identity):
    old_mark: float
    new_mark: float


@dataclass(frozen=True)
class Remarking(View):
    old_floor_gap: float
    """How far below the optimal value a policy scores 0."""
    new_floor_gap: float
    students: list[ChangedMark]
    """The students whose marks differ. None can rise."""


async def _new_floor_gap(context: RequestContext, assignment: Assignment) -> float:
    if not assignment.old_floor:
        return assignment.floor_gap
    layout = (await find_layout(context, assignment.layout)).layout
    gap, old = await context.compute(floor_gap_of, layout), assignment.floor_gap
    return gap if gap < (1 - 1e-7) * old else old  # The same floor may be rounded differently.


def _changes(context: RequestContext, assignment: Assignment, floor_gap: float) -> Remarking:
    students = []
    for person in context.service(People).students():
        score = assignment.enrolment(person.id).best_score or 0.0
        if (new_score := rescored(score, assignment.floor_gap, floor_gap)) != score:
            change = ChangedMark(
                id=person.id,
                name=person.name,
                student_id=person.student_id,
                old_mark=assignment.mark_of(score),
                new_mark=assignment.mark_of(new_score),
            )
            students.append(change)
    return Remarking(assignment.floor_gap, floor_gap, students)


@router.get("/remark", **schemas(Remarking))
async def preview_remarking(context: StaffContext, id: str) -> Response:
    """The marks that the present floor would change. Nothing is stored."""
    assignment = context.service(Assignments).get(id)
    return json_response(_changes(context, assignment, await _new_floor_gap(context, assignment)))


@router.post("/remark", **schemas(Remarking))
async def remark_assignment(context: TeacherContext, id: str) -> Response:
    """Mark every submission again with the present floor. Students see their earlier marks too."""
    assignments = context.service(Assignments)
    assignment = assignments.get(id)
    floor_gap = await _new_floor_gap(context, assignment)
    changes = _changes(context, assignment, floor_gap)
    await assignments.remark(id, floor_gap)
    return json_response(changes)
