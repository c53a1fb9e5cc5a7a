"""How another feature hears of a job's results, so that the runner need not know that feature."""

from collections.abc import Callable
from typing import Protocol

from sqlalchemy import Connection

from app.person import Person
from rlcore.arrays import Records
from rlcore.learning.plan import Plan
from rlcore.learning.variants import Variant
from rlcore.worlds.layout import Layout


class Listener(Protocol):
    def runs_ended(
        self,
        id: str,
        person: Person,
        layout: Layout,
        connection: Connection,
        variant: Variant,
        results: Records,
    ) -> None:
        """Called in the transaction that stores more of a variant's results, with all so far."""

    async def job_finished(
        self, id: str, person: Person, layout: Layout, plan: Plan
    ) -> Callable[[Connection], None] | None:
        """Called after the last run. The job succeeds once the change that it gives is written."""
