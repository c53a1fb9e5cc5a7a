"""How an algorithm declares its results. Jobs measure, store and show what it names here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from rlcore.arrays import Floats

PolicySource = Literal["greedy", "own", "given", "random", "planned"]


@dataclass(frozen=True)
class Estimates:
    """Where a learner keeps its estimates of the values."""

    table: str
    compute: Callable[[Floats, Mapping[str, NDArray[Any]]], Floats] | None = None
    """For a table that does not hold the values themselves, such as a table of weights.

    It takes that table of many runs, and the `Shared` arrays by name. It gives their values.
    """


@dataclass(frozen=True)
class Produces:
    """What each run of an algorithm ends with."""

    policy: PolicySource
    """The policy that is graded.

    `greedy` takes the best action value, and `given` is the job's `policy`. A planner's is
    `planned`. A class that overrides `final_policy` has its `own` in place of the greedy one.
    """
    action_values: Estimates | None = None  # (states, actions)
    state_values: Estimates | None = None  # (states,)
    metrics: tuple[str, ...] = ()
    """The metrics that are measured even if the job does not ask for them."""
