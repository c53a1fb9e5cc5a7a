"""Accepting HTTP connections, and closing those whose client keeps the server waiting.

uvicorn waits for ever for a request's headers, and for a client to read its response. It also has
no limit on the number of connections, or on the size of headers.
"""

import asyncio
import socket
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from app.errors import log

_FIRST_REQUEST_SECONDS = 15
_MOST_HEADER_BYTES = 2**20


class Connections:
    """The limits on a server's connections, and the order in which they were last active."""

    def __init__(self, most: int, silent_seconds: float) -> None:
        self.most = most
        self.silent_seconds = silent_seconds
        self.last_active = OrderedDict["LimitedProtocol", float]()

    def make_room(self) -> None:
        """Close the connection that has waited longest. That may be the one that has just come."""
        next(each for each in self.last_active if each.is_waiting()).abort()


class LimitedProtocol(HttpToolsProtocol):
    def __init__(self, limits: Connections, **options: Any) -> None:
        super().__init__(**options)
        self._limits = limits
        self._header_bytes = 0

    def is_waiting(self) -> bool:
        """False only while the server works on the request of a known person."""
        cycle = self.cycle
        working = cycle is not None and not cycle.response_complete and "person" in cycle.scope
        return not working or self.flow.write_paused

    def abort(self) -> None:
        """Close at once. `transport.close` would wait for the client to read what was sent."""
        self._forget()
        self.transport.abort()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._limits.last_active[self] = time.monotonic()
        seconds = min(_FIRST_REQUEST_SECONDS, self._limits.silent_seconds)
        self._timer = self.loop.call_later(seconds, self._check_silence)
        if len(self.connections) > self._limits.most:  # This counts WebSockets too.
            self._limits.make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._forget()
        super().connection_lost(exc)

    def handle_websocket_upgrade(self) -> None:
        self._forget()
        super().handle_websocket_upgrade()

    def data_received(self, data: bytes) -> None:
        self._header_bytes += len(data)
        super().data_received(data)
        if self._header_bytes > _MOST_HEADER_BYTES:
            self.abort()

    def on_headers_complete(self) -> None:
        self._header_bytes = 0
        self.scope["peer"] = self.client  # type: ignore[typeddict-unknown-key]
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._mark_active()
        super().on_response_complete()

    def pause_writing(self) -> None:
        self._mark_active()
        super().pause_writing()

    def _mark_active(self) -> None:
        if self in (last_active := self._limits.last_active):
            last_active[self] = time.monotonic()
            last_active.move_to_end(self)

    def _check_silence(self) -> None:
        if not self.is_waiting():
            self._mark_active()
        left = self._limits.last_active[self] + self._limits.silent_seconds - time.monotonic()
        if self.cycle is None or left <= 0:
            self.abort()
        else:
            self._timer = self.loop.call_later(left, self._check_silence)

    def _forget(self) -> None:
        self._timer.cancel()
        self._limits.last_active.pop(self, None)


async def keep_accepting(listener: socket.socket, protocol: Callable[[], asyncio.Protocol]) -> None:
    """Accept connections until cancelled, in place of asyncio's own server.

    On Windows, that one closes the listener for good after any error, such as a client that gave
    up while it was connecting.
    """
    loop = asyncio.get_running_loop()
    listener.setblocking(False)

    async def serve(connection: socket.socket) -> None:
        try:
            await loop.connect_accepted_socket(protocol, connection)
        except OSError:
            connection.close()

    async with asyncio.TaskGroup() as starting:
        while True:
            try:
                connection, _ = await loop.sock_accept(listener)
            except OSError as error:
                log.warning("Cannot accept a connection: %s", error)
                await asyncio.sleep(0.05)
            else:
                starting.create_task(serve(connection))
                await asyncio.sleep(0)  # A flood of connections must not block the loop.
