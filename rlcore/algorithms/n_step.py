"""n-step methods: adding up several rewards before bootstrapping."""

from rlcore.algorithms.learner import Learner
from rlcore.algorithms.parts.trajectories import RecentSteps


class NStepSarsa(RecentSteps, Learner):
    """Adds up n rewards, and then bootstraps from the next action that it takes.

    G = r₁ + γ r₂ + … + γⁿ⁻¹ rₙ + γⁿ Q(sₙ,aₙ), and Q(s,a) ← Q(s,a) + α [G − Q(s,a)]
    (equations 7.4 and 7.5)
    """

    title = "n-step SARSA"
    section = (7, 2)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.remember(s, a, r)
        self.tail = 0.0 if terminal else self.q[s2, self.choose_next_action(s2)]
        self.learn_what_is_due()

    def learn(self, tau: int, g: float) -> None:
        self.move_toward(self.step_at(tau).s, self.step_at(tau).a, g)


class TreeBackup(RecentSteps, Learner):
    """Learns the greedy policy from n steps, without importance sampling.

    G = r + γ Σ_{a ≠ a′} π(a|s′) Q(s′,a) + γ π(a′|s′) G′, where π is greedy.    (equation 7.16)

    So the return follows the episode while its actions are greedy, and otherwise takes max Q.
    """

    title = "n-step Tree Backup"
    section = (7, 5)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.remember(s, a, r)
        self.tail = 0.0 if terminal else self.max_q(s2)
        if self.t + 1 >= self.n_steps:
            self.back_up(self.t + 1 - self.n_steps, self.t + 1)

    def end_episode(self, s: int, terminal: bool) -> None:
        for tau in range(max(self.t + 1 - self.n_steps, 0), self.t):
            self.back_up(tau, self.t)

    def back_up(self, tau: int, stop: int) -> None:
        """Update the Q-value of step τ, using the rewards of steps τ to `stop` − 1."""
        g = self.tail
        for t in range(stop - 1, tau, -1):
            step = self.step_at(t)
            greedy = step.a == self.greedy_action(step.s)
            g = step.r + self.gamma * g if greedy else self.max_q(step.s)
        step = self.step_at(tau)
        self.move_toward(step.s, step.a, step.r + self.gamma * g)
