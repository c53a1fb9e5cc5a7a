"""Whose task runs next, and for how long."""

from collections.abc import Callable

from app.compute.fair_semaphore import FairSemaphore
from rlcore.learning.plan import Plan

_TASK_SECONDS = 0.25
_CHECKPOINT_BYTES_A_SECOND = 16e6  # Tasks lengthen with the checkpoint, or saving would dominate.
_FIRST_SECONDS = 0.1
_FIRST_SLOTS = 2
_SIZES = (40_000, 1_200_000)  # The outcomes up to which a world is small, and middling.


class Slots:
    """A job's first task is short and has slots of its own, so a short job never queues.

    Grading one policy cannot be sliced, and takes seconds on a large world. So each size of world
    has its own slots too. The largest have none for first tasks, as memory would not hold them.
    """

    def __init__(self, slots: Callable[[], int]) -> None:
        self._usual = [FairSemaphore(slots) for _ in range(len(_SIZES) + 1)]
        self._first = [FairSemaphore(lambda: _FIRST_SLOTS) for _ in _SIZES]

    def choose(self, plan: Plan, first: bool) -> tuple[FairSemaphore, float]:
        """Where a job's task waits, and the seconds that it gets."""
        size = sum(plan.most_outcomes > most for most in _SIZES)
        if first and size < len(self._first):
            return self._first[size], _FIRST_SECONDS
        return self._usual[size], _TASK_SECONDS + plan.working_bytes / _CHECKPOINT_BYTES_A_SECOND
