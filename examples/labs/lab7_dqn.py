"""Lesson 7: a small DQN in numpy, graded exactly while it learns. It needs no server."""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from gridlab.gym.local import LocalEnv

Array = NDArray[Any]

STEPS, BATCH, HIDDEN = 12_000, 64, 64
GAMMA, EPSILON, ALPHA = 0.95, 0.2, 0.003
COPY_EVERY = 100  # The number of steps for which the target network stays fixed.

env = gymnasium.make("gridlab:Local-v0", layout="slippery-5x5", observation="coordinates")
world = env.unwrapped
assert isinstance(world, LocalEnv)
rng = np.random.default_rng(0)


def forward(network: list[Array], x: Array) -> tuple[Array, Array]:
    """The hidden layer and the action values, with a row for each row of x."""
    w1, b1, w2, b2 = network
    hidden = np.maximum(0, (2 * x - 1) @ w1 + b1)
    return hidden, hidden @ w2 + b2


def gradients(network: list[Array], x: Array, a: Array, target: Array) -> list[Array]:
    """The gradient of the mean of ½ [Q(x, a) − target]², for each of the network's arrays."""
    hidden, q = forward(network, x)
    error = np.zeros_like(q)
    error[range(len(a)), a] = (q[range(len(a)), a] - target) / len(a)
    back = (error @ network[2].T) * (hidden > 0)
    return [(2 * x - 1).T @ back, back.sum(0), hidden.T @ error, error.sum(0)]


shapes = [(2, HIDDEN), (HIDDEN,), (HIDDEN, 4), (4,)]
network = [rng.normal(0, size, shape) for size, shape in zip([1, 1, 0.01, 0], shapes, strict=True)]
mean_squares = [np.ones_like(weights) for weights in network]  # RMSProp's memory.

# The replay buffer has a row for each step.
xs, next_xs = np.zeros((STEPS, 2)), np.zeros((STEPS, 2))
actions, rewards, goes_on = np.zeros(STEPS, int), np.zeros(STEPS), np.zeros(STEPS)

print("steps   value     gap  goal rate")
x, _ = env.reset(seed=0)
for t in range(STEPS):
    explores = rng.random() < max(EPSILON, 1 - t / 4000)
    a = rng.integers(4) if explores else forward(network, x)[1].argmax()
    x2, r, terminated, truncated, _ = env.step(a)
    xs[t], actions[t], rewards[t], next_xs[t], goes_on[t] = x, a, float(r), x2, not terminated
    x = env.reset()[0] if terminated or truncated else x2

    if t % COPY_EVERY == 0:
        target_network = [weights.copy() for weights in network]
    i = rng.integers(t + 1, size=BATCH)
    target = rewards[i] + GAMMA * goes_on[i] * forward(target_network, next_xs[i])[1].max(1)
    for k, gradient in enumerate(gradients(network, xs[i], actions[i], target)):
        mean_squares[k] += 0.01 * (gradient**2 - mean_squares[k])
        network[k] -= ALPHA * (1 - t / STEPS) * gradient / (np.sqrt(mean_squares[k]) + 1e-6)

    if (t + 1) % 2000 == 0:
        q = forward(network, world.observations)[1]
        grade = world.evaluate(q=q).evaluation
        print(f"{t + 1:5} {grade.value:7.3f} {grade.gap:7.3f} {grade.success_rate:10.3f}")
