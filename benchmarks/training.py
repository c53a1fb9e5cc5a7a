"""Training, from POST to a graded and stored result, beside Gymnasium and JAX."""

import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium

from benchmarks.comparison import compare
from benchmarks.harness import Subject, peer, train
from tests.app.calls import new_layout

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


def steps_a_second(server: Subject, spec: dict[str, Any]) -> float:
    began = time.perf_counter()
    job = train(server.api, **spec)
    seconds = time.perf_counter() - began
    server.api.delete(f"/jobs/{job['id']}")
    return job["steps"] / seconds


def sweep_on(server: Subject, world: str) -> dict[str, Any]:
    """The sweep's spec for one of `WORLDS`. Taxi is not built in, so it is posted as a table."""
    spec = SWEEP | WORLDS[world]
    if world.startswith("Taxi"):
        taxi: Any = gymnasium.make(world).unwrapped
        start = taxi.initial_state_distrib.tolist()
        spec["layout"] = new_layout(server.api, table=taxi.P, start=start, max_steps=200)
    return spec


def rows(server: Subject) -> Iterator[list[str]]:
    with peer("gymnasium_loop") as loop:
        measured = compare(loop, partial(steps_a_second, server, LONG_RUN))
    yield measured.row("One long Q-learning job", "Gymnasium and numpy", 450)

    cores = os.cpu_count() or 1
    for world in WORLDS:
        spec = sweep_on(server, world)
        steps = train(server.api, **spec)["steps"] // spec["runs"]
        with peer("jax_sweep", world, steps, cores, cores) as jax:
            measured = compare(jax, partial(steps_a_second, server, spec))
        yield measured.row(f"1,000 runs on {world}", f"JAX, `pmap` over {cores} cores", 1.5)

    built_in = partial(steps_a_second, server, SWEEP)
    for name in ("my_q_learning", "count_bonus"):
        measured = compare(built_in, partial(steps_a_second, server, SWEEP | {"algorithm": name}))
        yield measured.row(f"1,000 runs of a user's `{name}`", "`q_learning`", 0.5)
