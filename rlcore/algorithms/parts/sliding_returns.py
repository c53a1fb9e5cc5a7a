"""Finding each n-step return in a time that does not grow with n.

Once in n steps, the rewards in memory are added up from each step to the newest: these are the old
sums. The rewards that come later go into one new sum. Each return is then an old sum and the new
one. Nothing is ever subtracted, so rounding errors do not build up.
"""

from typing import Annotated, Any

from rlcore.algorithms.parts.declarations import Index, Table
from rlcore.algorithms.parts.trajectories import RecentSteps
from rlcore.arrays import Floats


class SlidingReturns(RecentSteps):
    """Its returns equal those of `RecentSteps`, except in their last bits."""

    _powers: Annotated[Floats, Table(lambda run: run.n_steps + 1)]  # γ⁰ to γⁿ.
    _new_rewards: Index  # How many rewards the new sum has.
    _new_sum: float

    @classmethod
    def updates_per_step(cls, run: Any) -> int:
        return 2

    def return_from(self, tau: int) -> float:
        self._new_rewards += 1
        if tau == 0 or self._new_rewards == self.n_steps:
            self._add_up_old_rewards()
        else:
            self._new_sum += self._powers[self._new_rewards - 1] * self.step_at(self.t).r
        new = self._powers[self.n_steps - self._new_rewards] * self._new_sum
        return float(self.step_at(tau).weight + new + self._powers[self.n_steps] * self.tail)

    def _add_up_old_rewards(self) -> None:
        total, power = 0.0, 1.0
        for age in range(self.n_steps):
            step = self.step_at(self.t - age)
            step.weight = total = step.r + self.gamma * total
            self._powers[age], power = power, power * self.gamma
        self._powers[self.n_steps] = power
        self._new_rewards, self._new_sum = 0, 0.0
