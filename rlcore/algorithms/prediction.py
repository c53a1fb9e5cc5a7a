"""Prediction: following a fixed policy, and estimating the value of each state under it."""

from typing import Annotated

import numpy as np
from pydantic import Field

from rlcore.algorithms.monte_carlo import Averaging
from rlcore.algorithms.parts.declarations import PerState, Shared, Table
from rlcore.algorithms.parts.fixed_policies import FixedPolicy
from rlcore.algorithms.parts.produces import Estimates, Produces
from rlcore.algorithms.parts.sliding_returns import SlidingReturns
from rlcore.algorithms.parts.step_sizes import StepSizes
from rlcore.algorithms.traces import LARGEST_VALUE, Traces
from rlcore.arrays import Floats
from rlcore.generator import draw_by_weight


class Predictor(StepSizes):
    """An agent with a table `v` of state values. It counts its visits to a state under action 0."""

    produces = Produces("given", state_values=Estimates("v"), metrics=("errors",))

    policy: FixedPolicy = "random"
    """The policy to follow: `random`, `optimal`, `{"actions": …}` or `{"probabilities": …}`."""
    initial_v: Annotated[float, Field(ge=-1e12, le=1e12)] = 0.0
    """The value that every state starts with."""

    v: Annotated[Floats, Table(start="initial_v")]
    pi: Annotated[Floats, Shared(np.float64)]  # The policy's probabilities.

    def act(self, s: int) -> int:
        return draw_by_weight(self.pi[s], self.random()) if self.n_actions > 1 else 0


class MonteCarloPrediction(Averaging, Predictor):
    """Estimates a policy's values from whole returns.

    V(s) ← V(s) + α [G − V(s)], where G is the return that followed.    (section 5.1)
    """

    title = "Monte Carlo prediction"
    section = (5, 1)

    last_visit: PerState  # The last episode, counted from 1, in which the state was visited.
    samples: PerState  # How many returns the state has learned from.

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.remember(s, a, r)
        first_visit = self.last_visit[s] <= self.episode
        # The weight is 1 if this step's return is to be learned from, and 0 if it is not.
        self.step_at(self.t).weight = first_visit | (self.visits == "every")
        self.last_visit[s] = self.episode + 1

    def end_episode(self, s: int, terminal: bool) -> None:
        g = 0.0 if terminal else self.v[s]
        for t in range(self.t - 1, -1, -1):
            step = self.step_at(t)
            s, g = step.s, step.r + self.gamma * g
            if step.weight:
                self.samples[s] += 1
                alpha = 1 / self.samples[s] if self.sample_average else self.step_size(s, 0)
                self.v[s] += alpha * (g - self.v[s])


class TD0(Predictor):
    """Estimates a policy's values from one reward and the next state's estimate.

    V(s) ← V(s) + α [r + γ V(s′) − V(s)]    (equation 6.2)
    """

    title = "TD(0)"
    section = (6, 1)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        target = r if terminal else r + self.gamma * self.v[s2]
        self.v[s] += self.alpha * (target - self.v[s])


class NStepTD(SlidingReturns, Predictor):
    """Estimates a policy's values from n rewards and the estimate of the state after them.

    G = r₁ + γ r₂ + … + γⁿ⁻¹ rₙ + γⁿ V(sₙ), and V(s) ← V(s) + α [G − V(s)]
    (equations 7.1 and 7.2)
    """

    title = "n-step TD"
    section = (7, 1)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.remember(s, a, r)
        self.tail = 0.0 if terminal else self.v[s2]
        self.learn_what_is_due()

    def learn(self, tau: int, g: float) -> None:
        s = self.step_at(tau).s
        self.v[s] += self.step_size(s, 0) * (g - self.v[s])


class TDLambda(Traces, Predictor):
    """Estimates a policy's values by passing each TD error back along eligibility traces.

    δ = r + γ V(s′) − V(s), and V ← V + α δ z    (section 12.2)
    """

    title = "TD(λ)"
    section = (12, 2)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.learn(s, 0, self.v[s], r, 0.0 if terminal else self.v[s2])

    def add_to_value(self, s: int, a: int, change: float) -> None:
        self.v[s] = min(max(self.v[s] + change, -LARGEST_VALUE), LARGEST_VALUE)
