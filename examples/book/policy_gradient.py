"""Chapter 13: policy gradient in the short corridor, where the best policy is stochastic."""

from typing import Any

from PIL.Image import Image

from gridlab import Client

from .drawing import image

CORRIDOR: dict[str, Any] = {
    "layout": "short-corridor",
    "algorithm": "linear_reinforce",
    "initial_weights": [[1.47], [-1.47]],  # At first, it goes right with probability 0.05.
    "episodes": 1000,
    "max_steps": 200,  # One very long episode could make the policy deterministic for good.
    "seed": 0,
}


def figure_13_1(client: Client, runs: int = 100) -> Image:
    """REINFORCE with three step sizes. With one feature, the best return is −11.66."""
    job = client.train(**CORRIDOR, runs=runs, sweep={"alpha": [2**-12, 2**-13, 2**-14]})
    return image(job.curve(window=1).picture(ymin=-90, ymax=0))


def figure_13_2(client: Client, runs: int = 100) -> Image:
    """A baseline lowers the variance, so the step size can be larger."""
    sweep: list[dict[str, Any]] = [
        {"baseline": [False], "alpha": [2**-13]},
        {"baseline": [True], "alpha": [2**-9], "critic_alpha": [2**-6]},
    ]
    job = client.train(**CORRIDOR, runs=runs, sweep=sweep)
    return image(job.curve(window=1).picture(ymin=-90, ymax=0))
