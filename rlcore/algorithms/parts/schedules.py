"""Parameters that change during a run, such as the step size α and the exploration rate ε."""

from decimal import Context, Decimal
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, GetPydanticSchema, TypeAdapter, WrapValidator, model_validator

from rlcore.spec import MAX_REWARD, Number, Scalar, Share, Spec, scalar

PositiveShare = Annotated[float, Field(strict=True, gt=0, le=1), Scalar]
Positive = Annotated[float, Field(strict=True, gt=0, le=MAX_REWARD), Scalar]


class Schedule(Spec):
    """A rate that goes from `start` to `end`, and then stays there."""

    kind: Annotated[Literal["linear", "exponential"], Scalar] = "linear"
    """Whether it changes by equal steps, or by equal ratios."""
    start: Share
    """The rate in the first episode."""
    end: Share
    """The rate in the last episode of the `fraction`, and after it."""
    fraction: PositiveShare = 1.0
    """The share of the run that the change takes."""

    @model_validator(mode="after")
    def _check_ratios_exist(self) -> Self:
        if self.kind == "exponential" and min(self.start, self.end) <= 0:
            raise ValueError("an exponential schedule needs a `start` and an `end` above 0")
        return self


class StepSchedule(Schedule):
    """A step size that goes from `start` to `end`, and then stays there."""

    start: PositiveShare
    """The step size in the first episode."""


class TemperatureSchedule(Schedule):
    """A temperature that goes from `start` to `end`, and then stays there."""

    start: Positive
    """The temperature in the first episode."""
    end: Positive
    """The temperature in the last episode of the `fraction`, and after it."""


class NumberSchedule(Schedule):
    """A number that goes from `start` to `end`, and then stays there."""

    start: Number
    """The number in the first episode."""
    end: Number
    """The number in the last episode of the `fraction`, and after it."""


class ByVisits(Spec):
    """A step size of 1 / N(s,a)^power, where N(s,a) counts the visits so far."""

    kind: Annotated[Literal["visits"], Scalar]
    power: PositiveShare = 1.0
    """With 1, the estimate is the plain average of its targets."""


class MayFollowSchedule:
    """Marks a parameter that a job may give as a schedule. The learner sees its present value."""


def _number_or(number: Any, schedule: type[Schedule], by_visits: bool = False) -> Any:
    """Accept a number or a schedule. An error describes only the form that the user gave."""
    numbers = TypeAdapter(number)

    def check(value: Any, _as_any_form: Any) -> Any:
        if isinstance(value := scalar(value), Spec):
            value = value.model_dump()
        if not isinstance(value, dict):
            return numbers.validate_python(value)
        counted = by_visits and scalar(value.get("kind")) == "visits"
        return (ByVisits if counted else schedule).model_validate(value)

    forms = number | schedule | ByVisits if by_visits else number | schedule
    checked: Any = Annotated[forms, WrapValidator(check)]
    return GetPydanticSchema(lambda _type, handler: handler.generate_schema(checked))


StepSize = Annotated[float, MayFollowSchedule, _number_or(PositiveShare, StepSchedule, True)]
PlainStepSize = Annotated[float, MayFollowSchedule, _number_or(PositiveShare, StepSchedule)]
ExplorationRate = Annotated[float, MayFollowSchedule, _number_or(Share, Schedule)]
Temperature = Annotated[float, MayFollowSchedule, _number_or(Positive, TemperatureSchedule)]
Scheduled = Annotated[float, MayFollowSchedule, _number_or(Number, NumberSchedule)]


class Recurrence(NamedTuple):
    """At each tick a value x becomes `x * ratio + step`. From tick `span` on, it is `end`."""

    ratio: float
    step: float
    span: float
    end: float


def recurrence_of(schedule: Schedule, ticks: int) -> Recurrence:
    """How to follow a schedule over a run of this many episodes, or steps."""
    start, end = schedule.start, schedule.end
    span = max(round(schedule.fraction * ticks) - 1, 1)
    if schedule.kind == "linear":
        return Recurrence(1.0, (end - start) / span, span, end)
    # Decimal's power is the same on every machine, and the C library's is not.
    exact = Context(prec=30)
    ratio = exact.power(exact.divide(Decimal(end), Decimal(start)), exact.divide(1, span))
    return Recurrence(float(ratio), 0.0, span, end)
