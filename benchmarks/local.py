"""Stepping `Local-v0` beside Gymnasium's own environments. Both come from `gymnasium.make`."""

import time
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np

from benchmarks.harness import Ratio, print_table

TWINS = {"frozen-lake": "FrozenLake-v1", "cliff-walking": "CliffWalking-v1"}
STEPS, COPIES, REPEATS = 50_000, 256, 5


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


def _ratios() -> Iterator[Ratio]:
    for layout, twin in TWINS.items():
        singles = gymnasium.make(twin), gymnasium.make("gridlab:Local-v0", layout=layout)
        vectors = (
            gymnasium.make_vec(twin, COPIES),
            gymnasium.make_vec("gridlab:Local-v0", COPIES, layout=layout),
        )
        for task, measure, envs in (("one", _single, singles), (COPIES, _vector, vectors)):
            theirs, ours = np.median([list(map(measure, envs)) for _ in range(REPEATS)], axis=0)
            yield Ratio(f"Step {task} `{layout}`", twin, theirs, [ours], 2)


def report() -> None:
    rows = ([*cells[:3], cells[-1]] for cells in map(Ratio.cells, _ratios()))
    print_table(["Task", "Peer", "`Local-v0`", "Target"], rows)
