"""The base class of the linear learners: the features, and the two things to do with them."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from rlcore.algorithms.parts.agent import Agent
from rlcore.algorithms.parts.declarations import Index, Shared, Table
from rlcore.algorithms.parts.schedules import PlainStepSize
from rlcore.algorithms.parts.weights import InitialWeights
from rlcore.arrays import Floats
from rlcore.generator import draw_by_weight
from rlcore.kernel import index
from rlcore.worlds.features.kinds import Features

Numbers = NDArray[np.uint32]
PerFeature = Annotated[Floats, Table(shape=("features",))]


class LinearAgent(Agent):
    """An agent whose estimates are w·x(s). A step reads only the features that are not 0."""

    features: Features | None = None
    """What the learner sees of each state. By default, the layout's features."""
    initial_weights: InitialWeights = 0.0
    """The first weights: one number, one for each feature, or a row of them for each action."""

    n_features: Index
    # These two are the arrays of a `FeatureMatrix`. One row of either may serve all the states.
    feature_indices: Annotated[Numbers, Shared(np.uint32, per_action=False)]
    feature_values: Annotated[Floats, Shared(np.float64, per_action=False)]

    @classmethod
    def updates_per_step(cls, run: Any) -> int:
        return 1 + int(run.n_active) // 4

    def active(self, s: int) -> tuple[Numbers, Floats]:
        """The numbers of the state's active features, and their values."""
        indices, values = self.feature_indices, self.feature_values
        return indices[index(min(s, len(indices) - 1))], values[index(min(s, len(values) - 1))]

    def dot(self, w: Floats, s: int) -> float:
        """w·x(s)"""
        indices, x = self.active(s)
        total = 0.0
        for k in range(len(indices)):
            total += w[indices[k]] * x[k]
        return total

    def add(self, w: Floats, s: int, amount: float) -> None:
        """w ← w + amount × x(s)"""
        indices, x = self.active(s)
        for k in range(len(indices)):
            w[indices[k]] += amount * x[k]

    def draw_from(self, weights: Floats) -> int:
        """The weights are not checked, because a run that diverges is a result and not an error."""
        return draw_by_weight(weights, self.random())


class GradientAgent(LinearAgent):
    """A linear agent that moves its weights by a step size."""

    alpha: PlainStepSize = None  # type: ignore[assignment]
    """The step size α: a number, or a schedule. By default, one that is safe for the features."""

    @classmethod
    def safe_step_sizes(cls, run: Any) -> dict[str, float]:
        """The defaults. With α = 1 / x·x, one update would remove a whole error (section 9.6)."""
        return {"alpha": 0.1 / run.largest_square}
