"""Chapter 11: off-policy prediction with features, on Baird's counterexample."""

from typing import Any

from PIL.Image import Image

from gridlab import Client

from .drawing import plot, side_by_side

BAIRD: dict[str, Any] = {
    "layout": "baird",
    "policy": {"probabilities": [0, 1]},
    "behavior": {"probabilities": [6 / 7, 1 / 7]},
    "initial_weights": [1, 1, 1, 1, 1, 1, 10, 1],
    "total_steps": 1000,
    "snapshot_every": 10,
    "seed": 0,
}


def weights_and_errors(client: Client, **spec: Any) -> Image:
    job = client.train(**BAIRD, **spec)
    history = job.table_history("weights")
    lines = {f"w{i}": (history.at, weight) for i, weight in enumerate(history.tables.T, 1)}
    errors = job.curve().picture(column="weighted_errors")
    return side_by_side({"One run's weights": plot(lines, xlabel="step"), "The error": errors})


def figure_11_2(client: Client, runs: int = 100) -> Image:
    """Semi-gradient TD diverges, although zero weights would be exact."""
    return weights_and_errors(client, algorithm="semi_gradient_td", alpha=0.01, runs=runs)


def figure_11_5(client: Client, runs: int = 100) -> Image:
    """TDC is stable, but its error falls very slowly after the first steps."""
    return weights_and_errors(client, algorithm="tdc", alpha=0.005, beta=0.05, runs=runs)
