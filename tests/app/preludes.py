"""Code for a server or a Dask worker to run first, so that a test never races with it."""

from contextlib import contextmanager

# Each task takes 1,500 steps of each run, and sleeps for the rest of its time. So a small job is
# still running when a test interrupts it, however fast the machine is.
SLOW_TASKS = """
import time

from app.jobs import task
from rlcore.learning.running.batches import advance


def advance_slowly(worlds, variant, batch, checkpoint, seconds):
    time.sleep(max(seconds, 0))
    return advance(worlds, variant, batch, checkpoint, budget=1500)


task.advance = advance_slowly
"""


def stoppable_clock(module):
    """Let `clock_stopped` stop the clock that one of the server's modules reads."""
    return f"""
import os
import time

import {module}


class Clock:
    now = time.monotonic()

    def monotonic(self):
        if not os.path.exists("clock stopped"):
            self.now = time.monotonic()
        return self.now


{module}.time = Clock()
"""


@contextmanager
def clock_stopped(server):
    (file := server.folder / "clock stopped").touch()
    yield
    file.unlink()
