"""Small built-in worlds that are not grids."""

from statistics import NormalDist, pstdev

import numpy as np

from rlcore.worlds.layout import Layout


def gambler() -> Layout:
    """The state is the capital, and action `a` stakes `a + 1`."""
    heads = 0.4
    table = [
        [
            [
                (heads, capital + stake, int(capital + stake == 100), False),
                (1 - heads, capital - stake, 0, False),
            ]
            for stake in range(1, min(capital, 100 - capital) + 1)
        ]
        for capital in range(101)
    ]
    return Layout(
        name="gambler",
        description="Sutton and Barto, example 4.3: bet on coin flips to reach a capital of 100.",
        table=table,
        goals=[100],
        coordinates={"capital": np.arange(101)},
        action_names=[f"stake {stake}" for stake in range(1, 51)],
        max_steps=0,
        gamma=1,
    )


def random_walk(length: int, left_reward: float, source: str) -> Layout:
    """A row of `length` states between two ends. The right end pays 1."""
    end = length + 1
    rewards = {0: left_reward, end: 1}
    inner = [
        [[(0.5, to, rewards.get(to, 0), False) for to in (state - 1, state + 1)]]
        for state in range(1, end)
    ]
    return Layout(
        name=f"random-walk-{length}",
        description=f"Sutton and Barto, {source}: a random walk over {length} states.",
        table=[[], *inner, []],
        start=np.eye(end + 1)[end // 2],
        goals=[end],
        coordinates={"position": np.arange(end + 1)},
        action_names=["walk"],
        max_steps=0,
        gamma=1,
    )


def maximization_bias() -> Layout:
    """B pays one of 32 quantiles of the normal distribution that Sutton and Barto use."""
    quantiles = [NormalDist().inv_cdf((number + 0.5) / 32) for number in range(32)]
    spread = pstdev(quantiles)
    noisy = [(1 / 32, 2, quantile / spread - 0.1, True) for quantile in quantiles]
    left, right = [(1, 1, 0, False)], [(1, 2, 0, True)]
    return Layout(
        name="maximization-bias",
        description=(
            "Sutton and Barto, figure 6.5. In A, action 0 goes left to B and action 1 goes right "
            "to the end. B has ten actions whose noisy rewards have the mean −0.1."
        ),
        table=[[left, right], [noisy] * 10, []],
        start=[1, 0, 0],
        state_names=["A", "B", "end"],
        cells=[[0, 1], [0, 0], [0, 2]],
        coordinates={"position": [1, 0, 2]},
        gamma=1,
    )


def river_swim() -> Layout:
    """Swimming left always works. Swimming right, against the current, usually fails."""
    left = [[(1, max(state - 1, 0), 5 if state == 0 else 0, False)] for state in range(6)]
    right = [
        [(0.7, 0, 0, False), (0.3, 1, 0, False)],
        *(
            [(0.1, state - 1, 0, False), (0.6, state, 0, False), (0.3, state + 1, 0, False)]
            for state in range(1, 5)
        ),
        [(0.7, 4, 0, False), (0.3, 5, 10_000, False)],
    ]
    return Layout(
        name="river-swim",
        description="Strehl and Littman's RiverSwim: the large reward is far upstream.",
        table=list(zip(left, right, strict=True)),
        start=[0, 0.5, 0.5, 0, 0, 0],
        cells=[[0, state] for state in range(6)],
        coordinates={"position": np.arange(6)},
        action_names=["left", "right"],
    )
