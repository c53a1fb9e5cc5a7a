"""Chapter 9: predicting with features, on the random walk of 1,000 states."""

from typing import Any

import numpy as np
from PIL.Image import Image

from gridlab import Client

from .drawing import Lines, image, plot, side_by_side

WALK = "random-walk-1000"
POSITIONS = np.arange(1, 1001)


def estimates_beside_truth(client: Client, limit: str, **spec: Any) -> Image:
    """One run's last estimates, the true values, and the `limit` that the projection gives."""
    projection, job = client.project(WALK), client.train(WALK, seed=0, **spec)
    lines: Lines = {
        "true values": (POSITIONS, projection.values),
        limit.replace("_", " "): (POSITIONS, getattr(projection, limit).values),
        "estimates": (POSITIONS, job.policy().estimates),
    }
    return plot(lines, xlabel="position", ylabel="value")


def figure_9_1(client: Client, long_episodes: int = 100_000) -> Image:
    """Gradient Monte Carlo with ten groups finds the best fit, weighted by the distribution."""
    spec: dict[str, Any] = {"algorithm": "gradient_monte_carlo", "episodes": long_episodes}
    values = estimates_beside_truth(client, "best", alpha=2e-5, **spec)
    shares = plot({"μ": (POSITIONS, client.project(WALK).distribution)}, xlabel="position")
    return side_by_side({"Values": values, "The share of steps in each state": shares})


def figure_9_2(client: Client, runs: int = 100, long_episodes: int = 100_000) -> Image:
    """Semi-gradient TD settles further from the truth, and n steps help it early on."""
    spec: dict[str, Any] = {"algorithm": "semi_gradient_td"}
    values = estimates_beside_truth(
        client, "fixed_point", alpha=2e-4, episodes=long_episodes, **spec
    )
    spec |= {"features": {"kind": "groups", "bins": 20}, "episodes": 10, "metrics": ["errors"]}
    sweep = {"alpha": [0.01, 0.03, 0.06, *np.arange(1, 11) / 10], "n_steps": 2 ** np.arange(10)}
    job = client.train(WALK, runs=runs, seed=0, sweep=sweep, **spec)
    errors = job.sweep("alpha", "mean_error").picture(ymin=0.24, ymax=0.55)
    return side_by_side({"TD(0) in the end": values, "The first ten episodes": errors})


def weighted_errors(client: Client, sweep: list[dict[str, Any]], **spec: Any) -> Image:
    job = client.train(WALK, algorithm="gradient_monte_carlo", seed=0, sweep=sweep, **spec)
    return image(job.curve().picture(column="weighted_errors", ymin=0, ymax=0.45))


def figure_9_5(client: Client, runs: int = 30, episodes: int = 5000) -> Image:
    """Fourier bases learn the walk's values better than polynomials do."""
    sweep = [
        {"features": [{"kind": kind, "order": order} for order in (5, 10, 20)], "alpha": [alpha]}
        for kind, alpha in (("polynomial", 1e-4), ("fourier", 5e-5))
    ]
    return weighted_errors(client, sweep, runs=runs, episodes=episodes)


def figure_9_10(client: Client, runs: int = 30, episodes: int = 5000) -> Image:
    """Fifty tilings against one. Each tile is 200 states wide."""
    sweep = [
        {"features": [{"kind": "tiles", "tilings": count, "bins": 5}], "alpha": [1e-4 / count]}
        for count in (1, 50)
    ]
    return weighted_errors(client, sweep, runs=runs, episodes=episodes)
