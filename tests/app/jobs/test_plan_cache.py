import time
import weakref

from app.jobs.plans import stored_variants
from rlcore.worlds.catalogue import catalogue


def test_variants_are_shared_between_reads_and_held_nowhere_once_expired():
    spec, layout = '{"layout": "trap-4x3", "seed": 1}', catalogue()["trap-4x3"]
    variant = weakref.ref(stored_variants(spec, "[]", layout)[0])
    assert stored_variants(spec, "[]", layout)[0] is variant()

    stored_variants.cache.expire(time.monotonic() + 60)
    assert variant() is None
