"""Chapters 7 and 12: n-step returns and eligibility traces, on the random walk of 19 states."""

from typing import Any

import numpy as np
from PIL.Image import Image

from gridlab import Client

from .drawing import image

ALPHAS = [0.002, 0.005, 0.01, 0.02, 0.035, *np.arange(1, 21) / 20]
LAMBDAS = [0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1]


def error_against_alpha(client: Client, swept: dict[str, Any], **spec: Any) -> Image:
    """The RMS error, averaged over the first ten episodes, with a line for each swept value."""
    sweep = {"alpha": ALPHAS, **swept}
    job = client.train("random-walk-19", episodes=10, seed=0, sweep=sweep, **spec)
    return image(job.sweep("alpha", "mean_error").picture(ymin=0.24, ymax=0.55))


def figure_7_2(client: Client, runs: int = 100) -> Image:
    """n-step TD, for n from 1 to 512."""
    swept = {"n_steps": 2 ** np.arange(10)}
    return error_against_alpha(client, swept, algorithm="n_step_td", runs=runs)


def figure_12_6(client: Client, runs: int = 100) -> Image:
    """TD(λ), whose accumulating traces diverge when α and λ are both large."""
    spec: dict[str, Any] = {"algorithm": "td_lambda", "traces": "accumulating", "runs": runs}
    return error_against_alpha(client, {"trace_decay": LAMBDAS}, **spec)


def figure_12_8(client: Client, runs: int = 100) -> Image:
    """True online TD(λ), which gives the same values as the online λ-return algorithm."""
    spec: dict[str, Any] = {"algorithm": "td_lambda", "traces": "dutch", "runs": runs}
    return error_against_alpha(client, {"trace_decay": LAMBDAS}, **spec)
