"""What is sent to set an assignment, to change it, and to hand in a policy."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from app.access.people import StudentId
from rlcore.exact.evaluation.request import Actions
from rlcore.refusal import Refusal, quoted
from rlcore.spec import Flag, Integral, Matrix, Name, Scalar, Spec, Text, scalar

TERMS = ("due", "step_budget", "attempts")  # One student may have their own values of these.


def _moment(value: Any) -> datetime:
    try:
        moment = datetime.fromisoformat(scalar(value))
    except (TypeError, ValueError):
        moment = None
    if moment is None or moment.tzinfo is None or not 1970 < moment.year < 9999:
        raise ValueError(
            f"{quoted(value)} is not a time with its offset from UTC; "
            "write it like 2027-03-01T23:59+01:00"
        )
    return moment


Due = Annotated[datetime, BeforeValidator(_moment)]
Budget = Annotated[int, Field(strict=True, ge=1, le=10**12), Integral]
Attempts = Annotated[int, Field(strict=True, ge=1, le=1000), Integral]
Points = Annotated[float, Field(strict=True, gt=0, le=10**6), Scalar]


class PreviewSpec(Spec):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"layout": "dyna-maze", "step_budget": 10_000}]}
    )

    layout: Name
    """The id of the layout that is to be hidden."""
    step_budget: Budget = 100_000
    """How many steps each student may take, over all their sessions."""


class AssignmentSpec(PreviewSpec):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "Homework 1", "layout": "dyna-maze"}]}
    )

    name: Name
    description: Text | None = None
    """Students read this, so it should not describe the world."""
    attempts: Attempts = 3
    """How many policies each student may submit."""
    points: Points = 100
    """The mark of an optimal policy."""
    due: Due | None = None
    """The deadline for submissions, with its offset from UTC."""
    draft: Flag = False
    """A draft is not shown to students."""
    allow_known: Flag = True
    """With `false`, a world that students could know is refused, with the reasons."""


class AssignmentChange(Spec):
    """Only the fields that are given change."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"attempts": 5}]})

    student: StudentId = None
    """A student's `id` or `student_id`. The change is then for that student alone."""
    due: Due | None = None
    """`null` removes the deadline."""
    step_budget: Budget | None = None
    attempts: Attempts | None = None
    """With `student`, `null` for this, `step_budget` or `due` gives them the class's value."""
    name: Name | None = None
    description: Text | None = None
    points: Points | None = None
    draft: Flag | None = None
    released: Flag | None = None
    """`true` closes the assignment, and shows students the world and their mistakes."""
    allow_known: Flag | None = None
    """With `false`, opening an assignment again after its release is refused, with the reason."""

    @model_validator(mode="before")
    @classmethod
    def _drop_what_is_not_given(cls, fields: Any) -> Any:
        """Unlike in other specs, `null` has a meaning here, so it is kept."""
        return fields or {}

    @model_validator(mode="after")
    def _check_as_a_whole(self) -> Self:
        if self.student is not None and (others := sorted(self.columns().keys() - set(TERMS))):
            detail = f"`{others[0]}` is the same for the whole class; remove it, or `student`"
            raise Refusal("invalid_field", detail, others[0])
        return self

    def columns(self) -> dict[str, Any]:
        """The new values, as they are stored."""
        removable = TERMS if self.student is not None else ("due", "description")
        given = self.model_dump(exclude_unset=True, exclude={"student", "allow_known"})
        if self.due is not None:
            given["due"] = self.due.timestamp()
        return {name: to for name, to in given.items() if to is not None or name in removable}


class SubmissionSpec(Spec):
    """A policy in your own numbering: give exactly one of these fields."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"actions": 0}]})

    q: Matrix | None = None
    """A row of Q-values for each state. The policy takes the lowest-numbered best action that is
    available. `null` is worse than any number."""
    actions: Actions | None = None
    """An action for each state, or one for all. Where it is `null`, -1 or not available, the policy
    acts at random."""
    probabilities: Matrix | None = None
    """A row of probabilities for each state, or one for all. The policy chooses among the available
    actions by these, or at random if they are all 0."""
