"""Lesson 6: features in place of a table, and what they allow."""

from typing import Any

import gridlab

WALK = "random-walk-1000"
client = gridlab.Client()  # Reads GRIDLAB_URL and GRIDLAB_TOKEN.

print("What the features allow")
choices: dict[str, dict[str, Any]] = {
    "5 groups": {"kind": "groups", "bins": 5},
    "10 groups": {"kind": "groups", "bins": 10},
    "8 tilings of 5": {"kind": "tiles", "tilings": 8, "bins": 5},
    "Fourier, order 5": {"kind": "fourier", "order": 5},
}
for name, features in choices.items():
    fit = client.project(WALK, features)
    print(f"{name:<17} best {fit.best.error:.3f}, fixed point {fit.fixed_point.error:.3f}")

print("\nTwo learners with 10 groups")
sweep = [
    {"algorithm": ["gradient_monte_carlo"], "alpha": [1e-4]},
    {"algorithm": ["semi_gradient_td"], "alpha": [2e-3]},
]
job = client.train(WALK, episodes=20_000, runs=10, seed=0, sweep=sweep)
for number, variant in enumerate(job.variants):
    error = job.curve(number).weighted_errors.mean[-1]
    print(f"{variant.params['algorithm']:<21} error {error:.2f}")
job.curve().save("6-errors.png", column="weighted_errors")

print("\nThe mountain car")
for algorithm, alpha in (("sarsa", 0.5), ("semi_gradient_sarsa", 0.5 / 8)):
    spec: dict[str, Any] = {"algorithm": algorithm, "alpha": alpha, "epsilon": 0}
    job = client.train("mountain-car", episodes=200, runs=10, seed=0, **spec)
    print(f"{algorithm:<20} {job.runs()['final_length'].mean():4.0f} steps")
print(
    f"{'the optimum':<20} {-client.evaluate('mountain-car', 'optimal').evaluation.value:4.0f} steps"
)
job.policy().save("6-car.png", heat="estimates")

print("\nBaird's counterexample")
solid = {"probabilities": [0, 1]}
policies: dict[str, Any] = {"policy": solid, "behavior": {"probabilities": [6 / 7, 1 / 7]}}
print(f"on-policy,  stable: {client.project('baird', policy=solid).stable}")
print(f"off-policy, stable: {client.project('baird', **policies).stable}")
spec = {"initial_weights": [1, 1, 1, 1, 1, 1, 10, 1], "total_steps": 3000, "alpha": 0.005}
for algorithm in ("semi_gradient_td", "tdc"):
    job = client.train("baird", algorithm=algorithm, runs=100, seed=0, **spec, **policies)
    print(f"{algorithm:<17} {job.variants[0].summary.diverged_runs:3} of 100 runs diverge")
