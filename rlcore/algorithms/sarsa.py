"""SARSA, and its variant that averages over the next action."""

from rlcore.algorithms.learner import Learner


class Sarsa(Learner):
    """Learns from the next action that it takes, even when that action explores.

    Q(s,a) ← Q(s,a) + α [r + γ Q(s′,a′) − Q(s,a)]    (equation 6.7)
    """

    title = "SARSA"
    section = (6, 4)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        target = r if terminal else r + self.gamma * self.q[s2, self.choose_next_action(s2)]
        self.q[s, a] += self.alpha * (target - self.q[s, a])


class ExpectedSarsa(Learner):
    """Learns from all the next actions, each weighted by its chance of being taken.

    Q(s,a) ← Q(s,a) + α [r + γ Σ π(a′|s′) Q(s′,a′) − Q(s,a)]    (equation 6.9)
    """

    title = "Expected SARSA"
    section = (6, 6)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        target = r if terminal else r + self.gamma * self.expected_q(s2)
        self.q[s, a] += self.alpha * (target - self.q[s, a])
