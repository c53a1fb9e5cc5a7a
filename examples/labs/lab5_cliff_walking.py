"""Lesson 5: a baseline, Q-learning and SARSA on the edge of a cliff."""

from typing import Any

import numpy as np

import gridlab

LAYOUT = "cliff-walking"
client = gridlab.Client()  # Reads GRIDLAB_URL and GRIDLAB_TOKEN.


def study(layout: str, **spec: Any) -> gridlab.Job:
    """Train from 100 seeds, and print a line for each variant."""
    job = client.train(layout, runs=100, seed=0, **spec)
    for variant, runs in zip(job.variants, job.runs().reshape(-1, 100), strict=True):
        name = " ".join(f"{key} {value}" for key, value in variant.params.items()) or "100 seeds"
        returns, endless = runs["final_return"], np.isnan(runs["path_length"])
        print(
            f"{name:<24} return {returns.mean():5.1f} (sd {returns.std(ddof=1):3.1f}),"
            f" optimal {runs['optimal'].mean():4.0%}, endless {endless.mean():3.0%}"
        )
    return job


print("The random baseline")
for cap in (0, 10_000, 200):
    baseline = client.evaluate(LAYOUT, "random", max_steps=cap).evaluation
    print(
        f"cap {cap or 'none':<5} return {baseline.expected_return:6.0f},"
        f" length {baseline.expected_length:4.0f}, goal rate {baseline.success_rate:.3f}"
    )

print("\nQ-learning")
falling = {"start": 0.3, "end": 0.05}
job = study(LAYOUT, episodes=2000, alpha=0.1, epsilon=falling)
policy = job.policy()
print(policy)
print(f"value {policy.evaluation.value:.6f}, in {policy.evaluation.expected_length:g} steps")
policy.save("5-arrows.png")
policy.save("5-max-q.png", heat="estimates")
job.curve().save("5-returns.png")

print("\nAnother epsilon or alpha")
study(LAYOUT, episodes=2000, alpha=0.1, sweep={"epsilon": [0.1, 0.01]})
study(LAYOUT, episodes=2000, epsilon=falling, sweep={"alpha": [0.01, 0.5]})

print("\nSARSA")
learners = {"algorithm": ["q_learning", "sarsa", "expected_sarsa"]}
job = study(LAYOUT, episodes=500, alpha=0.5, gamma=1, epsilon=0.1, sweep=learners)
print(job.policy(variant=1))
job.curve().save("5-learners.png")

print("\nWind")
study("windy-5x5", sweep={"episodes": [500, 2000]})
solution = client.evaluate("windy-5x5", "optimal")
print(solution)
print(f"V*(start) {solution.evaluation.value:.6f}")
solution.save("5-wind.png")
