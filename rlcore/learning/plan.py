"""From a job's spec to its variants and batches, with estimates of what they will cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise
from typing import Any

from pydantic_core import to_jsonable_python

from rlcore.algorithms.parts.fixed_policies import GivenPolicy, probabilities_of
from rlcore.exact.evaluation.regrets import check_optimum
from rlcore.learning.costs import Size, costs_of
from rlcore.learning.layout_numbers import SIZE_NUMBERS, with_numbers
from rlcore.learning.registry import Algorithms
from rlcore.learning.running.snapshots import most_snapshots
from rlcore.learning.spec import Experiment, JobParameters, is_free_name, job_parameters
from rlcore.learning.sweeps import Sweep, sweeps_of, variant_count
from rlcore.learning.variants import Batch, Variant, variants_of
from rlcore.refusal import Refusal
from rlcore.spec import MAX_SEED
from rlcore.statistics.metrics import METRICS
from rlcore.worlds.changes import check_layouts_match
from rlcore.worlds.compiler import count_outcomes
from rlcore.worlds.families.numbered import shown_world
from rlcore.worlds.features.kinds import GivenFeatures
from rlcore.worlds.layout import Layout


@dataclass(frozen=True)
class Plan:
    spec: dict[str, Any]  # JSON, with the defaults filled in. Posted again, it gives this plan.
    variants: list[Variant]
    batch_starts: list[list[int]]  # For each variant, the first run of each batch.
    runs: int  # This and the next two are totals over all the variants.
    most_steps: int  # An upper bound on the updates.
    stored_bytes: int  # An upper estimate.
    working_bytes: int  # The largest checkpoint.
    most_outcomes: int  # The length of the largest variant's table.
    most_states: int

    @property
    def batches(self) -> list[Batch]:
        return [
            Batch(number, first, stop - first)
            for number, starts in enumerate(self.batch_starts)
            for first, stop in pairwise([*starts, self.variants[number].runs])
        ]


def plan_job(
    spec: Experiment,
    layouts: Sequence[Layout],
    algorithms: Algorithms,
    max_variants: int,
    resuming: bool = False,
    check_size: Callable[[Layout], None] | None = None,
) -> Plan:
    """Check a spec against its layout and those of its `changes`, and divide its work.

    A job that is `resuming` may have fields that an earlier release filled in, but did not use.
    """
    sweeps = sweeps_of(spec)
    variants = variants_of(spec, layouts, algorithms, max_variants, check_size)
    if not resuming:
        _check_used(spec, sweeps, variants, algorithms)
    sizes, count, costs = _sizes(spec, layouts, variants), len(variants), []
    for number, (variant, size) in enumerate(zip(variants, sizes, strict=True)):
        _check_variant(variant, layouts, size)
        costs.append(costs_of(variant, size, count, count - 1 - number))
    return Plan(
        spec=_filled_in(spec, sweeps, variants),
        variants=variants,
        batch_starts=[each.batch_starts for each in costs],
        runs=sum(variant.runs for variant in variants),
        most_steps=sum(each.most_steps for each in costs),
        stored_bytes=sum(each.stored_bytes for each in costs),
        working_bytes=max(each.working_bytes for each in costs),
        most_outcomes=max(size.outcomes for size in sizes),
        most_states=max(size.states for size in sizes),
    )


def _filled_in(spec: Experiment, sweeps: list[Sweep], variants: list[Variant]) -> dict[str, Any]:
    """The spec with every default that its variants use and agree on."""
    first, swept = variants[0], set().union(*sweeps)
    shown: dict[str, Any] = {
        "layout": spec.layout,
        "name": spec.name,
        "algorithm": first.algorithm.name,
    }
    shared = dict(spec) | {"gamma": first.gamma}
    own = (name for variant in variants for name in variant.settings)
    for name in dict.fromkeys([*JobParameters.model_fields, *own]):
        values = [
            each.max_steps if name == "max_steps" else each.settings.get(name, shared[name])
            for each in variants
            if each.uses(name) and name not in each.params
        ]
        agreed = name in spec.model_fields_set or (name not in swept and _all_equal(values))
        shown[name] = values[0] if agreed and values else None
    if isinstance(shown.get("features"), GivenFeatures) and "features" not in spec.model_fields_set:
        del shown["features"]  # The layout's own matrix may be too large for a job's spec.
    shown |= {"changes": spec.changes or None, "metrics": spec.metrics or None}
    if any(variant.kept for variant in variants):
        shown["keep"] = spec.keep or None
    shown.setdefault("world", shown_world(first.world))
    shown |= {
        "seed": first.seed,
        "runs": spec.runs,
        "sweep": sweeps if isinstance(spec.sweep, list) else sweeps[0],
    }
    always_swept = set(sweeps[0]).intersection(*sweeps)
    kept = {name: x for name, x in shown.items() if x is not None and name not in always_swept}
    filled: dict[str, Any] = to_jsonable_python(kept, exclude_none=True)
    return filled


def _all_equal(values: list[Any]) -> bool:
    return bool(values) and values.count(values[0]) == len(values)


def _sizes(spec: Experiment, layouts: Sequence[Layout], variants: list[Variant]) -> list[Size]:
    """The size of each variant's worlds, with the most `slip` and `gust` that any variant has."""
    branching = {
        name: max(each.layout_numbers.get(name, getattr(layouts[0], name)) for each in variants)
        for name in ("slip", "gust")
        if any(name in each.layout_numbers for each in variants)
    }

    @cache
    def size_with(*numbers: tuple[str, float]) -> Size:
        first, *later = (with_numbers(layout, dict(numbers) | branching) for layout in layouts)
        for change, layout in zip(spec.changes, later, strict=True):
            check_layouts_match(first, layout, change.layout)
        return Size(first.n_states, len(first.actions), sum(map(count_outcomes, [first, *later])))

    return [
        size_with(*(item for item in variant.layout_numbers.items() if item[0] in SIZE_NUMBERS))
        for variant in variants
    ]


def _check_used(
    spec: Experiment, sweeps: list[Sweep], variants: list[Variant], algorithms: Algorithms
) -> None:
    """Refuse any field that would have no effect."""
    parameters = {name for each in algorithms.values() for name in each.defaults}
    parameters |= JobParameters.model_fields.keys()
    # These two are the job's own, unless one of its learners declares them.
    for name in sorted(parameters & spec.model_fields_set - {"world", "keep"}):
        others = [variant for variant in variants if name not in variant.params]
        if not any(variant.uses(name) for variant in others):
            raise Refusal("unused_parameter", _why_unused(name, others, algorithms), name)
    following = iter(variants)
    for number, sweep in enumerate(sweeps):
        own = list(islice(following, variant_count(sweep)))
        for name in sorted(parameters & sweep.keys() - own[0].layout_numbers.keys()):
            if not any(variant.uses(name) for variant in own):
                field = f"sweep.{number}.{name}" if len(sweeps) > 1 else f"sweep.{name}"
                raise Refusal("unused_parameter", _why_unused(name, own, algorithms), field)
    if all(each.planner for each in variants) and any("reward_noise" in each for each in sweeps):
        detail = "a planner reads the mean rewards, without noise; remove `reward_noise`"
        raise Refusal("unused_parameter", detail, "sweep.reward_noise")
    for name, asked in {"runs": spec.runs > variants[0].runs, "changes": spec.changes}.items():
        if asked and all(variant.planner for variant in variants):
            detail = f"a planner solves one layout, the same way every time; remove `{name}`"
            raise Refusal("unused_parameter", detail, name)
    for metric in spec.metrics:
        if not any(metric in variant.metrics for variant in variants):
            detail = f"{_names(variants)} cannot give `{metric}`; remove it from `metrics`"
            if metric not in METRICS and not is_free_name(metric):
                detail = f"the results already have something named `{metric}`; rename the variable"
            raise Refusal("unused_parameter", detail, "metrics")


def _names(variants: list[Variant]) -> str:
    return " or ".join(dict.fromkeys(variant.algorithm.name for variant in variants))


def _why_unused(name: str, variants: list[Variant], algorithms: Algorithms) -> str:
    for variant in variants:
        if name == "episodes" and variant.by_steps:
            return "give `episodes` or `total_steps`, not both"
        if condition := variant.algorithm.only_with.get(name):
            value = str(condition.value).lower()
            return f"`{name}` is used only when `{condition.parameter}` is {value}; remove it"
    users = [
        each.name for each in algorithms.values() if name in (*each.defaults, *job_parameters(each))
    ]
    return (
        f"`{name}` is not used by {_names(variants)}; "
        f"remove it, or choose an algorithm that has it: {', '.join(users)}"
    )


def _check_variant(variant: Variant, layouts: Sequence[Layout], size: Size) -> None:
    if variant.seed + variant.runs - 1 > MAX_SEED:
        detail = f"the last run's seed would exceed {MAX_SEED}; choose a smaller `seed`"
        raise Refusal("bad_seed", detail, "seed")
    if variant.snapshot_every and variant.uses("snapshot_every"):
        most = most_snapshots(size.pairs)
        if (least := -(-variant.length // most)) > variant.snapshot_every:
            detail = (
                f"this layout has room for {most:,} snapshots; "
                f"set `snapshot_every` to {least} or more, or leave it out"
            )
            raise Refusal("too_many_snapshots", detail, "snapshot_every")
    if isinstance(policy := variant.settings.get("policy"), GivenPolicy):
        try:
            probabilities_of(policy, variant.worlds(layouts)[0], variant.gamma)
        except Refusal as refusal:
            raise Refusal(refusal.code, refusal.detail, "policy") from None
    elif policy == "optimal" and variant.gamma == 1:
        check_optimum(variant.worlds(layouts)[0], variant.gamma)
    if variant.features and variant.settings.get("behavior"):
        variant.shared_arrays(variant.worlds(layouts)[0])  # This checks that it covers the policy.
