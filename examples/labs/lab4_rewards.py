"""Lesson 4: the reward defines the task. Change one thing at a time, and see what is best then."""

from typing import Any

import gridlab

EXPLORING = {"start": 1.0, "end": 0.05, "fraction": 0.5}
client = gridlab.Client()  # Reads GRIDLAB_URL and GRIDLAB_TOKEN.
trap, maze = client.layout("trap-4x3"), client.layout("dyna-maze")


def experiment(name: str, layout: gridlab.Layout, epsilon: Any = EXPLORING, runs: int = 40) -> None:
    """Train from many seeds, and compare what they learn with what is best."""
    best = client.evaluate(layout, "optimal").evaluation
    job = client.train(layout, episodes=2000, alpha=0.1, epsilon=epsilon, runs=runs, seed=0)
    print(
        f"{name:<16} V* {best.value:9.6f}, {best.expected_length:2g} steps,"
        f" goal rate {best.success_rate:g}, learned by {job.runs()['optimal'].sum()} of {runs}"
    )


def first_moves(layout: gridlab.Layout) -> None:
    """Print Q*(start, action) for each action."""
    mdp = layout.dense_mdp()
    q = mdp.start @ (mdp.R + mdp.gamma * mdp.P @ client.solve(layout).values[mdp.states])
    print(", ".join(f"{name} {value:.6f}" for name, value in zip(mdp.action_names, q, strict=True)))


def changed(name: str, **change: Any) -> gridlab.Layout:
    layout = client.add_layout(name=name, base=trap.id, **change)
    experiment(name, layout)
    return layout


print("As given")
experiment("step -0.04", trap)
first_moves(trap)
client.solve(trap).save("4-as-given.png")

print("\nFree steps")
first_moves(changed("step 0", step_reward=0))
timeless = changed("step 0, gamma 1", step_reward=0, gamma=1)
first_moves(timeless)
print(f"always left has a gap of {client.evaluate(timeless, actions='left').evaluation.gap:g}")

print("\nCostly steps")
for reward in (-0.5, -1.94, -1.96):
    costly = changed(f"step {reward}", step_reward=reward)
client.solve(costly).save("4-costly.png")

print("\nNo exploring")
experiment("epsilon 0", trap, epsilon=0)
experiment("maze, epsilon 0", maze, epsilon=0, runs=100)
experiment("maze, exploring", maze, runs=100)

print("\nShort sight")
first_moves(changed("gamma 0.5", gamma=0.5))
