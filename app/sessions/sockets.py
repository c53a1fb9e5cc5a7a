"""The loop of a WebSocket on which each message gets one response."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import count
from typing import Any

from pydantic import ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from app.http import bodies
from app.http.errors import Problem, problem_of
from app.sessions.shortcut import SHORTCUT, Shortcut
from rlcore.refusal import Refusal

_POLICY_VIOLATION = 1008
_MESSAGES_IN_A_ROW = 8


async def converse(
    socket: WebSocket,
    reply: Callable[[Any], Awaitable[bytes | None]],
    refuse: Callable[[Problem], bytes],
    shortcut: Shortcut,
) -> None:
    """Reply until the client leaves or `reply` gives `None`. An error leaves the socket open."""
    settings, person = socket.scope["services"].settings, socket.scope["person"]
    token_hash = person.token_hash
    extensions = socket.scope["extensions"]

    def reply_at_once(data: bytes) -> bytes | None:
        try:
            return shortcut(data) if person.token_hash == token_hash else None
        except (Refusal, ValidationError):
            return None  # The message goes on to `reply`, which reports the error.

    try:
        await socket.accept()
        for number in count(1):
            extensions[SHORTCUT] = reply_at_once
            message = await socket.receive()
            del extensions[SHORTCUT]  # Responses must keep the order of their messages.
            if message["type"] == "websocket.disconnect":
                return
            if person.token_hash != token_hash:
                await socket.close(_POLICY_VIOLATION, "the token is no longer valid")
                return
            data = message.get("bytes") or (message.get("text") or "").encode()
            try:
                response = await reply(bodies.decode(data, settings))
            except (Refusal, ValidationError) as error:
                response = refuse(problem_of(error))
            if response is None:
                await socket.close()
                return
            await socket.send_text(response.decode())
            if number % _MESSAGES_IN_A_ROW == 0:
                await asyncio.sleep(0)  # A client that never pauses must not block the event loop.
    except WebSocketDisconnect:
        pass
