"""The teacher's view of the class: who ran what, and their best exact result on each layout."""

import codecs
import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import Connection, func, select, tuple_
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import IntegrityError

from app.http.responses import csv_rows
from app.person import TEACHER
from app.storage.schema import DELETED, bests, jobs, layouts, people, sessions
from rlcore.view import View

OWN_POLICY = "own"

_NEW = insert(bests).excluded
_KEEP_BEST = insert(bests).on_conflict_do_update(
    list(bests.primary_key),
    set_=dict(_NEW),
    where=tuple_(_NEW.other_gamma, _NEW.gap, ~_NEW.optimal)
    < tuple_(bests.c.other_gamma, bests.c.gap, ~bests.c.optimal),
)


@dataclass(frozen=True)
class Best(View):
    source: str
    """The learner that found the policy, or `own` for one posted to `/evaluate`."""
    gamma: float
    value: float
    gap: float
    optimal: bool


@dataclass
class Activity(View):
    layout: str
    layout_name: str | None
    sessions: int = 0
    episodes: int = 0
    """The finished episodes of those sessions."""
    jobs: int = 0
    bests: list[Best] = field(default_factory=list)
    """The best from each source, the smallest gap first. Results at the layout's γ come first."""


@dataclass(frozen=True)
class Student(View):
    id: str
    name: str
    revoked: bool
    layouts: list[Activity]


@dataclass(frozen=True)
class Classroom(View):
    join_code: str | None
    students: list[Student]


def record_best(
    connection: Connection, owner: str, layout: str, layout_gamma: float, best: Best
) -> None:
    """Keep a result if it beats this person's best from the same source."""
    if not (math.isfinite(best.gap) and math.isfinite(best.value)):
        return
    row = {"owner": owner, "layout": layout, "other_gamma": best.gamma != layout_gamma}
    with suppress(IntegrityError):  # The layout has just been deleted.
        connection.execute(_KEEP_BEST, row | vars(best))


def read_students(connection: Connection) -> list[Student]:
    activities: dict[str, dict[str, Activity]] = defaultdict(dict)

    def activity(owner: str, layout: str, name: str | None) -> Activity:
        return activities[owner].setdefault(layout, Activity(layout, name))

    for table in (sessions, jobs):
        episodes = func.sum(sessions.c.episodes) if table is sessions else func.count()
        counted = select(table.c.owner, table.c.layout, layouts.c.name, func.count(), episodes)
        counted = counted.join(layouts, table.c.layout == layouts.c.id)
        if table is jobs:
            counted = counted.where(jobs.c.status != DELETED)
        for owner, layout, name, count, total in connection.execute(
            counted.group_by(table.c.owner, table.c.layout)
        ):
            done = activity(owner, layout, name)
            if table is sessions:
                done.sessions, done.episodes = count, total
            else:
                done.jobs = count
    ranked = select(bests, layouts.c.name).join(layouts, bests.c.layout == layouts.c.id)
    for row in connection.execute(ranked.order_by(bests.c.other_gamma, bests.c.gap)):
        best = Best(row.source, row.gamma, row.value, row.gap, row.optimal)
        activity(row.owner, row.layout, row.name).bests.append(best)
    students = select(people).where(people.c.id != TEACHER).order_by(people.c.name_key)
    return [
        Student(row.id, row.name, row.token_hash is None, list(activities[row.id].values()))
        for row in connection.execute(students)
    ]


def class_csv(students: list[Student]) -> bytes:
    """A row for each student, layout and source. A student who has done nothing has one too."""
    header = ["student", "layout", "layout_name", "sessions", "episodes", "jobs"]
    header += ["source", "gamma", "value", "gap", "optimal"]
    rows: list[list[object]] = []
    for student in students:
        if not student.layouts:
            rows.append([student.name])
        for done in student.layouts:
            start: list[object] = [student.name, done.layout, done.layout_name]
            start += [done.sessions, done.episodes, done.jobs]
            rows += [[*start, *vars(best).values()] for best in done.bests] or [start]
    padded = (row + [None] * (len(header) - len(row)) for row in rows)
    return codecs.BOM_UTF8 + csv_rows([header, *padded])  # Excel needs the BOM to read UTF-8.
