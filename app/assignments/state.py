"""An assignment, and each person's part in it, as the server keeps them in memory."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from app.assignments.counters import StepCounters
from app.assignments.numbering import personal_key
from app.http.errors import not_found
from app.person import Person
from app.storage.schema import moment
from rlcore.refusal import Refusal


@dataclass(eq=False, slots=True, kw_only=True)
class Assignment:
    """A row of `assignments`, with what students may know of its layout."""

    number: int
    id: str
    created_at: float
    name: str
    description: str | None
    layout: str
    secret: bytes
    floor_gap: float  # The gap of the best policy that needs no learning. It scores 0.
    points: float
    step_budget: int
    attempts: int
    due: float | None
    released: bool
    old_floor: bool
    was_shared: bool
    was_released: bool
    draft: bool
    show_coordinates: bool
    kind: str
    full_marks: float
    rounds: int | None
    target_policy: Any
    n_states: int
    n_actions: int
    gamma: float
    max_steps: int
    counters: StepCounters
    enrolments: dict[str, "Enrolment"] = field(default_factory=dict)  # By the person's id.

    def enrolment(self, person_id: str) -> "Enrolment":
        """A person's part. If they have not begun, it is a new one that is not stored."""
        return self.enrolments.get(person_id) or Enrolment(self, person_id, slot=None)

    def is_shown_to(self, person: Person) -> bool:
        return person.teacher or not self.draft

    def mark_of(self, score: float) -> float:
        return self.points * score

    def is_limit(self, name: str, value: float) -> bool:
        """Whether this value of a term is less than the class's. No deadline is the latest."""
        usual: float | None = getattr(self, name)
        return usual is None or value < usual

    def check_open(self, person: Person | None = None) -> None:
        if person is not None and not self.is_shown_to(person):
            raise not_found("assignment", self.id)
        if self.released:
            detail = "the teacher has released this assignment, so it takes no more work"
            raise Refusal("assignment_closed", detail)

    def check_step_cap(self, max_steps: int | None) -> None:
        """Refuse a session with its own step cap, which could explore further than the others."""
        if max_steps not in (None, self.max_steps):
            detail = f"this assignment's `max_steps` is {self.max_steps} for everyone"
            raise Refusal("invalid_field", f"{detail}; start a session without it", "max_steps")


@dataclass(eq=False, slots=True)
class Enrolment:
    assignment: Assignment
    person_id: str
    slot: int | None  # Its place in the assignment's counters, once it is stored.
    own_terms: dict[str, float] = field(default_factory=dict)  # As the teacher gave them.
    limits: list[str] = field(default_factory=list)  # Those that were less than the class's then.
    saved_steps: int = 0  # The steps that the database knows of.
    attempts_used: int = 0
    best_score: float | None = None
    old_score: float | None = None  # The best of the scores that marking again has changed.
    submitting: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def key(self) -> bytes:
        return personal_key(self.assignment.secret, self.person_id)

    def has_own(self, name: str) -> bool:
        """Whether the person's own value of a term is in force.

        An extension is kept while the class has more, and applies again if the class gets less.
        """
        if name not in self.own_terms:
            return False
        return name in self.limits or not self.assignment.is_limit(name, self.own_terms[name])

    @property
    def due(self) -> float | None:
        return self.own_terms["due"] if self.has_own("due") else self.assignment.due

    @property
    def step_budget(self) -> int:
        own = self.has_own("step_budget")
        return int(self.own_terms["step_budget"]) if own else self.assignment.step_budget

    @property
    def attempts(self) -> int:
        return (
            int(self.own_terms["attempts"])
            if self.has_own("attempts")
            else self.assignment.attempts
        )

    @property
    def steps_used(self) -> int:
        return 0 if self.slot is None else self.assignment.counters.used[self.slot]

    @property
    def mark(self) -> float | None:
        return None if self.best_score is None else self.assignment.mark_of(self.best_score)

    @property
    def old_mark(self) -> float | None:
        """The mark before the assignment was marked again, if that was higher."""
        if self.old_score is None or self.old_score <= (self.best_score or 0.0):
            return None
        return self.assignment.mark_of(self.old_score)

    def check_step(self, person: Person) -> None:
        """Refuse a step if the assignment is closed or the budget is spent."""
        self.assignment.check_open(person)
        if self.steps_used >= self.step_budget:
            detail = f"you have used all {self.step_budget:,} steps of this assignment's budget"
            raise Refusal("budget_spent", f"{detail}; submit your policy")

    def count_step(self) -> None:
        assert self.slot is not None
        self.assignment.counters.used[self.slot] += 1

    def check_submission(self, now: float) -> None:
        self.assignment.check_open()
        if self.due is not None and now > self.due:
            detail = f"this assignment was due at {moment(self.due):%Y-%m-%d %H:%M:%S} UTC"
            raise Refusal("past_due", f"{detail}; only the teacher can extend the deadline")
        if self.attempts_used >= self.attempts:
            detail = f"you have no attempts left: this assignment allows {self.attempts}"
            raise Refusal("attempts_spent", f"{detail}, and your best score counts")


def not_released() -> Refusal:
    detail = (
        "this would show the assignment's world, which is hidden until the teacher releases "
        "every assignment that uses it"
    )
    return Refusal("not_released", detail)
