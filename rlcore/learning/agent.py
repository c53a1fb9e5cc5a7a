"""All that a run remembers, as the plain arrays that kernels change and checkpoints hold."""

import math
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from rlcore.arrays import Floats, Ints, Longs, Records
from rlcore.learning.schedules import RATE, rate_record
from rlcore.learning.spec import AlgorithmName
from rlcore.learning.variants import Batch, Variant

TRACE_FLOOR = 1e-6  # A trace that fades below this is dropped, which keeps traces sparse.

RULES: tuple[AlgorithmName, ...] = get_args(AlgorithmName)  # Kernels know each by its position.

RUN = np.dtype(
    [
        ("alpha", RATE),
        ("epsilon", RATE),
        *((name, "<f8") for name in ("gamma", "initial_q", "trace_decay")),
        *((name, "<i8") for name in ("seed", "episodes", "final_episodes", "max_steps")),
        *((name, "<i8") for name in ("rule", "n_steps", "planning_steps", "stop")),
        *((name, "<i8") for name in ("every_visit", "sample_average", "accumulating")),
        # Where the batch stands. `number` is the run's; `length` and `earned` are the episode's.
        *((name, "<i8") for name in ("number", "episode", "length", "state", "action")),
        *((name, "<i8") for name in ("steps", "batch_steps", "mark", "n_traces", "n_seen")),
        *((name, "<f8") for name in ("earned", "final_return", "final_length", "final_successes")),
    ]
)

# A state's largest Q-value, the first action that has it, and how many do.
BEST = np.dtype([("value", "<f8"), ("action", "<i4"), ("ties", "<i4")])
# A step that awaits its update. `counts` is false where first-visit Monte Carlo skips it.
STEP = np.dtype([("reward", "<f8"), ("state", "<i4"), ("action", "<i2"), ("counts", "<i2")])
TRACE = np.dtype([("weight", "<f8"), ("state", "<i4"), ("action", "<i4")])
# What an action did when it was last taken.
MODEL = np.dtype([("reward", "<f8"), ("next_state", "<i4"), ("action", "<i2"), ("terminal", "<i2")])


class Agent(NamedTuple):
    """An array that the algorithm does not need is empty."""

    run: Records  # (1,) RUN
    rng: NDArray[np.uint64]  # (4,)
    q: Floats  # (states, actions)
    best: Records  # (states,) BEST
    left: Ints  # (states, actions) the last episode, from 1, that found it greedy at an update
    twins: Floats  # (2, states, actions) Double Q-learning's tables; `q` is their mean
    trail: Records  # (steps,) STEP: a whole episode, or a ring of the last n steps
    visited: Ints  # (states, actions) the last episode, from 1, in which it was taken
    samples: Longs  # (states, actions) how many returns it has averaged
    traces: Records  # (traces,) TRACE; the first `n_traces` are alive
    model: Records  # (states, actions) MODEL, in the order first tried
    seen: Ints  # (states,) the first `n_seen` are the states acted in
    tried: Ints  # (states,) how many actions were taken there


def _shapes(variant: Variant, states: int, actions: int) -> dict[str, tuple[tuple[int, ...], Any]]:
    def rows(algorithm: AlgorithmName) -> int:
        return states if variant.algorithm == algorithm else 0

    ring = 1 << (variant.n_steps - 1).bit_length()
    trail = {"monte_carlo": variant.max_steps, "n_step_sarsa": ring}
    traces = min(variant.max_steps, states * actions) if variant.uses("traces") else 0
    learned = states - rows("random")
    return {
        "run": ((1,), RUN),
        "rng": ((4,), np.uint64),
        "q": ((learned, actions), np.float64),
        "best": ((learned,), BEST),
        "left": ((learned, actions), np.int32),
        "twins": ((2, rows("double_q_learning"), actions), np.float64),
        "trail": ((trail.get(variant.algorithm, 0),), STEP),
        "visited": ((rows("monte_carlo"), actions), np.int32),
        "samples": ((rows("monte_carlo"), actions), np.int64),
        "traces": ((traces,), TRACE),
        "model": ((rows("dyna_q"), actions), MODEL),
        "seen": ((rows("dyna_q"),), np.int32),
        "tried": ((rows("dyna_q"),), np.int32),
    }


def agent_bytes(variant: Variant, states: int, actions: int) -> int:
    shapes = _shapes(variant, states, actions).values()
    return sum(math.prod(shape) * np.dtype(dtype).itemsize for shape, dtype in shapes)


def new_agent(variant: Variant, batch: Batch, states: int, actions: int) -> Agent:
    """An agent that stands before the first run of a batch."""
    shapes = _shapes(variant, states, actions)
    agent = Agent(**{name: np.zeros(shape, dtype) for name, (shape, dtype) in shapes.items()})
    run = agent.run[0]
    for name in ("gamma", "initial_q", "trace_decay", "seed", "episodes", "final_episodes"):
        run[name] = getattr(variant, name)
    for name in ("max_steps", "n_steps", "planning_steps", "sample_average"):
        run[name] = getattr(variant, name)
    run["alpha"] = rate_record(variant.alpha, variant.episodes)
    run["epsilon"] = rate_record(variant.epsilon, variant.episodes)
    run["rule"] = RULES.index(variant.algorithm)
    run["every_visit"] = variant.visits == "every"
    run["accumulating"] = variant.traces == "accumulating"
    run["number"], run["stop"] = batch.first_run, batch.first_run + batch.runs
    return agent
