"""Knowing whether numba is compiling in this process, so that people can be told why they wait."""

import math
import time

from numba.core import event

_PAUSE_SECONDS = 1.0  # A shorter pause between two functions is part of the same wait.


class _Compilations(event.Listener):
    """Loading a function from numba's cache is not a compilation. Only one thread compiles."""

    running = 0
    last_end = -math.inf

    def on_start(self, _event: event.Event) -> None:
        self.running += 1

    def on_end(self, _event: event.Event) -> None:
        self.running -= 1
        self.last_end = time.monotonic()


_compilations = _Compilations()
event.register("numba:compile", _compilations)


def is_compiling() -> bool:
    return _compilations.running > 0 or time.monotonic() < _compilations.last_end + _PAUSE_SECONDS
