"""The spec of a student's log of updates."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    PlainValidator,
    Tag,
    model_validator,
)

from rlcore.refusal import Refusal, quoted
from rlcore.spec import Integral, Reward, Scalar, Several, Share, Spec, scalar, whole
from rlcore.worlds.outcomes import MAX_ACTIONS

StateName = int | float | str | tuple[int | float | str, ...]
ActionName = int | str
Algorithm = Literal["q_learning", "sarsa", "expected_sarsa"]

# How Python, R, Java and JavaScript print the numbers that JSON does not have.
_NOT_FINITE = {"nan", "na", "inf", "infinity"}


def _state(value: Any) -> Any:
    if type(value) is int:
        return value
    value = whole(value)
    parts = tuple(map(whole, value)) if isinstance(value, list | tuple) else (value,)
    if not all(isinstance(part, int | float | str) for part in parts):
        raise ValueError("a state is a number, a name, or a list such as [row, column]")
    return parts[0] if len(parts) == 1 else parts


def _action(value: Any) -> Any:
    value = value if type(value) is int else whole(value)
    if type(value) is str or (type(value) is int and 0 <= value <= MAX_ACTIONS):
        return value
    raise ValueError(f"{quoted(value)} is not a name or a whole number from 0 to {MAX_ACTIONS}")


def _logged_value(value: Any) -> Any:
    """A rounded number is often text, as JavaScript's `toFixed` and R's `sprintf` give it."""
    value = scalar(value)
    if type(value) is not str:
        return value
    return math.nan if value.lower().lstrip("+-") in _NOT_FINITE else float(value)


State = Annotated[StateName, PlainValidator(_state, json_schema_input_type=StateName)]
Action = Annotated[ActionName, PlainValidator(_action, json_schema_input_type=ActionName)]
LoggedFlag = Annotated[bool, Scalar]  # Many programs print a flag as 0 or 1.


class Transition(Spec):
    """One step, and the value that the student's code stored after it."""

    state: State
    action: Action
    reward: Reward
    next_state: State
    terminated: LoggedFlag | None = None
    truncated: LoggedFlag = False
    done: LoggedFlag = False
    """Whether the episode ended, for code that does not record why."""
    next_action: Action | None = None
    """The action chosen in `next_state`. By default, that of the episode's next transition."""
    alpha: Share | None = None
    """The step size of this update, in place of the log's."""
    epsilon: Share | None = None
    """Expected SARSA's ε in this update, in place of the log's."""
    q: Annotated[float, Field(strict=True, allow_inf_nan=True), BeforeValidator(_logged_value)]
    """Q(state, action) after the update. `null` and NaN mean that it is no longer a number."""

    @model_validator(mode="before")
    @classmethod
    def _read_null_as_nan(cls, fields: Any) -> Any:
        """Most JSON libraries write NaN and infinity as `null`."""
        is_null = isinstance(fields, dict) and fields.get("q", 0) is None
        return fields | {"q": math.nan} if is_null else fields


class AlphaByVisits(Spec):
    """α = 1 / N(s, a) ^ `power`, where N counts the present update too."""

    kind: Annotated[Literal["visits"], Scalar]
    power: Share = 1.0


def _form(value: Any) -> str:
    return "table" if isinstance(scalar(value), dict | list | AlphaByVisits) else "number"


Alpha = Annotated[
    Annotated[Share, Tag("number")] | Annotated[AlphaByVisits, Tag("schedule")],
    Discriminator(lambda value: "number" if _form(value) == "number" else "schedule"),
]
InitialQ = Annotated[
    Annotated[Reward, Tag("number")] | Annotated[list[Any] | dict[Any, Any], Tag("table")],
    Discriminator(_form),
]

_EXAMPLE: dict[str, Any] = {
    "algorithm": "q_learning",
    "alpha": 0.5,
    "gamma": 0.9,
    "n_actions": 4,
    "transitions": [
        {"state": 1, "action": 3, "reward": 1, "next_state": 2, "terminated": True, "q": 0.5},
        {"state": 0, "action": 3, "reward": 0, "next_state": 1, "q": 0.25},
    ],
}


class UpdateLog(Spec):
    """Every update that a learner made, in order, from its first."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    algorithm: Annotated[Algorithm, Scalar] = "q_learning"
    alpha: Alpha | None = None
    """The step size. It may be left out if every transition has its own."""
    gamma: Share
    epsilon: Share | None = None
    """The ε of Expected SARSA's ε-greedy policy, unless every transition has its own."""
    initial_q: InitialQ = 0.0
    """The value of every entry before the first update, or the whole table at that time."""
    n_actions: Annotated[int, Field(strict=True, ge=1, le=MAX_ACTIONS), Integral] | None = None
    """The width of the Q-table. Needed only if the log does not take every action."""
    decimals: Annotated[int, Field(strict=True, ge=0, le=20), Integral] | None = None
    """What `q` was rounded to. By default, as many as the log shows, and at least 2."""
    transitions: Annotated[list[Transition], Field(min_length=1, fail_fast=True), Several]

    def actions_taken(self) -> set[ActionName]:
        chosen = {
            step.next_action for step in self.transitions if not (step.terminated or step.done)
        }
        return {step.action for step in self.transitions} | {a for a in chosen if a is not None}

    @model_validator(mode="after")
    def _check_the_actions(self) -> Self:
        taken = self.actions_taken()
        if len({type(action) for action in taken}) > 1:
            detail = "the log gives some actions by number and some by name; use only one of these"
            raise Refusal("bad_log", detail, "transitions")
        if len(taken) > (self.n_actions or MAX_ACTIONS):
            limit = f"`n_actions` is {self.n_actions or f'at most {MAX_ACTIONS}'}"
            detail = f"the log takes {len(taken)} different actions, but {limit}"
            raise Refusal("bad_log", detail, "n_actions")
        return self

    @model_validator(mode="after")
    def _check_that_each_update_has_its_rates(self) -> Self:
        for name in ["alpha", "epsilon"] if self.algorithm == "expected_sarsa" else ["alpha"]:
            own = (getattr(step, name) for step in self.transitions)
            if getattr(self, name) is None and None in own:
                detail = f"`{name}` is required; give it once for the log, or in every transition"
                raise Refusal("invalid_field", detail, name)
        return self
