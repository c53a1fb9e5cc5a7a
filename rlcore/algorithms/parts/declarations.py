"""The annotations with which a learner declares its tables, variables and parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import DTypeLike

from rlcore.arrays import Floats


def one_for_each_state(run: Any) -> int:
    return int(run.n_states)


@dataclass(frozen=True)
class Table:
    """Declares an array that each run has to itself, as in `Annotated[Floats, Table(...)]`."""

    rows: Callable[[Any], int] = one_for_each_state
    """The number of rows, given the run's parameters, `n_states` and `n_actions`."""
    per_action: bool = False
    """Whether each row has an entry for each action."""
    dtype: DTypeLike = np.float64
    start: float | str = 0
    """What every entry holds when a run starts: a number, or the name of a parameter."""
    unavailable: float | None = None
    """What the entries of the actions that are not available hold instead."""


@dataclass(frozen=True)
class Shared:
    """Declares a read-only (states, actions) array that gridlab fills in for all the runs."""

    dtype: DTypeLike


@dataclass(frozen=True)
class OnlyWith:
    """Marks a parameter that is used only when another parameter has the given value."""

    parameter: str
    value: object


class NotNegative:
    """Marks a whole number from 0 to 2³² − 1. Indexing with one needs no check of its sign."""


PerState = Annotated[Floats, Table()]
PerAction = Annotated[Floats, Table(per_action=True)]
Index = Annotated[int, NotNegative]
