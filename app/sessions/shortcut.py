"""uvicorn's WebSocket protocol, with a way to answer a small message in the call that reads it.

Without it, each message passes to a task through ASGI's queue, and 64 agents that step at once
take 1.7 times as long.
"""

from collections.abc import Callable

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame
from websockets.protocol import State

# A route puts a `Shortcut` in `scope["extensions"]` under this key while it waits for a message.
# If it returns `None`, it has changed nothing, and the message goes to the route as usual.
SHORTCUT = "gridlab.shortcut"
Shortcut = Callable[[bytes], bytes | None]

_MOST_BYTES = 64  # For each read, so a client that sends many messages cannot block the loop.


class ShortcutProtocol(WebSocketsSansIOProtocol):
    _small_read = False

    def data_received(self, data: bytes) -> None:
        self._small_read = len(data) <= _MOST_BYTES
        super().data_received(data)

    def handle_text(self, event: Frame) -> None:
        shortcut: Shortcut | None = self.scope["extensions"].get(SHORTCUT)  # type: ignore[assignment]
        if (
            shortcut is not None
            and self._small_read
            and event.fin
            and len(event.data) <= _MOST_BYTES
            and self.queue.empty()
            and self.writable.is_set()
            and self.conn.state is State.OPEN
            and (response := shortcut(bytes(event.data))) is not None
        ):
            self.conn.send_text(response)
            self.transport.write(b"".join(self.conn.data_to_send()))
        else:
            super().handle_text(event)
