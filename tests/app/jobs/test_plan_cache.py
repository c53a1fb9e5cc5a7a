import time
import weakref

from app.jobs.plans import stored_plan
from rlcore.worlds.catalogue import catalogue


def test_a_plan_is_shared_between_reads_and_held_nowhere_once_expired():
    spec, layout = '{"layout": "trap-4x3", "seed": 1}', catalogue()["trap-4x3"]
    plan = weakref.ref(stored_plan(spec, layout))
    assert stored_plan(spec, layout) is plan()

    stored_plan.cache.expire(time.monotonic() + 60)
    assert plan() is None
