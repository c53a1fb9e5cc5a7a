"""The usual Q-learning loop, in Gymnasium and numpy. Each line of input gets its steps a second."""

import sys
import time

import gymnasium
import numpy as np


def steps_a_second() -> float:
    env, rng, q = gymnasium.make("CliffWalking-v1"), np.random.default_rng(0), np.zeros((48, 4))
    steps, began = 0, time.perf_counter()
    for episode in range(10_000):
        state, terminated = env.reset(seed=episode if episode == 0 else None)[0], False
        while not terminated:
            action = int(rng.integers(4) if rng.random() < 0.1 else np.argmax(q[state]))
            after, reward, terminated, _, _ = env.step(action)
            target = reward + 0.99 * np.max(q[after]) * (not terminated)
            q[state, action] += 0.1 * (target - q[state, action])
            state, steps = after, steps + 1
    return steps / (time.perf_counter() - began)


for _ in sys.stdin:
    print(steps_a_second(), flush=True)
