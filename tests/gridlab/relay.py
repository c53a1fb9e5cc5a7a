"""A TCP relay in front of a real server, to break its connections or to put TLS on them."""

import select
import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, server, tls=None):
        self.swallow_answers = False  # Hang up in place of passing on the server's next answer.
        self.drop_upgrades = False  # As a proxy does that was not set up for WebSockets.
        self.connections = 0
        self._target, self._tls = ("127.0.0.1", server.settings["port"]), tls
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._listener.getsockname()[1]}"

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                self.connections += 1
                threading.Thread(target=self._pass_on, args=[near], daemon=True).start()

    def _pass_on(self, near):
        with suppress(OSError):
            near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            near = self._tls.wrap_socket(near, server_side=True) if self._tls else near
            with near, socket.create_connection(self._target) as far:
                while True:
                    source = select.select([near, far], [], [])[0][0]
                    data = source.recv(65536)
                    if not data or (source is far and self.swallow_answers):
                        return
                    if self.drop_upgrades:
                        data = data.replace(b"Upgrade", b"Ignored")
                    (near if source is far else far).sendall(data)
