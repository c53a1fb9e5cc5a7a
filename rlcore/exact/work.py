"""A limit on work, counted in operations and not in seconds, so that every machine agrees."""

from typing import NoReturn

from rlcore.refusal import Refusal
from rlcore.stopping import raise_if_stopped

WORK_LIMIT = 24_000_000_000
_ROUND = 500_000  # The Python code around each round of kernels counts as this many operations.


class OverLimit(Refusal):
    """A computation was given up because it would exceed the work limit."""


class WorkBudget:
    """What is left of the work limit."""

    def __init__(self) -> None:
        self.left = WORK_LIMIT

    def spend(self, operations: int) -> None:
        """Count some work that was done. This is also a place where the work can be stopped."""
        raise_if_stopped()
        self.left -= operations + _ROUND
        if self.left < 0:
            self.give_up()

    def give_up(self) -> NoReturn:
        detail = "the exact values would take more than the work limit; use a lower `gamma`"
        raise OverLimit("too_much_work", detail, "gamma")
