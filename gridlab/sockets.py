"""A WebSocket on which each message gets one response.

httpx makes the handshake, so the address, token, certificates and errors are those of any request.
After that the calling thread reads and writes the socket itself: the usual clients pass each
message through another thread, which takes longer than the step.
"""

from contextlib import ExitStack, suppress
from socket import socket
from typing import Any

import orjson
from websockets.frames import CloseCode, Frame, Opcode
from websockets.protocol import Protocol, Side, State
from websockets.utils import generate_key

from gridlab.connection import Connection, refusal
from gridlab.errors import Unreachable


class Socket:
    def __init__(self, connection: Connection, path: str) -> None:
        upgrade = {
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": generate_key(),
        }
        self._held = ExitStack()
        response = self._held.enter_context(connection.stream("GET", path, headers=upgrade))
        self._socket: socket = response.extensions["network_stream"].get_extra_info("socket")
        self._socket.settimeout(connection.timeout)
        self._protocol = Protocol(Side.CLIENT, max_size=None)
        self.open = True

    def ask(self, message: bytes) -> Any:
        try:
            self._protocol.send_text(message)
            self._flush()
            response = orjson.loads(self._receive())
        except BaseException as error:
            # Close after Ctrl-C too, or the next message would get this message's response.
            self.close()
            if isinstance(error, OSError):
                detail = f"the session's socket was lost ({error}); reset to start a new episode"
                raise Unreachable(detail) from None
            raise
        if "code" in response:
            raise refusal(response)
        return response

    def close(self) -> None:
        if self.open and self._protocol.state is State.OPEN:
            with suppress(OSError):
                self._protocol.send_close(CloseCode.NORMAL_CLOSURE)
                self._flush()
        self.open = False
        self._held.close()

    def _flush(self) -> None:
        """Send what is queued, which includes the pongs for any pings that were read."""
        self._socket.sendall(b"".join(self._protocol.data_to_send()))

    def _receive(self) -> bytes:
        protocol, parts = self._protocol, []
        while protocol.state is State.OPEN and (data := self._socket.recv(65536)):
            protocol.receive_data(data)
            for frame in protocol.events_received():
                assert isinstance(frame, Frame)
                if frame.opcode is Opcode.TEXT or frame.opcode is Opcode.CONT:
                    parts.append(frame.data)
                    if frame.fin and protocol.state is State.OPEN:
                        return b"".join(parts)
        raise ConnectionError(protocol.close_rcvd or "the server closed the connection")
