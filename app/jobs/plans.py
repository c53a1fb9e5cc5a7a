"""Checking a new job's plan against the server's limits, and remaking a stored job's plan."""

import math
import sys
import threading
from collections.abc import Sequence
from dataclasses import replace

import orjson
from cachetools import TTLCache, cached

from app.http.listing import AnyRow
from app.jobs.learners import Learners
from app.settings import Settings
from rlcore.learning.layout_numbers import SIZE_NUMBERS
from rlcore.learning.plan import Plan, plan_job
from rlcore.learning.registry import Algorithm, Algorithms, with_built_ins
from rlcore.learning.spec import Experiment, job_spec
from rlcore.learning.sweeps import swept_names
from rlcore.learning.variants import Variant, variants_of
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import count_outcomes
from rlcore.worlds.layout import Layout


def checked_plan(
    spec: Experiment, layouts: Sequence[Layout], learners: Learners, settings: Settings
) -> Plan:
    def check_size(layout: Layout) -> None:
        settings.check("max_cells", layout.n_states, "a variant has {} states", field="sweep")
        settings.check(
            "max_outcomes", count_outcomes(layout), "a variant's tables have {} outcomes"
        )

    plan = plan_job(
        spec, layouts, learners.algorithms, settings.max_variants, check_size=check_size
    )
    settings.check("max_runs", plan.runs, "the job has {} runs in all", field="runs")
    length = "total_steps" if any(variant.by_steps for variant in plan.variants) else "episodes"
    if length == "episodes":
        most = max(variant.length for variant in plan.variants)
        settings.check("max_episodes", most, "a run has {} `episodes`", field=length)
    what = f"lower `max_steps`, `{length}` or `runs`: the job could take {{}} steps"
    settings.check("max_job_steps", plan.most_steps, what, field=length)
    what = f"lower `{length}` or `runs`: the job could store {{}} bytes"
    settings.check("max_job_bytes", plan.stored_bytes, what, field=length)
    settings.check("max_outcomes", plan.most_outcomes, "a variant's tables have {} outcomes")
    _check_changes_come(spec, plan.variants)
    return plan


def _check_changes_come(spec: Experiment, variants: Sequence[Variant]) -> None:
    """Where runs go by episodes, only their summaries can say whether a change came."""
    learners = (each for each in variants if not each.planner)
    longest = max((each.length if each.by_steps else math.inf for each in learners), default=0)
    for number, change in enumerate(spec.changes):
        if change.after_steps >= longest:
            detail = (
                f"a run ends after {longest:,} steps, so this change would never happen; "
                "make it earlier, or raise `total_steps`"
            )
            raise Refusal("unused_parameter", detail, f"changes.{number}.after_steps")


def layout_ids(spec: str) -> list[str]:
    """A stored job's layout, and then those of its `changes`."""
    fields = orjson.loads(spec)
    return [fields["layout"], *(change["layout"] for change in fields.get("changes", []))]


def sweeps_sizes(spec: str) -> bool:
    """Whether a stored job's variants may be larger than its layout."""
    return any(name in SIZE_NUMBERS for name in swept_names(orjson.loads(spec)))


def resumed_plan(job: AnyRow, layouts: Sequence[Layout], learners: Learners) -> Plan:
    """The plan of an unfinished job. Limits that have changed since do not apply to it."""
    for stored in orjson.loads(job.learners):
        name, present = stored["name"], learners.algorithms.get(stored["name"])
        if present is None or present.digest != stored["digest"]:
            change = "is no longer loaded" if present is None else "has changed"
            raise Refusal("bad_learner", f"the code of `{name}` {change}; post the job again")
    spec = learners.job_spec.model_validate_json(job.spec)
    plan = plan_job(spec, layouts, learners.algorithms, sys.maxsize, resuming=True)
    return replace(plan, batch_starts=orjson.loads(job.batch_starts)) if job.batch_starts else plan


def stored_algorithms(learners: str) -> Algorithms:
    """The algorithms as a stored job knows them."""
    return with_built_ins(map(Algorithm.from_stored, orjson.loads(learners)))


# These expire, because each job has its own and a class posts thousands of jobs an hour.
@cached(
    TTLCache[tuple[str, str], list[Variant]](32_000, ttl=20, getsizeof=len),
    key=lambda spec, learners, _layouts: (spec, learners),
    condition=threading.Condition(),
)
def stored_variants(spec: str, learners: str, layouts: Sequence[Layout]) -> list[Variant]:
    """A stored job's variants, for reading its results. They need no user's code."""
    algorithms = stored_algorithms(learners)
    fields = job_spec(algorithms).model_validate_json(spec)
    return variants_of(fields, layouts, algorithms, sys.maxsize)
