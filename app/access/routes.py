"""Routes for joining, signing the page in, and running the class."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import ConfigDict, Field

from app.access import tokens
from app.access.authentication import COOKIE, presented_token
from app.access.classroom import Classroom, class_csv, read_students
from app.access.quotas import stored_bytes
from app.http.context import Call, Context
from app.http.openapi import shapes
from app.http.responses import answer, encoded, no_content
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
    name: Name


class CodeSpec(Spec):
    model_config = ConfigDict(json_schema_extra={"examples": [{}]})

    code: Annotated[str, Field(pattern="^[A-Za-z0-9][A-Za-z0-9 -]{3,99}$"), Scalar] | None = None
    """Without one, a random code is made."""


@dataclass(frozen=True)
class Token(View):
    id: str
    name: str
    token: str
    """Shown only this once."""


@dataclass(frozen=True)
class Me(View):
    id: str
    name: str
    teacher: bool
    lab: bool
    """Whether this server needs tokens."""
    stored_bytes: int


@dataclass(frozen=True)
class JoinCode(View):
    join_code: str | None


async def _teacher_only(call: Call) -> Context:
    if not call.person.teacher:
        raise Refusal("forbidden", "only the teacher may do this")
    return call


TeacherCall = Annotated[Context, Depends(_teacher_only)]


def _with_cookie(response: Response, call: Context, token: str) -> Response:
    secure = call.request.url.scheme == "https" or (call.settings.address or "").startswith("https")
    response.set_cookie(
        COOKIE, token, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="strict"
    )
    return response


@router.post("/join", **shapes(Token, JoinSpec))
async def join(call: Call) -> Response:
    """Trade the join code and a name for a student's token. This also signs the page in."""
    spec = await call.spec(JoinSpec)
    address = call.request.client.host if call.request.client else ""
    person, token = await call.service.people.join(spec.code, spec.name, address)
    return _with_cookie(answer(Token(person.id, person.name, token)), call, token)


@router.get("/me", **shapes(Me))
async def get_me(call: Call) -> Response:
    """Who the token stands for."""
    person = call.person
    used = await call.database.read(stored_bytes, person.id)
    return answer(Me(person.id, person.name, person.teacher, call.settings.needs_tokens, used))


@router.post("/sign-in", **shapes(None, status=204))
async def sign_in(call: Call) -> Response:
    """Put the bearer token in a cookie, for images, event streams and sockets."""
    token = presented_token(dict(call.request.scope["headers"]))
    return _with_cookie(no_content(), call, token) if token else no_content()


@router.post("/sign-out", **shapes(None, status=204))
async def sign_out(_call: Call) -> Response:
    """Remove the cookie. The token stays valid."""
    response = no_content()
    response.delete_cookie(COOKIE, httponly=True, samesite="strict")
    return response


@router.get("/class", **shapes(Classroom))
async def get_class(call: TeacherCall) -> Response:
    """The join code, who ran what, and their best exact result on each layout."""
    students = await call.database.read(read_students)
    return answer(Classroom(call.service.people.join_code, students))


@router.get("/class.csv", **shapes(("csv",)))
async def export_class(call: TeacherCall) -> Response:
    return encoded(await call.compute(class_csv, await call.database.read(read_students)), "csv")


@router.post("/class/code", **shapes(JoinCode, CodeSpec))
async def change_join_code(call: TeacherCall) -> Response:
    """The old code stops working. Students who have joined stay in."""
    spec = await call.spec(CodeSpec)
    if not call.settings.needs_tokens:
        raise Refusal("forbidden", "this server is not a lab; start it with --lab")
    await call.service.people.set_join_code(spec.code)
    return answer(JoinCode(call.service.people.join_code))


@router.post("/class/students/{id}/token", **shapes(Token))
async def reissue_token(call: TeacherCall, id: str) -> Response:
    """Give a student a new token. The old one stops working."""
    student, token = call.service.people.student(id), tokens.new_token()
    await call.service.people.set_token(student, token)
    return answer(Token(student.id, student.name, token))


@router.delete("/class/students/{id}/token", **shapes(None, status=204))
async def revoke_token(call: TeacherCall, id: str) -> Response:
    """Shut a student out and cancel their jobs. Their name and their results stay."""
    student = call.service.people.student(id)
    await call.service.people.set_token(student, None)
    await call.service.runner.cancel_all(student)
    await call.service.sessions.drop_all(student)
    return no_content()
