"""Checking a new job's plan against the server's limits, and remaking a stored job's plan."""

import sys
import threading

from cachetools import TTLCache, cached

from app.settings import Settings
from rlcore.learning.plan import Plan, plan_job
from rlcore.learning.spec import JobSpec
from rlcore.worlds.layout import Layout


def checked_plan(spec: JobSpec, layout: Layout, settings: Settings) -> Plan:
    plan = plan_job(spec, layout, settings.max_variants)
    settings.check("max_runs", plan.runs, "the job has {} runs in all", field="runs")
    settings.check(
        "max_episodes",
        max(v.episodes for v in plan.variants),
        "a run has {} `episodes`",
        field="episodes",
    )
    what = "lower `max_steps`, `episodes` or `runs`: the job could take {} steps"
    settings.check("max_job_steps", plan.most_steps, what, field="episodes")
    what = "lower `episodes` or `runs`: the job could store {} bytes"
    settings.check("max_job_bytes", plan.stored_bytes, what, field="episodes")
    settings.check("max_outcomes", plan.most_outcomes, "a variant's table has {} outcomes")
    return plan


def _weight(plan: Plan) -> int:
    return 2000 * len(plan.variants) + 100 * len(plan.batches)


# Plans expire, because each job has its own and a class posts thousands of jobs an hour.
@cached(
    TTLCache[str, Plan](64 * 2**20, ttl=20, getsizeof=_weight),
    key=lambda spec, _layout: spec,
    condition=threading.Condition(),
)
def stored_plan(spec: str, layout: Layout) -> Plan:
    """The plan of a stored spec. Limits that have changed since do not apply to it."""
    return plan_job(JobSpec.model_validate_json(spec), layout, sys.maxsize)
