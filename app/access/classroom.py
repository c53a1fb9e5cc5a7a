"""The teacher's view of the class: who ran what, and their best exact result on each layout."""

import codecs
import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from sqlalchemy import Connection, func, select, tuple_
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import IntegrityError

from app.access.people import Identity
from app.access.training import IS_OWN_WORK, read_training
from app.http.responses import csv_rows
from app.person import TEACHER
from app.storage.schema import bests, jobs, layouts, people, sessions
from rlcore.arrays import Records
from rlcore.view import View

OWN_POLICY = "own"

# A policy that never ends can have a gap of 0 too, so being optimal counts before the gap.
_RANK = bests.c.other_gamma, ~bests.c.optimal, bests.c.gap
_NEW = insert(bests).excluded
_KEEP_BEST = insert(bests).on_conflict_do_update(
    list(bests.primary_key),
    set_=dict(_NEW),
    where=tuple_(_NEW.other_gamma, ~_NEW.optimal, _NEW.gap) < tuple_(*_RANK),
)


@dataclass(frozen=True)
class Best(View):
    """A policy's grade, at the layout's own γ and step cap."""

    source: str
    """The learner that found the policy, or `own` for one that the student posted."""
    gamma: float
    value: float
    gap: float
    optimal: bool


@dataclass
class Activity(View):
    layout: str
    layout_name: str | None
    layout_owner: str | None
    """Who made the layout: `teacher`, a student's id, or `null` if it is built in."""
    sessions: int = 0
    episodes: int = 0
    """The finished episodes of those sessions."""
    jobs: int = 0
    job_episodes: int = 0
    """The episodes of those jobs' finished variants, over all their runs."""
    bests: list[Best] = field(default_factory=list)
    """The best from each source. Optimal ones come first, and then the smallest gap."""
    notes: list[str] = field(default_factory=list)
    """Which of the student's work on this layout is left out of the row, and why."""


@dataclass(frozen=True)
class Student(View):
    id: str
    name: str
    student_id: str | None
    revoked: bool
    joined: bool
    """False while the student's personal code is unused."""
    id_checked: bool
    """Whether you gave `student_id`, in a roster or by hand. Otherwise the student typed it."""
    layouts: list[Activity]


@dataclass(frozen=True)
class Classroom(View):
    join_code: str | None
    """`null` if the class has a roster, because each student then has their own code."""
    address: str
    """Where students reach this server."""
    students: list[Student]
    assistants: list[Identity]


def best_of(source: str, gamma: float, grades: Records) -> Best:
    best = grades[np.lexsort((grades["gap"], ~grades["optimal"]))[0]]
    return Best(source, gamma, float(best["value"]), float(best["gap"]), bool(best["optimal"]))


def record_best(connection: Connection, owner: str, layout: str, *results: Best) -> None:
    """Keep each result that beats this person's best from the same source."""
    row = {"owner": owner, "layout": layout, "other_gamma": False}
    for best in results:
        if math.isfinite(best.gap) and math.isfinite(best.value):
            with suppress(IntegrityError):  # The layout has just been deleted.
                connection.execute(_KEEP_BEST, row | vars(best))


def record_job_best(connection: Connection, job: str, *results: Best) -> None:
    """Keep a job's results for its owner, unless the job only gives a reference curve."""
    own_work = select(jobs.c.owner, jobs.c.layout).filter_by(id=job, reference=False)
    if (row := connection.execute(own_work).one_or_none()) is not None:
        record_best(connection, row.owner, row.layout, *results)


def read_students(connection: Connection) -> list[Student]:
    activities: dict[str, dict[str, Activity]] = defaultdict(dict)
    labels = select(layouts.c.id, layouts.c.name, layouts.c.owner)
    known = {row.id: row for row in connection.execute(labels)}

    def activity(owner: str, layout: str) -> Activity:
        return activities[owner].setdefault(layout, Activity(*known[layout]))

    whose = sessions.c.owner, sessions.c.layout
    stepped = select(*whose, func.count(), func.sum(sessions.c.episodes)).group_by(*whose)
    for owner, layout, count, episodes in connection.execute(stepped):
        done = activity(owner, layout)
        done.sessions, done.episodes = count, episodes
    whose = jobs.c.owner, jobs.c.layout
    posted = select(*whose, func.count()).where(IS_OWN_WORK).group_by(*whose)
    for owner, layout, count in connection.execute(posted):
        activity(owner, layout).jobs = count
    for owner, layout, episodes, notes in read_training(connection):
        done = activity(owner, layout)
        done.job_episodes += episodes
        done.notes += [note for note in notes if note not in done.notes]
    for row in connection.execute(select(bests).order_by(*_RANK)):
        done = activity(row.owner, row.layout)
        if row.other_gamma:  # Only gridlab 0.1.0 stored such results.
            done.notes.append(
                f"A result of `{row.source}` with gap {row.gap:.3g} is left out: it was graded "
                f"at γ = {row.gamma:g}, and not at the layout's."
            )
        else:
            done.bests.append(Best(row.source, row.gamma, row.value, row.gap, row.optimal))
    students = select(people).where(people.c.id != TEACHER, ~people.c.assistant)
    return [
        Student(
            row.id,
            row.name,
            row.student_id,
            revoked=not (row.token_hash or row.code),
            joined=row.code is None,
            id_checked=row.id_checked,
            layouts=[*activities[row.id].values()],
        )
        for row in connection.execute(students.order_by(people.c.name_key))
    ]


def class_csv(students: list[Student]) -> bytes:
    """A row for each student, layout and source. A student who has done nothing has one too."""
    header = ["student", "layout", "layout_name", "sessions", "episodes", "jobs"]
    header += ["source", "gamma", "value", "gap", "optimal"]
    header += ["student_id", "layout_owner", "job_episodes", "notes"]
    owners = {None: "built in", TEACHER: "teacher"} | {each.id: each.name for each in students}
    rows: list[dict[str, object]] = []
    for student in students:
        who: dict[str, object] = {"student": student.name, "student_id": student.student_id}
        if not student.layouts:
            rows.append(who)
        for done in student.layouts:
            row = who | vars(done)
            owner = owners.get(done.layout_owner, "assistant")
            row |= {"layout_owner": owner, "notes": " ".join(done.notes)}
            rows += [row | vars(best) for best in done.bests] or [row]
    cells = ([row.get(name) for name in header] for row in rows)
    return codecs.BOM_UTF8 + csv_rows([header, *cells])  # Excel needs the BOM to read UTF-8.
