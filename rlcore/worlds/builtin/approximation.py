"""Sutton and Barto's small worlds for function approximation."""

import numpy as np

from rlcore.worlds.features.kinds import GivenFeatures, Groups
from rlcore.worlds.layout import Layout
from rlcore.worlds.outcomes import Outcomes

WALK_DESCRIPTION = (
    "Sutton and Barto, example 9.1: a random walk over 1,000 states, in jumps of up to 100."
)


def long_random_walk() -> Layout:
    """The state is the position − 1. A jump beyond either end stays in place, and terminates."""
    state = np.arange(1000)[:, None]
    target = state + np.r_[-100:0, 1:101]  # (states, jumps)
    reward = (target >= 1000) * 1.0 - (target < 0)
    outcomes = Outcomes(
        counts=np.full((1000, 1), 200),
        probability=np.full(target.size, 1 / 200),
        next_state=np.where(reward == 0, target, state).astype(np.int32).ravel(),
        reward=reward.ravel(),
        terminated=reward.ravel() != 0,
    )
    return Layout(
        name="random-walk-1000",
        description=WALK_DESCRIPTION,
        table=outcomes,
        start=np.eye(1, 1000, 499)[0],
        coordinates={"position": np.arange(1, 1001)},
        features=Groups(kind="groups", bins=10),
        action_names=["walk"],
        max_steps=0,
        gamma=1,
    )


def baird() -> Layout:
    """`dashed` leads to any of the six upper states, and `solid` to the seventh."""
    dashed, solid = [(1 / 6, state, 0, False) for state in range(6)], [(1, 6, 0, False)]
    rows = np.zeros((7, 8))  # An upper state i is worth 2 wᵢ + w₈, and the seventh w₇ + 2 w₈.
    rows[:, :7], rows[:, 7] = np.diag([2] * 6 + [1]), [1] * 6 + [2]
    return Layout(
        name="baird",
        description="Sutton and Barto, figure 11.1: Baird's counterexample, where TD diverges.",
        table=[[dashed, solid]] * 7,
        coordinates={"number": np.arange(1, 8)},
        features=GivenFeatures(kind="matrix", rows=rows),
        action_names=["dashed", "solid"],
        max_steps=0,
        gamma=0.99,
    )


def short_corridor() -> Layout:
    targets = [(0, 1), (2, 0), (1, 3)]  # For each state, where `left` and `right` lead.
    return Layout(
        name="short-corridor",
        description=(
            "Sutton and Barto, example 13.1: a corridor whose second state reverses the actions."
        ),
        table=[*([[(1, to, -1, False)] for to in pair] for pair in targets), []],
        start=[1, 0, 0, 0],
        goals=[3],
        cells=[[0, state] for state in range(4)],
        coordinates={"position": np.arange(4)},
        features=GivenFeatures(kind="matrix", rows=np.ones((4, 1))),
        action_names=["left", "right"],
        max_steps=0,
        gamma=1,
    )
