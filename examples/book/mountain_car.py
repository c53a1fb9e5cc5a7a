"""Chapters 10 and 12: control with eight tilings, on the mountain car."""

from typing import Any

import numpy as np
from PIL.Image import Image

from gridlab import Client

from .drawing import heat_maps, image

CAR: dict[str, Any] = {"layout": "mountain-car", "epsilon": 0, "seed": 0}
SARSA: dict[str, Any] = CAR | {"algorithm": "semi_gradient_sarsa"}


def figure_10_1(client: Client, long_episodes: int = 9000) -> Image:
    """One run's cost to go as it learns, and then the true one."""
    values = {}
    for episodes in (1, 12, 104, min(1000, long_episodes), long_episodes):
        job = client.train(**SARSA, alpha=0.3 / 8, episodes=episodes)
        values[f"Episode {episodes:,}"] = job.q().max(axis=1)
    values["The optimum"] = client.solve("mountain-car").values
    costs = {title: -each.reshape(128, 127).T for title, each in values.items()}
    return heat_maps(costs, 3, xlabel="position", ylabel="velocity", xticks=[], yticks=[])


def figure_10_2(client: Client, runs: int = 30) -> Image:
    """The length of each episode, for three step sizes."""
    job = client.train(**SARSA, runs=runs, sweep={"alpha": [0.1 / 8, 0.2 / 8, 0.5 / 8]})
    return image(job.curve(window=1).picture(column="lengths", log=True, ymin=100, ymax=1000))


def figure_10_4(client: Client, runs: int = 5) -> Image:
    """n-step SARSA in its first 50 episodes. A return is an episode's length, made negative."""
    largest = {1: 1.6, 2: 1.6, 4: 1.2, 8: 0.8, 16: 0.6}  # A larger n needs a smaller α.
    sweep = [{"alpha": np.arange(1, 5) * top / 32, "n_steps": [n]} for n, top in largest.items()]
    job = client.train(**SARSA, episodes=50, runs=runs, sweep=sweep)
    return image(job.sweep("alpha", "mean_return").picture(ymin=-400, ymax=-200))


def figure_12_11(client: Client, runs: int = 5) -> Image:
    """True online SARSA(λ) in its first 20 episodes. With λ 0 it is one-step SARSA."""
    sweep = {"alpha": np.arange(1, 5) * 0.4 / 8, "trace_decay": [0, 0.9]}
    spec: dict[str, Any] = {"algorithm": "true_online_sarsa_lambda", "episodes": 20}
    job = client.train(**CAR, runs=runs, sweep=sweep, **spec)
    return image(job.sweep("alpha", "mean_return").picture(ymin=-700, ymax=-150))
