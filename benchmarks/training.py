"""Training, from POST to a graded and stored result, beside Gymnasium and JAX."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium

from benchmarks.harness import Ratio, Subject, run_peer, train

LONG_RUN = {"layout": "cliff-walking", "episodes": 3_000_000, "epsilon": 0.1, "seed": 0}
SWEEP = {"layout": "cliff-walking", "episodes": 2000, "runs": 1000, "seed": 0}
SWEEP |= {"epsilon": {"start": 0.3, "end": 0.05}}
# Each world by its name in Gymnasium, with the fields that differ from `SWEEP`.
WORLDS: dict[str, dict[str, Any]] = {
    "CliffWalking-v1": {},
    "CliffWalkingSlippery-v1": {"layout": "cliff-walking-slippery", "episodes": 500},
    "Taxi-v4": {"gamma": 0.99},
}
OWN_LEARNERS = Path(__file__).with_name("own_learners.py")


def best_rate(subject: Subject, spec: dict[str, Any]) -> tuple[float, int]:
    """Steps a second, the best of three as for the peers, and the job's steps."""
    rates = []
    for _ in range(4):  # The first may have to compile the learner.
        began = time.perf_counter()
        job = train(subject.api, **spec)
        rates.append(job["steps"] / (time.perf_counter() - began))
        subject.api.delete(f"/jobs/{job['id']}")
    return max(rates[1:]), job["steps"]


def ratios(subjects: list[Subject]) -> Iterator[Ratio]:
    ours = [best_rate(subject, LONG_RUN)[0] for subject in subjects]
    theirs = max(run_peer("gymnasium_loop") for _ in range(3))
    yield Ratio("One long Q-learning job", "Gymnasium and numpy", theirs, ours, 450)

    cores = os.cpu_count() or 1
    for world, fields in WORLDS.items():
        measured = (best_rate(each, SWEEP | fields | _posted(each, world)) for each in subjects)
        ours, steps = map(list, zip(*measured, strict=True))
        theirs = max(run_peer("jax_sweep", world, steps[0] // 1000, cores, cores) for _ in range(3))
        yield Ratio(f"1,000 runs on {world}", f"JAX, `pmap` over {cores} cores", theirs, ours, 1.5)

    built_in = best_rate(subjects[0], SWEEP)[0]
    for name in ("my_q_learning", "count_bonus"):
        ours = [best_rate(each, SWEEP | {"algorithm": name})[0] for each in subjects]
        yield Ratio(f"1,000 runs of a user's `{name}`", "`q_learning`", built_in, ours, 0.5)


def _posted(subject: Subject, world: str) -> dict[str, str]:
    """Taxi is not built in, so it is posted as a table."""
    if not world.startswith("Taxi"):
        return {}
    taxi: Any = gymnasium.make(world).unwrapped
    table = {"table": taxi.P, "start": taxi.initial_state_distrib.tolist(), "max_steps": 200}
    return {"layout": subject.api.post("/layouts", json=table).raise_for_status().json()["id"]}
