"""A job's variants, and the batches of runs that can run in parallel."""

import secrets
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from rlcore.algorithms.parts.fixed_policies import probabilities_of
from rlcore.algorithms.parts.produces import Produces
from rlcore.arrays import Bools, Longs
from rlcore.learning.features import VariantFeatures, sampling_arrays, with_features
from rlcore.learning.kept import checked_keep
from rlcore.learning.layout_numbers import (
    LAYOUT_NUMBERS,
    SIZE_NUMBERS,
    check_numbers_apply,
    with_numbers,
)
from rlcore.learning.registry import Algorithm, Algorithms, validator
from rlcore.learning.spec import Experiment, job_parameters, metrics_of
from rlcore.learning.sweeps import sweeps_of, variant_count
from rlcore.refusal import Refusal, quoted
from rlcore.statistics.metrics import METRICS, Metric, variable_metric
from rlcore.statistics.outputs import WEIGHTS, Arrays, Outputs, estimates_by_output
from rlcore.worlds.compiler import World, compile_layout
from rlcore.worlds.families.numbered import checked_world
from rlcore.worlds.layout import Layout

FALLBACK_CAP = 10_000


@dataclass(frozen=True)
class Variant:
    """One combination of a sweep, with every default filled in."""

    algorithm: Algorithm
    settings: dict[str, Any]  # The values of the algorithm's own parameters.
    params: dict[str, Any]  # The swept values, as JSON.
    layout_numbers: dict[str, float]  # The swept values that belong to the layout.
    world: int | None  # The one world of a family that the job has chosen for all its runs.
    family: Layout | None  # Otherwise the family, with those values. Run i has world `seed + i`.
    gamma: float
    max_steps: int
    horizon: int  # The layout's, or 0.
    length: int  # A run's episodes, or its steps if `by_steps`. It is 0 for a planner.
    by_steps: bool
    snapshot_every: int | None
    change_steps: tuple[int, ...]  # After how many steps each further layout takes over.
    metrics: tuple[str, ...]
    kept: tuple[str, ...]  # The learner's tables that are stored.
    features: VariantFeatures | None  # For a linear learner.
    seed: int
    runs: int

    @property
    def planner(self) -> bool:
        return self.algorithm.planner

    @property
    def produces(self) -> Produces:
        return self.algorithm.produces

    @property
    def point_metrics(self) -> list[Metric]:
        """The metrics that are measured at each point of the curve, and not with each episode."""
        return [
            metric
            for name, metric in METRICS.items()
            if name in self.metrics or metric.with_total_steps
            if self.by_steps or not (metric.in_episodes or metric.with_total_steps)
            if metric.measure
        ] + [variable_metric(name) for name in self.metrics if name not in METRICS]

    @property
    def final_from(self) -> int:
        """Where a run's final statistics begin: its last fifth, but at most 100 episodes."""
        if self.produces.policy == "random":  # It never changes, so all its episodes count.
            return 0
        fifth = -(-self.length // 5)
        return self.length - (fifth if self.by_steps else min(100, fifth))

    def uses(self, parameter: str) -> bool:
        if parameter in ("episodes", "total_steps") and self.by_steps == (parameter == "episodes"):
            return False
        shared = parameter in job_parameters(self.algorithm)
        return shared or self.algorithm.uses(parameter, self.settings)

    def world_of(self, run: int) -> int | None:
        """The number of a run's world, if the layout is a family."""
        return self.seed + run if self.family else self.world

    def layout(self, given: Layout) -> Layout:
        """One of the job's layouts, with this variant's numbers."""
        return self.family or given.changed(**self.layout_numbers)

    def worlds(self, layouts: Sequence[Layout], run: int = 0) -> list[World]:
        """A run's first world, and those of the job's `changes`."""
        used, number = layouts[: 1 + len(self.change_steps)], self.world_of(run) or 0
        return [compile_layout(self.layout(each), number) for each in used]

    def phase(self, steps: int) -> int:
        """Which of the worlds was in force when a run took step number `steps`, counted from 1."""
        return bisect_left(self.change_steps, steps)

    def shared_arrays(self, world: World) -> dict[str, NDArray[Any]]:
        """What all the runs read besides the world itself, given the world that they begin in."""
        shared = self.features.shared_arrays() if self.features else {}
        if self.produces.policy != "given":
            return shared
        try:
            shared["pi"] = probabilities_of(self.settings["policy"], world, self.gamma)
            if self.features:
                shared |= sampling_arrays(self.settings, shared["pi"], world, self.gamma)
        except Refusal as refusal:
            if not self.family:
                raise
            detail = (
                f"in one of the family's worlds, {refusal.detail}; a given policy must suit the "
                "world of every run, unless the job chooses one `world`"
            )
            raise Refusal(refusal.code, detail, refusal.field) from None
        return shared

    def with_estimates(self, arrays: Arrays) -> Arrays:
        """Stored outputs, with the Q-tables or the values that a linear learner's weights give."""
        if not self.features or WEIGHTS not in arrays:
            return arrays
        others = {name: array for name, array in arrays.items() if name != WEIGHTS}
        names = estimates_by_output(self.produces)
        return others | {name: self.features.estimates(arrays[WEIGHTS]) for name in names}

    def by_world(
        self, worlds: Sequence[World], steps: Longs, arrays: Arrays, shared: Arrays
    ) -> Iterator[tuple[Bools | slice, Outputs]]:
        """Divide the outputs of runs that have taken these steps by the world that is in force.

        Each item says which rows it holds. Where worlds lie side by side, the rows take them in
        turn, and are joined into rows that cover the whole table.
        """
        phases, arrays = np.searchsorted(self.change_steps, steps), self.with_estimates(arrays)
        for phase, world in enumerate(worlds):
            if (chosen := phases == phase).any():
                rows = slice(None) if chosen.all() else chosen  # A slice makes no copy.
                own = {name: _joined(array[rows], world.count) for name, array in arrays.items()}
                yield rows, Outputs(self.produces, world, self.gamma, own, shared)


def _joined(rows: NDArray[Any], count: int) -> NDArray[Any]:
    return rows.reshape(len(rows) // count, count * rows.shape[1], *rows.shape[2:])


class Batch(NamedTuple):
    """Consecutive runs of one variant."""

    variant: int
    first_run: int
    runs: int


def variants_of(
    spec: Experiment,
    layouts: Sequence[Layout],
    algorithms: Algorithms,
    most: int,
    check_size: Callable[[Layout], None] | None = None,
) -> list[Variant]:
    """One variant for each combination in each sweep, if there are at most `most`.

    `check_size` may refuse a swept layout, before its table or its features are built.
    """
    sweeps, layout = sweeps_of(spec), layouts[0]
    if (count := sum(map(variant_count, sweeps))) > most:
        detail = f"the sweep has {count:,} variants, and the limit is {most:,}; sweep fewer values"
        raise Refusal("too_many_variants", detail, "sweep")
    named = (name for each in sweeps for name in each.get("algorithm", [dict(spec)["algorithm"]]))
    used = [algorithms[name] for name in dict.fromkeys(named)]
    given = {name: getattr(spec, name) for name in spec.model_fields_set}
    fixed = dict(spec) | {
        "gamma": layout.gamma if spec.gamma is None else spec.gamma,
        "seed": secrets.randbelow(2**31 - 1) if spec.seed is None else spec.seed,
        "kept tables": checked_keep(spec.keep, used),
    }
    # If one of the job's own learners declares a name such as `size`, the name belongs to it.
    declared = {name for algorithm in used for name in algorithm.defaults}
    numbers = [name for name in LAYOUT_NUMBERS if name not in declared]
    check_numbers_apply([name for sweep in sweeps for name in sweep if name in numbers], layouts)
    world = None if "world" in declared else checked_world(layout, spec.world)
    # Checking a large layout takes time, so leave out the numbers that a variant does not need yet.
    needed = numbers if layout.family else SIZE_NUMBERS

    @cache
    def layout_with(*values: tuple[str, float]) -> Layout:
        changed = with_numbers(layout, dict(values))
        if check_size:
            check_size(changed)
        return changed

    variants = []
    for sweep in sweeps:
        for values in product(*sweep.values()):
            swept = dict(zip(sweep, values, strict=True))
            own = {name: value for name, value in swept.items() if name in numbers}
            sized = layout_with(*(item for item in own.items() if item[0] in needed))
            worlds = _Worlds(sized, own, world)
            variants.append(_variant(fixed | swept, given, swept, algorithms, worlds))
    return variants


class _Worlds(NamedTuple):
    """Where the runs of a variant take place."""

    layout: Layout  # It has the variant's size and step cap.
    numbers: dict[str, float]
    world: int | None


def _variant(
    fields: dict[str, Any],
    given: dict[str, Any],
    swept: dict[str, Any],
    algorithms: Algorithms,
    worlds: _Worlds,
) -> Variant:
    layout = worlds.layout
    layout.check_step_cap(fields["max_steps"])
    family = layout if layout.family and worlds.world is None else None
    algorithm = algorithms[fields["algorithm"]]
    checked = {
        name: _checked(algorithm, name, value, f"sweep.{name}" if name in swept else name)
        for name, value in (given | swept).items()
        if name in algorithm.defaults
    }
    planner, wanted = algorithm.planner, {*fields["metrics"], *algorithm.produces.metrics}
    settings, features = algorithm.defaults | checked, None
    kept, max_steps = (
        {*fields["kept tables"]},
        fields["max_steps"] or layout.step_cap or FALLBACK_CAP,
    )
    if algorithm.produces.linear:
        settings, features = with_features(
            algorithm, settings, layout, worlds.numbers, fields["gamma"], max_steps
        )
        kept.add("weights")
    return Variant(
        algorithm=algorithm,
        settings=settings,
        params=to_jsonable_python(
            {name: checked.get(name, value) for name, value in swept.items()}, exclude_none=True
        ),
        layout_numbers=worlds.numbers,
        world=worlds.world,
        family=family,
        gamma=fields["gamma"],
        max_steps=max_steps,
        horizon=layout.horizon or 0,
        length=0 if planner else fields["total_steps"] or fields["episodes"],
        by_steps=not planner and fields["total_steps"] is not None,
        snapshot_every=fields["snapshot_every"],
        change_steps=() if planner else tuple(change.after_steps for change in fields["changes"]),
        metrics=tuple(metric for metric in metrics_of(algorithm) if metric in wanted),
        kept=tuple(table for table in algorithm.tables if table in kept),
        features=features,
        seed=fields["seed"],
        runs=1 if planner and not family else fields["runs"],
    )


def _checked(algorithm: Algorithm, name: str, value: Any, field: str) -> Any:
    """Each class checks the value, because two classes may bound a parameter differently."""
    if algorithm.code is None:
        return value
    try:
        return validator(algorithm.code, name).validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]["msg"].removeprefix("Value error, ")
        detail = f"`{name}` of {algorithm.name} cannot be {quoted(value)}: {problem}"
        raise Refusal("invalid_field", detail, field) from None
