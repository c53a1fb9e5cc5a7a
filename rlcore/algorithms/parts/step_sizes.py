"""The step size α, and the count of visits that it may depend on."""

from typing import Annotated, Any

import numpy as np

from rlcore.algorithms.parts.agent import Agent
from rlcore.algorithms.parts.declarations import Table
from rlcore.algorithms.parts.schedules import ByVisits, StepSize
from rlcore.arrays import Floats


def _rows_if_counting(run: Any) -> int:
    by_visits = isinstance(getattr(run, "alpha", None), ByVisits)
    return int(run.n_states) if by_visits or getattr(run, "exploration", None) == "ucb" else 0


class StepSizes(Agent):
    """An agent with a step size. During `update`, `alpha` is the step size for `(s, a)`."""

    alpha: StepSize = 0.1
    """The step size α: a number, a schedule, or `{"kind": "visits"}` for 1 / N(s,a)."""

    _alpha_power: float  # It is 0 unless α depends on the number of visits.
    _tries: Annotated[Floats, Table(_rows_if_counting, per_action=True)]  # N(s,a), if it is needed.

    def step_size(self, s: int, a: int) -> float:
        """α for any state and action. It differs between them only if it depends on visits."""
        if self._alpha_power == 0:
            return self.alpha
        tries = max(self._tries[s, a], 1.0)
        return float(1 / (tries if self._alpha_power == 1 else np.power(tries, self._alpha_power)))

    def _before_update(self, s: int, a: int) -> None:
        self._count_visit(s, a)

    def _count_visit(self, s: int, a: int) -> None:
        self._tries[s, a] += 1
        self.alpha = self.step_size(s, a)
