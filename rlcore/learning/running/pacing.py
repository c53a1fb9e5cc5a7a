"""Limiting the time that a task takes, when the cost of one step is not known beforehand."""

import time

from rlcore.stopping import raise_if_stopped

_PORTION_SECONDS = 0.01


class Pace:
    """Offers work in growing portions, until the time or the budget is spent."""

    def __init__(self, seconds: float, budget: int) -> None:
        self._deadline = time.monotonic() + seconds
        self._halfway = self._deadline - seconds / 2
        self._budget = max(budget, 1)
        self._portion = 1
        self._offered_at = 0.0

    @property
    def spent(self) -> bool:
        return self._budget <= 0 or time.monotonic() > self._deadline

    @property
    def half_spent(self) -> bool:
        return self.spent or time.monotonic() > self._halfway

    def begin_with(self, portion: int) -> None:
        """Skip the small first portions, if this much work is known to be quick."""
        self._portion = max(portion, 1)

    def offer(self) -> int:
        """How many steps or iterations to do next. It is at least 1."""
        raise_if_stopped()
        self._offered_at = time.monotonic()
        return max(1, min(self._portion, self._budget))

    def used(self, amount: int) -> None:
        """Count the work that was done, and size the next portion by how long this one took."""
        self._budget -= amount
        seconds = max(time.monotonic() - self._offered_at, 1e-6)
        if amount == self._portion or seconds > 2 * _PORTION_SECONDS:
            self._portion = max(1, min(32 * amount, int(amount * _PORTION_SECONDS / seconds)))
