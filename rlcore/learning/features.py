"""The features of a linear learner's variant, and the settings that depend on them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlcore.algorithms.parts.fixed_policies import behavior_of, probabilities_of
from rlcore.algorithms.parts.weights import Weights, check_weights_fit
from rlcore.arrays import Floats
from rlcore.learning.registry import Algorithm
from rlcore.worlds.compiler import World, compile_layout
from rlcore.worlds.features.kinds import AnyFeatures, read_features
from rlcore.worlds.features.matrix import (
    FeatureCounts,
    FeatureMatrix,
    chosen_features,
    count_features,
    feature_matrix,
)
from rlcore.worlds.features.products import estimates_from
from rlcore.worlds.layout import Layout


@dataclass(frozen=True)
class VariantFeatures:
    layout: Layout  # Of a family, it is the family, also if the job has chosen one world.
    spec: AnyFeatures

    @cached_property
    def counts(self) -> FeatureCounts:
        return count_features(self.layout, self.spec)

    @property
    def matrix(self) -> FeatureMatrix:
        return feature_matrix(self.layout, self.spec)

    def estimates(self, weights: Floats) -> Floats:
        """(runs, states) values or (runs, states, actions) Q-tables, from each run's weights."""
        estimates = estimates_from(weights, self.matrix)
        if weights.ndim == 3 and self.layout.table is not None:
            estimates[:, ~compile_layout(self.layout).table.available] = -np.inf
        return estimates

    def largest_estimate(self, weights: Weights) -> float:
        """The largest size of w·x(s), for weights in any of the forms of `initial_weights`."""
        rows = np.atleast_2d(np.full(self.counts.n_features, 1.0) * weights)
        return float(np.abs(estimates_from(rows, self.matrix)).max())

    def shared_arrays(self) -> dict[str, NDArray[Any]]:
        matrix = self.matrix
        return {"feature_indices": matrix.indices.view(np.uint32), "feature_values": matrix.values}


def sampling_arrays(
    settings: dict[str, Any], pi: Floats, world: World, gamma: float
) -> dict[str, Floats]:
    """(states, actions) the probabilities that a linear predictor follows, and the ratios ρ."""
    followed = behavior_of(settings.get("behavior"), pi, world, gamma)
    return {"followed": followed, "rho": np.divide(pi, followed, np.zeros_like(pi), where=pi > 0)}


@dataclass(frozen=True)
class Scales:
    """What a learner's `safe_step_sizes` may depend on. Each is found only if it is read."""

    features: VariantFeatures
    settings: dict[str, Any]
    layout_numbers: dict[str, float]  # The swept ones, which the features' layout may lack.
    gamma: float
    max_steps: int

    @property
    def world(self) -> World:
        return compile_layout(self.features.layout.changed(**self.layout_numbers))

    @property
    def largest_square(self) -> float:
        """The largest x(s)·x(s)."""
        return self.features.matrix.largest_square or 1.0

    @property
    def largest_rho(self) -> float:
        if self.settings.get("behavior") is None:
            return 1.0
        world = self.world
        pi = probabilities_of(self.settings["policy"], world, self.gamma)
        return float(sampling_arrays(self.settings, pi, world, self.gamma)["rho"].max())

    @property
    def largest_return(self) -> float:
        """A bound on the size of a return."""
        steps = self.max_steps if self.gamma == 1 else min(self.max_steps, 1 / (1 - self.gamma))
        return steps * float(np.abs(self.world.table.reward).max())


def with_features(
    algorithm: Algorithm,
    settings: dict[str, Any],
    layout: Layout,
    layout_numbers: dict[str, float],
    gamma: float,
    max_steps: int,
) -> tuple[dict[str, Any], VariantFeatures]:
    """Check a linear learner's settings, and fill in its features and its safe step sizes."""
    spec = read_features(chosen_features(layout, settings["features"]))
    features, filled = VariantFeatures(layout, spec), settings | {"features": spec}
    per_action = [] if algorithm.produces.policy == "given" else [len(layout.actions)]
    check_weights_fit(settings["initial_weights"], (*per_action, features.counts.n_features))
    unset = {name for name, value in filled.items() if value is None} - {"behavior"}
    if unset and algorithm.code is not None:
        scales = Scales(features, settings, layout_numbers, gamma, max_steps)
        safe = algorithm.code.safe_step_sizes(scales)
        filled |= {name: float(f"{min(safe[name], 1):.3g}") for name in unset}
    return filled, features
