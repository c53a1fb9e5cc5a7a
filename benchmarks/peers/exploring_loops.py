"""UCBVI and PSRL on the river swim, as a researcher would write them in numpy.

Each function does one run with gridlab's default settings, and gives the return of each episode.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
HORIZON, STATES, ACTIONS = 20, 6, 2
BONUS_SCALE = 0.02


class Model:
    def __init__(self, rewards: Floats) -> None:
        self.least, self.most = rewards.min(), rewards.max()
        self.counts = np.zeros((STATES, ACTIONS, STATES))
        self.means, self.squares = np.zeros((2, STATES, ACTIONS))


def ucbvi(model: Model, _rng: np.random.Generator) -> Floats:
    n = model.counts.sum(axis=2)
    chances = model.counts / np.maximum(n, 1)[:, :, None]
    bonus = np.where(n > 0, BONUS_SCALE * model.most / np.sqrt(np.maximum(n, 1)), np.inf)
    q, v = np.empty((HORIZON, STATES, ACTIONS)), np.zeros(STATES)
    for t in reversed(range(HORIZON)):
        left = HORIZON - t
        q[t] = np.minimum(model.means + chances @ v + left * bonus, left * model.most)
        v = q[t].max(axis=1)
    return q


def psrl(model: Model, rng: np.random.Generator) -> Floats:
    chances = rng.gamma(model.counts + 1 / STATES)
    chances /= chances.sum(axis=2, keepdims=True)
    n, middle = model.counts.sum(axis=2), (model.least + model.most) / 2
    squares = model.squares + n / (1 + n) * (model.means - middle) ** 2
    variances = (middle**2 + squares / 2) / rng.gamma(1 + n / 2)
    drawn = rng.normal(middle + n / (1 + n) * (model.means - middle), np.sqrt(variances / (1 + n)))
    rewards = drawn.clip(model.least, model.most)
    q, v = np.empty((HORIZON, STATES, ACTIONS)), np.zeros(STATES)
    for t in reversed(range(HORIZON)):
        q[t] = rewards + chances @ v
        v = q[t].max(axis=1)
    return q


def run(
    plan: Callable[[Model, np.random.Generator], Floats],
    chances: Floats,
    rewards: Floats,
    starts: list[int],
    episodes: int,
    seed: int = 0,
) -> Floats:
    """`chances` and `rewards` are the world's, as (states, actions, next states) arrays."""
    rng, model, returns = np.random.default_rng(seed), Model(rewards), np.zeros(episodes)
    thresholds = chances.cumsum(axis=2)
    for episode in range(episodes):
        q, s = plan(model, rng), starts[rng.integers(len(starts))]
        policy = (q + 1e-9 * rng.random(q.shape)).argmax(axis=2)  # The noise breaks ties.
        for t in range(HORIZON):
            a = policy[t, s]
            s2 = min(thresholds[s, a].searchsorted(rng.random()), STATES - 1)
            r, surprise = rewards[s, a, s2], rewards[s, a, s2] - model.means[s, a]
            model.counts[s, a, s2] += 1
            model.means[s, a] += surprise / model.counts[s, a].sum()
            model.squares[s, a] += surprise * (r - model.means[s, a])
            returns[episode] += r
            s = s2
    return returns
