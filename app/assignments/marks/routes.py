"""Routes for the staff: the class's marks."""

import codecs

from fastapi import APIRouter, Response

from app.access.people import People
from app.access.roles import StaffContext
from app.assignments import store
from app.assignments.registry import Assignments
from app.assignments.views import Marks, StudentMark, student_mark
from app.http.context import RequestContext
from app.http.openapi import schemas
from app.http.responses import csv_rows, json_response

router = APIRouter(prefix="/assignments/{id}", tags=["assignments"])


async def _marks(context: RequestContext, id: str) -> Marks:
    best = await context.database.read(store.best_submissions, id)
    assignment = context.service(Assignments).get(id)
    students = [
        student_mark(person, assignment.enrolment(person.id), best.get(person.id))
        for person in context.service(People).students()
    ]
    return Marks(assignment.points, students)


@router.get("/marks", **schemas(Marks))
async def get_marks(context: StaffContext, id: str) -> Response:
    """Each student's mark, progress and terms."""
    return json_response(await _marks(context, id))


def _marks_csv(students: list[StudentMark]) -> bytes:
    header = ["name", "student_id", "mark", "score", "attempts", "steps", "time", "after_release"]
    rows = [
        [
            each.name,
            each.student_id,
            each.mark and round(each.mark, 2),
            each.score,
            each.attempts_used,
            each.steps_used,
            each.submitted_at and each.submitted_at.isoformat(timespec="seconds"),
            each.after_release,
        ]
        for each in students
    ]
    return codecs.BOM_UTF8 + csv_rows([header, *rows])  # Excel needs the BOM to read UTF-8.


@router.get("/marks.csv", **schemas(("csv",)))
async def export_marks(context: StaffContext, id: str) -> Response:
    """A row for each student. `time` and `after_release` are those of their best submission."""
    return await context.respond(_marks_csv, (await _marks(context, id)).students, format="csv")
