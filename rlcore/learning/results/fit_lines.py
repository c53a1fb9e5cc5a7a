"""The reference lines of the metric `weighted_errors`: the best fit, and TD's fixed point."""

from dataclasses import dataclass

from pydantic_core import to_json

from rlcore.approximation.projection import ProjectionSpec, project
from rlcore.cache import remember
from rlcore.learning.variants import Variant
from rlcore.refusal import Refusal
from rlcore.worlds.features.matrix import features_digest
from rlcore.worlds.layout import Layout


@dataclass(frozen=True)
class FitLines:
    best: float | None = None
    fixed_point: float | None = None
    nbytes: int = 0


def fit_lines(variants: list[Variant], layout: Layout) -> FitLines:
    """The errors that `/projection` gives, if they are the same for all these variants' runs."""
    questions = [_question(variant, layout) for variant in variants]
    keys = {question and question[0] for question in questions}
    if len(keys) != 1 or (question := questions[0]) is None:
        return FitLines()
    key, own_layout, spec = question

    def find() -> FitLines:
        try:
            found = project(own_layout, spec, variants[0].world or 0)
        except Refusal:  # There are too many features to project. The curve is still worth showing.
            return FitLines()
        # If TD does not converge, its fixed point is no place where a curve could settle.
        settles = found.fixed_point if found.stable else None
        return FitLines(*(fit and fit.error for fit in (found.best, settles)))

    return remember(key, find)


def _question(
    variant: Variant, given: Layout
) -> tuple[tuple[object, ...], Layout, ProjectionSpec] | None:
    """What to project for a variant, with a key. `None` if its runs have different answers."""
    if variant.features is None or variant.family or variant.change_steps:
        return None
    layout, features = variant.layout(given), variant.features.spec
    fields = {name: variant.settings.get(name) for name in ("policy", "behavior")}
    fields |= {"gamma": variant.gamma, "max_steps": variant.max_steps}
    key = ("fit lines", features_digest(layout, features), variant.world, to_json(fields))
    return key, layout, ProjectionSpec(features=features, **fields)
