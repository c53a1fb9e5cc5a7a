"""Slowing down guesses at the join code, without shutting out a class behind one address."""

import asyncio
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from cachetools import TTLCache

from rlcore.refusal import Refusal

_FREE_MISTAKES = 10  # For each address. The count restarts after a minute with no mistake.
_FORGET_SECONDS = 60
_HOLD_SECONDS = 0.25
_MOST_HELD = 64


class Sender(NamedTuple):
    peer: str  # The address that connected. It may be a proxy's.
    client: str  # The client's address according to a proxy. A careless proxy lets clients set it.


class Guesses:
    """After a few mistakes, each try from an address waits a moment before it is checked.

    Right and wrong codes wait equally long, so the delay reveals nothing. Mistakes are counted by
    the address that connected, so no header can raise the rate above 512 codes a second. A
    generated code is one of 850 billion.
    """

    def __init__(self) -> None:
        self._mistakes: TTLCache[str, int] = TTLCache(10_000, _FORGET_SECONDS)
        self._held = Counter[Sender | str]()

    async def check(self, sender: Sender, find_fault: Callable[[], str | None]) -> None:
        """`find_fault` says what is wrong with the code, or gives `None` if it is right."""
        slowed = self._mistakes.get(sender.peer, 0) >= _FREE_MISTAKES
        too_many = "too many wrong codes came from this address; check the code and try again"
        if slowed:
            # One client must not take all of a proxy's slots, which would shut out the class.
            if self._held[sender] >= _MOST_HELD or self._held[sender.peer] >= 2 * _MOST_HELD:
                raise Refusal("too_many_guesses", too_many, "code")
            places = Counter[Sender | str]([sender, sender.peer])
            self._held += places
            try:
                await asyncio.sleep(_HOLD_SECONDS)
            finally:
                self._held -= places
        if (fault := find_fault()) is None:
            return
        self._mistakes[sender.peer] = self._mistakes.get(sender.peer, 0) + 1
        if slowed:
            raise Refusal("too_many_guesses", too_many, "code")
        raise Refusal("wrong_code", fault, "code")
