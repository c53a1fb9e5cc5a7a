"""Policy gradient with features: the preference for an action is h(s,a) = θ[a]·x(s)."""

from typing import Annotated, Any

from rlcore.algorithms.exploration import OneRow, softmax
from rlcore.algorithms.linear.agent import PerFeature
from rlcore.algorithms.linear.learner import WeightsPerAction
from rlcore.algorithms.parts.declarations import OnlyWith
from rlcore.algorithms.parts.produces import Produces
from rlcore.algorithms.parts.schedules import PositiveShare
from rlcore.algorithms.parts.trajectories import WholeEpisode
from rlcore.arrays import Floats


class LinearPolicyGradient(WeightsPerAction):
    """An agent whose policy is the softmax of its preferences. Its `weights` are θ.

    π(a|s) grows with exp(θ[a]·x(s)), and v̂(s) = w·x(s).    (equations 13.2 and 13.3)
    """

    produces = Produces("own", linear=True)

    critic_alpha: PositiveShare = None  # type: ignore[assignment]
    """The step size of the state values. By default, one that is safe for the features."""

    critic_weights: PerFeature  # w
    pi: OneRow

    @classmethod
    def safe_step_sizes(cls, run: Any) -> dict[str, float]:
        # A large step can make the policy nearly deterministic, and then it never recovers.
        alpha = 1 / (run.largest_square * max(10, run.largest_return))
        return {"alpha": alpha, "critic_alpha": 0.1 / run.largest_square}

    def action_probabilities(self, s: int, row: Floats) -> None:
        """Write π(·|s) into `row`."""
        self.action_values(s, row)
        softmax(row, 1.0, row)

    def act(self, s: int) -> int:
        self.action_probabilities(s, self.pi)
        return self.draw_from(self.pi)

    def final_policy(self, s: int, probabilities: Floats) -> None:
        self.action_probabilities(s, probabilities)

    def v(self, s: int) -> float:
        """v̂(s) = w·x(s)"""
        return self.dot(self.critic_weights, s)

    def ascend(self, s: int, a: int, weight: float) -> None:
        """θ ← θ + α × weight × ∇ ln π(a|s)    (equation 13.9)

        The gradient is [1 − π(a|s)] x(s) for the action a, and −π(b|s) x(s) for every other b.
        """
        self.action_probabilities(s, self.pi)
        for b in range(self.n_actions):
            self.add(self.weights[b], s, self.alpha * weight * ((b == a) - self.pi[b]))


class LinearReinforce(WholeEpisode, LinearPolicyGradient):
    """Makes each action more likely in proportion to the return that followed it.

    θ ← θ + α γᵗ [G − v̂(s)] ∇ ln π(a|s), where v̂ is 0 without a baseline.    (equation 13.11)
    """

    title = "Linear REINFORCE"
    section = (13, 3)

    baseline: bool = False
    """Whether to learn state values, and subtract them from the returns."""
    critic_alpha: Annotated[PositiveShare, OnlyWith("baseline", True)] = None  # type: ignore[assignment]

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.remember(s, a, r)

    def end_episode(self, s: int, terminal: bool) -> None:
        g = 0.0 if terminal else self.v(s)
        for t in range(self.t - 1, -1, -1):
            step = self.step_at(t)
            step.weight = g = step.r + self.gamma * g  # Keep each step's return G.
        discount = 1.0
        for t in range(self.t):
            step = self.step_at(t)
            delta = step.weight - self.v(step.s)
            if self.baseline:
                self.add(self.critic_weights, step.s, self.critic_alpha * delta)
            self.ascend(step.s, step.a, discount * delta)
            discount *= self.gamma


class LinearActorCritic(LinearPolicyGradient):
    """Makes each action more likely in proportion to its TD error, after every step.

    δ = r + γ v̂(s′) − v̂(s), and θ ← θ + α γᵗ δ ∇ ln π(a|s)    (section 13.5)
    """

    title = "Linear actor–critic"
    section = (13, 5)

    discount: float  # γᵗ

    def start_episode(self, s: int) -> None:
        self.discount = 1.0

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        delta = (r if terminal else r + self.gamma * self.v(s2)) - self.v(s)
        self.add(self.critic_weights, s, self.critic_alpha * delta)
        self.ascend(s, a, self.discount * delta)
        self.discount *= self.gamma
