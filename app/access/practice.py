"""Keeping a student's best result from each job, for the teacher's class view.

Results are compared at the layout's own γ and step cap, whatever the job used.
"""

from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection

from app.access.classroom import Best, best_of, record_job_best
from app.compute.fair_semaphore import FairSemaphore
from app.compute.workers import Workers, working_bytes
from app.person import Person
from app.settings import Settings
from app.storage.chunks import read_chunks
from app.storage.database import Database
from app.storage.schema import job_blocks
from rlcore.arrays import Records
from rlcore.learning.plan import Plan
from rlcore.learning.variants import FALLBACK_CAP, Variant
from rlcore.statistics.outputs import Outputs, output_names
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout

_USUAL_SECONDS = 0.5  # Grading that takes longer passes its slot to the next student.


class Practice:
    """Listens to the jobs' runner."""

    def __init__(self, settings: Settings, database: Database, workers: Workers) -> None:
        self._database = database
        self._workers = workers
        self._slots = FairSemaphore(lambda: settings.threads)

    def runs_ended(
        self,
        id: str,
        person: Person,
        layout: Layout,
        connection: Connection,
        variant: Variant,
        results: Records,
    ) -> None:
        """Record the best of the grades that the job has computed, if they can be compared."""
        if _is_practice(person, variant) and not _has_own_rules(variant, layout):
            best = best_of(variant.algorithm.name, variant.gamma, results["grade"])
            record_job_best(connection, id, best)

    async def job_finished(
        self, id: str, person: Person, layout: Layout, plan: Plan
    ) -> Callable[[Connection], None] | None:
        """Grade again the variants that had their own γ or step cap."""
        variants = {
            number: variant
            for number, variant in enumerate(plan.variants)
            if _is_practice(person, variant) and _has_own_rules(variant, layout)
        }
        if not variants:
            return None
        async with (
            self._slots.take(person, seconds=_USUAL_SECONDS),
            self._workers.reserve(person, working_bytes(plan.most_outcomes, layout.n_states)),
        ):
            bests = await self._workers.on_thread(partial(self._regraded, id, variants, layout))
        return lambda connection: record_job_best(connection, id, *bests)

    def _regraded(self, id: str, variants: dict[int, Variant], layout: Layout) -> list[Best]:
        """The best results of some finished variants, given by number, under the layout's rules."""
        world, bests = compile_layout(layout), []
        for number, variant in variants.items():
            name = output_names(variant.produces)[0]
            key: dict[str, str | int] = {"job": id, "variant": number, "kind": name}
            for chunk in read_chunks(self._database.path, job_blocks, key, name, 0, variant.runs):
                raise_if_stopped()
                arrays = {name: chunk.rows.copy()}
                # The class view shows no episode statistics, so they are left out.
                grades = Outputs(variant.produces, world, layout.gamma, arrays, {}).grades(None)
                bests.append(best_of(variant.algorithm.name, layout.gamma, grades))
        return bests


def _is_practice(person: Person, variant: Variant) -> bool:
    """Whether a student learns a policy on the layout itself, and not on another world."""
    changed = variant.layout_numbers or variant.change_steps or variant.family or variant.world
    return variant.algorithm.kind == "learner" and not (person.teacher or changed)


def _has_own_rules(variant: Variant, layout: Layout) -> bool:
    """Whether its grades are at another γ or step cap than the layout's."""
    return (variant.gamma, variant.max_steps) != (layout.gamma, layout.step_cap or FALLBACK_CAP)
