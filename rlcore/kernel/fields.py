"""The kinds of attribute that an object in a lane can have. `lanes.py` compiles them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

LANES = 64  # A set of lanes fits in one 64-bit number.
# Columns are padded, because access to addresses exactly 4,096 bytes apart is slow (4K aliasing).
LANE_ROOM = LANES + 8


@dataclass(frozen=True)
class Number:
    """A number in one cell."""

    column: int
    base: Any  # `float`, `int`, `bool` or `np.uint64`.
    not_negative: bool = False  # Whether it is always from 0 to 2³² − 1.
    refuses_floats: bool = False  # Whether storing a float in it is an error.
    choices: tuple[Any, ...] = ()  # If there are any, the cell holds a position among them.
    width = 1

    @property
    def dtype(self) -> Any:
        return {float: np.float64, np.uint64: np.uint64}.get(self.base, np.int64)


@dataclass(frozen=True)
class Array:
    """An array that lies elsewhere. Its cells hold its address, and then its shape."""

    column: int
    dtype: np.dtype[Any]
    ndim: int
    per_action: bool  # Whether its last size is the lane's `n_actions`, and so needs no cell.
    read_only: bool

    @property
    def width(self) -> int:
        return 1 + self.ndim - self.per_action


@dataclass(frozen=True)
class Cells:
    """The lane's own cells, as an array of floats."""

    spare: bool = False  # If true, it is `n_actions` cells of scratch space after all the others.
    width = 0


@dataclass(frozen=True)
class Link:
    """Another of the objects in the same lane."""

    place: int
    width = 0


Field = Number | Array | Cells | Link
