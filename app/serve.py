"""Running the service under uvicorn."""

import gc
import logging
import signal
import socket
import sys

import uvicorn

from app.compute import allocator, warm
from app.errors import StartError, log
from app.lifecycle import Lifecycle
from app.main import create_app
from app.sessions.shortcut import ShortcutProtocol
from app.settings import Settings

_OPEN_FILES = 10_240  # The most that macOS allows. Its default is too low for a class.


class _Server(uvicorn.Server):
    def __init__(self, lifecycle: Lifecycle) -> None:
        settings = lifecycle.settings
        config = uvicorn.Config(
            create_app(lifecycle),
            lifespan="on",
            log_config=None,
            access_log=settings.access_log,
            server_header=False,
            ws=ShortcutProtocol,
            ws_max_size=settings.max_message_bytes,
            ws_per_message_deflate=False,
            ws_ping_timeout=None,  # A program that is paused in a debugger cannot answer pings.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=3,
        )
        super().__init__(config)
        self.lifecycle = lifecycle

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        assert sockets is not None
        _greet(self.lifecycle, sockets[0].getsockname()[1])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.lifecycle.stop_work()  # Otherwise uvicorn would wait for long requests to end.
        await super().shutdown(sockets)
        log.info("Stopped")


def serve(settings: Settings) -> None:
    """Serve until SIGINT or SIGTERM."""
    logging.basicConfig(format="%(asctime)s %(levelname)-7s %(message)s", datefmt="%F %T")
    log.setLevel(logging.INFO)
    logging.getLogger("uvicorn.access").setLevel(logging.INFO)
    _tune_process()
    lifecycle = Lifecycle(settings)
    lifecycle.workers.processes.warm_up = _warm_up_process
    listener = _listen(settings.host, settings.port)
    for stop in (signal.SIGINT, signal.SIGTERM):
        # uvicorn handles these while it runs, and raises them again once it has stopped cleanly.
        signal.signal(stop, lambda *_: sys.exit(0))
    _Server(lifecycle).run([listener])


def _warm_up_process() -> None:
    """To run this, a new process imports this module, and with it the work of every route."""
    warm.figures()


def _tune_process() -> None:
    # A busy thread must hand the GIL to the event loop after this long. The default is 5 ms.
    sys.setswitchinterval(0.0005)
    gc.freeze()  # Garbage collections then skip all that was imported, so their pauses are short.
    allocator.share_between_threads()
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(_OPEN_FILES, most)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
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
    if settings.needs_tokens:
        token = people.new_teacher_token or "as before (`gridlab teacher-token` makes a new one)"
        lines += [f"  Join code:       {people.join_code}", f"  Teacher's token: {token}"]
        if settings.address and "//localhost" in address:  # A container cannot know its address.
            lines.append(
                "  Students must replace `localhost` with this computer's name or address."
            )
    print(*lines, sep="\n", flush=True)
