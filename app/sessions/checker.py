"""The route that checks a log of a student's own updates."""

from fastapi import APIRouter, Response

from app.http import bodies
from app.http.context import LARGE_BODY, Call
from app.http.openapi import shapes
from app.http.responses import encoded
from app.settings import Settings
from rlcore.checker.verdict import UpdateLog, Verdict, check_updates
from rlcore.view import to_json

router = APIRouter(tags=["exact answers"])


def _verdict(body: bytes, settings: Settings) -> bytes:
    return to_json(check_updates(bodies.parse(UpdateLog, body, settings)))


@router.post("/check-updates", **shapes(Verdict, UpdateLog))
async def check_update_log(call: Call) -> Response:
    """Find the first wrong update of your own Q-learning or SARSA, and its likely cause."""
    async with call.upload() as body:
        large = len(body) > LARGE_BODY // 10
        return encoded(await call.compute(_verdict, body, call.settings, large=large))
