"""Slowing down guesses at the join code, without shutting out a class behind one address."""

import asyncio
from dataclasses import dataclass

from cachetools import TTLCache

from app.access.tokens import codes_match
from rlcore.refusal import Refusal

_FREE_MISTAKES = 10  # For each address. The count restarts after a minute with no mistake.
_FORGET_SECONDS = 60
_HOLD_SECONDS = 0.25
_MOST_HELD = 64


@dataclass
class _Address:
    mistakes: int = 0
    held: int = 0


class Guesses:
    """After a few mistakes, each try from an address waits a moment before it is checked.

    Right and wrong codes wait equally long, so the delay reveals nothing.
    An address can try 256 codes a second at the most; a generated code is one of 850 billion.
    """

    def __init__(self) -> None:
        self._addresses: TTLCache[str, _Address] = TTLCache(10_000, _FORGET_SECONDS)

    async def check(self, address: str, typed: str, code: str) -> None:
        record = self._addresses.get(address, _Address())
        slowed = record.mistakes >= _FREE_MISTAKES
        too_many = "too many wrong codes came from this address; check the code and try again"
        if slowed:
            if record.held >= _MOST_HELD:
                raise Refusal("too_many_guesses", too_many, "code")
            record.held += 1
            try:
                await asyncio.sleep(_HOLD_SECONDS)
            finally:
                record.held -= 1
        if codes_match(typed, code):
            return
        record.mistakes += 1
        self._addresses[address] = record
        if slowed:
            raise Refusal("too_many_guesses", too_many, "code")
        raise Refusal("wrong_code", "that is not the join code; ask the teacher for it", "code")
