"""How an algorithm declares its results. Jobs measure, store and show what it names here."""

from dataclasses import dataclass
from typing import Literal

PolicySource = Literal["greedy", "own", "given", "random", "planned"]


@dataclass(frozen=True)
class Estimates:
    """Where a learner keeps its estimates of the values."""

    table: str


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
    linear: bool = False
    """Whether it learns `weights` on features. Its estimates w·x(s) are then not stored."""
