"""A process's cache of compiled worlds and their solutions, with a limit on its size in bytes."""

import threading
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Protocol, TypeVar, cast

from cachetools import LRUCache

from rlcore.stopping import raise_if_stopped

CACHE_BYTES = 400 * 2**20
_ENTRY_BYTES = 4096  # The size of the Python objects around an entry's arrays.
_POLL_SECONDS = 0.05  # How often a waiting thread looks at its stop flag.


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


Value = TypeVar("Value", bound=Sized)

_cache = LRUCache[Hashable, Sized](CACHE_BYTES, lambda value: value.nbytes + _ENTRY_BYTES)
_being_made: set[Hashable] = set()
_changed = threading.Condition()


def remember(key: Hashable, make: Callable[[], Value]) -> Value:
    """Call `make()`, or return what it gave before for this key.

    Threads that ask at the same time share one call. If that call fails or is stopped, one of the
    waiting threads makes the value instead. A waiting thread can be stopped too.
    """
    with _changed:
        while key in _being_made:
            raise_if_stopped()
            _changed.wait(_POLL_SECONDS)
        if key in _cache:
            return cast(Value, _cache[key])
        _being_made.add(key)
    try:
        value = make()
        raise_if_stopped()  # A kernel that was stopped may have left the value unfinished.
        with _changed, suppress(ValueError):  # A value that exceeds the whole cache is not kept.
            _cache[key] = value
        return value
    finally:
        with _changed:
            _being_made.remove(key)
            _changed.notify_all()
