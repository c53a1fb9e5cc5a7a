"""Figure 2.2 as people write it: one pull at a time, and with all the bandits at once."""

import numpy as np
from numpy.typing import NDArray

EPSILONS = (0, 0.01, 0.1)
ARMS, PULLS = 10, 1000


def plain(runs: int) -> NDArray[np.float64]:
    """(2, agents, pulls) the mean reward, and the share of optimal actions."""
    rng, sums = np.random.default_rng(0), np.zeros((2, len(EPSILONS), PULLS))
    for agent, epsilon in enumerate(EPSILONS):
        for _ in range(runs):
            means, q, counts = rng.standard_normal(ARMS), np.zeros(ARMS), np.zeros(ARMS)
            best = means.argmax()
            for pull in range(PULLS):
                if rng.random() < epsilon:
                    arm = rng.integers(ARMS)
                else:
                    ties = np.flatnonzero(q == q.max())
                    arm = ties[0] if len(ties) == 1 else rng.choice(ties)
                reward = means[arm] + rng.standard_normal()
                counts[arm] += 1
                q[arm] += (reward - q[arm]) / counts[arm]
                sums[0, agent, pull] += reward
                sums[1, agent, pull] += arm == best
    return sums / runs


def vectorised(runs: int) -> NDArray[np.float64]:
    """The same. Ties go to the first arm, which is fair because the arms are in random order."""
    rng, result = np.random.default_rng(0), np.zeros((2, len(EPSILONS), PULLS))
    means, first = rng.standard_normal((runs, ARMS)), np.arange(runs) * ARMS
    best = means.argmax(axis=1)
    for agent, epsilon in enumerate(EPSILONS):
        q, counts = np.zeros(runs * ARMS), np.zeros(runs * ARMS)
        for pull in range(PULLS):
            greedy = q.reshape(runs, ARMS).argmax(axis=1)
            arms = np.where(rng.random(runs) < epsilon, rng.integers(ARMS, size=runs), greedy)
            chosen = first + arms
            rewards = means.take(chosen) + rng.standard_normal(runs)
            counts[chosen] += 1
            q[chosen] += (rewards - q[chosen]) / counts[chosen]
            result[:, agent, pull] = rewards.mean(), (arms == best).mean()
    return result
