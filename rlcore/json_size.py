"""Measuring JSON without parsing it. Parsed, it can take fifty times the memory of its text."""

from typing import NamedTuple

import numpy as np

_NOT_PUNCTUATION = bytes(set(range(256)) - set(b'",[]{}'))
_PIECE_BYTES = 2**20


class JsonSize(NamedTuple):
    values: int  # Numbers, strings, lists and objects, but not keys.
    depth: int


def json_size(text: bytes) -> JsonSize:
    """Count the commas and brackets that are not inside a string."""
    unescaped = text.replace(b"\\\\", b"").replace(b'\\"', b"") if b"\\" in text else text
    punctuation = np.frombuffer(unescaped.translate(None, _NOT_PUNCTUATION), np.uint8)
    values = depth = deepest = 0
    began_in_string = False
    for start in range(0, len(punctuation), _PIECE_BYTES):
        piece = punctuation[start : start + _PIECE_BYTES]
        in_string = np.logical_xor.accumulate(piece == ord('"')) ^ began_in_string
        began_in_string = in_string[-1]
        marks = piece[~in_string]
        opens = (marks == ord("[")) | (marks == ord("{"))
        closes = (marks == ord("]")) | (marks == ord("}"))
        values += int(np.count_nonzero(opens | (marks == ord(","))))
        changes = opens.astype(np.int8) - closes
        deepest = max(deepest, depth + int(changes.cumsum(dtype=np.int32).max(initial=0)))
        depth += int(changes.sum())
    return JsonSize(values, deepest)
