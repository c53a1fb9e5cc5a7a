"""Chapter 2: the ten-armed testbed. Each run has its own bandit, and each pull is an episode."""

from typing import Any

import numpy as np
from PIL.Image import Image

from gridlab import Client
from gridlab.jobs import Job

from .drawing import Lines, plot, side_by_side

PULLS: dict[str, Any] = {"episodes": 1000, "seed": 0}
TESTBED: dict[str, Any] = PULLS | {"layout": "ten-armed-testbed"}
AVERAGES: dict[str, Any] = {"alpha": {"kind": "visits"}}  # α = 1/N gives the sample average.
OPTIMAL: dict[str, Any] = {"metrics": ["optimal_actions"]}
SHARE_AXES: dict[str, Any] = {
    "xlabel": "step",
    "ylabel": "share of optimal actions",
    "ylim": (0, 1),
}
# With one state, REINFORCE is the gradient bandit algorithm. Its baseline is a moving average.
GRADIENT: dict[str, Any] = {"algorithm": "reinforce", "baseline": True}


def _lines(column: str, jobs: dict[str, Job]) -> Lines:
    """Each variant's mean at each step. A job's label has `{}` in place of the swept value."""
    curves = [
        (label.format(*variant.params.values()), job.curve(number, points=1000, window=1))
        for label, job in jobs.items()
        for number, variant in enumerate(job.variants)
    ]
    return {label: (curve.episodes, getattr(curve, column).mean) for label, curve in curves}


def figure_2_2(client: Client, runs: int = 2000) -> Image:
    """A greedy agent settles on a poor arm, and ε-greedy agents go on to find the best."""
    job = client.train(**TESTBED | AVERAGES | OPTIMAL, runs=runs, sweep={"epsilon": [0, 0.01, 0.1]})
    rewards = job.curve(window=1).picture(ymin=0)
    optimal = job.curve(window=1).picture(column="optimal_actions", ymin=0, ymax=1)
    return side_by_side({"Average reward": rewards, "Optimal actions": optimal})


def figure_2_3(client: Client, runs: int = 2000) -> Image:
    """Optimistic first values make a greedy agent explore."""
    spec: dict[str, Any] = TESTBED | OPTIMAL | {"alpha": 0.1, "runs": runs}
    jobs = {
        "optimistic and greedy: Q₁ 5, ε 0": client.train(**spec, initial_q=5, epsilon=0),
        "realistic: Q₁ 0, ε 0.1": client.train(**spec, epsilon=0.1),
    }
    return plot(_lines("optimal_actions", jobs), **SHARE_AXES)


def figure_2_4(client: Client, runs: int = 2000) -> Image:
    """Upper confidence bounds beat ε-greedy, once every arm has been tried."""
    spec: dict[str, Any] = TESTBED | AVERAGES | {"runs": runs}
    jobs = {
        "UCB, c 2": client.train(**spec, exploration="ucb", ucb_c=2),
        "ε-greedy, ε 0.1": client.train(**spec, epsilon=0.1),
    }
    return plot(_lines("returns", jobs), xlabel="step", ylabel="average reward")


def figure_2_5(client: Client, runs: int = 2000) -> Image:
    """The gradient bandit needs its baseline when all the arms pay about 4."""
    spec: dict[str, Any] = PULLS | OPTIMAL | {"runs": runs, "sweep": {"alpha": [0.1, 0.4]}}
    spec["layout"] = {"family": {"kind": "bandit", "mean": 4}}
    jobs = {
        "α {}, with a baseline": client.train(**spec | GRADIENT, critic_alpha=0.5),
        "α {}, without one": client.train(**spec, algorithm="reinforce"),
    }
    return plot(_lines("optimal_actions", jobs), **SHARE_AXES)


def figure_2_6(client: Client, runs: int = 2000) -> Image:
    """Each method's average reward over 1,000 steps, against its own parameter."""
    methods = {  # Each has its settings, its parameter, and that one's powers of 2.
        "ε-greedy: ε": (AVERAGES, "epsilon", range(-7, -1)),
        "gradient bandit: α": (GRADIENT, "alpha", range(-5, 1)),
        "UCB: c": (AVERAGES | {"exploration": "ucb"}, "ucb_c", range(-4, 3)),
        "greedy and optimistic: Q₁": ({"alpha": 0.1, "epsilon": 0}, "initial_q", range(-2, 3)),
    }
    lines = {}
    for label, (settings, parameter, powers) in methods.items():
        values = 2.0 ** np.array(powers)
        job = client.train(**TESTBED | settings, runs=runs, sweep={parameter: values})
        lines[label] = values, [variant.summary.mean_return.mean for variant in job.variants]
        job.delete()  # Together they store 48 million episodes.
    axes: dict[str, Any] = {"xlabel": "ε, α, c or Q₁", "ylabel": "average reward"}
    return plot(lines, "o-", xscale="log", ylim=(0.95, 1.5), **axes)
