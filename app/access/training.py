"""How much the students' jobs have trained, and which of their results the class view omits."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, or_, select

from app.person import TEACHER
from app.storage.schema import DELETED, jobs, variants
from rlcore.learning.registry import built_in_algorithms
from rlcore.worlds.layout import GRID_NUMBERS

IS_OWN_WORK = (jobs.c.status != DELETED) & ~jobs.c.reference

_LEFT_OUT = {
    "planner": "The result of `{}` is left out: a planner is given the world, and learns nothing.",
    "prediction": "The result of `{}` is left out: it follows a given policy.",
    "baseline": "The result of `{}` is left out: it does not learn.",
}
_SWEPT = "The results of a sweep of the layout's own numbers are left out: they are other worlds."
_CHANGED = "The results of a job with `changes` are left out: it ends on another world."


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


_GROUPS = (
    jobs.c.owner,
    jobs.c.layout,
    _setting("algorithm"),
    or_(*(func.json_extract(variants.c.params, f"$.{name}").is_not(None) for name in GRID_NUMBERS)),
    func.json_array_length(jobs.c.spec, "$.changes") > 0,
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
    for owner, layout, name, swept, changed, episodes in connection.execute(_TRAINING):
        kind = kinds.get(name, "learner")
        notes = [_LEFT_OUT[kind].format(name)] if kind in _LEFT_OUT else []
        if kind == "planner":
            yield Training(owner, layout, 0, notes)
            continue
        facts = {_SWEPT: swept, _CHANGED: changed}
        notes += [note for note, holds in facts.items() if holds]
        yield Training(owner, layout, int(episodes), notes)
