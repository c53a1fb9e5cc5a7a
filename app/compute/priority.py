"""Giving background threads and processes a low priority, so that stepping comes first."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator

_NICENESS = 10


def lower_thread() -> None:
    """Only Linux gives each thread a priority of its own."""
    if sys.platform == "linux":
        with contextlib.suppress(PermissionError):  # The priority is already lower.
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _NICENESS)


def lower_process() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)


@contextlib.contextmanager
def ctrl_c_held_back() -> Iterator[None]:
    """A process that is started in this block does not get Ctrl+C, even while it is loading."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def tie_to_server() -> None:
    """Make this process ignore Ctrl+C, and exit when the server does, even after a crash."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)
