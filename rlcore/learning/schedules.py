"""Rates that change from episode to episode: the step size α and the exploration rate ε."""

from decimal import Context, Decimal
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, TypeAdapter, WrapValidator, model_validator

from rlcore.spec import Scalar, Share, Spec, scalar

PositiveShare = Annotated[float, Field(strict=True, gt=0, le=1), Scalar]

# After each episode, `now` becomes `now * ratio + step`; after `span` episodes, it stays at `end`.
RATE = np.dtype([(name, "<f8") for name in ("now", "start", "end", "ratio", "step", "span")])


class Schedule(Spec):
    """A rate that goes from `start` to `end`, and then stays there."""

    kind: Annotated[Literal["linear", "exponential"], Scalar] = "linear"
    """By equal steps, or by equal ratios."""
    start: Share
    """The rate in the first episode."""
    end: Share
    """The rate in the last episode of the `fraction`, and after it."""
    fraction: PositiveShare = 1.0
    """The share of the episodes that the change takes."""

    @model_validator(mode="after")
    def _check_ratios_exist(self) -> Self:
        if self.kind == "exponential" and not (self.start and self.end):
            raise ValueError("equal ratios never reach or leave 0; use a small number, or `linear`")
        return self


class StepSchedule(Schedule):
    """A step size that goes from `start` to `end`, and then stays there."""

    start: PositiveShare
    """The step size in the first episode."""


def _number_or(number: Any, schedule: type[Schedule]) -> WrapValidator:
    """Check a value as the one form that it has, so that an error does not list both."""
    numbers = TypeAdapter(number)

    def check(value: Any, _as_either: Any) -> Any:
        if isinstance(value := scalar(value), Schedule):
            value = value.model_dump()
        if isinstance(value, dict):
            return schedule.model_validate(value)
        return numbers.validate_python(value)

    return WrapValidator(check)


StepSize = Annotated[PositiveShare | StepSchedule, _number_or(PositiveShare, StepSchedule)]
Exploration = Annotated[Share | Schedule, _number_or(Share, Schedule)]


def rate_record(rate: float | Schedule, episodes: int) -> tuple[float, ...]:
    """The fields of a `RATE`."""
    if not isinstance(rate, Schedule):
        return rate, rate, rate, 1.0, 0.0, 0
    start, end = rate.start, rate.end
    span = max(round(rate.fraction * episodes) - 1, 1)
    if rate.kind == "linear":
        return start, start, end, 1.0, (end - start) / span, span
    # Decimal's power is the same on every machine, and the C library's is not.
    exact = Context(prec=30)
    ratio = exact.power(exact.divide(Decimal(end), Decimal(start)), exact.divide(1, span))
    return start, start, end, float(ratio), 0.0, span
