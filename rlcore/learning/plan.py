"""From a job's spec to its variants and batches, with estimates of what they will cost."""

import math
import secrets
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

from pydantic_core import to_jsonable_python

from rlcore.learning.algorithms import ALGORITHMS
from rlcore.learning.costs import Size, most_steps, stored_bytes, usual_work, working_bytes
from rlcore.learning.marks import most_snapshots
from rlcore.learning.spec import JobSpec, Parameters
from rlcore.learning.variants import Batch, Variant
from rlcore.refusal import Refusal
from rlcore.spec import MAX_SEED
from rlcore.worlds.compiler import count_outcomes
from rlcore.worlds.layout import GRID_NUMBERS, Layout

__all__ = ["Batch", "Plan", "Variant", "plan_job"]

FALLBACK_CAP = 10_000
MOST_BATCHES = 64  # For each variant.
_BATCH_WORK = 4_000_000
_LONGEST_TRAIL = 5_000_000


@dataclass(frozen=True)
class Plan:
    spec: dict[str, Any]  # JSON, with the defaults filled in. Posted again, it gives this plan.
    variants: list[Variant]
    batches: list[Batch]
    runs: int  # In all, as are the next three.
    episodes: int
    most_steps: int  # An upper bound on updates.
    stored_bytes: int  # An upper estimate.
    working_bytes: int  # The largest checkpoint.
    most_outcomes: int  # The length of the largest variant's table.


def plan_job(spec: JobSpec, layout: Layout, max_variants: int) -> Plan:
    """Check a spec against its layout, and divide its work."""
    sweep = {name: values for name, values in sorted(spec.sweep) if values is not None}
    _check_sweep(spec, sweep, layout, max_variants)
    fixed = dict(spec) | {
        "gamma": layout.gamma if spec.gamma is None else spec.gamma,
        "max_steps": spec.max_steps or layout.step_cap or FALLBACK_CAP,
        "seed": secrets.randbelow(2**31 - 1) if spec.seed is None else spec.seed,
    }
    variants = [
        _variant(fixed, dict(zip(sweep, values, strict=True)))
        for values in product(*sweep.values())
    ]
    unused = {
        name
        for name in Parameters.model_fields.keys() - {"algorithm"}
        if not any(variant.uses(name) for variant in variants)
    }
    _check_used(spec, sweep, unused, variants)
    size = _size(layout, sweep)
    for variant in variants:
        _check_variant(variant, size)

    batches = [_batches(number, variant, size) for number, variant in enumerate(variants)]
    shown = {
        name: value
        for name, value in ({"layout": spec.layout} | fixed | {"sweep": sweep}).items()
        if value is not None and name not in unused and name not in sweep
    }
    return Plan(
        spec=to_jsonable_python(shown),
        variants=variants,
        batches=[batch for own in batches for batch in own],
        runs=sum(variant.runs for variant in variants),
        episodes=sum(variant.runs * variant.episodes for variant in variants),
        most_steps=sum(most_steps(variant, size) for variant in variants),
        stored_bytes=sum(stored_bytes(variant, size) for variant in variants),
        working_bytes=max(working_bytes(variant, size) for variant in variants),
        most_outcomes=size.outcomes,
    )


def _variant(fixed: dict[str, Any], swept: dict[str, Any]) -> Variant:
    fields = fixed | swept
    fields["params"] = to_jsonable_python(swept)
    fields["changes"] = {name: value for name, value in swept.items() if name in GRID_NUMBERS}
    if ALGORITHMS[fields["algorithm"]].kind == "planner":
        fields |= {"runs": 1, "episodes": 0}
    return Variant.model_construct(**{name: fields[name] for name in Variant.model_fields})


def _size(layout: Layout, sweep: dict[str, list[Any]]) -> Size:
    """The size of the largest world among the variants."""
    branching = {name: max(sweep[name]) for name in ("slip", "gust") if name in sweep}
    largest = layout.changed(**branching) if branching else layout
    return Size(layout.n_states, len(layout.actions), count_outcomes(largest))


def _batches(number: int, variant: Variant, size: Size) -> list[Batch]:
    wanted = variant.runs * usual_work(variant, size) // _BATCH_WORK
    count = max(1, min(wanted, variant.runs, MOST_BATCHES))
    edges = [i * variant.runs // count for i in range(count + 1)]
    return [Batch(number, first, stop - first) for first, stop in pairwise(edges)]


def _check_sweep(spec: JobSpec, sweep: dict[str, list[Any]], layout: Layout, most: int) -> None:
    for name in sweep:
        if name in spec.model_fields_set:
            detail = f"`{name}` is both set and swept; remove one of the two"
            raise Refusal("set_and_swept", detail, name)
        if name in GRID_NUMBERS and layout.grid is None:
            detail = f"a layout given as a table has no `{name}`; remove it from the sweep"
            raise Refusal("unused_parameter", detail, f"sweep.{name}")
    if "gust" in sweep and not any(layout.wind):
        detail = "this layout has no wind, so `gust` would change nothing; remove it from the sweep"
        raise Refusal("unused_parameter", detail, "sweep.gust")
    if (count := math.prod(map(len, sweep.values()))) > most:
        detail = f"the sweep has {count:,} variants, and the limit is {most:,}; sweep fewer values"
        raise Refusal("too_many_variants", detail, "sweep")


def _check_used(
    spec: JobSpec, sweep: dict[str, list[Any]], unused: set[str], variants: list[Variant]
) -> None:
    names = dict.fromkeys(variant.algorithm for variant in variants)
    for name in sorted(unused & (spec.model_fields_set | sweep.keys())):
        users = [user for user, entry in ALGORITHMS.items() if name in entry.parameters]
        if names.keys() & users:
            detail = f"`{name}` is not used with `sample_average`; remove one of the two"
        else:
            detail = (
                f"`{name}` is not used by {' or '.join(names)}; "
                f"remove it, or choose an algorithm that has it: {', '.join(users)}"
            )
        raise Refusal("unused_parameter", detail, f"sweep.{name}" if name in sweep else name)
    if spec.runs > 1 and all(variant.planner for variant in variants):
        detail = "a planner gives the same answer every time; remove `runs`"
        raise Refusal("unused_parameter", detail, "runs")


def _check_variant(variant: Variant, size: Size) -> None:
    if variant.seed + variant.runs - 1 > MAX_SEED:
        detail = f"the last run's seed would pass {MAX_SEED}; choose a smaller `seed`"
        raise Refusal("bad_seed", detail, "seed")
    if variant.algorithm == "monte_carlo" and variant.max_steps > _LONGEST_TRAIL:
        detail = f"Monte Carlo keeps a whole episode; set `max_steps` to {_LONGEST_TRAIL:,} or less"
        raise Refusal("episode_too_long", detail, "max_steps")
    if variant.snapshot_every and variant.uses("snapshot_every"):
        most = most_snapshots(size.pairs)
        if (least := -(-variant.episodes // most)) > variant.snapshot_every:
            detail = (
                f"this layout has room for {most:,} snapshots; "
                f"set `snapshot_every` to {least} or more, or leave it out"
            )
            raise Refusal("too_many_snapshots", detail, "snapshot_every")
