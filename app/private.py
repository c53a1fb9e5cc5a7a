"""The server of `gridlab.local()`: it serves one program, and ends with it.

That program starts this process, and talks to it over its standard input and output. It sends a
data folder, and gets a port and a token. After that it sends learners, so no route takes code.
"""

import gc
import hashlib
import logging
import os
import pickle
import secrets
import shutil
import sys
import tempfile
import threading
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import BinaryIO

from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket

from app.access.authentication import presented_token
from app.errors import StartError, log
from app.http.errors import problem_response
from app.jobs.learners import Learners
from app.lifecycle import Lifecycle
from app.main import create_app
from app.serve import Server, listen
from app.settings import Settings
from rlcore.learning.own.loading import own_learner
from rlcore.learning.registry import Algorithm
from rlcore.refusal import Refusal

# The user's `GRIDLAB_*` variables still set the limits, but not who can reach this server.
_FIXED = {"host": "127.0.0.1", "port": 0, "lab": False, "allowed_origins": [], "scheduler": None}


def main() -> None:
    gc.freeze()  # Collections then skip all that was imported.
    gc.enable()
    requests, responses = _take_pipes()
    # The program raises a job's own errors, so only the server's faults are worth printing.
    log.addFilter(lambda record: bool(record.exc_info))
    logging.basicConfig(format="gridlab: %(message)s")
    kept, in_notebook = pickle.load(requests)
    folder = kept or Path(tempfile.mkdtemp(prefix="gridlab-"))
    try:
        _serve(folder, in_notebook, requests, responses)
    except (StartError, ValueError) as error:
        _send(responses, str(error), failed=True)
    finally:
        if kept is None:
            shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)  # Python's usual exit would wait for a thread that is compiling.


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Keep the two pipes from the worker processes, and from a learner's `print`."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return pipes


def _serve(folder: Path, in_notebook: bool, requests: BinaryIO, responses: BinaryIO) -> None:
    settings, token = Settings(data=folder, **_FIXED), secrets.token_urlsafe()  # type: ignore[arg-type]
    lifecycle = Lifecycle(settings)

    def take_learners(port: int) -> None:
        _send(responses, (port, token))
        with suppress(EOFError, OSError, pickle.UnpicklingError):  # The program has ended.
            while (learner := pickle.load(requests)) is not None:
                try:
                    lifecycle.services.get(Learners).add(_unpickled(learner))
                    _send(responses, None)
                except Exception as error:
                    _send(responses, f"the learner cannot be loaded: {error}", failed=True)
        server.should_exit = True

    def on_ready(port: int) -> None:
        threading.Thread(target=take_learners, args=[port], daemon=True).start()
        if in_notebook:  # Its first picture would otherwise wait for a worker process to load.
            lifecycle.in_background(lifecycle.workers.processes.run(_load_figures))

    server = Server(lifecycle, partial(_only_with, token, create_app(lifecycle)), on_ready)
    server.serve_on(listen(settings.host, settings.port))


def _load_figures() -> None:
    import rlcore.pictures.curves  # noqa: F401


def _send(responses: BinaryIO, response: object, failed: bool = False) -> None:
    with suppress(OSError):  # The program has ended, and its other pipe will say so.
        pickle.dump((failed, response), responses)
        responses.flush()


@cache  # So a class that has not changed is not compiled again.
def _unpickled(learner: bytes) -> Algorithm:
    return own_learner(pickle.loads(learner), hashlib.sha256(learner).hexdigest()[:16])


async def _only_with(token: str, app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Refuse every request without the token, since anyone on the machine can reach the port."""
    presented = presented_token(dict(scope["headers"])) or ""
    if secrets.compare_digest(presented.encode(), token.encode()):
        await app(scope, receive, send)
        return
    detail = "this server belongs to one program; use the client that `gridlab.local()` gave"
    response = problem_response(Refusal("forbidden", detail))
    if scope["type"] == "websocket":
        await WebSocket(scope, receive, send).send_denial_response(response)
    else:
        await response(scope, receive, send)
