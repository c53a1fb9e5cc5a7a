"""The policy that a prediction learner follows."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import TypeAdapter, WrapValidator, model_validator

from rlcore.arrays import Floats
from rlcore.cache import remember
from rlcore.exact.evaluation.policies import random_policy
from rlcore.exact.evaluation.request import Actions, read_actions, read_probabilities
from rlcore.exact.solver.optimum import solve
from rlcore.refusal import Refusal, quoted
from rlcore.spec import Matrix, Spec, scalar
from rlcore.worlds.compiler import World


class GivenPolicy(Spec):
    """A policy of your own: give one of `actions` and `probabilities`."""

    actions: Actions | None = None
    """An action's number or name for each state, or one for all states."""
    probabilities: Matrix | None = None
    """A row of the actions' probabilities for each state, or one row for all states."""

    @model_validator(mode="after")
    def _check_one_form(self) -> Self:
        if (self.actions is None) == (self.probabilities is None):
            raise ValueError("give exactly one of `actions` and `probabilities`")
        return self


PolicyName = Literal["random", "optimal"]
_NAMES = TypeAdapter[PolicyName](PolicyName)


def _as_its_own_form(value: Any, _as_any_form: Any) -> Any:
    if isinstance(value, dict | GivenPolicy):
        return GivenPolicy.model_validate(value)
    return _NAMES.validate_python(scalar(value))


FixedPolicy = Annotated[PolicyName | GivenPolicy, WrapValidator(_as_its_own_form)]


def probabilities_of(policy: FixedPolicy, world: World, gamma: float) -> Floats:
    """(states, actions) the chance of each action. It is random where the agent never acts.

    The array may be cached and shared, so never change it.
    """
    if isinstance(policy, GivenPolicy):
        return _probabilities(policy, world, gamma)
    key = ("fixed policy", world.layout.digest, policy, gamma)
    return remember(key, lambda: _probabilities(policy, world, gamma))


def _probabilities(policy: FixedPolicy, world: World, gamma: float) -> Floats:
    table = world.table
    probabilities = np.array(random_policy(table).weights)
    if isinstance(policy, GivenPolicy) and policy.probabilities is not None:
        probabilities[table.acts] = read_probabilities(table, policy.probabilities).weights[
            table.acts
        ]
    elif policy != "random":
        given = policy.actions if isinstance(policy, GivenPolicy) else None
        actions = solve(world, gamma).actions if given is None else read_actions(world, given)
        probabilities[table.acts] = np.eye(table.n_actions)[actions[table.acts]]
    probabilities[~probabilities.any(axis=1)] = 1 / table.n_actions  # A wall may open later.
    return probabilities


def behavior_of(behavior: FixedPolicy | None, target: Floats, world: World, gamma: float) -> Floats:
    """(states, actions) the probabilities that choose the actions: `behavior`, or else `target`."""
    if behavior is None:
        return target
    try:
        followed = probabilities_of(behavior, world, gamma)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"in `behavior`, {refusal.detail}", "behavior") from None
    for state, action in np.argwhere((target > 0) & (followed == 0))[:1]:
        detail = (
            f"`policy` takes action {quoted(world.layout.actions[action])} in state {state}, but "
            "`behavior` never does; it must give every action of the policy a chance"
        )
        raise Refusal("bad_policy", detail, "behavior")
    return followed
