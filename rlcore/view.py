"""The base of every answer. A view is a dataclass that holds numpy arrays as they are.

orjson writes one without copying (NaN and infinity become `null`), and pydantic describes it.
Arrays must be C-contiguous.
"""

from typing import Annotated, Any

import orjson
from pydantic import ConfigDict, GetPydanticSchema

from rlcore.arrays import Bools, Floats, Ints


def described_as(like: Any) -> GetPydanticSchema:
    """Give an array the JSON schema of a list type."""
    return GetPydanticSchema(lambda _type, handler: handler.generate_schema(like))


FloatColumn = Annotated[Floats, described_as(list[float | None])]
IntColumn = Annotated[Ints, described_as(list[int])]
BoolColumn = Annotated[Bools, described_as(list[bool])]
FloatRows = Annotated[Floats, described_as(list[list[float | None]])]


class View:
    # Built on first use, because reading the fields' docstrings would slow every start.
    __pydantic_config__ = ConfigDict(use_attribute_docstrings=True, defer_build=True)


def to_json(answer: object) -> bytes:
    """Strict JSON for a view, or for plain data that holds views and arrays."""
    return orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)
