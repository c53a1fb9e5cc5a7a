"""What the loop does for the base classes of the learners.

A base class reaches these through `self.__loop`. Python gives a name with two leading underscores
to that one class, so a subclass can use any private name of its own. All the private names in this
folder are written that way.
"""

from typing import Protocol

from rlcore.arrays import Floats


class Loop(Protocol):
    """`rlcore/learning/lockstep/run_state.py` implements it."""

    restricted: bool  # Whether any state lacks an action.
    visits: Floats  # N(s,a). It is counted only if α or the exploration depends on it.
    alpha_power: float  # It is 0 unless α depends on the number of visits.

    def uniform(self) -> float:
        """A random number in [0, 1)."""

    def normal(self) -> float:
        """A standard normal number."""

    def gamma(self, shape: float) -> float:
        """A gamma number with scale 1."""

    def halves(self) -> tuple[int, int]:
        """The high and the low 32 bits of a random number."""

    def any_action(self, s: int, half: int) -> int:
        """One of the available actions, chosen by 32 random bits."""

    def take_next(self, s: int, a: int) -> int:
        """Take this action in the next step, without calling `act`."""

    def alpha_by_visits(self, s: int, a: int) -> float:
        """1 / N(s,a)^`alpha_power`"""

    def note_greedy(self, s: int) -> None:
        """Note the state's greedy action before it changes, for `episodes_to_converge`."""
