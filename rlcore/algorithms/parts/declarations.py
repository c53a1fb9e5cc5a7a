"""The annotations with which a learner declares its tables, variables and parameters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import DTypeLike

from rlcore.arrays import Floats

# A number, one of `NAMED_SIZES`, a parameter's name, or a function of the run's parameters.
Size = int | str | Callable[[Any], int]
# Each name of a size, and the fact about the world that gives it.
NAMED_SIZES = {
    "states": "n_states",
    "actions": "n_actions",
    "features": "n_features",
    "horizon": "horizon",
    "base_states": "base_states",
}


@dataclass(frozen=True)
class Table:
    """Declares an array that each run has to itself.

    For example, `counts: Annotated[Floats, Table(shape=("states", "actions", "states"))]`.
    """

    shape: Size | Sequence[Size] = "states"
    per_action: bool = False
    """Whether to add the size `"actions"` at the end of the shape."""
    dtype: DTypeLike = np.float64
    start: float | str = 0
    """What every entry holds when a run starts: a number, or the name of a parameter."""
    unavailable: float | None = None
    """In a table of states and actions, what the actions that are not available hold instead."""

    @property
    def sizes(self) -> tuple[Size, ...]:
        given: Any = self.shape if isinstance(self.shape, tuple | list) else [self.shape]
        return (*given, "actions") if self.per_action else tuple(given)

    def shape_in(self, run: Any) -> tuple[int, ...]:
        """The shape, given the run's parameters and the facts about its world."""
        return tuple(int(_value_of(size, run)) for size in self.sizes)


def _value_of(size: Size, run: Any) -> Any:
    if isinstance(size, str):
        return getattr(run, NAMED_SIZES.get(size, size))
    return size(run) if callable(size) else size


@dataclass(frozen=True)
class Shared:
    """Declares a read-only array that gridlab fills in for all the runs."""

    dtype: DTypeLike
    ndim: int = 2
    per_action: bool = True
    """Whether its last axis has an entry for each action."""


@dataclass(frozen=True)
class OnlyWith:
    """Marks a parameter that is used only when another parameter has the given value."""

    parameter: str
    value: object


class Fact:
    """Marks a fact about the world. A user's learner may use its name for something else."""


class NotNegative:
    """Marks a whole number from 0 to 2³² − 1. Indexing with one needs no check of its sign."""


PerState = Annotated[Floats, Table()]
PerAction = Annotated[Floats, Table(per_action=True)]
Index = Annotated[int, NotNegative]
