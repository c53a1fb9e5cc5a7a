"""An assignment, and each person's part in it, as the server keeps them in memory."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any, Literal

from app.assignments.counters import StepCounters
from app.assignments.exercise import Exercise, Kind, OwnWorld
from app.assignments.kinds.regret import episodes_in_rounds, round_of
from app.assignments.marks.scores import mark_of, score_of
from app.assignments.numbering import personal_key
from app.http.errors import not_found
from app.person import Person
from app.storage.schema import moment
from rlcore.algorithms.parts.fixed_policies import GivenPolicy
from rlcore.refusal import Refusal
from rlcore.worlds.layout import Layout

Stage = Literal["draft", "open", "past_due", "released"]

_AFTER_THE_BUDGET = {
    "policy": "submit your policy",
    "values": "submit your values",
    "regret": "the assignment now shows your mark",
}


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
    floor_gap: float  # The loss that scores 0, if the layout is not a family.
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
    kind: Kind
    full_marks: float
    rounds: int | None
    episode_length: int | None
    target_policy: Any
    is_family: bool
    horizon: int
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
        return person.staff or not self.draft

    def mark_of(self, score: float) -> float:
        return mark_of(score, self.points, self.full_marks)

    def exercise(self, layout: Layout) -> Exercise:
        target: Any = self.target_policy or "random"
        policy = GivenPolicy(**target) if isinstance(target, dict) else target
        return Exercise(layout, self.kind, policy, self.rounds or 1)

    @property
    def numbered(self) -> tuple[int, int, int]:
        """The sizes that `numbering_of` takes."""
        return self.n_states // (self.horizon or 1), self.horizon, self.n_actions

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
    saved: tuple[int, float] = (0, 0.0)  # The steps and the gain that the database knows of.
    own_worlds: list[OwnWorld] | None = None  # On a family, once the person has begun.
    playing: object = None  # For regret: the session whose episode is running, if any.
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
    def gain(self) -> float:
        """How much less regret they have than the random policy, if they stop acting now."""
        return 0.0 if self.slot is None else self.assignment.counters.gains[self.slot]

    @property
    def worlds(self) -> list[OwnWorld]:
        """Their world in each round. On a family there is none until they have begun."""
        if self.assignment.is_family:
            return self.own_worlds or []
        return [OwnWorld(0, self.assignment.floor_gap)]

    @property
    def next_episode(self) -> int:
        """For regret: how many episodes they have begun."""
        return self.steps_used // (self.assignment.episode_length or 1)

    @property
    def round(self) -> int:
        """For regret: the round of their next episode."""
        return round_of(self.next_episode, self._episodes, self.assignment.rounds or 1)

    @property
    def _episodes(self) -> int:
        return self.step_budget // (self.assignment.episode_length or 1)

    def stage(self, now: float) -> Stage:
        if self.assignment.draft:
            return "draft"
        if self.assignment.released:
            return "released"
        return "past_due" if self._is_late(now) else "open"

    def _is_late(self, now: float) -> bool:
        return self.due is not None and now > self.due

    @property
    def score(self) -> float | None:
        """A regret's score is held back until it is final, or it would tell each step's regret."""
        if self.assignment.kind != "regret":
            return self.best_score
        is_spent = self.steps_used >= self.step_budget and self.playing is None
        is_closed = self.assignment.released or self._is_late(time.time())
        if not (self.steps_used and (is_spent or is_closed)):
            return None
        counts = episodes_in_rounds(self._episodes, len(self.worlds))
        floor = sum(n * world.floor_loss for n, world in zip(counts, self.worlds, strict=True))
        return score_of(floor - self.gain, floor)

    @property
    def mark(self) -> float | None:
        return None if (score := self.score) is None else self.assignment.mark_of(score)

    @property
    def old_mark(self) -> float | None:
        """The mark before the assignment was marked again, if that was higher."""
        if self.old_score is None or self.old_score <= (self.best_score or 0.0):
            return None
        return self.assignment.mark_of(self.old_score)

    def check_budget(self) -> None:
        if self.steps_used >= self.step_budget:
            detail = f"you have used all {self.step_budget:,} steps of this assignment's budget"
            raise Refusal("budget_spent", f"{detail}; {_AFTER_THE_BUDGET[self.assignment.kind]}")

    def count(self, steps: int) -> None:
        assert self.slot is not None
        self.assignment.counters.used[self.slot] += steps

    def add_gain(self, gain: float) -> None:
        assert self.slot is not None
        self.assignment.counters.gains[self.slot] += gain

    def check_deadline(self, now: float) -> None:
        if (due := self.due) is not None and now > due:
            detail = f"this assignment was due at {moment(due):%Y-%m-%d %H:%M:%S} UTC"
            raise Refusal("past_due", f"{detail}; only the teacher can extend the deadline")

    def check_submission(self, now: float) -> None:
        self.assignment.check_open()
        self.check_deadline(now)
        if self.attempts_used >= self.attempts:
            detail = f"you have no attempts left: this assignment allows {self.attempts}"
            raise Refusal("attempts_spent", f"{detail}, and your best score counts")


def not_released() -> Refusal:
    detail = (
        "this would show the assignment's world, which is hidden until the teacher releases "
        "every assignment that uses it"
    )
    return Refusal("not_released", detail)
