"""Reading the long arrays of a posted table in pieces.

As Python objects, the numbers of a large table take many times the memory of their arrays. So each
long array stays as text, and its reader parses and converts one small piece at a time.
Read whole, a table of a million outcomes takes 1.7 times as long, and three times the memory.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.garbage import collector_paused
from rlcore.kernel import bare_kernel
from rlcore.refusal import Refusal
from rlcore.stopping import raise_if_stopped

PIECE_BYTES = 2**18
_MOST_FIELDS = 50  # A layout has fewer fields than this.

_OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{")
_FIELD = re.compile(rb'\s*"(\w+)"\s*:\s*[\[{]')
_LONG_FIELDS = ("table", "P", "R")
_QUOTE, _BACKSLASH, _COMMA, _OPEN_LIST, _CLOSE_LIST, _OPEN_OBJECT, _CLOSE_OBJECT = b'"\\,[]{}'

Parse = Callable[[bytes], Any]


@dataclass(frozen=True, repr=False)
class LongValue:
    """A JSON array or object that is not parsed yet: `text[start:end]`, with its brackets."""

    text: bytes
    start: int
    end: int
    parse: Parse

    def pieces(self) -> Iterator[Any]:
        """Lists, or dictionaries, that together hold the value's entries in order."""
        opening = self.text[self.start : self.start + 1]
        closing = self.text[self.end - 1 : self.end]
        at = self.start + 1
        while at < self.end:
            raise_if_stopped()
            stop = _next_boundary(np.frombuffer(self.text, np.uint8), at, PIECE_BYTES)
            # Nothing follows a comma at the end of the array, and that must stay a syntax error.
            entries = self.text[at:stop].strip() or b","
            try:
                with collector_paused():
                    piece = self.parse(opening + entries + closing)
            except Refusal as error:
                where = f"in the part of the JSON that begins at byte {at - 1:,}"
                raise Refusal(error.code, f"{where}: {error.detail}", error.field) from None
            yield piece
            at = stop + 1


def pieces_of(value: Any) -> Iterator[Any]:
    """The pieces of a long value. Any other value is its own only piece."""
    return value.pieces() if isinstance(value, LongValue) else iter([value])


def parse_layout_json(text: bytes, parse: Parse, max_numbers: int) -> Any:
    """What `parse(text)` gives, but with a `LongValue` for each long array of a table."""
    opening = _OBJECT.match(text) if len(text) > PIECE_BYTES else None
    found = list(_long_values(text, opening.end(), ())) if opening else []
    rest, at = [], 0
    for path, start, end in found:
        if (count := text.count(b",", start, end)) > max_numbers:
            detail = f"`{path[-1]}` holds {count:,} values, and the limit is {max_numbers:,}"
            raise Refusal("too_large", detail, path[0])
        rest += [text[at:start], b"null"]
        at = end
    document = parse(b"".join([*rest, text[at:]]))
    for path, start, end in found:
        owner = document if len(path) == 1 else document[path[0]]
        if isinstance(owner, dict):
            owner[path[-1]] = LongValue(text, start, end, parse)
    return document


def _long_values(
    text: bytes, at: int, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], int, int]]:
    """The path, start and end of each long array in the object whose fields begin at `at`."""
    for _ in range(_MOST_FIELDS):
        stop = _next_boundary(np.frombuffer(text, np.uint8), at, 0)
        if stop == len(text):
            return
        if stop - at > PIECE_BYTES and (field := _FIELD.match(text, at)):
            name, start = field[1].decode(), field.end() - 1
            end = max(text.rfind(b"]", start, stop), text.rfind(b"}", start, stop)) + 1
            if name == "transitions" and not path and text[start] == _OPEN_OBJECT:
                yield from _long_values(text, start + 1, (name,))
            elif path or name in _LONG_FIELDS:
                yield (*path, name), start, end
        if text[stop] != _COMMA:
            return
        at = stop + 1


@bare_kernel
def _next_boundary(text: NDArray[np.uint8], start: int, least: int) -> int:
    """Where an entry ends, at least `least` bytes after the entry that begins at `start`.

    That is a comma between two entries, or else the bracket that closes their array or object.
    """
    depth, in_string, at = 0, False, start
    while at < len(text):
        byte = text[at]
        if in_string:
            in_string = byte != _QUOTE
            at += byte == _BACKSLASH
        elif byte == _QUOTE:
            in_string = True
        elif byte == _OPEN_LIST or byte == _OPEN_OBJECT:  # noqa: SIM109
            depth += 1
        elif byte == _CLOSE_LIST or byte == _CLOSE_OBJECT:  # noqa: SIM109
            depth -= 1
            if depth < 0:
                return at
        elif depth == 0 and at - start >= least and byte == _COMMA:
            return at
        at += 1
    return len(text)
