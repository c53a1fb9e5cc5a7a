"""Running the service under uvicorn."""

import asyncio
import gc
import logging
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import AsyncExitStack
from functools import partial
from types import FrameType
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from app.compute import allocator
from app.errors import StartError, log
from app.http.connections import Connections, LimitedProtocol, keep_accepting
from app.lifecycle import Lifecycle
from app.main import create_app
from app.sessions.shortcut import ShortcutProtocol
from app.settings import Settings

_OPEN_FILES = 10_240  # The most that macOS allows. Its default is too low for a class.
_STOP_SECONDS = 2  # When the server stops, clients have this long to read their last responses.


class Server(uvicorn.Server):
    """`on_ready` is called with the port, once the server takes requests."""

    def __init__(self, lifecycle: Lifecycle, app: ASGIApp, on_ready: Callable[[int], None]) -> None:
        settings, open_files = lifecycle.settings, _raise_open_files_limit()
        # A quarter of the file descriptors are kept for the database, the workers and the page.
        connections = Connections(open_files * 3 // 4, settings.max_silent_seconds)
        protocol: Any = partial(LimitedProtocol, connections)
        config = uvicorn.Config(
            app,
            interface="asgi3",
            lifespan="off",  # uvicorn would report a failed start as a traceback.
            log_config=None,
            access_log=settings.access_log,
            server_header=False,
            http=protocol,
            ws=ShortcutProtocol,
            ws_max_size=settings.max_message_bytes,
            ws_per_message_deflate=False,
            ws_ping_timeout=None,  # A program that is paused in a debugger cannot answer pings.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=2 * _STOP_SECONDS,
        )
        super().__init__(config)
        self._lifecycle = lifecycle
        self._on_ready = on_ready
        self._running = AsyncExitStack()
        self._new_protocol = partial(
            protocol, config=config, server_state=self.server_state, app_state={}
        )
        self._accepting: asyncio.Task[None] | None = None

    def serve_on(self, listener: socket.socket) -> None:
        """Serve until SIGINT or SIGTERM. A thread that is compiling may still run afterwards."""
        _tune_process()
        self.run([listener])
        _release_resources()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        [listener] = sockets or []
        await self._running.enter_async_context(self._lifecycle.running())
        if isinstance(asyncio.get_running_loop(), asyncio.BaseEventLoop):  # There is no uvloop.
            await super().startup([])
            self._accepting = asyncio.create_task(keep_accepting(listener, self._new_protocol))
        else:
            await super().startup(sockets)
        self._on_ready(listener.getsockname()[1])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._lifecycle.stop_work()  # Otherwise uvicorn would wait for long requests to end.
        if self._accepting is not None:
            self._accepting.cancel()
            await asyncio.wait([self._accepting])
        asyncio.get_running_loop().call_later(_STOP_SECONDS, self._abort_connections)
        await super().shutdown(sockets)
        await self._running.aclose()
        log.info("Stopped")

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A second Ctrl+C changes nothing. uvicorn would then quit with sessions still unsaved."""
        self.should_exit = True

    def _abort_connections(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


def serve(settings: Settings) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)-7s %(message)s", datefmt="%F %T")
    log.setLevel(logging.INFO)
    logging.getLogger("uvicorn.access").setLevel(logging.INFO)
    lifecycle = Lifecycle(settings)
    server = Server(lifecycle, create_app(lifecycle), partial(_greet, lifecycle))
    server.serve_on(listen(settings.host, settings.port))


def _release_resources() -> None:
    """Free what the worker processes shared with this one, so that it can exit at once."""
    deadline = time.monotonic() + 0.5
    for thread in threading.enumerate():
        if not thread.daemon and thread is not threading.current_thread():
            thread.join(max(0, deadline - time.monotonic()))
    gc.collect()
    sys.stdout.flush()


def _tune_process() -> None:
    # A busy thread must hand the GIL to the event loop after this long. The default is 5 ms.
    # Windows waits in whole milliseconds, so there a shorter interval would become a busy loop.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0005)
    gc.freeze()  # Garbage collections then skip all that was imported, so their pauses are short.
    allocator.share_between_threads()


def _raise_open_files_limit() -> int:
    """Return how many files and connections the process may have open."""
    if sys.platform == "win32":
        return _OPEN_FILES
    import resource

    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(_OPEN_FILES, most)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))
    return max(allowed, wanted)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host, port), family=family, backlog=2048, dualstack_ipv6=host == "::"
        )
    except (OSError, ValueError) as error:
        raise StartError(
            f"cannot listen on {host}:{port}: {error}; choose another --port"
        ) from None
    # uvloop sets this itself, but Windows has no uvloop. Without it, each response waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _greet(lifecycle: Lifecycle, port: int) -> None:
    settings, people = lifecycle.settings, lifecycle.people
    address = settings.address_at(port)
    lines = [f"gridlab is at {address}", f"  Data:            {settings.data}"]
    if settings.address:
        lines.append(f"  Listening on:    port {port} of {settings.host}")
    if settings.needs_tokens:
        token = people.new_teacher_token or "as before (`gridlab teacher-token` makes a new one)"
        lines += [f"  Join code:       {people.join_code}", f"  Teacher's token: {token}"]
        if settings.address and "//localhost" in address:  # A container cannot know its address.
            lines.append(
                "  Students must replace `localhost` with this computer's name or address."
            )
    print(*lines, sep="\n", flush=True)
