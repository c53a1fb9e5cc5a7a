"""Finding the session of a route that serves sessions and vector sessions alike."""

from typing import Annotated

from fastapi import Depends

from app.http.context import Context
from app.http.listing import AnyRow
from app.sessions.registry import Sessions, is_vector_route


async def _row(context: Context, id: str) -> AnyRow:
    return await context.service(Sessions).row(id, context.person, is_vector_route(context.request))


SessionRow = Annotated[AnyRow, Depends(_row)]
