"""The base class of everything that acts in a world, and the hooks that the loop calls."""

from typing import Annotated, Any, ClassVar

import numpy as np

from rlcore.algorithms.parts.declarations import Index, Shared
from rlcore.algorithms.parts.generator import RandomNumbers, pick
from rlcore.algorithms.parts.produces import Estimates, Produces
from rlcore.algorithms.parts.ranking import random_available
from rlcore.arrays import Bools, Floats
from rlcore.kernel import index

NO_ACTION = -1


class UnavailableAction(Exception):
    """`act` returned something other than an available action."""


class Agent(RandomNumbers):
    """One run of an algorithm. In each episode, the loop does this:

        start_episode(s)
        until the episode ends:
            a = act(s)
            the world returns r, s2 and terminal
            update(s, a, r, s2, terminal)
        end_episode(s2, terminal)

    After a `terminal` step the future value is 0. A step that only reaches the step cap is not
    terminal, so a learner should bootstrap from it.

    A subclass declares what it needs with annotations. One with a default is a parameter. One with
    a `Table`, such as `PerAction`, is an array. Any other is a variable that starts at 0.
    """

    title: ClassVar[str]
    section: ClassVar[tuple[int, ...]]  # Where the textbook describes it.
    produces: ClassVar[Produces] = Produces("greedy", action_values=Estimates("q"))
    _users_own: ClassVar[bool] = False

    gamma: float  # The discount γ.
    max_steps: int  # An episode's step cap.
    n_states: Index
    n_actions: Index
    available: Annotated[Bools, Shared(np.bool_)]  # Whether action a can be taken in state s.
    restricted: bool  # Whether any state lacks an action.
    episode: Index  # The episodes that this run has finished.
    t: Index  # The steps finished in this episode, so 0 during the first update.
    steps: int  # The steps finished in this run.
    _next_action: int
    _counts_visits: bool
    _acts_from_sets: bool  # Whether the loop calls `_choose_from_sets` in place of `_choose`.

    def __init_subclass__(cls) -> None:
        cls._users_own = not cls.__module__.startswith("rlcore.algorithms.")

    @classmethod
    def updates_per_step(cls, run: Any) -> int:
        """The most updates that one step takes, given the parameters. It only sizes a job."""
        return 1

    def start_episode(self, s: int) -> None:
        """Called before an episode's first action."""

    def act(self, s: int) -> int:
        """Choose an action in state `s`. By default, every available one is equally likely."""
        choice_bits = self.random_halves()[1]
        if self.restricted:
            return random_available(self.available[s], choice_bits)
        return pick(choice_bits, self.n_actions)

    def update(self, s: int, a: int, r: float, s2: int, terminal: bool) -> None:
        """Learn from one step: action `a` in state `s` paid `r`, and led to state `s2`."""

    def end_episode(self, s: int, terminal: bool) -> None:
        """Called after an episode's last update, with the state where it ended."""

    def final_policy(self, s: int, probabilities: Floats) -> None:
        """Override this to be graded on a policy other than the greedy one.

        Write the chance of each action in state `s` into `probabilities`, which starts at 0.
        """

    def choose_next_action(self, s2: int) -> int:
        """Choose the next step's action now, during `update`. The loop will take it."""
        self._next_action = a2 = self._checked(s2, self.act(s2))
        return a2

    def draw_from(self, weights: Floats) -> int:
        """Draw an action, with chances in proportion to `weights`."""
        total = 0.0
        for weight in weights:
            total += weight
        remaining, chosen = self.random() * total, 0
        for action in range(len(weights)):
            if weights[action] > 0 and remaining >= 0:
                remaining, chosen = remaining - weights[action], action
        return index(chosen)

    def _look_at(self, s: int) -> None:
        """A base class keeps its notes here. It runs before each action, whatever `act` does."""

    def _choose(self, s: int) -> int:
        """The action that `choose_next_action` has already chosen, or else one from `act`."""
        planned, self._next_action = self._next_action, NO_ACTION
        return self._checked(s, self.act(s)) if planned == NO_ACTION else index(planned)

    def _note_choice(self, s: int) -> None:
        """Called before `update`, to write down what `_choose_from_sets` has found."""

    def _choose_from_sets(self) -> int:
        """A faster `_choose`, for the learners that have one."""
        return 0

    def _checked(self, s: int, a: int) -> int:
        """The world's table is read without bounds checks, so a user's action is checked here."""
        if self._users_own and not (0 <= a < self.n_actions and self.available[s, a]):
            raise UnavailableAction
        return index(a)

    def _before_update(self, s: int, a: int) -> None:
        """Called before `update` if `_counts_visits`, so that a base class can count the visit."""
