"""Dyna: learning a model of the world, and planning with it between the real steps."""

import math
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from rlcore.algorithms.learner import Learner
from rlcore.algorithms.parts.declarations import Index, Table
from rlcore.algorithms.parts.pair_queue import PairQueue
from rlcore.algorithms.parts.predecessors import NO_PAIR, Predecessors
from rlcore.arrays import Ints, Records
from rlcore.generator import pick
from rlcore.kernel import Record

# What an action did when it was last taken, and at which step of the run that was.
OUTCOME = np.dtype(
    [("r", "<f8"), ("when", "<i8"), ("s2", "<u4"), ("terminal", "?"), ("known", "?")]
)


class ModelBased(Learner):
    """A learner whose model holds the last outcome of each state and action."""

    planning_steps: Annotated[int, Field(ge=0, le=100_000)] = 5
    """Updates from the learned model after each real step."""

    model: Annotated[Records, Table(per_action=True, dtype=OUTCOME)]
    updates: int  # The updates of Q so far. A job can ask for them as a metric.

    @classmethod
    def updates_per_step(cls, run: Any) -> int:
        return 1 + int(run.planning_steps)

    def record(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        """Model(s,a) ← r, s′"""
        outcome: Record = self.model[s, a]
        outcome.r, outcome.s2, outcome.terminal = r, s2, terminal
        outcome.when, outcome.known = self.steps, True

    def target(self, r: float, s2: int, terminal: bool) -> float:
        """Q-learning's target: r + γ max Q(s′,·)."""
        return r if terminal else r + self.gamma * self.max_q(s2)


class DynaQ(ModelBased):
    """Follows each Q-learning update with more updates from a learned model.

    Each planning step draws a state that was visited, and an action tried there.    (section 8.2)
    """

    title = "Dyna-Q"
    section = (8, 2)

    seen: Annotated[Ints, Table(dtype=np.uint32)]  # The first `n_seen` are the states visited.
    n_seen: Index
    tried: Annotated[Ints, Table(per_action=True, dtype=np.uint16)]  # The actions that were tried.
    n_tried: Annotated[Ints, Table(dtype=np.uint16)]  # How many `tried` holds for each state.

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.q[s, a] += self.alpha * (self.target(r, s2, terminal) - self.q[s, a])
        if self.n_tried[s] == 0:
            self.seen[self.n_seen] = s
            self.n_seen += 1
            self.on_first_visit(s)
        self.add_action(s, a)
        self.record(s, a, r, s2, terminal)
        self.updates += 1 + self.planning_steps

        for _ in range(self.planning_steps):
            state_bits, action_bits = self.random_halves()
            s = self.seen[pick(state_bits, self.n_seen)]
            a = self.tried[s, pick(action_bits, self.n_tried[s])]
            outcome: Record = self.model[s, a]
            r = self.planning_reward(outcome)
            self.move_toward(s, a, self.target(r, outcome.s2, outcome.terminal))

    def add_action(self, s: int, a: int) -> None:
        """Let planning draw this action."""
        if not self.model[s, a].known:
            self.tried[s, self.n_tried[s]] = a
            self.n_tried[s] += 1

    def on_first_visit(self, s: int) -> None:
        """A subclass can prepare its model of a new state here."""

    def planning_reward(self, outcome: Record) -> float:
        return float(outcome.r)


class DynaQPlus(DynaQ):
    """Dyna-Q with a bonus for actions that were not tried for a long time, to notice changes.

    Planning uses the reward r + κ √τ, where τ counts the steps since the last try.   (section 8.3)
    """

    title = "Dyna-Q+"
    section = (8, 3)

    kappa: Annotated[float, Field(ge=0, le=1e12)] = 0.001
    """κ: the weight of the bonus for an action that was not tried for a long time."""

    def on_first_visit(self, s: int) -> None:
        """Plan with the untried actions too, as if they stayed in place and paid nothing."""
        for a in range(self.n_actions):
            if self.available[s, a]:
                self.add_action(s, a)
                self.model[s, a].s2, self.model[s, a].known = s, True

    def planning_reward(self, outcome: Record) -> float:
        return float(outcome.r + self.kappa * math.sqrt(self.steps - outcome.when))


class PrioritizedSweeping(ModelBased, PairQueue, Predecessors):
    """Plans backward from the values that changed, with the largest error first.

    A pair's priority is |r + γ max Q(s′,·) − Q(s,a)|.    (section 8.4)
    """

    title = "Prioritized sweeping"
    section = (8, 4)

    planning_steps: Annotated[int, Field(ge=1, le=100_000)] = 5  # It learns only by planning.
    priority_threshold: Annotated[float, Field(ge=0, le=1e12)] = 0.0001
    """θ: a state and action join the queue only if their error is larger than this."""

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        self.record(s, a, r, s2, terminal)
        self.set_successor(s, a, s2)
        self.consider(s, a)
        for _ in range(self.planning_steps):
            if self.queue_length == 0:
                break
            s, a = self.pop_most_urgent()
            self.move_toward(s, a, self.modelled_target(s, a))
            self.updates += 1
            pair = self.first_predecessor(s)
            while pair != NO_PAIR:
                self.consider(pair // self.n_actions, pair % self.n_actions)
                pair = self.next_predecessor(pair)

    def modelled_target(self, s: int, a: int) -> float:
        outcome: Record = self.model[s, a]
        return self.target(outcome.r, outcome.s2, outcome.terminal)

    def consider(self, s: int, a: int) -> None:
        """Put the pair in the queue if its priority is above the threshold."""
        priority = abs(self.modelled_target(s, a) - self.q[s, a])
        if priority > self.priority_threshold:
            self.push(s, a, priority)
