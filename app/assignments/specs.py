"""What is sent to set an assignment, to change it, and to hand in an answer."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, WrapValidator, model_validator

from app.access.people import StudentId
from app.assignments.exercise import Exercise, Kind
from rlcore.algorithms.parts.fixed_policies import FixedPolicy
from rlcore.exact.evaluation.request import Actions
from rlcore.refusal import Refusal, quoted
from rlcore.spec import Flag, Integral, Matrix, Name, Scalar, Spec, Text, Vector, scalar
from rlcore.worlds.families.kinds import Family
from rlcore.worlds.layout import Layout

TERMS = ("due", "step_budget", "attempts")  # One student may have their own values of these.
_ROUNDS = 20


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
FullMarks = Annotated[float, Field(strict=True, ge=0.01, le=1), Scalar]
More = Annotated[str, Field(pattern=r"^\+[1-9][0-9]{0,11}$")]


def _number_or_more(number: Any) -> WrapValidator:
    """Choose the form first, so that an error is about that form alone."""
    forms = TypeAdapter[int](number), TypeAdapter[str](More)
    return WrapValidator(
        lambda to, _: forms[str(scalar(to))[:1] == "+"].validate_python(scalar(to))
    )


class PreviewSpec(Spec):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"layout": "dyna-maze", "step_budget": 10_000}]}
    )

    layout: Name | None = None
    """The id of the layout that is to be hidden. On a family, each student has their own world.
    On one fixed world, students can pass a route to each other."""
    family: Family | None = None
    """In place of `layout`: a family, which becomes a new layout when the assignment is set."""
    kind: Annotated[Kind, Scalar] = "policy"
    """Students hand in a `policy`, or a target policy's `values`, or only act, for `regret`."""
    step_budget: Budget = 100_000
    """How many steps each student may take, over all their sessions. For `regret`, it is rounded
    down to whole episodes."""
    target_policy: FixedPolicy | None = None
    """For `values`: the policy to follow, as in a prediction job. By default, `random`."""
    rounds: Annotated[int, Field(strict=True, ge=1, le=200), Integral] | None = None
    """For `regret` on a family: how many worlds share the budget; 20 by default."""
    full_marks: FullMarks | None = None
    """The score that earns all the points. By default, 1 for `policy` and 0.9 for the others."""

    @model_validator(mode="after")
    def _check_as_a_whole(self) -> Self:
        if (self.layout is None) == (self.family is None):
            detail = "`layout` is required, or `family` in its place"
            raise Refusal("invalid_field", detail, "layout")
        for name, kind in (("target_policy", "values"), ("rounds", "regret")):
            if getattr(self, name) is not None and self.kind != kind:
                raise Refusal("invalid_field", f"`{name}` is only for the kind `{kind}`", name)
        return self

    @property
    def full_score(self) -> float:
        """`full_marks`, or its default."""
        return self.full_marks or (1.0 if self.kind == "policy" else 0.9)

    def exercise(self, layout: Layout) -> Exercise:
        if layout.family is None and self.rounds not in (None, 1):
            detail = "`rounds` needs a family, which has a new world for each round"
            raise Refusal("invalid_field", detail, "rounds")
        usual = _ROUNDS if self.kind == "regret" and layout.family is not None else 1
        return Exercise(layout, self.kind, self.target_policy or "random", self.rounds or usual)


class AssignmentSpec(PreviewSpec):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "Homework 1", "layout": "dyna-maze"}]}
    )

    name: Name
    description: Text | None = None
    """Students read this, so it should not describe the world."""
    attempts: Attempts = 3
    """How many answers each student may submit. For `regret`, the budget is the one attempt."""
    points: Points = 100
    """The highest mark."""
    due: Due | None = None
    """The deadline, with its offset from UTC."""
    show_coordinates: Flag = False
    """Whether students may read each state's coordinates, in their own numbering."""
    draft: Flag = False
    """A draft is not shown to students."""
    ask_first: Flag = False
    """With `true`, a past date or a world that students could know is refused, with the reasons."""

    @model_validator(mode="after")
    def _check_attempts(self) -> Self:
        if self.kind == "regret" and "attempts" in self.model_fields_set:
            check_one_attempt(self.attempts)
        return self

    def columns(self, exercise: Exercise, floor_loss: float, length: int | None) -> dict[str, Any]:
        """The fields as they are stored, with the defaults of the kind."""
        columns = self.model_dump(mode="json", exclude={"ask_first", "layout", "family"})
        columns |= {"floor_gap": floor_loss, "full_marks": self.full_score}
        columns["due"] = self.due and self.due.timestamp()
        if self.kind == "values":
            columns["target_policy"] = columns["target_policy"] or "random"
        if length is not None:
            columns["step_budget"] = whole_episodes(self.step_budget, length, exercise.rounds)
            columns |= {"attempts": 1, "rounds": exercise.rounds, "episode_length": length}
        return columns


def check_one_attempt(attempts: int) -> None:
    if attempts != 1:
        detail = "in a `regret` assignment the budget is the one attempt; remove `attempts`"
        raise Refusal("invalid_field", detail, "attempts")


def whole_episodes(step_budget: int, length: int, rounds: int) -> int:
    """A budget for regret, rounded down to whole episodes."""
    if step_budget < length * rounds:
        each = f" in each of the {rounds} `rounds`" if rounds > 1 else ""
        detail = f"the budget must be at least {length * rounds:,} steps, for one episode{each}"
        raise Refusal("invalid_field", detail, "step_budget")
    return step_budget // length * length


class AssignmentChange(Spec):
    """Only the fields that are given change."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"attempts": 5}]})

    student: StudentId = None
    """A student's `id` or `student_id`. The change is then for that student alone."""
    due: Due | None = None
    """`null` removes the deadline."""
    step_budget: Annotated[Budget | More, _number_or_more(Budget)] | None = None
    """The new total, or a string such as `"+5000"` to add to the present one."""
    attempts: Annotated[Attempts | More, _number_or_more(Attempts)] | None = None
    """With `student`, `null` for this, `step_budget` or `due` gives them the class's value."""
    name: Name | None = None
    description: Text | None = None
    points: Points | None = None
    full_marks: FullMarks | None = None
    show_coordinates: Flag | None = None
    draft: Flag | None = None
    released: Flag | None = None
    """`true` closes the assignment, and shows students the world and their mistakes."""
    ask_first: Flag | None = None
    """With `true`, a change that may be a slip is refused with the reasons, such as a past date."""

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
        given = self.model_dump(exclude_unset=True, exclude={"student", "ask_first"})
        if self.due is not None:
            given["due"] = self.due.timestamp()
        return {name: to for name, to in given.items() if to is not None or name in removable}


class SubmissionSpec(Spec):
    """An answer in your own numbering: give exactly one of these fields."""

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
    values: Vector | None = None
    """For the kind `values`: a number for each state. `null` counts as 0."""
