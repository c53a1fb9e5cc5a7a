"""Making background threads and processes yield the CPU to stepping."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading

_NICENESS = 10


def lower_thread() -> None:
    """Only Linux gives each thread a priority of its own."""
    if sys.platform == "linux":
        with contextlib.suppress(PermissionError):  # The server is already nicer than that.
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _NICENESS)


def lower_process() -> None:
    """Also tie this process's life to the server's, however that ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    if sys.platform != "win32":
        os.nice(_NICENESS)


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)
