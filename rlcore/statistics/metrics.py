"""The metrics: numbers that are measured for each run at the points of a curve.

To add one, write its function and add it to `_METRICS`. The job spec, the curve, its files, its
figures and the page all read that list.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rlcore.algorithms.parts.produces import Produces
from rlcore.approximation.projection import weighted_errors
from rlcore.arrays import Floats, Records
from rlcore.statistics.outputs import Outputs, estimates_by_output


@dataclass(frozen=True)
class Runs(Outputs):
    """n runs as they stood at a point. They have `arrays` only if a metric `reads_outputs`."""

    variables: Records  # (n,) the learner's variables, and the loop's
    max_steps: int


@dataclass(frozen=True)
class Metric:
    name: str  # In a job's `metrics`, and as a field of its curve.
    title: str  # On the page.
    axis: str  # The label of a figure's vertical axis.
    description: str
    measure: Callable[[Runs], Floats] | None
    """It gives (n,) numbers, with NaN for one that cannot be computed. Without it, the curve always
    comes from the episodes' records."""
    needs_regrets: bool = False
    """Whether the loop has to look up the regret of each step."""
    reads_outputs: bool = False
    """Whether it reads the runs' values or policies, which then have to be copied at each point."""
    applies: Callable[[Produces], bool] = lambda produces: True
    variable: str | None = None
    """A variable that a learner must declare to have this metric."""
    least: float = 0  # The curve's intervals are cut to this range.
    most: float = math.inf
    mean_as: str | None = None
    """The field of a run's `RESULT` that holds the mean over all its points."""
    in_episodes: bool = False
    """Whether each episode's record holds it. If so, only `total_steps` needs `measure`."""
    with_total_steps: bool = False
    """Whether every job with `total_steps` has it. If so, no job can ask for it."""


def errors(runs: Runs) -> Floats:
    acts = runs.world.table.acts
    with np.errstate(all="ignore"):  # At γ = 1, a true value may be infinite.
        misses = runs.estimates().compress(acts, axis=1) - runs.true_values()[acts]
        if runs.world.count == 1:
            return np.asarray(np.sqrt(np.square(misses).sum(axis=1) / misses.shape[1]))
        sizes = acts.reshape(runs.world.count, -1).sum(axis=1)
        sums = np.add.reduceat(np.square(misses), np.cumsum(sizes) - sizes, axis=1)
        return np.asarray(np.sqrt(sums / sizes).ravel())


def _so_far(runs: Runs, name: str) -> Floats:
    """The loop's sum over the finished episodes, plus its sum over the one that is under way."""
    return np.asarray(runs.variables[f"loop.total_{name}"] + runs.variables[f"loop.episode_{name}"])


def variable_metric(name: str) -> Metric:
    """The curve of one of the variables of a user's learner."""
    about = "A variable of the learner."
    return Metric(name, name, name, about, lambda runs: runs.variables[name], least=-math.inf)


_METRICS = [
    Metric(
        name="cumulative_rewards",
        title="Total reward",
        axis="cumulative reward",
        description="With `total_steps`: all the rewards so far.",
        measure=lambda runs: _so_far(runs, "return"),
        least=-math.inf,
        with_total_steps=True,
    ),
    Metric(
        name="regrets",
        title="Regret",
        axis="cumulative regret",
        description="An episode's sum of V*(s) − Q*(s,a). With `total_steps`, the sum so far.",
        measure=lambda runs: _so_far(runs, "regret"),
        needs_regrets=True,
        in_episodes=True,
    ),
    Metric(
        name="cumulative_regrets",
        title="Total regret",
        axis="cumulative regret",
        description="The sum of V*(s) − Q*(s,a) over all the steps so far.",
        measure=lambda runs: _so_far(runs, "regret"),
        needs_regrets=True,
    ),
    Metric(
        name="optimal_actions",
        title="Optimal actions",
        axis="share of optimal actions",
        description="The share of an episode's steps whose action was optimal.",
        measure=None,
        needs_regrets=True,
        most=1,
        in_episodes=True,
    ),
    Metric(
        name="gaps",
        title="Gap",
        axis="gap",
        description="The optimal value minus the value of the greedy policy at that point.",
        measure=Runs.gaps,
        reads_outputs=True,
    ),
    Metric(
        name="weighted_errors",
        title="Weighted error",
        axis="√VE",
        description="√VE: the error of the state values, weighted by how often each is visited.",
        measure=lambda runs: weighted_errors(
            runs.estimates(), runs.true_values(), runs.distribution(runs.max_steps)
        ),
        reads_outputs=True,
        applies=lambda produces: produces.policy == "given",
        mean_as="mean_weighted_error",
    ),
    Metric(
        name="errors",
        title="Error",
        axis="error",
        description="The root mean square error of the estimated state values.",
        measure=errors,
        reads_outputs=True,
        applies=lambda produces: bool(estimates_by_output(produces)),
        mean_as="mean_error",
    ),
    Metric(
        name="updates",
        title="Updates",
        axis="updates",
        description="The updates so far, including those made while planning.",
        measure=lambda runs: runs.variables["updates"],
        variable="updates",
    ),
]
METRICS = {metric.name: metric for metric in _METRICS}
OPTIONAL_METRICS = [metric.name for metric in _METRICS if not metric.with_total_steps]
