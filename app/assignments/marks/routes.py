"""Routes for the teacher: the class's marks, and filling in a gradebook."""

import codecs
from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.access.people import People
from app.access.roles import TeacherContext
from app.assignments import store
from app.assignments.marks.gradebook import GradebookReport, column_names, fill_gradebook
from app.assignments.registry import Assignments
from app.assignments.views import Marks, StudentMark, student_mark
from app.http.context import RequestContext
from app.http.openapi import schemas
from app.http.responses import csv_rows, encoded, json_response

router = APIRouter(prefix="/assignments/{id}", tags=["assignments"])

_ID_COLUMN = Query(
    max_length=500, description="The column that holds each `student_id`.", examples=["SIS User ID"]
)
_MARK_COLUMN = Query(max_length=500, description="The column to fill in.", examples=["Homework 1"])
_EXAMPLE = "Student,SIS User ID,Homework 1\nDesk 1,1001,\n"


async def _marks(context: RequestContext, id: str) -> Marks:
    best = await context.database.read(store.best_submissions, id)
    assignment = context.service(Assignments).get(id)
    students = [
        student_mark(person, assignment.enrolment(person.id), best.get(person.id))
        for person in context.service(People).students()
    ]
    return Marks(assignment.points, students)


@router.get("/marks", **schemas(Marks))
async def get_marks(context: TeacherContext, id: str) -> Response:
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
async def export_marks(context: TeacherContext, id: str) -> Response:
    """A row for each student. `time` and `after_release` are those of their best submission."""
    return await context.respond(_marks_csv, (await _marks(context, id)).students, format="csv")


async def _fill(
    context: RequestContext, id: str, id_column: str, mark_column: str
) -> tuple[bytes, GradebookReport]:
    marks = await _marks(context, id)
    async with context.upload("max_map_bytes") as body:
        arguments = (body, id_column, mark_column, marks.students, marks.points)
        return await context.compute(fill_gradebook, *arguments)


@router.post("/marks.csv", **schemas(("csv",), _EXAMPLE))
async def fill_in_gradebook(
    context: TeacherContext,
    id: str,
    id_column: Annotated[str, _ID_COLUMN],
    mark_column: Annotated[str, _MARK_COLUMN],
) -> Response:
    """The posted gradebook with the marks filled in, and all else unchanged.

    The headers `Gridlab-Unmatched-Students` and `Gridlab-Unmatched-Rows` count what found no match.
    `/gradebook` names them.
    """
    file, report = await _fill(context, id, id_column, mark_column)
    assert report.matching is not None
    response = encoded(file, "csv")
    response.headers["Content-Type"] = "text/csv"  # The file keeps its own encoding.
    response.headers["Gridlab-Unmatched-Students"] = str(len(report.matching.unmatched_students))
    response.headers["Gridlab-Unmatched-Rows"] = str(len(report.matching.unmatched_rows))
    return response


@router.post("/gradebook", **schemas(GradebookReport, _EXAMPLE))
async def inspect_gradebook(
    context: TeacherContext,
    id: str,
    id_column: Annotated[str | None, _ID_COLUMN] = None,
    mark_column: Annotated[str | None, _MARK_COLUMN] = None,
) -> Response:
    """The posted gradebook's columns. Given two of them, also which students and rows match."""
    if id_column is not None and mark_column is not None:
        return json_response((await _fill(context, id, id_column, mark_column))[1])
    context.service(Assignments).get(id)
    async with context.upload("max_map_bytes") as body:
        return json_response(GradebookReport(await context.compute(column_names, body), None))
