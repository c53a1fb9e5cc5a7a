"""Assignments, submissions and marks as the API shows them."""

import time
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from app.access.people import Identity
from app.assignments.exercise import Kind
from app.assignments.state import Enrolment, Stage
from app.http.listing import AnyRow, Page
from app.layouts.views import ActionSpace, ObservationSpace
from app.person import Person
from app.storage.schema import moment
from rlcore.exact.views import Report
from rlcore.view import FloatColumn, FloatRows, IntColumn, View


@dataclass(frozen=True, kw_only=True)
class Progress(View):
    """One person's terms, and how far they have come."""

    stage: Stage
    """Whether work is taken now, by the server's clock."""
    due: datetime | None
    step_budget: int
    steps_used: int
    steps_left: int
    attempts: int
    attempts_used: int
    attempts_left: int
    score: float | None
    """The best score so far, from 0 to 1. `null` before the first submission or, for `regret`,
    until the budget is spent or the deadline has passed, and for someone who never took a step."""
    mark: float | None
    """`points` × min(1, `score` / `full_marks`)."""
    old_mark: float | None
    """The higher mark that was given before the teacher marked the assignment again, if any."""


@dataclass(frozen=True)
class TargetPolicy(View):
    probabilities: FloatRows
    """A row for each state, in your own numbering."""


@dataclass(frozen=True, kw_only=True)
class AssignmentView(Progress):
    """An assignment, with the terms and the progress of the person who asks."""

    id: str
    name: str
    description: str | None
    created_at: datetime
    layout: str | None
    """`null` for a student, until every assignment on this layout is released."""
    worlds: list[str] | None
    """On a family, the number of your world in each round, once `layout` is shown."""
    own_worlds: bool
    """Whether each student has their own world."""
    kind: Kind
    target_policy: Literal["random"] | TargetPolicy | None
    """For `values`: the policy whose values are wanted. A list gives `null` in place of a table."""
    rounds: int | None
    """For `regret`: how many worlds share the budget. `info.round` counts them from 0."""
    episode_length: int | None
    """For `regret`: the steps of every episode. Its first step takes them all from the budget."""
    show_coordinates: bool
    """Whether `/coordinates` gives each state's coordinates."""
    draft: bool
    released: bool
    old_floor: bool
    """Whether it keeps the floor of gridlab 0.2.0, until the teacher posts to its `/remark`."""
    points: float
    full_marks: float
    observation_space: ObservationSpace
    action_space: ActionSpace
    gamma: float
    max_steps: int
    horizon: int | None
    """With a horizon, a state is t × n + s, where t is the step of the episode."""
    notes: list[str]
    """For the teacher: ways in which students could come to know the world, and other warnings."""


@dataclass(frozen=True, kw_only=True)
class AssignmentList(Page):
    items: list[AssignmentView]


@dataclass(frozen=True, kw_only=True)
class StudentMark(Progress, Identity):
    submission: str | None
    """The id of the student's best submission."""
    submitted_at: datetime | None
    after_release: bool | None
    """Whether the best submission came after a release."""
    worlds: list[str] | None
    """On a family, the number of their world in each round, once they have begun."""
    own_terms: list[str]
    """Which of `due`, `step_budget` and `attempts` now have a value for this student alone."""


@dataclass(frozen=True)
class Marks(View):
    points: float
    students: list[StudentMark]


@dataclass(frozen=True, kw_only=True)
class SubmissionSummary(View):
    id: str
    owner: str
    attempt: int
    """It counts from 1."""
    created_at: datetime
    steps_used: int
    """How many steps the student had used when they submitted."""
    score: float
    """This submission's own score."""
    old_score: float | None
    """The score that was given first, if marking the assignment again has changed it."""
    after_release: bool | None
    """Whether it came after a release. `null` if it is from gridlab 0.2.0, which kept no record."""


@dataclass(frozen=True, kw_only=True)
class Receipt(SubmissionSummary):
    mark: float
    """The student's mark, for their best score so far."""
    attempts_left: int
    repeated: bool
    """Whether the same answer was handed in before. This is then that submission, at no cost."""
    notes: list[str]
    """What was assumed in reading the answer."""


@dataclass(frozen=True)
class SubmittedPolicy(View):
    """Until release a student gets it in their own numbering. Otherwise it is in the world's."""

    actions: IntColumn
    """Each state's action (of a stochastic policy, the likeliest), or -1 for none."""
    probabilities: FloatRows | None
    """`null` unless the policy is stochastic."""


@dataclass(frozen=True, kw_only=True)
class SubmissionView(SubmissionSummary):
    name: str
    student_id: str | None
    mark: float
    """The mark for this submission's own score."""
    policy: SubmittedPolicy | None
    values: FloatColumn | None
    """In place of `policy`, for the kind `values`. They are numbered as a policy would be."""


@dataclass(frozen=True, kw_only=True)
class SubmissionList(Page):
    items: list[SubmissionView]


@dataclass(frozen=True, kw_only=True)
class SubmissionReport(Report):
    """A submitted policy on the real world, with its mistakes.

    For the kind `values`, it is the target policy, and `estimates` holds what was submitted.
    """

    world: str | None
    """On a family, the number of the student's world."""
    submission: SubmissionSummary
    wrong_states: list[int]
    """Every state where the policy makes a mistake."""
    own_states: IntColumn
    """The student's number for each of the world's states."""
    own_actions: IntColumn
    """The student's number for each of the world's actions."""


def progress_of(enrolment: Enrolment) -> Progress:
    score, is_regret = enrolment.score, enrolment.assignment.kind == "regret"
    attempts_used = int(score is not None) if is_regret else enrolment.attempts_used
    return Progress(
        stage=enrolment.stage(time.time()),
        due=None if enrolment.due is None else moment(enrolment.due),
        step_budget=enrolment.step_budget,
        steps_used=enrolment.steps_used,
        steps_left=max(enrolment.step_budget - enrolment.steps_used, 0),
        attempts=enrolment.attempts,
        attempts_used=attempts_used,
        attempts_left=max(enrolment.attempts - attempts_used, 0),
        score=score,
        mark=None if score is None else enrolment.assignment.mark_of(score),
        old_mark=enrolment.old_mark,
    )


def worlds_of(enrolment: Enrolment) -> list[str] | None:
    """The numbers are too large for JSON, so they are strings of digits."""
    return [str(world.number) for world in enrolment.own_worlds or []] or None


def student_mark(person: Person, enrolment: Enrolment, best: AnyRow | None) -> StudentMark:
    return StudentMark(
        **vars(progress_of(enrolment)),
        id=person.id,
        name=person.name,
        student_id=person.student_id,
        submission=None if best is None else best.id,
        submitted_at=None if best is None else moment(best.created_at),
        after_release=None if best is None else best.after_release,
        worlds=worlds_of(enrolment),
        own_terms=sorted(filter(enrolment.has_own, enrolment.own_terms)),
    )


def submission_summary(row: AnyRow) -> SubmissionSummary:
    return SubmissionSummary(
        id=row.id,
        owner=row.person,
        attempt=row.attempt,
        created_at=moment(row.created_at),
        steps_used=row.steps,
        score=row.score,
        old_score=row.old_score,
        after_release=row.after_release,
    )
