"""The kinds of features, as a user describes them."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator, Field, WrapValidator, field_validator

from rlcore.arrays import Floats
from rlcore.refusal import quoted
from rlcore.spec import MAX_REWARD, Integral, Matrix, Name, Several, Spec, scalar

MAX_FEATURES = 1_000_000

_Count = Annotated[int, Field(strict=True, ge=1, le=MAX_FEATURES), Integral]
_Order = Annotated[int, Field(strict=True, ge=0, le=MAX_FEATURES), Integral]


def _one_or_several(value: Any, validate: Any) -> Any:
    """pydantic would report a bad value twice, once for each form."""
    try:
        return validate(scalar(value))
    except ValueError:
        wanted = f"a whole number from 1 to {MAX_FEATURES:,}, or one for each coordinate"
        raise ValueError(f"give {wanted}, not {quoted(value)}") from None


_Bins = Annotated[_Count | list[_Count], WrapValidator(_one_or_several)]


class OfCoordinates(Spec):
    """Features that are made from the coordinates, each of which is first scaled to 0…1."""

    kind: str
    of: Annotated[list[Name], Field(min_length=1, max_length=64), Several] | None = None
    """The coordinates to use. By default, all that are not constant."""


class Groups(OfCoordinates):
    """State aggregation: one feature for each group of neighbouring states (section 9.3)."""

    kind: Literal["groups"]
    bins: _Bins
    """The number of groups along each coordinate: one number, or one for each coordinate."""


class Tiles(OfCoordinates):
    """Tile coding: several groupings, each shifted by a part of a tile (section 9.5.4)."""

    kind: Literal["tiles"]
    tilings: _Count
    """The number of groupings, and so of the features that are active in a state."""
    bins: _Bins
    """How many tiles span each coordinate. A tiling has one more, because it is shifted."""


class Basis(OfCoordinates):
    """Cosines (section 9.5.2) or powers (section 9.5.1) of the coordinates."""

    kind: Literal["fourier", "polynomial"]
    order: _Order
    """The highest frequency or power of each coordinate."""


class GivenFeatures(Spec):
    """Features of your own."""

    kind: Literal["matrix"]
    rows: Matrix
    """A row for each state, walls included. Equal rows make states look alike."""

    @field_validator("rows")
    @classmethod
    def _check_numbers(cls, rows: Floats) -> Floats:
        rows = rows[:, None] if rows.ndim == 1 else rows  # One feature may be given as one list.
        if not rows.size:
            raise ValueError("give a row of one or more numbers for each state")
        for state, feature in np.argwhere(~(np.abs(rows) <= MAX_REWARD))[:1]:
            number = rows[state, feature]
            found = "null or NaN" if np.isnan(number) else f"{number:g}"
            raise ValueError(
                f"feature {feature} of state {state} is {found}; give numbers from "
                f"{-MAX_REWARD:g} to {MAX_REWARD:g}"
            )
        return rows


AnyFeatures = Groups | Tiles | Basis | GivenFeatures
KINDS: dict[str, type[AnyFeatures]] = {
    "groups": Groups,
    "tiles": Tiles,
    "fourier": Basis,
    "polynomial": Basis,
    "matrix": GivenFeatures,
}


def read_features(fields: Any) -> AnyFeatures:
    """Validate only as the kind that is named, so that an error is about that kind."""
    if isinstance(fields, AnyFeatures):
        return fields
    kind = scalar(fields.get("kind")) if isinstance(fields, dict) else None
    if not isinstance(kind, str) or kind not in KINDS:
        example = '{"kind": "groups", "bins": 4}'
        raise ValueError(f"give an object such as {example}, whose `kind` is {', '.join(KINDS)}")
    return KINDS[kind].model_validate(fields | {"kind": kind})


Features = Annotated[AnyFeatures, BeforeValidator(read_features)]


def in_words(features: AnyFeatures) -> str:
    """A short name for legends and titles, such as "8 tilings of 8 bins"."""
    if isinstance(features, GivenFeatures):
        return f"a matrix of {_counted(features.rows.shape[1], 'feature')}"
    if isinstance(features, Basis):
        name = "Fourier" if features.kind == "fourier" else "polynomial"
        words = f"{name} order {features.order}"
    elif isinstance(features, Tiles):
        words = f"{_counted(features.tilings, 'tiling')} of {_counted(features.bins, 'bin')}"
    else:
        words = f"groups ({_counted(features.bins, 'bin')})"
    return f"{words} on {' and '.join(features.of)}" if features.of else words


def _counted(count: int | list[int], noun: str) -> str:
    number = "×".join(map(str, count)) if isinstance(count, list) else f"{count:,}"
    return f"{number} {noun}{'' if count == 1 else 's'}"
