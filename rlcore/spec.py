"""The base class of every spec, and field types that accept values as real clients send them.

A client may send `1.0` for `1`, `null` or `{}` for "not given", and `[]` for an empty object. R
sends `[1]` for a single value, and `1` for a list of one item. All of these are accepted. `1.5`,
`"1"` and `true` are not accepted as whole numbers.
"""

from itertools import chain, islice
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    Strict,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import core_schema

from rlcore.arrays import Floats
from rlcore.refusal import quoted

MAX_SEED = 2**53 - 1  # The largest whole number that every JSON parser keeps exactly.
MAX_REWARD = 1e12  # The squared return of the longest episode is still far from overflow.
SUM_TOLERANCE = 1e-3  # Probabilities that sum to within this of 1 are normalised.

_UNKNOWN_FIELDS_REPORTED = 10

Item = TypeVar("Item")


def is_given(value: Any) -> bool:
    """`null` means that a field is not given, and so does `{}`, which R writes for it."""
    return value is not None and (type(value) is not dict or bool(value))


def scalar(value: Any) -> Any:
    """Unwrap R's one-item list and numpy's scalars."""
    if type(value) is list and len(value) == 1:
        value = value[0]
    return value.item() if isinstance(value, np.generic) else value


def whole(value: Any) -> Any:
    """Read `1.0` as `1`."""
    value = scalar(value)
    return int(value) if type(value) is float and value.is_integer() else value


def several(value: Any) -> Any:
    """Read a lone value as a list of one."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return value if isinstance(value, list | tuple) else [value]


def numbers(value: Any) -> Floats:
    """Read a list, or a list of equal rows, without a validator call for each number.

    A `null` becomes NaN. The caller decides whether to allow it, for example on walls.
    """
    if isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
        return np.atleast_1d(value).astype(np.float64)
    rows = several(value)
    nested = bool(rows) and all(isinstance(row, list | tuple) for row in rows)
    if nested and len(set(map(len, rows))) > 1:
        odd = next(i for i, row in enumerate(rows) if len(row) != len(rows[0]))
        raise ValueError(f"row {odd} has {len(rows[odd])} entries, but row 0 has {len(rows[0])}")
    flat = list(chain.from_iterable(rows)) if nested else rows
    plain = {int, float, type(None)}
    if not set(map(type, flat)) <= plain:
        flat = [scalar(entry) for entry in flat]
        for entry in flat:
            if type(entry) not in plain:
                raise ValueError(f"{quoted(entry)} is not a number")
    try:
        array = np.array(flat, np.float64)
    except OverflowError:
        raise ValueError("one of the numbers is too large") from None
    return array.reshape(len(rows), len(rows[0])) if nested else array


def _numbers_described_as(schema: dict[str, Any]) -> tuple[GetPydanticSchema, WithJsonSchema]:
    as_list = core_schema.plain_serializer_function_ser_schema(np.ndarray.tolist, when_used="json")
    validator = core_schema.no_info_plain_validator_function(numbers, serialization=as_list)
    return GetPydanticSchema(lambda _type, _handler: validator), WithJsonSchema(schema)


_ROW = {"type": "array", "items": {"type": ["number", "null"]}}

Scalar = BeforeValidator(scalar)
Integral = BeforeValidator(whole)
Several = BeforeValidator(several)

# In each type the bounds come before the validator. Otherwise the JSON schema would omit them.
Whole = Annotated[int, Strict(), Integral]
Number = Annotated[float, Strict(), Scalar]
Flag = Annotated[bool, Strict(), Scalar]
Text = Annotated[str, Field(max_length=2000), Scalar]
Name = Annotated[str, Field(min_length=1, max_length=100, pattern=r"^[^\x00-\x1f\x7f]*$"), Scalar]
# A long list stops at its first error, because an error takes far more memory than an item.
Many = Annotated[list[Item], Field(fail_fast=True), Several]
Share = Annotated[float, Field(strict=True, ge=0, le=1), Scalar]
Reward = Annotated[float, Field(strict=True, ge=-MAX_REWARD, le=MAX_REWARD), Scalar]
Seed = Annotated[int, Field(strict=True, ge=0, le=MAX_SEED), Integral]
StepCap = Annotated[int, Field(strict=True, ge=0, le=2**31 - 1), Integral]
Vector = Annotated[Floats, *_numbers_described_as(_ROW)]
Matrix = Annotated[Floats, *_numbers_described_as({"type": "array", "items": _ROW})]


class Spec(BaseModel):
    """A user's request. It cannot be changed, its numbers are finite, and its fields are known."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_what_is_not_given(cls, fields: Any) -> Any:
        if fields is None or (type(fields) is list and not fields):
            return {}
        if not isinstance(fields, dict):
            return fields
        known = cls.__pydantic_fields__
        unknown = (name for name in fields if name not in known)
        reported = set(islice(unknown, _UNKNOWN_FIELDS_REPORTED))
        return {
            name: value
            for name, value in fields.items()
            if name in reported or (name in known and is_given(value))
        }
