"""Chapter 5: blackjack, learned from whole episodes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL.Image import Image

from gridlab import Client

from .drawing import heat_maps


def card_maps(numbers: Mapping[str, ArrayLike]) -> Image:
    """Draw a number for each state, which is 100 × usable ace + 10 × (sum − 12) + card − 1."""
    maps = {
        f"{title},\n{hand}": np.reshape(by_state, (2, 10, 10))[ace]
        for ace, hand in ((1, "usable ace"), (0, "no usable ace"))
        for title, by_state in numbers.items()
    }
    return heat_maps(maps, len(numbers), first=(1, 12), xlabel="dealer's card", ylabel="sum")


def figure_5_1(client: Client, episodes: int = 500_000) -> Image:
    """Monte Carlo estimates of the policy that sticks only on 20 and 21."""
    sums = 12 + np.arange(200) // 10 % 10
    policy = {"actions": np.where(sums >= 20, "stick", "hit").tolist()}
    spec: dict[str, Any] = {
        "algorithm": "monte_carlo_prediction",
        "sample_average": True,
        "seed": 0,
    }
    job = client.train("blackjack", policy=policy, episodes=episodes, **spec)
    values = {f"{n:,} episodes": job.policy(at=n).estimates for n in (episodes // 50, episodes)}
    return card_maps(values | {"Exact": job.policy().values})


def figure_5_2(client: Client, episodes: int = 5_000_000) -> Image:
    """The optimal policy for blackjack: as Monte Carlo control finds it, and exactly."""
    spec: dict[str, Any] = {"algorithm": "off_policy_monte_carlo", "epsilon": 1, "seed": 0}
    learned = client.train("blackjack", episodes=episodes, **spec).policy()
    exact = client.solve("blackjack")
    policies = {"Learned (1 is hit)": learned.actions, "Optimal (1 is hit)": exact.actions}
    return card_maps(policies | {"Optimal values": exact.values})
