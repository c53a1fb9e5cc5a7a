"""Chapter 8: mazes, and learners that plan with a model of them."""

from typing import Any

import numpy as np
from PIL.Image import Image

from gridlab import Client, Job, Layout

from .drawing import image, plot

DYNA: dict[str, Any] = {"epsilon": 0.1, "gamma": 0.95, "seed": 0}


def figure_8_2(client: Client, runs: int = 30) -> Image:
    """Dyna-Q finds the way in fewer episodes when it plans more."""
    spec: dict[str, Any] = DYNA | {
        "algorithm": "dyna_q",
        "alpha": 0.1,
        "episodes": 50,
        "runs": runs,
    }
    job = client.train("dyna-maze", sweep={"planning_steps": [0, 5, 50]}, **spec)
    return image(job.curve(window=1).picture(column="lengths", ymin=0, ymax=800))


def changing_maze(client: Client, maze: str, after_steps: int, **spec: Any) -> Image:
    """The total reward of Dyna-Q and Dyna-Q+, in a maze whose wall moves during each run."""
    changes = [{"after_steps": after_steps, "layout": f"{maze}-after"}]
    sweep = {"algorithm": ["dyna_q", "dyna_q_plus"]}
    job = client.train(maze, changes=changes, alpha=1, sweep=sweep, **DYNA, **spec)
    return image(job.curve().picture(column="cumulative_rewards"))


def figure_8_4(client: Client, runs: int = 100) -> Image:
    """The short route is blocked after 1,000 steps, and a longer one opens."""
    spec: dict[str, Any] = {"total_steps": 3000, "planning_steps": 10, "kappa": 1e-4, "runs": runs}
    return changing_maze(client, "blocking-maze", 1000, **spec)


def figure_8_5(client: Client, runs: int = 100) -> Image:
    """A shortcut opens after 3,000 steps, and only Dyna-Q+ finds it."""
    spec: dict[str, Any] = {"total_steps": 6000, "planning_steps": 50, "kappa": 1e-3, "runs": runs}
    return changing_maze(client, "shortcut-maze", 3000, **spec)


def finer_maze(client: Client, doublings: int) -> Layout:
    """Figure 8.2's maze, with its columns and its rows doubled in turn."""
    cells = np.array([list(row) for row in client.layout("dyna-maze").grid])
    cells = cells.repeat(2 ** (doublings // 2), axis=0).repeat(2 ** ((doublings + 1) // 2), axis=1)
    cells.flat[np.flatnonzero(cells == "S")[1:]] = "."
    return client.add_layout(["".join(row) for row in cells], base="dyna-maze")


def updates_until_solved(job: Job, variant: int, run: int, largest_gap: float) -> float:
    """The updates that a run had made when its gap first fell so low, or ∞ if it never did."""
    curve = job.curve(variant, run)
    return float(curve.updates.mean[curve.gaps.mean <= largest_gap].min(initial=np.inf))


def example_8_4(client: Client, runs: int = 3, mazes: int = 8) -> Image:
    """The updates until the greedy route is at most a fifth longer than the shortest one."""
    sweep = {"algorithm": ["dyna_q", "prioritized_sweeping"]}
    spec: dict[str, Any] = DYNA | {
        "alpha": 0.5,
        "priority_threshold": 1e-5,
        "metrics": ["gaps", "updates"],
    }
    sizes, medians = 47 * 2 ** np.arange(mazes), np.empty((2, mazes))
    for doublings, size in enumerate(sizes):
        maze = finer_maze(client, doublings)
        steps = len(client.solve(maze).path) - 1
        gap = 0.95 ** (steps - 1) - 0.95 ** (1.2 * steps - 1)  # The one reward is 1, at the goal.
        job = client.train(maze, total_steps=400 * size, runs=runs, sweep=sweep, **spec)
        for variant in (0, 1):
            updates = [updates_until_solved(job, variant, run, gap) for run in range(runs)]
            medians[variant, doublings] = np.median(updates)
    lines = {name: (sizes, row) for name, row in zip(sweep["algorithm"], medians, strict=True)}
    return plot(lines, "o-", xlabel="states", ylabel="updates", xscale="log", yscale="log")
