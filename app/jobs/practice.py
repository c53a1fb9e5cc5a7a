"""A student's best result from a job, for the teacher's class view.

Results are compared at the layout's own γ and step cap, whatever the job used.
"""

from collections.abc import Iterator
from pathlib import Path

from app.access.classroom import Best, best_of
from app.storage.chunks import read_chunks
from app.storage.schema import job_blocks
from rlcore.learning.variants import FALLBACK_CAP, Variant
from rlcore.statistics.outputs import Outputs, output_names
from rlcore.stopping import raise_if_stopped
from rlcore.worlds.compiler import compile_layout
from rlcore.worlds.layout import Layout


def is_practice(variant: Variant) -> bool:
    """Whether it learns a policy on the layout itself, and not on a changed copy."""
    return variant.algorithm.kind == "learner" and not (
        variant.layout_numbers or variant.change_steps
    )


def has_own_rules(variant: Variant, layout: Layout) -> bool:
    """Whether its grades are at another γ or step cap than the layout's."""
    return (variant.gamma, variant.max_steps) != (layout.gamma, layout.step_cap or FALLBACK_CAP)


def regraded(database: Path, id: str, variants: dict[int, Variant], layout: Layout) -> list[Best]:
    """The best results of some finished variants, given by number, under the layout's rules."""

    def results() -> Iterator[Best]:
        world = compile_layout(layout)
        for number, variant in variants.items():
            name = output_names(variant.produces)[0]
            key: dict[str, str | int] = {"job": id, "variant": number, "kind": name}
            for chunk in read_chunks(database, job_blocks, key, name, 0, variant.runs):
                raise_if_stopped()
                outputs = Outputs(
                    variant.produces, world, layout.gamma, {name: chunk.rows.copy()}, {}
                )
                # The class view shows no episode statistics, so they are left out.
                yield best_of(variant.algorithm.name, layout.gamma, outputs.grades(None))

    return list(results())
