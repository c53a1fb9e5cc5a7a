"""Policy iteration."""

import numpy as np

from rlcore.algorithms.parts.planner import Planner
from rlcore.arrays import Floats, Ints
from rlcore.exact.chains.chain import Policy, whole_chain
from rlcore.exact.chains.linear_solve import linear_solve
from rlcore.exact.solver.choices import Choices, first_of, states_with
from rlcore.exact.solver.finiteness import finiteness_of
from rlcore.exact.solver.ties import best_actions
from rlcore.exact.work import WorkBudget


class PolicyIteration(Planner):
    """Evaluates a policy exactly and then improves it, until it stays the same.

    V ← the solution of V = R + γ P V for the policy, and then
    π(s) ← argmax_a Σ p(s′, r | s, a) [r + γ V(s′)]    (section 4.3)
    """

    title = "Policy iteration"
    section = (4, 3)

    def iterate(self, most: int) -> tuple[Floats, bool]:
        table, states = self.world.table, np.arange(self.world.table.n_states)
        unset = table.acts & ~table.available[states, self.actions]  # Action 0 may be unavailable.
        self.actions[unset] = first_of(table.available[unset])
        self.evaluate()

        # Replace an action only by a strictly better one, or tied actions could alternate for ever.
        best, residual = best_actions(table, self.values, self.gamma)
        improved = np.where(table.acts & ~best[states, self.actions], first_of(best), self.actions)
        if self.gamma == 1:
            self.escape_loops(improved)
        stable = np.array_equal(improved[table.acts], self.actions[table.acts])
        self.actions[table.acts] = improved[table.acts]
        return np.array([residual]), stable

    def evaluate(self) -> None:
        """Solve for the policy's values. At γ = 1 a value may be ±∞ or NaN. Walls get 0."""
        chain = whole_chain(self.world.table, Policy(self.actions))
        solved = linear_solve(chain, self.gamma)
        if np.isnan(solved.steps).any():
            WorkBudget().give_up()
        self.values[:] = 0
        self.values[chain.states] = solved.values

    def escape_loops(self, improved: Ints) -> None:
        """Without discount, looking one step ahead misses two kinds of improvement.

        If every next state is worth −∞, all actions look equal, even if one leads to a way out.
        And a loop whose rewards are all 0 only ties with a negative value, although it is better.
        """
        choices = Choices(self.world.table)
        if (lost := ~(self.values > -np.inf)).any():
            finiteness = finiteness_of(choices, WorkBudget())
            saved = lost & (finiteness.safe.any(axis=1) | finiteness.unbounded)
            improved[lost] = np.where(saved, finiteness.actions, self.actions)[lost]
        if np.array_equal(improved, self.actions):
            resting = choices.resting()
            losing = states_with(resting & (self.values < 0)[:, None])
            improved[losing] = first_of(resting[losing])

    def policy(self, converged: bool) -> Ints:
        """Improvement keeps any tied action, so break the final policy's ties toward the goals."""
        return super().policy(converged) if converged else self.actions.copy()
