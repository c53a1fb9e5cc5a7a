"""Routes for joining, signing the page in, and running the class."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import AfterValidator, ConfigDict, Field

from app.access import tokens
from app.access.addresses import join_address
from app.access.authentication import cookie_name, presented_token
from app.access.classroom import Classroom, class_csv, read_students
from app.access.guesses import Sender
from app.access.people import Identity, People, StudentId
from app.access.quotas import stored_bytes
from app.access.roles import StaffContext, TeacherContext
from app.http.context import REVOKED, Context, RequestContext
from app.http.openapi import schemas
from app.http.responses import json_response, no_content
from rlcore.kernel.activity import is_compiling
from rlcore.refusal import Refusal
from rlcore.spec import Name, Scalar, Spec
from rlcore.view import View

router = APIRouter(tags=["lab"])

_COOKIE_SECONDS = 30 * 24 * 3600


class JoinSpec(Spec):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"code": "K7QM-4XRD", "name": "Desk 4"}]}
    )

    code: Name
    """The class's code, or your personal one."""
    name: Name | None = None
    """A personal code needs no name and no id."""
    student_id: StudentId = None
    """Your number or e-mail address, as in the teacher's gradebook."""
    retry_key: Annotated[str, Field(min_length=22, max_length=100), Scalar] | None = None
    """A random secret. If the response is lost, the same request gives the same token again."""


class StudentSpec(Spec):
    model_config = ConfigDict(json_schema_extra={"examples": [{"student_id": "1001"}]})

    name: Name | None = None
    student_id: StudentId = None
    """The new id. With neither this nor `name`, the old id is removed."""


class CodeSpec(Spec):
    model_config = ConfigDict(json_schema_extra={"examples": [{}]})

    code: Annotated[str, AfterValidator(tokens.checked_code), Scalar] | None = None
    """4 to 100 letters, digits, spaces and dashes. Without one, a random code is made."""


@dataclass(frozen=True)
class Token(View):
    id: str
    name: str
    token: str
    """Shown only this once."""


@dataclass(frozen=True)
class Me(Identity):
    teacher: bool
    staff: bool
    """Whether this is the teacher or an assistant."""
    lab: bool
    """Whether this server needs tokens."""
    address: str
    """Where students reach this server."""
    stored_bytes: int
    compiling: bool
    """Whether the server is compiling, as on its first start. Results then take longer."""


@dataclass(frozen=True)
class JoinCode(View):
    join_code: str | None


def _headers(context: RequestContext) -> dict[bytes, bytes]:
    return dict(context.request.scope["headers"])


def check_is_lab(context: RequestContext) -> None:
    if not context.settings.needs_tokens:
        raise Refusal("forbidden", "this server is not a lab; start it with --lab")


def _with_cookie(response: Response, context: RequestContext, token: str) -> Response:
    secure = context.request.url.scheme == "https" or (context.settings.address or "").startswith(
        "https"
    )
    response.set_cookie(
        cookie_name(_headers(context)),
        token,
        _COOKIE_SECONDS,
        secure=secure,
        httponly=True,
        samesite="strict",
    )
    return response


@router.post("/join", **schemas(Token, JoinSpec))
async def join(context: Context) -> Response:
    """Exchange a code for a student's token. This also signs the page in."""
    spec = await context.spec(JoinSpec)
    scope = context.request.scope
    sender = Sender(*(scope[name][0] if scope[name] else "" for name in ("peer", "client")))
    person, token = await context.service(People).join(
        spec.code, spec.name, spec.student_id, sender, spec.retry_key
    )
    return _with_cookie(json_response(Token(person.id, person.name, token)), context, token)


@router.get("/me", **schemas(Me))
async def get_me(context: Context) -> Response:
    """The person whose token was sent."""
    person = context.person
    used = await context.database.read(stored_bytes, person.id)
    return json_response(
        Me(
            person.id,
            person.name,
            person.student_id,
            person.teacher,
            person.staff,
            context.settings.needs_tokens,
            join_address(context),
            used,
            is_compiling(),
        )
    )


@router.post("/sign-in", **schemas(None, status=204))
async def sign_in(context: Context) -> Response:
    """Put the bearer token in a cookie, for images, event streams and sockets."""
    token = presented_token(_headers(context))
    return _with_cookie(no_content(), context, token) if token else no_content()


@router.post("/sign-out", **schemas(None, status=204))
async def sign_out(context: Context) -> Response:
    """Remove the cookie. The token stays valid."""
    response = no_content()
    response.delete_cookie(cookie_name(_headers(context)), httponly=True, samesite="strict")
    return response


@router.get("/class", **schemas(Classroom))
async def get_class(context: StaffContext) -> Response:
    """The join code, who ran what, and their best exact result on each layout."""
    students = await context.database.read(read_students)
    people = context.service(People)
    assistants = [Identity(each.id, each.name, None) for each in people.assistants()]
    return json_response(Classroom(people.join_code, join_address(context), students, assistants))


@router.get("/class.csv", **schemas(("csv",)))
async def export_class(context: StaffContext) -> Response:
    return await context.respond(
        class_csv, await context.database.read(read_students), format="csv"
    )


@router.post("/class/code", **schemas(JoinCode, CodeSpec))
async def change_join_code(context: TeacherContext) -> Response:
    """The old code stops working. Students who have joined stay in."""
    spec = await context.spec(CodeSpec)
    check_is_lab(context)
    if context.service(People).has_roster:
        detail = "this class has a roster, so it has no shared code; add students to the roster"
        raise Refusal("in_use", detail)
    await context.service(People).set_join_code(spec.code)
    return json_response(JoinCode(context.service(People).join_code))


@router.patch("/class/students/{id}", **schemas(Identity, StudentSpec))
async def change_student(context: TeacherContext, id: str) -> Response:
    """Rename a student, or set or confirm the id by which they are found in a gradebook."""
    spec = await context.spec(StudentSpec)
    fields: dict[str, object] = {} if spec.name is None else {"name": spec.name}
    if spec.student_id is not None or spec.name is None:
        fields |= {"student_id": spec.student_id, "id_checked": spec.student_id is not None}
    student = await context.service(People).change(id, **fields)
    return json_response(Identity(student.id, student.name, student.student_id))


@router.post("/class/students/{id}/token", **schemas(Token))
async def reissue_token(context: StaffContext, id: str) -> Response:
    """Give a student a new token. The old one stops working."""
    token = tokens.new_token()
    student = await context.service(People).set_token(id, token)
    return json_response(Token(student.id, student.name, token))


@router.delete("/class/students/{id}/token", **schemas(None, status=204))
async def revoke_token(context: TeacherContext, id: str) -> Response:
    """Revoke a student's token and stop their work. Their name and their results stay."""
    student = await context.service(People).set_token(id, None)
    context.interrupt(student.id, *REVOKED)
    return no_content()
