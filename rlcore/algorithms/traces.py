"""Eligibility traces: passing each error back to the states and actions that led to it."""

import math
from typing import Annotated, Any, Literal

import numpy as np

from rlcore.algorithms.learner import Learner
from rlcore.algorithms.parts.declarations import Index, Table
from rlcore.algorithms.parts.step_sizes import StepSizes
from rlcore.arrays import Records
from rlcore.spec import Share

SMALLEST_TRACE = 1e-6  # A trace that fades below this is dropped, to keep the list short.
# Values that diverge are clipped to this. Otherwise they would become NaN, whose bits differ
# between machines.
LARGEST_VALUE = 1e100

TRACE = np.dtype([("z", "<f8"), ("s", "<u4"), ("a", "<u4")])


def _most_traces(run: Any) -> int:
    return int(min(run.max_steps, run.n_states * run.n_actions))


class Traces(StepSizes):
    """An agent that keeps a list of the traces z(s,a) that are not 0."""

    trace_decay: Share = 0.9
    """λ: an eligibility trace fades by γλ at each step."""
    traces: Literal["replacing", "accumulating", "dutch"] = "replacing"
    """Whether a visit sets its trace to 1, adds 1 to it, or follows the true online method."""

    live_traces: Annotated[Records, Table(_most_traces, dtype=TRACE)]
    n_traces: Index
    old_value: float  # The value of the current state and action, as the previous step saw it.

    @classmethod
    def updates_per_step(cls, run: Any) -> int:
        most, fade = _most_traces(run), max(run.gamma * run.trace_decay, 1e-300)
        return most if fade == 1 else min(most, 3 + int(math.log(SMALLEST_TRACE / most, fade)))

    def start_episode(self, s: int) -> None:
        self.n_traces, self.old_value = 0, 0.0

    def add_to_value(self, s: int, a: int, change: float) -> None:
        """A subclass overrides this to add `change` to its own table, Q or V."""

    def learn(self, s: int, a: int, value: float, r: float, next_value: float) -> None:
        """δ = r + γ next_value − value. Each pair gains α δ z, and then its z fades by γλ."""
        delta = r + self.gamma * next_value - value
        drift = value - self.old_value if self.traces == "dutch" else 0.0  # Section 12.5.
        self.old_value = next_value
        count, own_z, self.n_traces = self.n_traces, 0.0, 0
        for i in range(count):
            trace = self.live_traces[i]
            if trace.s == s and trace.a == a:
                own_z = trace.z
            else:
                self.credit(trace.s, trace.a, trace.z, delta + drift)
        if self.traces == "dutch":
            self.add_to_value(s, a, -self.alpha * drift)
            own_z *= 1 - self.alpha
        self.credit(s, a, 1.0 if self.traces == "replacing" else own_z + 1, delta + drift)

    def credit(self, s: int, a: int, z: float, delta: float) -> None:
        """Update one pair, and put its faded trace back in the list unless it is too small."""
        self.add_to_value(s, a, self.step_size(s, a) * delta * z)
        trace = self.live_traces[self.n_traces]
        trace.s, trace.a, trace.z = s, a, z * (self.gamma * self.trace_decay)
        self.n_traces += int(trace.z >= SMALLEST_TRACE)


class SarsaLambda(Traces, Learner):
    """Passes each SARSA error back along eligibility traces.

    δ = r + γ Q(s′,a′) − Q(s,a), and Q ← Q + α δ z    (section 12.7)
    """

    title = "SARSA(λ)"
    section = (12, 7)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        next_value = 0.0 if terminal else self.q[s2, self.choose_next_action(s2)]
        self.learn(s, a, self.q[s, a], r, next_value)

    def add_to_value(self, s: int, a: int, change: float) -> None:
        self.set_q(s, a, min(max(self.q[s, a] + change, -LARGEST_VALUE), LARGEST_VALUE))


class QLambda(SarsaLambda):
    """Passes each Q-learning error back along traces, which an exploring action cuts.

    δ = r + γ max Q(s′,·) − Q(s,a), and Q ← Q + α δ z    (section 12.10)
    """

    title = "Watkins's Q(λ)"
    section = (12, 10)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        if self.q[s, a] < self.max_q(s):
            # The steps after an exploring action tell us nothing about the greedy policy.
            self.n_traces = 0
        self.learn(s, a, self.q[s, a], r, 0.0 if terminal else self.max_q(s2))
