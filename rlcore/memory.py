"""A process's cache of compiled worlds and their solutions, bounded by bytes."""

import threading
from collections.abc import Callable, Hashable
from typing import Protocol, TypeVar, cast

from cachetools import LRUCache, cached

CACHE_BYTES = 400 * 2**20
_ENTRY_BYTES = 4096  # What the Python objects around a tiny entry's arrays weigh.


class Weighed(Protocol):
    @property
    def nbytes(self) -> int: ...


Value = TypeVar("Value", bound=Weighed)


@cached(
    LRUCache[Hashable, Weighed](CACHE_BYTES, lambda value: value.nbytes + _ENTRY_BYTES),
    key=lambda key, _make: key,
    condition=threading.Condition(),
)
def _remember(key: Hashable, make: Callable[[], Weighed]) -> Weighed:
    return make()


def remember(key: Hashable, make: Callable[[], Value]) -> Value:
    """`make()`, or what it gave before for this key. Threads that ask at once share one call."""
    return cast(Value, _remember(key, make))
