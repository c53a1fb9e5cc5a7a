"""Routes for the roster, the assistants, removing people, and the end of a term."""

import codecs
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import ConfigDict

from app.access import tokens
from app.access.addresses import join_address
from app.access.people import Identity, People
from app.access.roles import StaffContext, TeacherContext
from app.access.routes import Token, check_is_lab
from app.assignments.registry import Assignments
from app.gradebooks.routes import EXAMPLE, ID_COLUMN
from app.http.context import RequestContext
from app.http.errors import not_found
from app.http.openapi import schemas
from app.http.responses import csv_rows, encoded, json_response, no_content
from app.person import Person
from app.term import removal
from app.term.roster import RosterFile, match_roster, read_roster
from rlcore.spec import Name, Spec
from rlcore.view import View

router = APIRouter(prefix="/class", tags=["lab"])

NameColumns = Annotated[
    list[str] | None,
    Query(
        max_length=5,
        description="The column of names. Repeat it for a name in parts. By default, the columns "
        "with the usual headers.",
    ),
]


class AssistantSpec(Spec):
    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "Assistant 1"}]})

    name: Name


@dataclass(frozen=True)
class ListedStudent(Identity):
    code: str | None
    """The personal code to join with, or `null` once the student has joined."""


@dataclass(frozen=True)
class Roster(View):
    students: list[ListedStudent]
    """The students on the file's rows, in its order."""
    added: int
    """How many of them are new. The others were in the class already."""
    notes: list[str]


@dataclass(frozen=True)
class RosterPreview(View):
    columns: list[str]
    """The names in the header."""
    name_columns: list[str]
    """Those that the names are read from."""
    rows: list[tuple[str, str]]
    """The name and the id of each student on the roster. It is empty without `id_column`."""
    added: int
    notes: list[str]


@dataclass(frozen=True)
class EndedTerm(View):
    backup: str
    """The backup's path on the server. `gridlab restore` takes it."""
    students: int
    """How many students were removed."""
    assistants: int
    drafts: int
    """How many assignments are now drafts."""
    join_code: str | None


async def _posted_roster(
    context: RequestContext, id_column: str | None, name_columns: list[str] | None
) -> RosterFile:
    check_is_lab(context)
    async with context.upload("max_map_bytes") as body:
        arguments = (body, id_column, name_columns or [], context.settings)
        return await context.compute(read_roster, *arguments)


def _matched(people: People, file: RosterFile) -> tuple[list[Person], int, list[str]]:
    """The students on the roster, how many of them are new, and the notes."""
    listed, notes = match_roster(file.entries, people.students()) if file.entries else ([], [])
    people.check_room(listed)
    return listed, sum(each.id not in people.by_id for each in listed), file.notes + notes


@router.put("/roster", **schemas(Roster, EXAMPLE))
async def put_roster(
    context: TeacherContext, id_column: Annotated[str, ID_COLUMN], name_column: NameColumns = None
) -> Response:
    """Make each row of a gradebook a student, with a personal code that works once.

    The shared code stops working. Sending a roster again adds and matches, and removes nobody.
    """
    file, people = await _posted_roster(context, id_column, name_column), context.service(People)
    async with people.changing:
        listed, added, notes = _matched(people, file)
        if (
            listed and not people.has_roster
        ):  # If the roster is ever emptied, the old code stays dead.
            await people.set_join_code(context.settings.join_code)
        await people.store(listed)
    students = [ListedStudent(each.id, each.name, each.student_id, each.code) for each in listed]
    return json_response(Roster(students, added, notes))


@router.post("/roster/preview", **schemas(RosterPreview, EXAMPLE))
async def preview_roster(
    context: TeacherContext,
    id_column: Annotated[str | None, ID_COLUMN] = None,
    name_column: NameColumns = None,
) -> Response:
    """What sending this gradebook as the roster would do. Nothing is stored."""
    file = await _posted_roster(context, id_column, name_column)
    listed, added, notes = _matched(context.service(People), file)
    rows = [(each.name, each.student_id or "") for each in listed]
    return json_response(RosterPreview(file.columns, file.name_columns, rows, added, notes))


@router.get("/roster.csv", **schemas(("csv",)))
async def export_roster(context: StaffContext) -> Response:
    """Each student's code, for a mail merge. It is empty once they have joined."""
    address, students = join_address(context), context.service(People).students()
    rows = [[each.name, each.student_id, each.code, address] for each in students]
    header = ["name", "student_id", "code", "address"]
    return encoded(codecs.BOM_UTF8 + csv_rows([header, *rows]), "csv")


@router.delete("/students/{id}", **schemas(None, status=204))
async def remove_student(context: TeacherContext, id: str) -> Response:
    """Remove a student with their work and marks. You get any world of theirs that others use."""
    people = context.service(People)
    async with people.changing:
        await removal.remove_person(context, people.student(id))
    return no_content()


@router.post("/assistants", **schemas(Token, AssistantSpec, 201))
async def add_assistant(context: TeacherContext) -> Response:
    """The token sees what you see, and may extend a student's deadline and replace their token."""
    check_is_lab(context)
    spec, token = await context.spec(AssistantSpec), tokens.new_token()
    assistant = await context.service(People).add_assistant(spec.name, token)
    return json_response(Token(assistant.id, assistant.name, token), 201)


@router.delete("/assistants/{id}", **schemas(None, status=204))
async def remove_assistant(context: TeacherContext, id: str) -> Response:
    """Remove an assistant, with their work."""
    people = context.service(People)
    async with people.changing:
        if (assistant := people.by_id.get(id)) is None or not assistant.assistant:
            raise not_found("assistant", id, "/v1/class")
        await removal.remove_person(context, assistant)
    return no_content()


@router.post("/end-term", **schemas(EndedTerm))
async def end_term(context: TeacherContext) -> Response:
    """Make a backup, and then remove the students, the assistants and their work.

    Your worlds stay. The assignments become drafts, with new secrets and no dates.
    """
    check_is_lab(context)
    people = context.service(People)
    async with people.changing:
        counts = len(people.students()), len(people.assistants())
        backup = await removal.end_term(context)
    drafts = len(context.service(Assignments).by_id)
    return json_response(EndedTerm(str(backup), *counts, drafts, people.join_code))
