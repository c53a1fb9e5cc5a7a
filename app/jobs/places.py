"""Whose stint runs next, and for how long."""

from collections.abc import Callable

from app.compute.fair_semaphore import Turns
from rlcore.learning.plan import Plan

_STINT_SECONDS = 0.25
_CHECKPOINT_BYTES_A_SECOND = 16e6  # Stints lengthen with the checkpoint, or saving would dominate.
_FIRST_SECONDS = 0.1
_FIRST_PLACES = 2
_SIZES = (40_000, 1_200_000)  # The outcomes up to which a world is small, and middling.


class Places:
    """A job's first stint is short and has places of its own, so a short job never queues.

    Grading one policy cannot be sliced, and takes seconds on a large world. So each size of world
    has its own places too. The largest have none for first stints, as memory would not hold them.
    """

    def __init__(self, slots: Callable[[], int]) -> None:
        self._usual = [Turns(slots) for _ in range(len(_SIZES) + 1)]
        self._first = [Turns(lambda: _FIRST_PLACES) for _ in _SIZES]

    def choose(self, plan: Plan, first: bool) -> tuple[Turns, float]:
        """Where a job's stint waits, and the seconds that it gets."""
        size = sum(plan.most_outcomes > most for most in _SIZES)
        if first and size < len(self._first):
            return self._first[size], _FIRST_SECONDS
        return self._usual[size], _STINT_SECONDS + plan.working_bytes / _CHECKPOINT_BYTES_A_SECOND
