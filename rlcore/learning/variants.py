"""A job's variants, and the batches of runs that can run in parallel."""

import math
import secrets
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from rlcore.algorithms.parts.fixed_policies import probabilities_of
from rlcore.algorithms.parts.produces import Produces
from rlcore.arrays import Bools, Longs
from rlcore.learning.kept import checked_keep
from rlcore.learning.registry import Algorithm, Algorithms, validator
from rlcore.learning.spec import Experiment, job_parameters, metrics_of
from rlcore.refusal import Refusal, quoted
from rlcore.statistics.metrics import METRICS, Metric
from rlcore.statistics.outputs import Arrays, Outputs
from rlcore.worlds.compiler import World, compile_layout
from rlcore.worlds.layout import GRID_NUMBERS, Layout

FALLBACK_CAP = 10_000


@dataclass(frozen=True)
class Variant:
    """One combination of a sweep, with every default filled in."""

    algorithm: Algorithm
    settings: dict[str, Any]  # The values of the algorithm's own parameters.
    params: dict[str, Any]  # The swept values, as JSON.
    layout_numbers: dict[str, float]  # The swept values that belong to the layout.
    gamma: float
    max_steps: int
    length: int  # A run's episodes, or its steps if `by_steps`. It is 0 for a planner.
    by_steps: bool
    snapshot_every: int | None
    change_steps: tuple[int, ...]  # After how many steps each further layout takes over.
    metrics: tuple[str, ...]
    kept: tuple[str, ...]  # The learner's tables that are stored.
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
        ]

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

    def worlds(self, layouts: Sequence[Layout]) -> list[World]:
        """The job's layout and those of its `changes`, with this variant's numbers."""
        used = layouts[: 1 + len(self.change_steps)]
        return [compile_layout(layout.changed(**self.layout_numbers)) for layout in used]

    def phase(self, steps: int) -> int:
        """Which of the worlds was in force when a run took step number `steps`, counted from 1."""
        return bisect_left(self.change_steps, steps)

    def shared_arrays(self, world: World) -> dict[str, NDArray[Any]]:
        """What all the runs read besides the world itself, given the world that they begin in."""
        if self.produces.policy != "given":
            return {}
        return {"pi": probabilities_of(self.settings["policy"], world, self.gamma)}

    def by_world(
        self, worlds: Sequence[World], steps: Longs, arrays: Arrays, shared: Arrays
    ) -> Iterator[tuple[Bools | slice, Outputs]]:
        """Divide the outputs of runs that have taken these steps by the world that is in force.

        Each item says which rows it holds.
        """
        phases = np.searchsorted(self.change_steps, steps)
        for phase, world in enumerate(worlds):
            if (chosen := phases == phase).any():
                rows = slice(None) if chosen.all() else chosen  # A slice makes no copy.
                own = {name: array[rows] for name, array in arrays.items()}
                yield rows, Outputs(self.produces, world, self.gamma, own, shared)


class Batch(NamedTuple):
    """Consecutive runs of one variant."""

    variant: int
    first_run: int
    runs: int


def sweep_of(spec: Experiment) -> dict[str, list[Any]]:
    """The lists that were given, in the order of their names."""
    return {name: values for name, values in sorted(spec.sweep) if values is not None}


def variants_of(
    spec: Experiment, layout: Layout, algorithms: Algorithms, most: int
) -> list[Variant]:
    """One variant for each combination in the sweep, if there are at most `most`."""
    sweep = sweep_of(spec)
    if (count := math.prod(map(len, sweep.values()))) > most:
        detail = f"the sweep has {count:,} variants, and the limit is {most:,}; sweep fewer values"
        raise Refusal("too_many_variants", detail, "sweep")
    used = [algorithms[name] for name in sweep.get("algorithm", [dict(spec)["algorithm"]])]
    given = {name: getattr(spec, name) for name in spec.model_fields_set}
    fixed = dict(spec) | {
        "gamma": layout.gamma if spec.gamma is None else spec.gamma,
        "max_steps": spec.max_steps or layout.step_cap or FALLBACK_CAP,
        "seed": secrets.randbelow(2**31 - 1) if spec.seed is None else spec.seed,
        "kept tables": checked_keep(spec.keep, used),
    }
    combinations = (dict(zip(sweep, values, strict=True)) for values in product(*sweep.values()))
    return [_variant(fixed | swept, given, swept, algorithms) for swept in combinations]


def _variant(
    fields: dict[str, Any], given: dict[str, Any], swept: dict[str, Any], algorithms: Algorithms
) -> Variant:
    algorithm = algorithms[fields["algorithm"]]
    checked = {
        name: _checked(algorithm, name, value, f"sweep.{name}" if name in swept else name)
        for name, value in (given | swept).items()
        if name in algorithm.defaults
    }
    planner, wanted = algorithm.planner, {*fields["metrics"], *algorithm.produces.metrics}
    return Variant(
        algorithm=algorithm,
        settings=algorithm.defaults | checked,
        params=to_jsonable_python(
            {name: checked.get(name, value) for name, value in swept.items()}, exclude_none=True
        ),
        layout_numbers={name: value for name, value in swept.items() if name in GRID_NUMBERS},
        gamma=fields["gamma"],
        max_steps=fields["max_steps"],
        length=0 if planner else fields["total_steps"] or fields["episodes"],
        by_steps=not planner and fields["total_steps"] is not None,
        snapshot_every=fields["snapshot_every"],
        change_steps=() if planner else tuple(change.after_steps for change in fields["changes"]),
        metrics=tuple(metric for metric in metrics_of(algorithm) if metric in wanted),
        kept=tuple(table for table in algorithm.tables if table in fields["kept tables"]),
        seed=fields["seed"],
        runs=1 if planner else fields["runs"],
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
