"""What only the teacher may do, and what their assistants may do too."""

from typing import Annotated

from fastapi import Depends

from app.http.context import Context, RequestContext
from rlcore.refusal import Refusal


async def _teacher_only(context: Context) -> RequestContext:
    if not context.person.teacher:
        raise Refusal("forbidden", "only the teacher may do this")
    return context


async def _staff_only(context: Context) -> RequestContext:
    if not context.person.staff:
        raise Refusal("forbidden", "only the teacher or an assistant may do this")
    return context


TeacherContext = Annotated[RequestContext, Depends(_teacher_only)]
StaffContext = Annotated[RequestContext, Depends(_staff_only)]
