"""The base class of every response. A view is a dataclass that holds numpy arrays as they are.

orjson writes a view without copying its arrays, which must be C-contiguous. NaN and infinity become
`null`. pydantic is used only to describe the view's schema.
"""

import reprlib
from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import ConfigDict, GetPydanticSchema

from rlcore.arrays import Bools, Floats, Ints
from rlcore.stopping import raise_if_stopped

_PIECE_NUMBERS = 50_000
_PLACEHOLDER = b"\0"  # JSON never holds this byte, because strings escape it.


def described_as(like: Any) -> GetPydanticSchema:
    """Give an array the JSON schema of a list type."""
    return GetPydanticSchema(lambda _type, handler: handler.generate_schema(like))


FloatColumn = Annotated[Floats, described_as(list[float | None])]
IntColumn = Annotated[Ints, described_as(list[int])]
BoolColumn = Annotated[Bools, described_as(list[bool])]
FloatRows = Annotated[Floats, described_as(list[list[float | None]])]


class View:
    # The schema is built on first use, because reading the fields' docstrings would slow the start.
    __pydantic_config__ = ConfigDict(use_attribute_docstrings=True, defer_build=True)

    def __init_subclass__(cls) -> None:
        cls.__repr__ = _short_form  # type: ignore[method-assign]  # `dataclass` keeps it.


def _short_form(value: object) -> str:
    """A text that shows an array's shape in place of its numbers."""
    if isinstance(value, View):
        fields = (f"{name}={_short_form(x)}" for name, x in vars(value).items() if x is not None)
        return f"{type(value).__name__}({', '.join(fields)})"
    return f"array{value.shape}" if isinstance(value, np.ndarray) else reprlib.repr(value)


def to_json(value: object) -> bytes:
    """Strict JSON for a view, or for plain data that holds views and arrays.

    orjson holds the GIL while it writes. So a long array is written in pieces, and other threads
    can run between them.
    """
    long_arrays = []

    def write_array(array: Any) -> orjson.Fragment:
        if getattr(array, "size", 0) <= _PIECE_NUMBERS:
            return orjson.Fragment(orjson.dumps(array, option=orjson.OPT_SERIALIZE_NUMPY))
        long_arrays.append(array)
        return orjson.Fragment(_PLACEHOLDER)

    text = orjson.dumps(value, write_array)
    if not long_arrays:
        return text
    first, *others = text.split(_PLACEHOLDER)
    pieces = [first]
    for array, following in zip(long_arrays, others, strict=True):
        pieces += [*_array_pieces(array), following]
    return b"".join(pieces)


def _array_pieces(array: NDArray[Any]) -> Iterator[bytes]:
    step = _PIECE_NUMBERS * len(array) // array.size + 1
    for start in range(0, len(array), step):
        raise_if_stopped()
        yield b"," if start else b"["
        yield orjson.dumps(array[start : start + step], option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
    yield b"]"
