"""Chapter 6: learning from one step at a time."""

from typing import Any

import numpy as np
from PIL.Image import Image

from gridlab import Client

from .drawing import plot, side_by_side

CLIFF: dict[str, Any] = {"layout": "cliff-walking", "epsilon": 0.1, "gamma": 1, "seed": 0}


def example_6_2(client: Client, runs: int = 100) -> Image:
    """TD(0) and Monte Carlo on the random walk: one run's estimates, and the mean errors."""
    walk: dict[str, Any] = {"layout": "random-walk-5", "initial_v": 0.5, "episodes": 100, "seed": 0}
    one = client.train(**walk, algorithm="td_0", alpha=0.1)
    states = list("ABCDE")
    values = {f"episode {n}": (states, one.policy(at=n).estimates[1:6]) for n in (1, 10, 100)}
    values["true values"] = states, one.policy().values[1:6]

    td = client.train(**walk, runs=runs, algorithm="td_0", sweep={"alpha": [0.05, 0.1, 0.15]})
    walk |= {"algorithm": "monte_carlo_prediction", "visits": "every"}
    mc = client.train(**walk, runs=runs, sweep={"alpha": [0.01, 0.02, 0.03, 0.04]})
    errors = {
        f"{name}, {variant.label}": (range(1, 101), job.curve(number).errors.mean)
        for name, job in (("TD", td), ("MC", mc))
        for number, variant in enumerate(job.variants)
    }
    left, right = plot(values, "o-", xlabel="state"), plot(errors, xlabel="episode", ylim=(0, 0.25))
    return side_by_side({"Estimated values": left, "RMS error": right})


def example_6_5(client: Client) -> Image:
    """SARSA in the windy gridworld: the episodes that it finishes in 8,000 steps, and its route."""
    spec: dict[str, Any] = {"algorithm": "sarsa", "alpha": 0.5, "epsilon": 0.1, "seed": 0}
    job = client.train("windy-gridworld", total_steps=8000, **spec)
    steps = np.cumsum([0, *job.episodes().lengths])
    finished = plot({"sarsa": (steps, range(len(steps)))}, xlabel="step", ylabel="episodes")
    route = client.solve("windy-gridworld").picture()
    return side_by_side({"Episodes finished": finished, "The optimal route": route})


def example_6_6(client: Client, runs: int = 100) -> Image:
    """On the cliff, Q-learning learns the shortest route, but SARSA earns more while it learns."""
    job = client.train(**CLIFF, alpha=0.5, runs=runs, sweep={"algorithm": ["sarsa", "q_learning"]})
    panels = {"While learning": job.curve().picture(ymin=-100, ymax=0)}
    for number, variant in enumerate(job.variants):
        panels[f"The route of {variant.label}"] = job.policy(number).picture(heat="estimates")
    return side_by_side(panels, columns=1)


def figure_6_3(client: Client, runs: int = 1000, long_episodes: int = 100_000) -> Image:
    """The mean return on the cliff against α, early and in the long run."""
    sweep = {"algorithm": ["sarsa", "q_learning", "expected_sarsa"], "alpha": np.arange(2, 21) / 20}
    panels = {}
    for episodes, count in ((100, runs), (long_episodes, min(runs, 10))):
        job = client.train(**CLIFF, episodes=episodes, runs=count, sweep=sweep)
        picture = job.sweep("alpha", "mean_return").picture(ymin=-160, ymax=0)
        panels[f"The first {episodes:,} episodes"] = picture
        job.delete()  # The long runs store 57 million episodes.
    return side_by_side(panels)


def figure_6_5(client: Client, runs: int = 10_000) -> Image:
    """Maximization bias: how often Q-learning and double Q-learning go left, which is wrong."""
    sweep = {"algorithm": ["q_learning", "double_q_learning"]}
    spec: dict[str, Any] = {"episodes": 300, "alpha": 0.1, "epsilon": 0.1, "seed": 0}
    job = client.train("maximization-bias", runs=runs, sweep=sweep, **spec)
    # An episode that goes left takes two steps, and one that goes right takes one.
    curves = [job.curve(number, window=1) for number in (0, 1)]
    lines = {curve.label: (curve.episodes, curve.lengths.mean - 1) for curve in curves}
    lines["optimal"] = [1, 300], [0.05, 0.05]
    return plot(lines, xlabel="episode", ylabel="share of left actions from A", ylim=(0, 1))
