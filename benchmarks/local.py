"""Stepping `Local-v0` beside Gymnasium's own environments. Both come from `gymnasium.make`."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from benchmarks.comparison import HEADER, compare
from benchmarks.harness import print_table

TWINS = {"frozen-lake": "FrozenLake-v1", "cliff-walking": "CliffWalking-v1"}
STEPS, COPIES = 50_000, 256


def _single(env: gymnasium.Env[Any, Any]) -> float:
    """Steps for each second of CPU time, under random actions and with the resets included."""
    actions = np.random.default_rng(0).integers(4, size=STEPS)  # As `sample` gives them.
    env.reset(seed=0)
    began = time.process_time()
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return STEPS / (time.process_time() - began)


def _vector(envs: gymnasium.vector.VectorEnv[Any, Any, Any]) -> float:
    actions = np.random.default_rng(0).integers(4, size=(STEPS // COPIES, COPIES))
    envs.reset(seed=0)
    began = time.process_time()
    for row in actions:
        envs.step(row)
    return actions.size / (time.process_time() - began)


def _rows() -> Iterator[list[str]]:
    for layout, twin in TWINS.items():
        singles = gymnasium.make(twin), gymnasium.make("gridlab:Local-v0", layout=layout)
        vectors = (
            gymnasium.make_vec(twin, COPIES),
            gymnasium.make_vec("gridlab:Local-v0", COPIES, layout=layout),
        )
        for task, measure, envs in (("one", _single, singles), (COPIES, _vector, vectors)):
            measured = compare(*(partial(measure, env) for env in envs))
            yield measured.row(f"Step {task} `{layout}`", twin, 2)


def report() -> None:
    print_table(HEADER, _rows())
