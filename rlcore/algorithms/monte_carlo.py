"""Monte Carlo control: learning from whole returns, when each episode ends."""

from typing import Annotated, Literal

from rlcore.algorithms.exploration import OneRow
from rlcore.algorithms.learner import Learner
from rlcore.algorithms.parts.declarations import OnlyWith, PerAction
from rlcore.algorithms.parts.schedules import StepSize
from rlcore.algorithms.parts.trajectories import WholeEpisode
from rlcore.generator import draw_by_weight


class Averaging(WholeEpisode):
    """The parameters that Monte Carlo control and Monte Carlo prediction share."""

    alpha: Annotated[StepSize, OnlyWith("sample_average", False)] = 0.1
    visits: Literal["first", "every"] = "first"
    """Whether only the first visit in an episode counts, or every visit."""
    sample_average: bool = False
    """Average all the returns seen so far, instead of stepping by `alpha`."""


class MonteCarlo(Averaging, Learner):
    """Learns from whole returns, when each episode ends.

    Q(s,a) ← Q(s,a) + α [G − Q(s,a)], where G is the return that followed.    (section 5.4)
    """

    title = "Monte Carlo control"
    section = (5, 4)

    last_visit: PerAction  # The last episode, counted from 1, in which the pair was visited.
    samples: PerAction  # How many returns the pair has learned from.

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.remember(s, a, r)
        first_visit = self.last_visit[s, a] <= self.episode
        # The weight is 1 if this step's return is to be learned from, and 0 if it is not.
        self.step_at(self.t).weight = first_visit | (self.visits == "every")
        self.last_visit[s, a] = self.episode + 1

    def end_episode(self, s: int, terminal: bool) -> None:
        g = 0.0 if terminal else self.q[s, self.act(s)]  # Bootstrap after the step cap.
        for t in range(self.t - 1, -1, -1):
            step = self.step_at(t)
            s, a, g = step.s, step.a, step.r + self.gamma * g
            if step.weight:
                self.samples[s, a] += 1
                alpha = 1 / self.samples[s, a] if self.sample_average else self.step_size(s, a)
                self.set_q(s, a, self.q[s, a] + alpha * (g - self.q[s, a]))


class OffPolicyMonteCarlo(WholeEpisode, Learner):
    """Learns the greedy policy from exploring episodes, by weighted importance sampling.

    C(s,a) ← C(s,a) + W, and Q(s,a) ← Q(s,a) + W / C(s,a) [G − Q(s,a)]    (section 5.7)
    """

    title = "Off-policy Monte Carlo"
    section = (5, 7)

    alpha: float  # It is not a parameter here, because the weights set the step size.
    c: PerAction  # C(s,a), the sum of the importance-sampling weights W so far.
    b: OneRow  # The chance of each action under the exploring policy.

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.remember(s, a, r)

    def act(self, s: int) -> int:
        self.action_probabilities(s, self.b)
        a = draw_by_weight(self.b, self.random())
        self.step_at(self.t).weight = self.b[a]  # Keep b(a|s), which W is divided by.
        return a

    def end_episode(self, s: int, terminal: bool) -> None:
        g, w = 0.0 if terminal else self.max_q(s), 1.0
        for t in range(self.t - 1, -1, -1):
            step = self.step_at(t)
            s, a, g = step.s, step.a, step.r + self.gamma * g
            self.c[s, a] += w
            self.set_q(s, a, self.q[s, a] + w / self.c[s, a] * (g - self.q[s, a]))
            if a != self.greedy_action(s):
                break  # The greedy policy never takes this action, so earlier steps have W = 0.
            w = min(w / step.weight, 1e250)  # Without the bound, a long episode would overflow.
