"""The step size α."""

from rlcore.algorithms.parts.agent import Agent
from rlcore.algorithms.parts.schedules import StepSize
from rlcore.algorithms.parts.services import Loop


class StepSizes(Agent):
    """An agent with a step size. During `update`, `alpha` is the step size for `(s, a)`."""

    alpha: StepSize = 0.1
    """The step size α: a number, a schedule, or `{"kind": "visits"}` for 1 / N(s,a)."""

    __loop: Loop

    def step_size(self, s: int, a: int) -> float:
        """α for any state and action. It differs between them only if it depends on visits."""
        return self.alpha if self.__loop.alpha_power == 0 else self.__loop.alpha_by_visits(s, a)
