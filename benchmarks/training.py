"""Training, from POST to a graded and stored result, beside Gymnasium and JAX."""

import os
import time
from collections.abc import Iterator
from typing import Any

from benchmarks.harness import Ratio, Subject, run_peer, train

LONG_RUN = {"layout": "cliff-walking", "episodes": 3_000_000, "epsilon": 0.1, "seed": 0}
SWEEP = {"layout": "cliff-walking", "episodes": 2000, "runs": 1000, "seed": 0}
SWEEP |= {"epsilon": {"start": 0.3, "end": 0.05}}


def _best_rate(subject: Subject, spec: dict[str, Any]) -> tuple[float, int]:
    """Steps a second, the best of three as for the peers, and the job's steps."""
    rates = []
    for _ in range(3):
        began = time.perf_counter()
        job = train(subject.api, **spec)
        rates.append(job["steps"] / (time.perf_counter() - began))
        subject.api.delete(f"/jobs/{job['id']}")
    return max(rates), job["steps"]


def ratios(subjects: list[Subject]) -> Iterator[Ratio]:
    ours = [_best_rate(subject, LONG_RUN)[0] for subject in subjects]
    theirs = max(run_peer("gymnasium_loop") for _ in range(3))
    yield Ratio("One long Q-learning job", "Gymnasium and numpy", theirs, ours, 500)

    ours, steps = zip(*(_best_rate(subject, SWEEP) for subject in subjects), strict=True)
    cores = os.cpu_count() or 1
    for peer, devices, used in [
        ("JAX, `jit`", 1, cores),
        ("JAX, `jit` pinned to one core", 1, 1),  # Often far faster than left to its thread pool.
        (f"JAX, `pmap` over {cores} cores", cores, cores),
    ]:
        theirs = max(run_peer("jax_sweep", steps[0] // 1000, devices, used) for _ in range(3))
        yield Ratio("1,000 runs of 2,000 episodes", peer, theirs, ours, 1.5)
