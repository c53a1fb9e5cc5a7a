"""Q-learning, and its variant with two tables."""

from rlcore.algorithms.exploration import QTable
from rlcore.algorithms.learner import Learner
from rlcore.generator import pick
from rlcore.ranking import random_best


class QLearning(Learner):
    """Learns from the best next action, whichever action it takes.

    Q(s,a) ← Q(s,a) + α [r + γ max Q(s′,·) − Q(s,a)]    (equation 6.8)
    """

    title = "Q-learning"
    section = (6, 5)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        best_next = self.max_q(s2)
        target = r + self.gamma * (0.0 if terminal else best_next)
        self.q[s, a] += self.alpha * (target - self.q[s, a])


class DoubleQLearning(Learner):
    """Lets one table choose the next action and another table value it, to avoid overestimating.

    Q₁(s,a) ← Q₁(s,a) + α [r + γ Q₂(s′, argmax Q₁(s′,·)) − Q₁(s,a)]    (equation 6.10)

    At each step, a coin decides which table is Q₁. The agent acts on the mean of the two.
    """

    title = "Double Q-learning"
    section = (6, 7)

    heads: QTable  # The two Q-tables are named after the sides of the coin.
    tails: QTable

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        coin, tie_break = self.random_halves()
        q1, q2 = (self.heads, self.tails) if pick(coin, 2) == 0 else (self.tails, self.heads)
        target = r if terminal else r + self.gamma * q2[s2, random_best(q1[s2], tie_break)]
        q1[s, a] += self.alpha * (target - q1[s, a])
        self.q[s, a] = (q1[s, a] + q2[s, a]) / 2
