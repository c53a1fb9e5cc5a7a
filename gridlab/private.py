"""A private server, in a process that ends with this program.

The server tunes its garbage collector, signals and threads, and runs compiled code that could
crash. In a process of its own, none of that reaches the user's program.
"""

import os
import pickle
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

from gridlab.errors import Error, Refused, Unreachable
from gridlab.import_path import ROOT, own_packages_first

# Collecting garbage during the imports would take a fifth of the start.
_START = "import gc, sys; gc.disable(); sys.path = sys.argv[1:]; import app.private as p; p.main()"
_STOP_SECONDS = 10
ENDED = "the private server has ended; call `gridlab.local()` again"


class PrivateServer:
    """The process of `app.private`. It stops when nothing refers to this object any more."""

    def __init__(self, folder: Path | None) -> None:
        self.connections = weakref.WeakSet[object]()
        self.lock = threading.Lock()  # It is held from sending learners until their job is posted.
        self._address: tuple[str, str] | None = None
        # The user's own folders come last, since a `queue.py` there would hide Python's.
        own = {Path.cwd(), Path(sys.argv[0] if sys.argv else "").resolve().parent} - {ROOT}
        path = sorted(own_packages_first(), key=lambda each: Path(each).resolve() in own)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ, "MPLBACKEND": "agg"},
            # Ctrl+C, and interrupting a notebook, must reach only the user's program.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._stop = weakref.finalize(self, _stop, self._process, os.getpid())
        _send(self._process, (folder, "ipykernel" in sys.modules))

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def address(self) -> tuple[str, str]:
        """Wait until the server has started, and give its URL and its token."""
        try:
            if self._address is None:
                port, token = self._receive()
                self._address = f"http://127.0.0.1:{port}", token
        except BaseException as error:
            self._process.terminate()
            self._stop()
            if isinstance(error, Unreachable):
                raise Unreachable(
                    "the private server failed to start; see standard error"
                ) from None
            raise
        return self._address

    def release(self, connection: object) -> None:
        """Stop the server if this was its last open client."""
        self.connections.discard(connection)
        if not self.connections:
            self._stop()

    def define(self, code: type, taken: dict[type, str]) -> str:
        """Send a class to the server, and give its name. `taken` holds the job's other classes."""
        from rlcore.learning.own.loading import own_learner
        from rlcore.learning.own.sending import pickled
        from rlcore.learning.registry import built_in_algorithms
        from rlcore.refusal import Refusal

        try:
            algorithm = own_learner(code)  # Only this process has the source, for an error's line.
            if algorithm.digest is None:
                return algorithm.name  # It is a built-in class.
            # A class must replace neither a built-in algorithm nor another class of the job.
            used = {*built_in_algorithms(), *taken.values()}
            numbers = chain([""], (f"_{n}" for n in count(2)))
            number = next(each for each in numbers if algorithm.name + each not in used)
            _send(self._process, pickled(code, code.__name__ + number))
        except Refusal as refusal:
            raise Refused(refusal.detail, refusal.code) from None
        self._receive()
        return algorithm.name + number

    def _receive(self) -> Any:
        assert self._process.stdout is not None
        try:
            failed, response = pickle.load(self._process.stdout)
        except (EOFError, ValueError):
            raise Unreachable(ENDED) from None
        if failed:
            raise Error(response)
        return response


def _send(process: "subprocess.Popen[bytes]", message: object) -> None:
    assert process.stdin is not None
    with suppress(OSError, ValueError):  # The process has ended, and reading from it will say so.
        pickle.dump(message, process.stdin)
        process.stdin.flush()


def _stop(process: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() != owner:  # This is a forked copy of the program.
        return
    _send(process, None)  # Closing the pipe is not enough if a forked copy holds it too.
    try:
        process.wait(_STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
    with suppress(OSError), process:  # This closes the pipes.
        pass
