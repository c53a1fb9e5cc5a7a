"""Control with features: SARSA, Q-learning, and SARSA with eligibility traces."""

import math
from typing import Annotated, Any

import numpy as np

from rlcore.algorithms.linear.learner import LinearLearner
from rlcore.algorithms.parts.declarations import Index, Table
from rlcore.algorithms.parts.trajectories import RecentSteps
from rlcore.algorithms.traces import SMALLEST_TRACE
from rlcore.arrays import Floats, Records
from rlcore.spec import Share

WEIGHT = np.dtype([("a", "<u4"), ("i", "<u4")])  # The action and the feature of a weight.


class SemiGradientSarsa(RecentSteps, LinearLearner):
    """Learns from n rewards, and the estimate of the next action that it takes.

    G = r₁ + … + γⁿ⁻¹ rₙ + γⁿ q̂(sₙ,aₙ), and w[a] ← w[a] + α [G − q̂(s,a)] x(s)
    (equations 10.4 and 10.5)
    """

    title = "Semi-gradient SARSA"
    section = (10, 1)

    n_steps: int = 1

    @classmethod
    def updates_per_step(cls, run: Any) -> int:
        return int(run.n_steps + run.n_active // 4)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.remember(s, a, r)
        self.tail = 0.0 if terminal else self.q(s2, self.choose_next_action(s2))
        self.learn_what_is_due()

    def learn(self, tau: int, g: float) -> None:
        self.move_toward(self.step_at(tau).s, self.step_at(tau).a, g)


class SemiGradientQLearning(LinearLearner):
    """Learns from the best next action, whichever it takes. It is off-policy, so it may diverge.

    w[a] ← w[a] + α [r + γ max q̂(s′,·) − q̂(s,a)] x(s)    (section 11.1)
    """

    title = "Semi-gradient Q-learning"
    section = (11, 1)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.move_toward(s, a, r if terminal else r + self.gamma * self.max_q(s2))


class WeightTraces(LinearLearner):
    """A learner with a trace z for each weight. It keeps a list of those that are not 0."""

    trace_decay: Share = 0.9
    """λ: an eligibility trace fades by γλ at each step."""

    z: Annotated[Floats, Table(shape=("actions", "features"))]
    live: Annotated[Records, Table(lambda run: run.n_actions * run.n_features, dtype=WEIGHT)]
    n_live: Index

    @classmethod
    def updates_per_step(cls, run: Any) -> int:
        most, fade = run.n_actions * run.n_features, max(run.gamma * run.trace_decay, 1e-300)
        steps = most if fade == 1 else 1 + math.log(SMALLEST_TRACE, fade)
        return 1 + int(min(most, run.n_active * steps)) // 2

    def clear_traces(self) -> None:
        for k in range(self.n_live):
            self.z[self.live[k].a, self.live[k].i] = 0.0
        self.n_live = 0

    def add_to_traces(self, s: int, a: int, amount: float) -> None:
        """z[a] ← z[a] + amount × x(s). Call it once before each `credit`."""
        for i in self.active(s)[0]:
            if self.z[a, i] == 0:
                self.live[self.n_live].a, self.live[self.n_live].i = a, i
                self.n_live += 1
        self.add(self.z[a], s, amount)

    def credit(self, amount: float) -> None:
        """w ← w + amount × z, and then z ← γλ z. A trace that has become tiny is dropped."""
        weights, z, live = self.weights, self.z, self.live
        kept, fade = 0, self.gamma * self.trace_decay
        for k in range(self.n_live):
            a, i = live[k].a, live[k].i
            weights[a, i] += amount * z[a, i]
            is_kept = abs(z[a, i] * fade) >= SMALLEST_TRACE
            z[a, i] = z[a, i] * fade if is_kept else 0.0
            live[kept].a, live[kept].i = a, i
            kept += int(is_kept)
        self.n_live = kept


class TrueOnlineSarsaLambda(WeightTraces):
    """Passes each SARSA error back along dutch traces, as the online λ-return would.

    z ← γλ z + (1 − α γλ z·x) x, and w ← w + α (δ + Q − Q_old) z − α (Q − Q_old) x
    (section 12.7)
    """

    title = "True online SARSA(λ)"
    section = (12, 7)

    old_q: float  # The estimate of the current state and action, as the previous step saw it.

    def start_episode(self, s: int) -> None:
        self.clear_traces()
        self.old_q = 0.0

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        q, next_q = self.q(s, a), 0.0 if terminal else self.q(s2, self.choose_next_action(s2))
        delta, drift = r + self.gamma * next_q - q, q - self.old_q
        self.add_to_traces(s, a, 1 - self.alpha * self.dot(self.z[a], s))
        self.add(self.weights[a], s, -self.alpha * drift)
        self.credit(self.alpha * (delta + drift))
        self.old_q = next_q
