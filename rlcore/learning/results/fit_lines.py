"""What a variant's features allow: the best fit and TD's fixed point, for curves and replays."""

from dataclasses import dataclass
from typing import Any

from pydantic_core import to_json

from rlcore.approximation.projection import Projection, ProjectionSpec, project
from rlcore.cache import remember
from rlcore.learning.variants import Variant
from rlcore.refusal import Refusal
from rlcore.worlds.features.matrix import features_digest
from rlcore.worlds.layout import Layout


@dataclass(frozen=True)
class FitLines:
    best: float | None = None
    fixed_point: float | None = None


@dataclass(frozen=True)
class _Cached:
    projection: Projection | None
    nbytes: int = 0


def fit_lines(variants: list[Variant], layout: Layout) -> FitLines:
    """The errors that `/projection` gives, if they are the same for all these variants' runs."""
    first = variants[0]
    if not all(_is_projected(variant) and not variant.family for variant in variants):
        return FitLines()
    is_shared = len({_key(variant, layout, 0) for variant in variants}) == 1
    if not is_shared or (found := projection_of(first, layout)) is None:
        return FitLines()
    # If TD does not converge, its fixed point is no place where a curve could settle.
    settles = found.fixed_point if found.stable else None
    return FitLines(*(None if fit is None else fit.error for fit in (found.best, settles)))


def projection_of(variant: Variant, given: Layout, run: int = 0) -> Projection | None:
    """For a run of a linear prediction on a world that does not change; otherwise `None`."""

    def find() -> _Cached:
        assert variant.features is not None
        spec = ProjectionSpec(features=variant.features.spec, **_fields(variant))
        try:
            found = project(variant.layout(given), spec, variant.world_of(run) or 0)
        except Refusal:  # There are too many features to project. The run is still worth showing.
            return _Cached(None)
        return _Cached(found, 4 * found.values.nbytes + 16 * found.n_features)

    return remember(_key(variant, given, run), find).projection if _is_projected(variant) else None


def _is_projected(variant: Variant) -> bool:
    return bool(
        variant.features and variant.produces.policy == "given" and not variant.change_steps
    )


def _fields(variant: Variant) -> dict[str, Any]:
    policies = {name: variant.settings.get(name) for name in ("policy", "behavior")}
    return policies | {"gamma": variant.gamma, "max_steps": variant.max_steps}


def _key(variant: Variant, given: Layout, run: int) -> tuple[object, ...]:
    assert variant.features is not None
    digest = features_digest(variant.layout(given), variant.features.spec)
    return "projection", digest, variant.world_of(run), to_json(_fields(variant))
