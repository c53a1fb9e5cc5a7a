"""What runs have produced, and the policies and estimates that follow from it.

This is the one place that knows how each declaration in `Produces` is stored and graded.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.algorithms.parts.produces import Estimates, Produces
from rlcore.approximation.distribution import distribution_of
from rlcore.arrays import Floats, Records
from rlcore.cache import remember
from rlcore.exact.chains.chain import Policy
from rlcore.exact.evaluation.grading import (
    grade_actions,
    grade_policy,
    grade_probabilities,
    policy_gaps,
    probability_gaps,
)
from rlcore.exact.evaluation.policies import (
    actions_view,
    estimates_of,
    exact_values,
    greedy_actions,
    probabilities_view,
    random_policy,
)
from rlcore.exact.evaluation.regrets import row_maxima
from rlcore.exact.solver.optimum import solve
from rlcore.exact.views import PolicyView
from rlcore.refusal import Refusal
from rlcore.worlds.compiler import World

Arrays = Mapping[str, NDArray[Any]]

WEIGHTS = "table_weights"  # A linear learner stores this array in place of its estimates.

# The output that holds each kind of policy. The other policies are the same in every run.
_POLICY_OUTPUT = {"greedy": "q", "own": "probabilities", "planned": "actions"}


def improves_policy(produces: Produces) -> bool:
    return produces.policy in _POLICY_OUTPUT


def estimates_by_output(produces: Produces) -> dict[str, Estimates]:
    declared = {"q": produces.action_values, "values": produces.state_values}
    return {name: estimates for name, estimates in declared.items() if estimates}


def output_names(produces: Produces) -> list[str]:
    """The arrays that are stored for each run. If one holds the policy, it comes first."""
    policy = [_POLICY_OUTPUT[produces.policy]] if improves_policy(produces) else []
    names = list(dict.fromkeys([*policy, *estimates_by_output(produces)]))
    if produces.linear:
        return list(dict.fromkeys(name if name == "probabilities" else WEIGHTS for name in names))
    return names


def output_bytes(produces: Produces, n_states: int, n_actions: int) -> int:
    """The size of one run's outputs."""
    per_state = {"q": 8 * n_actions, "probabilities": 8 * n_actions, "values": 8, "actions": 4}
    per_state[WEIGHTS] = 0  # They are counted with the other tables that a job keeps.
    return n_states * sum(per_state[name] for name in output_names(produces))


@dataclass(frozen=True)
class Outputs:
    """The outputs of n runs at some moment, with the world that they are measured against.

    What is the same for all the runs, such as the grade of a given policy, has one row, and not n.
    """

    produces: Produces
    world: World
    gamma: float
    arrays: Arrays  # By the names of `output_names`, each with n rows.
    shared: Arrays  # What all the runs read, such as a given policy `pi`.

    @cached_property
    def policies(self) -> NDArray[Any]:
        """(n, states) actions, or (n, states, actions) probabilities."""
        if self.produces.policy == "greedy":
            return greedy_actions(self.arrays["q"], self.world.table)
        if improves_policy(self.produces):
            return self.arrays[_POLICY_OUTPUT[self.produces.policy]]
        return self._fixed_policy.weights[None]

    @cached_property
    def _fixed_policy(self) -> Policy:
        if self.produces.policy == "random":
            return random_policy(self.world.table)
        return Policy(self.shared["pi"].argmax(axis=1).astype(np.int32), self.shared["pi"])

    @property
    def cache_key(self) -> tuple[Any, ...]:
        """It is equal for outputs whose policies have the same grades."""
        digest = sha256(self.policies.tobytes()).digest()
        return self.world.layout.digest, self.gamma, self.policies.shape, digest

    def grades(self, max_steps: int | None) -> Records:
        """(n,) `GRADE` records. Without `max_steps`, they lack the statistics of an episode."""
        if not improves_policy(self.produces):
            return remember(
                ("grade", max_steps, *self.cache_key),
                lambda: grade_policy(self.world, self._fixed_policy, self.gamma, max_steps),
            )
        grade = grade_actions if self.policies.ndim == 2 else grade_probabilities
        return grade(self.world, self.policies, self.gamma, max_steps)

    def gaps(self) -> Floats:
        """(n,) the optimal value minus each policy's. This is faster than a whole grade."""
        if not improves_policy(self.produces):
            return np.asarray(self.grades(None)["gap"])
        gaps = policy_gaps if self.policies.ndim == 2 else probability_gaps
        return gaps(self.world, self.policies, self.gamma)

    def estimates(self) -> Floats:
        """(n, states) the estimated value of each state."""
        if "values" in self.arrays:
            return self.arrays["values"]
        q = self.arrays["q"]
        return row_maxima(q.reshape(-1, q.shape[2])).reshape(q.shape[:2])

    def true_values(self) -> Floats:
        """(states,) the values that the estimates should approach."""
        if improves_policy(self.produces):
            return solve(self.world, self.gamma).values
        return exact_values(self.world, self._fixed_policy, self.gamma).values

    def distribution(self, max_steps: int) -> Floats:
        """(states,) μ of a fixed policy's runs. It is NaN if it would take too much work."""
        followed = self.shared.get("followed", self.shared["pi"])

        def find() -> Floats:
            policy = Policy(followed.argmax(axis=1).astype(np.int32), followed)
            try:
                return distribution_of(self.world.table, policy, max_steps)
            except Refusal:
                return np.full(len(followed), np.nan)

        digest = sha256(followed.tobytes()).digest()
        return remember(("distribution", self.world.layout.digest, max_steps, digest), find)

    def view(self) -> PolicyView:
        """The first run's policy, with its exact values and its estimates."""
        view_of = actions_view if self.policies.ndim == 2 else probabilities_view
        view = view_of(self.world, self.policies[0], self.gamma)
        if not estimates_by_output(self.produces):
            return view
        return replace(view, estimates=estimates_of(self.world.table, self.estimates()[0, :, None]))
