"""What clients send to sessions."""

from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from rlcore.refusal import Refusal, quoted
from rlcore.spec import MAX_SEED, Flag, Integral, Name, Seed, Spec, StepCap, several, whole
from rlcore.worlds.changes import Changes
from rlcore.worlds.families.kinds import WorldNumber


def _action(value: Any) -> Any:
    value = whole(value)
    if type(value) not in (int, str):
        raise ValueError(f"{quoted(value)} is not an action; give a whole number or a name")
    return value


def _actions(values: Any) -> Any:
    values = several(values)
    return values if set(map(type, values)) <= {int} else list(map(_action, values))


def _large_seed(value: Any, read_number: ValidatorFunctionWrapHandler) -> Any:
    """Gymnasium takes seeds that are too large for a JSON number, so those may come as text."""
    is_digits = isinstance(value, str) and value.isdecimal() and len(value) <= 200
    return int(value) if is_digits and int(value) > MAX_SEED else read_number(value)


def _example(**fields: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [fields]})


class SessionSpec(Spec):
    model_config = _example(layout="cliff-walking")

    layout: Name | None = None
    """A layout's id."""
    assignment: Name | None = None
    """In place of `layout`: an assignment's id. Each step counts against your budget."""
    world: WorldNumber = 0
    """Which world of a family. Give a number of 2⁵³ or more as a string."""
    name: Name | None = None
    """A label of your own."""
    max_steps: StepCap | None = None
    """An episode's step cap, or 0 for none. By default, the layout's. An assignment fixes it."""
    changes: Changes = Field([])
    """Other layouts that take the first one's place after some number of steps."""

    @model_validator(mode="after")
    def _check_as_a_whole(self) -> Self:
        if (self.layout is None) == (self.assignment is None):
            detail = "`layout` is required, or `assignment` in its place"
            raise Refusal("invalid_field", detail, "layout")
        for name in ("changes", "num_envs", "world"):
            if self.assignment is not None and getattr(self, name, None):
                detail = f"an assignment takes only ordinary sessions, which have no `{name}`"
                raise Refusal("invalid_field", detail, name)
        return self


class VectorSessionSpec(SessionSpec):
    model_config = _example(layout="cliff-walking", num_envs=3)

    num_envs: Annotated[int, Field(strict=True, ge=1, le=2**31), Integral]


class ResetSpec(Spec):
    model_config = _example(seed=0)

    seed: Annotated[Seed, WrapValidator(_large_seed)] | None = None
    """Without one, the random numbers continue. Give a seed of 2⁵³ or more as a string. On an
    assignment, no seed repeats the random numbers of the steps."""


class StepSpec(Spec):
    model_config = _example(action="up")

    action: Annotated[int | str, BeforeValidator(_action)]
    """A number or a name."""


class VectorResetSpec(ResetSpec):
    info: Flag = False
    """Whether the response should include `info`."""


class VectorStepSpec(Spec):
    model_config = _example(actions=[0, 1, 2])

    actions: Annotated[list[int | str], BeforeValidator(_actions)]
    """A number or a name for each environment."""
    info: Flag = False
    """Whether the response should include `info`."""
