"""Finding the session of a route that serves sessions and vector sessions alike."""

from typing import Annotated

from fastapi import Depends

from app.http.context import Context
from app.http.listing import AnyRow
from app.sessions.registry import Sessions


async def _row(context: Context, id: str) -> AnyRow:
    vector = context.request.scope["path"].startswith("/v1/vector-")
    return await context.service(Sessions).row(id, context.person, vector)


SessionRow = Annotated[AnyRow, Depends(_row)]
