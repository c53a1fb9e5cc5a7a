"""Finding each n-step return in a time that does not grow with n.

Once in every n steps, each step in memory gets the discounted sum of its reward and all later ones.
The rewards that come after that are added to one new sum. To find a step's return, add the new sum
to the step's own. Nothing is ever subtracted, so rounding errors do not build up.

Without this, the runs of the book's figure 7.2 take 1.5 times as long.
"""

from typing import Annotated, Any

from rlcore.algorithms.parts.declarations import Index, Table
from rlcore.algorithms.parts.trajectories import RecentSteps
from rlcore.arrays import Floats
from rlcore.kernel import index


class SlidingReturns(RecentSteps):
    """Its returns equal those of `RecentSteps`, except in their last bits."""

    __powers: Annotated[Floats, Table(lambda run: run.n_steps + 1)]  # γ⁰ to γⁿ.
    __new_rewards: Index  # How many rewards the new sum has.
    __new_sum: float

    @classmethod
    def updates_per_step(cls, run: Any) -> int:
        return 2

    def return_from(self, tau: int) -> float:
        powers, count, total = self.__powers, self.__new_rewards + 1, self.__new_sum
        new_gamma = powers[0] == 0 or powers[1] != self.gamma  # A subclass may change γ.
        if new_gamma:
            self.__find_powers()
        if new_gamma or tau == 0 or count == self.n_steps:
            self.add_up_rewards(tau, self.t, 0.0)
            count, total = 0, 0.0
        else:
            total += powers[count - 1] * self.step_at(self.t).r
        self.__new_rewards, self.__new_sum = count, total
        new = powers[index(self.n_steps - count)] * total
        return float(self.step_at(tau).weight + new + powers[index(self.n_steps)] * self.tail)

    def __find_powers(self) -> None:
        self.__powers[0] = 1.0
        for exponent in range(self.n_steps):
            self.__powers[exponent + 1] = self.__powers[exponent] * self.gamma
