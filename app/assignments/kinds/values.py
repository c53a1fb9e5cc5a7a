"""A `values` assignment. Its loss is √VE, and its floor is the error of the best constant."""

import math

import numpy as np

from app.assignments.marks.scores import unsuitable
from app.assignments.numbering import Numbering
from rlcore.algorithms.parts.fixed_policies import FixedPolicy, probabilities_of
from rlcore.approximation.true_values import TrueValues, true_values
from rlcore.arrays import Floats
from rlcore.exact.evaluation.policies import stochastic_policy
from rlcore.exact.evaluation.regrets import why_no_optimum
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World


def target_probabilities(world: World, target: FixedPolicy) -> Floats:
    """(states, actions) the policy whose values are to be estimated."""
    if target == "optimal" and (cause := why_no_optimum(world, world.layout.gamma)):
        raise unsuitable(f"it has no optimal policy: {cause}; give it a `gamma` below 1")
    try:
        return probabilities_of(target, world, world.layout.gamma)
    except Refusal as refusal:
        detail = f"in `target_policy`, {refusal.detail}"
        raise Refusal(refusal.code, detail, "target_policy") from None


def truth_of(world: World, target: FixedPolicy) -> TrueValues:
    policy = stochastic_policy(world.table, target_probabilities(world, target))
    return true_values(world, policy, world.layout.gamma, world.layout.step_cap)


def floor_error_of(world: World, target: FixedPolicy) -> float:
    """The best constant's √VE. A world where it is 0, or not finite, is refused."""
    truth = truth_of(world, target)
    if not math.isfinite(error := truth.constant_error):
        raise unsuitable("the target policy's values are not finite; give it a `gamma` below 1")
    if truth.is_constant:
        raise unsuitable(
            "every state that the target policy visits has the same value (with a horizon, at each "
            "step), so a constant is already right"
        )
    return error


def own_target(world: World, target: FixedPolicy, numbering: Numbering) -> Floats:
    """(states, actions) the target policy in a student's numbering.

    A state where the agent never acts repeats another state's row, so walls do not stand out.
    """
    rows = numbering.to_own(target_probabilities(world, target))[:, np.argsort(numbering.actions)]
    acting = np.flatnonzero(numbering.to_own(world.table.acts))
    idle = np.setdiff1d(np.arange(len(rows)), acting)
    rows[idle] = rows[acting[numbering.states[idle] % len(acting)]]
    return np.ascontiguousarray(rows)
