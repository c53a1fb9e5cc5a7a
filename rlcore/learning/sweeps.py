"""A job's `sweep`: one set of lists, or several whose variants follow one another."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from rlcore.learning.layout_numbers import LAYOUT_NUMBERS
from rlcore.learning.registry import Algorithm
from rlcore.learning.spec import Experiment, job_parameters
from rlcore.refusal import Refusal
from rlcore.spec import several

Sweep = dict[str, list[Any]]  # The values to try, in the order of their names.


def sweeps_of(spec: Experiment) -> list[Sweep]:
    """The sweeps that were given. If one of them names its algorithms, then they all do."""
    sweeps = [
        {name: values for name, values in each if values is not None}
        for each in several(spec.sweep)
    ]
    for name in sorted(spec.model_fields_set.intersection(*sweeps)):
        detail = f"`{name}` is both set and swept; remove one of the two"
        raise Refusal("set_and_swept", detail, name)
    if any("algorithm" in sweep for sweep in sweeps):
        sweeps = [{"algorithm": [dict(spec)["algorithm"]]} | sweep for sweep in sweeps]
    return [dict(sorted(sweep.items())) for sweep in sweeps]


def variant_count(sweep: Sweep) -> int:
    return math.prod(map(len, sweep.values()))


def swept_names(spec: Mapping[str, Any]) -> list[str]:
    """What any of a stored job's sweeps lists."""
    return list(dict.fromkeys(name for each in several(spec.get("sweep") or {}) for name in each))


def used_params(
    params: Mapping[str, Any], spec: Mapping[str, Any], algorithms: Mapping[str, Algorithm]
) -> dict[str, Any]:
    """A stored variant's swept values, without those that have no effect on its algorithm."""
    algorithm = algorithms[params.get("algorithm") or spec["algorithm"]]
    settings = {**algorithm.defaults, **spec, **params}
    shared: Sequence[str] = ["algorithm", *job_parameters(algorithm)]

    def is_the_layouts(name: str) -> bool:
        return name in LAYOUT_NUMBERS and all(name not in x.defaults for x in algorithms.values())

    return {
        name: value
        for name, value in params.items()
        if name in shared or algorithm.uses(name, settings) or is_the_layouts(name)
    }
