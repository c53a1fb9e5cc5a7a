"""Routes that fill in a gradebook with an assignment's marks."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response

from app.access.people import Identity, People
from app.access.roles import StaffContext
from app.assignments.registry import Assignments
from app.gradebooks.columns import Gradebook
from app.gradebooks.filling import Choices, Marked, Matching, check_names, fill_gradebook
from app.http.context import RequestContext
from app.http.openapi import schemas
from app.http.responses import encoded, json_response
from rlcore.view import View

router = APIRouter(prefix="/assignments/{id}", tags=["assignments"])

ID_COLUMN = Query(
    max_length=500, description="The column that holds each `student_id`.", examples=["SIS User ID"]
)
_MARK_COLUMN = Query(max_length=500, description="The column to fill in.", examples=["Homework 1"])
EXAMPLE = "Student,SIS User ID,Homework 1\nDesk 1,1001,\n"

Scale = Annotated[bool, Query(description="Scale the marks to the column's points.")]
AcceptNames = Annotated[bool, Query(description="Also fill the rows that have `names_differ`.")]


@dataclass(frozen=True)
class GradebookReport(View):
    columns: list[str]
    """The names in the header."""
    matching: Matching | None
    """`null` unless both `id_column` and `mark_column` were given."""


def _marks(context: RequestContext, id: str) -> tuple[list[Marked], float]:
    """Each student's mark, and the points that it is out of."""
    assignment = context.service(Assignments).get(id)
    marks = [
        Marked(
            Identity(each.id, each.name, each.student_id),
            each.id_checked,
            assignment.enrolment(each.id).mark,
        )
        for each in context.service(People).students()
    ]
    return marks, assignment.points


def _fill(
    data: bytes, choices: Choices, marks: list[Marked], points: float
) -> tuple[bytes, Matching]:
    return fill_gradebook(Gradebook(data), choices, marks, points)


def _inspect(
    data: bytes, choices: Choices | None, marks: list[Marked], points: float
) -> GradebookReport:
    book = Gradebook(data)
    return GradebookReport(book.header, choices and fill_gradebook(book, choices, marks, points)[1])


@router.post("/marks.csv", **schemas(("csv",), EXAMPLE))
async def fill_in_gradebook(
    context: StaffContext,
    id: str,
    id_column: Annotated[str, ID_COLUMN],
    mark_column: Annotated[str, _MARK_COLUMN],
    scale: Scale = False,
    accept_names: AcceptNames = False,
) -> Response:
    """The posted gradebook with the marks filled in, and all else unchanged.

    The headers `Gridlab-Unmatched-Students` and `Gridlab-Unmatched-Rows` count what found no match.
    `/gradebook` names them.
    """
    choices = Choices(id_column, mark_column, scale)
    async with context.upload("max_map_bytes") as body:
        file, matching = await context.compute(_fill, body, choices, *_marks(context, id))
    if not accept_names:
        check_names(matching)
    response = encoded(file, "csv")
    response.headers["Content-Type"] = "text/csv"  # The file keeps its own encoding.
    response.headers["Gridlab-Unmatched-Students"] = str(len(matching.unmatched_students))
    response.headers["Gridlab-Unmatched-Rows"] = str(len(matching.unmatched_rows))
    return response


@router.post("/gradebook", **schemas(GradebookReport, EXAMPLE))
async def inspect_gradebook(
    context: StaffContext,
    id: str,
    id_column: Annotated[str | None, ID_COLUMN] = None,
    mark_column: Annotated[str | None, _MARK_COLUMN] = None,
    scale: Scale = False,
) -> Response:
    """The posted gradebook's columns. Given two of them, also what filling it in would change."""
    choices = None
    if id_column is not None and mark_column is not None:
        choices = Choices(id_column, mark_column, scale)
    async with context.upload("max_map_bytes") as body:
        return json_response(await context.compute(_inspect, body, choices, *_marks(context, id)))
