"""The series that are measured at the points of a curve. To add one, add its function here.

Each function takes a sample of a group's runs, and gives a number for each run at each point. The
curve's field of the same name shows their mean.
"""

import hashlib
from collections.abc import Callable

import numpy as np

from rlcore.arrays import Floats, Records
from rlcore.cache import remember
from rlcore.exact.chains.chain import Policy
from rlcore.exact.evaluation.grading import grade_policy, policy_gaps, probability_gaps
from rlcore.exact.evaluation.policies import exact_values, greedy_actions, random_policy
from rlcore.exact.evaluation.regrets import row_maxima
from rlcore.exact.solver.optimum import solve
from rlcore.learning.lockstep.group import Group, Sample
from rlcore.learning.variants import Variant
from rlcore.worlds.compiler import World

NEED_TABLES = {"gaps", "errors"}  # For any other series, a sample has only the runs' variables.


def gaps(group: Group, sample: Sample) -> Floats:
    """The optimal value minus the value of the policy that the run would end with."""
    gamma, measured = group.variant.gamma, np.empty(len(sample.variables))
    for world, runs in group.by_world(sample.variables["steps"]):
        if "probabilities" in sample.tables:
            measured[runs] = probability_gaps(world, sample.tables["probabilities"][runs], gamma)
        elif group.variant.learns_a_policy:
            greedy = greedy_actions(sample.tables["q"][runs], world.table)
            measured[runs] = policy_gaps(world, greedy, gamma)
        else:
            measured[runs] = fixed_grade(group, world, None)["gap"]
    return measured


def errors(group: Group, sample: Sample) -> Floats:
    """The root mean square error of the value estimates, over the states where agents act."""
    measured = np.empty(len(sample.variables))
    estimates = sample.tables["values"] if group.variant.predicts else _max_q(sample.tables["q"])
    for world, runs in group.by_world(sample.variables["steps"]):
        with np.errstate(all="ignore"):  # At γ = 1, a true value may be infinite.
            misses = estimates[runs].compress(world.table.acts, axis=1) - _true_values(group, world)
            measured[runs] = np.sqrt(np.square(misses).sum(axis=1) / misses.shape[1])
    return measured


def _true_values(group: Group, world: World) -> Floats:
    """What the runs try to estimate, for the states where agents act."""
    gamma = group.variant.gamma
    if group.variant.predicts:
        return exact_values(world, _fixed_policy(group, world), gamma).values[world.table.acts]
    return solve(world, gamma).values[world.table.acts]


def updates(_group: Group, sample: Sample) -> Floats:
    """The updates so far, as the learner itself counts them."""
    return np.asarray(sample.variables["updates"], np.float64)


def cumulative_rewards(_group: Group, sample: Sample) -> Floats:
    """All the rewards so far."""
    return np.asarray(sample.variables["_total_return"] + sample.variables["_return"], np.float64)


def regrets(_group: Group, sample: Sample) -> Floats:
    """All the regret so far."""
    return np.asarray(sample.variables["_total_regret"] + sample.variables["_regret"], np.float64)


def point_series(variant: Variant) -> dict[str, Callable[[Group, Sample], Floats]]:
    """What a variant measures. If it counts episodes, its regrets are stored with those instead."""
    available = [gaps, errors, updates]
    if variant.by_steps:
        available += [regrets, cumulative_rewards]
    wanted = (*variant.metrics, "cumulative_rewards")
    return {each.__name__: each for each in available if each.__name__ in wanted}


def fixed_grade(group: Group, world: World, max_steps: int | None) -> Records:
    """The one grade of an agent that does not improve its policy."""
    policy, gamma = _fixed_policy(group, world), group.variant.gamma
    key = (
        "grade",
        world.layout.digest,
        gamma,
        max_steps,
        hashlib.sha256(policy.weights.data).digest(),
    )
    return remember(key, lambda: grade_policy(world, policy, gamma, max_steps))


def _fixed_policy(group: Group, world: World) -> Policy:
    if group.variant.baseline:
        return random_policy(world.table)
    return Policy(group.shared["pi"].argmax(axis=1).astype(np.int32), group.shared["pi"])


def _max_q(q: Floats) -> Floats:
    return row_maxima(q.reshape(-1, q.shape[2])).reshape(q.shape[:2])
