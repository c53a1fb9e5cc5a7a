"""Calling a function in a process of its own, so that it can be stopped.

SciPy's sparse LU watches no stop flag, and nobody can tell beforehand how much memory it will take.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar

from rlcore.stopping import raise_if_stopped

Result = TypeVar("Result")

TIME_LIMIT = 120  # Seconds. The child keeps this limit itself, in case its parent is killed.
MEMORY_LIMIT = 4 * 2**30  # Bytes. It is kept only on Linux.


def call_in_child(function: Callable[..., Result], *arguments: Any) -> Result | None:
    """The function's result, or None if it exceeds the limit of time or of memory."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    command, began = [sys.executable, "-P", "-m", __name__], time.monotonic()
    with TemporaryFile() as call, TemporaryFile() as answer:
        pickle.dump((function, arguments, TIME_LIMIT), call, protocol=5)
        call.seek(0)
        with subprocess.Popen(command, stdin=call, stdout=answer, env=environment) as child:
            try:
                while child.poll() is None:
                    raise_if_stopped()
                    if _memory_in_use(child.pid) > MEMORY_LIMIT:
                        return None
                    time.sleep(0.01)
            finally:
                child.kill()
        if child.returncode and time.monotonic() - began >= TIME_LIMIT:
            return None
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, function.__name__)
        answer.seek(0)
        result: Result | None = pickle.load(answer)
    return result


def _memory_in_use(pid: int) -> int:
    """A limit on reserved memory would not do, since SuperLU reserves far more than it uses."""
    if sys.platform == "linux":
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return 0


def _answer_the_call() -> None:
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # SuperLU prints when memory runs out, and that must not end up in the answer.
    function, arguments, seconds = pickle.load(sys.stdin.buffer)
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        result = function(*arguments)
    except (MemoryError, SystemError):  # SuperLU raises the second if it lacks over 2 GiB.
        result = None
    with answer:
        pickle.dump(result, answer, protocol=5)


if __name__ == "__main__":
    _answer_the_call()
