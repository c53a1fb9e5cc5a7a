"""The route that checks a log of a student's own updates."""

from fastapi import APIRouter, Response

from app.http import bodies
from app.http.context import Context
from app.http.openapi import schemas
from app.settings import Settings
from rlcore.checker.verdict import UpdateLog, Verdict, check_updates
from rlcore.garbage import collector_paused
from rlcore.view import to_json

router = APIRouter(tags=["exact answers"])


@collector_paused()
def _verdict(body: bytes, settings: Settings) -> bytes:
    return to_json(check_updates(bodies.parse(UpdateLog, body, settings)))


@router.post("/check-updates", **schemas(Verdict, UpdateLog))
async def check_update_log(context: Context) -> Response:
    """Find the first wrong update of your own Q-learning or SARSA, and its likely cause."""
    async with context.upload() as body:
        return await context.respond(_verdict, body, context.settings)
