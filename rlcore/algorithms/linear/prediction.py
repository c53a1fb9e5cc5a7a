"""Prediction with features: estimating a fixed policy's values as v̂(s) = w·x(s)."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from rlcore.algorithms.linear.agent import GradientAgent, LinearAgent, PerFeature
from rlcore.algorithms.parts.declarations import Index, Shared, Table
from rlcore.algorithms.parts.fixed_policies import FixedPolicy
from rlcore.algorithms.parts.produces import Estimates, Produces
from rlcore.algorithms.parts.schedules import PlainStepSize
from rlcore.algorithms.parts.trajectories import RecentSteps, WholeEpisode
from rlcore.arrays import Floats


class ValueWeights(LinearAgent):
    """An agent with one vector `weights`, which follows a fixed policy."""

    produces = Produces(
        "given", None, Estimates("weights"), metrics=("weighted_errors", "errors"), linear=True
    )

    policy: FixedPolicy = "random"
    """The policy to evaluate: `random`, `optimal`, `{"actions": …}` or `{"probabilities": …}`."""

    weights: Annotated[Floats, Table(shape=("features",), start="initial_weights")]
    followed: Annotated[Floats, Shared(np.float64)]  # The probabilities that choose the actions.

    def act(self, s: int) -> int:
        return self.draw_from(self.followed[s]) if self.n_actions > 1 else 0

    def v(self, s: int) -> float:
        """v̂(s) = w·x(s)"""
        return self.dot(self.weights, s)


class LinearPredictor(GradientAgent, ValueWeights):
    """A linear predictor with a step size. Subclass it to write your own."""


class OffPolicy(LinearPredictor):
    """A predictor that may follow another policy than the one that it evaluates."""

    behavior: FixedPolicy | None = None
    """The policy that chooses the actions, if it is not `policy`."""

    rho: Annotated[Floats, Shared(np.float64)]  # ρ = π(a|s) / b(a|s)    (equation 11.1)

    @classmethod
    def safe_step_sizes(cls, run: Any) -> dict[str, float]:
        return {"alpha": 0.1 / (run.largest_square * run.largest_rho)}


class GradientMonteCarlo(WholeEpisode, LinearPredictor):
    """Moves each state's estimate toward the return that followed, and so finds the best weights.

    w ← w + α [G − v̂(s)] x(s)    (section 9.3)
    """

    title = "Gradient Monte Carlo"
    section = (9, 3)

    @classmethod
    def safe_step_sizes(cls, run: Any) -> dict[str, float]:
        # An episode's steps have similar returns, and many of them update the same weights.
        return {"alpha": 0.01 / run.largest_square}

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.remember(s, a, r)

    def end_episode(self, s: int, terminal: bool) -> None:
        g = 0.0 if terminal else self.v(s)
        for t in range(self.t - 1, -1, -1):
            step = self.step_at(t)
            step.weight = g = step.r + self.gamma * g  # Keep each step's return G.
        for t in range(self.t):
            step = self.step_at(t)
            self.add(self.weights, step.s, self.alpha * (step.weight - self.v(step.s)))


class SemiGradientTD(RecentSteps, OffPolicy):
    """Moves each estimate toward n rewards and the estimate after them. Off-policy, it may diverge.

    G = r₁ + … + γⁿ⁻¹ rₙ + γⁿ v̂(sₙ), and w ← w + α ρ₀ ⋯ ρₙ₋₁ [G − v̂(s)] x(s)
    (equations 9.15 and 11.2)
    """

    title = "Semi-gradient TD"
    section = (9, 4)

    n_steps: int = 1
    latest: Index  # The number of the episode's latest step.

    @classmethod
    def updates_per_step(cls, run: Any) -> int:
        return int(run.n_steps + run.n_active // 4)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.remember(s, a, r)
        self.latest, self.tail = self.t, 0.0 if terminal else self.v(s2)
        self.learn_what_is_due()

    def learn(self, tau: int, g: float) -> None:
        s, rho = self.step_at(tau).s, 1.0
        for t in range(tau, self.latest + 1):
            rho *= self.rho[self.step_at(t).s, self.step_at(t).a]
        self.add(self.weights, s, self.alpha * rho * (g - self.v(s)))


class LSTD(ValueWeights):
    """Solves for TD's fixed point from all the steps so far. A step costs the features squared.

    w = A⁻¹ b, where A = ε I + Σ x (x − γ x′)ᵀ and b = ε w₀ + Σ r x.    (section 9.8)

    The Sherman–Morrison formula updates A⁻¹ (equation 9.22), and w then changes by δ A⁻¹ x.
    """

    title = "Least-squares TD"
    section = (9, 8)

    regularization: Annotated[float, Field(ge=1e-6, le=1e12)] = 0.1
    """ε, which keeps A invertible where features are dependent or have not been seen."""

    inverse: Annotated[Floats, Table(shape=("features", "features"))]  # A⁻¹
    gain: PerFeature  # A⁻¹ x
    change: PerFeature  # (x − γ x′)ᵀ A⁻¹

    @classmethod
    def updates_per_step(cls, run: Any) -> int:
        return 1 + int(run.n_features) ** 2 // 16

    def start_run(self) -> None:
        for i in range(self.n_features):
            self.inverse[i, i] = 1 / self.regularization

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        gamma, inverse, change = 0.0 if terminal else self.gamma, self.inverse, self.change
        delta = r + gamma * self.v(s2) - self.v(s)
        for i in range(self.n_features):
            self.gain[i] = self.dot(inverse[i], s)
            change[i] = self.dot(inverse[:, i], s) - gamma * self.dot(inverse[:, i], s2)
        divisor = 1 + self.dot(change, s)
        for i in range(self.n_features):
            gain = self.gain[i] / divisor
            self.weights[i] += gain * delta
            for j in range(self.n_features if gain else 0):
                inverse[i, j] -= gain * change[j]


class TDC(OffPolicy):
    """Corrects TD's update into a true gradient, so that it is stable off-policy too.

    w ← w + α ρ [δ x − γ (u·x) x′], and u ← u + β ρ [δ − u·x] x    (section 11.7)
    """

    title = "TD with gradient correction"
    section = (11, 7)

    beta: PlainStepSize = None  # type: ignore[assignment]
    """The step size β of the second weights. By default, one that is safe for the features."""

    second_weights: PerFeature  # u, which the book calls v. u·x(s) estimates the TD error in s.

    @classmethod
    def safe_step_sizes(cls, run: Any) -> dict[str, float]:
        alpha = super().safe_step_sizes(run)["alpha"]
        return {"alpha": alpha, "beta": 2 * alpha}

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        gamma, rho = 0.0 if terminal else self.gamma, self.rho[s, a]
        delta, expected = r + gamma * self.v(s2) - self.v(s), self.dot(self.second_weights, s)
        self.add(self.weights, s, self.alpha * rho * delta)
        self.add(self.weights, s2, -self.alpha * rho * gamma * expected)
        self.add(self.second_weights, s, self.beta * rho * (delta - expected))
