"""How much the students' jobs have trained, and which of their results the class view omits."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, or_, select

from app.person import TEACHER
from app.storage.schema import DELETED, jobs, layouts, variants
from rlcore.learning.layout_numbers import LAYOUT_NUMBERS
from rlcore.learning.registry import built_in_algorithms

IS_OWN_WORK = (jobs.c.status != DELETED) & ~jobs.c.reference

_LEFT_OUT = {
    "planner": "The result of `{}` is left out: a planner is given the world, and learns nothing.",
    "prediction": "The result of `{}` is left out: it follows a given policy.",
    "baseline": "The result of `{}` is left out: it does not learn.",
}
_SWEPT = "The results of a sweep of the layout's own numbers are left out: they are other worlds."
_CHANGED = "The results of a job with `changes` are left out: it ends on another world."
_OTHER_WORLDS = (
    "A job's results are left out unless it gives `world` 0: a family is compared there."
)


class Training(NamedTuple):
    owner: str
    layout: str
    episodes: int
    notes: list[str]


def _setting(name: str) -> ColumnElement[Any]:
    """A variant's swept value of a field, or else its job's."""
    path = f"$.{name}"
    swept, fixed = func.json_extract(variants.c.params, path), func.json_extract(jobs.c.spec, path)
    return func.coalesce(swept, fixed)


def _sweeps_the_layouts(name: str) -> ColumnElement[bool]:
    """A name that one of the job's own learners declares belongs to that learner."""
    is_swept = func.json_extract(variants.c.params, f"$.{name}").is_not(None)
    return is_swept & (func.instr(jobs.c.learners, f'"{name}":') == 0)


_GROUPS = (
    jobs.c.owner,
    jobs.c.layout,
    _setting("algorithm"),
    or_(*map(_sweeps_the_layouts, LAYOUT_NUMBERS)),
    func.json_array_length(jobs.c.spec, "$.changes") > 0,
    jobs.c.layout.in_(
        select(layouts.c.id).where(func.json_type(layouts.c.fields, "$.family") == "object")
    )
    & func.json_extract(jobs.c.spec, "$.world").is_distinct_from(0),
)
_EPISODES = func.total(
    func.coalesce(  # A summary from gridlab 0.1.0 does not count its episodes.
        func.json_extract(variants.c.summary, "$.episodes"),
        func.json_extract(variants.c.summary, "$.runs") * _setting("episodes"),
    )
)
_TRAINING = (
    select(*_GROUPS, _EPISODES)
    .join_from(jobs, variants)
    .where(jobs.c.owner != TEACHER, IS_OWN_WORK, variants.c.summary.is_not(None))
    .group_by(*_GROUPS)
)


def read_training(connection: Connection) -> Iterator[Training]:
    """The finished variants of students' jobs, in groups that share their notes."""
    kinds = {name: algorithm.kind for name, algorithm in built_in_algorithms().items()}
    for owner, layout, name, swept, changed, elsewhere, episodes in connection.execute(_TRAINING):
        kind = kinds.get(name, "learner")
        notes = [_LEFT_OUT[kind].format(name)] if kind in _LEFT_OUT else []
        if kind == "planner":
            yield Training(owner, layout, 0, notes)
            continue
        facts = {_SWEPT: swept, _CHANGED: changed, _OTHER_WORLDS: elsewhere}
        notes += [note for note, holds in facts.items() if holds]
        yield Training(owner, layout, int(episodes), notes)
