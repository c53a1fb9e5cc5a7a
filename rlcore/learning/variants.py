"""The parts of a job: variants, and the batches of runs that can go side by side."""

from typing import Any, NamedTuple

from rlcore.learning.algorithms import ALGORITHMS
from rlcore.learning.spec import Parameters


class Variant(Parameters):
    """One combination of a sweep, with nothing left to a default."""

    params: dict[str, Any]  # The swept values, as JSON.
    changes: dict[str, float]  # The swept numbers of the layout.
    gamma: float
    max_steps: int
    episodes: int  # 0 for a planner.
    seed: int
    runs: int

    @property
    def planner(self) -> bool:
        return ALGORITHMS[self.algorithm].kind == "planner"

    @property
    def baseline(self) -> bool:
        return ALGORITHMS[self.algorithm].kind == "baseline"

    @property
    def final_episodes(self) -> int:
        """How many of a run's last episodes its final figures average."""
        return self.episodes if self.baseline else min(100, -(-self.episodes // 5))

    def uses(self, parameter: str) -> bool:
        if parameter == "alpha" and self.algorithm == "monte_carlo":
            return not self.sample_average
        return parameter in ALGORITHMS[self.algorithm].parameters


class Batch(NamedTuple):
    """Consecutive runs of one variant, advanced one after another."""

    variant: int
    first_run: int
    runs: int
