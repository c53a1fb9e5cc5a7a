"""Remembering the steps of an episode until it is time to learn from them."""

from typing import Annotated, Any

import numpy as np
from pydantic import Field

from rlcore.algorithms.parts.agent import Agent
from rlcore.algorithms.parts.declarations import Table
from rlcore.arrays import Records
from rlcore.kernel import Record, index
from rlcore.refusal import Refusal

LONGEST_EPISODE = 5_000_000

# A learner may keep any number of its own in `weight`, such as the step's return.
STEP = np.dtype([("s", "<u4"), ("a", "<u4"), ("r", "<f8"), ("weight", "<f8")])


def _whole_episode(run: Any) -> int:
    if run.max_steps > LONGEST_EPISODE:
        detail = (
            f"Monte Carlo keeps a whole episode; set `max_steps` to {LONGEST_EPISODE:,} or less"
        )
        raise Refusal("episode_too_long", detail, "max_steps")
    return int(run.max_steps)


def _ring(run: Any) -> int:
    """Room for `n_steps` steps. With a power of two, finding a step's place needs no division."""
    return 1 << (int(min(run.n_steps, run.max_steps)) - 1).bit_length()


class Remembering(Agent):
    """An agent that remembers steps of the episode."""

    def step_at(self, t: int) -> Record:
        """The state `s`, action `a` and reward `r` of the episode's step `t`."""
        raise NotImplementedError

    def remember(self, s: int, a: int, r: float) -> None:
        step = self.step_at(self.t)
        step.s, step.a, step.r = s, a, r


class WholeEpisode(Remembering):
    """An agent that remembers every step of the episode."""

    __trajectory: Annotated[Records, Table(_whole_episode, dtype=STEP)]

    def step_at(self, t: int) -> Record:
        return self.__trajectory[t]


class RecentSteps(Remembering):
    """An agent that remembers only the last `n_steps` steps."""

    n_steps: Annotated[int, Field(ge=1, le=1000)] = 4
    """How many rewards an update adds up before it bootstraps."""

    tail: float  # The estimated value after the latest step. Returns bootstrap from it.
    __trajectory: Annotated[Records, Table(_ring, dtype=STEP)]

    @classmethod
    def updates_per_step(cls, run: Any) -> int:
        return int(run.n_steps)

    def step_at(self, t: int) -> Record:
        return self.__trajectory[index(t & (len(self.__trajectory) - 1))]

    def learn(self, tau: int, g: float) -> None:
        """A subclass moves the value of step τ toward the return `g` here."""

    def learn_what_is_due(self) -> None:
        """Update the step that now has n rewards."""
        tau = self.t + 1 - self.n_steps
        if tau >= 0:
            self.learn(tau, self.return_from(tau))

    def return_from(self, tau: int) -> float:
        """The discounted rewards from step τ to the latest, and then `tail` (equation 7.1)."""
        g = self.tail
        for t in range(self.t, tau - 1, -1):
            g = self.step_at(t).r + self.gamma * g
        return g

    def add_up_rewards(self, first: int, last: int, g: float) -> None:
        """Give each of these steps its return as `weight`, if `g` is the value after the last."""
        for t in range(last, first - 1, -1):
            step = self.step_at(t)
            step.weight = g = step.r + self.gamma * g

    def end_episode(self, s: int, terminal: bool) -> None:
        """Update the last few steps, which have fewer than n rewards after them."""
        first = max(self.t + 1 - self.n_steps, 0)
        self.add_up_rewards(first, self.t - 1, self.tail)
        for tau in range(first, self.t):
            self.learn(tau, self.step_at(tau).weight)
