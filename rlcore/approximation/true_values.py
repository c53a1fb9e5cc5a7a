"""How far estimates are from a policy's true values, in the states that the policy visits."""

from typing import NamedTuple

import numpy as np

from rlcore.approximation.distribution import distribution_of
from rlcore.approximation.projection import weighted_errors
from rlcore.arrays import Floats
from rlcore.exact.chains.chain import Policy
from rlcore.exact.evaluation.policies import exact_values
from rlcore.worlds.compiler import World

_ROUNDING = 1e-7  # Relative to the largest value.


class TrueValues(NamedTuple):
    values: Floats  # (states,)
    shares: Floats  # (states,) μ
    steps: int  # The horizon, or 1 if there is none.

    def error_of(self, estimates: Floats) -> float:
        """The √VE of (states,) estimates. A missing estimate, which is NaN, counts as 0."""
        given = np.where(np.isnan(estimates), 0.0, estimates)
        return float(weighted_errors(given, self.values, self.shares))

    @property
    def constant_error(self) -> float:
        """The √VE of the best constant, which is the mean of the values under μ.

        With a horizon, each step has its own constant, since t is known without any sampling.
        """
        shares = self.shares.reshape(self.steps, -1)
        values = np.where(shares > 0, self.values.reshape(shares.shape), 0.0)
        with np.errstate(invalid="ignore"):  # The values may be infinite, or a step never reached.
            means = (shares * values).sum(axis=1) / shares.sum(axis=1)
        return self.error_of(np.repeat(means, shares.shape[1]))

    @property
    def is_constant(self) -> bool:
        """Whether the best constant is right in every visited state, to within rounding."""
        return bool(self.constant_error <= _ROUNDING * np.abs(self.values[self.shares > 0]).max())


def true_values(world: World, policy: Policy, gamma: float, max_steps: int) -> TrueValues:
    values = exact_values(world, policy, gamma).values
    shares = distribution_of(world.table, policy, max_steps)
    return TrueValues(values, shares, world.layout.horizon or 1)
