"""A teacher's change to an assignment: what it comes to, and why it may be a slip."""

import math
import time
from typing import Any

from app.access.people import People
from app.assignments.exposure import REOPENED
from app.assignments.specs import TERMS, AssignmentChange, check_one_attempt, whole_episodes
from app.assignments.state import Assignment, Enrolment
from app.person import Person
from app.storage.schema import moment
from rlcore.refusal import Refusal

_MOST_NAMES = 5


def confirm_first(concerns: list[str]) -> None:
    if concerns:
        raise Refusal("needs_confirmation", " ".join(concerns))


def date_concerns(due: float | None) -> list[str]:
    if due is None or due > time.time():
        return []
    return [f"The deadline, {_time(due)}, has already passed, so no more work is taken."]


def check_only_extends(assignment: Assignment, change: AssignmentChange, people: People) -> None:
    """Refuse what an assistant may not change. That includes taking an extension away."""
    columns = change.columns()
    if change.student is not None and columns.keys() == {"due"}:
        present = assignment.enrolment(people.student(change.student).id).due
        if (columns["due"] or assignment.due or math.inf) >= (present or math.inf):
            return
    detail = "an assistant may only give one student a later deadline than they have"
    raise Refusal("forbidden", detail)


def new_columns(
    assignment: Assignment, change: AssignmentChange, students: list[Person]
) -> dict[str, Any]:
    """The values to store. `students` are those whom the change is for."""
    if change.student is not None and assignment.released:
        detail = "this assignment is released, so an extension has no effect; open it again first"
        raise Refusal("assignment_closed", detail)
    enrolments = [assignment.enrolment(each.id) for each in students]
    present = assignment if change.student is None else enrolments[0]
    totals = {
        name: getattr(present, name) + int(more)
        for name in ("step_budget", "attempts")
        if isinstance(more := getattr(change, name), str)
    }
    AssignmentChange.model_validate(totals)  # A total has the same limits as a given number.
    columns = change.columns() | totals
    if assignment.episode_length is None:
        return columns

    check_one_attempt(columns.get("attempts") or 1)
    if budget := columns.get("step_budget"):
        length, rounds = assignment.episode_length, assignment.rounds or 1
        columns["step_budget"] = whole_episodes(budget, length, rounds)
    is_changed = (columns.get("step_budget") or assignment.step_budget) != present.step_budget
    if "step_budget" in columns and is_changed and any(each.steps_used for each in enrolments):
        detail = "regret is counted over the whole budget, so it cannot change once work has begun"
        raise Refusal("in_use", detail, "step_budget")
    return columns


def concerns_for_one(enrolment: Enrolment, name: str, columns: dict[str, Any]) -> list[str]:
    """`None` in `columns` stands for the class's value."""
    new = {
        term: getattr(enrolment.assignment, term) if to is None else to
        for term, to in columns.items()
    }
    concerns = date_concerns(due := new.get("due"))
    if not concerns and due is not None and (enrolment.due is None or due < enrolment.due):
        has = "no deadline" if enrolment.due is None else f"until {_time(enrolment.due)}"
        concerns.append(f"{name} has {has}, and will have only until {_time(due)}.")
    for term, noun, used in (
        ("step_budget", "steps", enrolment.steps_used),
        ("attempts", "attempts", enrolment.attempts_used),
    ):
        if term in new and new[term] < (has := getattr(enrolment, term)):
            concerns.append(
                f"{name} has {has:,} {noun}, of which {used:,} are used, and will have only "
                f"{new[term]:,}. To add that many instead, write +{new[term]}."
            )
    return concerns


def concerns_for_class(
    assignment: Assignment, students: list[Person], columns: dict[str, Any]
) -> list[str]:
    parts = [(each.name, assignment.enrolment(each.id)) for each in students]
    concerns, will_be_released = [], columns.get("released", assignment.released)
    if columns.get("due") != assignment.due:
        concerns += date_concerns(columns.get("due"))
    if assignment.released and not will_be_released:
        concerns.append(REOPENED)
        if assignment.kind == "regret":  # It has no submissions that could be shown as later ones.
            unspent = [name for name, each in parts if each.steps_used < each.step_budget]
            concerns += _about(unspent, "Later steps are not shown apart, and count for {}.")
    elif assignment.released and columns.keys() & TERMS:
        concerns.append("The assignment is released, so these terms apply only if it is reopened.")
    elif will_be_released and not assignment.released:
        extended = [name for name, each in parts if _has_running_extension(each)]
        concerns += _about(extended, "Releasing ends the extension of {}.")
        working = [name for name, each in parts if _is_still_working(each)]
        concerns += _about(working, "Work has begun but is not marked yet for {}.")
    for term, used in (("step_budget", "steps_used"), ("attempts", "attempts_used")):
        if (to := columns.get(term)) is not None and to < getattr(assignment, term):
            spent = [n for n, each in parts if getattr(each, used) >= to and not each.has_own(term)]
            lowered = f"`{term}` falls from {getattr(assignment, term):,} to {to:,}"
            concerns += _about(spent, lowered + ", which leaves nothing for {}.")
    scale = ("points", "full_marks")
    if any(columns.get(name) not in (None, getattr(assignment, name)) for name in scale):
        concerns += _about([n for n, each in parts if each.mark], "This can change the mark of {}.")
    if columns.get("draft") and not assignment.draft:
        begun = [name for name, each in parts if each.steps_used or each.attempts_used]
        concerns += _about(begun, "As a draft, it is hidden from {}, whose work is kept.")
    return concerns


def _has_running_extension(enrolment: Enrolment) -> bool:
    is_extended = any(enrolment.has_own(term) and term not in enrolment.limits for term in TERMS)
    return is_extended and enrolment.stage(time.time()) == "open"


def _is_still_working(enrolment: Enrolment) -> bool:
    is_unmarked = enrolment.steps_used > 0 and enrolment.score is None
    return is_unmarked and enrolment.stage(time.time()) == "open"


def _about(names: list[str], sentence: str) -> list[str]:
    """The sentence with these names in it, or nothing if there are none."""
    more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
    return [sentence.format(", ".join(names[:_MOST_NAMES]) + more)] if names else []


def _time(seconds: float) -> str:
    return f"{moment(seconds):%Y-%m-%d %H:%M} UTC"
