"""Every error, as an RFC 9457 problem document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import Response

from rlcore.refusal import Refusal, UnknownSymbols, quoted
from rlcore.view import View, to_json

MEDIA_TYPE = "application/problem+json"

# A refusal with any other code is a 422.
STATUSES = {
    "bad_json": 400,
    "token_required": 401,
    "forbidden": 403,
    "foreign_site": 403,
    "wrong_code": 403,
    "not_released": 403,
    "not_found": 404,
    "reset_required": 409,
    "history_full": 409,
    "in_use": 409,
    "name_taken": 409,
    "not_ready": 409,
    "student_id_taken": 409,
    "budget_spent": 409,
    "attempts_spent": 409,
    "past_due": 409,
    "assignment_closed": 409,
    "needs_confirmation": 409,
    "other_points": 409,
    "names_differ": 409,
    "body_too_large": 413,
    "over_quota": 429,
    "too_many_guesses": 429,
    "busy": 429,
    "internal_error": 500,
    "locked": 503,
    "damaged": 503,
    "unhealthy": 503,
    "disk_full": 507,
    "no_backup": 507,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


@dataclass(frozen=True)
class FieldError(View):
    field: str
    """The path to the field, with dots between its parts."""
    detail: str


@dataclass(frozen=True, kw_only=True)
class Problem(View):
    type: str = "about:blank"
    title: str
    status: int
    code: str
    """This does not change between releases, so programs may rely on it."""
    detail: str
    """The cause, and how to fix it, in words that suit the page and the command too."""
    hint: str | None
    """Advice for a program that calls the API, such as the route that lists what exists."""
    errors: list[FieldError]
    """The invalid fields, if any."""
    symbols: list[str] | None = None
    """When a map file is refused with `unknown_symbol`: the symbols that need a legend."""


class HintedRefusal(Refusal):
    """A refusal with extra advice that only makes sense to a caller of the API."""

    def __init__(self, code: str, detail: str, hint: str) -> None:
        super().__init__(code, detail)
        self.hint = hint


def not_found(kind: str, id: str, listing: str | None = None) -> Refusal:
    listing = listing or f"/v1/{kind.replace(' ', '-')}s"
    return HintedRefusal(
        "not_found", f"there is no {kind} {quoted(id)}", f"GET {listing} lists them"
    )


def problem_of(error: Exception) -> Problem:
    if isinstance(error, Refusal):
        fields = [FieldError(error.field, error.detail)] if error.field else []
        hint = error.hint if isinstance(error, HintedRefusal) else None
        symbols = error.symbols if isinstance(error, UnknownSymbols) else None
        return replace(_problem(error.code, error.detail, fields, hint), symbols=symbols)
    if isinstance(error, ValidationError):
        return _invalid(error.errors(include_url=False))
    if isinstance(error, RequestValidationError):
        return _invalid([{**each, "loc": each["loc"][1:]} for each in error.errors()])
    if isinstance(error, HTTPException):
        status = HTTPStatus(error.status_code)
        hint = "/docs lists the routes and their methods"
        return _problem(status.name.lower(), error.detail, [], hint, status)
    return _problem("internal_error", "the server failed; its log has the cause", [])


def problem_response(error: Exception) -> Response:
    problem = problem_of(error)
    headers = error.headers if isinstance(error, HTTPException) else _HEADERS.get(problem.status)
    return Response(to_json(problem), problem.status, headers, MEDIA_TYPE)


async def handle_error(_connection: HTTPConnection, error: Exception) -> Response:
    return problem_response(error)


def _problem(
    code: str, detail: str, fields: list[FieldError], hint: str | None = None, status: int = 0
) -> Problem:
    status = status or STATUSES.get(code, 422)
    title = HTTPStatus(status).phrase
    return Problem(
        title=title, status=int(status), code=code, detail=detail, hint=hint, errors=fields
    )


def _invalid(errors: Sequence[Mapping[str, Any]]) -> Problem:
    codes, fields = zip(*map(_explain, errors[:10]), strict=True)
    detail = "; ".join(dict.fromkeys(field.detail for field in fields))
    hint = "/docs lists the fields" if "unknown_field" in codes else None
    return _problem(codes[0], detail, [field for field in fields if field.field], hint)


def _explain(error: Mapping[str, Any]) -> tuple[str, FieldError]:
    """Turn one of pydantic's errors into a code, and a sentence that names the field."""
    field = ".".join(str(part)[:60] for part in error["loc"])
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, Refusal):
        return cause.code, FieldError(cause.field or field, cause.detail)
    code, subject = "invalid_field", f"`{field}`" if field else "the JSON"
    if error["type"] == "extra_forbidden":
        code, detail = "unknown_field", f"unknown field {subject}"
    elif error["type"] == "missing":
        detail = f"{subject} is required"
    elif error["type"] == "model_type":
        detail = f"{subject} should be a JSON object"
    elif error["type"] == "string_pattern_mismatch":  # Pydantic would show the pattern itself.
        detail = f"{subject} cannot be {quoted(error['input'])}"
    elif cause is not None:
        detail = f"{subject}: {cause}" if field else str(cause)
    else:
        value = error["input"]
        shown = "" if isinstance(value, list | dict) else f", not {quoted(value)}"
        detail = f"{subject}: {error['msg'][0].lower()}{error['msg'][1:]}{shown}"
    return code, FieldError(field, detail)
