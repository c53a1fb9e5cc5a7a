"""Learners of a user's own, for the benchmark's server to load."""

from rlcore.algorithms import Learner, PerAction


class MyQLearning(Learner):
    """The built-in Q-learning, written again, so that it takes the same steps."""

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        target = r if terminal else r + self.gamma * self.max_q(s2)
        self.q[s, a] += self.alpha * (target - self.q[s, a])


class CountBonus(Learner):
    """Q-learning with a bonus for rarely tried actions."""

    bonus: float = 0.5
    visits: PerAction

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.visits[s, a] += 1
        target = r + self.bonus / self.visits[s, a] ** 0.5
        if not terminal:
            target += self.gamma * self.max_q(s2)
        self.q[s, a] += self.alpha * (target - self.q[s, a])
