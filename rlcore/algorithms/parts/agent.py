"""The base class of everything that acts in a world, and the hooks that the loop calls."""

from typing import Annotated, Any, ClassVar

import numpy as np

from rlcore.algorithms.parts.declarations import Fact, Index, Shared
from rlcore.algorithms.parts.produces import Estimates, Produces
from rlcore.algorithms.parts.services import Loop
from rlcore.arrays import Bools, Floats
from rlcore.generator import check_weights, draw_by_weight, pick


class Agent:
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

    gamma: float  # The discount γ.
    max_steps: int  # An episode's step cap.
    n_states: Index
    n_actions: Index
    available: Annotated[Bools, Shared(np.bool_)]  # Whether action a can be taken in state s.
    horizon: Annotated[Index, Fact]  # It is 0 if the world has none.
    base_states: Annotated[Index, Fact]  # `s % base_states` is the state without its t.
    least_reward: Annotated[float, Fact]  # Of any one step, before any noise is added.
    most_reward: Annotated[float, Fact]
    episode: Index  # The episodes that this run has finished.
    t: Index  # The steps finished in this episode, so 0 during the first update.
    steps: int  # The steps finished in this run.
    __loop: Loop

    @classmethod
    def updates_per_step(cls, run: Any) -> int:
        """The most updates that one step takes, given the parameters. It only sizes a job."""
        return 1

    def start_run(self) -> None:
        """Called once, before the first episode."""

    def start_episode(self, s: int) -> None:
        """Called before an episode's first action."""

    def act(self, s: int) -> int:
        """Choose an action in state `s`. By default, every available one is equally likely."""
        return self.__loop.any_action(s, self.random_halves()[1])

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
        return self.__loop.take_next(s2, self.act(s2))

    def random(self) -> float:
        """A number in [0, 1), from the run's own random numbers."""
        return self.__loop.uniform()

    def random_below(self, count: int) -> int:
        """A whole number from 0 to `count` − 1."""
        if not 0 < count < 2**32 or count % 1:
            raise ValueError("`random_below` needs a whole number, from 1 to 2**32 - 1")
        return pick(self.__loop.halves()[1], count)

    def random_normal(self) -> float:
        """A number from the normal distribution with mean 0 and variance 1."""
        return self.__loop.normal()

    def random_gamma(self, shape: float) -> float:
        """A number from the gamma distribution with this shape, and scale 1."""
        return self.__loop.gamma(shape)

    def random_halves(self) -> tuple[int, int]:
        """Two whole numbers below 2³², from one draw. Pass each to `pick` or to `comes_true`."""
        return self.__loop.halves()

    def draw_from(self, weights: Floats) -> int:
        """Draw an action, with chances in proportion to `weights`."""
        check_weights(weights)
        return draw_by_weight(weights, self.random())
